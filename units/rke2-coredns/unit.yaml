# Cluster DNS and its autoscaler.
version: 1.33.002
track: {helm: https://rke2-charts.rancher.io}
chart:
  repo: https://rke2-charts.rancher.io
  name: rke2-coredns
  namespace: kube-system
  values:
    # RKE2 passes these to the charts that it installs itself. They must match its server configuration.
    global:
      clusterDNS: "{{ values.clusterDNS }}"
      clusterDomain: "{{ values.clusterDomain }}"
values:
  clusterDNS: 10.43.0.10
  clusterDomain: cluster.local
