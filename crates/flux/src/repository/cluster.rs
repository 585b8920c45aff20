//! What the cluster would hold that a Kustomization or a HelmRelease reads.
//!
//! An object may be applied by a unit that is rendered later than one that reads it. So each
//! question is recorded, and the walk is repeated until its answers hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Object, nearest};
use unitsmith_yaml::Node;

use super::source::pattern;
use crate::spec::{Name, OPERATOR_GROUP, SOURCE_GROUP, is_flux_group, text};

pub(super) const PROVIDER: &str = "ResourceSetInputProvider";
/// The Flux Operator, Reflector and kubernetes-replicator give an object with one of these
/// annotations the data of the one that it names.
const COPY_FROM: [&str; 3] = [
    "fluxcd.controlplane.io/copyFrom",
    "reflector.v1.k8s.emberstack.com/reflects",
    "replicator.v1.mittwald.de/replicate-from",
];
/// A copy may be of a copy, and so of itself.
const MAX_COPIES: usize = 4;

#[derive(Default)]
struct Contents {
    objects: BTreeMap<Name, Object>,
    /// The Secrets that a controller makes from an object of the repository.
    made: BTreeSet<Name>,
    /// The ArtifactGenerators with a `pathPattern`, by the names with captures that they give.
    patterns: Vec<(Name, Object)>,
    /// As Helm lists them: `group/version`, and `group/version/Kind`.
    api_versions: BTreeSet<String>,
}

impl Contents {
    fn find(&self, name: &Name) -> Option<&Object> {
        let fits = |(own, _): &&(Name, Object)| {
            (&own.kind, &own.namespace) == (&name.kind, &name.namespace)
                && pattern::captures(&own.name, &name.name).is_some()
        };
        let closest = || self.patterns.iter().filter(fits).max_by_key(|(own, _)| own.name.len());
        self.objects.get(name).or_else(|| Some(&closest()?.1))
    }

    fn providers(&self, namespace: &str) -> impl Iterator<Item = &Name> {
        let first =
            Name { kind: PROVIDER.into(), namespace: namespace.into(), name: String::new() };
        let names = self.objects.range(first..).map(|(name, _)| name);
        names.take_while(move |name| name.kind == PROVIDER && name.namespace == namespace)
    }
}

#[derive(Default)]
pub(super) struct Cluster {
    now: Contents,
    /// What the walk before this one ended with.
    earlier: Contents,
    answers: Mutex<Vec<(Name, Option<Object>)>>,
    /// The input providers that each namespace was said to have.
    listings: Mutex<Vec<(String, BTreeSet<Name>)>>,
    fewest_api_versions: Mutex<Option<usize>>,
}

impl Cluster {
    pub(super) fn add(&mut self, object: &Object, namespace: &str) {
        let (id, node) = (object.id(), object.node());
        let name = || Name::of(object, namespace);
        let mut sync = |path: &[&str]| {
            let home = name().namespace;
            if let Some(sync) = node.at(path) {
                let mut source = Name::referred(sync, "GitRepository", &home);
                source.name = if source.name.is_empty() { home } else { source.name };
                self.now.objects.insert(source, object.clone());
            }
        };
        match (id.group.as_str(), id.kind.as_str()) {
            (OPERATOR_GROUP, "FluxInstance") => sync(&["spec", "sync"]),
            // The chart that makes the FluxInstance may be out of reach.
            (_, "HelmRelease")
                if node.at(&["spec", "values", "instance", "sync", "url"]).is_some() =>
            {
                sync(&["spec", "values", "instance", "sync"]);
            }
            ("", "ConfigMap" | "Secret") | (SOURCE_GROUP, _) => {
                self.now.objects.entry(name()).or_insert_with(|| object.clone());
            }
            (OPERATOR_GROUP, PROVIDER) => drop(self.now.objects.insert(name(), object.clone())),
            ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                for artifact in node.items_at(&["spec", "artifacts"]) {
                    let made = Name::referred(artifact, "ExternalArtifact", &name().namespace);
                    match made.name.contains('{') {
                        true => self.now.patterns.push((made, object.clone())),
                        false => drop(self.now.objects.insert(made, object.clone())),
                    }
                }
            }
            (_, "ExternalSecret" | "SealedSecret" | "OnePasswordItem" | "VaultStaticSecret") => {
                let mut secret = Name { kind: "Secret".into(), ..name() };
                let targets =
                    ["target", "destination"].map(|key| node.str_at(&["spec", key, "name"]));
                secret.name =
                    targets.into_iter().flatten().next().map_or(secret.name, String::from);
                self.now.made.insert(secret);
            }
            _ if object.is_crd() => {
                let group = text(node, &["spec", "group"]);
                let kind = text(node, &["spec", "names", "kind"]);
                for version in node.items_at(&["spec", "versions"]) {
                    let version = format!("{group}/{}", text(version, &["name"]));
                    self.now.api_versions.extend([format!("{version}/{kind}"), version]);
                }
            }
            _ => {}
        }
    }

    /// A cluster that has `object` serves its kind, wherever the CRD comes from.
    pub(super) fn add_kind(&mut self, object: &Object) {
        let (id, version) = (object.id(), object.api_version());
        if is_custom(&id.group) {
            self.now.api_versions.extend([format!("{version}/{}", id.kind), version.into()]);
        }
    }

    pub(super) fn peek(&self, name: &Name) -> Option<&Object> {
        self.now.find(name).or_else(|| self.earlier.find(name))
    }

    /// For a copy that a controller fills, it is the original.
    pub(super) fn get(&self, name: &Name) -> Option<Object> {
        let mut name = name.clone();
        for _ in 0..MAX_COPIES {
            let found = self.peek(&name);
            self.answers.lock().unwrap().push((name.clone(), found.cloned()));
            let Some((namespace, original)) = original(found?) else {
                return found.cloned();
            };
            (name.namespace, name.name) = (namespace.into(), original.into());
        }
        None
    }

    /// A controller makes this Secret from an object of the repository.
    pub(super) fn is_made(&self, name: &Name) -> bool {
        self.now.made.contains(name) || self.earlier.made.contains(name)
    }

    /// The input providers of a namespace, by name.
    pub(super) fn providers(&self, namespace: &str) -> Vec<Object> {
        let both = self.now.providers(namespace).chain(self.earlier.providers(namespace));
        let names: BTreeSet<_> = both.cloned().collect();
        let found = names.iter().filter_map(|name| self.get(name)).collect();
        self.listings.lock().unwrap().push((namespace.into(), names));
        found
    }

    /// An object that may be the one that `name` was meant for: it has a hash after the name, or
    /// another namespace, or nearly the same spelling.
    pub(super) fn near(&self, name: &Name) -> Option<&Name> {
        // One that only the cluster fills is spelled as it should be.
        if self.is_made(name) || self.peek(name).and_then(original).is_some() {
            return None;
        }
        let alike = || self.now.objects.keys().filter(|other| other.kind == name.kind);
        let beside = || alike().filter(|other| other.namespace == name.namespace);
        let is_hashed = |other: &&Name| {
            other
                .name
                .rsplit_once('-')
                .is_some_and(|split| split.0 == name.name && split.1.len() == 10)
        };
        let spelled = || {
            let close = nearest(&name.name, beside().map(|other| other.name.as_str()))?;
            beside().find(|other| other.name == close)
        };
        beside().find(is_hashed).or(alike().find(|other| other.name == name.name)).or_else(spelled)
    }

    pub(super) fn api_versions(&self) -> Vec<String> {
        let all: Vec<_> =
            self.now.api_versions.union(&self.earlier.api_versions).cloned().collect();
        self.fewest_api_versions.lock().unwrap().get_or_insert(all.len());
        all
    }

    /// It serves a version of the custom API `group`.
    pub(super) fn serves(&self, group: &str) -> bool {
        let start = format!("{group}/");
        self.now
            .api_versions
            .range(start.clone()..)
            .next()
            .is_some_and(|api| api.starts_with(&start))
    }

    /// Every answer that it has given still holds.
    pub(super) fn is_settled(&self) -> bool {
        let holds = |(name, answer): &(Name, Option<Object>)| {
            self.now.find(name).map(Object::node) == answer.as_ref().map(Object::node)
        };
        let is_whole =
            |(namespace, names): &(String, BTreeSet<Name>)| self.now.providers(namespace).eq(names);
        let fewest = *self.fewest_api_versions.lock().unwrap();
        self.answers.lock().unwrap().iter().all(holds)
            && self.listings.lock().unwrap().iter().all(is_whole)
            && fewest.is_none_or(|count| count >= self.now.api_versions.len())
    }

    /// Empties it for another walk, which falls back on what this one has found.
    pub(super) fn start_over(&mut self) {
        *self = Self { earlier: std::mem::take(&mut self.now), ..Self::default() };
    }
}

/// The namespace and the name of the object that this one is a copy of.
fn original(object: &Object) -> Option<(&str, &str)> {
    COPY_FROM.into_iter().find_map(|key| object.annotation(key))?.split_once('/')
}

/// The API group needs a CRD that is not Flux's own.
pub(super) fn is_custom(group: &str) -> bool {
    const ADD_ONS: [&str; 3] =
        ["autoscaling.k8s.io", "gateway.networking.k8s.io", "snapshot.storage.k8s.io"];
    let is_built_in =
        !group.contains('.') || group.ends_with(".k8s.io") && !ADD_ONS.contains(&group);
    !is_built_in && !is_flux_group(group)
}

/// The data of a ConfigMap or a Secret. A value that is not text, such as one that SOPS has
/// encrypted, is `None`.
pub(super) fn data(object: &Object) -> BTreeMap<String, Option<String>> {
    let entries = |field| object.node().get(field).into_iter().flat_map(Node::entries);
    let plain = |(key, value)| (String::from(key), Some(text(value, &[]).to_string()));
    let stored = entries("data").map(plain).map(|(key, value)| match object.id().kind.as_str() {
        "Secret" => {
            let bytes =
                value.and_then(|encoded| BASE64_STANDARD.decode(encoded.replace('\n', "")).ok());
            (key, bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
        }
        _ => (key, value),
    });
    let all = stored.chain(entries("stringData").map(plain));
    all.map(|(key, value)| (key, value.filter(|plain| !is_encrypted(plain)))).collect()
}

pub(super) fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}
