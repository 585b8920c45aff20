apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: app
  namespace: flux-system
spec:
  dependsOn:
  - name: platform
  - name: base
  - name: convert
  interval: 10m
  path: ./units/app
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: platform
  timeout: 5m
  wait: true
