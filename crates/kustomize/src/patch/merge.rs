//! Strategic merge. It walks the whole object, also where the patch is silent, and on that walk
//! drops each key that is written with no value.

use rustc_hash::FxHashMap;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos};

use crate::edit;
use crate::schema::{Comments, Schema, Shape};

pub(super) const DIRECTIVE: &str = "$patch";

/// kubectl knows these.
const FOREIGN_DIRECTIVES: [&str; 3] =
    ["$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"];

/// Something that a merge lost, or left where it does not belong, with no error.
pub(crate) struct Loss {
    pub(crate) pos: Pos,
    pub(crate) what: String,
    pub(crate) remedy: &'static str,
}

/// The patched object, or `None` if the patch deletes it.
pub(crate) fn merge(
    schema: &Schema,
    object: &Node,
    patch: &Node,
) -> Result<(Option<Node>, Vec<Loss>)> {
    let comments = &schema.comments();
    let mut merger = Merger { schema, comments, losses: Vec::new() };
    if let Some(word) = patch.get(DIRECTIVE).filter(|word| word.text() == Some("replace")) {
        let what = "`$patch: replace` at the top of a patch changes nothing".into();
        merger.lose(word.pos(), what, "put it on the fields to replace, or use a JSON patch");
        return Ok((Some(object.clone()), merger.losses));
    }
    let merged = merger.node(Some(object), Some(patch), None)?;
    Ok((merged, merger.losses))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    pub(super) fn of(map: &Node) -> Result<Option<Self>> {
        let Some(word) = map.get(DIRECTIVE) else { return Ok(None) };
        Ok(Some(match word.text() {
            Some("merge") => Self::Merge,
            Some("replace") => Self::Replace,
            Some("delete") => Self::Delete,
            _ => return Err(Error::input("`$patch` takes delete, replace or merge").at(word.pos())),
        }))
    }
}

pub(super) struct Merger<'a> {
    pub(super) schema: &'a Schema,
    comments: &'a Comments,
    pub(super) losses: Vec<Loss>,
}

impl<'a> Merger<'a> {
    /// What becomes of one field; `None` removes it.
    pub(super) fn node(
        &mut self,
        old: Option<&Node>,
        patch: Option<&Node>,
        shape: Option<Shape<'a>>,
    ) -> Result<Option<Node>> {
        let is_set = |node: &&Node| !node.is_null();
        if patch.is_some_and(Node::is_null) {
            return Ok(None);
        }
        let Some(either) = old.filter(is_set).or(patch) else {
            return Ok(old.filter(|null| null.text() != Some("")).cloned());
        };
        if let Some(patch) = patch
            && (patch.is_map(), patch.is_seq()) != (either.is_map(), either.is_seq())
        {
            let (new, old) = (patch.type_name(), either.type_name());
            let message = format!("the patch has {new} where the object has {old}");
            return Err(Error::input(message).at(patch.pos()));
        }
        let old = old.filter(is_set);
        if either.is_map() {
            let shape =
                shape.or_else(|| old.into_iter().chain(patch).find_map(|map| self.schema.of(map)));
            return self.map(old, either, patch, shape);
        }
        if let Some((shape, keys)) =
            shape.filter(|_| either.is_seq()).and_then(|s| Some((s, s.merge_keys()?)))
        {
            return self.keyed_list(old, either, patch, &keys, self.schema.element(shape));
        }
        for item in patch.into_iter().flat_map(Node::items) {
            if let Some(directive) = item.get(DIRECTIVE) {
                self.lose(
                    directive.pos(),
                    "`$patch` is copied to the output, as kustomize replaces this list whole"
                        .into(),
                    "use a JSON patch for a list that has no merge key",
                );
            }
        }
        let new = patch.unwrap_or(either).clone();
        // A patch that restates a value, as it must a merge key, is not where that came from.
        let is_restated = new.text().is_some() && new.text() == either.text();
        Ok(Some(if is_restated { new.placed(either.pos()) } else { new }))
    }

    /// A map that is new, or that replaces the old one, is merged with itself. That carries out
    /// the directives inside it, and drops its nulls.
    fn map(
        &mut self,
        old: Option<&Node>,
        either: &Node,
        patch: Option<&Node>,
        shape: Option<Shape<'a>>,
    ) -> Result<Option<Node>> {
        let directive = patch.map(Directive::of).transpose()?.flatten();
        let base = match (directive, patch) {
            (Some(Directive::Delete), _) => return Ok(None),
            (Some(Directive::Replace), Some(patch)) => patch,
            _ => old.unwrap_or(either),
        };
        for (name, value) in patch.into_iter().flat_map(Node::entries) {
            if FOREIGN_DIRECTIVES.iter().any(|word| name.starts_with(word)) {
                let what =
                    format!("`{name}` is copied to the output, as kustomize does not know it");
                self.lose(value.pos(), what, "remove it from the patch");
            }
        }
        let is_directive = |key: &str| directive.is_some() && key == DIRECTIVE;
        let changes = patch.into_iter().flat_map(Node::entries);
        let mut changes: FxHashMap<_, _> = changes.collect::<Vec<_>>().into_iter().rev().collect();
        let mut merged = Vec::with_capacity(base.pairs().len());
        for (key, value) in base.pairs() {
            let name = key.text().unwrap_or_default();
            refuse_unnamed(name, key)?;
            let change = changes.remove(name);
            if !is_directive(name) {
                let field = self.field(shape, name, Some(key), patch);
                let kept = self.node(Some(value), change, field)?;
                let kept = kept.map(|new| match change {
                    Some(_) => edit::styled_as(new, value),
                    None => edit::guarded(new),
                });
                merged.extend(kept.map(|value| (key.clone(), value)));
            }
        }
        let mut merged = Node::map(merged).placed(base.pos());
        merged.set_flow(base.is_flow());
        let mut added: Vec<_> =
            changes.into_iter().filter(|(name, _)| !is_directive(name)).collect();
        added.sort_by_key(|(name, _)| *name);
        for (name, change) in added {
            refuse_unnamed(name, change)?;
            let field = self.field(shape, name, None, patch);
            if let Some(value) = self.node(None, Some(change), field)? {
                let key = patch.and_then(|patch| quoted_key(patch, name));
                match key {
                    Some(key) => merged.push_pair(key.clone(), value),
                    None => edit::append(&mut merged, name, value),
                }
            }
        }
        Ok(Some(merged))
    }

    fn field(
        &self,
        map: Option<Shape<'a>>,
        name: &str,
        own_key: Option<&Node>,
        patch: Option<&Node>,
    ) -> Option<Shape<'a>> {
        if !self.comments.is_empty() {
            let keys = patch.into_iter().flat_map(Node::pairs).map(|(key, _)| key);
            let mut keys = own_key.into_iter().chain(keys.filter(|key| key.text() == Some(name)));
            if let Some(stated) = keys.find_map(|key| self.comments.of(key.pos())) {
                return self.schema.resolve(stated);
            }
        }
        self.schema.field(map?, name)
    }

    pub(super) fn lose(&mut self, pos: &Pos, what: String, remedy: &'static str) {
        self.losses.push(Loss { pos: pos.clone(), what, remedy });
    }
}

/// kustomize takes an empty name for the map itself, and fails on any such key that a merge passes.
fn refuse_unnamed(name: &str, place: &Node) -> Result<()> {
    match name {
        "" => Err(Error::input("a merge patch cannot pass over an empty key").at(place.pos())),
        _ => Ok(()),
    }
}

/// A key that the patch adds keeps its quotes. That matters only if it could be read as no string.
fn quoted_key<'a>(patch: &'a Node, name: &str) -> Option<&'a Node> {
    if unitsmith_yaml::Scalar::plain(name).tag() == unitsmith_yaml::Tag::Str {
        return None;
    }
    patch.pairs().iter().map(|(key, _)| key).find(|key| key.text() == Some(name))
}
