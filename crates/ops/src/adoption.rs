//! An overlay takes the versions of another release: a promotion, or a rollback.
//!
//! Both are a bump whose versions come from a side and not from upstream. What they add to its review
//! is what only that side can tell: its waivers, and the content that its sources had.

use std::collections::BTreeSet;

use unitsmith_model::{
    Code, Error, Finding, Migration, Object, Release, Result, Severity, Unit, UnitSource, Version,
};
use unitsmith_review::text::quoted;
use unitsmith_review::{Review, sorted};
use unitsmith_upstream::KUBERNETES;
use unitsmith_workspace::{Bumper, Move, Pin, Previous};

use crate::{Loader, PlannedBump, Project, Side, VersionScope, VersionSet};

/// Why an overlay takes other versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// They have been tried elsewhere.
    Promotion,
    /// It has had them before.
    Rollback,
}

/// An adoption that has been worked out in memory.
pub struct Adoption {
    /// What it writes, with its reviews.
    pub bump: PlannedBump,
    /// The same bump as a request, to work out its commit.
    pub requests: Vec<(String, Option<Version>)>,
    /// The scope of that request.
    pub scope: VersionScope,
}

impl Loader {
    /// Gives `overlay` the versions of `from`: of the `named` units and those coupled to them, or of
    /// all. `@GITREV` stands for the overlay itself at that revision. Nothing is written.
    pub fn adopt(
        &self,
        overlay: &str,
        from: &Side,
        named: &[String],
        direction: Direction,
    ) -> Result<Adoption> {
        // An unknown overlay is reported before the other side is fetched.
        self.plan(overlay, None, None)?;
        let from = match from {
            Side::Every { revision } => {
                &Side::Overlay { name: overlay.into(), revision: revision.clone() }
            }
            side => side,
        };
        let mut model = self.load(from, None)?;
        model.name = from.to_string();
        let VersionSet { units: mut wanted, kubernetes, .. } = VersionSet::of(from, &model)?;
        if wanted.is_empty() {
            return Err(Error::environment(format!("`{from}` has no unit with a version"))
                .hint("name an overlay, a git revision or an artifact"));
        }
        wanted.extend(
            kubernetes
                .filter(|_| model.unit(KUBERNETES).is_none())
                .map(|version| (KUBERNETES.into(), version)),
        );

        let project = self.project(None)?;
        let moves = Bumper::new(&project.workspace, Some(overlay), false, &|_| Ok(Vec::new()))?
            .adoption(&wanted, named)?;
        let requests: Vec<_> =
            moves.iter().map(|step| (step.unit.clone(), Some(step.to.clone()))).collect();
        let scope =
            VersionScope { overlay: Some(overlay.into()), prereleases: false, is_exact: true };
        let (mut bump, changed) = project.bump_files(&requests, &scope)?;
        bump.moves = moves;
        if let Some((new, overlays)) = changed {
            let (before, after) =
                (project.workspace.plan(overlay, None)?.outline(), new.release(overlay)?);
            let is_moved = |unit: &&Unit| {
                before.unit(&unit.name).is_none_or(|old| old.version != unit.version)
            };
            let fetched = after.units.iter().filter(is_moved).flat_map(|unit| &unit.sources);
            bump.failures = changed_sources(
                &model.name,
                model.units.iter().flat_map(|unit| &unit.sources),
                fetched,
            );
            bump.reviews = project.bump_reviews(&new, &overlays)?;
            if bump.moves.is_empty() {
                bump.reviews.push(Review::between(&after, &after).titled(overlay));
            }
            let remarks = [
                new_pins(&project, overlay, &bump.moves),
                migrations(&project, &new, overlay)?,
                differences(&model, &after, named, direction),
            ];
            for review in &mut bump.reviews {
                let is_own = review.title == overlay;
                if is_own {
                    *review = review
                        .clone()
                        .with_findings(&after, foreign_migrations(&model, &before, &after));
                }
                adapt_review(review, &model, &after, direction);
                review.remarks.extend(remarks.iter().flatten().filter(|_| is_own).cloned());
            }
        }
        if !bump.failures.is_empty() {
            (bump.files, bump.reviews) = Default::default();
        }
        Ok(Adoption { bump, requests, scope })
    }
}

/// The crossings of migrations that `model` knows and the overlay does not: one that the overlay has
/// never enabled, or one that it has retired since.
fn foreign_migrations(model: &Release, before: &Release, after: &Release) -> Vec<Finding> {
    let finding = |migration: &Migration| {
        let (Migration { name, unit, crossing }, side) = (migration, &model.name);
        let [was, now] = [before, after].map(|release| release.unit(unit)?.version.as_ref());
        let finding = if migration.is_ahead_of(was) && migration.is_passed_at(now) {
            Finding::error(
                Code::MissingDependency,
                format!(
                    "`{unit}` crosses {crossing}, for which `{side}` has the migration `{name}`"
                ),
            )
            .hint(format!("enable `{name}` in this overlay too"))
        } else if migration.is_passed_at(was) && migration.is_ahead_of(now) {
            Finding::error(Code::MigrationUndone, format!("`{unit}` goes back below {crossing}, and the migration `{name}` of `{side}` has run"))
                .hint("undo its work first, or go forward")
        } else {
            return None;
        };
        Some(finding.in_unit(unit).about(name))
    };
    model
        .migrations
        .iter()
        .filter(|migration| !after.migrations.contains(migration))
        .filter_map(finding)
        .collect()
}

/// A version that followed the unit's own, or an expression, does so no longer.
fn new_pins(project: &Project, overlay: &str, moves: &[Move]) -> Vec<String> {
    let pins = project.workspace.pins();
    let is_new = |unit: &&String| {
        !pins.contains_key(&Pin { overlay: Some(overlay.into()), unit: unit.to_string() })
    };
    let units = quoted(moves.iter().map(|step| &step.unit).filter(is_new), 3);
    Vec::from_iter((!units.is_empty()).then(|| format!("This overlay now pins {units}: a later bump reaches it only with `promote`, or once the pin is removed.")))
}

/// An error for each source that is fetched with other content than `side` had, as after a tag was
/// moved. The same version would then not be the same release.
pub(crate) fn changed_sources<'a>(
    side: &str,
    known: impl Iterator<Item = &'a UnitSource>,
    fetched: impl Iterator<Item = &'a UnitSource>,
) -> Vec<Finding> {
    let place =
        |source: &'a UnitSource| (source.kind, &source.url, &source.reference, &source.path);
    let known: std::collections::BTreeMap<_, _> =
        known.map(|source| (place(source), source.digest)).collect();
    let changed: BTreeSet<_> = fetched
        .filter(|source| known.get(&place(source)).is_some_and(|digest| *digest != source.digest))
        .collect();
    let finding = |source: &UnitSource| {
        let reference = source
            .reference
            .as_ref()
            .map(|reference| format!(" at {reference}"))
            .unwrap_or_default();
        let message = format!("{}{reference} has other content now than in `{side}`", source.url);
        Finding::error(Code::BuildFailed, message)
            .hint("upstream has changed it; to take that content, use `bump`")
    };
    changed.into_iter().map(finding).collect()
}

/// The findings that are about what a cluster keeps from the newer release.
const STATE: [Code; 6] = [
    Code::CrdVersionRemoved,
    Code::CrdBreakingChange,
    Code::MigrationUndone,
    Code::DataVersionJump,
    Code::VersionDowngrade,
    Code::DestructivePrune,
];

/// Adapts a bump's review to an adoption. A rollback gets a remark on whether it is safe, and a
/// finding that `model` waives gets a hint that points at the waiver.
fn adapt_review(review: &mut Review, model: &Release, after: &Release, direction: Direction) {
    if direction == Direction::Rollback {
        // That versions go back is what was asked for. What cannot go back is an error.
        review.findings.retain(|finding| {
            finding.code != Code::VersionDowngrade || finding.severity == Severity::Error
        });
        let is_data = |finding: &&mut Finding| finding.code == Code::DataVersionJump;
        review
            .findings
            .iter_mut()
            .filter(is_data)
            .for_each(|finding| finding.severity = Severity::Error);
        review.findings = sorted(std::mem::take(&mut review.findings));
        let is_of_state =
            |finding: &&Finding| STATE.contains(&finding.code) && finding.severity > Severity::Note;
        let verdict = match review.findings.iter().find(is_of_state) {
            _ if review.findings.iter().any(|finding| finding.blocks(false)) => {
                "This rollback is not safe."
            }
            Some(finding) if finding.waived.is_some() => {
                "This rollback is safe only as far as its waivers are right."
            }
            Some(_) => "This rollback is safe only if no cluster relies on what its warnings name.",
            None => {
                "Between these two releases, no stored version, migration, data or component stands against this rollback."
            }
        };
        review.remarks = vec![verdict.into()];
    }
    for finding in review.findings.iter_mut().filter(|finding| finding.blocks(true)) {
        let version = finding.unit.as_ref().and_then(|unit| after.unit(unit)?.version.as_ref());
        let Some(waiver) = model.waivers.iter().find(|waiver| waiver.covers(finding, version))
        else {
            continue;
        };
        let place = waiver
            .pos
            .file()
            .filter(|file| !file.is_empty())
            .map(|_| format!(" at {}", waiver.pos))
            .unwrap_or_default();
        finding.hint = Some(format!(
            "`{}` waives this{place}, because \"{}\"; copy that waiver if it holds here too",
            model.name, waiver.because
        ));
    }
}

/// A remark for each migration that the upgrade from `old` to `new` runs.
fn migrations(old: &Project, new: &Project, overlay: &str) -> Result<Vec<String>> {
    let previous = Previous::from(&old.workspace.plan(overlay, None)?);
    let due = new
        .workspace
        .plan(overlay, Some(&previous))?
        .units
        .into_iter()
        .filter(|unit| unit.migration);
    Ok(due.map(|unit| format!("Its clusters will run the migration `{}`.", unit.name)).collect())
}

/// What the overlay still lacks of `model`, since only versions are taken.
fn differences(
    model: &Release,
    after: &Release,
    named: &[String],
    direction: Direction,
) -> Vec<String> {
    let (mut remarks, side) = (Vec::new(), &model.name);
    let lacking: Vec<_> = model
        .units
        .iter()
        .filter(|unit| !unit.migration && after.unit(&unit.name).is_none())
        .map(|unit| &unit.name)
        .collect();
    if named.is_empty() && !lacking.is_empty() {
        remarks.push(format!(
            "`{side}` also has {}, which this overlay does not enable.",
            quoted(lacking, 3)
        ));
    }
    if let Some((theirs, own)) = model
        .kubernetes
        .as_ref()
        .zip(after.kubernetes.as_ref())
        .filter(|(theirs, ours)| theirs != ours)
    {
        remarks.push(format!("Kubernetes stays at {own}; `{side}` has {theirs}."));
    }
    if direction == Direction::Rollback {
        let differs = |unit: &&Unit| {
            model
                .unit(&unit.name)
                .is_none_or(|old| Object::stream(&old.objects) != Object::stream(&unit.objects))
        };
        let edited: Vec<_> = after.units.iter().filter(differs).map(|unit| &unit.name).collect();
        remarks.push(match edited.is_empty() {
            true => format!("Its units have the objects that they had in `{side}`."),
            false => format!("Only versions go back: the objects of {} still differ from `{side}`, by other edits.", quoted(edited, 3)),
        });
    }
    remarks
}
