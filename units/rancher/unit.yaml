# The Rancher server. Flux installs the chart, since it has hooks and looks at the cluster.
version: 2.9.1
track: {helm: https://releases.rancher.com/server-charts/stable}
dependsOn:
  - cert-manager
chart:
  repo: https://releases.rancher.com/server-charts/stable
  name: rancher
  releaseName: rancher
  namespace: cattle-system
  delivery: helmRelease
  helmRelease: {timeout: 10m, install: {createNamespace: true}}
  apiVersions: [cert-manager.io/v1]
  valuesFiles: "{{ ['values-no-psp.yaml'] if version is version('<2.9') else [] }}"
  values:
    hostname: "{{ values.hostname }}"
    replicas: "{{ values.replicas }}"
    extraEnv:
      # The branch follows the version, so that a bump cannot leave the old one behind.
      - name: CATTLE_RKE_METADATA_CONFIG
        value: '{"refresh-interval-minutes": "1440", "url": "{{ values.metadata }}/release-v{{ version | minor }}/data.json"}'
values:
  hostname: rancher.example.com
  replicas: 3
  metadata: https://releases.rancher.com/kontainer-driver-metadata
