# The OpenStack infrastructure provider, CAPO. It needs the OpenStack Resource Controller, which is
# released apart from it.
version: v0.14.7
track: {git: https://github.com/kubernetes-sigs/cluster-api-provider-openstack}
dependsOn:
  - cert-manager
  - cluster-api
kustomize:
  resources:
    - "https://github.com/kubernetes-sigs/cluster-api-provider-openstack//config/default?ref={{ version }}"
  # Even at a release tag, the source tree names the staging build.
  images:
    - name: gcr.io/k8s-staging-capi-openstack/capi-openstack-controller
      newName: registry.k8s.io/capi-openstack/capi-openstack-controller
      newTag: "{{ version }}"
  patches:
    # A released tag does not move, so a restart need not reach the registry.
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
substitute: {} # upstream's variables take their defaults
