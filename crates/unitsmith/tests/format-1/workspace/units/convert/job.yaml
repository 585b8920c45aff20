apiVersion: batch/v1
kind: Job
metadata: {name: convert, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: convert, image: "example.com/convert:1.0.0"}]
