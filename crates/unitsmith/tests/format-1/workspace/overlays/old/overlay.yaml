extends: new
units:
  app: {version: v1.0.0}
