apiVersion: batch/v1
kind: Job
metadata:
  name: convert
  namespace: shop
spec:
  template:
    spec:
      containers:
      - image: example.com/convert:1.0.0
        name: convert
      restartPolicy: Never
