//! A release and its units: what every input is loaded into, and what every output is made from.
//!
//! A unit that could not be rendered stays in the release and is marked as failed. Readers must
//! treat its objects as unknown, or a broken build would look like the deletion of all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unitsmith_yaml::{Node, Pos};

use crate::{
    Applier, ChartFacts, ClusterId, Digest, Finding, Migration, Object, ObjectId, Published,
    Secrets, Upgrader, Version, Waiver,
};

/// Everything that one cluster is given. An overlay, a kustomization, a git revision and an
/// artifact all load into this, so that each rule and each output is written once.
#[derive(Debug, Clone, Default)]
pub struct Release {
    /// The overlay's name, or the path that was loaded.
    pub name: String,
    /// The release that this one was built to upgrade from.
    pub from: Option<String>,
    /// The cluster's Kubernetes version. Without it, rules that depend on one are less sure.
    pub kubernetes: Option<Version>,
    /// How its units' Kustomizations are named, and which source they read.
    pub flux: FluxSettings,
    /// In dependency order.
    pub units: Vec<Unit>,
    /// Those that its overlay enables. It runs the ones that are among its units.
    pub migrations: Vec<Migration>,
    /// What came up while it was planned and rendered. Waivers are not yet applied.
    pub findings: Vec<Finding>,
    /// The `allow` entries that apply to it, its units' included.
    pub waivers: Vec<Waiver>,
    /// It was read from an artifact, so the findings of its render are gone, and a waiver that
    /// covers nothing may have covered one of them.
    pub built: bool,
    /// It was read from a kustomization or from manifests, so its one unit stands for no owner.
    pub plain: bool,
    /// It was read from a Flux repository, so what its Flux objects install is among its units.
    pub follows_flux: bool,
}

impl Release {
    /// An empty release with the default Flux settings.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Finds a unit by name, in linear time.
    pub fn unit(&self, name: &str) -> Option<&Unit> {
        self.units.iter().find(|unit| unit.name == name)
    }

    /// Every object with its unit, in the units' order. No [`Unit::definitions`] are among them.
    pub fn objects(&self) -> impl Iterator<Item = (&Unit, &Object)> {
        self.units.iter().flat_map(|unit| unit.objects.iter().map(move |object| (unit, object)))
    }

    /// Lets each of its findings know its secrets, so that it is safe to show by itself.
    pub fn guard_findings(&mut self) {
        let findings = std::mem::take(&mut self.findings);
        self.findings = self.guarded(findings);
    }

    /// The same for findings about it that were made elsewhere.
    pub fn guarded(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        if !findings.is_empty() {
            let secrets = self.secrets();
            findings.iter_mut().for_each(|finding| finding.secrets = secrets.clone());
        }
        findings
    }

    /// The objects of some unit are unknown, and may bear on a change.
    pub fn has_failed_unit(&self) -> bool {
        self.units.iter().any(|unit| unit.failed && !unit.is_untouched)
    }

    /// What its Secrets hold, and what has flowed from one or into one.
    pub fn secrets(&self) -> Secrets {
        let held = Secrets::of_objects(self.units.iter().flat_map(|unit| &unit.objects));
        Secrets::union(self.units.iter().map(|unit| &unit.secrets).chain([&held]))
    }
}

impl Secrets {
    /// The values of the Secrets among `objects`. One that is only the name of an object or of its
    /// namespace, as a database's user often is, tells nobody anything.
    pub fn of_objects<'a>(objects: impl Iterator<Item = &'a Object> + Clone) -> Self {
        let secrets = objects.clone().filter(|object| object.id().kind == "Secret");
        let mut held: BTreeSet<_> =
            secrets.flat_map(|secret| Self::of_object(secret.node())).collect();
        let is_word =
            |name: &&String| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        for id in objects.map(Object::id) {
            [&id.name, &id.namespace]
                .into_iter()
                .filter(is_word)
                .for_each(|name| drop(held.take(name)));
        }
        held.into_iter().collect()
    }
}

/// Objects that are applied together: by one Flux Kustomization, or as one Helm release.
#[derive(Debug, Clone, Default)]
pub struct Unit {
    /// Unique within its release. The units of two releases are paired by it.
    pub name: String,
    /// The version of what it installs, if it has one.
    pub version: Option<Version>,
    /// Its version in the release that this one upgrades from.
    pub previous_version: Option<Version>,
    /// Names of units in the same release.
    pub depends_on: Vec<String>,
    /// The remote inputs that it was rendered from.
    pub sources: Vec<UnitSource>,
    /// The cluster that its objects go to.
    pub cluster: ClusterId,
    /// Who applies its objects, which decides what an upgrade does to them.
    pub applier: Applier,
    /// Its objects, as they reach that cluster.
    pub objects: Vec<Object>,
    /// The Flux objects that a workspace makes for it: its Kustomization and, if Flux installs its
    /// chart, the source and the HelmRelease. In a Flux repository these are its parent's objects.
    pub definitions: Vec<Object>,
    /// What is shipped, if that is not `objects`: a HelmRelease that installs them, or the objects
    /// before the Kustomization's own patches and variables.
    pub delivered: Vec<Object>,
    /// Images that it needs, and that cannot be found in its objects.
    pub extra_images: Vec<String>,
    /// For each image whose registry the overlay has rewritten, the name that it had.
    pub image_origins: BTreeMap<String, String>,
    /// It could not be rendered, so that its objects are unknown, not absent.
    pub failed: bool,
    /// In the diff of a Flux repository: the change does not reach it. If it has `failed` too, it
    /// was not looked at, and its objects are the same unknown ones on both sides.
    pub is_untouched: bool,
    /// It comes with the upgrade that crosses a version, and later ones carry it on.
    pub migration: bool,
    /// A digest of the Flux settings that the workspace gives it, if it gives any.
    pub settings_digest: Option<Digest>,
    /// If it is a suspended unit of a Flux repository: what it would apply.
    pub held_back: Option<Vec<Object>>,
    /// The ConfigMaps, Secrets and input providers whose values it was rendered without.
    pub missing_values: Vec<String>,
    /// Set if the built-in engine has rendered a chart for it.
    pub chart: Option<Arc<ChartFacts>>,
    /// The `upstream` of its definition, which extends the built-in version rules; or null.
    pub rules: Node,
    /// What its upstream publishes beside the manifests, as far as that was read.
    pub published: Published,
    /// Set if Flux installs that chart, and an upgrade may render it otherwise.
    pub upgrader: Option<Upgrader>,
    /// Why its chart fails as an upgrade of the release that it is compared with.
    pub upgrade_failure: Option<Finding>,
    /// Values from Secrets that its objects or its findings may hold.
    pub secrets: Secrets,
    /// In a Flux repository, what applies its Kustomization or HelmRelease.
    pub parent: Option<Parent>,
    /// Where it is defined.
    pub pos: Pos,
}

/// The unit that applies another's Kustomization or HelmRelease, and that object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parent {
    /// The name of the unit that applies `object`.
    pub unit: String,
    /// The Kustomization or HelmRelease that defines the child.
    pub object: ObjectId,
}

impl Parent {
    /// Records that `unit` applies `object`, which defines the child.
    pub fn new(unit: impl Into<String>, object: &ObjectId) -> Self {
        Self { unit: unit.into(), object: object.clone() }
    }
}

impl Unit {
    /// A unit with no objects and no applier, for Flux's own cluster.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Every image that it needs, with repeats.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.objects
            .iter()
            .flat_map(Object::all_images)
            .chain(&self.extra_images)
            .map(String::as_str)
    }
}

/// How a remote input is fetched.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    /// A folder of a git repository, at a ref.
    Git,
    /// A single file at a URL.
    Http,
    /// A Helm chart, from a chart repository or an OCI registry.
    Chart,
}

/// A remote input of a unit, as the lock pins it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnitSource {
    /// How it is fetched, which decides what `reference` and `path` mean.
    pub kind: SourceKind,
    /// Before any mirror, and without credentials.
    pub url: String,
    /// A git ref, or a chart's version.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// A folder of the repository, or a chart's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The digest of its content, which is the same from any mirror.
    pub digest: Digest,
}

impl UnitSource {
    /// A source with neither a `reference` nor a `path`.
    pub fn new(kind: SourceKind, url: impl Into<String>, digest: Digest) -> Self {
        Self { kind, url: url.into(), reference: None, path: None, digest }
    }
}

/// How a release's Flux Kustomizations are named, and where they read it from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FluxSettings {
    /// The namespace of the Kustomizations and of their source.
    pub namespace: String,
    /// The Kustomization that applies the artifact's `flux/` folder. Every unit waits for it.
    pub root: Option<String>,
    /// Goes in front of each unit's name.
    pub prefix: String,
    /// The `kind` in each Kustomization's `sourceRef`, by default `OCIRepository`.
    pub source_kind: String,
    /// The `name` in each Kustomization's `sourceRef`, by default `flux-system`.
    pub source_name: String,
    /// The repository that the source reads, if the overlay says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    /// The Secret with the keys for units that hold SOPS-encrypted objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sops_secret: Option<String>,
    /// Flux is told never to prune CRDs and namespaces.
    #[serde(default)]
    pub protect: bool,
}

impl Default for FluxSettings {
    fn default() -> Self {
        Self {
            namespace: "flux-system".into(),
            root: None,
            prefix: String::new(),
            source_kind: "OCIRepository".into(),
            source_name: "flux-system".into(),
            source_url: None,
            sops_secret: None,
            protect: false,
        }
    }
}
