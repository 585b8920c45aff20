apiVersion: v1
entries:
  web:
  - apiVersion: v2
    created: "2026-12-31T14:37:28.835390122Z"
    digest: e6151ca0eccf5a89068c12517a84df6404652eb03ad1aeceb386d690ee586846
    name: web
    urls:
    - web-1.0.0.tgz
    version: 1.0.0
generated: "2026-12-31T14:37:28.835029774Z"
