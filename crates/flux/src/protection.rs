//! An overlay's `protect`: the patches that keep Flux and Helm from deleting CRDs and namespaces.
//!
//! A patch leaves the shipped objects as kustomize prints them. Whoever reads a Kustomization or a
//! HelmRelease recognises these very patches, and so knows which objects stay only by them.

use unitsmith_model::{Object, Result};
use unitsmith_yaml::{Node, emit};

const KINDS: [(&str, &str); 2] =
    [("apiextensions.k8s.io/v1", "CustomResourceDefinition"), ("v1", "Namespace")];

const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

/// Who would otherwise delete the objects.
#[derive(Clone, Copy)]
pub(crate) enum Pruner {
    Flux,
    Helm,
}

impl Pruner {
    fn annotation(self) -> (&'static str, &'static str) {
        match self {
            Self::Flux => (PRUNE, "disabled"),
            Self::Helm => (RESOURCE_POLICY, "keep"),
        }
    }

    fn patch(self, api_version: &str, kind: &str) -> Result<Node> {
        let (key, value) = self.annotation();
        let mut target = Node::map([("kind", kind.into())]);
        let api_version = match self {
            Self::Flux => {
                // An object that has a say of its own keeps it.
                target.set("annotationSelector", format!("!{key}"));
                api_version
            }
            Self::Helm => "v1",
        };
        let mut patch = Node::map([("apiVersion", api_version.into()), ("kind", kind.into())]);
        patch.set_at(&["metadata", "name"], "any");
        patch.set_at(&["metadata", "annotations", key], value);
        Ok(Node::map([("target", target), ("patch", emit(&patch)?.into())]))
    }

    /// The patches that `objects` need.
    pub(crate) fn patches(self, objects: &[Object]) -> Result<Vec<Node>> {
        let is_needed = |(_, kind): &(&str, &str)| {
            objects.iter().any(|object| is_of(object, kind) && object.annotation(PRUNE).is_none())
        };
        KINDS
            .into_iter()
            .filter(is_needed)
            .map(|(api_version, kind)| self.patch(api_version, kind))
            .collect()
    }

    /// Drops those of our patches that none of `nodes` needs. A chart's CRDs may all be in `crds/`,
    /// which no patch reaches, and that is no mistake of the user's.
    pub(crate) fn drop_idle(self, patches: &mut Vec<Node>, nodes: &[Node]) -> Result<()> {
        for (api_version, kind) in KINDS {
            if nodes.iter().all(|node| node.str_at(&["kind"]) != Some(kind)) {
                let idle = self.patch(api_version, kind)?;
                patches.retain(|patch| *patch != idle);
            }
        }
        Ok(())
    }

    /// Marks the objects that stay only by one of `patches`, be that applied to them already or not.
    pub(crate) fn mark<'a>(
        self,
        patches: &[Node],
        objects: impl IntoIterator<Item = &'a mut Object>,
    ) {
        if patches.is_empty() {
            return;
        }
        let find = |(api_version, kind)| {
            let own = self.patch(api_version, kind).ok()?;
            Some((kind, patches.iter().find(|patch| **patch == own)?.pos().file()))
        };
        let found: Vec<_> = KINDS.into_iter().filter_map(find).collect();
        for object in objects {
            let annotation = object.node().at(&["metadata", "annotations", self.annotation().0]);
            let protects = |(kind, file): &(&str, Option<&str>)| {
                is_of(object, kind)
                    && annotation.is_none_or(|value| file.is_some() && value.pos().file() == *file)
            };
            if found.iter().any(protects) {
                object.marks_mut().protected = true;
            }
        }
    }
}

fn is_of(object: &Object, kind: &str) -> bool {
    object.id().kind == kind && (object.is_crd() || object.is("", "Namespace"))
}
