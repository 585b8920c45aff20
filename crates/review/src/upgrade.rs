//! Two releases, with the fate of each object, as the rules and the diff read them.
//!
//! It adds two pairings to the `delivery` crate's fates. A generated ConfigMap or Secret is paired
//! across its change of hash, and a renamed workload with the one whose claim it takes over. To the
//! cluster, each of those is a deletion and a creation.

use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use unitsmith_delivery::Pair;
use unitsmith_delivery::{Fate, Fates, Outcome, OwnerOutcome, fates};
use unitsmith_model::kube::without_hash;
use unitsmith_model::{Finding, Release, Unit};

use crate::index::{Index, Key, Placed};
use crate::kube::pod_template;

/// An object of a unit that failed on the other side is in none of the lists: its fate is unknown.
/// Nor are the Flux objects that a workspace makes, which `owners` speaks for.
pub(crate) struct Upgrade<'a> {
    pub before: Index<'a>,
    pub after: Index<'a>,
    /// The objects on both sides, and each generated one under its old and its new hash.
    pub kept: Vec<Pair<'a>>,
    pub added: Vec<Outcome<'a>>,
    pub removed: Vec<Outcome<'a>>,
    /// The generated objects under their old hash.
    rehashed: Vec<Outcome<'a>>,
    /// The workloads that go on under another name, over the same volume.
    pub successors: Vec<Pair<'a>>,
    pub owners: Vec<OwnerOutcome<'a>>,
}

impl<'a> Upgrade<'a> {
    pub(crate) fn new(before: &'a Release, after: &'a Release) -> Self {
        let Fates { before, after, mut added, mut removed, mut kept, owners } =
            fates(before, after);
        kept.retain(|pair| !pair.old.is_definition && !pair.new.is_definition);
        added.retain(|new| !new.placed.is_definition);
        removed.retain(|old| !old.placed.is_definition);
        let mut generated: FxHashMap<_, _> =
            removed.iter().map(|old| unhashed(old.placed.key)).zip(0..).collect();
        let mut is_rehashed = vec![false; removed.len()];
        added.retain(|new| {
            let Some(at) = generated.remove(&unhashed(new.placed.key)) else { return true };
            is_rehashed[at] = true;
            kept.push(Pair { fate: new.fate, ..Pair::new(removed[at].placed, new.placed) });
            false
        });
        let mut is_rehashed = is_rehashed.into_iter();
        let rehashed = removed.extract_if(.., |_| is_rehashed.next() == Some(true)).collect();
        let successors = successors(&added, &removed);
        Self { before, after, kept, added, removed, rehashed, successors, owners }
    }

    /// The objects that differ, and that the cluster will have in their new form.
    pub(crate) fn updated(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.kept
            .iter()
            .filter(|pair| pair.differs && !matches!(pair.fate, Fate::Skip(_) | Fate::Create))
    }

    /// The faults that `find` sees in the new release, and did not in the old.
    pub(crate) fn introduced(&self, find: impl Fn(&Index<'a>) -> Vec<Finding>) -> Vec<Finding> {
        let mut findings = find(&self.after);
        if !findings.is_empty() {
            let olds = find(&self.before);
            let olds: FxHashSet<_> = olds.iter().map(|old| (&old.object, &old.subject)).collect();
            findings.retain(|new| {
                !olds.contains(&(&new.object, &new.subject))
                    && !self.before.is_unknown(new.unit.as_deref().unwrap_or_default())
            });
        }
        findings
    }

    /// Each unit that both sides have, old and new.
    pub(crate) fn units(&self) -> impl Iterator<Item = (&'a Unit, &'a Unit)> {
        self.after.release.units.iter().filter_map(|new| Some((self.before.unit(&new.name)?, new)))
    }

    /// The objects that leave the release, and are deleted.
    pub(crate) fn pruned(&self) -> impl Iterator<Item = &Placed<'a>> {
        let gone = self.removed.iter().chain(&self.rehashed);
        gone.filter(|old| old.fate.deletes()).map(|old| &old.placed)
    }

    /// Every object of the old release that has a fate, with that fate.
    pub(crate) fn olds(&self) -> impl Iterator<Item = Outcome<'a>> {
        let kept = self.kept.iter().map(|pair| Outcome { placed: pair.old, fate: pair.fate });
        kept.chain(self.removed.iter().copied())
    }
}

/// Pairs each added workload with a removed one whose claim it mounts.
fn successors<'a>(added: &[Outcome<'a>], removed: &[Outcome<'a>]) -> Vec<Pair<'a>> {
    let claims = |workload: Placed<'a>| {
        let volumes = pod_template(workload.object)
            .into_iter()
            .flat_map(|template| template.items_at(&["spec", "volumes"]));
        let names =
            volumes.filter_map(|volume| volume.str_at(&["persistentVolumeClaim", "claimName"]));
        names.map(move |name| ((workload.key.cluster, workload.key.namespace, name), workload))
    };
    let left: FxHashMap<_, _> = removed.iter().flat_map(|old| claims(old.placed)).collect();
    let successor = |new: &Outcome<'a>| {
        claims(new.placed).find_map(|(claim, new)| Some(Pair::new(*left.get(&claim)?, new)))
    };
    added.iter().filter_map(successor).collect()
}

/// It is a generated object, under its old and its new hash.
pub(crate) fn is_renamed(pair: &Pair) -> bool {
    pair.old.key.name != pair.new.key.name
}

/// It is in another unit than before.
pub(crate) fn is_moved(pair: &Pair) -> bool {
    pair.old.unit.name != pair.new.unit.name
}

/// It stays in its unit, whose `delivery` changes.
pub(crate) fn is_redelivered(pair: &Pair) -> bool {
    let [was, now] = [pair.old, pair.new].map(|side| side.unit.applier.helm_release().is_some());
    pair.old.unit.name == pair.new.unit.name && was != now
}

/// The key of a ConfigMap or Secret without the hash that kustomize appends to its name.
fn unhashed(key: Key<'_>) -> Key<'_> {
    Key { name: without_hash(key.group, key.kind, key.name).unwrap_or(key.name), ..key }
}
