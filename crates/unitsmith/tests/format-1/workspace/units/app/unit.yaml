version: v2.0.0
dependsOn: [base]
kustomize:
  namespace: shop
  resources: [worker.yaml]
  configMapGenerator:
    - {name: app, literals: ["version={{ version }}"], options: {disableNameSuffixHash: true}}
allow:
  - {finding: floating-image, field: image, because: the worker is built each night}
