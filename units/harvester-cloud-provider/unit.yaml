# The cloud provider of a cluster whose nodes are Harvester's virtual machines, with kube-vip.
version: 0.2.9
track: {helm: https://charts.harvesterhci.io}
chart:
  repo: https://charts.harvesterhci.io
  name: harvester-cloud-provider
  releaseName: harvester-cloud-provider
  namespace: kube-system
  values:
    cloudConfigPath: "{{ values.cloudConfigPath }}"
values:
  # On each node. It holds the kubeconfig of the Harvester cluster.
  cloudConfigPath: /etc/kubernetes/cloud-config
