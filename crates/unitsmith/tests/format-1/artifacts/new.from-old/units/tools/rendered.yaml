apiVersion: v1
kind: Secret
metadata:
  name: login
  namespace: shop
stringData:
  password: made-up-for-a-test
type: Opaque
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shell
  namespace: shop
spec:
  selector:
    matchLabels:
      app: shell
  template:
    metadata:
      labels:
        app: shell
    spec:
      containers:
      - args:
        - north
        image: example.com/shell:latest
        name: shell
