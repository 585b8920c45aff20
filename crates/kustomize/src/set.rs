//! The objects of a level, in order, with an index by name.
//!
//! Transformers change objects through the set, which renews an object's identity after each edit.
//! The index also has former names, and is built only when a large set is first searched.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unitsmith_model::{Code, Error, Result};

use crate::id::Id;
use crate::resource::Resource;
use crate::schema::Schema;

/// Up to this many objects, a scan beats an index, and one thread beats several.
const SMALL: usize = 24;
const PARALLEL_BATCH: usize = 128;

/// An object's place in its set. It holds until [`ResourceSet::into_resources`].
pub(crate) type Slot = usize;

#[derive(Default, Clone)]
pub(crate) struct ResourceSet {
    /// A deleted object keeps its slot.
    slots: Vec<Resource>,
    index: OnceLock<Index>,
    /// An object has changed its identity since the last [check](Self::refuse_new_duplicates).
    renamed: bool,
}

/// Slots by the hash of each name that they have had, alone and with its namespace. Entries are
/// never removed, so a hit is only a candidate.
#[derive(Default, Clone)]
struct Index(FxHashMap<u64, Vec<u32>>);

impl Index {
    fn key(name: &str, namespace: Option<&str>) -> u64 {
        FxBuildHasher.hash_one((name, namespace))
    }

    fn add(&mut self, slot: Slot, resource: &Resource) {
        let first_namespace = resource.original().namespace;
        let namespace_now = resource.id.effective_namespace();
        for alias in resource.aliases() {
            // A selector takes name and namespace each from the original or the current identity.
            for within in [None, Some(alias.namespace), Some(first_namespace), Some(namespace_now)]
            {
                let slots = self.0.entry(Self::key(alias.name, within)).or_default();
                if slots.last() != Some(&(slot as u32)) {
                    slots.push(slot as u32);
                }
            }
        }
    }
}

impl std::ops::Index<Slot> for ResourceSet {
    type Output = Resource;

    fn index(&self, slot: Slot) -> &Resource {
        &self.slots[slot]
    }
}

impl ResourceSet {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, &Resource)> {
        self.slots.iter().enumerate().filter(|(_, resource)| !resource.is_deleted())
    }

    pub(crate) fn into_resources(mut self) -> Vec<Resource> {
        self.slots.retain(|resource| !resource.is_deleted());
        self.slots
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// The objects that pass `test`, in order. A `name` and an effective `namespace` that each of
    /// them has, or has had, spare a look at the others.
    pub(crate) fn find(
        &self,
        name: Option<&str>,
        namespace: Option<&str>,
        test: impl Fn(&Resource) -> bool,
    ) -> Vec<Slot> {
        let passes = |slot: &Slot| !self[*slot].is_deleted() && test(&self[*slot]);
        let Some(name) = name.filter(|_| self.slots.len() > SMALL) else {
            return (0..self.slots.len()).filter(passes).collect();
        };
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            self.iter().for_each(|(slot, resource)| index.add(slot, resource));
            index
        });
        let candidates = index.0.get(&Index::key(name, namespace)).into_iter().flatten();
        let mut found: Vec<_> = candidates.map(|&slot| slot as Slot).filter(passes).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The objects that have or had this very identity.
    pub(crate) fn find_id(&self, id: &Id) -> Vec<Slot> {
        self.find(Some(&id.name), Some(id.effective_namespace()), |resource| resource.was(id))
    }

    /// Adds an object. The caller checks for [duplicates](Self::refuse_duplicates) when all are in.
    pub(crate) fn push(&mut self, resource: Resource) {
        if let Some(index) = self.index.get_mut() {
            index.add(self.slots.len(), &resource);
        }
        self.slots.push(resource);
    }

    pub(crate) fn extend(&mut self, resources: Vec<Resource>) {
        self.index.take();
        if self.slots.is_empty() {
            self.slots = resources;
        } else {
            self.slots.extend(resources);
        }
    }

    /// Fails if two objects have one identity.
    pub(crate) fn refuse_duplicates(&self) -> Result<()> {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.slots.len(), FxBuildHasher);
        for (_, resource) in self.iter() {
            let id = &resource.id;
            let key = (&id.gvk, &id.name, id.effective_namespace());
            if let Some(first) = seen.insert(key, resource) {
                return Err(duplicate_error(first, resource));
            }
        }
        Ok(())
    }

    /// [`refuse_duplicates`](Self::refuse_duplicates), at no cost unless an edit could have made some.
    pub(crate) fn refuse_new_duplicates(&mut self) -> Result<()> {
        if std::mem::take(&mut self.renamed) { self.refuse_duplicates() } else { Ok(()) }
    }

    pub(crate) fn edit<T>(
        &mut self,
        slot: Slot,
        schema: &Schema,
        edit: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        let resource = &mut self.slots[slot];
        let result = edit(resource).map_err(|error| about(error, resource));
        if resource.renew_id(schema) {
            self.renamed = true;
            self.index.get_mut().into_iter().for_each(|index| index.add(slot, resource));
        }
        result
    }

    /// Edits every object, in parallel if there are many, and returns the results in order.
    pub(crate) fn edit_all<T: Send>(
        &mut self,
        schema: &Schema,
        edit: impl Fn(&mut Resource) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let one = |resource: &mut Resource| {
            (!resource.is_deleted()).then(|| {
                let result = edit(resource).map_err(|error| about(error, resource));
                (result, resource.renew_id(schema))
            })
        };
        let done: Vec<_> = if self.slots.len() > 2 * PARALLEL_BATCH {
            self.slots.par_iter_mut().with_min_len(PARALLEL_BATCH).map(one).collect()
        } else {
            self.slots.iter_mut().map(one).collect()
        };
        if done.iter().flatten().any(|(_, renamed)| *renamed) {
            self.renamed = true;
            self.index.take();
        }
        done.into_iter().flatten().map(|(result, _)| result).collect()
    }
}

fn about(error: Error, resource: &Resource) -> Error {
    let finding = error.at(resource.node.pos()).context(&resource.id).into_finding();
    finding.on(&resource.id.object_id()).into()
}

fn duplicate_error(first: &Resource, second: &Resource) -> Error {
    let message = if first.node.pos() == second.node.pos() {
        format!("{} is included twice", second.id)
    } else {
        format!("{} is defined twice; the other is at {}", second.id, first.node.pos())
    };
    let error = Error::input(message).code(Code::DuplicateObject).at(second.node.pos());
    error.into_finding().on(&second.id.object_id()).into()
}
