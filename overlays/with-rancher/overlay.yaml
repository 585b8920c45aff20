# Adds the Rancher server to a cluster: `extends: [management, with-rancher]`.
abstract: true
units:
  cert-manager: {}
  rancher: {}
