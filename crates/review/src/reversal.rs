//! Whether a change could be taken back once a cluster has it.
//!
//! This looks only for what no later edit can undo, so it costs far less than a review of the way
//! back, which `rollback` makes.

use std::collections::BTreeSet;

use unitsmith_model::kube::quantity;
use unitsmith_model::{Code, Finding, Migration, Release, Severity, Version};
use unitsmith_upstream::KUBERNETES;

use crate::components;
use crate::diff::{Action, CrdChange, ImageChange, UnitChange};
use crate::kube::{at, text};
use crate::loss::loss;
use crate::rollout;
use crate::schema::crd_version;
use crate::stores::DataChange;
use crate::text::list;
use crate::upgrade::Upgrade;
use crate::workloads::Rollout;

/// The migrations that lie between the versions of `older` and those of `newer`.
pub(crate) fn crossed<'a>(
    older: &'a Release,
    newer: &'a Release,
) -> impl Iterator<Item = &'a Migration> {
    newer.migrations.iter().filter(move |migration| {
        let [was, now] = [older, newer].map(|side| side.unit(&migration.unit)?.version.as_ref());
        migration.is_ahead_of(was) && migration.is_passed_at(now)
    })
}

/// A sentence for the reviewer. None if the change moves no version, and nothing stands in the way.
pub(crate) fn remark(
    upgrade: &Upgrade,
    units: &[UnitChange],
    images: &[ImageChange],
    crds: &[CrdChange],
    findings: &[Finding],
) -> Option<String> {
    let obstacles = obstacles(upgrade, crds);
    let is_bump = !images.is_empty() || units.iter().any(|unit| unit.before != unit.after);
    let is_known = units.iter().all(|unit| unit.action != Action::Unknown);
    let refused = findings.iter().filter(|finding| finding.code == Code::ImmutableField);
    let refused = BTreeSet::from_iter(refused.filter_map(|finding| finding.object.as_ref()));
    let means = match refused.is_empty() {
        true => String::new(),
        false => format!(", by recreating {} again", list(refused, 1)),
    };
    match obstacles.is_empty() {
        true => {
            (is_bump && is_known).then(|| format!("Once applied, it could be rolled back{means}."))
        }
        false => Some(format!("It could not be rolled back: {}.", obstacles.join("; "))),
    }
}

/// A clause for each reason why the old release could not simply be applied again.
fn obstacles(upgrade: &Upgrade, crds: &[CrdChange]) -> Vec<String> {
    let (before, after) = (upgrade.before.release, upgrade.after.release);
    let stores_unknown_version = |pair: &&crate::upgrade::Pair| {
        let change = crds.iter().find(|crd| crd.name == pair.new.key.name);
        change
            .and_then(|crd| crd.storage.as_ref())
            .is_some_and(|(_, now)| crd_version(&pair.was, now).is_none())
    };
    let crds =
        upgrade.updated().filter(|pair| pair.new.object.is_crd()).filter(stores_unknown_version);
    let crds = list(crds.map(|pair| pair.new.key.name), 1);
    let mut obstacles = Vec::from_iter(
        (!crds.is_empty())
            .then(|| format!("the old release lacks the version in which {crds} will be stored")),
    );
    obstacles.extend(
        crossed(before, after)
            .map(|migration| format!("it runs the migration `{}`", migration.name)),
    );
    let data = Rollout::over_volumes(upgrade)
        .filter_map(|rollout| DataChange::of(&rollout).find(|change| !change.can_go_back));
    obstacles.extend(data.map(|change| {
        format!(
            "{} cannot open the data that {} leaves in `{}`",
            change.was, change.now, change.claim
        )
    }));
    let deleted =
        upgrade.olds().filter(|old| old.fate.deletes() && loss(old.placed.object).is_some());
    let deleted = list(deleted.map(|old| old.placed.id()), 1);
    obstacles.extend(
        (!deleted.is_empty()).then(|| format!("what is lost with {deleted} does not come back")),
    );
    let upgraded = upgrade.updated().filter(|pair| {
        let version = rollout::of(upgrade, pair).and_then(|machines| machines.version);
        version.is_some_and(|(_, was, now)| matches!([was, now].map(|text| text.parse::<Version>()), [Ok(was), Ok(now)] if was.series() < now.series()))
    });
    let upgraded = list(upgraded.map(|pair| pair.new.id()), 1);
    obstacles.extend(
        (!upgraded.is_empty())
            .then(|| format!("the Kubernetes of {upgraded} cannot go down a minor")),
    );
    let grown = upgrade.updated().filter(|pair| {
        let [was, now] = [&pair.was, pair.new.node()]
            .map(|claim| at(claim, "spec.resources.requests.storage").and_then(quantity));
        text(&pair.was, "kind") == "PersistentVolumeClaim" && was < now
    });
    obstacles.extend(grown.map(|pair| format!("{} cannot shrink again", pair.new.id())));
    let back = components::jumps(after, before)
        .into_iter()
        .filter(|jump| jump.code == Code::VersionDowngrade && jump.severity == Severity::Error);
    let units = list(
        back.filter_map(|jump| {
            jump.unit
                .map(|unit| format!("`{unit}`"))
                .or(jump.subject.filter(|subject| subject == KUBERNETES))
        }),
        2,
    );
    obstacles
        .extend((!units.is_empty()).then(|| format!("upstream supports no way down for {units}")));
    obstacles
}
