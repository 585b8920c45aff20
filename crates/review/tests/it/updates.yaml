# A CRD, then objects with updates to try on each. An update maps dotted paths to new values, and
# its `from` changes the object first. The server decides which of them are allowed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.bakery.example.com}
spec:
  group: bakery.example.com
  scope: Namespaced
  names: {kind: Oven, plural: ovens}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: {type: integer, maximum: 9}
                mode: {type: string, enum: [fan, steam]}
                bare: {type: object}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                racks:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}}}
                trays:
                  type: array
                  maxItems: 9
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 9}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                owner: {type: string, x-kubernetes-validations: [{rule: "self == oldSelf || oldSelf == ''"}]}
                door:
                  type: object
                  properties: {side: {type: string}}
                  x-kubernetes-validations: [{rule: "!has(oldSelf.side) || self.side == oldSelf.side"}]
                fuel: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                zone: {type: string, default: a, x-kubernetes-validations: [{rule: self == oldSelf}]}
---
- object: {apiVersion: bakery.example.com/v1, kind: Oven, spec: {size: 1, fuel: gas}}
  updates:
    - {spec.fuel: wood}
    - {spec.fuel: null}
    - {spec.zone: a}
    - {spec.zone: b}
    - {spec.size: 2}
    - {spec.size: 10}
    - {spec.size: "2"}
    - {spec.size: null}
    - {spec.mode: grill}
    - {spec.colour: red}
    - {spec.bare: {a: b}}
    - {metadata.labels: {a: 1}}
    - {spec.tags: [a, b], spec.racks: [{name: a}, {name: b}]}
    - {spec.tags: [a, a]}
    - {from: {spec.trays: [a, b]}, spec.trays: [b, a]}
    - {from: {spec.trays: [a, b]}, spec.trays: [a, c]}
    - {spec.racks: [{name: a}, {name: a}]}
    - {from: {spec.owner: ""}, spec.owner: b}
    - {from: {spec.owner: a}, spec.owner: b}
    - {from: {spec.door: {}}, spec.door.side: left}
    - {from: {spec.door.side: right}, spec.door.side: left}
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: NAME.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: KNAME, plural: NAME, singular: oneNAME, listKind: LNAME}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  updates:
    - {spec.conversion: {strategy: none}}
    - {spec.conversion: {strategy: None}}
    - {spec.scope: Cluster}
    - {spec.names.kind: OtherNAME}
    - {spec.versions.0.name: v2}
    - {spec.versions.0.served: false}
    - {spec.versions.0.storage: false}
    - {metadata.name: otherNAME.example.com}
- object:
    apiVersion: apps/v1
    kind: Deployment
    spec: &workload
      selector: {matchLabels: {app: a}}
      template:
        metadata: {labels: {app: a, tier: b}}
        spec: {containers: [{name: a, image: "a:1"}]}
  updates:
    - {spec.selector.matchLabels.tier: b}
    - {spec.selector.matchExpressions: []}
    - {spec.template.metadata.labels.tier: c}
    - {spec.template.metadata.labels.app: c}
    - {spec.replicas: "2"}
    - {spec.replica: 2}
    - {spec.template.spec.containers.0.env: [{name: A, value: 1}]}
    - {spec.template.spec.containers.0.resources.limits: {cpu: 0.5, memory: 1e3}}
    - {spec.template.spec.containers.0.resources.limits: {memory: 1GB}}
    - {spec.replicas: -1}
    - {from: {spec.strategy: {type: RollingUpdate, rollingUpdate: null}}, spec.strategy: {type: Recreate}}
    - {spec.template.spec.imagePullSecrets: [{name: a}, {name: a}]}
    - {spec.template.spec.hostAliases: [{ip: 10.0.0.1}, {ip: 10.0.0.1}]}
    - {spec.template.spec.securityContext.seccompProfile: {}}
    - {spec.template.spec.containers.0.livenessProbe.httpGet.port: "80"}
    - {spec.strategy.type: Recreate}
    - {spec.strategy.type: recreate}
    - {from: {spec.strategy.type: RollingUpdate}, spec.strategy.type: Recreate}
    - {from: {spec.strategy.rollingUpdate: {maxSurge: 1}}, spec.strategy: {type: Recreate}}
    - {from: {spec.strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}}, spec.strategy: {type: Recreate}}
    - {from: {spec.strategy.type: Recreate}, spec.strategy.rollingUpdate: {maxSurge: 1}}
    - {spec.template.spec.restartPolicy: Never}
    - {spec.template.spec.dnsPolicy: Cluster}
    - {spec.template.spec.containers: []}
    - {spec.template.spec.containers: [{name: a, image: "a:1"}, {name: a, image: "b:1"}]}
    - {spec.template.spec.tolerations: [{operator: exists}]}
    - {spec.template.spec.tolerations: [{operator: Exists, effect: ""}]}
    - {spec.template.spec.volumes: [{name: my.volume, emptyDir: {}}]}
    - {spec.template.spec.containers.0.name: A}
    - {spec.template.spec.containers.0.image: null}
    - {spec.template.spec.containers.0.imagePullPolicy: always}
    - {spec.template.spec.containers.0.imagePullPolicy: ""}
    - {spec.template.spec.containers.0.env: [{name: A, value: a}, {name: A, value: b}]}
    - {spec.template.spec.containers.0.env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
    - {spec.template.spec.containers.0.env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
    - {spec.template.spec.containers.0.env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 70000}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80, protocol: tcp}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80, name: sixteen-letters1}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80, name: fifteen-letters}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}]}
    - {spec.template.spec.containers.0.ports: [{containerPort: 80, name: a}, {containerPort: 81, name: a}]}
    - {spec.template.spec.containers.0.volumeMounts: [{name: v, mountPath: /v}]}
    - {spec.template.spec.containers.0.volumeMounts: [{name: v, mountPath: /v}], spec.template.spec.volumes: [{name: v}]}
    - {spec.template.spec.containers.0.livenessProbe: {periodSeconds: 5}}
    - {spec.template.spec.containers.0.livenessProbe: {httpGet: {path: /}}}
    - {spec.template.spec.containers.0.livenessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}}
    - {spec.template.spec.containers.0.resources: {requests: {memory: 2Gi}, limits: {memory: 2G}}}
    - {spec.template.spec.containers.0.resources: {requests: {cpu: 1000m}, limits: {cpu: 1}}}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
  updates: [{spec.selector.matchLabels.tier: b}, {spec.minReadySeconds: 3}, {spec.updateStrategy.type: OnDelete}]
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: *workload}
  updates: [{spec.selector.matchLabels.tier: b}]
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      <<: *workload
      serviceName: a
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  updates:
    - {spec.selector.matchLabels.tier: b}
    - {spec.serviceName: b}
    - {spec.podManagementPolicy: ""}
    - {from: {spec.serviceName: null}, spec.serviceName: ""}
    - {spec.volumeClaimTemplates.0.spec.volumeName: ""}
    - {spec.volumeClaimTemplates.0.spec.storageClassName: ""}
    - {from: {spec.updateStrategy: {}}, spec.updateStrategy.type: OnDelete}
    - {spec.updateStrategy.type: OnDelete}
    - {from: {spec.updateStrategy.type: RollingUpdate}, spec.updateStrategy.type: OnDelete}
    - {spec.template.spec.containers.0.volumeMounts: [{name: data, mountPath: /v}]}
    - {spec.podManagementPolicy: Parallel}
    - {spec.podManagementPolicy: OrderedReady}
    - {spec.revisionHistoryLimit: 3}
    - {spec.volumeClaimTemplates.0.spec.resources.requests.storage: 2Gi}
    - {spec.volumeClaimTemplates.0.spec.resources.requests.storage: 1024Mi}
    - {spec.volumeClaimTemplates.0.metadata.labels: {chart: v2}}
    - {spec.volumeClaimTemplates.0.spec.volumeMode: Filesystem}
    - {spec.volumeClaimTemplates.0.kind: PersistentVolumeClaim, spec.volumeClaimTemplates.0.apiVersion: v1}
- object:
    apiVersion: batch/v1
    kind: Job
    spec: {template: {spec: &pod {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}
  updates:
    - {spec.template.spec.containers.0.image: "a:2"}
    - {spec.template.metadata.labels: {chart: v2}}
    - {spec.template.spec.containers.0.imagePullPolicy: IfNotPresent}
    - {spec.template.spec.containers.0.resources: {}}
    - {spec.completions: 1}
    - {spec.template.spec.priorityClassName: "", spec.template.spec.serviceAccountName: ""}
    - {spec.template.metadata.labels: {chart: ""}}
    - {spec.completions: 2}
    - {spec.backoffLimit: 2}
    - {spec.completionMode: Indexed, spec.completions: 1}
    - {spec.managedBy: example.com/other}
    - {spec.podFailurePolicy.rules: [{action: Ignore, onExitCodes: {operator: In, values: [3]}}]}
    - {from: &indexed {spec.completionMode: Indexed, spec.completions: 2}, spec.completions: 3, spec.parallelism: 3}
    - {from: *indexed, spec.backoffLimitPerIndex: 1}
    - {from: *indexed, spec.successPolicy.rules: [{succeededCount: 1}]}
- object: {apiVersion: v1, kind: Pod, spec: *pod}
  updates:
    - {spec.containers.0.image: "a:2"}
    - {spec.containers.0.args: [a]}
    - {spec.activeDeadlineSeconds: 5}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
  updates:
    - {spec.clusterIP: None}
    - {spec.type: NodePort}
    - {from: {spec.clusterIP: None}, spec.clusterIP: null, spec.type: LoadBalancer}
    - {spec.type: Nodeport}
    - {spec.type: ""}
    - {spec.internalTrafficPolicy: ""}
    - {spec.internalTrafficPolicy: local}
    - {spec.ipFamilyPolicy: ""}
    - {spec.ports: null}
    - {from: {spec.clusterIP: None}, spec.ports: null}
    - {from: {spec.clusterIP: None}, spec.type: LoadBalancer}
    - {spec.ports: [{port: 80}, {port: 81, name: b}]}
    - {spec.ports: [{port: 80, name: a}, {port: 80, name: b}]}
    - {spec.ports: [{port: 80, name: a}, {port: 80, name: b, protocol: UDP}]}
    - {spec.ports.0.targetPort: "8080"}
    - {spec.ports.0.targetPort: 8080}
    - {spec.ports.0.nodePort: 30080}
    - {from: {spec.type: LoadBalancer, spec.externalTrafficPolicy: Local, spec.healthCheckNodePort: 30010}, spec.healthCheckNodePort: 30011}
    - {from: {spec.clusterIP: None}, spec.clusterIP: null}
    - {from: {spec.clusterIP: 10.43.0.10}, spec.clusterIP: 10.43.0.11}
    - {from: {spec.clusterIP: 10.43.0.12}, spec.clusterIP: null}
    - {from: {spec.type: LoadBalancer}, spec.loadBalancerClass: example.com/a}
    - {spec.type: LoadBalancer, spec.loadBalancerClass: example.com/a}
- object: {apiVersion: v1, kind: ConfigMap, data: {a: b}}
  updates:
    - {data.a: c, immutable: true}
    - {data.a: 1}
    - {binaryData: {a: Yg==}}
    - {binaryData: {b: Yg==}}
    - {data: {..a: c}}
    - {data: {a/b: c}}
    - {from: {immutable: true}, data.a: c}
    - {from: {immutable: true}, immutable: null}
    - {from: {immutable: true}, metadata.labels: {a: b}}
- object: {apiVersion: v1, kind: Secret, data: {a: Yg==}}
  updates:
    - {type: Opaque}
    - {from: {immutable: true, data: null, stringData: {a: b}}, stringData: null, data: {a: Yg==}}
    - {from: {immutable: true, data: null, stringData: {a: b}}, stringData: {a: c}}
    - {type: example.com/other}
    - {data.a: "no base64"}
    - {from: {immutable: true}, data.a: Yw==}
- object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  updates:
    - {spec.accessModes: [ReadWriteMany]}
    - {spec.resources.requests.storage: 1Gi}
    - {spec.resources.requests.storage: 2048Mi}
    - {spec.volumeMode: Block}
    - {spec.volumeMode: Filesystem}
    - {spec.storageClassName: fast}
    - {spec.selector.matchLabels.a: b}
    - {spec.dataSource: {kind: PersistentVolumeClaim, name: other}}
    - {from: {spec.storageClassName: slow}, spec.storageClassName: fast}
    - {from: {spec.volumeName: a}, spec.volumeName: b}
- object:
    apiVersion: v1
    kind: PersistentVolume
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}
  updates:
    - {from: &host {spec.hostPath.path: /a}, spec.hostPath.path: /b}
    - {from: *host, spec.capacity.storage: 2Gi}
    - {from: *host, spec.volumeMode: Block}
    - {from: {spec.nfs: {server: a.example.com, path: /a}}, spec.nfs.path: /b}
    - {from: {spec.csi: {driver: a.example.com, volumeHandle: a}}, spec.csi.volumeHandle: b}
    - from:
        <<: *host
        spec.nodeAffinity.required.nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]
      spec.nodeAffinity.required.nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 1000}}}
  updates: [{spec.scopes: [BestEffort]}, {spec.hard.pods: 2000}]
- object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  updates: [{roleRef.name: edit}, {roleRef.kind: Role}, {subjects: [{kind: User, name: a}]}]
- object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  updates: [{roleRef.name: edit}, {roleRef.apiGroup: null}]
- object: {apiVersion: v1, kind: Secret, type: kubernetes.io/tls, data: {tls.crt: Yg==, tls.key: Yg==}}
  updates: [{data: {tls.crt: Yg==}}, {data: {tls.crt: "", tls.key: ""}}, {data: null}]
- object: {apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, data: {username: Yg==, password: Yg==}}
  updates: [{data: {username: Yg==}}, {data: {password: Yg==}}, {data: {token: Yg==}}]
- object: {apiVersion: v1, kind: Secret, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}}
  updates: [{data: {config.json: e30=}}]
- object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}
  updates: [{spec.ingress.0.ports.0.protocol: ""}, {spec.ingress.0.ports.0.protocol: UDP}]
- object: {apiVersion: v1, kind: ServiceAccount}
  updates: [{secrets: [{name: a}, {name: a}]}]
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
  updates: [{rules: [{apiGroups: [""], resources: [pods]}]}, {rules: []}]
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1}}
  updates: [{spec.maxUnavailable: 1}, {spec.maxUnavailable: 1, spec.minAvailable: null}]
- object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
  updates: [{spec.minReplicas: 2}, {spec.minReplicas: 3}, {spec.maxReplicas: null}]
- object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
  updates:
    - {spec.rules.0.http.paths.0.pathType: null}
    - {spec.rules.0.http.paths.0.pathType: ""}
    - {spec.ingressClassName: ""}
    - {spec.rules.0.http.paths.0.pathType: prefix}
    - {spec.rules.0.http.paths.0.backend.service.port: null}
- object:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    webhooks:
      - {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: a}}}
  updates: [{webhooks.0.sideEffects: null}, {webhooks.0.timeoutSeconds: 31}, {webhooks.0.failurePolicy: Ignore},
    {webhooks.0.failurePolicy: ""}, {webhooks.0.sideEffects: ""}, {webhooks.0.matchPolicy: ""}]
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4}
  updates: [{addressType: IPv6}]
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
  updates: [{spec.controller: example.com/b}]
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  updates: [{handler: b}]
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  updates: [{value: 2}, {preemptionPolicy: Never}, {preemptionPolicy: PreemptLowerPriority}, {description: a}]
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a}
  updates:
    - {provisioner: example.com/b}
    - {parameters.a: b}
    - {reclaimPolicy: Retain}
    - {reclaimPolicy: Delete}
    - {volumeBindingMode: WaitForFirstConsumer}
    - {allowVolumeExpansion: true}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {podInfoOnMount: false}}
  updates:
    - {spec.attachRequired: false}
    - {spec.attachRequired: true}
    - {spec.podInfoOnMount: true}
    - {from: {spec.volumeLifecycleModes: [Persistent]}, spec.volumeLifecycleModes: [Ephemeral]}
    - {spec.volumeLifecycleModes: [Persistent]}
    - {spec.volumeLifecycleModes: [Persistent, Ephemeral]}
- object:
    apiVersion: batch/v1
    kind: CronJob
    spec:
      schedule: "0 1 * * *"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  updates:
    - {spec.jobTemplate.spec.template.spec.containers.0.image: "a:2"}
    - {spec.jobTemplate.spec.template.spec.restartPolicy: Always}
    - {spec.schedule: null}
    - {spec.timeZone: Europe/Paris}
    - {spec.timeZone: Etc/UTC}
    - {spec.timeZone: europe/paris}
    - {spec.timeZone: Europe/Pari}
    - {spec.timeZone: Local}
    - {spec.timeZone: ""}
    - {spec.concurrencyPolicy: ""}
    - {spec.jobTemplate.spec.template.spec.runtimeClassName: ""}
    - {spec.jobTemplate.spec.template.spec.preemptionPolicy: ""}
    - {spec.jobTemplate.spec.template.spec.priorityClassName: ""}
    - {spec.jobTemplate.spec.template.spec.securityContext: {fsGroupChangePolicy: ""}}
    - {spec.jobTemplate.spec.template.spec.containers.0.imagePullPolicy: ""}
    - {spec.jobTemplate.spec.template.spec.containers.0.resources: {limits: {cpu: null}, requests: {cpu: 1}}}
    - spec.jobTemplate.spec.template.spec.volumes: [{name: v, emptyDir: {}}]
      spec.jobTemplate.spec.template.spec.containers.0.volumeMounts: [{name: v, mountPath: /v, mountPropagation: ""}]
    - {spec.schedule: "0 0 * * 7"}
    - {spec.schedule: "*/90 0-23 1,31 * 0-6"}
    - {spec.schedule: "0 0 1 * * *"}
    - {spec.schedule: "@daily"}
    - {spec.concurrencyPolicy: forbid}
