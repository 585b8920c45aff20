# Adds bare metal to a management cluster: `extends: [management, with-metal3]`.
abstract: true
units:
  metal3-provider: {}
  metal3-ipam:
    enabled: "{{ units['metal3-provider'].version is version('>=1.10') }}"
