//! `ValueAddTransformer`: puts one value, by default the folder's name, into fields or into paths.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use super::{BoxedTransformer, Transformer, namespace};
use crate::config::{Fields, Strictness, Text};
use crate::documents::first_document;
use crate::edit;
use crate::id::Gvk;
use crate::run::Run;
use crate::scope::Scope;
use crate::select::Selector;
use crate::set::ResourceSet;
use crate::specs::{Blank, FieldSpec};

struct ValueAdd {
    value: Text,
    targets: Vec<Target>,
}

struct Target {
    selector: Option<Selector>,
    field: FieldSpec,
    /// Counted from 1: the value becomes this part of the file path in the field. 0 sets the field.
    position: usize,
}

fn targets(f: &mut Fields) -> Result<Vec<Target>> {
    f.list("targets", |f| {
        let position = usize::try_from(f.integer("filePathPosition")?);
        let path = f
            .text("fieldPath")?
            .ok_or_else(|| Error::input("the target has no `fieldPath`").at(f.pos()))?;
        Ok(Target {
            selector: f.nested("selector", Selector::read)?,
            field: FieldSpec::new(Gvk::default(), &path, true),
            position: position
                .map_err(|_| Error::input("`filePathPosition` cannot be negative"))?,
        })
    })
}

pub(super) fn configure(run: &Run, scope: &Scope, f: &mut Fields) -> Result<BoxedTransformer> {
    let folder = scope.folder.path.file_name().unwrap_or_default().to_string_lossy();
    let given = f.word("value")?;
    let value = Some(given.trim()).filter(|value| !value.is_empty()).unwrap_or(&folder);
    let mut all = targets(f)?;
    if let Some(path) = f.text("targetFilePath")? {
        let file = first_document(run, &scope.folder.read(run, &path)?)?;
        all.extend(Fields::read(&file, Strictness::Plugin, targets)?);
    }
    if all.is_empty() {
        return Err(Error::input(
            "this transformer needs a target, in `targets` or in `targetFilePath`",
        ));
    }
    Ok(Box::new(ValueAdd {
        value: Text::new(value, &given.pos.through("ValueAddTransformer")),
        targets: all,
    }))
}

impl ValueAdd {
    fn add(&self, field: &mut Node, position: usize) -> Result<()> {
        let old = field.text().unwrap_or_default();
        let mut parts: Vec<_> =
            old.split('/').filter(|part| !part.is_empty() && position > 0).collect();
        parts.insert(position.saturating_sub(1).min(parts.len()), &self.value);
        let root = if old.starts_with('/') && position > 0 { "/" } else { "" };
        edit::overwrite(
            field,
            edit::untyped(&format!("{root}{}", parts.join("/")), &self.value.pos),
        )
    }
}

impl Transformer for ValueAdd {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        for Target { selector, field, position } in &self.targets {
            let slots = match selector {
                Some(selector) => selector.compile()?.targets(set)?,
                None => set.iter().map(|(slot, _)| slot).collect(),
            };
            for slot in slots {
                set.edit(slot, &run.schema, |resource| match &*field.path {
                    "metadata/namespace" => namespace::set_quietly(&self.value, resource),
                    _ => field.apply(resource, Blank::Scalar(&self.value.pos), &mut |node| {
                        self.add(node, *position)
                    }),
                })?;
            }
        }
        Ok(())
    }
}
