# Written by `unitsmith snapshot`.
format: 1
overlay: development
kubernetes: v1.29.8
units:
  cert-manager:
    version: v1.16.1
    objects:
    - object: ClusterRole/cert-manager-cainjector
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 029860e47ac69b28
    - object: ClusterRole/cert-manager-cluster-view
      apiVersion: rbac.authorization.k8s.io/v1
      digest: a1f4fe60bf9d2ebc
    - object: ClusterRole/cert-manager-controller-approve:cert-manager-io
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 65d282e6c086efca
    - object: ClusterRole/cert-manager-controller-certificates
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 4ddbfd0c97302c20
    - object: ClusterRole/cert-manager-controller-certificatesigningrequests
      apiVersion: rbac.authorization.k8s.io/v1
      digest: e58363e1a17beeab
    - object: ClusterRole/cert-manager-controller-challenges
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 29419faa4645ecab
    - object: ClusterRole/cert-manager-controller-clusterissuers
      apiVersion: rbac.authorization.k8s.io/v1
      digest: b749816f2ebea81f
    - object: ClusterRole/cert-manager-controller-ingress-shim
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 0a8bb4ee3a3d90c8
    - object: ClusterRole/cert-manager-controller-issuers
      apiVersion: rbac.authorization.k8s.io/v1
      digest: d8ccd31611642a81
    - object: ClusterRole/cert-manager-controller-orders
      apiVersion: rbac.authorization.k8s.io/v1
      digest: c0d24709e5bbb136
    - object: ClusterRole/cert-manager-edit
      apiVersion: rbac.authorization.k8s.io/v1
      digest: dcd323fbf76b5206
    - object: ClusterRole/cert-manager-view
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 002dd371b0c17080
    - object: ClusterRole/cert-manager-webhook:subjectaccessreviews
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 89ab941506e61305
    - object: ClusterRoleBinding/cert-manager-cainjector
      apiVersion: rbac.authorization.k8s.io/v1
      digest: aec92bfbbf11dffc
    - object: ClusterRoleBinding/cert-manager-controller-approve:cert-manager-io
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 14b3cb568009586f
    - object: ClusterRoleBinding/cert-manager-controller-certificates
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 26f9fe8a420367da
    - object: ClusterRoleBinding/cert-manager-controller-certificatesigningrequests
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 8aa93bd3d3bf4083
    - object: ClusterRoleBinding/cert-manager-controller-challenges
      apiVersion: rbac.authorization.k8s.io/v1
      digest: c183f8b9b776acef
    - object: ClusterRoleBinding/cert-manager-controller-clusterissuers
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 19f6340721ee1163
    - object: ClusterRoleBinding/cert-manager-controller-ingress-shim
      apiVersion: rbac.authorization.k8s.io/v1
      digest: ba64b8c13b7e3972
    - object: ClusterRoleBinding/cert-manager-controller-issuers
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 0f8d1840d0b2e38f
    - object: ClusterRoleBinding/cert-manager-controller-orders
      apiVersion: rbac.authorization.k8s.io/v1
      digest: b61cd83a85ccc71c
    - object: ClusterRoleBinding/cert-manager-webhook:subjectaccessreviews
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 385b7ded73efb852
    - object: CustomResourceDefinition/certificaterequests.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: eeba4f979932b00a
    - object: CustomResourceDefinition/certificates.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: e91c5d9b4e9c4348
    - object: CustomResourceDefinition/challenges.acme.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 4875ca2b1768d8a7
    - object: CustomResourceDefinition/clusterissuers.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 9463cb023b1cdf15
    - object: CustomResourceDefinition/issuers.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 170e348edcf235e7
    - object: CustomResourceDefinition/orders.acme.cert-manager.io
      apiVersion: apiextensions.k8s.io/v1
      digest: e1f27ef1fc24a14e
    - object: Deployment/cert-manager/cert-manager
      apiVersion: apps/v1
      digest: 7239b1c3ff63fdf6
      images:
      - quay.io/jetstack/cert-manager-acmesolver:v1.16.1
      - quay.io/jetstack/cert-manager-controller:v1.16.1
    - object: Deployment/cert-manager/cert-manager-cainjector
      apiVersion: apps/v1
      digest: 9d4041ad2543ee7c
      images:
      - quay.io/jetstack/cert-manager-cainjector:v1.16.1
    - object: Deployment/cert-manager/cert-manager-webhook
      apiVersion: apps/v1
      digest: b3b56f18f2f47d9f
      images:
      - quay.io/jetstack/cert-manager-webhook:v1.16.1
    - object: MutatingWebhookConfiguration/cert-manager-webhook
      apiVersion: admissionregistration.k8s.io/v1
      digest: 82fef3149f1b7627
    - object: Namespace/cert-manager
      apiVersion: v1
      digest: 01d103b70c0c8c3e
    - object: Role/cert-manager/cert-manager-tokenrequest
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 307dad952ba6d730
    - object: Role/cert-manager/cert-manager-webhook:dynamic-serving
      apiVersion: rbac.authorization.k8s.io/v1
      digest: ee571d0125a0aefa
    - object: Role/kube-system/cert-manager-cainjector:leaderelection
      apiVersion: rbac.authorization.k8s.io/v1
      digest: ad81e98a1550c2c7
    - object: Role/kube-system/cert-manager:leaderelection
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 84ac100d6268335f
    - object: RoleBinding/cert-manager/cert-manager-cert-manager-tokenrequest
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 7fc5d0d17fe422e4
    - object: RoleBinding/cert-manager/cert-manager-webhook:dynamic-serving
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 8020fbe10c0d25d3
    - object: RoleBinding/kube-system/cert-manager-cainjector:leaderelection
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 7fc22b339a1f5da7
    - object: RoleBinding/kube-system/cert-manager:leaderelection
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 0ece3b39354e9f68
    - object: Service/cert-manager/cert-manager
      apiVersion: v1
      digest: 2de5a04c6c2e5723
    - object: Service/cert-manager/cert-manager-cainjector
      apiVersion: v1
      digest: 218f725a0b84fff3
    - object: Service/cert-manager/cert-manager-webhook
      apiVersion: v1
      digest: 7a7581efea1a5529
    - object: ServiceAccount/cert-manager/cert-manager
      apiVersion: v1
      digest: caaf1c65c170375a
    - object: ServiceAccount/cert-manager/cert-manager-cainjector
      apiVersion: v1
      digest: b23741261ae47a17
    - object: ServiceAccount/cert-manager/cert-manager-webhook
      apiVersion: v1
      digest: 2e36aa834be7c90c
    - object: ValidatingWebhookConfiguration/cert-manager-webhook
      apiVersion: admissionregistration.k8s.io/v1
      digest: f06e69798c86b14d
  cluster-api:
    version: v1.8.3
    dependsOn:
    - cert-manager
    objects:
    - object: Certificate/capi-system/capi-serving-cert
      apiVersion: cert-manager.io/v1
      digest: 5198ff94f94dc74b
    - object: ClusterRole/capi-aggregated-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 60fa29d8929721bb
    - object: ClusterRole/capi-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: cb3ec72d8a9c76e4
    - object: ClusterRoleBinding/capi-manager-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 8b5a4529e64f3836
    - object: CustomResourceDefinition/clusterclasses.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 3ddd91c792b2ab29
    - object: CustomResourceDefinition/clusterresourcesetbindings.addons.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 55466b676ecfbef0
    - object: CustomResourceDefinition/clusterresourcesets.addons.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 2da7169f589e713f
    - object: CustomResourceDefinition/clusters.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: d62f6d975cee980e
    - object: CustomResourceDefinition/extensionconfigs.runtime.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: a6cc630bc8d1427a
    - object: CustomResourceDefinition/ipaddressclaims.ipam.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: eab6cb2f2422e135
    - object: CustomResourceDefinition/ipaddresses.ipam.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 62698a05f653684e
    - object: CustomResourceDefinition/machinedeployments.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 61b9977580a93804
    - object: CustomResourceDefinition/machinehealthchecks.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 899185da115b180e
    - object: CustomResourceDefinition/machinepools.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 16db8309ddcce4f8
    - object: CustomResourceDefinition/machines.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 86a46ce0882aa9e7
    - object: CustomResourceDefinition/machinesets.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 1de4dc3c7bde3273
    - object: Deployment/capi-system/capi-controller-manager
      apiVersion: apps/v1
      digest: d9ae960a8fdedfc3
      images:
      - registry.k8s.io/cluster-api/cluster-api-controller:v1.8.3
    - object: Issuer/capi-system/capi-selfsigned-issuer
      apiVersion: cert-manager.io/v1
      digest: e3bd190e2b233c64
    - object: MutatingWebhookConfiguration/capi-mutating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: a47908fde20503d8
    - object: Namespace/capi-system
      apiVersion: v1
      digest: 5e97b1d2efb7c29b
    - object: Role/capi-system/capi-leader-election-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: b37796df1eb2d4a0
    - object: RoleBinding/capi-system/capi-leader-election-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 6f59bf7da9f24840
    - object: Service/capi-system/capi-webhook-service
      apiVersion: v1
      digest: 1abe912542adc8d1
    - object: ServiceAccount/capi-system/capi-manager
      apiVersion: v1
      digest: acd6526f89123437
    - object: ValidatingWebhookConfiguration/capi-validating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: de5febe3135b3445
  docker-provider:
    version: v1.8.3
    dependsOn:
    - cert-manager
    - cluster-api
    objects:
    - object: Certificate/capd-system/capd-serving-cert
      apiVersion: cert-manager.io/v1
      digest: 0d2673d7f9936256
    - object: ClusterRole/capd-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: b02761e348e577a9
    - object: ClusterRoleBinding/capd-manager-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 9a1fe9457e049e4e
    - object: CustomResourceDefinition/dockerclusters.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: bf057d66ad8f1c72
    - object: CustomResourceDefinition/dockerclustertemplates.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: ccf0f7ce318c4eea
    - object: CustomResourceDefinition/dockermachinepools.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 30fc574a29c7c75c
    - object: CustomResourceDefinition/dockermachinepooltemplates.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: e7dd6f32833e2ea8
    - object: CustomResourceDefinition/dockermachines.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: b58de93d30916022
    - object: CustomResourceDefinition/dockermachinetemplates.infrastructure.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 6383783a894e1472
    - object: Deployment/capd-system/capd-controller-manager
      apiVersion: apps/v1
      digest: 5aab32c9cb5ee852
      images:
      - gcr.io/k8s-staging-cluster-api/capd-manager:v1.8.3
    - object: Issuer/capd-system/capd-selfsigned-issuer
      apiVersion: cert-manager.io/v1
      digest: fa905ff4336faf4e
    - object: MutatingWebhookConfiguration/capd-mutating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: 1c6ea1f253c3bcc5
    - object: Namespace/capd-system
      apiVersion: v1
      digest: d847b78cffda682b
    - object: Role/capd-system/capd-leader-election-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 2e34d859f9521ffd
    - object: RoleBinding/capd-system/capd-leader-election-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 6c30e62e66423ebb
    - object: Service/capd-system/capd-webhook-service
      apiVersion: v1
      digest: 6df7edc22cd4955e
    - object: ServiceAccount/capd-system/capd-manager
      apiVersion: v1
      digest: 5ff7e7b30dda6666
    - object: ValidatingWebhookConfiguration/capd-validating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: ca51b7370f0bbdba
  north:
    version: v1.29.8+rke2r1
    dependsOn:
    - docker-provider
    - rke2-bootstrap-provider
    - rke2-provider
    flux: 20547877e1c355a2
    objects:
    - object: Cluster/north/north
      apiVersion: cluster.x-k8s.io/v1beta1
      digest: ba3afb084a42dad2
    - object: ConfigMap/north/north-load-balancer
      apiVersion: v1
      digest: b716093355b7cf6a
    - object: DockerCluster/north/north
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: cde5cdf2de6771cb
    - object: DockerMachineTemplate/north/north-servers-5f0c4a74cc
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: d769727bb6a5a0c7
      images:
      - kindest/node:v1.29.8
    - object: DockerMachineTemplate/north/north-workers-5f0c4a74cc
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: 1317d29718d0e6b4
      images:
      - kindest/node:v1.29.8
    - object: MachineDeployment/north/north-workers
      apiVersion: cluster.x-k8s.io/v1beta1
      digest: c8023b05936bd51a
    - object: Namespace/north
      apiVersion: v1
      digest: c7ef25d9591c25f5
    - object: RKE2ConfigTemplate/north/north-workers-7a644541c3
      apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
      digest: ee9cd069137f308a
    - object: RKE2ControlPlane/north/north
      apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      digest: 544d298ce40ebf09
  rke2-bootstrap-provider:
    version: v0.7.1
    dependsOn:
    - cert-manager
    - cluster-api
    - rke2-provider
    objects:
    - object: Certificate/rke2-bootstrap-system/rke2-bootstrap-serving-cert
      apiVersion: cert-manager.io/v1
      digest: 5ea31d384ae451ed
    - object: ClusterRole/rke2-bootstrap-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 831a2a442a8f895b
    - object: ClusterRoleBinding/rke2-bootstrap-manager-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 46c188dfeb99223c
    - object: CustomResourceDefinition/rke2configs.bootstrap.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: a8867c2544ea980e
    - object: CustomResourceDefinition/rke2configtemplates.bootstrap.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: cb8e44360b01a498
    - object: Deployment/rke2-bootstrap-system/rke2-bootstrap-controller-manager
      apiVersion: apps/v1
      digest: 19e78cf4c30b8e12
      images:
      - ghcr.io/rancher/cluster-api-provider-rke2-bootstrap:v0.7.1
    - object: Issuer/rke2-bootstrap-system/rke2-bootstrap-selfsigned-issuer
      apiVersion: cert-manager.io/v1
      digest: 5dfc29c0a7088cdf
    - object: MutatingWebhookConfiguration/rke2-bootstrap-mutating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: a0fc4737d548c915
    - object: Namespace/rke2-bootstrap-system
      apiVersion: v1
      digest: 4fb449ac44d5384e
    - object: Role/rke2-bootstrap-system/rke2-bootstrap-leader-election-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 284fe178aedb352c
    - object: RoleBinding/rke2-bootstrap-system/rke2-bootstrap-leader-election-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 516e23ef2801eb7c
    - object: Service/rke2-bootstrap-system/rke2-bootstrap-webhook-service
      apiVersion: v1
      digest: a6fa16d34f707e58
    - object: ServiceAccount/rke2-bootstrap-system/rke2-bootstrap-manager
      apiVersion: v1
      digest: a81d1e6675e46434
    - object: ValidatingWebhookConfiguration/rke2-bootstrap-validating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: 9806ff14e6f23026
  rke2-provider:
    version: v0.7.1
    dependsOn:
    - cert-manager
    - cluster-api
    objects:
    - object: Certificate/rke2-control-plane-system/rke2-control-plane-serving-cert
      apiVersion: cert-manager.io/v1
      digest: 2ac9a8f9cdbc4aed
    - object: ClusterRole/rke2-control-plane-aggregated-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 21af21cae7b5422a
    - object: ClusterRole/rke2-control-plane-manager-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 1bf47ba62e04f9f0
    - object: ClusterRoleBinding/rke2-control-plane-manager-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 95ffbddcfb91ae7d
    - object: CustomResourceDefinition/rke2controlplanes.controlplane.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: ac4a022dc5d9a66f
    - object: CustomResourceDefinition/rke2controlplanetemplates.controlplane.cluster.x-k8s.io
      apiVersion: apiextensions.k8s.io/v1
      digest: 7612f20342fb1570
    - object: Deployment/rke2-control-plane-system/rke2-control-plane-controller-manager
      apiVersion: apps/v1
      digest: e55f8b112879af36
      images:
      - ghcr.io/rancher/cluster-api-provider-rke2-controlplane:v0.7.1
    - object: Issuer/rke2-control-plane-system/rke2-control-plane-selfsigned-issuer
      apiVersion: cert-manager.io/v1
      digest: 1a8e754ca426cec3
    - object: MutatingWebhookConfiguration/rke2-control-plane-mutating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: a2a441fc54b5b72b
    - object: Namespace/rke2-control-plane-system
      apiVersion: v1
      digest: 9c660fa94ca77c0d
    - object: Role/rke2-control-plane-system/rke2-control-plane-leader-election-role
      apiVersion: rbac.authorization.k8s.io/v1
      digest: 2e65a3f14b0dac9c
    - object: RoleBinding/rke2-control-plane-system/rke2-control-plane-leader-election-rolebinding
      apiVersion: rbac.authorization.k8s.io/v1
      digest: c3720235c9b38d58
    - object: Service/rke2-control-plane-system/rke2-control-plane-webhook-service
      apiVersion: v1
      digest: e21522da05b3b089
    - object: ServiceAccount/rke2-control-plane-system/rke2-control-plane-manager
      apiVersion: v1
      digest: 03dbd6ae2036b7ef
    - object: ValidatingWebhookConfiguration/rke2-control-plane-validating-webhook-configuration
      apiVersion: admissionregistration.k8s.io/v1
      digest: 3caea334d7de8d07
  south:
    version: v1.29.8+rke2r1
    dependsOn:
    - docker-provider
    - rke2-bootstrap-provider
    - rke2-provider
    flux: 20547877e1c355a2
    objects:
    - object: Cluster/south/south
      apiVersion: cluster.x-k8s.io/v1beta1
      digest: 8508b0e1a8f00422
    - object: ConfigMap/south/south-load-balancer
      apiVersion: v1
      digest: c6897abe0c764e74
    - object: DockerCluster/south/south
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: 43dc0ff9ff881ec7
    - object: DockerMachineTemplate/south/south-servers-5f0c4a74cc
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: 9a8dad9c46da3b3e
      images:
      - kindest/node:v1.29.8
    - object: DockerMachineTemplate/south/south-workers-5f0c4a74cc
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      digest: 1214f01e80cdddc7
      images:
      - kindest/node:v1.29.8
    - object: MachineDeployment/south/south-workers
      apiVersion: cluster.x-k8s.io/v1beta1
      digest: 70ab6f09c27b1a85
    - object: Namespace/south
      apiVersion: v1
      digest: a6e7f569d5aa0269
    - object: RKE2ConfigTemplate/south/south-workers-7a644541c3
      apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
      digest: ef94d6579c86198c
    - object: RKE2ControlPlane/south/south
      apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      digest: 6f1b0fc529af0015
