//! Which kinds have no namespace, and which lists a patch merges: built in, or from `openapi`.

mod builtin;
mod comments;
mod definition;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, Pos};

use crate::config::Text;
use crate::edit::text_at;
use crate::id::Gvk;

pub(crate) use comments::{Comments, in_comments};
pub(crate) use definition::check_definition;

const BUILTIN_VERSION: &str = "v1.21.2";
const KIND_EXTENSION: &str = "x-kubernetes-group-version-kind";

/// A chain of `$ref`s that is longer than this is taken for a loop.
const MAX_REFS: usize = 32;

/// One for the whole build: the top kustomization's, or else the first that a base names.
#[derive(Default)]
pub(crate) struct Schema {
    chosen: OnceLock<Option<Custom>>,
    /// kustomize loads its own schema when it first needs one, and a later file only adds to that.
    builtin_loaded: AtomicBool,
    /// What is wrong with the `openapi` file. kustomize reads that only when it first needs it.
    fault: OnceLock<Error>,
    custom_needed: AtomicBool,
    comments: RwLock<Arc<Comments>>,
}

struct Custom {
    definitions: FxHashMap<String, Node>,
    roots: FxHashMap<Gvk, Node>,
    namespaced: FxHashMap<Gvk, bool>,
    keeps_builtin: bool,
}

/// What is known about one field of an object.
#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    Builtin {
        keys: Option<&'static [&'static str]>,
        fields: &'static [(&'static str, builtin::Type)],
    },
    Custom(&'a Node),
}

impl From<&builtin::Type> for Shape<'_> {
    fn from(known: &builtin::Type) -> Self {
        Self::Builtin { keys: known.keys, fields: known.fields }
    }
}

impl Schema {
    /// Takes a level's `openapi` unless there is one already, and says whether it did.
    pub(crate) fn adopt(
        &self,
        file: Option<(&[u8], &Arc<Origin>)>,
        version: Option<&Text>,
    ) -> Result<bool> {
        if self.chosen.get().is_some() {
            return Ok(false);
        }
        let custom = match (file, version) {
            (Some(_), Some(version)) => {
                return Err(
                    Error::input("`openapi` takes `path` or `version`, not both").at(&version.pos)
                );
            }
            (Some((bytes, origin)), None) => {
                let read = || -> Result<Node> {
                    let document = unitsmith_yaml::parse(bytes, origin)?.into_iter().next();
                    let document = document.unwrap_or_default();
                    definition::check_document(&document).map(|()| document)
                };
                let document = read().inspect_err(|error| _ = self.fault.set(error.clone()));
                Some(Custom::new(&document.unwrap_or_default(), self.builtin_loaded.load(Relaxed)))
            }
            (None, Some(version)) if **version == *BUILTIN_VERSION => None,
            (None, Some(version)) if !version.is_empty() => {
                let message = format!("the only built-in `openapi` version is {BUILTIN_VERSION}");
                return Err(Error::input(message).at(&version.pos));
            }
            (None, _) => return Ok(false),
        };
        Ok(self.chosen.set(custom).is_ok())
    }

    /// Fails if the build has consulted an `openapi` file that cannot be read.
    pub(crate) fn check(&self) -> Result<()> {
        self.fault.get().filter(|_| self.custom_needed.load(Relaxed)).cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn learn(&self, found: Vec<(Pos, Node)>) {
        if !found.is_empty() {
            let mut all = self.comments.write().unwrap_or_else(PoisonError::into_inner);
            Arc::make_mut(&mut all).extend(found);
        }
    }

    /// Those of the files that have been read so far.
    pub(crate) fn comments(&self) -> Arc<Comments> {
        self.comments.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn custom(&self) -> Option<&Custom> {
        let custom = self.chosen.get().and_then(Option::as_ref);
        let consulted = if custom.is_some() { &self.custom_needed } else { &self.builtin_loaded };
        if !consulted.load(Relaxed) {
            consulted.store(true, Relaxed);
        }
        custom
    }

    pub(crate) fn is_cluster_scoped(&self, gvk: &Gvk) -> bool {
        let builtin = builtin::kind(gvk).and_then(|kind| kind.cluster_scoped);
        builtin.or_else(|| Some(!*self.custom()?.namespaced.get(gvk)?)).unwrap_or(false)
    }

    /// The shape of a map that states its own `apiVersion` and `kind`, at any depth.
    pub(crate) fn of(&self, object: &Node) -> Option<Shape<'_>> {
        object.get("apiVersion")?;
        let gvk = Gvk::of(object);
        let custom = self.custom();
        if let Some(root) = custom.and_then(|custom| custom.roots.get(&gvk)) {
            return Some(Shape::Custom(root));
        }
        let applies =
            custom.is_none_or(|custom| custom.keeps_builtin) || gvk.kind == "Kustomization";
        let fields = builtin::kind(&gvk).filter(|_| applies)?.fields?;
        Some(Shape::Builtin { keys: None, fields })
    }

    pub(crate) fn field<'a>(&'a self, map: Shape<'a>, name: &str) -> Option<Shape<'a>> {
        match map {
            Shape::Builtin { fields, .. } => {
                fields.iter().find(|(known, _)| *known == name).map(|(_, field)| field.into())
            }
            Shape::Custom(node) => {
                let any = || node.get("additionalProperties").filter(|any| any.is_map());
                self.resolve(node.at(&["properties", name]).or_else(any)?)
            }
        }
    }

    pub(crate) fn element<'a>(&'a self, list: Shape<'a>) -> Option<Shape<'a>> {
        match list {
            Shape::Builtin { fields, .. } => Some(Shape::Builtin { keys: None, fields }),
            Shape::Custom(node) if text_at(node, &["type"]) == "array" => {
                self.resolve(node.get("items")?)
            }
            Shape::Custom(_) => None,
        }
    }

    pub(crate) fn resolve<'a>(&'a self, mut node: &'a Node) -> Option<Shape<'a>> {
        let custom = self.custom();
        for _ in 0..MAX_REFS {
            let Some(reference) = node.str_at(&["$ref"]) else { return Some(Shape::Custom(node)) };
            let name = reference.strip_prefix("#/definitions/")?;
            match custom.and_then(|custom| custom.definitions.get(name)) {
                Some(definition) => node = definition,
                None if custom.is_some_and(|custom| !custom.keeps_builtin) => return None,
                None => return Some((&builtin::definition(name)?).into()),
            }
        }
        None
    }
}

impl<'a> Shape<'a> {
    /// What tells the elements of a merged list apart; `None` if a patch replaces the list.
    pub(crate) fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Shape::Builtin { keys, .. } => keys.map(<[_]>::to_vec),
            Shape::Custom(node) => {
                text_at(node, &["x-kubernetes-patch-strategy"])
                    .split(',')
                    .find(|s| *s == "merge")?;
                Some(match node.get("x-kubernetes-list-map-keys") {
                    Some(keys) => keys.items().iter().filter_map(Node::text).collect(),
                    None => node.str_at(&["x-kubernetes-patch-merge-key"]).into_iter().collect(),
                })
            }
        }
    }
}

impl Custom {
    fn new(document: &Node, keeps_builtin: bool) -> Self {
        let gvk = |node: &Node| {
            let part = |key| text_at(node, &[key]).into();
            Gvk { group: part("group"), version: part("version"), kind: part("kind") }
        };
        let section = |key| document.get(key).into_iter().flat_map(Node::entries);
        let roots = section("definitions").flat_map(|(_, definition)| {
            let kinds = definition.items_at(&[KIND_EXTENSION]).iter();
            kinds.map(|kind| (gvk(kind), definition.clone()))
        });
        let mut namespaced = FxHashMap::default();
        for (path, item) in section("paths") {
            if let Some(kind) = item.at(&["get", KIND_EXTENSION]) {
                *namespaced.entry(gvk(kind)).or_default() |=
                    path.contains("namespaces/{namespace}");
            }
        }
        let definitions = section("definitions").map(|(name, node)| (name.into(), node.clone()));
        Self {
            definitions: definitions.collect(),
            roots: roots.collect(),
            namespaced,
            keeps_builtin,
        }
    }
}
