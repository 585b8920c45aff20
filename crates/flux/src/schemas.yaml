# The `spec` of the kinds that a workspace makes, as the CRDs of Flux 2.9 define it.
#
# A key that ends in `!` is required. A list of one type is a list of that, `A|B` is a choice of
# words, and `text 63` is a text of 1 to 63 characters. Any other word is a type of this file, or
# one that schema.rs knows.

Kustomization:
  buildMetadata: [originAnnotations|transformerAnnotations]
  commonMetadata: Metadata
  components: [text]
  decryption: {provider!: sops|, secretRef: Local, serviceAccountName: text}
  deletionPolicy: MirrorPrune|Delete|WaitForTermination|Orphan
  dependsOn: [Dependency]
  force: flag
  healthCheckExprs: [HealthExpression]
  healthChecks: [{apiVersion: text, kind!: text, name!: text, namespace: text}]
  ignore: [IgnoreRule]
  ignoreMissingComponents: flag
  images: [Image]
  interval!: duration
  kubeConfig: KubeConfig
  namePrefix: text 200
  nameSuffix: text 200
  patches: [Patch]
  path: text
  postBuild:
    substitute: texts
    substituteFrom: [{kind!: Secret|ConfigMap, name!: text 253, optional: flag}]
    substituteStrategy: WithVariables|Always
  prune!: flag
  retryInterval: duration
  serviceAccountName: text
  sourceRef!: {apiVersion: text, kind!: OCIRepository|GitRepository|Bucket|ExternalArtifact, name!: text, namespace: text}
  suspend: flag
  targetNamespace: text 63
  timeout: duration
  wait: flag

HelmRelease:
  chart:
    metadata: Metadata
    spec!:
      chart!: text 2048
      ignoreMissingValuesFiles: flag
      interval: duration
      reconcileStrategy: ChartVersion|Revision
      sourceRef!: {apiVersion: text, kind!: HelmRepository|GitRepository|Bucket, name!: text 253, namespace: text 63}
      valuesFiles: [text]
      verify: {provider: cosign|notation, secretRef: Local}
      version: text
  chartRef: {apiVersion: text, kind!: OCIRepository|HelmChart|ExternalArtifact, name!: text 253, namespace: text 63}
  commonMetadata: Metadata
  dependsOn: [Dependency]
  driftDetection: {ignore: [IgnoreRule], mode: enabled|warn|disabled}
  healthCheckExprs: [HealthExpression]
  install:
    crds: CrdPolicy
    createNamespace: flag
    disableHooks: flag
    disableOpenAPIValidation: flag
    disableSchemaValidation: flag
    disableTakeOwnership: flag
    disableWait: flag
    disableWaitForJobs: flag
    remediation: {ignoreTestFailures: flag, remediateLastFailure: flag, retries: integer}
    replace: flag
    serverSideApply: flag
    skipCRDs: flag
    strategy: Strategy
    timeout: duration
  interval!: duration
  kubeConfig: KubeConfig
  maxHistory: integer
  persistentClient: flag
  postRenderStrategy: nohooks|combined|separate
  postRenderers: [{kustomize: {images: [Image], patches: [Patch]}}]
  releaseName: text 53
  rollback:
    cleanupOnFail: flag
    disableHooks: flag
    disableWait: flag
    disableWaitForJobs: flag
    force: flag
    recreate: flag
    serverSideApply: ApplyMethod
    timeout: duration
  serviceAccountName: text 253
  storageNamespace: text 63
  suspend: flag
  targetNamespace: text 63
  test: {enable: flag, filters: [{exclude: flag, name!: text 253}], ignoreFailures: flag, timeout: duration}
  timeout: duration
  uninstall:
    deletionPropagation: background|foreground|orphan
    disableHooks: flag
    disableWait: flag
    keepHistory: flag
    timeout: duration
  upgrade:
    chartNameChangeStrategy: InPlaceUpdate|Reinstall
    cleanupOnFail: flag
    crds: CrdPolicy
    disableHooks: flag
    disableOpenAPIValidation: flag
    disableSchemaValidation: flag
    disableTakeOwnership: flag
    disableWait: flag
    disableWaitForJobs: flag
    force: flag
    preserveValues: flag
    remediation: {ignoreTestFailures: flag, remediateLastFailure: flag, retries: integer, strategy: rollback|uninstall}
    serverSideApply: ApplyMethod
    strategy: Strategy
    timeout: duration
  values: any
  valuesFrom:
    - {kind!: Secret|ConfigMap, literal: flag, name!: text 253, optional: flag, targetPath: valuePath, valuesKey: dataKey}
  waitStrategy: {name!: poller|legacy}

GitRepository:
  ignore: text
  include: [{fromPath: text, repository!: Local, toPath: text}]
  interval!: duration
  provider: generic|aws|azure|github
  proxySecretRef: Local
  recurseSubmodules: flag
  ref: {branch: text, commit: text, name: text, semver: text, tag: text}
  secretRef: Local
  serviceAccountName: text
  sparseCheckout: [text]
  suspend: flag
  timeout: shortDuration
  url!: gitUrl
  verify: {mode: head|HEAD|Tag|TagAndHEAD, secretRef!: Local}

HelmRepository:
  accessFrom: {namespaceSelectors!: [{matchLabels: texts}]}
  certSecretRef: Local
  insecure: flag
  interval: duration
  passCredentials: flag
  provider: Cloud
  secretRef: Local
  suspend: flag
  timeout: shortDuration
  type: default|oci
  url!: helmUrl

OCIRepository:
  certSecretRef: Local
  ignore: text
  insecure: flag
  interval!: duration
  layerSelector: {mediaType: text, operation: extract|copy}
  provider: Cloud
  proxySecretRef: Local
  ref: {digest: text, semver: text, semverFilter: text, tag: text}
  secretRef: Local
  serviceAccountName: text
  suspend: flag
  timeout: shortDuration
  url!: ociUrl
  verify:
    matchOIDCIdentity: [{issuer!: text, subject!: text}]
    provider: cosign|notation
    secretRef: Local
    trustedRootSecretRef: Local

# Of these kinds only the keys are known, so that a misspelt one is found.

ArtifactGenerator:
  artifacts: [{copy: [{exclude: any, from: any, strategy: any, to: any}], name: any, originRevision: any, revision: any}]
  commonMetadata: Metadata
  pathPattern: any
  sources: [{alias: any, kind: any, name: any, namespace: any}]

FluxInstance:
  cluster: any
  commonMetadata: Metadata
  components: any
  distribution: {artifact: any, artifactPullSecret: any, imagePullSecret: any, registry: any, variant: any, version: any}
  kustomize: {patches: [Patch]}
  migrateResources: any
  sharding: {key: any, shards: any, storage: any}
  storage: {class: any, size: any}
  sync: {interval: any, kind: any, name: any, path: any, provider: any, pullSecret: any, ref: any, url: any}
  wait: any

ResourceSet:
  commonMetadata: Metadata
  dependsOn: [{apiVersion: any, kind: any, name: any, namespace: any, ready: any, readyExpr: any}]
  inputStrategy: {includeEmptyProviders: any, name: any}
  inputs: any
  inputsFrom: [{apiVersion: any, kind: any, name: any, selector: {matchExpressions: any, matchLabels: any}}]
  resources: any
  resourcesTemplate: any
  serviceAccountName: any
  steps: [{name: any, resources: any, resourcesTemplate: any, timeout: any}]
  wait: any

ResourceSetInputProvider:
  certSecretRef: Local
  defaultValues: any
  filter:
    excludeBranch: any
    excludeEnvironment: any
    excludeTag: any
    includeBranch: any
    includeEnvironment: any
    includeTag: any
    labels: any
    limit: any
    semver: any
  insecure: any
  schedule: [{cron: any, timeZone: any, window: any}]
  secretRef: Local
  selectors: any
  serviceAccountName: any
  skip: {labels: any}
  type: any
  url: any

ApplyMethod: enabled|disabled|auto
Cloud: generic|aws|azure|gcp
CrdPolicy: Skip|Create|CreateReplace
Dependency: {name!: text, namespace: text, readyExpr: text}
HealthExpression: {apiVersion!: text, current!: text, failed: text, inProgress: text, kind: text}
IgnoreRule: {paths!: [text], target: Target}
Image: {digest: text, name!: text, newName: text, newTag: text}
KubeConfig: {configMapRef: Local, secretRef: {key: text, name!: text}}
Local: {name!: text}
Metadata: {annotations: texts, labels: texts}
Patch: {patch!: text, target: Target}
Strategy: {name!: RemediateOnFailure|RetryOnFailure, retryInterval: duration}
Target: {annotationSelector: text, group: text, kind: text, labelSelector: text, name: text, namespace: text, version: text}
