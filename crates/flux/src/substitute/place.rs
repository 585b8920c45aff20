//! The keys and values of an object that substitution can change.
//!
//! Flux substitutes into an object's whole text, unless the object opts out with `substitute:
//! disabled`. Visiting the tree in its place keeps each value's position for findings. The
//! descriptions in a CRD are passed over.

use unitsmith_model::{Code, FieldPath, Finding, Object, Severity};
use unitsmith_yaml::Node;

/// One such key or value.
pub(super) struct Place<'a> {
    pub(super) object: &'a Object,
    /// Keys, with `[]` for the step into a list.
    pub(super) path: &'a [&'a str],
    pub(super) node: &'a Node,
}

impl Place<'_> {
    pub(super) fn finding(&self, code: Code, severity: Severity, what: &str) -> Finding {
        let field = FieldPath::of(self.object.node(), self.node).unwrap_or_default();
        let message = format!("{what} in `{field}` of {}", self.object.id());
        Finding::new(code, severity, message).on(self.object.id()).field(field).at(self.node.pos())
    }
}

pub(super) type Edit<'e> = dyn FnMut(&[&str], &Node, bool) -> Option<Node> + 'e;

/// Offers `edit` each key and value that has a `$`, and returns the tree if it changed any.
pub(super) fn visit(object: &Object, edit: &mut Edit) -> Option<Node> {
    if object.has_flux_setting("substitute", "disabled") {
        return None;
    }
    walk(object.node(), object.is_crd(), &mut Vec::new(), edit)
}

fn walk<'n>(
    node: &'n Node,
    in_crd: bool,
    path: &mut Vec<&'n str>,
    edit: &mut Edit,
) -> Option<Node> {
    let has_dollar = |node: &Node| node.text().is_some_and(|text| text.contains('$'));
    if has_dollar(node) {
        let is_description = in_crd && path.last() == Some(&"description");
        return if is_description { None } else { edit(path, node, false) };
    }
    let mut changed: Option<Node> = None;
    for (at, item) in node.items().iter().enumerate() {
        path.push("[]");
        if let Some(item) = walk(item, in_crd, path, edit) {
            changed.get_or_insert_with(|| node.clone()).items_mut()[at] = item;
        }
        path.pop();
    }
    for (at, (key, value)) in node.pairs().iter().enumerate() {
        path.push(key.text().unwrap_or_default());
        if let Some(key) = has_dollar(key).then(|| edit(path, key, true)).flatten() {
            changed.get_or_insert_with(|| node.clone()).pairs_mut()[at].0 = key;
        }
        if let Some(value) = walk(value, in_crd, path, edit) {
            changed.get_or_insert_with(|| node.clone()).pairs_mut()[at].1 = value;
        }
        path.pop();
    }
    changed
}
