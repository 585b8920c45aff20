# Adds OpenStack to a management cluster: `extends: [management, with-openstack]`.
abstract: true
units:
  openstack-provider: {}
