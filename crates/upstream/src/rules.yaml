# What upstreams state only in prose. `source` says where. A unit's `upstream` takes the same keys,
# which docs/upgrades.md describes. `images` are matched by the end of their names, `charts` by a
# HelmRelease's chart, and `providers` by the names that clusterctl and its operator use.

kubernetes:
  source: https://kubernetes.io/releases/version-skew-policy/
  step: {minors: 1}
  downgrades: false

# The Kubernetes of a cluster that Cluster API manages.
workload-cluster:
  source: https://kubernetes.io/releases/version-skew-policy/
  step: {minors: 1}
  downgrades: false

cluster-api:
  # The Kubernetes ranges are from CHANGELOG/TAG.md in the repository.
  source: https://cluster-api.sigs.k8s.io/reference/versions
  repository: https://github.com/kubernetes-sigs/cluster-api
  notes: CHANGELOG
  images: [cluster-api-controller]
  providers: [core-cluster-api]
  checkedFrom: v1.7
  checkedTo: v1.14
  step: {minors: 3}
  downgrades: false
  accepts:
    - {contract: v1beta1, since: v1.0.0, until: v1.16.0}
    - {contract: v1beta2, since: v1.11.0}
  needs:
    # The oldest Kubernetes that it runs on.
    - {of: kubernetes, version: ">=1.26", since: v1.7.0, until: v1.8.0, level: warning}
    - {of: kubernetes, version: ">=1.27", since: v1.8.0, until: v1.9.0, level: warning}
    - {of: kubernetes, version: ">=1.28", since: v1.9.0, until: v1.10.0, level: warning}
    - {of: kubernetes, version: ">=1.28", since: v1.10.0, until: v1.11.0, level: warning}
    - {of: kubernetes, version: ">=1.30", since: v1.11.0, until: v1.12.0, level: warning}
    - {of: kubernetes, version: ">=1.31", since: v1.12.0, until: v1.13.0, level: warning}
    - {of: kubernetes, version: ">=1.32", since: v1.13.0, until: v1.14.0, level: warning}
    - {of: kubernetes, version: ">=1.33", since: v1.14.0, level: warning}
    # The oldest that it manages.
    - {of: workload-cluster, version: ">=1.24", since: v1.7.0, until: v1.8.0, level: warning}
    - {of: workload-cluster, version: ">=1.25", since: v1.8.0, until: v1.9.0, level: warning}
    - {of: workload-cluster, version: ">=1.26", since: v1.9.0, until: v1.10.0, level: warning}
    - {of: workload-cluster, version: ">=1.26", since: v1.10.0, until: v1.11.0, level: warning}
    - {of: workload-cluster, version: ">=1.28", since: v1.11.0, until: v1.12.0, level: warning}
    - {of: workload-cluster, version: ">=1.29", since: v1.12.0, until: v1.13.0, level: warning}
    - {of: workload-cluster, version: ">=1.30", since: v1.13.0, until: v1.14.0, level: warning}
    - {of: workload-cluster, version: ">=1.31", since: v1.14.0, level: warning}
    # The newest. Support for a Kubernetes release comes with patch 1. v1.12 has 1.36 from v1.12.8
    # by versions.md, and from v1.12.11 by the notes.
    - {of: [kubernetes, workload-cluster], version: "<=1.29", since: v1.7.0, until: v1.7.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.30", since: v1.7.1, until: v1.8.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.31", since: v1.8.1, until: v1.9.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.32", since: v1.9.1, until: v1.10.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.33", since: v1.10.1, until: v1.11.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.34", since: v1.11.1, until: v1.12.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.35", since: v1.12.1, until: v1.12.8, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.36", since: v1.12.8, until: v1.13.0, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.35", since: v1.13.0, until: v1.13.1, level: warning}
    - {of: [kubernetes, workload-cluster], version: "<=1.36", since: v1.13.1, until: v1.15.0, level: warning}

kubeadm-bootstrap-provider:
  source: https://cluster-api.sigs.k8s.io/reference/versions
  repository: https://github.com/kubernetes-sigs/cluster-api
  notes: CHANGELOG
  images: [kubeadm-bootstrap-controller]
  providers: [bootstrap-kubeadm]
  sameMinorAs: cluster-api

kubeadm-control-plane-provider:
  source: https://cluster-api.sigs.k8s.io/reference/versions
  repository: https://github.com/kubernetes-sigs/cluster-api
  notes: CHANGELOG
  images: [kubeadm-control-plane-controller]
  providers: [control-plane-kubeadm]
  sameMinorAs: cluster-api

docker-provider:
  # Its contracts are those of metadata.yaml in the repository.
  repository: https://github.com/kubernetes-sigs/cluster-api
  notes: CHANGELOG
  images: [capd-manager]
  providers: [infrastructure-docker]
  contracts:
    - {contract: v1beta1, since: v1.0.0, until: v1.11.0}
    - {contract: v1beta2, since: v1.11.0, until: v1.15.0}

rke2-provider:
  # It states no range of Cluster API versions. The stop is from its CRDs at each tag.
  source: https://github.com/rancher/cluster-api-provider-rke2/blob/main/metadata.yaml
  repository: https://github.com/rancher/cluster-api-provider-rke2
  images: [cluster-api-provider-rke2-controlplane, cluster-api-provider-rke2-bootstrap]
  providers: [control-plane-rke2, bootstrap-rke2]
  checkedTo: v0.25
  contracts:
    - {contract: v1beta1, until: v0.22.0}
    - {contract: v1beta2, since: v0.22.0, until: v0.26.0}
  stops:
    - since: v0.3.0
      until: v0.22.0
      because: v0.2 stores its objects as v1alpha1, which v0.22 drops, so they must be rewritten in between

metal3-provider:
  source: https://github.com/metal3-io/cluster-api-provider-metal3#compatibility-with-cluster-api
  repository: https://github.com/metal3-io/cluster-api-provider-metal3
  notes: releasenotes
  images: [cluster-api-provider-metal3]
  providers: [infrastructure-metal3]
  checkedTo: v1.13
  contracts:
    - {contract: v1beta1, since: v1.0.0, until: v1.13.0}
    - {contract: v1beta2, since: v1.13.0, until: v1.14.0}
  needs:
    - {of: cluster-api, version: ">=1.11", since: v1.11.0, because: it watches v1beta2 Clusters}
    # Its README pairs each minor with the same minor.
    - {of: cluster-api, version: ">=1.7", since: v1.7.0, until: v1.8.0, level: warning}
    - {of: cluster-api, version: ">=1.8", since: v1.8.0, until: v1.9.0, level: warning}
    - {of: cluster-api, version: ">=1.9", since: v1.9.0, until: v1.10.0, level: warning}
    - {of: cluster-api, version: ">=1.10", since: v1.10.0, until: v1.11.0, level: warning}
    - {of: cluster-api, version: ">=1.12", since: v1.12.0, until: v1.13.0, level: warning}
    - {of: cluster-api, version: ">=1.13", since: v1.13.0, until: v1.14.0, level: warning}

metal3-ipam:
  repository: https://github.com/metal3-io/ip-address-manager
  notes: releasenotes
  images: [metal3-io/ip-address-manager]
  providers: [ipam-metal3]

openstack-provider:
  source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack#compatibility-with-cluster-api-and-kubernetes-versions
  repository: https://github.com/kubernetes-sigs/cluster-api-provider-openstack
  notes: releasenotes
  images: [capi-openstack-controller]
  providers: [infrastructure-openstack]
  checkedFrom: v0.12
  checkedTo: v0.14
  contracts:
    - {contract: v1beta1, since: v0.5.0, until: v0.15.0}
  needs:
    - {of: cluster-api, version: ">=1.9", since: v0.12.0, until: v0.13.0}
    - {of: cluster-api, version: ">=1.11", since: v0.13.0, until: v0.14.0, because: it watches v1beta2 Clusters}
    - {of: cluster-api, version: ">=1.12", since: v0.14.0}

rancher:
  source: https://ranchermanager.docs.rancher.com/getting-started/installation-and-upgrade/install-upgrade-on-a-kubernetes-cluster/upgrades
  repository: https://github.com/rancher/rancher
  images: [rancher/rancher]
  charts: [rancher]
  step: {minors: 1, fromNewestPatch: true}

cert-manager:
  source: https://cert-manager.io/docs/installation/upgrade/
  repository: https://github.com/cert-manager/cert-manager
  images: [cert-manager-controller]
  charts: [cert-manager]
  step: {minors: 1, level: warning}
