apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
data:
  colour: green
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
