//! The Kustomizations and HelmReleases of a release, each with the object that defines it.
//!
//! Owners are kept in one list, and referred to by their place in it. `transfer` pairs the lists of
//! two releases, and `order` follows `dependsOn` through one.

use rustc_hash::FxHashMap;
use unitsmith_model::kube::is_flux_toolkit;
use unitsmith_model::{ClusterId, ObjectId, Unit};

use crate::index::{Index, Placed};
use crate::owner::Owner;

/// An owner in its unit.
#[derive(Clone, Copy)]
pub struct PlacedOwner<'a> {
    /// The applier, with its settings.
    pub owner: Owner<'a>,
    /// The unit whose objects or HelmRelease it applies.
    pub unit: &'a Unit,
    /// The cluster that it applies to.
    pub cluster: &'a ClusterId,
    /// The Kustomization or HelmRelease as an object, unless nothing in the release applies it.
    pub definition: Option<Placed<'a>>,
}

pub(crate) struct Owners<'a> {
    /// In the release's order. A unit's carrier comes before its HelmRelease.
    pub(crate) all: Vec<PlacedOwner<'a>>,
    by_id: FxHashMap<&'a ObjectId, usize>,
    by_unit: FxHashMap<&'a str, usize>,
}

impl<'a> Owners<'a> {
    pub(crate) fn new(index: &Index<'a>) -> Self {
        let flux_objects = index.all.iter().chain(&index.definitions).filter(|placed| {
            let group = placed.key.group;
            is_flux_toolkit(group) || group == "fluxcd.controlplane.io"
        });
        let defined: FxHashMap<_, _> = flux_objects
            .map(|placed| ((placed.unit.name.as_str(), placed.id()), *placed))
            .collect();
        let (mut all, mut by_unit) = (Vec::new(), FxHashMap::default());
        for unit in &index.release.units {
            let mut add_owner = |owner: Owner<'a>, cluster| {
                let place = match &unit.parent {
                    Some(parent) => Some((parent.unit.as_str(), &parent.object)),
                    None => owner
                        .id()
                        .filter(|_| !unit.definitions.is_empty())
                        .map(|id| (unit.name.as_str(), id)),
                };
                all.push(PlacedOwner {
                    owner,
                    unit,
                    cluster,
                    definition: place.and_then(|place| defined.get(&place).copied()),
                });
            };
            if let Some(carrier) =
                unit.applier.helm_release().and_then(|release| release.carrier.as_ref())
            {
                add_owner(Owner::Kustomization(&carrier.settings), &carrier.cluster);
            }
            add_owner(Owner::of_applier(&unit.applier), &unit.cluster);
            by_unit.insert(unit.name.as_str(), all.len() - 1);
        }
        let ids = all
            .iter()
            .enumerate()
            .filter_map(|(at, placed_owner)| Some((placed_owner.owner.id()?, at)));
        Self { by_id: ids.collect(), by_unit, all }
    }

    pub(crate) fn get(&self, id: &ObjectId) -> Option<&PlacedOwner<'a>> {
        self.by_id.get(id).map(|at| &self.all[*at])
    }

    /// The place in `all` of the owner of one of this release's objects. The root has none.
    pub(crate) fn of(&self, placed: &Placed<'a>) -> Option<usize> {
        match placed.owner {
            Owner::Root => None,
            Owner::Unstated => self.by_unit.get(placed.unit.name.as_str()).copied(),
            owner => self.by_id.get(owner.id()?).copied(),
        }
    }

    /// The place of the owner that is the same as `other`, of another release. Flux goes by the
    /// namespace and the name; where a release does not state those, the unit's name stands in.
    pub(crate) fn same_as(&self, other: &PlacedOwner<'a>) -> Option<usize> {
        let namesake = self.by_unit.get(other.unit.name.as_str()).copied();
        match other.owner.id() {
            Some(id) => self
                .by_id
                .get(id)
                .copied()
                .or(namesake.filter(|at| self.all[*at].owner.id().is_none())),
            None => namesake,
        }
    }
}
