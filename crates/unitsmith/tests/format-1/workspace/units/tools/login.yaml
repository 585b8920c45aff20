apiVersion: v1
kind: Secret
metadata: {name: login, namespace: shop}
stringData: {password: made-up-for-a-test}
type: Opaque
