# A management cluster with Docker's machines, and two workload clusters from one definition.
kubernetes: v1.29.8
flux:
  namespace: flux-system
  root: platform
  source: {kind: OCIRepository, name: platform}
units:
  cert-manager: {}
  cluster-api: {version: v1.8.3}
  docker-provider: {}
  rke2-bootstrap-provider: {}
  rke2-provider: {version: v0.7.1}
  north: {from: rke2-cluster}
  south:
    from: rke2-cluster
    values: {servers: 1, workers: 1}
