kustomize:
  resources: [namespace.yaml, "https://example.com/shop/settings.yaml"]
