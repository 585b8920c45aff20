apiVersion: v1
kind: Namespace
metadata:
  name: ${CLUSTER}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: ${CLUSTER}
  namespace: ${CLUSTER}
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
        - ${POD_RANGE}
    services:
      cidrBlocks:
        - ${SERVICE_RANGE}
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: RKE2ControlPlane
    name: ${CLUSTER}
  infrastructureRef:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: DockerCluster
    name: ${CLUSTER}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerCluster
metadata:
  name: ${CLUSTER}
  namespace: ${CLUSTER}
spec:
  loadBalancer:
    customHAProxyConfigTemplateRef:
      name: ${CLUSTER}-load-balancer
---
# RKE2's nodes register on port 9345, which the provider's own configuration does not pass on.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${CLUSTER}-load-balancer
  namespace: ${CLUSTER}
data:
  value: |
    defaults
      mode tcp
      timeout connect 5s
      timeout client 1h
      timeout server 1h

    listen api
      bind *:{{ .FrontendControlPlanePort }}
      {{- range $name, $server := .BackendServers }}
      server {{ $name }} {{ $server.Address }}:{{ $.BackendControlPlanePort }} check
      {{- end }}

    listen registration
      bind *:9345
      {{- range $name, $server := .BackendServers }}
      server {{ $name }} {{ $server.Address }}:9345 check
      {{- end }}
