//! The tables that lead a review: units, images and CRDs.
//!
//! They answer what a reviewer asks first: which versions move, which programs change, and which
//! APIs come or go.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use unitsmith_delivery::{Cause, Fate, OwnerFate};
use unitsmith_model::{Image, ObjectId, Release, Unit};
use unitsmith_yaml::Node;

use super::fields::{Differ, FieldChange};
use super::objects::{Action, ObjectChange, Outcome};
use crate::kube::{is_true, join, text};
use crate::schema::{common_fields, crd_versions, properties};
use crate::upgrade::Upgrade;

/// How one unit differs between two releases. `Field` is a change with real values, or masked.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitChange<Field = FieldChange> {
    /// The name by which the two sides' units are paired.
    pub name: String,
    /// It counts as changed if its version, its settings or any of its objects does.
    pub action: Action,
    /// Its version on each side.
    pub before: Option<String>,
    /// Its version in the new release, if it has one there.
    pub after: Option<String>,
    /// The units that it waits for in the new release, or else in the old.
    pub depends_on: Vec<String>,
    /// Changes to its `dependsOn` and its Flux settings.
    pub settings: Vec<Field>,
    /// What becomes of its own Flux objects, if that is more than an update.
    pub flux_objects: Vec<(ObjectId, Outcome)>,
    /// Other sections of a report on many overlays have further objects of it.
    #[serde(skip)]
    pub has_more_objects: bool,
}

/// The images of one program in one unit.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageChange {
    /// The name of the unit that runs them.
    pub unit: String,
    /// The references that only the old side has.
    pub before: Vec<String>,
    /// The references that only the new side has.
    pub after: Vec<String>,
}

/// How the API of a CRD changes, if both sides have it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CrdChange {
    /// The unit that has it in the new release.
    pub unit: String,
    /// Its plural and its group, such as `clusters.cluster.x-k8s.io`.
    pub name: String,
    /// Versions that are newly served.
    pub versions_added: Vec<String>,
    /// Versions that are no longer served.
    pub versions_removed: Vec<String>,
    /// The old and the new storage version, if they differ.
    pub storage: Option<(String, String)>,
    /// In the versions that both sides serve.
    pub fields_added: BTreeSet<String>,
    /// The paths of the fields that those versions lose.
    pub fields_removed: BTreeSet<String>,
}

/// Every unit, changed or not: the new side's in their order, then those that are removed.
pub(crate) fn units(upgrade: &Upgrade, objects: &[ObjectChange]) -> Vec<UnitChange> {
    let touched: FxHashSet<_> =
        objects.iter().flat_map(|change| change.moved_from.iter().chain([&change.unit])).collect();
    let replaced = replaced_flux_objects(upgrade);
    let news = upgrade
        .after
        .release
        .units
        .iter()
        .map(|new| (new, upgrade.before.unit(&new.name), Some(new)));
    let gone =
        upgrade.before.release.units.iter().filter(|old| upgrade.after.unit(&old.name).is_none());
    let change = |(unit, old, new): (&Unit, Option<&Unit>, Option<&Unit>)| {
        let [before, after] = [old, new].map(|unit| Some(unit?.version.as_ref()?.to_string()));
        let mut differ = Differ::default();
        if let Some((old, new)) = old.zip(new) {
            let has_flux_objects = !old.definitions.is_empty() && !new.definitions.is_empty();
            let [was, now] = [(&upgrade.before, old), (&upgrade.after, new)]
                .map(|(side, unit)| settings(side.release, unit, has_flux_objects));
            differ.compare("", Some(&was), Some(&now), false);
        }
        let action = match (old, new) {
            _ if unit.is_untouched && unit.failed => Action::Unchanged,
            _ if upgrade.before.is_unknown(&unit.name) || upgrade.after.is_unknown(&unit.name) => {
                Action::Unknown
            }
            (None, _) => Action::Added,
            (_, None) => Action::Removed,
            _ if before != after || touched.contains(&unit.name) || !differ.changes.is_empty() => {
                Action::Changed
            }
            _ => Action::Unchanged,
        };
        UnitChange {
            name: unit.name.clone(),
            action,
            before,
            after,
            depends_on: unit.depends_on.clone(),
            settings: differ.changes,
            flux_objects: replaced.get(unit.name.as_str()).cloned().unwrap_or_default(),
            has_more_objects: false,
        }
    };
    news.chain(gone.map(|old| (old, Some(old), None))).map(change).collect()
}

/// For each unit that stays, the Kustomizations and HelmReleases that do not stay as they are.
fn replaced_flux_objects<'a>(
    upgrade: &Upgrade<'a>,
) -> FxHashMap<&'a str, Vec<(ObjectId, Outcome)>> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for owner in &upgrade.owners {
        let unit = owner.before.unit;
        let fate = match owner.fate {
            OwnerFate::Reinstalled(field) => Fate::Uninstall(Cause::Reinstall(field)),
            // A repository's Flux objects are among the objects of the diff.
            _ if unit.definitions.is_empty() || upgrade.after.unit(&unit.name).is_none() => {
                continue;
            }
            OwnerFate::Deleted => Fate::Prune(Cause::LeftKustomization),
            OwnerFate::Abandoned => Fate::Keep(Cause::PruneOff),
            _ => continue,
        };
        all.entry(unit.name.as_str())
            .or_default()
            .extend(owner.before.owner.id().map(|id| (id.clone(), fate.into())));
    }
    all
}

/// How a unit is applied, less what its objects show and less the values, which may be secret.
fn settings(release: &Release, unit: &Unit, with_flux_objects: bool) -> Node {
    let names: BTreeSet<_> = unit.depends_on.iter().map(String::as_str).collect();
    let mut settings = Node::map([("dependsOn", Node::seq(names.into_iter().map(Node::from)))]);
    let definitions = unit.definitions.iter().filter(|_| with_flux_objects);
    for (key, object) in ["flux", "helmSource", "helmRelease"].into_iter().zip(definitions) {
        let mut spec = object.node().get("spec").cloned().unwrap_or_default();
        ["path", "patches", "values", "postRenderers"]
            .iter()
            .for_each(|key| drop(spec.remove(key)));
        if let Some(variables) = spec.at_mut(&["postBuild", "substitute"]) {
            *variables = Node::seq(variables.entries().map(|(name, _)| name.into()));
        }
        if key == "flux" {
            // The release's own units are in the list above.
            let is_own = |entry: &Node| {
                entry.pairs().len() == 1
                    && text(entry, "name")
                        .strip_prefix(&release.flux.prefix)
                        .is_some_and(|name| unit.depends_on.iter().any(|own| own == name))
            };
            let others: Vec<_> = spec
                .items_at(&["dependsOn"])
                .iter()
                .filter(|entry| !is_own(entry))
                .cloned()
                .collect();
            spec.set("dependsOn", Node::seq(others));
            spec.set("name", format!("{}/{}", object.id().namespace, object.id().name));
            spec.set("protect", release.flux.protect);
        }
        settings.set(key, spec);
    }
    settings
}

pub(crate) fn images(upgrade: &Upgrade) -> Vec<ImageChange> {
    let changed = || upgrade.kept.iter().filter(|pair| pair.differs);
    let olds = changed()
        .map(|pair| (pair.new.unit, pair.old))
        .chain(upgrade.removed.iter().map(|old| (old.placed.unit, old.placed)));
    let news = changed()
        .map(|pair| pair.new)
        .chain(upgrade.added.iter().map(|new| new.placed))
        .map(|new| (new.unit, new));
    let mut sides = BTreeMap::<_, [BTreeSet<String>; 2]>::new();
    for (side, (unit, placed)) in olds.map(|old| (0, old)).chain(news.map(|new| (1, new))) {
        for image in placed.object.images().into_iter().filter_map(Node::as_str) {
            // By the last part of the name, so that a move to another registry is one row.
            let program = Image::parse(image).name.rsplit('/').next();
            sides.entry((&unit.name, program)).or_default()[side].insert(image.into());
        }
    }
    let change = |((unit, _), [was, now]): ((&String, _), [BTreeSet<_>; 2])| {
        (was != now).then(|| ImageChange {
            unit: unit.clone(),
            before: Vec::from_iter(&was - &now),
            after: Vec::from_iter(&now - &was),
        })
    };
    sides.into_iter().filter_map(change).collect()
}

pub(crate) fn crds(upgrade: &Upgrade) -> Vec<CrdChange> {
    let mut changes = Vec::new();
    for pair in upgrade.kept.iter().filter(|pair| pair.differs && pair.new.object.is_crd()) {
        let (was, now) = (&pair.was, pair.new.node());
        let with = |crd, flag| -> BTreeSet<String> {
            crd_versions(crd)
                .iter()
                .filter(|version| is_true(version, flag))
                .map(|version| text(version, "name").into())
                .collect()
        };
        let mut change = CrdChange {
            unit: pair.new.unit.name.clone(),
            name: pair.new.key.name.into(),
            versions_added: Vec::from_iter(&with(now, "served") - &with(was, "served")),
            versions_removed: Vec::from_iter(&with(was, "served") - &with(now, "served")),
            storage: with(was, "storage")
                .pop_first()
                .zip(with(now, "storage").pop_first())
                .filter(|(was, now)| was != now),
            fields_added: BTreeSet::new(),
            fields_removed: BTreeSet::new(),
        };
        for field in common_fields(was, now) {
            let [old, new] = [field.old, field.new]
                .map(|schema| properties(schema).map(|(name, _)| name).collect::<BTreeSet<_>>());
            change.fields_added.extend(new.difference(&old).map(|name| join(&field.path, name)));
            change.fields_removed.extend(old.difference(&new).map(|name| join(&field.path, name)));
        }
        let counts = [
            change.versions_added.len(),
            change.versions_removed.len(),
            change.fields_added.len(),
            change.fields_removed.len(),
        ];
        if change.storage.is_some() || counts != [0; 4] {
            changes.push(change);
        }
    }
    changes
}
