//! A small build that works, with one mistake made in it: a field lost, misspelt, repeated
//! or given a value of the wrong kind, or a whole file with nothing useful in it.

use unitsmith_yaml::{Node, Origin, emit_in_order, parse};

use super::{Files, Rng};

const OBJECTS: [(&str, &str); 3] = [
    (
        "web.yaml",
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {app: web}, annotations: {a: b}}, \
         spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {serviceAccountName: default, \
         containers: [{name: web, image: 'web:1', args: [$(NAME)], ports: [{containerPort: 80}], envFrom: [{configMapRef: {name: settings}}]}], \
         volumes: [{name: v, configMap: {name: settings}}]}}}}",
    ),
    (
        "settings.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {mode: a/b}}",
    ),
    (
        "binding.yaml",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: read, namespace: shop}, \
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read}, subjects: [{kind: ServiceAccount, name: default, namespace: shop}]}",
    ),
];

const MERGE: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {x: z}}, \
    spec: {template: {spec: {containers: [{name: web, env: [{name: A, value: b}]}], volumes: [{name: w}, {$patch: replace}]}}}}";
const OPERATIONS: &str = "[{op: add, path: /metadata/labels/x, value: z}, {op: test, path: /spec/replicas, value: 1}, \
    {op: copy, from: /metadata/name, path: /spec/a}, {op: replace, path: /metadata/annotations, value: {c: d}}, {op: remove, path: /spec/template/spec/volumes/0}]";
const REPLACEMENT: &str = "{source: {kind: ConfigMap, name: settings, fieldPath: data.mode, options: {delimiter: /, index: 1}}, \
    targets: [{select: {kind: Deployment, labelSelector: app=web}, reject: [{name: other, annotationSelector: x}], fieldPaths: [metadata.labels.app], options: {create: true, delimiter: '-', index: 1}}]}";
const SPECS: &str =
    "fieldSpecs: [{kind: Deployment, path: spec/extra, create: true}, {path: metadata/labels}]";

/// Fields of a kustomization, and the content of `part.yaml`. `INLINE` stands for that content.
fn feature(rng: &mut Rng) -> (String, String) {
    let target = "target: {group: apps, version: v1, kind: Deployment, name: web, namespace: shop, labelSelector: app=web, annotationSelector: a}";
    let options =
        "{labels: {a: b}, annotations: {c: d}, disableNameSuffixHash: false, immutable: true}";
    let plugin = |list: &str, rng: &mut Rng, all: &[&str]| {
        let fields = rng.fill_one(all).replace("SPECS", SPECS).replace("TARGET", target);
        let config = format!(
            "{{apiVersion: builtin, metadata: {{name: p, namespace: shop}}, kind: {fields}}}"
        );
        (format!("{list}: [{}]", rng.pick(&["part.yaml", "INLINE"])), config)
    };
    let (fields, part) = match rng.below(20) {
        0 => ("patchesStrategicMerge: [<part.yaml|INLINE>]", MERGE),
        1 => (
            "patches: [{<path: part.yaml|patch: INLINE><|, TARGET><|, options: {allowNameChange: true, allowKindChange: true}>}]",
            MERGE,
        ),
        2 | 3 => {
            ("<patches|patchesJson6902>: [{<path: part.yaml|patch: INLINE>, TARGET}]", OPERATIONS)
        }
        4 => ("replacements: [{path: part.yaml}]", REPLACEMENT),
        5 => return (format!("replacements: [{REPLACEMENT}]"), String::new()),
        6 => (
            "<configMapGenerator: [{|secretGenerator: [{type: t, >name: made, namespace: shop, behavior: create, literals: [a=b], files: [k=web.yaml], envs: [env], options: OPTIONS}], generatorOptions: OPTIONS",
            "",
        ),
        7 => (
            "configMapGenerator: [{name: settings, namespace: shop, behavior: <merge|replace>, literals: [a=b], env: env}]",
            "",
        ),
        8 => (
            "namespace: other, namePrefix: a-, nameSuffix: -z, commonLabels: {l: m}, commonAnnotations: {k: v}",
            "",
        ),
        9 => (
            "labels: [{pairs: {l: m}, includeSelectors: <true|false>, includeTemplates: true, fields: [{kind: Deployment, path: spec/extra, create: true}]}]",
            "",
        ),
        10 => (
            "<images|imageTags>: [{name: web, newName: w, newTag: '2', digest: 'sha256:0'}], replicas: [{name: web, count: 2}]",
            "",
        ),
        11 => (
            "vars: [{name: NAME, objref: {apiVersion: v1, kind: ConfigMap, name: settings, namespace: shop}, fieldref: {fieldPath: data.mode}}]",
            "",
        ),
        12 => (
            "apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: a, labels: {a: b}}, buildMetadata: [originAnnotations, transformerAnnotations, managedByLabel], openapi: {version: v1.21.2}, sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Deployment], orderLast: [ConfigMap]}}",
            "",
        ),
        13 => (
            "configurations: [part.yaml], namePrefix: a-, namespace: other, commonLabels: {l: m}",
            "{namePrefix: [{kind: ConfigMap, path: data/mode}], namespace: [{path: spec/ns, create: true}], commonLabels: [{path: spec/extra, create: true}], nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{kind: Deployment, path: spec/template/spec/volumes/name}]}]}",
        ),
        14 => match rng.one_in(2) {
            true => (
                "crds: [part.yaml], namePrefix: a-",
                "{a.Deployment: {Schema: {description: d, required: [kind], properties: {apiVersion: {type: string}, kind: {type: string}, metadata: {$ref: b}, spec: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: ConfigMap}}}, Dependencies: [b]}}",
            ),
            false => (
                "openapi: {path: part.yaml}, namespace: other",
                "{definitions: {a: {type: object, properties: {spec: {type: array, items: {type: string}}}, x-kubernetes-group-version-kind: [{group: apps, version: v1, kind: Deployment}]}}}",
            ),
        },
        15 => ("<components: [../component]|bases: [../base]>", ""),
        16 => {
            return plugin(
                "generators",
                rng,
                &[
                    "<ConfigMap|Secret>Generator, name: made, literals: [a=b], envs: [env], env: env, files: [web.yaml], behavior: create, options: {labels: {a: b}}",
                    "IAMPolicyGenerator, cloud: gke, kubernetesService: {name: k, namespace: shop}, serviceAccount: {name: s, projectId: p}",
                ],
            );
        }
        _ => {
            return plugin(
                rng.pick(&["transformers", "transformers", "transformers", "validators"]),
                rng,
                &[
                    "LabelTransformer, labels: {l: m}, SPECS",
                    "AnnotationsTransformer, annotations: {l: m}, SPECS",
                    "<Prefix|Suffix|PrefixSuffix>Transformer, prefix: a-, suffix: -z, fieldSpecs: [{path: metadata/name}]",
                    "NamespaceTransformer, unsetOnly: false, setRoleBindingSubjects: allServiceAccounts, fieldSpecs: [{path: spec/ns, create: true}]",
                    "ImageTagTransformer, imageTag: {name: web, newTag: '2'}, fieldSpecs: [{path: spec/image}]",
                    "ReplicaCountTransformer, replica: {name: web, count: 2}, fieldSpecs: [{path: spec/replicas, create: true}]",
                    "PatchTransformer, path: merge.yaml, TARGET, options: {allowNameChange: true}",
                    "PatchJson6902Transformer, <path: operations.yaml|jsonOp: '[{\"op\": \"remove\", \"path\": \"/spec\"}]'>, TARGET",
                    "PatchStrategicMergeTransformer, paths: [merge.yaml]",
                    "ReplacementTransformer, replacements: [{sourceValue: v, targets: [{select: {name: web}, fieldPaths: [metadata.labels.app]}]}]",
                    "ValueAddTransformer, value: v, targets: [{selector: {kind: ConfigMap}, fieldPath: data/mode, filePathPosition: 1}]",
                ],
            );
        }
    };
    (rng.fill(fields).replace("TARGET", target).replace("OPTIONS", options), part.into())
}

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "", "null", "~", "''", "''", "' '", "[]", "[]", "{}", "{}", "[null]", "[[]]", "[{}]", "['']", "[a]", "[a, b]", "{a: b}", "{a: null}",
    "{'': a}", "{1: a}", "{null: a}", "0", "1", "-1", "1.5", "1.0", "1e3", "0x10", "99999999999999999999", ".inf", "true", "no", "2024-01-15",
    "text", "'1'", "'true'", "'null'", "a b", "a/b", "a.b", "a=b", "'='", "'('", "'*'", "'[a'", "/", ".", "..", "a,b", "'# none'", "\"a\\nb\"",
    "web", "Deployment", "List", "empty.yaml", "web.yaml", "../base", "../component", "!!binary YQ==", "!!int a", "!x a",
];

#[rustfmt::skip]
const WHOLE_FILES: &[&str] = &[
    "", "\n", " ", "# nothing\n", "---\n", "---\n---\n", "...\n", "null\n", "~", "{}\n", "[]\n", " []", "- {}\n", "- null\n", "[null]", "text\n", "''", "1\n",
    "a: b\n", "kind: List\n", "kind: List\nitems: []\n", "kind: List\nitems: a\n", "kind: AList\nitems: [null]\n", "kind: A\n", "{", "\u{feff}", "\t\n",
];

fn count(node: &Node) -> usize {
    let below = node.items().iter().chain(node.pairs().iter().map(|(_, value)| value));
    below.map(|child| 1 + count(child)).sum()
}

/// Makes a mistake at the child that `skip` counts down to.
fn spoil(node: &mut Node, skip: &mut usize, rng: &mut Rng) -> bool {
    for at in 0..node.items().len() + node.pairs().len() {
        let is_chosen = *skip == 0;
        *skip = skip.saturating_sub(1);
        let child = match node.is_seq() {
            true => &mut node.items_mut()[at],
            false => &mut node.pairs_mut()[at].1,
        };
        if !is_chosen {
            if spoil(child, skip, rng) {
                return true;
            }
            continue;
        }
        match rng.below(12) {
            0 | 1 => {
                node.edit_items(|items| items.remove(at));
                node.edit_pairs(|pairs| pairs.remove(at));
            }
            2 => {
                node.edit_items(|items| items.push(items[at].clone()));
                node.edit_pairs(|pairs| pairs.push(pairs[at].clone()));
            }
            3 if child.is_map() => child.push_pair("unknown".into(), "ODD".into()),
            3 => child.push("ODD".into()),
            4 if node.is_map() => {
                let key = &mut node.pairs_mut()[at].0;
                let name = key.text().unwrap();
                *key = if rng.one_in(2) { name.to_uppercase() } else { format!("{name}s") }.into();
            }
            _ if node.is_seq() => node.items_mut()[at] = "ODD".into(),
            _ => node.pairs_mut()[at].1 = "ODD".into(),
        }
        return true;
    }
    false
}

/// `text` in block style, with a mistake in it if it `is_spoiled`.
fn written(text: &str, is_spoiled: bool, rng: &mut Rng) -> String {
    let Some(mut node) = parse(text.as_bytes(), &Origin::local("")).unwrap().pop() else {
        return String::new();
    };
    if is_spoiled && rng.one_in(8) {
        return rng.pick(WHOLE_FILES).into();
    } else if is_spoiled {
        let mut skip = rng.below(count(&node));
        spoil(&mut node, &mut skip, rng);
    }
    emit_in_order(&node).unwrap().replace("ODD", rng.pick(VALUES))
}

/// A build with slips of the keyboard in its kustomization or in the file that it names.
pub(crate) fn mistyped(rng: &mut Rng) -> Files {
    let mut files = build(rng, false);
    let at = usize::from(!files[1].1.is_empty() && rng.one_in(2));
    files[at].1 = rng.mutate(&files[at].1);
    files
}

pub(crate) fn broken(rng: &mut Rng) -> Files {
    build(rng, true)
}

fn build(rng: &mut Rng, is_spoiled: bool) -> Files {
    let (fields, part) = feature(rng);
    let inner = "namePrefix: in-, configMapGenerator: [{name: inner}]";
    let mut files = vec![
        ("top/kustomization.yaml", format!("{{{fields}}}")),
        ("top/part.yaml", part),
        (
            "component/kustomization.yaml",
            format!("{{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, {inner}}}"),
        ),
        ("base/kustomization.yaml", format!("{{{inner}}}")),
        ("top/merge.yaml", MERGE.into()),
        ("top/operations.yaml", OPERATIONS.into()),
    ];
    let paths = OBJECTS.map(|(name, _)| format!("top/{name}"));
    files.extend(paths.iter().zip(OBJECTS).map(|(path, (_, text))| (path.as_str(), text.into())));
    let spoiled = match rng.below(8) {
        0 => 6,
        1 => 7 + rng.below(2),
        2..=5 if fields.contains("../") => 2 + usize::from(fields.contains("base")),
        2..=5 if !files[1].1.is_empty() => 1,
        _ => 0,
    };
    let mut files: Files = (files.iter().enumerate())
        .map(|(at, (path, text))| {
            (path.to_string(), written(text, is_spoiled && at == spoiled, rng))
        })
        .collect();
    let inline = serde_json::to_string(&files[1].1).unwrap();
    files[0].1 = "resources: [web.yaml, settings.yaml, binding.yaml]\n".to_string()
        + &files[0].1.replace("INLINE", &inline);
    files.extend([("top/env".into(), "E=1\n".into()), ("top/empty.yaml".into(), String::new())]);
    files
}
