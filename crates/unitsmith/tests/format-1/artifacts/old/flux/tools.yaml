apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: tools
  namespace: flux-system
spec:
  dependsOn:
  - name: platform
  - name: base
  interval: 10m
  path: ./units/tools
  postBuild:
    substitute:
      REGION: north
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: platform
  timeout: 5m
  wait: true
