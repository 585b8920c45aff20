//! What happens to each object.
//!
//! This joins an object's fate, from the `delivery` crate, with its changed fields. An object whose
//! YAML stays the same is still listed if it moves, or is deleted and created anew.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use unitsmith_delivery::{Cause, Fate};
use unitsmith_model::ObjectId;

use super::fields::{Differ, FieldChange, Values};
use super::noise::{Folding, Noise};
use crate::index::Placed;
use crate::loss::loss;
use crate::upgrade::{Upgrade, is_moved, is_renamed};
use crate::workloads::restarts;

/// How a unit or an object differs between two releases. Reports list objects in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Only the old release has it. If it is an object, it is deleted.
    Removed,
    /// It leaves the release, but Flux will not prune it.
    Orphaned,
    /// Only the new release has it.
    Added,
    /// Both have it, and it differs, moves or is recreated.
    Changed,
    /// Both have it alike. Only units are listed so.
    Unchanged,
    /// It did not build on one of the sides.
    Unknown,
}

impl Action {
    /// The word that reports and JSON use, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Orphaned => "orphaned",
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
            Self::Unknown => "unknown",
        }
    }
}

/// An object's fate, in the words of a report.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outcome {
    /// As [`Fate::as_str`] names it.
    pub fate: String,
    /// The setting that decides it, unless it is a plain creation or update.
    pub because: Option<String>,
}

impl From<Fate> for Outcome {
    fn from(fate: Fate) -> Self {
        let refused = (fate == Fate::Refuse).then(|| "the API server refuses the update".into());
        Self {
            fate: fate.as_str().into(),
            because: fate.cause().map(|cause| cause.to_string()).or(refused),
        }
    }
}

/// How one object differs between two releases. `Field` is a change with real values, or masked.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectChange<Field = FieldChange> {
    /// The unit that has it in the new release, or else in the old.
    pub unit: String,
    /// Its identity in the new release, or else in the old.
    pub object: ObjectId,
    /// How the two releases differ in it.
    pub action: Action,
    /// What the cluster does about it.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Its running pods are replaced.
    pub restarts: bool,
    /// Its name under the old hash.
    pub renamed_from: Option<String>,
    /// The unit that had it.
    pub moved_from: Option<String>,
    /// An added object has one, with an empty path. A CRD is too long to be shown so.
    pub fields: Vec<Field>,
    /// How many changes of each kind are left out of `fields`.
    pub folded: BTreeMap<Noise, usize>,
}

impl ObjectChange {
    fn new(placed: &Placed, action: Action, fate: Fate) -> Self {
        let (unit, object) = (placed.unit.name.clone(), placed.id().clone());
        Self {
            unit,
            object,
            action,
            outcome: fate.into(),
            restarts: false,
            renamed_from: None,
            moved_from: None,
            fields: Vec::new(),
            folded: BTreeMap::new(),
        }
    }
}

impl<Field> ObjectChange<Field> {
    /// All that changes in it is folded.
    pub fn is_noise(&self) -> bool {
        self.action == Action::Changed
            && self.fields.is_empty()
            && self.moved_from.is_none()
            && self.outcome.because.is_none()
    }
}

/// By unit, action and identity. An object that differs only in random values is not among them.
pub(crate) fn objects(upgrade: &Upgrade) -> Vec<ObjectChange> {
    let renamed = upgrade.kept.iter().filter(|pair| is_renamed(pair));
    let renames: FxHashSet<_> =
        renamed.map(|pair| (pair.old.key.name, pair.new.key.name)).collect();
    let mut changes = Vec::new();
    for old in &upgrade.removed {
        let action = if old.fate.deletes() { Action::Removed } else { Action::Orphaned };
        changes.push(ObjectChange::new(&old.placed, action, old.fate));
    }
    for new in &upgrade.added {
        let values = Values::Whole([None, Some(new.placed.node().clone())]);
        let whole = FieldChange { path: String::new(), values, secret: false };
        let fields = if new.placed.object.is_crd() { Vec::new() } else { vec![whole] };
        changes.push(ObjectChange {
            fields,
            ..ObjectChange::new(&new.placed, Action::Added, new.fate)
        });
    }
    for pair in &upgrade.kept {
        // Every upgrade of a chart runs its hooks again.
        let is_routine =
            pair.fate == Fate::Recreate(Cause::HookRuns) && loss(pair.old.object).is_none();
        let is_news = is_moved(pair) || pair.fate.deletes() && !is_routine;
        if !pair.differs && !is_news {
            continue;
        }
        let mut differ =
            Differ::folding(Folding { is_crd: pair.new.object.is_crd(), renames: &renames });
        differ.compare("", Some(&pair.was), Some(pair.new.node()), false);
        if differ.changes.is_empty() && differ.folded.is_empty() && !is_news {
            continue;
        }
        differ.folded.extend((pair.varying > 0).then_some((Noise::Volatile, pair.varying)));
        changes.push(ObjectChange {
            restarts: restarts(pair) && !matches!(pair.fate, Fate::Prune(_)),
            renamed_from: is_renamed(pair).then(|| pair.old.key.name.into()),
            moved_from: is_moved(pair).then(|| pair.old.unit.name.clone()),
            fields: differ.changes,
            folded: differ.folded,
            ..ObjectChange::new(&pair.new, Action::Changed, pair.fate)
        });
    }
    changes.sort_by(|a, b| (&a.unit, a.action, &a.object).cmp(&(&b.unit, b.action, &b.object)));
    changes.chunk_by_mut(|a, b| a.unit == b.unit).for_each(fold_labels);
    changes
}

/// A label that changes alike on this many objects of a unit is shown on the first of them only.
const LEAST_RELABELLED: usize = 3;

fn fold_labels(unit: &mut [ObjectChange]) {
    let key = |field: &FieldChange| {
        field
            .path
            .starts_with("metadata.labels")
            .then(|| format!("{} {:?}", field.path, field.values))
    };
    let mut counts = FxHashMap::<_, usize>::default();
    for label in unit.iter().flat_map(|change| &change.fields).filter_map(key) {
        *counts.entry(label).or_default() += 1;
    }
    let mut shown = FxHashSet::default();
    for ObjectChange { fields, folded, .. } in unit {
        fields.retain(|field| {
            let is_repeat = key(field)
                .is_some_and(|label| counts[&label] >= LEAST_RELABELLED && !shown.insert(label));
            if is_repeat {
                *folded.entry(Noise::RepeatedLabel).or_default() += 1;
            }
            !is_repeat
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn pairs_hashed_names_and_folds_noise() {
        let side = |n: u8, hash: &str| {
            let labels = format!("app.kubernetes.io/version: v{n}, checksum/config: c0ffee{n}");
            let till = deployment("till", &labels, "till:1").replace(
                "name: main",
                &format!("name: main, envFrom: [{{configMapRef: {{name: c-{hash}}}}}]"),
            );
            release(
                &(object(
                    "v1",
                    "ConfigMap",
                    &format!("shop/c-{hash}"),
                    &format!("data: {{a: v{n}}}"),
                ) + &till
                    + &crd(&format!("description: d{n}"))),
            )
        };
        let (before, after) = (side(1, "bbbbbbbbbb"), side(2, "cccccccccc"));
        let [config, crd, till] = &objects(&Upgrade::new(&before, &after))[..] else {
            panic!("three objects change")
        };
        assert_eq!(
            (config.renamed_from.as_deref(), config.fields[0].path.as_str()),
            (Some("c-bbbbbbbbbb"), "data.a")
        );
        assert!(crd.is_noise() && till.is_noise());
        assert_eq!(
            Vec::from_iter(till.folded.keys()),
            [&Noise::VersionLabel, &Noise::Checksum, &Noise::HashedName]
        );
    }

    #[test]
    fn a_label_that_every_object_gains_is_shown_once() {
        let side = |team: &str| {
            let labelled = format!("metadata: {{labels: {{team: {team}}}, ");
            release(
                &["a", "b", "c"]
                    .map(|name| object("v1", "ConfigMap", name, ""))
                    .concat()
                    .replace("metadata: {", &labelled),
            )
        };
        let changes = objects(&Upgrade::new(&side("old"), &side("new")));
        assert_eq!(Vec::from_iter(changes.iter().map(ObjectChange::is_noise)), [false, true, true]);
    }

    #[test]
    fn masks_what_differs_between_two_renders() {
        let (before, mut after) =
            (release(&deployment("a", "", "a:1")), release(&deployment("a", "", "a:2")));
        let path = "spec template spec containers 0 image".split(' ').map(String::from).collect();
        after.units[0].objects[0].marks_mut().varying = vec![unitsmith_model::Varying::whole(path)];
        assert_eq!(objects(&Upgrade::new(&before, &after)), []);
    }
}
