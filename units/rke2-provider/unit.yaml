# The RKE2 control-plane provider. `rke2-bootstrap-provider` follows this version.
version: v0.7.1
track: {git: https://github.com/rancher/cluster-api-provider-rke2}
dependsOn:
  - cert-manager
  - cluster-api
  # A new provider may roll the nodes, and the addresses that MetalLB announces must survive that.
  - {unit: metallb, when: "{{ upgrade and units.metallb.enabled }}"}
requires:
  - {unit: cluster-api, version: ">=1.8, <1.9", since: v0.7.1, until: v0.9.0, because: uses the pre-terminate hook}
  # Upstream states no range. These are the minors in its go.mod, whose API it may use.
  - {unit: cluster-api, version: ">=1.8", since: v0.9.0, until: v0.10.0, because: it is built with that}
  - {unit: cluster-api, version: ">=1.9", since: v0.10.0, until: v0.20.0, because: it is built with that}
  - {unit: cluster-api, version: ">=1.10", since: v0.20.0, until: v0.22.0, because: it is built with that}
  - {unit: cluster-api, version: ">=1.11", since: v0.22.0, until: v0.23.0, because: it is built with that}
  - {unit: cluster-api, version: ">=1.12", since: v0.23.0, until: v0.25.0, because: it is built with that}
  - {unit: cluster-api, version: ">=1.13", since: v0.25.0, because: it is built with that}
kustomize:
  resources:
    - "https://github.com/rancher/cluster-api-provider-rke2//controlplane/config/default?ref={{ version }}"
  # The source tree names the tag `dev`. `name` is a regular expression: v0.2 is under `rancher-sandbox`.
  images:
    - name: ghcr.io/rancher(-sandbox)?/cluster-api-provider-rke2-controlplane
      newTag: "{{ version }}"
  patches:
    # Before v0.9, upstream ships the placeholder `caBundle: Cg==`, which keeps a CRD from becoming established.
    # Adding the field before removing it makes the patch apply whether or not a patch release has it.
    - when: "{{ version is version('<0.9') }}"
      target: {kind: CustomResourceDefinition, annotationSelector: cert-manager.io/inject-ca-from}
      patch: |
        - {op: add, path: /spec/conversion/webhook/clientConfig/caBundle, value: Cg==}
        - {op: remove, path: /spec/conversion/webhook/clientConfig/caBundle}
    # Kubernetes fills in an aggregated role's rules; applying `rules: []` would empty them again.
    - target: {kind: ClusterRole, name: rke2-control-plane-aggregated-manager-role}
      patch: |
        - {op: remove, path: /rules}
    # A released tag does not move, so a restart need not reach the registry.
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
substitute:
  CAPRKE2_DIAGNOSTICS_ADDRESS: ":{{ values.metricsPort }}"
values:
  metricsPort: 8443
allow:
  - finding: crd-breaking-change
    object: CustomResourceDefinition/rke2controlplanetemplates.controlplane.cluster.x-k8s.io
    toVersion: v0.7.1
    because: v0.2's only field here, spec.foo, was a scaffolding example
