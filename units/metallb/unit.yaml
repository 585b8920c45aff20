# MetalLB in its native mode, without FRR. Its addresses are in `metallb-pool`.
version: v0.14.8
track: {git: https://github.com/metallb/metallb}
kustomize:
  resources:
    - "https://github.com/metallb/metallb//config/native?ref={{ version }}"
  patches:
    # Before v0.15, upstream ships an expired certificate here. The controller injects its own CA,
    # and Flux would put the expired one back at every reconciliation.
    - when: "{{ version is version('<0.15') }}"
      target: {kind: CustomResourceDefinition, name: (addresspools|bgppeers).metallb.io}
      patch: |
        - {op: remove, path: /spec/conversion/webhook/clientConfig/caBundle}
