apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: RKE2ControlPlane
metadata:
  name: ${CLUSTER}
  namespace: ${CLUSTER}
spec:
  version: ${VERSION}
  replicas: ${SERVERS}
  registrationMethod: control-plane-endpoint
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
  serverConfig:
    cni: calico
    disableComponents:
      kubernetesComponents: [cloudController]
  # Early versions of the provider read only the first of the two.
  infrastructureRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: DockerMachineTemplate
    name: ${CLUSTER}-servers
  machineTemplate:
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: DockerMachineTemplate
      name: ${CLUSTER}-servers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerMachineTemplate
metadata:
  name: ${CLUSTER}-servers
  namespace: ${CLUSTER}
spec:
  template:
    spec:
      customImage: ${NODE_IMAGE}
