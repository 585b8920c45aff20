//! Flux's kinds, and the reading of the fields that all their specs share.
//!
//! Kinds are told by group and kind, never by version, so that a repository on Flux's beta APIs
//! reads like one on the stable ones.

use std::fmt;
use std::path::Path;

use unitsmith_model::{Object, normalize};
use unitsmith_yaml::Node;

pub(crate) const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub(crate) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(crate) const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub(crate) const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";

/// The namespace, the source and the Kustomization that `flux bootstrap` makes all have this name.
pub(crate) const FLUX_SYSTEM: &str = "flux-system";

pub(crate) fn is_kustomization(object: &Object) -> bool {
    object.is(KUSTOMIZE_GROUP, "Kustomization")
}

pub(crate) fn is_helm_release(object: &Object) -> bool {
    object.is(HELM_GROUP, "HelmRelease")
}

pub(crate) fn is_resource_set(object: &Object) -> bool {
    object.is(OPERATOR_GROUP, "ResourceSet")
}

pub(crate) fn is_instance(object: &Object) -> bool {
    object.is(OPERATOR_GROUP, "FluxInstance")
}

/// It is of a kind that Flux or the Flux Operator defines.
pub(crate) fn is_flux_group(group: &str) -> bool {
    group.ends_with(".fluxcd.io") || group == OPERATOR_GROUP
}

/// The object's `spec`, or null.
pub(crate) fn spec_of(object: &Object) -> Node {
    object.node().get("spec").cloned().unwrap_or_default()
}

/// A scalar's text; empty if it is null or missing.
pub(crate) fn text<'a>(node: &'a Node, path: &[&str]) -> &'a str {
    node.at(path).filter(|value| !value.is_null()).and_then(Node::text).unwrap_or_default()
}

pub(crate) fn is_set(node: &Node, path: &[&str]) -> bool {
    node.at(path).and_then(Node::as_bool) == Some(true)
}

/// A `spec.path`, as Flux confines it: with no `.`, `..` or slash at either end.
pub(crate) fn relative(path: &str) -> String {
    normalize(&Path::new("/").join(path)).to_string_lossy().trim_matches('/').into()
}

/// An object, as one Flux object names another: without its group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name {
    pub(crate) kind: String,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl Name {
    pub(crate) fn of(object: &Object, namespace: &str) -> Self {
        let id = object.id();
        let namespace = if id.namespace.is_empty() { namespace } else { &id.namespace };
        Self { kind: id.kind.clone(), namespace: namespace.into(), name: id.name.clone() }
    }

    /// `kind` and `namespace` are for a reference that lacks them.
    pub(crate) fn referred(reference: &Node, kind: &str, namespace: &str) -> Self {
        let field = |key, default: &str| match text(reference, &[key]) {
            "" => default.into(),
            given => given.into(),
        };
        Self {
            kind: field("kind", kind),
            namespace: field("namespace", namespace),
            name: field("name", ""),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.kind, self.namespace, self.name)
    }
}
