apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: ${CLUSTER}-workers
  namespace: ${CLUSTER}
spec:
  clusterName: ${CLUSTER}
  replicas: ${WORKERS}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: ${CLUSTER}
  template:
    spec:
      clusterName: ${CLUSTER}
      version: ${WORKER_VERSION}
      bootstrap:
        configRef:
          apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
          kind: RKE2ConfigTemplate
          name: ${CLUSTER}-workers
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: DockerMachineTemplate
        name: ${CLUSTER}-workers
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: RKE2ConfigTemplate
metadata:
  name: ${CLUSTER}-workers
  namespace: ${CLUSTER}
spec:
  template:
    spec:
      agentConfig: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerMachineTemplate
metadata:
  name: ${CLUSTER}-workers
  namespace: ${CLUSTER}
spec:
  template:
    spec:
      customImage: ${NODE_IMAGE}
