//! Pairs the objects of two releases, and gives each its fate.
//!
//! The owners are settled first, by `transfer`, since an object may go with its owner whether or
//! not it changes. Then each pair is judged as an update. Last come the effects that span objects:
//! hooks that do not run, and deletions that follow a namespace or a CRD.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::kube::is_permanent_namespace;
use unitsmith_model::{Release, Role};
use unitsmith_yaml::Node;

use crate::comparable::{copy_fields, copy_varying, for_sure};
use crate::fate::{Cause, Fate, Refusal};
use crate::index::{Index, Key, Placed};
use crate::owners::PlacedOwner;
use crate::refusal;
use crate::transfer::{OwnerFate, OwnerOutcome, Transfer};

/// What an upgrade does. An object whose unit was not rendered on the other side has no outcome.
pub struct Fates<'a> {
    /// The objects of the release that the cluster runs.
    pub before: Index<'a>,
    /// The objects of the release that replaces it.
    pub after: Index<'a>,
    /// The objects that only the new release has.
    pub added: Vec<Outcome<'a>>,
    /// The objects that only the old release has.
    pub removed: Vec<Outcome<'a>>,
    /// The objects that both have, in the new release's order.
    pub kept: Vec<Pair<'a>>,
    /// Each Kustomization and HelmRelease of the old release.
    pub owners: Vec<OwnerOutcome<'a>>,
}

/// An object that only one release has.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    /// The object, in the release that has it.
    pub placed: Placed<'a>,
    /// What the upgrade does to it.
    pub fate: Fate,
}

/// An object that both releases have.
#[derive(Clone)]
pub struct Pair<'a> {
    /// The object in the old release.
    pub old: Placed<'a>,
    /// The object in the new release, where it may have another unit and owner.
    pub new: Placed<'a>,
    /// What the upgrade does to the running object.
    pub fate: Fate,
    /// The old tree, with the new tree's value in each field that differs between any two renders.
    /// Compare this with the new tree.
    pub was: Node,
    /// The trees differ, apart from such fields.
    pub differs: bool,
    /// How many such fields differ.
    pub varying: usize,
    /// Why the API server would refuse the update, if it is asked for one.
    pub refusals: Vec<Refusal>,
}

impl<'a> Pair<'a> {
    /// Compares two objects. The fate is that of a plain update.
    pub fn new(old: Placed<'a>, new: Placed<'a>) -> Self {
        let mut was = old.node().clone();
        let varying = copy_varying(&mut was, old.object, new.object);
        let differs = &was != new.node();
        let fate = if differs { Fate::Update } else { Fate::Unchanged };
        Self { old, new, fate, was, differs, varying, refusals: Vec::new() }
    }

    /// [`was`](Self::was), without the differences that may come to nothing in the cluster.
    pub fn was_for_sure(&self) -> Node {
        for_sure(&self.was, self.old.object, self.new.object)
    }

    /// Its applier would delete it and create it anew, were the update refused.
    pub fn is_forced(&self) -> bool {
        self.new.owner.forces(self.old.object, self.new.object)
    }
}

/// What Flux and Helm do to each object when `after` replaces `before`.
pub fn fates<'a>(before: &'a Release, after: &'a Release) -> Fates<'a> {
    let (before, after) = (Index::new(before), Index::new(after));
    let transfer = Transfer::new(&before, &after);
    let [olds, news] = [&before, &after].map(Copies::new);
    let is_upgrade: FxHashSet<_> = transfer
        .outcomes
        .iter()
        .filter(|(_, fate)| *fate == OwnerFate::Stays)
        .filter_map(|(successor, _)| *successor)
        .collect();
    let is_upgrade =
        |new: &Placed<'a>| transfer.news.of(new).is_some_and(|at| is_upgrade.contains(&at));

    let (mut kept, mut added, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    let mut paired = FxHashSet::default();
    for new in after.all.iter().chain(&after.definitions) {
        // Duplicates pair within their owner and in their order, so that a side equals itself.
        let is_free = |old: &&Placed<'a>| {
            transfer.has_same_owner(old, new) && !paired.contains(&address(old))
        };
        if let Some(old) = olds.get(new.key).find(is_free).or(olds.get(new.key).next()) {
            paired.insert(address(old));
            let mut pair = Pair::new(*old, *new);
            let crd = after.crd(new.key).first().or(before.crd(new.key).first());
            match transfer.interruption(old, new) {
                Some(fate) => pair.fate = fate,
                None => update(&mut pair, is_upgrade(new), crd),
            }
            kept.push(pair);
        } else if !before.is_unknown(&new.unit.name) {
            let skipped = new.owner.skips(new.object, false, is_upgrade(new));
            added.push(Outcome { placed: *new, fate: skipped.map_or(Fate::Create, Fate::Skip) });
        }
    }
    for old in
        before.all.iter().chain(&before.definitions).filter(|old| !paired.contains(&address(old)))
    {
        match news.get(old.key).next() {
            None => removed
                .extend(transfer.fate_if_dropped(old).map(|fate| Outcome { placed: *old, fate })),
            // One of two owners drops it, and may prune it from under the other.
            Some(new) => kept.extend(
                transfer.interruption(old, new).map(|fate| Pair { fate, ..Pair::new(*old, *new) }),
            ),
        }
    }
    let owners = transfer.into_outcomes();
    let mut fates = Fates { before, after, added, removed, kept, owners };
    fates.skip_idle_hooks();
    fates.cascade_deletions();
    fates
}

/// Settles the fate of an object that its owners leave in place.
fn update(pair: &mut Pair, is_upgrade: bool, crd: Option<&Placed>) {
    let new = pair.new;
    if let Some(cause) = new.owner.skips(new.object, true, is_upgrade) {
        pair.fate = if pair.differs { Fate::Skip(cause) } else { Fate::Unchanged };
    } else if is_transient(&new) && !is_transient(&pair.old) {
        pair.fate = Fate::Prune(Cause::HookSucceeds);
    } else if new.owner.replaces(new.object) {
        pair.fate = Fate::Recreate(Cause::HookRuns);
    } else if pair.differs && !is_transient(&new) {
        let was = pair.was_for_sure();
        pair.refusals = refusal::of_update(&was, &new, crd);
        pair.fate = match (pair.refusals.is_empty(), pair.is_forced()) {
            (true, _) if is_only_ignored(pair) => Fate::Skip(Cause::IgnoredFields),
            (true, _) => Fate::Update,
            (false, true) => Fate::Recreate(Cause::Force),
            (false, false) => Fate::Refuse,
        };
    } else if pair.differs {
        // Helm deleted the old hook once it had run, so there is nothing to update.
        pair.fate = Fate::Create;
    }
}

/// It is a hook that Helm deletes once it has run.
fn is_transient(placed: &Placed) -> bool {
    let policy = placed.object.annotation("helm.sh/hook-delete-policy").unwrap_or_default();
    placed.owner.is_helm()
        && placed.object.role() == Role::Hook
        && !placed.object.is_crd()
        && policy.contains("hook-succeeded")
}

fn is_only_ignored(pair: &Pair) -> bool {
    let mut was = pair.was.clone();
    copy_fields(&mut was, pair.new.node(), &pair.new.object.marks().ignored) > 0
        && &was == pair.new.node()
}

/// The fields of a HelmRelease whose change is an upgrade, even if its objects stay as they are.
const UPGRADING_FIELDS: [&str; 6] =
    ["chart", "chartRef", "values", "valuesFrom", "postRenderers", "commonMetadata"];

impl Fates<'_> {
    /// Whatever its applier does, an object goes with its namespace, and with its CRD.
    fn cascade_deletions(&mut self) {
        let deleted = self.removed.iter().filter(|old| old.fate.deletes());
        let deleted: FxHashSet<_> = deleted.map(|old| old.placed.key).collect();
        if deleted.is_empty() {
            return;
        }
        let cause = |key: Key| {
            let namespace =
                Key { group: "", kind: "Namespace", namespace: "", name: key.namespace, ..key };
            let can_go = !is_permanent_namespace(key.namespace);
            let is_undefined = self.before.crd(key).iter().any(|crd| deleted.contains(&crd.key));
            (can_go && deleted.contains(&namespace))
                .then_some(Cause::NamespaceDeleted)
                .or(is_undefined.then_some(Cause::CrdDeleted))
        };
        let removed = self.removed.iter_mut().map(|old| (old.placed.key, &mut old.fate));
        let kept = self.kept.iter_mut().map(|pair| (pair.old.key, &mut pair.fate));
        for (key, fate) in removed.chain(kept).filter(|(_, fate)| !fate.deletes()) {
            *fate = cause(key).map_or(*fate, Fate::Prune);
        }
    }

    /// Helm runs no hook unless something of its release changes.
    fn skip_idle_hooks(&mut self) {
        let is_hook = |pair: &Pair| pair.fate == Fate::Recreate(Cause::HookRuns);
        if !self.kept.iter().any(is_hook) {
            return;
        }
        let changed = self.kept.iter().filter(|pair| pair.differs).map(|pair| &pair.new);
        let moved = self.added.iter().chain(&self.removed).map(|outcome| &outcome.placed);
        let mut upgraded: FxHashSet<_> =
            changed.chain(moved).flat_map(|placed| placed.owner.id()).collect();
        for OwnerOutcome { before, after, .. } in &self.owners {
            let spec = |definition: Option<Placed<'_>>| {
                let field = |key| definition?.node().at(&["spec", key]).cloned();
                UPGRADING_FIELDS.map(field)
            };
            let is_changed = |after: &PlacedOwner| {
                before.unit.version != after.unit.version
                    || spec(before.definition) != spec(after.definition)
            };
            upgraded.extend(after.filter(is_changed).and_then(|after| after.owner.id()));
        }
        for pair in self.kept.iter_mut().filter(|pair| is_hook(pair)) {
            if pair.new.owner.id().is_some_and(|id| !upgraded.contains(id)) {
                pair.fate = Fate::Unchanged;
            }
        }
    }
}

/// A release's objects by their keys, with a workspace's own Flux objects among them.
struct Copies<'a, 'i> {
    index: &'i Index<'a>,
    definitions: FxHashMap<Key<'a>, &'i Placed<'a>>,
}

impl<'a, 'i> Copies<'a, 'i> {
    fn new(index: &'i Index<'a>) -> Self {
        Self {
            index,
            definitions: index.definitions.iter().map(|placed| (placed.key, placed)).collect(),
        }
    }

    fn get(&self, key: Key<'a>) -> impl Iterator<Item = &'i Placed<'a>> + use<'a, 'i> {
        self.index.get(key).iter().chain(self.definitions.get(&key).copied())
    }
}

/// Tells two copies of one object apart.
fn address(placed: &Placed) -> *const unitsmith_model::Object {
    placed.object
}
