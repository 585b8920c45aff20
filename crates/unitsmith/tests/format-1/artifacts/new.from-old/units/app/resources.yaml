apiVersion: v1
data:
  version: v2.0.0
kind: ConfigMap
metadata:
  name: app
  namespace: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: shop
spec:
  selector:
    matchLabels:
      app: worker
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
      - image: example.com/worker:latest
        name: worker
