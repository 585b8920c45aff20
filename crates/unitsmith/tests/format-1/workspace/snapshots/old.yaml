# Written by `unitsmith snapshot`.
format: 1
overlay: old
kubernetes: v1.31.0
units:
  app:
    version: v1.0.0
    dependsOn:
    - base
    objects:
    - object: ConfigMap/shop/app
      apiVersion: v1
      digest: 3de12bd94ad0412a
    - object: Deployment/shop/worker
      apiVersion: apps/v1
      digest: 3b0593442e0eb9a5
      images:
      - example.com/worker:latest
  base:
    objects:
    - object: ConfigMap/shop/settings
      apiVersion: v1
      digest: 4b3c75051b03f632
    - object: Namespace/shop
      apiVersion: v1
      digest: 7d55baff6609669a
  tools:
    dependsOn:
    - base
    flux: 536a624aa58941cb
    objects:
    - object: Deployment/shop/shell
      apiVersion: apps/v1
      digest: 1f06ca14e7ed1920
      images:
      - example.com/shell:latest
    - object: Secret/shop/login
      apiVersion: v1
      digest: fbce4eab4fcd89fd
  web:
    version: 1.0.0
    dependsOn:
    - base
    objects:
    - object: Deployment/shop/web
      apiVersion: apps/v1
      digest: f5d3a8c9328f6094
      images:
      - example.com/web:1.0.0
    - object: HelmRelease/flux-system/web
      apiVersion: helm.toolkit.fluxcd.io/v2
      digest: 63853e60663b23ca
    - object: HelmRepository/flux-system/web-chart
      apiVersion: source.toolkit.fluxcd.io/v1
      digest: 91020430235eb647
