# Before-and-after pairs. The real tool says what becomes of each object; no answer is written here.
#
# An object is `{KIND: NAME}`. `v` is a value that may change, and `fixed` one that may not. `with`
# gives annotations, or labels with `asLabel`, and `crds` puts it in the chart's `crds/`. `spec`,
# `beforeSpec` and `afterSpec` are fields of the Kustomization or the HelmRelease.

flux:
  - {what: nothing changes, before: [{ConfigMap: a}], after: [{ConfigMap: a}]}
  - {what: an object comes, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {Secret: b}]}
  - {what: a value changes, before: [{ConfigMap: a}], after: [{ConfigMap: a, v: b}]}
  - {what: an image changes, before: [{Deployment: a}], after: [{Deployment: a, v: b}]}
  - {what: an object leaves, before: [{ConfigMap: a}, {Job: b}], after: [{ConfigMap: a}]}
  - {what: an object is renamed, before: [{ConfigMap: a}], after: [{ConfigMap: b}]}
  - {what: a kind changes, before: [{ConfigMap: a}], after: [{Secret: a}]}
  - {what: a CRD gains a field, before: [{Crd: pots}], after: [{Crd: pots, v: b}]}
  - {what: a CRD leaves, before: [{ConfigMap: a}, {Crd: pots}], after: [{ConfigMap: a}]}
  - {what: a CRD drops its stored version, before: [{Crd: pots}], after: [{Crd: pots, fixed: b}]}
  - {what: prune is off, spec: {prune: false}, before: [{ConfigMap: a}, {ConfigMap: b}], after: [{ConfigMap: a}]}
  - {what: prune goes off, afterSpec: {prune: false}, before: [{ConfigMap: a}, {ConfigMap: b}], after: [{ConfigMap: a}]}
  - {what: prune goes on, beforeSpec: {prune: false}, before: [{ConfigMap: a}, {ConfigMap: b}], after: [{ConfigMap: a}]}
  - {what: Helm's keep means nothing to Flux, before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/resource-policy: keep}}], after: [{ConfigMap: a}]}
  - {what: nor does a hook, before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: pre-install}}], after: [{ConfigMap: a}]}
  - {what: IfNotPresent does not keep, before: [{ConfigMap: a}, {ConfigMap: b, with: {flux/ssa: IfNotPresent}}], after: [{ConfigMap: a}]}
  - {what: a name prefix comes, afterSpec: {namePrefix: new-}, before: [{ConfigMap: a}], after: [{ConfigMap: a}]}
  - {what: common labels come, afterSpec: {commonMetadata: {labels: {team: a}}}, before: [{ConfigMap: a}], after: [{ConfigMap: a}]}
  - {what: an image override comes, afterSpec: {images: [{name: a, newTag: '2'}]}, before: [{Deployment: a}], after: [{Deployment: a}]}
  - {what: a selector changes, before: [{Deployment: a}], after: [{Deployment: a, fixed: b}]}
  - {what: a Job's template changes, before: [{Job: a}], after: [{Job: a, fixed: b}]}
  - {what: a binding's role changes, before: [{RoleBinding: a}], after: [{RoleBinding: a, fixed: b}]}
  - {what: a Secret's type changes, before: [{Secret: a}], after: [{Secret: a, fixed: b}]}
  - {what: the Kustomization forces, spec: {force: true}, before: [{Deployment: a}], after: [{Deployment: a, fixed: b}]}
  - {what: force is not needed, spec: {force: true}, before: [{Deployment: a}], after: [{Deployment: a, v: b}]}
  - {what: the object forces, before: [{Job: a}], after: [{Job: a, fixed: b, with: {flux/force: enabled}}]}
  - {what: the object forces by a label, before: [{Job: a}], after: [{Job: a, fixed: b, asLabel: true, with: {flux/force: Enabled}}]}
  - {what: only the running object forces, before: [{Job: a, with: {flux/force: enabled}}], after: [{Job: a, fixed: b}]}
  - {what: IfNotPresent changes, before: [{ConfigMap: a}], after: [{ConfigMap: a, v: b, with: {flux/ssa: IfNotPresent}}]}
  - {what: IfNotPresent comes, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {ConfigMap: b, with: {flux/ssa: IfNotPresent}}]}
  - {what: IfNotPresent hides a refusal, before: [{Job: a}], after: [{Job: a, fixed: b, with: {flux/ssa: IfNotPresent}}]}
  - {what: an ignored object changes, before: [{ConfigMap: a}], after: [{ConfigMap: a, v: b, with: {flux/ssa: Ignore}}]}
  - {what: an ignored object comes, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {ConfigMap: b, with: {flux/ssa: Ignore}}]}
  - {what: reconcile is disabled, before: [{ConfigMap: a}], after: [{ConfigMap: a, v: b, with: {flux/reconcile: disabled}}]}

helm:
  - {what: nothing changes, before: [{ConfigMap: a}], after: [{ConfigMap: a}]}
  - {what: an object comes, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {Secret: b}]}
  - {what: an image changes, before: [{Deployment: a}], after: [{Deployment: a, v: b}]}
  - {what: an object is renamed, before: [{ConfigMap: a}], after: [{ConfigMap: b}]}
  - {what: a kept object leaves, before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/resource-policy: keep}}], after: [{ConfigMap: a}]}
  - {what: keep in another case, before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/resource-policy: Keep}}], after: [{ConfigMap: a}]}
  - {what: keep as a label, before: [{ConfigMap: a}, {ConfigMap: b, asLabel: true, with: {helm/resource-policy: keep}}], after: [{ConfigMap: a}]}
  - {what: Flux's prune means nothing to Helm, before: [{ConfigMap: a}, {ConfigMap: b, with: {flux/prune: disabled}}], after: [{ConfigMap: a}]}
  - {what: nor does IfNotPresent, before: [{ConfigMap: a}], after: [{ConfigMap: a, v: b, with: {flux/ssa: IfNotPresent}}]}
  - {what: nor does force, before: [{Job: a}], after: [{Job: a, fixed: b, with: {flux/force: enabled}}]}
  - {what: a selector changes, before: [{Deployment: a}], after: [{Deployment: a, fixed: b}]}
  - {what: the HelmRelease's force does not recreate, spec: {upgrade: {force: true}}, before: [{Deployment: a}], after: [{Deployment: a, fixed: b}]}
  - {what: an upgrade hook changes, before: [{RoleBinding: a, with: {helm/hook: 'pre-install,pre-upgrade'}}], after: [{RoleBinding: a, fixed: b, with: {helm/hook: 'pre-install,pre-upgrade'}}]}
  - {what: an install hook changes, before: [{ConfigMap: a, with: {helm/hook: pre-install}}], after: [{ConfigMap: a, v: b, with: {helm/hook: pre-install}}]}
  - {what: an install hook comes late, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: post-install}}]}
  - {what: an upgrade hook comes, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: post-upgrade}}]}
  - {what: hooks are off, spec: {upgrade: {disableHooks: true}}, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: post-upgrade}}]}
  - {what: a hook leaves, before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: pre-install}}], after: [{ConfigMap: a}]}
  - {what: a template becomes a hook, before: [{ConfigMap: a}, {ConfigMap: b}], after: [{ConfigMap: a}, {ConfigMap: b, with: {helm/hook: pre-install}}]}
  - {what: a CRD in the templates changes, before: [{Crd: pots}], after: [{Crd: pots, v: b}]}
  - {what: a CRD leaves the templates, before: [{ConfigMap: a}, {Crd: pots}], after: [{ConfigMap: a}]}
  - {what: a CRD in crds/ changes, before: [{ConfigMap: a}, {Crd: pots, crds: true}], after: [{ConfigMap: a}, {Crd: pots, v: b, crds: true}]}
  - {what: a CRD leaves crds/, before: [{ConfigMap: a}, {Crd: pots, crds: true}], after: [{ConfigMap: a}]}
  - {what: a CRD comes to a skipped crds/, spec: {upgrade: {crds: Skip}}, before: [{ConfigMap: a}], after: [{ConfigMap: a}, {Crd: pots, crds: true}]}
  - {what: a CRD moves to crds/, before: [{ConfigMap: a}, {Crd: pots}], after: [{ConfigMap: a}, {Crd: pots, crds: true}]}
  - {what: a kept CRD moves to crds/, before: [{ConfigMap: a}, {Crd: pots, with: {helm/resource-policy: keep}}], after: [{ConfigMap: a}, {Crd: pots, crds: true}]}
  - what: the release is removed
    before: [{ConfigMap: a}, {ConfigMap: b, with: {helm/resource-policy: Keep}}, {ConfigMap: c, with: {helm/hook: pre-install}}, {Crd: pots, crds: true}]
  - what: the release is renamed
    afterSpec: {releaseName: other}
    before: [{ConfigMap: a}, {ConfigMap: b}, {ConfigMap: c, with: {helm/resource-policy: keep}}]
    after: [{ConfigMap: a}, {ConfigMap: c, v: b, with: {helm/resource-policy: keep}}]
