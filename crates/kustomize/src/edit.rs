//! Reading and writing fields as kustomize does. A new value keeps the quoting of the one that it
//! replaces, and that can decide its type.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos, Scalar, Style, Tag};

/// The source text of the scalar at `path`; empty if it is null or missing.
pub(crate) fn text_at<'a>(node: &'a Node, path: &[&str]) -> &'a str {
    node.at(path).filter(|value| !value.is_null()).and_then(Node::text).unwrap_or_default()
}

/// A list's item, or a map's value, by its position.
pub(crate) fn child(node: &Node, at: usize) -> &Node {
    node.items().get(at).unwrap_or_else(|| &node.pairs()[at].1)
}

pub(crate) fn child_mut(node: &mut Node, at: usize) -> &mut Node {
    if node.is_seq() { &mut node.items_mut()[at] } else { &mut node.pairs_mut()[at].1 }
}

/// Null, `{}` or `[]`.
pub(crate) fn is_void(node: &Node) -> bool {
    node.is_null()
        || (node.scalar().is_none() && node.items().is_empty() && node.pairs().is_empty())
}

/// Text whose type is left to the quoting of its field, or to how it looks.
pub(crate) fn untyped(text: &str, pos: &Pos) -> Node {
    Node::from(Scalar::new(text, Style::Plain, Tag::Untyped)).placed(pos)
}

pub(crate) fn string(text: &str, pos: &Pos) -> Node {
    Node::from(text).placed(pos)
}

/// `value` in the quoting or the brackets of `old`.
pub(crate) fn styled_as(value: Node, old: &Node) -> Node {
    match (value.scalar(), old.scalar()) {
        (Some(new), Some(old)) => Node::from(new.styled_as(old)).placed(value.pos()),
        _ => {
            let mut value = value;
            value.set_flow(old.is_flow());
            value
        }
    }
}

/// In quotes if it is text, or has no type yet, and would read as a number or a boolean.
pub(crate) fn guarded(value: Node) -> Node {
    let Some(scalar) = value.scalar().filter(|scalar| scalar.style() == Style::Plain) else {
        return value;
    };
    let quoted = match scalar.tag() {
        Tag::Str => scalar.guarded(),
        Tag::Untyped => Scalar::new(scalar.text(), Style::Plain, Tag::Str).guarded(),
        _ => return value,
    };
    if quoted.style() == Style::Plain { value } else { Node::from(quoted).placed(value.pos()) }
}

/// Adds a key that the map lacks. kustomize never quotes it, so `1` and `true` fail at the end.
pub(crate) fn append(map: &mut Node, key: &str, value: Node) {
    map.push_pair(untyped(key, value.pos()), guarded(value));
}

/// Sets a key of a map. Does nothing to null.
pub(crate) fn put(map: &mut Node, key: &str, value: Node) -> Result<()> {
    expect(map, Node::is_map, "a map")?;
    match map.get_mut(key) {
        Some(old) => *old = styled_as(value, old),
        None => append(map, key, value),
    }
    Ok(())
}

/// Sets a scalar.
pub(crate) fn overwrite(field: &mut Node, value: Node) -> Result<()> {
    expect_scalar(field)?;
    *field = styled_as(value, field);
    Ok(())
}

/// The value of `key`, which is added as `blank` if it is missing. `None` if `map` is null.
pub(crate) fn ensure<'a>(
    map: &'a mut Node,
    key: &str,
    blank: Node,
) -> Result<Option<&'a mut Node>> {
    expect(map, Node::is_map, "a map")?;
    if map.get(key).is_none() {
        append(map, key, blank);
    }
    Ok(map.get_mut(key))
}

/// A map whose values are the source text of the given ones, as strings. The last of a key wins.
pub(crate) fn string_map<'a>(pairs: impl IntoIterator<Item = &'a (Node, Node)>) -> Node {
    let mut pairs: Vec<_> = pairs.into_iter().collect();
    pairs.reverse();
    pairs.sort_by_key(|(key, _)| key.text());
    pairs.dedup_by_key(|(key, _)| key.text());
    let mut map = Node::empty_map();
    for (key, value) in pairs {
        let text = Scalar::string(value.text().unwrap_or_default()).guarded();
        let key = untyped(key.text().unwrap_or_default(), key.pos());
        map.push_pair(key, Node::from(text).placed(value.pos()));
    }
    map
}

/// Rewrites `metadata.labels` or `metadata.annotations` as strings, and drops it if it is empty.
pub(crate) fn stringify_metadata(object: &mut Node, field: &str) {
    let Some(map) = object.at(&["metadata", field]) else { return };
    let settled = |(key, value): &(Node, Node)| {
        key.scalar().is_some_and(|key| key.tag() == Tag::Untyped)
            && value.scalar().is_some_and(|value| {
                value.tag() == Tag::Str
                    && value.style() == Scalar::string(value.text()).guarded().style()
            })
    };
    if map.pairs().is_empty() || !map.pairs().iter().all(settled) {
        // kustomize reads a list there as keys and values in turn.
        let listed: Vec<_> =
            map.items().chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        let map = string_map(map.pairs().iter().chain(&listed)).placed(map.pos());
        set_metadata(object, field, map);
    }
}

/// Sets a map of `metadata`, or drops it if it is empty.
pub(crate) fn set_metadata(object: &mut Node, field: &str, map: Node) {
    if !map.pairs().is_empty() {
        object.entry("metadata").set(field, map);
    } else if let Some(metadata) = object.get_mut("metadata") {
        metadata.remove(field);
    }
}

pub(crate) fn expect_scalar(node: &Node) -> Result<()> {
    expect(node, |node| node.scalar().is_some(), "a single value")
}

/// Null passes for any type.
pub(crate) fn expect(node: &Node, is: fn(&Node) -> bool, wanted: &str) -> Result<()> {
    if is(node) || node.is_null() {
        return Ok(());
    }
    Err(Error::input(format!("expected {wanted}, found {}", node.type_name())).at(node.pos()))
}
