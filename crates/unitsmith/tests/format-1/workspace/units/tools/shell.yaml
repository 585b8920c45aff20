apiVersion: apps/v1
kind: Deployment
metadata: {name: shell, namespace: shop}
spec:
  selector: {matchLabels: {app: shell}}
  template:
    metadata: {labels: {app: shell}}
    spec: {containers: [{name: shell, image: "example.com/shell:latest", args: ["${REGION}"]}]}
