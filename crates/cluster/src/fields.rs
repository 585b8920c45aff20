//! An object's fields, by dotted paths. Null is no value, as it is to the API server.

use unitsmith_yaml::Node;

pub(crate) trait Fields {
    fn field(&self, path: &str) -> Option<&Node>;

    /// Empty if there is none.
    fn string(&self, path: &str) -> &str {
        self.field(path).and_then(Node::text).unwrap_or_default()
    }

    fn number(&self, path: &str) -> Option<i64> {
        self.field(path)?.as_i64()
    }

    fn is_true(&self, path: &str) -> bool {
        self.field(path).and_then(Node::as_bool) == Some(true)
    }

    fn list(&self, path: &str) -> &[Node] {
        self.field(path).map_or(&[], Node::items)
    }

    /// It is being deleted, and something still holds it.
    fn is_deleted(&self) -> bool {
        self.field("metadata.deletionTimestamp").is_some()
    }

    fn condition(&self, kind: &str) -> Option<&Node> {
        self.list("status.conditions").iter().find(|condition| condition.string("type") == kind)
    }

    /// The condition, if it has this status.
    fn condition_if(&self, kind: &str, status: &str) -> Option<&Node> {
        self.condition(kind)
            .filter(|condition| condition.string("status").eq_ignore_ascii_case(status))
    }
}

impl Fields for Node {
    fn field(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, key| node.get(key)).filter(|node| !node.is_null())
    }
}

impl Fields for unitsmith_model::Object {
    fn field(&self, path: &str) -> Option<&Node> {
        self.node().field(path)
    }
}

/// `text`, or `fallback` if it is empty.
pub(crate) fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
