//! What the cluster would hold that a Kustomization or a HelmRelease reads.
//!
//! An object may be applied by a unit that is rendered later than one that reads it. So each
//! question is recorded, and the walk is repeated until its answers hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Object, nearest};
use unitsmith_yaml::Node;

use crate::spec::{Name, text};

#[derive(Default)]
struct Contents {
    objects: BTreeMap<Name, Object>,
    /// As Helm lists them: `group/version`, and `group/version/Kind`.
    api_versions: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Cluster {
    now: Contents,
    /// What the walk before this one ended with.
    earlier: Contents,
    answers: Mutex<Vec<(Name, Option<Object>)>>,
    fewest_api_versions: Mutex<Option<usize>>,
}

impl Cluster {
    pub(super) fn add(&mut self, object: &Object, namespace: &str) {
        let (id, node) = (object.id(), object.node());
        let name = || Name::of(object, namespace);
        match (id.group.as_str(), id.kind.as_str()) {
            ("", "ConfigMap" | "Secret") | ("source.toolkit.fluxcd.io", _) => {
                self.now.objects.entry(name()).or_insert_with(|| object.clone());
            }
            ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                for artifact in node.items_at(&["spec", "artifacts"]) {
                    let made = Name::referred(artifact, "ExternalArtifact", &name().namespace);
                    self.now.objects.insert(made, object.clone());
                }
            }
            ("fluxcd.controlplane.io", "FluxInstance") => {
                let home = name().namespace;
                let sync = node.at(&["spec", "sync"]).map(|it| Name::referred(it, "", &home));
                if let Some(mut source) = sync {
                    source.name = if source.name.is_empty() { home } else { source.name };
                    self.now.objects.insert(source, object.clone());
                }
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

    pub(super) fn peek(&self, name: &Name) -> Option<&Object> {
        self.now.objects.get(name).or_else(|| self.earlier.objects.get(name))
    }

    pub(super) fn get(&self, name: &Name) -> Option<Object> {
        let found = self.peek(name).cloned();
        self.answers.lock().unwrap().push((name.clone(), found.clone()));
        found
    }

    /// An object that may be the one that `name` was meant for: it has a hash after the name, or
    /// another namespace, or nearly the same spelling.
    pub(super) fn near(&self, name: &Name) -> Option<&Name> {
        let alike = || self.now.objects.keys().filter(|other| other.kind == name.kind);
        let beside = || alike().filter(|other| other.namespace == name.namespace);
        let is_hashed = |other: &&Name| {
            other.name.rsplit_once('-').is_some_and(|it| it.0 == name.name && it.1.len() == 10)
        };
        let spelled = || {
            let close = nearest(&name.name, beside().map(|other| other.name.as_str()))?;
            beside().find(|other| other.name == close)
        };
        beside().find(is_hashed).or(alike().find(|it| it.name == name.name)).or_else(spelled)
    }

    pub(super) fn api_versions(&self) -> Vec<String> {
        let all: Vec<_> =
            self.now.api_versions.union(&self.earlier.api_versions).cloned().collect();
        self.fewest_api_versions.lock().unwrap().get_or_insert(all.len());
        all
    }

    /// The cluster for another walk, if an answer that was given in this one no longer holds.
    pub(super) fn unsettled(self) -> Option<Self> {
        let holds = |(name, answer): &(Name, Option<Object>)| {
            self.now.objects.get(name).map(Object::node) == answer.as_ref().map(Object::node)
        };
        let fewest = *self.fewest_api_versions.lock().unwrap();
        let is_settled = self.answers.lock().unwrap().iter().all(holds)
            && fewest.is_none_or(|count| count >= self.now.api_versions.len());
        (!is_settled).then(|| Self { earlier: self.now, ..Self::default() })
    }
}

/// The data of a ConfigMap or a Secret. A value that is not text, such as one that SOPS has
/// encrypted, is `None`.
pub(super) fn data(object: &Object) -> BTreeMap<String, Option<String>> {
    let entries = |field| object.node().get(field).into_iter().flat_map(Node::entries);
    let plain = |(key, value)| (String::from(key), Some(text(value, &[]).to_string()));
    let stored = entries("data").map(plain).map(|(key, value)| match object.id().kind.as_str() {
        "Secret" => {
            let bytes = value.and_then(|it| BASE64_STANDARD.decode(it.replace('\n', "")).ok());
            (key, bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
        }
        _ => (key, value),
    });
    let all = stored.chain(entries("stringData").map(plain));
    all.map(|(key, value)| (key, value.filter(|it| !is_encrypted(it)))).collect()
}

pub(super) fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}
