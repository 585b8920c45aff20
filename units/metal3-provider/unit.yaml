# The Metal3 infrastructure provider, CAPM3. Before v1.10 it holds its IPAM, which is `metal3-ipam`
# from then on. The Bare Metal Operator and Ironic are not part of it.
version: v1.13.2
track: {git: https://github.com/metal3-io/cluster-api-provider-metal3}
dependsOn:
  - cert-manager
  - cluster-api
  - {unit: metal3-ipam, when: "{{ units['metal3-ipam'].enabled }}"}
kustomize:
  resources:
    - "https://github.com/metal3-io/cluster-api-provider-metal3//config/default?ref={{ version }}"
  # Even at a release tag, the source tree names the build of `main`.
  images:
    - name: quay.io/metal3-io/cluster-api-provider-metal3
      newTag: "{{ version }}"
  patches:
    # v1.7 ships the placeholder `caBundle: Cg==`, which keeps a CRD from becoming established.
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
substitute: {} # upstream's variables take their defaults
