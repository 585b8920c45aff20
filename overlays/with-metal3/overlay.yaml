# Adds bare metal to a management cluster: `extends: [management, with-metal3]`.
abstract: true
units:
  metal3-provider: {}
  # It comes in at its own newest version. For an older CAPM3, pin it to the same minor beforehand.
  metal3-ipam:
    enabled: "{{ units['metal3-provider'].version is version('>=1.10') }}"
