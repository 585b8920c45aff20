//! What upstreams publish beside their manifests: the facts that their version rules rest on, and
//! their release notes.
//!
//! These are read where a release is loaded, so that the rules that judge them stay pure.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Version;

/// What was read for one unit.
#[derive(Debug, Clone, Default)]
pub struct Published {
    /// The Cluster API contract that its `metadata.yaml` gives its version.
    pub contract: Option<String>,
    /// If it is Rancher: the Kubernetes versions in the metadata that it is set to read.
    pub offers: Option<Arc<Offers>>,
    /// The releases between the unit that it is compared with and itself.
    pub crossed: Vec<Crossed>,
}

/// The part of a `Chart.yaml`, or of its entry in an index, that bears on an upgrade.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChartMetadata {
    /// The name that the chart gives itself, which may differ from its folder's.
    pub name: String,
    /// The version of the chart, not that of the program that it installs.
    pub version: String,
    /// The range of Kubernetes versions that Helm installs it on, or nothing.
    pub kube_version: String,
    /// Its first source, or nothing.
    pub link: String,
    /// Those among [`ANNOTATIONS`](Self::ANNOTATIONS).
    pub annotations: BTreeMap<String, String>,
}

impl ChartMetadata {
    /// Rancher offers the chart only on these Kubernetes versions.
    pub const KUBE_VERSION: &str = "catalog.cattle.io/kube-version";
    /// Only these versions of Rancher offer the chart.
    pub const RANCHER_VERSION: &str = "catalog.cattle.io/rancher-version";
    /// The changes of this version, as YAML in a string.
    pub const CHANGES: &str = "artifacthub.io/changes";
    /// The annotations that are kept.
    pub const ANNOTATIONS: [&str; 3] = [Self::KUBE_VERSION, Self::RANCHER_VERSION, Self::CHANGES];
}

/// Rancher's Kubernetes metadata, which it calls KDM.
#[derive(Debug, Clone)]
pub struct Offers {
    /// Where it was read, without credentials.
    pub url: String,
    /// The releases of RKE2 and of K3s.
    pub releases: Vec<Offer>,
}

/// A Kubernetes release, with the first and the last version of Rancher that offer it.
#[derive(Debug, Clone)]
pub struct Offer {
    /// The release of RKE2 or K3s, such as `v1.29.8+rke2r1`.
    pub version: Version,
    /// The first version of Rancher that offers it.
    pub from: Version,
    /// The last version of Rancher that offers it.
    pub to: Version,
}

/// The releases of one upstream that an upgrade passes.
#[derive(Debug, Clone)]
pub struct Crossed {
    /// The repository or the chart.
    pub upstream: String,
    /// The oldest first. The last is the one that the upgrade ends at.
    pub releases: Vec<ReleaseNote>,
    /// Why notes that the upstream is known to keep could not be read.
    pub unread: Option<String>,
}

/// What upstream says of one release. The texts are a stranger's.
#[derive(Debug, Clone)]
pub struct ReleaseNote {
    /// The release that the notes are for.
    pub version: Version,
    /// The address of its notes, if that is known.
    pub link: Option<String>,
    /// The changes that it marks as breaking.
    pub breaking: Vec<String>,
}
