//! Findings about an object in its unit.

pub(crate) use unitsmith_delivery::{Index, Key, Placed};
use unitsmith_model::{Code, FieldPath, Finding, Severity};
use unitsmith_yaml::Node;

use crate::kube::at;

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
