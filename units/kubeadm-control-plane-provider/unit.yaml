# The kubeadm control-plane provider, released together with the core. It cannot share a unit with
# the bootstrap provider: in v1.7 both declare the same `vars`, which kustomize refuses.
version: "{{ units['cluster-api'].version }}"
dependsOn:
  - cert-manager
  - cluster-api
  - kubeadm-bootstrap-provider # this controller creates KubeadmConfigs
kustomize:
  resources:
    - "https://github.com/kubernetes-sigs/cluster-api//controlplane/kubeadm/config/default?ref={{ version }}"
  # Even at a release tag, the source tree names the staging build of `main`.
  images:
    - name: gcr.io/k8s-staging-cluster-api/kubeadm-control-plane-controller
      newName: registry.k8s.io/cluster-api/kubeadm-control-plane-controller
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
      target: {kind: ClusterRole, name: capi-kubeadm-control-plane-aggregated-manager-role}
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
