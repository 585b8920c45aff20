//! What kustomize knows an object by.
//!
//! That is its group, version, kind, name and namespace. As in kustomize, an object without a
//! namespace counts as being in `default`, unless its kind is known to have none.

use std::fmt;

use ecow::EcoString;
use unitsmith_model::ObjectId;
use unitsmith_yaml::Node;

use crate::edit::text_at;

/// The effective namespace of every kind that is known to have none.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// The kinds that the legacy order puts before all others, and those that it puts after.
pub(crate) const FIRST_KINDS: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub(crate) const LAST_KINDS: [&str; 2] =
    ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// Group, version and kind. As a filter, an empty part stands for any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gvk {
    pub(crate) group: EcoString,
    pub(crate) version: EcoString,
    pub(crate) kind: EcoString,
}

impl Gvk {
    pub(crate) fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub(crate) fn of(object: &Node) -> Self {
        Self::new(text_at(object, &["apiVersion"]), text_at(object, &["kind"]))
    }

    pub(crate) fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.to_string(),
            group => format!("{group}/{}", self.version),
        }
    }

    pub(crate) fn selects(&self, other: &Gvk) -> bool {
        self.selects_as(other, &other.kind)
    }

    /// [`selects`](Self::selects), if `other` had the given kind.
    pub(crate) fn selects_as(&self, other: &Gvk, kind: &str) -> bool {
        (self.kind.is_empty() || self.kind == kind)
            && (self.group.is_empty() || self.group == other.group)
            && (self.version.is_empty() || self.version == other.version)
    }

    /// Orders kinds of equal rank. The stand-ins for empty parts put the core group last.
    pub(crate) fn sort_key(&self) -> String {
        let parts = [(&self.group, "~G"), (&self.version, "~V"), (&self.kind, "~K")];
        parts.map(|(part, none)| if part.is_empty() { none } else { part.as_str() }).join("_")
    }

    /// The order in which field specs are kept.
    pub(crate) fn order(&self) -> (isize, String) {
        (rank(&self.kind, &FIRST_KINDS, &LAST_KINDS), self.sort_key())
    }
}

/// Negative for a kind in `first`, positive for one in `last`.
pub(crate) fn rank(kind: &str, first: &[&str], last: &[&str]) -> isize {
    let place = |kinds: &[&str]| kinds.iter().rposition(|known| *known == kind);
    match (place(last), place(first)) {
        (Some(at), _) => at as isize + 1,
        (None, Some(at)) => at as isize - first.len() as isize,
        (None, None) => 0,
    }
}

/// An object's identity now.
#[derive(Debug, Clone, Default)]
pub(crate) struct Id {
    pub(crate) gvk: Gvk,
    pub(crate) name: EcoString,
    /// As the object states it.
    pub(crate) namespace: EcoString,
    pub(crate) cluster_scoped: bool,
}

impl Id {
    pub(crate) fn effective_namespace(&self) -> &str {
        effective_namespace(&self.namespace, self.cluster_scoped)
    }

    pub(crate) fn object_id(&self) -> ObjectId {
        ObjectId {
            kind: self.gvk.kind.to_string(),
            group: self.gvk.group.to_string(),
            namespace: self.namespace.to_string(),
            name: self.name.to_string(),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object_id().fmt(f)
    }
}

pub(crate) fn effective_namespace(stated: &str, cluster_scoped: bool) -> &str {
    match stated {
        _ if cluster_scoped => NO_NAMESPACE,
        "" => "default",
        stated => stated,
    }
}

/// A name that an object has or had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Alias<'a> {
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
    /// The effective one.
    pub(crate) namespace: &'a str,
}
