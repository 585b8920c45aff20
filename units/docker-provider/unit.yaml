# The Docker infrastructure provider, CAPD, released together with the core. Its machines are
# containers on the node's Docker socket, so it is only for development.
version: "{{ units['cluster-api'].version }}"
dependsOn:
  - cert-manager
  - cluster-api
kustomize:
  resources:
    - "https://github.com/kubernetes-sigs/cluster-api//test/infrastructure/docker/config/default?ref={{ version }}"
  # Its releases stay in the staging registry.
  images:
    - name: gcr.io/k8s-staging-cluster-api/capd-manager
      newTag: "{{ version }}"
  patches:
    # Early v1.7 ships the placeholder `caBundle: Cg==`, which keeps a CRD from becoming established.
    # Adding the field before removing it makes the patch apply whether or not a patch release has it.
    - when: "{{ version is version('<1.8') }}"
      target: {kind: CustomResourceDefinition, annotationSelector: cert-manager.io/inject-ca-from}
      patch: |
        - {op: add, path: /spec/conversion/webhook/clientConfig/caBundle, value: Cg==}
        - {op: remove, path: /spec/conversion/webhook/clientConfig/caBundle}
    # A released tag does not move, so a restart need not reach the registry.
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
substitute:
  CLUSTER_TOPOLOGY: "{{ values.clusterTopology }}"
values:
  clusterTopology: "false"
