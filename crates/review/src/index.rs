//! Findings about an object in its unit.
//!
//! A rule calls [`Findings`] on the object that it judges, and gets the unit, the identity and the
//! position filled in. The index itself is the `delivery` crate's, and is re-exported for the
//! rules.

pub(crate) use unitsmith_delivery::{Index, Key, Placed};
use unitsmith_model::{Code, FieldPath, Finding, Severity};
use unitsmith_yaml::Node;

use crate::kube::{at, text};

/// Makes findings that have the object's unit, identity and place.
pub(crate) trait Findings {
    fn finding(&self, code: Code, severity: Severity, message: String) -> Finding;

    /// About the field at a dotted `path`, and placed there if the object has it.
    fn finding_at(&self, path: &str, code: Code, severity: Severity, message: String) -> Finding;

    /// About `node`, which is borrowed from the object's tree.
    fn finding_on(&self, node: &Node, code: Code, severity: Severity, message: String) -> Finding;
}

impl Findings for Placed<'_> {
    fn finding(&self, code: Code, severity: Severity, message: String) -> Finding {
        let finding = Finding::new(code, severity, message).in_unit(&self.unit.name).on(self.id());
        // A workspace's Flux objects are in no file of their own.
        finding.at(if self.is_definition { &self.unit.pos } else { self.object.pos() })
    }

    fn finding_at(&self, path: &str, code: Code, severity: Severity, message: String) -> Finding {
        let finding =
            self.finding(code, severity, message).field(FieldPath::within(self.node(), path));
        placed_at(finding, at(self.node(), path))
    }

    fn finding_on(&self, node: &Node, code: Code, severity: Severity, message: String) -> Finding {
        let mut finding = self.finding(code, severity, message);
        finding.field = FieldPath::of(self.node(), node);
        placed_at(finding, Some(node))
    }
}

/// Moves the finding to `node`, if that has a place.
pub(crate) fn placed_at(finding: Finding, node: Option<&Node>) -> Finding {
    match node.map(Node::pos).filter(|pos| pos.file().is_some_and(|file| !file.is_empty())) {
        Some(pos) => finding.at(pos),
        None => finding,
    }
}

/// The name by which RBAC and admission rules know the kind of `key`.
pub(crate) fn resource<'a>(index: &Index<'a>, key: Key<'a>) -> String {
    let crd = index.crd(key).first();
    crd.map_or_else(|| plural(key.kind), |crd| text(crd.node(), "spec.names.plural").into())
}

/// The resource of a kind whose CRD is not at hand, as nearly all are named.
fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{stem}ies"),
        None if kind == "endpoints" => kind,
        None if kind.ends_with('s') => kind + "es",
        None => kind + "s",
    }
}
