apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: platform
  namespace: flux-system
spec:
  interval: 1m
  ref:
    tag: "1"
  url: oci://example.com/platform
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: platform
  namespace: flux-system
spec:
  interval: 10m
  path: ./flux
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: platform
  timeout: 5m
  wait: false
