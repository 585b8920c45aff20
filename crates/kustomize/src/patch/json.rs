//! JSON patches, as loose as kustomize takes them: `replace` adds a missing key, an index may be
//! negative, and a missing value is null.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, Pos, Scalar, Tag};

use crate::budget::Budget;
use crate::config::fits_json;
use crate::edit::{child, child_mut, text_at};
use crate::run::Run;

pub(crate) struct JsonPatch(Vec<Node>);

impl JsonPatch {
    /// `place` maps a place in `text` to the one that messages show.
    pub(crate) fn parse(run: &Run, text: &[u8], place: &impl Fn(&Pos) -> Pos) -> Result<Self> {
        let origin = Origin::local("");
        let parsed = unitsmith_yaml::parse_first(text, &origin);
        parsed
            .iter()
            .flat_map(|first| &first.ignored)
            .for_each(|rest| run.ignored_document(&place(rest)));
        let parsed = parsed.map(|first| first.node);
        let mut list = if text.starts_with(b"[") {
            let json: serde_json::Value = serde_json::from_slice(text).map_err(|cause| {
                Error::input("a patch that starts with `[` must be strict JSON")
                    .at(&place(&Pos::new(&origin, cause.line() as u32, 0)))
                    .hint("put keys and strings in double quotes, or write the list with dashes")
            })?;
            // The YAML reader gives places, but not every JSON escape.
            parsed.unwrap_or_else(|_| Node::from(&json))
        } else {
            let fault =
                |error: unitsmith_yaml::Error| Error::input(error.message).at(&place(&error.pos));
            parsed.map_err(fault)?
        };
        list.relocate(&mut |pos| place(pos));
        fits_json(&list)?;
        let list = list.as_yaml_1_1();
        let is_operation = |item: &Node| item.is_map() || item.is_null();
        if !(list.is_seq() || list.is_null()) || !list.items().iter().all(is_operation) {
            return Err(Error::input("a JSON patch is a list of operations").at(list.pos()));
        }
        Ok(Self(list.canonical()?.items().to_vec()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn apply(&self, object: &mut Node, budget: &mut Budget) -> Result<()> {
        let mut root = object.canonical()?;
        keep_negative_zeros(object, &mut root);
        for operation in &self.0 {
            apply(&mut root, operation, budget).map_err(|error| error.at(operation.pos()))?;
        }
        if !root.is_map() {
            return Err(Error::input(format!(
                "the patch turns the object into {}",
                root.type_name()
            )));
        }
        if root.pairs().is_empty() {
            return Err(Error::input("the patch leaves nothing of the object"));
        }
        root.check_rewritable()?;
        root.rewrite_from_json();
        *object = root;
        Ok(())
    }
}

/// Go writes `-0.0` as `-0`, which shows where kustomize then takes the number for text.
fn keep_negative_zeros(object: &Node, canonical: &mut Node) {
    let path = ["metadata", "annotations"];
    for (key, value) in object.at(&path).into_iter().flat_map(Node::entries) {
        let is_negative =
            |scalar: &Scalar| scalar.tag() == Tag::Float && scalar.text().starts_with('-');
        if value.scalar().is_some_and(is_negative) && value.as_i64() == Some(0) {
            canonical.set_at(
                &[path[0], path[1], key],
                Node::from(Scalar::plain("-0")).placed(value.pos()),
            );
        }
    }
}

fn apply(root: &mut Node, operation: &Node, budget: &mut Budget) -> Result<()> {
    let pointer = |key: &str| {
        operation
            .str_at(&[key])
            .ok_or_else(|| Error::input(format!("the operation has no `{key}`")))
    };
    let value =
        operation.get("value").cloned().unwrap_or_else(|| Node::null().placed(operation.pos()));
    let (name, path) = (text_at(operation, &["op"]), pointer("path")?);
    let failed = || Error::input(format!("the test of `{path}` failed"));
    match name {
        "replace" if path.is_empty() => *root = value,
        "test" if path.is_empty() => (*root == value).then_some(()).ok_or_else(failed)?,
        "add" => Place::find(root, path)?.add(value, budget)?,
        "remove" => drop(Place::find(root, path)?.remove()?),
        "replace" => Place::find(root, path)?.replace(value, budget)?,
        "test" => (Place::find(root, path)?.get()? == value).then_some(()).ok_or_else(failed)?,
        "move" => {
            let moved = Place::find(root, pointer("from")?)?.remove()?;
            Place::find(root, path)?.add(moved, budget)?;
        }
        "copy" => {
            let copied = Place::find(root, pointer("from")?)?.get()?;
            Place::find(root, path)?.add(copied, budget)?;
        }
        _ => return Err(Error::input("`op` takes add, remove, replace, move, copy or test")),
    }
    Ok(())
}

/// A key or an index of a map or a list.
struct Place<'a> {
    parent: &'a mut Node,
    key: String,
    pointer: &'a str,
}

impl<'a> Place<'a> {
    fn find(root: &'a mut Node, pointer: &'a str) -> Result<Self> {
        let mut keys =
            pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let first = keys.next().ok_or_else(|| Error::input("a patch's path starts with `/`"))?;
        keys.try_fold(Self { parent: root, key: first, pointer }, |place, key| {
            let at = match place.parent.is_seq() {
                true => Some(place.index(0)?),
                false => place.parent.entries().position(|(name, _)| name == place.key),
            };
            let at = at.filter(|&at| child(place.parent, at).scalar().is_none());
            let at = at.ok_or_else(|| place.missing())?;
            Ok(Self { parent: child_mut(place.parent, at), key, pointer })
        })
    }

    fn missing(&self) -> Error {
        let error = Error::input(format!(
            "the object has no `{}` for the path `{}`",
            self.key, self.pointer
        ));
        let others = self.parent.entries().map(|(key, _)| key).filter(|key| *key != self.key);
        error.suggest(&self.key, others.take(100))
    }

    /// `room` is how far past the last item the index may point.
    fn index(&self, room: usize) -> Result<usize> {
        let length = (self.parent.items().len() + room) as i64;
        let index = self.key.parse::<i64>().ok().filter(|index| (-length..length).contains(index));
        index.map(|index| index.rem_euclid(length) as usize).ok_or_else(|| self.missing())
    }

    fn get(&self) -> Result<Node> {
        Ok(match self.parent.is_seq() {
            true => self.parent.items()[self.index(0)?].clone(),
            false => self.parent.get(&self.key).cloned().unwrap_or_default(),
        })
    }

    fn add(self, value: Node, budget: &mut Budget) -> Result<()> {
        if !self.parent.is_seq() {
            return self.replace(value, budget);
        }
        budget.spend(&value, self.pointer.matches('/').count())?;
        let at = if self.key == "-" { self.parent.items().len() } else { self.index(1)? };
        self.parent.edit_items(|items| items.insert(at, value));
        Ok(())
    }

    fn replace(self, value: Node, budget: &mut Budget) -> Result<()> {
        budget.spend(&value, self.pointer.matches('/').count())?;
        if self.parent.is_seq() {
            let at = self.index(0)?;
            self.parent.items_mut()[at] = value;
        } else {
            self.parent.set(&self.key, value);
        }
        Ok(())
    }

    fn remove(self) -> Result<Node> {
        let removed = match self.parent.is_seq() {
            true => {
                let at = self.index(0)?;
                self.parent.edit_items(|items| items.remove(at))
            }
            false => self.parent.remove(&self.key),
        };
        removed.ok_or_else(|| self.missing())
    }
}
