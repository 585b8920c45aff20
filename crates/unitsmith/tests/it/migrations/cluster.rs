//! A cluster that follows published releases. `flux pull` and `flux build` give it its objects, and
//! it applies them by the rules of kustomize-controller, which has no build that could run here.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_yaml::{Node, Origin, emit, parse};

use crate::sandbox::Sandbox;

const SSA: &[&str] = &["metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa"];
const FORCE: &[&str] = &["metadata", "annotations", "kustomize.toolkit.fluxcd.io/force"];

pub(crate) struct Cluster {
    root: Node,
    /// By `Kind/name`, each with the Kustomization that applied it.
    objects: BTreeMap<String, (String, Node)>,
    /// Each Job that has run, and each version of the ConfigMap `app` that has arrived.
    pub(crate) events: Vec<String>,
    /// The Jobs that fail here.
    pub(crate) failing: BTreeSet<String>,
}

fn name(object: &Node) -> &str {
    object.str_at(&["metadata", "name"]).unwrap()
}

fn id(object: &Node) -> String {
    format!("{}/{}", object.str_at(&["kind"]).unwrap(), name(object))
}

fn documents(text: &str) -> Vec<Node> {
    let documents = parse(text.as_bytes(), &Origin::local("output")).unwrap();
    documents.into_iter().filter(Node::is_map).collect()
}

/// What `kustomization` applies from the artifact in `folder`.
fn build(sandbox: &Sandbox, folder: &str, kustomization: &Node) -> Vec<Node> {
    sandbox.write("../kustomization.yaml", emit(kustomization).unwrap());
    let path = format!("{folder}/{}", kustomization.str_at(&["spec", "path"]).unwrap());
    let mut flux = sandbox.program("flux");
    flux.args(["build", "kustomization", name(kustomization), "--dry-run", "--path", &path]);
    documents(&sandbox.finish(flux.arg("--kustomization-file=../kustomization.yaml")).ok().stdout)
}

impl Cluster {
    /// From what `bootstrap` has printed.
    pub(crate) fn new(bootstrap: &str) -> Self {
        let root = documents(bootstrap).pop().unwrap();
        Self { root, objects: BTreeMap::new(), events: Vec::new(), failing: BTreeSet::new() }
    }

    /// Reconciles the release twice, as Flux does at each interval.
    pub(crate) fn take(&mut self, sandbox: &Sandbox, reference: &str) {
        let folder = sandbox.path("../pulled");
        let folder = folder.to_str().unwrap();
        std::fs::remove_dir_all(sandbox.path(folder)).ok();
        std::fs::create_dir(sandbox.path(folder)).unwrap();
        let pull = ["pull", "artifact", reference, "--output", folder, "--insecure-registry"];
        sandbox.finish(sandbox.program("flux").args(pull)).ok();
        let units = build(sandbox, folder, &self.root);
        self.objects.retain(|_, (owner, _)| units.iter().any(|unit| name(unit) == owner));
        let built: Vec<_> = units.iter().map(|unit| (unit, build(sandbox, folder, unit))).collect();
        for _ in 0..2 {
            let mut tried = BTreeMap::from([(name(&self.root).to_string(), true)]);
            // Against the order of their names, so that only `dependsOn` can give the right one.
            while let Some((unit, objects)) = built.iter().rev().find(|(unit, _)| {
                let is_ready =
                    |edge: &Node| tried.get(edge.str_at(&["name"]).unwrap()) == Some(&true);
                !tried.contains_key(name(unit))
                    && unit.items_at(&["spec", "dependsOn"]).iter().all(is_ready)
            }) {
                tried.insert(name(unit).into(), self.reconcile(unit, objects));
            }
            let expires = |object: &Node| object.at(&["spec", "ttlSecondsAfterFinished"]).is_some();
            self.objects.retain(|_, (_, object)| !expires(object));
        }
    }

    /// Returns whether the unit is ready.
    fn reconcile(&mut self, unit: &Node, objects: &[Node]) -> bool {
        let mut applied = Vec::new();
        for object in objects {
            let live = self.objects.get(&id(object)).map(|(_, live)| live);
            if live.is_some() && object.str_at(SSA) == Some("IfNotPresent") {
                continue;
            }
            let differs = |path: &[&str]| live.is_none_or(|live| live.at(path) != object.at(path));
            if id(object).starts_with("Job/") && differs(&["spec", "template"]) {
                assert!(
                    live.is_none() || object.str_at(FORCE).is_some(),
                    "the template is immutable"
                );
                self.events.push(name(object).into());
            } else if id(object) == "ConfigMap/app" && differs(&["data"]) {
                self.events.push(object.str_at(&["data", "version"]).unwrap().into());
            }
            self.objects.insert(id(object), (name(unit).into(), object.clone()));
            applied.push(name(object));
        }
        let is_kept = |key: &String| objects.iter().any(|object| id(object) == *key);
        self.objects.retain(|key, (owner, _)| owner != name(unit) || is_kept(key));
        if unit.at(&["spec", "wait"]) == Some(&true.into()) {
            return applied.iter().all(|name| !self.failing.contains(*name));
        }
        unit.items_at(&["spec", "healthChecks"]).iter().all(|check| {
            let [kind, name] = ["kind", "name"].map(|key| check.str_at(&[key]).unwrap());
            self.objects.contains_key(&format!("{kind}/{name}")) && !self.failing.contains(name)
        })
    }
}
