apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: web-chart
  namespace: flux-system
spec:
  interval: 1h
  url: https://example.com/charts
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: flux-system
spec:
  chart:
    spec:
      chart: web
      sourceRef:
        kind: HelmRepository
        name: web-chart
      version: 1.0.0
  install:
    crds: CreateReplace
  interval: 10m
  releaseName: web
  storageNamespace: shop
  targetNamespace: shop
  upgrade:
    crds: CreateReplace
  values:
    replicas: 2
