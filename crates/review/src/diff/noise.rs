//! Changes that are counted and not listed. The rules have seen them before they are folded.
//!
//! A bump touches version labels, checksums and descriptions on most objects. Listing those would
//! bury the few changes that matter.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use unitsmith_model::kube::is_digest;
use unitsmith_yaml::Node;

use crate::kube::among;

/// A kind of change that tells a reviewer nothing, and is only counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Noise {
    /// A `description` in a CRD's schema.
    CrdDescription,
    /// A label or an annotation that only states a version, such as `helm.sh/chart`.
    VersionLabel,
    /// A change of a label that another object of the unit shows.
    RepeatedLabel,
    /// A label or an annotation that holds a digest, such as `checksum/config`.
    Checksum,
    /// A reference that follows a generated ConfigMap or Secret to its new hash.
    HashedName,
    /// A field that differs between any two renders.
    Volatile,
    /// Rules that are written another way, and grant the same.
    RegroupedRole,
}

impl Noise {
    /// What one change of this kind is called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::CrdDescription => "CRD description",
            Self::VersionLabel => "version label",
            Self::RepeatedLabel => "repeated label",
            Self::Checksum => "checksum",
            Self::HashedName => "hashed name",
            Self::Volatile => "random value",
            Self::RegroupedRole => "regrouped role",
        }
    }
}

const VERSION_KEYS: &str =
    "app.kubernetes.io/version helm.sh/chart chart controller-gen.kubebuilder.io/version";

/// What is known of an object's surroundings when its changes are sorted.
#[derive(Clone, Copy)]
pub(super) struct Folding<'a> {
    pub is_crd: bool,
    /// The old and the new name of each generated object.
    pub renames: &'a FxHashSet<(&'a str, &'a str)>,
}

impl Folding<'_> {
    pub(super) fn noise(
        &self,
        path: &str,
        was: Option<&Node>,
        now: Option<&Node>,
    ) -> Option<Noise> {
        if [was, now].into_iter().flatten().any(|node| node.scalar().is_none()) {
            return None;
        }
        let key = ["metadata.labels.", "metadata.annotations."]
            .iter()
            .find_map(|map| Some(path.rsplit_once(map)?.1));
        let texts = was.and_then(Node::text).zip(now.and_then(Node::text));
        if self.is_crd && path.ends_with(".description") && !path.contains(".default.") {
            Some(Noise::CrdDescription)
        } else if key.is_some_and(|key| among(VERSION_KEYS, key)) && texts.is_some() {
            Some(Noise::VersionLabel)
        } else if key.is_some_and(|key| key.contains("checksum") || key.ends_with("hash"))
            && texts.is_some_and(|(was, now)| is_digest(was) && is_digest(now))
        {
            Some(Noise::Checksum)
        } else {
            texts.filter(|names| self.renames.contains(names)).map(|_| Noise::HashedName)
        }
    }
}
