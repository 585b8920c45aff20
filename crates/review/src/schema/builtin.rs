//! Validates built-in kinds against `builtin.txt`, whose form `tools/builtin-schemas` describes.
//!
//! That table has only fields and their types. `constraints` adds what the API server checks in
//! code, such as required fields and enums.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use unitsmith_model::nearest;
use unitsmith_yaml::Node;

use super::{Validator, is_ignored, is_unknowable};
use crate::kube::{among, join, quantity};

#[derive(Default)]
struct Table {
    /// The type of each API version and kind.
    kinds: FxHashMap<(&'static str, &'static str), &'static str>,
    /// The fields of each type, with their types.
    types: FxHashMap<&'static str, Vec<(&'static str, &'static str)>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for (name, rest) in
        include_str!("builtin.txt").lines().skip(1).filter_map(|line| line.split_once(' '))
    {
        if let Some((kind, name)) = name.rsplit_once('/').zip(rest.strip_prefix('=')) {
            table.kinds.insert(kind, name);
        } else {
            table
                .types
                .insert(name, rest.split(' ').filter_map(|field| field.split_once(':')).collect());
        }
    }
    table
});

/// Kinds of the stable APIs that the table leaves out, since no manifest should have them.
const UNLISTED: &str = "Event Binding ComponentStatus Eviction List";

/// What to write instead, if no server has `kind` in `api`. Of a group that is not built in, and of
/// an alpha or a beta version, nothing is known.
pub(crate) fn correction(api: &str, kind: &str) -> Option<String> {
    let known = || TABLE.kinds.keys();
    let (group, version) = api.rsplit_once('/').unwrap_or(("", api));
    let in_group = |known: &str| known.rsplit_once('/').unwrap_or_default().0 == group;
    if TABLE.kinds.contains_key(&(api, kind))
        || version.contains("alpha")
        || version.contains("beta")
        || among(UNLISTED, kind)
        || !known().any(|(known, _)| in_group(known))
    {
        return None;
    }
    let home = known().filter(|(_, known)| *known == kind).map(|(api, _)| *api).max();
    let near = || nearest(kind, known().filter(|(api, _)| in_group(api)).map(|(_, kind)| *kind));
    // A kind that is like no other may be newer than the table.
    home.map(|home| format!("use `{home}`"))
        .or_else(|| Some(format!("did you mean `{}`?", near()?)))
}

impl<'a> Validator<'a> {
    /// Of a kind that is not built in, only the `metadata` is known.
    pub(crate) fn builtin(&mut self, object: &'a Node, api: &str, kind: &str) {
        match TABLE.kinds.get(&(api, kind)) {
            Some(name) => self.typed("", object, name),
            None => self.metadata(object),
        }
    }

    pub(super) fn metadata(&mut self, object: &'a Node) {
        if let Some(metadata) = object.get("metadata") {
            self.typed("metadata", metadata, "meta.v1.ObjectMeta");
        }
    }

    fn typed(&mut self, path: &str, node: &'a Node, name: &str) {
        if is_unknowable(node) {
            return;
        }
        let inner = |open, close| name.strip_prefix(open)?.strip_suffix(close);
        if let Some(item) = inner('[', ']') {
            self.has_type(path, node, "array");
            for (index, node) in node.items().iter().enumerate() {
                self.typed(&format!("{path}[{index}]"), node, item);
            }
        } else if let Some(value) = inner('{', '}') {
            self.has_type(path, node, "object");
            node.entries().for_each(|(key, node)| self.typed(&join(path, key), node, value));
        } else if let Some(fields) = TABLE.types.get(name) {
            if self.has_type(path, node, "object") {
                self.constrain(path, node, name);
            }
            for (key, value) in node.pairs() {
                let path = join(path, key.text().unwrap_or_default());
                match fields.iter().find(|(field, _)| key.text() == Some(field)) {
                    _ if is_ignored(&path) => {}
                    Some((_, name)) => self.typed(&path, value, name),
                    None => self.unknown(&path, key, fields.iter().map(|(field, _)| *field)),
                }
            }
        } else if name == "quantity" && quantity(node).is_none() {
            self.refuse(path, node, "is not a quantity", "write it as `500m`, `2` or `1Gi`");
        } else if name == "bytes" && !node.as_str().is_some_and(is_base64) {
            self.refuse(path, node, "is not base64", "encode it");
        } else {
            self.has_type(path, node, name);
        }
    }
}

/// Go's decoder skips line breaks, and does not mind stray bits in the last character.
fn is_base64(text: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(text.replace(['\n', '\r'], ""));
    matches!(decoded, Ok(_) | Err(base64::DecodeError::InvalidLastSymbol(..)))
}
