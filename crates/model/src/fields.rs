//! Strict readers for our own files: an unknown key or a wrong type is an error with a place.
//!
//! Kubernetes objects are read leniently, by the `kube` module. In a file that only unitsmith
//! reads, a misspelt key would be ignored by everything, so here it fails with a suggestion.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;

use unitsmith_yaml::{Node, Pos};

use crate::{Error, Fs, Result, nearest};

/// A map with known keys. A key set to null counts as absent, and so does a null map.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    node: &'a Node,
    what: &'a str,
}

impl<'a> Fields<'a> {
    /// Fails unless `node` is null, or a map with only `known` keys. `what` names it in errors.
    pub fn new(node: &'a Node, what: &'a str, known: &[&str]) -> Result<Self> {
        if !node.is_map() && !node.is_null() {
            return Err(mistyped(node, what, "a map"));
        }
        for (key, _) in node.pairs() {
            let name = key.text().unwrap_or_default();
            if !known.contains(&name) {
                let hint = match nearest(name, known.iter().copied()) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("the keys are: {}", known.join(", ")),
                };
                return Err(Error::input(format!("unknown key `{name}` in {what}"))
                    .at(key.pos())
                    .hint(hint));
            }
        }
        Ok(Self { node, what })
    }

    /// The value under `key`, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.node.get(key).filter(|value| !value.is_null())
    }

    /// The value under `key`. Fails if it is absent, null or blank.
    pub fn required(&self, key: &str) -> Result<&'a Node> {
        let value =
            self.get(key).filter(|value| value.text().is_none_or(|text| !text.trim().is_empty()));
        value
            .ok_or_else(|| Error::input(format!("{} needs `{key}`", self.what)).at(self.node.pos()))
    }

    /// The scalar under `key` as text, if there is one. Fails for a map or a list.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key).map(|value| text(value, key)).transpose()
    }

    /// The scalar under `key` as text. Fails if it is absent, blank or no scalar.
    pub fn required_text(&self, key: &str) -> Result<String> {
        text(self.required(key)?, key)
    }

    /// The text under `key`, parsed, if there is one. An error points at the value.
    pub fn parsed<T: FromStr<Err = Error>>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map(|value| parsed(value, key)).transpose()
    }

    /// The items under `key`, or none if it is absent. Fails if it is no list.
    pub fn list(&self, key: &str) -> Result<&'a [Node]> {
        self.get(key).map_or(Ok(&[]), |value| list(value, key))
    }

    /// The items under `key` as text. Fails unless each is a scalar.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        self.list(key)?.iter().map(|item| text(item, key)).collect()
    }

    /// The map under `key`, if there is one. Fails for a value of another type.
    pub fn map(&self, key: &str) -> Result<Option<&'a Node>> {
        match self.get(key) {
            Some(value) if !value.is_map() => Err(mistyped(value, &format!("`{key}`"), "a map")),
            value => Ok(value),
        }
    }
}

fn mistyped(node: &Node, what: &str, wanted: &str) -> Error {
    Error::input(format!("{what} must be {wanted}, not {}", node.type_name())).at(node.pos())
}

/// A scalar as text. Fails for null, a map or a list; `key` names it in the error.
pub fn text(node: &Node, key: &str) -> Result<String> {
    let text = node.text().filter(|_| !node.is_null()).map(String::from);
    text.ok_or_else(|| mistyped(node, &format!("`{key}`"), "text"))
}

/// The items of a list, or none for null. Fails for anything else; `key` names it in the error.
pub fn list<'a>(node: &'a Node, key: &str) -> Result<&'a [Node]> {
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
