//! Which Kustomization is sure to act on a new revision before another.
//!
//! A new revision wakes every Kustomization of its source at once. Only `dependsOn` holds one back
//! until another has applied that revision, and only if the two read the same source.

use rustc_hash::FxHashSet;
use unitsmith_model::{KustomizationSettings, ObjectId};

use crate::owner::Owner;
use crate::owners::{Owners, PlacedOwner};

impl<'a> Owners<'a> {
    /// The Kustomizations that `settings` waits for at each revision, directly or not. One that is
    /// not in the release is taken to read the same source.
    pub(crate) fn awaited(&self, settings: &'a KustomizationSettings) -> FxHashSet<&'a ObjectId> {
        let (mut found, mut pending) = (FxHashSet::default(), vec![settings]);
        while let Some(each) = pending.pop() {
            for id in &each.waits_for {
                match self.get(id).map(|placed_owner| placed_owner.owner) {
                    Some(Owner::Kustomization(other)) if other.source != settings.source => {}
                    Some(Owner::Kustomization(other)) if found.insert(id) => pending.push(other),
                    _ => drop(found.insert(id)),
                }
            }
        }
        found
    }

    /// The owner gets its new spec before it acts on the revision that has that spec. Otherwise it
    /// may act on the revision once with its old one.
    pub(crate) fn gets_spec_first(&self, placed_owner: &PlacedOwner<'a>) -> bool {
        let (Owner::Kustomization(settings), Some(definition)) =
            (placed_owner.owner, placed_owner.definition)
        else {
            return true;
        };
        let awaited = self.awaited(settings);
        match definition.owner {
            Owner::Kustomization(parent) => {
                parent.source != settings.source || awaited.contains(&parent.id)
            }
            // The release does not hold the root, so a dependency outside it is taken for that.
            Owner::Root | Owner::Unstated => awaited.iter().any(|id| self.get(id).is_none()),
            Owner::Helm(_) | Owner::Operator(_) => true,
        }
    }
}
