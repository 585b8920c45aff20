kubernetes: v1.31.0
upgradesFrom: [old]
flux: {root: platform}
units:
  app: {}
  base: {}
  convert: {}
  tools: {values: {unread: 1}}
  web: {}
