dependsOn: [base]
kustomize: {resources: [shell.yaml, login.yaml]}
flux: {postBuild: {substitute: {REGION: north}}}
