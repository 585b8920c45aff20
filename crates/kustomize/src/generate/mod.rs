//! Generators, and how what they make joins the objects that are there.
//!
//! A generated object is new, unless its `behavior` is `merge` or `replace`. It then takes the
//! place of the one object that has or had its name. As in kustomize, both a missing object and an
//! unexpected one are errors.

mod data;
mod hash;
mod helm;
mod iam;

use unitsmith_model::{Code, Error, Result};
use unitsmith_yaml::Node;

use crate::edit::{self, text_at};
use crate::provenance;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
pub(crate) use data::{DataGenerator, GeneratorOptions};
pub(crate) use hash::add_hashes;
pub(crate) use helm::{HelmChart, HelmGlobals};
pub(crate) use iam::service_account;

/// Adds what a generator has `made` to the set, as its `behavior` says.
pub(crate) fn absorb(
    run: &Run,
    set: &mut ResourceSet,
    made: Vec<Resource>,
    origin: Option<Node>,
) -> Result<()> {
    run.count_objects(made.len())?;
    for mut new in made {
        if let Some(origin) = &origin {
            provenance::set_origin(&mut new, origin)?;
        }
        let behavior = new.ledger.behavior.clone();
        let fault = |what: String| Error::input(format!("{} {what}", new.id)).at(new.node.pos());
        match (&set.find_id(&new.id)[..], matches!(&*behavior, "merge" | "replace")) {
            ([], false) => set.push(new),
            (&[slot], true) => set.edit(slot, &run.schema, |old| {
                *old = replacement_of(old, new, behavior == "merge");
                Ok(())
            })?,
            ([], true) => {
                return Err(fault(format!("does not exist, so there is nothing to {behavior}"))
                    .hint("check its name and namespace, or drop `behavior`"));
            }
            (&[slot], false) => {
                return Err(fault(format!("exists already, at {}", set[slot].node.pos()))
                    .code(Code::DuplicateObject)
                    .hint("a generator changes an existing object with `behavior: merge` or `replace`"));
            }
            _ => return Err(fault("is the name, now or formerly, of several objects".into())),
        }
    }
    Ok(())
}

/// `new` in the place of `old`: with its name, history, labels and annotations.
fn replacement_of(old: &Resource, mut new: Resource, keep_data: bool) -> Resource {
    let joined = |path: &[&str], new: &Node| {
        let pairs = [&old.node, new].map(|node| node.at(path).map_or(&[][..], Node::pairs));
        pairs.concat()
    };
    let origin = old.annotation(provenance::ORIGIN).filter(|_| keep_data).map(String::from);
    for field in ["labels", "annotations"] {
        let map = edit::string_map(&joined(&["metadata", field], &new.node));
        edit::set_metadata(&mut new.node, field, map);
    }
    if let Some(origin) = origin {
        new.annotate(provenance::ORIGIN, &origin, &Default::default());
    }
    for field in ["name", "namespace"] {
        let metadata = new.node.entry("metadata");
        match old
            .node
            .at(&["metadata", field])
            .filter(|_| !text_at(&old.node, &["metadata", field]).is_empty())
        {
            Some(value) => {
                let value = edit::untyped(value.text().unwrap_or_default(), value.pos());
                let value =
                    metadata.get(field).map_or(value.clone(), |own| edit::styled_as(value, own));
                metadata.set(field, value);
            }
            None => drop(metadata.remove(field)),
        }
    }
    for field in ["data", "binaryData"].into_iter().filter(|_| keep_data) {
        let map = edit::string_map(&joined(&[field], &new.node));
        new.node.remove(field);
        if !map.pairs().is_empty() {
            new.node.set(field, data::in_blocks(map));
        }
    }
    // As in kustomize, either generator can switch the hash off.
    let needs_hash = old.ledger.needs_hash && new.ledger.needs_hash;
    let ledger = crate::ledger::Ledger { needs_hash, ..old.ledger.clone() };
    Resource { node: new.node, ledger, ..old.clone() }
}
