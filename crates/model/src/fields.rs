//! Strict readers for single values of our own files: an unknown key or a wrong type is an error
//! with a place. [`typed`](crate::typed) reads whole sections with them.
//!
//! Kubernetes objects are read leniently, by the `kube` module. In a file that only unitsmith
//! reads, a misspelt key would be ignored by everything, so here it fails with a suggestion.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;

use unitsmith_yaml::{Node, Pos};

use crate::{Error, Fs, Result};

/// Fails unless `node` is null, or a map with only `known` keys. `what` names it in errors.
pub fn check_keys(node: &Node, what: &str, known: &[&str]) -> Result<()> {
    if !node.is_map() && !node.is_null() {
        return Err(mistyped(node, what, "a map"));
    }
    for (key, _) in node.pairs() {
        let name = key.text().unwrap_or_default();
        if !known.contains(&name) {
            return Err(Error::input(format!("unknown key `{name}` in {what}"))
                .at(key.pos())
                .hint(format!("the keys are: {}", known.join(", ")))
                .suggest(name, known.iter().copied()));
        }
    }
    Ok(())
}

pub(crate) fn mistyped(node: &Node, what: &str, wanted: &str) -> Error {
    Error::input(format!("{what} must be {wanted}, not {}", node.type_name())).at(node.pos())
}

/// A scalar as text. Fails for null, a map or a list; `key` names it in the error.
pub fn text(node: &Node, key: &str) -> Result<String> {
    let text = node.text().filter(|_| !node.is_null()).map(String::from);
    text.ok_or_else(|| mistyped(node, &format!("`{key}`"), "text"))
}

/// The items of a list, or none for null. Fails for anything else; `key` names it in the error.
pub(crate) fn list<'a>(node: &'a Node, key: &str) -> Result<&'a [Node]> {
    match node.is_seq() || node.is_null() {
        true => Ok(node.items()),
        false => Err(mistyped(node, &format!("`{key}`"), "a list")),
    }
}

/// A scalar's text, parsed. An error points at `node`.
pub fn parsed<T: FromStr<Err = Error>>(node: &Node, key: &str) -> Result<T> {
    text(node, key)?.parse().map_err(|error: Error| error.at(node.pos()))
}

/// Text counts too, since that is all that `{% if %}` can give.
pub fn flag(node: &Node, key: &str) -> Result<bool> {
    let value = node.as_bool().or_else(|| node.as_str()?.trim().parse().ok());
    value.ok_or_else(|| mistyped(node, &format!("`{key}`"), "true or false"))
}

/// The one document of one of our files. An empty file is an empty map.
pub fn read_document(fs: &dyn Fs, path: &Path) -> Result<Node> {
    let mut documents = fs.read_yaml(path)?.into_iter();
    let empty = || Node::empty_map().placed(&Pos::new(&fs.origin(path), 0, 0));
    let document = documents.next().unwrap_or_else(empty);
    if let Some(second) = documents.next() {
        return Err(Error::input("this file may hold only one document").at(second.pos()));
    }
    if let Some(repeated) = document.duplicate_keys().into_iter().next() {
        return Err(repeated.into());
    }
    refuse_templated_keys(&document)?;
    Ok(document)
}

fn refuse_templated_keys(node: &Node) -> Result<()> {
    if node.pairs().iter().any(|(key, _)| key.text().is_some_and(|key| key.contains("{{"))) {
        let hint = "templates apply to values; use a single expression that gives the whole map";
        return Err(Error::input("a key cannot be a template").at(node.pos()).hint(hint));
    }
    node.entries().map(|(_, value)| value).chain(node.items()).try_for_each(refuse_templated_keys)
}

/// Lays `over` on `base`. Maps merge key by key; anything else replaces what was there.
pub fn merge(base: &mut Node, over: &Node) {
    if !base.is_map() || !over.is_map() {
        *base = over.clone();
        return;
    }
    let index: HashMap<_, _> =
        base.entries().enumerate().map(|(at, (key, _))| (key.to_string(), at)).collect();
    base.edit_pairs(|pairs| {
        for (key, value) in over.pairs() {
            match index.get(key.text().unwrap_or_default()) {
                Some(&at) => merge(&mut pairs[at].1, value),
                None => pairs.push((key.clone(), value.clone())),
            }
        }
    });
}
