//! The table of before-and-after pairs, as a Flux repository, and the fates that unitsmith gives it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use unitsmith_yaml::{Origin, parse};

use crate::sandbox::Sandbox;

pub(super) const SIDES: [&str; 2] = ["before", "after"];

/// A fate for each object that is not unchanged, by `Kind/name`.
pub(super) type Fates = BTreeMap<String, String>;

/// One row of `pairs.yaml`.
pub(super) struct Pair {
    /// The namespace of its objects, and the name of their Kustomization or HelmRelease.
    pub(super) name: String,
    pub(super) row: Value,
}

/// The rows under `applier`.
pub(super) fn pairs(applier: &str) -> Vec<Pair> {
    let table =
        json!(parse(include_bytes!("pairs.yaml"), &Origin::local("pairs.yaml")).unwrap()[0]);
    let pair =
        |(at, row): (usize, &Value)| Pair { name: format!("{applier}{at}"), row: row.clone() };
    table[applier].as_array().unwrap().iter().enumerate().map(pair).collect()
}

impl Pair {
    /// The objects of one side, each with whether it is for a chart's `crds/`.
    pub(super) fn objects(&self, side: &str) -> Vec<(Value, bool)> {
        let entries = self.row[side].as_array().into_iter().flatten();
        entries.map(|entry| (object(&self.name, entry), entry["crds"] == true)).collect()
    }

    /// `base`, with the fields that the row gives the Flux object on `side`.
    pub(super) fn spec(&self, side: &str, mut base: Value) -> Value {
        let given = ["spec", &format!("{side}Spec")].map(|key| self.row[key].as_object());
        given.into_iter().flatten().flatten().for_each(|(key, value)| base[key] = value.clone());
        base
    }
}

/// An entry names one kind with the object's name. `v` goes into a field that may change, and
/// `fixed` into one that may not.
fn object(namespace: &str, entry: &Value) -> Value {
    let text = |key: &str| entry[key].as_str().unwrap_or("a");
    let (free, fixed) = (text("v"), text("fixed"));
    let kinds = ["ConfigMap", "Secret", "Deployment", "Job", "RoleBinding", "Crd"];
    let kind = kinds.into_iter().find(|kind| entry.get(kind).is_some()).unwrap();
    let pod = |image: &str, labels: Value| json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": format!("{image}:1")}]}});
    let mut object = match kind {
        "ConfigMap" => json!({"apiVersion": "v1", "data": {"v": free}}),
        "Secret" => {
            json!({"apiVersion": "v1", "type": format!("example.com/{fixed}"), "stringData": {"v": free}})
        }
        "Deployment" => {
            json!({"apiVersion": "apps/v1", "spec": {"selector": {"matchLabels": {"app": fixed}}, "template": pod(free, json!({"app": fixed}))}})
        }
        "Job" => {
            let mut template = pod(fixed, json!({"app": "a"}));
            template["spec"]["restartPolicy"] = "Never".into();
            json!({"apiVersion": "batch/v1", "spec": {"template": template}})
        }
        "RoleBinding" => {
            let group = "rbac.authorization.k8s.io";
            json!({"apiVersion": format!("{group}/v1"), "roleRef": {"apiGroup": group, "kind": "Role", "name": fixed}})
        }
        _ => {
            let schema = json!({"type": "object", "properties": {free: {"type": "string"}}});
            let version = json!({"name": format!("v{fixed}"), "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
            let (plural, group) = (text(kind), format!("{namespace}.example.com"));
            let names = json!({"plural": plural, "kind": plural.to_uppercase()});
            json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
                "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
            })
        }
    };
    if kind != "Crd" {
        (object["kind"], object["metadata"]) =
            (kind.into(), json!({"name": text(kind), "namespace": namespace}));
    }
    for (key, value) in entry["with"].as_object().into_iter().flatten() {
        let key = key.replace("flux/", "kustomize.toolkit.fluxcd.io/").replace("helm/", "helm.sh/");
        object["metadata"][if entry["asLabel"] == true { "labels" } else { "annotations" }][key] =
            value.clone();
    }
    object
}

pub(super) fn stream<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("---\n{object}\n")).collect()
}

/// `Kind/name` of `Kind/namespace/name`.
pub(super) fn short(id: &str) -> String {
    format!("{}/{}", id.split('/').next().unwrap(), id.rsplit('/').next().unwrap())
}

/// The fates that `diff` gives the objects of each pair, by the pair's name.
pub(super) fn predicted(sandbox: &Sandbox) -> BTreeMap<String, Fates> {
    let run = sandbox.run("diff before after --flux cluster --format json");
    assert!(!run.stdout.contains("build-failed"), "{run}");
    let mut all = BTreeMap::<_, Fates>::new();
    for change in run.json()["reviews"][0]["changes"]["objects"].as_array().unwrap() {
        let [unit, object, fate] =
            ["unit", "object", "fate"].map(|key| change[key].as_str().unwrap());
        let fates = all.entry(unit.rsplit('/').next().unwrap().to_string()).or_default();
        fates.extend((fate != "unchanged").then(|| (short(object), fate.into())));
    }
    all
}

/// Fails unless each pair's two answers agree, and every fate in `wanted` is among them.
pub(super) fn assert_agree(answers: &[(&Pair, Fates, Fates)], wanted: &str) {
    let wrong = answers.iter().filter(|(_, ours, real)| ours != real);
    let wrong: Vec<_> = wrong
        .map(|(pair, ours, real)| format!("{}: ours {ours:?}, real {real:?}", pair.row["what"]))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let seen: BTreeSet<_> =
        answers.iter().flat_map(|(_, _, real)| real.values()).map(String::as_str).collect();
    assert_eq!(seen, wanted.split(' ').collect());
    assert!(answers.len() >= 20);
}
