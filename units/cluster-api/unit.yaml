# The core controllers. The kubeadm providers and `clusterctl` follow this version.
version: v1.8.3
track: {git: https://github.com/kubernetes-sigs/cluster-api}
dependsOn:
  - cert-manager
requires:
  - unit: cert-manager
    version: ">=1.15"
    since: v1.8.0
    level: advice
    because: clusterctl has installed cert-manager 1.15 or later since v1.7.4, so older ones get less testing
kustomize:
  resources:
    - path: "https://github.com/kubernetes-sigs/cluster-api//config/default?ref={{ version }}"
      when: "{{ version is version('<1.14') }}"
    - path: "https://github.com/kubernetes-sigs/cluster-api//core/config/default?ref={{ version }}"
      when: "{{ version is version('>=1.14') }}"
  # Even at a release tag, the source tree names the staging build of `main`.
  images:
    - name: gcr.io/k8s-staging-cluster-api/cluster-api-controller
      newName: registry.k8s.io/cluster-api/cluster-api-controller
      newTag: "{{ version }}"
  patches:
    # Early v1.7 ships the placeholder `caBundle: Cg==`, which keeps a CRD from becoming established.
    # Adding the field before removing it makes the patch apply whether or not a patch release has it.
    - when: "{{ version is version('<1.8') }}"
      target: {kind: CustomResourceDefinition, annotationSelector: cert-manager.io/inject-ca-from}
      patch: |
        - {op: add, path: /spec/conversion/webhook/clientConfig/caBundle, value: Cg==}
        - {op: remove, path: /spec/conversion/webhook/clientConfig/caBundle}
    # Kubernetes fills in an aggregated role's rules; applying `rules: []` would empty them again.
    - when: "{{ version is version('<1.13') }}"
      target: {kind: ClusterRole, name: capi-aggregated-manager-role}
      patch: |
        - {op: remove, path: /rules}
    # A released tag does not move, so a restart need not reach the registry.
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
substitute:
  CLUSTER_TOPOLOGY: "{{ values.clusterTopology }}"
values:
  clusterTopology: "false"
