# For a cluster whose nodes are Harvester's virtual machines.
abstract: true
units:
  harvester-cloud-provider: {}
