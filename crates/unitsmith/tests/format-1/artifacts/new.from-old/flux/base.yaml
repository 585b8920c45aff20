apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: base
  namespace: flux-system
spec:
  dependsOn:
  - name: platform
  interval: 10m
  patches:
  - patch: |
      apiVersion: v1
      kind: Namespace
      metadata:
        annotations:
          kustomize.toolkit.fluxcd.io/prune: disabled
        name: any
    target:
      annotationSelector: '!kustomize.toolkit.fluxcd.io/prune'
      kind: Namespace
  path: ./units/base
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: platform
  timeout: 5m
  wait: true
