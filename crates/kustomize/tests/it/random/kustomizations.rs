//! Trees of bases, overlays and components over a few names, so that things refer to one another.

use super::{Files, Rng};

const META: &str = "metadata:\n  name: NAME\n<||  namespace: <one|two|default>\n><||  labels: {tier: <web|db|'1'>}\n>\
                    <||||  annotations: {<note: $(V)|count: 1.0|config.kubernetes.io/local-config: <'true'|'false'>>}\n>";

const POD: &str = "{serviceAccountName: <a|b>, <|initContainers: null, ><|imagePullSecrets: [{name: <a|g>}], >\
    containers: [{name: c, image: <nginx|'nginx:1.2'|'r.example:5000/x/app:v1'|'app@sha256:00'|'app:v2@sha256:11'>, \
    args: [<$(V)|x$(V)$$(V)|$(W)|$$|$(V>], envFrom: [{<configMapRef|secretRef>: {name: <a|g|h>}}]}]\
    <|, volumes: [{name: v, <configMap: {name: <a|g>}|secret: {secretName: <a|h>}|persistentVolumeClaim: {claimName: a}>}]>}";

const SUBJECT: &str = "{kind: <ServiceAccount|ServiceAccount|User>, name: <a|b|default><|, namespace: <one|two|default>>}";

#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "apiVersion: apps/v1\nkind: Deployment\nMETAspec:\n<|  replicas: <1|'1'>\n><|  selector: {matchLabels: {app: x}}\n>  template:\n    spec: POD\n",
    "apiVersion: apps/v1\nkind: StatefulSet\nMETAspec:\n  serviceName: a\n<|  volumeClaimTemplates: <null|[{spec: {}}]>\n>  template:\n    metadata:\n    spec: POD\n",
    "apiVersion: batch/v1\nkind: CronJob\nMETAspec: {jobTemplate: {spec: {template: {spec: POD}}}}\n",
    "apiVersion: v1\nkind: Pod\nMETAspec: POD\n",
    "apiVersion: v1\nkind: Service\nMETAspec:\n  ports:\n  - port: <80|$(V)>\n<|  selector:\n>",
    "apiVersion: v1\nkind: ServiceAccount\nMETA",
    "apiVersion: v1\nkind: ConfigMap\nMETAdata: {key: <a/b/c|'5'|x>}\n",
    "apiVersion: v1\nkind: Secret\nMETAstringData: {key: x}\n",
    "apiVersion: v1\nkind: <Namespace|PersistentVolumeClaim>\nMETA",
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: <Role|ClusterRole>\nMETArules: [{resourceNames: [a, g]}]\n",
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: <Role|ClusterRole>Binding\nMETAroleRef: {<|apiGroup: rbac.authorization.k8s.io, >kind: <Role|ClusterRole>, name: <a|b>}\nsubjects: [SUBJECT, SUBJECT]\n",
    "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nMETAwebhooks: [{name: w, clientConfig: {service: {name: a<|, namespace: <one|default>>}}}]\n",
    "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nMETAspec: {scaleTargetRef: {kind: Deployment, name: <a|b>}}\n",
    "apiVersion: example.com/<v1|v2>\nkind: <Widget|Namespace>\nMETAspec: {ref: {name: g}, size: 3, pod: POD}\n",
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nMETAspec: {conversion: {webhook: {clientConfig: {service: {namespace: x}}}}}\n",
];

const TARGET: &str = "{<kind: <Deployment|Pod|Service|ConfigMap|.*Role.*|Widget>|name: <a|b|g|p-a|.*a|a.s>|namespace: <one|default>\
    |labelSelector: <tier=web|tier|'!tier'|'tier in (db, web)'|'tier!=db,app'>|annotationSelector: note|group: apps, name: a|version: v1>}";

const GENERATOR: &str = "- name: <g|h|g|a>\n<|||  namespace: <one|two>\n><|||||  behavior: <merge|replace|create>\n>\
    <  literals: [<k=v|'k=\"q\"'|n=1, m=yes|e=>]|  files: [<text.txt|key=text.txt>]|  envs: [vars.env]|  literals: []>\n\
    <|||  options: {<disableNameSuffixHash: true|immutable: true|labels: {made: here}|annotations: {note: x}>}\n>";

#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "namespace: <one|two|three|'1'>\n",
    "namespace: <one|two>\n",
    "namePrefix: <p-|q-|p->\n",
    "nameSuffix: <-s|-t>\n",
    "commonLabels: {<app|tier>: <x|'true'|'2'>}\n",
    "labels:\n- pairs: {team: <a|'1'>}\n<|  includeSelectors: true\n|  includeTemplates: true\n|  fields: [{<|kind: Widget, >path: <spec/tags|metadata/labels>, create: true}]\n>",
    "commonAnnotations: {<note|owner>: <me|'1.0'|''>}\n",
    "images:\n- {name: <nginx|app|r.example:5000/x/app|ngin.|'.*app'>, <newTag: '3'|newName: app|digest: 'sha256:22'|tagSuffix: -x|newName: b, newTag: t>}\n<|- {name: <app|b>, <newTag: last|newName: nginx>}\n>",
    "configMapGenerator:\nGENERATOR",
    "secretGenerator:\nGENERATOR<|  type: <kubernetes.io/tls|Opaque>\n>",
    "generatorOptions: {<disableNameSuffixHash: true|labels: {made: there}>}\n",
    "patches:\n- target: TARGET\n  patch: '[{\"op\": \"<add|add|replace|test>\", \"path\": \"</x|/metadata/annotations/x|/metadata/name|/metadata/annotations|/metadata/namespace>\", \"value\": <\"b\"|\"c\"|\"true\"|{}|1000000>}]'\n",
    "patches:\n- target: TARGET\n  patch: '- {op: <copy|move>, from: </metadata/name|/metadata/annotations|/spec|/none>, path: </x|/metadata/labels>}'\n",
    "patches:\n- target: TARGET\n<||  options: {allow<Name|Kind>Change: true}\n>  patch: '{kind: Widget, metadata: {name: z<|, labels: {tier: <x|2|null>}|, annotations: null|, namespace: n>}<|, x: 1|, $patch: <delete|replace>>}'\n",
    "patchesJson6902:\n- target: {name: <a|b>}\n  patch: '- {op: add, path: </x|/metadata/annotations/x|/metadata/name>, value: <yes|z|2001-01-02>}'\n",
    "replacements:\n- <sourceValue: <'7'|text|''>|source: {kind: Settings<|, fieldPath: <data.path|data.count|data|data.list.[=b]|data.list.0|metadata.annotations>>}|source: {kind: Settings, fieldPath: data.path, options: {delimiter: /, index: <0|2>}}>\n  targets:\n  - select: TARGET\n<||    reject: [TARGET]\n>    fieldPaths: [<metadata.name|metadata.labels.new|metadata.annotations.note|spec.new.0|'spec.list.[name=c].v'|'metadata.annotations.[a.b/c]'|spec.size|metadata.namespace>]\n    options: {create: true<||, delimiter: '-', index: <-1|0|5>>}\n",
    "vars:\n- name: <V|V|W>\n  objref: {apiVersion: example.com/v1, kind: Settings, name: settings}\n<|  fieldref: {fieldPath: <data.count|data.on|'data.list[1]'|data>}\n>",
    "configurations: [configuration.yaml]\n",
    "transformers:\n- '{apiVersion: builtin, metadata: {name: t, namespace: two}, kind: <NamespaceTransformer, unsetOnly: <true|false>, setRoleBindingSubjects: <allServiceAccounts|none>|PrefixSuffixTransformer, prefix: x-, suffix: -y, fieldSpecs: [{path: metadata/name}]|LabelTransformer, labels: {n: 1}, fieldSpecs: [{path: <metadata/labels|spec/selector>, create: <true|false>}]|HashTransformer>}'\n",
    "buildMetadata: [<originAnnotations|transformerAnnotations|managedByLabel>]\n",
    "sortOptions: {order: <fifo|legacy|legacy, legacySortOptions: {orderFirst: [Pod, Service], orderLast: [Namespace]}>}\n",
];

const CONFIGURATION: &str = "<nameReference:\n- kind: <ConfigMap|Secret>\n  fieldSpecs: [{kind: Widget, path: <spec/ref/name|spec/ref>}]\
    |namePrefix: [{kind: Widget, path: <spec/ref/name|metadata/name>}]|namespace: [{<|kind: Widget, >path: spec/ref/namespace<|, create: true>}]\
    |commonLabels: [{<|kind: Widget, >path: spec/selector, create: true}]|varReference: [{path: spec/pod/containers/args}]>\n";

const SETTINGS: &str = "apiVersion: example.com/v1\nkind: Settings\nmetadata: {name: settings, annotations: {a: b}}\n\
                        data: {path: a/b/c, count: 5, on: true, list: [a, b]}\n";

fn objects(rng: &mut Rng) -> String {
    let mut chosen = rng.some(7, |rng| {
        rng.pick(OBJECTS).replace("META", META).replace("NAME", rng.pick(&["a", "a", "b"]))
    });
    chosen.sort();
    chosen.dedup();
    let objects: Vec<_> = chosen
        .iter()
        .map(|object| rng.fill(&object.replace("POD", POD).replace("SUBJECT", SUBJECT)))
        .collect();
    objects.join("---\n")
}

/// `has_settings`: the object that replacements and vars read from is in sight.
fn level(rng: &mut Rng, folder: &str, head: &str, has_settings: bool, files: &mut Files) {
    let mut fields = rng.some(5, |rng| rng.pick(FIELDS).into());
    fields.retain(|field| has_settings || !field.contains("Settings"));
    fields.sort();
    fields.dedup_by_key(|field| field.split(':').next().map(String::from));
    let fields = fields.concat().replace("TARGET", TARGET).replace("GENERATOR", GENERATOR);
    let own = [
        ("kustomization.yaml", format!("{head}{}", rng.fill(&fields))),
        ("objects.yaml", objects(rng)),
        ("configuration.yaml", rng.fill(CONFIGURATION)),
        ("text.txt", rng.fill("<one line|two\nlines\n|a & b ><||, and then enough text for its encoding to fill more than one line>")),
        ("vars.env", rng.fill("<|\u{feff}># note\nA=1<|\r>\n  B=\"two\" \n\nC\n")),
        ("settings.yaml", SETTINGS.into()),
    ];
    files.extend(own.map(|(name, text)| (format!("{folder}/{name}"), text)));
}

pub(crate) fn kustomizations(rng: &mut Rng) -> Files {
    let mut files = Files::new();
    let twice = rng.one_in(3);
    let base = if twice {
        "resources: [objects.yaml]\n"
    } else {
        "resources: [objects.yaml, settings.yaml]\n"
    };
    level(rng, "base", base, !twice, &mut files);
    level(rng, "left", "resources: [../base]\n", !twice, &mut files);
    let apart = rng.fill(
        "resources: [../base]\n<namePrefix: r-|nameSuffix: -r|namePrefix: r-\nnamespace: right>\n",
    );
    files.push(("right/kustomization.yaml".into(), apart));
    level(rng, "part", "kind: Component\nresources: []\n", true, &mut files);
    let resources = if twice {
        "[../left, ../right, settings.yaml]"
    } else {
        "[<../left|../base><||, objects.yaml>]"
    };
    let head = rng.fill(&format!("resources: {resources}\n<||components: [../part]\n>"));
    level(rng, "top", &head, true, &mut files);
    files
}
