apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: convert
  namespace: flux-system
spec:
  dependsOn:
  - name: platform
  - name: base
  interval: 10m
  path: ./units/convert
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: platform
  timeout: 5m
  wait: true
