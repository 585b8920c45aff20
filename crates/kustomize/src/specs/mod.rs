//! Field specs: which fields of which kinds a transformer touches.

mod crds;
mod defaults;
mod tables;

use std::sync::Arc;

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos, Scalar, Style, Tag};

use crate::config::Fields;
use crate::edit;
use crate::id::Gvk;
use crate::resource::Resource;
pub(crate) use tables::{Reference, Table, Tables};

/// A list of specs. Levels that change nothing share the same one.
pub(crate) type Specs = Arc<[FieldSpec]>;

#[derive(Debug, Clone)]
pub(crate) struct FieldSpec {
    pub(crate) gvk: Gvk,
    pub(crate) path: Arc<str>,
    pub(crate) create: bool,
    steps: Arc<[Step]>,
}

#[derive(Debug)]
struct Step {
    key: String,
    /// Written `key[]`: never created, but a null there becomes an empty list.
    is_list: bool,
    /// It picks an item of a list. kustomize enters lists first, and so always tries it on a map.
    is_index: bool,
}

/// What a spec with `create` puts where its field is missing, and whom that is credited to.
#[derive(Clone, Copy)]
pub(crate) enum Blank<'a> {
    Nothing,
    Map(&'a Pos),
    Scalar(&'a Pos),
}

impl FieldSpec {
    pub(crate) fn new(gvk: Gvk, path: &str, create: bool) -> Self {
        let step = |part: String| {
            let key = part.strip_suffix("[]").unwrap_or(&part);
            let is_index = key.parse::<i64>().is_ok()
                || matches!(key, "-" | "*")
                || (key.starts_with('[') && key.ends_with(']'));
            Step { key: key.into(), is_list: key.len() < part.len(), is_index }
        };
        let steps = crate::path::split_escaped(path, '/').into_iter().map(step).collect();
        Self { gvk, path: path.into(), create, steps }
    }

    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        Ok(Self::new(read_gvk(f)?, &f.word("path")?, f.flag("create")?))
    }

    /// Calls `visit` on each field that the spec names, if the object is of its kind.
    pub(crate) fn apply(
        &self,
        resource: &mut Resource,
        blank: Blank,
        visit: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if !self.gvk.selects(&resource.id.gvk) {
            return Ok(());
        }
        self.walk(&mut resource.node, blank, visit)
    }

    /// [`apply`](Self::apply), whatever the object's kind.
    pub(crate) fn walk(
        &self,
        object: &mut Node,
        blank: Blank,
        visit: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        let blank = if self.create { blank } else { Blank::Nothing };
        walk(object, &self.steps, blank, visit)
            .map_err(|error| error.context(format_args!("in `{}`", self.path)))
    }
}

pub(crate) fn read_gvk(f: &mut Fields) -> Result<Gvk> {
    let mut part = |name| f.embedded(|f| f.word(name)).map(|text| (*text).into());
    Ok(Gvk { group: part("group")?, version: part("version")?, kind: part("kind")? })
}

fn walk(
    node: &mut Node,
    steps: &[Step],
    blank: Blank,
    visit: &mut impl FnMut(&mut Node) -> Result<()>,
) -> Result<()> {
    let Some((step, rest)) = steps.split_first() else { return visit(node) };
    if node.is_seq() {
        return node.items_mut().iter_mut().try_for_each(|item| walk(item, steps, blank, visit));
    }
    if node.is_null() {
        return Ok(());
    }
    edit::expect(node, Node::is_map, "a map or a list")?;
    if step.key.is_empty() {
        return Err(Error::input("the field spec's path has an empty part"));
    }
    if step.is_index {
        return Err(Error::input(format!(
            "a field spec's path cannot pick an item with `{}`",
            step.key
        ))
        .hint("leave that part out, and it applies to every item of the list"));
    }
    let filler = |old: &str| match blank {
        _ if step.is_list => Some(Node::seq([])),
        Blank::Nothing => None,
        Blank::Scalar(pos) if rest.is_empty() => {
            Some(Node::from(Scalar::new(old, Style::Plain, Tag::Untyped)).placed(pos))
        }
        Blank::Map(pos) | Blank::Scalar(pos) => Some(Node::empty_map().placed(pos)),
    };
    match node.get_mut(&step.key) {
        Some(field) => {
            if field.is_null()
                && let Some(filler) = filler(field.text().unwrap_or_default())
            {
                *field = filler.placed(field.pos());
            }
            walk(field, rest, blank, visit)
        }
        None => match filler("").filter(|_| !step.is_list) {
            Some(mut field) => {
                walk(&mut field, rest, blank, visit)?;
                node.push_pair(edit::untyped(&step.key, field.pos()), field);
                Ok(())
            }
            None => Ok(()),
        },
    }
}

/// `specs`, then each of `more` that does not already have a like in it.
///
/// A newcomer's kind is used as the filter, so a spec for all kinds is lost to one for a single
/// kind that has the same path.
pub(crate) fn merge(specs: &[FieldSpec], more: &[FieldSpec]) -> Result<Vec<FieldSpec>> {
    let mut merged = specs.to_vec();
    for new in more {
        match merged.iter().find(|old| old.path == new.path && new.gvk.selects(&old.gvk)) {
            None => merged.push(new.clone()),
            Some(old) if old.create == new.create => {}
            Some(_) => {
                let path = &new.path;
                return Err(Error::input(format!(
                    "two field specs for `{path}` differ in `create`"
                )));
            }
        }
    }
    Ok(merged)
}
