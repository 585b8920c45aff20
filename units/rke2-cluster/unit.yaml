# A workload cluster on RKE2, with Docker's machines. Use it once for each cluster, with `from`.
# `version` is its Kubernetes. The cluster and its namespace take the unit's name.
version: v1.29.8+rke2r1
track: {git: https://github.com/rancher/rke2}
dependsOn:
  - docker-provider
  - rke2-bootstrap-provider
  - rke2-provider
requires:
  - {unit: rke2-provider, version: ">=0.6", because: its objects are of v1beta1}
hashTemplates: true
kustomize:
  resources:
    - cluster.yaml
    - servers.yaml
    - workers.yaml
substitute:
  CLUSTER: "{{ name }}"
  VERSION: "{{ version }}"
  WORKER_VERSION: "{{ values.workerVersion }}"
  NODE_IMAGE: "{{ values.nodeImage }}"
  SERVERS: "{{ values.servers }}"
  WORKERS: "{{ values.workers }}"
  POD_RANGE: "{{ values.podRange }}"
  SERVICE_RANGE: "{{ values.serviceRange }}"
values:
  workerVersion: "{{ version }}"
  nodeImage: kindest/node:v1.29.8
  servers: 3
  workers: 2
  podRange: 10.42.0.0/16
  serviceRange: 10.43.0.0/16
flux:
  timeout: 30m
