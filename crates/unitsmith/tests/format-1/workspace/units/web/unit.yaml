version: 1.0.0
dependsOn: [base]
chart:
  repo: https://example.com/charts
  name: web
  namespace: shop
  delivery: helmRelease
  values: {replicas: 2}
