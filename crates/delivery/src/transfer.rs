//! What becomes of each owner in an upgrade, and so of an object that leaves it.
//!
//! An owner is itself an object of another, up to the root. So its fate follows from the same
//! rules as any object's, and is settled before those of its own objects.

use unitsmith_model::Role;

use crate::fate::{Cause, Fate, ReleaseField};
use crate::index::{Index, Placed};
use crate::owner::{Owner, reinstall};
use crate::owners::{Owners, PlacedOwner};

/// What an upgrade does to a Kustomization or a HelmRelease.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnerFate {
    /// It goes on reconciling the same objects, perhaps with new settings.
    Stays,
    /// It stays, but moves to another owner, and may be deleted on the way.
    Moves,
    /// It stays, and helm-controller uninstalls its release and installs it anew.
    Reinstalled(ReleaseField),
    /// It stays, and applies to another cluster from now on.
    Retargeted,
    /// It is pruned, and its own settings decide whether its objects go with it.
    Deleted,
    /// It leaves the release, and runs on in the cluster.
    Abandoned,
    /// It, or what applies it, was not rendered.
    Unknown,
}

/// An owner of the old release, and what becomes of it.
#[derive(Clone, Copy)]
pub struct OwnerOutcome<'a> {
    /// The owner in the old release.
    pub before: PlacedOwner<'a>,
    /// The same owner in the new release, if that has it.
    pub after: Option<PlacedOwner<'a>>,
    /// What the upgrade does to the owner itself.
    pub fate: OwnerFate,
}

/// The owners of both releases, paired.
pub(crate) struct Transfer<'a, 'i> {
    after: &'i Index<'a>,
    pub(crate) olds: Owners<'a>,
    pub(crate) news: Owners<'a>,
    /// For each of `olds`: the place of its successor among `news`, and its fate.
    pub(crate) outcomes: Vec<(Option<usize>, OwnerFate)>,
}

impl<'a, 'i> Transfer<'a, 'i> {
    pub(crate) fn new(before: &Index<'a>, after: &'i Index<'a>) -> Self {
        let (olds, news) = (Owners::new(before), Owners::new(after));
        let outcomes = olds.all.iter().map(|old| (news.same_as(old), OwnerFate::Unknown)).collect();
        let mut transfer = Self { after, olds, news, outcomes };
        // Parents first. A release's own order has that too, unless its units wait in a circle.
        let mut order = Vec::from_iter(0..transfer.olds.all.len());
        let parent = |at: &usize| transfer.olds.of(&transfer.olds.all[*at].definition?);
        order.sort_by_cached_key(|at| {
            std::iter::successors(Some(*at), parent).take(transfer.olds.all.len()).count()
        });
        for at in order {
            transfer.outcomes[at].1 = transfer.owner_fate(at);
        }
        transfer
    }

    fn owner_fate(&self, at: usize) -> OwnerFate {
        let old = &self.olds.all[at];
        let has_unknown_parent =
            old.unit.parent.as_ref().is_some_and(|parent| self.after.is_unknown(&parent.unit));
        let Some(new) = self.outcomes[at].0.map(|at| &self.news.all[at]) else {
            return match old.definition.map(|definition| self.fate_if_dropped(&definition)) {
                _ if self.after.is_unknown(&old.unit.name) || has_unknown_parent => {
                    OwnerFate::Unknown
                }
                Some(None) => OwnerFate::Unknown,
                Some(Some(Fate::Keep(_))) => OwnerFate::Abandoned,
                Some(Some(_)) | None => OwnerFate::Deleted,
            };
        };
        let definitions = old.definition.zip(new.definition);
        let is_at_risk =
            definitions.is_some_and(|(old, new)| self.interruption(&old, &new).is_some());
        match (old.owner, new.owner) {
            (Owner::Unstated, _) | (_, Owner::Unstated) => OwnerFate::Stays,
            _ if keeps_old_spec(new) && !is_at_risk => OwnerFate::Stays,
            _ if old.cluster != new.cluster => OwnerFate::Retargeted,
            (Owner::Helm(old), Owner::Helm(new)) if let Some(field) = reinstall(old, new) => {
                OwnerFate::Reinstalled(field)
            }
            _ if is_at_risk => OwnerFate::Moves,
            _ => OwnerFate::Stays,
        }
    }

    /// The owner of `old` in the new release, if that still has it, and its fate.
    pub(crate) fn owner_outcome(&self, old: &Placed<'a>) -> (Option<&PlacedOwner<'a>>, OwnerFate) {
        let (successor, fate) =
            self.olds.of(old).map_or((None, OwnerFate::Stays), |at| self.outcomes[at]);
        (successor.map(|at| &self.news.all[at]), fate)
    }

    pub(crate) fn has_same_owner(&self, old: &Placed<'a>, new: &Placed<'a>) -> bool {
        match (self.olds.of(old), self.news.of(new)) {
            (Some(old), Some(new)) => self.outcomes[old].0 == Some(new),
            // A workspace does not say who applies its root.
            _ => true,
        }
    }

    /// What becomes of `old` if its owner no longer has it. `None` if that is not known.
    pub(crate) fn fate_if_dropped(&self, old: &Placed<'a>) -> Option<Fate> {
        if self.after.is_unknown(&old.unit.name) {
            return None;
        }
        let (successor, fate) = self.owner_outcome(old);
        let current = successor.filter(|new| new.owner.id().is_some() && !keeps_old_spec(new));
        let current = current.map_or(old.owner, |new| new.owner);
        let is_too_late = || {
            current.drops(old.object) == Fate::Keep(Cause::PruneOff)
                && old.owner.drops(old.object).deletes()
                && !self.gets_spec_first(old)
        };
        let deleted = |cause| {
            old.owner
                .orphans()
                .map_or_else(|| old.owner.fate_on_deletion(old.object, cause), Fate::Keep)
        };
        Some(match fate {
            OwnerFate::Unknown => return None,
            OwnerFate::Stays if is_too_late() => Fate::Keep(Cause::PruneOffTooLate),
            OwnerFate::Stays => current.drops(old.object),
            OwnerFate::Moves => Some(current.drops(old.object))
                .filter(|fate| fate.deletes())
                .unwrap_or_else(|| deleted(Cause::OwnerMoves)),
            OwnerFate::Reinstalled(field) => {
                old.owner.fate_on_deletion(old.object, Cause::Reinstall(field))
            }
            OwnerFate::Retargeted => Fate::Keep(Cause::OtherCluster),
            OwnerFate::Deleted => deleted(Cause::OwnerDeleted),
            OwnerFate::Abandoned => {
                let definition = self.olds.of(old).and_then(|at| self.olds.all[at].definition);
                let fate = definition.and_then(|definition| self.fate_if_dropped(&definition));
                fate.filter(|fate| *fate == Fate::Keep(Cause::PruneOffTooLate))
                    .unwrap_or(Fate::Keep(Cause::OwnerStays))
            }
        })
    }

    /// How an object that both releases have comes to be deleted, if its owners see to that.
    pub(crate) fn interruption(&self, old: &Placed<'a>, new: &Placed<'a>) -> Option<Fate> {
        if self.has_same_owner(old, new) {
            let cause = match self.owner_outcome(old).1 {
                OwnerFate::Reinstalled(field) => Cause::Reinstall(field),
                OwnerFate::Moves if old.owner.orphans().is_none() => Cause::OwnerMoves,
                _ => {
                    return leaves_templates(old, new).then_some(Fate::Prune(Cause::LeftTemplates));
                }
            };
            return old
                .owner
                .fate_on_deletion(old.object, cause)
                .deletes()
                .then_some(Fate::Recreate(cause));
        }
        let is_still_there =
            self.after.get(new.key).iter().any(|copy| self.has_same_owner(old, copy));
        let may_go = |fate: &Fate| fate.deletes() || *fate == Fate::Keep(Cause::PruneOffTooLate);
        self.fate_if_dropped(old).filter(|fate| may_go(fate) && !is_still_there)?;
        let cause = match new.owner {
            _ if old.owner.is_helm() => Cause::LeftRelease,
            // Flux prunes by its labels, which only another Kustomization's apply replaces.
            Owner::Helm(_) => Cause::OldLabelsStay,
            // The operator prunes by labels of its own, and its `dependsOn` knows no revision.
            Owner::Operator(_) if matches!(old.owner, Owner::Operator(_)) => Cause::Race,
            _ if matches!(old.owner, Owner::Operator(_)) => Cause::OldLabelsStay,
            _ if new.is_only_created() => Cause::OldLabelsStay,
            _ if self.waits_for(old, new) => return None,
            _ => Cause::Race,
        };
        let comes_back = new.owner.skips(new.object, false, false).is_none();
        Some(if comes_back { Fate::Recreate(cause) } else { Fate::Prune(cause) })
    }

    /// The old owner of an object reconciles only after the new one has applied this revision.
    fn waits_for(&self, old: &Placed<'a>, new: &Placed<'a>) -> bool {
        let (Some(old_owner), OwnerFate::Stays) = self.owner_outcome(old) else { return false };
        let (Owner::Kustomization(settings), Some(new_owner)) = (old_owner.owner, new.owner.id())
        else {
            return self.after.ancestors(old_owner.unit).contains(new.unit.name.as_str());
        };
        let waited = match old.owner {
            Owner::Kustomization(old) => self.olds.awaited(old).contains(new_owner),
            _ => true,
        };
        self.news.awaited(settings).contains(new_owner)
            && (waited || self.gets_spec_first(old) && !keeps_old_spec(old_owner))
    }

    fn gets_spec_first(&self, old: &Placed<'a>) -> bool {
        self.olds.of(old).is_none_or(|at| self.olds.gets_spec_first(&self.olds.all[at]))
    }

    pub(crate) fn into_outcomes(self) -> Vec<OwnerOutcome<'a>> {
        let outcome =
            |(before, (successor, fate)): (&PlacedOwner<'a>, &(Option<usize>, _))| OwnerOutcome {
                before: *before,
                after: successor.map(|at| self.news.all[at]),
                fate: *fate,
            };
        self.olds.all.iter().zip(&self.outcomes).map(outcome).collect()
    }
}

/// Its own applier does not update it, so it keeps its old spec.
fn keeps_old_spec(owner: &PlacedOwner) -> bool {
    owner.definition.is_some_and(|definition| definition.is_only_created())
}

/// Helm applies hooks and `crds/` apart, and then deletes what the templates have lost.
fn leaves_templates(old: &Placed, new: &Placed) -> bool {
    let is_apart = matches!(new.object.role(), Role::Hook | Role::CrdFolder);
    old.owner.is_helm() && is_apart && old.owner.drops(old.object).deletes()
}
