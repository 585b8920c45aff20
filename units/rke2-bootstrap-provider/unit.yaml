# The RKE2 bootstrap provider. It cannot share a unit with the control-plane provider:
# both upstream kustomizations declare the same `vars`, which kustomize refuses.
version: "{{ units['rke2-provider'].version }}"
dependsOn:
  - cert-manager
  - cluster-api
  # So that whatever holds that unit back, such as a migration, holds this one too.
  - rke2-provider
kustomize:
  resources:
    - "https://github.com/rancher/cluster-api-provider-rke2//bootstrap/config/default?ref={{ version }}"
  # The source tree names the tag `dev`. `name` is a regular expression: v0.2 is under `rancher-sandbox`.
  images:
    - name: ghcr.io/rancher(-sandbox)?/cluster-api-provider-rke2-bootstrap
      newTag: "{{ version }}"
  patches:
    # Before v0.9, upstream ships the placeholder `caBundle: Cg==`, which keeps a CRD from becoming established.
    # Adding the field before removing it makes the patch apply whether or not a patch release has it.
    - when: "{{ version is version('<0.9') }}"
      target: {kind: CustomResourceDefinition, annotationSelector: cert-manager.io/inject-ca-from}
      patch: |
        - {op: add, path: /spec/conversion/webhook/clientConfig/caBundle, value: Cg==}
        - {op: remove, path: /spec/conversion/webhook/clientConfig/caBundle}
    # A released tag does not move, so a restart need not reach the registry.
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
substitute:
  CAPRKE2_DIAGNOSTICS_ADDRESS: ":{{ values.metricsPort }}"
values:
  metricsPort: 8443
