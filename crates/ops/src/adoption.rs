//! An overlay takes the versions of another release: a promotion, or a rollback.
//!
//! Both are a bump whose versions come from a side and not from upstream. What they add to its review
//! is what only that side can tell: its waivers, and the content that its sources had.

use std::collections::BTreeSet;

use unitsmith_model::{
    Code, Error, Finding, Object, Release, Result, Severity, UnitSource, Version,
};
use unitsmith_review::text::quoted;
use unitsmith_review::{Review, sorted};
use unitsmith_upstream::KUBERNETES;
use unitsmith_workspace::{Bumper, Previous};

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
            let after = new.release(overlay)?;
            bump.failures = changed_sources(&model.name, sources(&model), sources(&after));
            bump.reviews = project.bump_reviews(&new, &overlays)?;
            if bump.moves.is_empty() {
                bump.reviews.push(Review::between(&after, &after).titled(overlay));
            }
            for review in &mut bump.reviews {
                judge(review, &model, &after, direction);
            }
            let remarks = [
                migrations(&project, &new, overlay)?,
                differences(&model, &after, named, direction),
            ]
            .concat();
            if let Some(own) = bump.reviews.iter_mut().find(|review| review.title == overlay) {
                own.remarks.extend(remarks);
            }
        }
        if !bump.failures.is_empty() {
            (bump.files, bump.reviews) = Default::default();
        }
        Ok(Adoption { bump, requests, scope })
    }
}

fn sources(release: &Release) -> impl Iterator<Item = &UnitSource> {
    release.units.iter().flat_map(|unit| &unit.sources)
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

fn judge(review: &mut Review, model: &Release, after: &Release, direction: Direction) {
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
        review.remarks = vec![match review.findings.iter().any(|finding| finding.blocks(false)) {
            true => "This rollback is not safe.".into(),
            false => {
                "No stored version, migration, data or component stands against this rollback."
                    .into()
            }
        }];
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
        .filter(|(theirs, own)| theirs != own)
    {
        remarks.push(format!("Kubernetes stays at {own}; `{side}` has {theirs}."));
    }
    if direction == Direction::Rollback {
        let differs = |unit: &&unitsmith_model::Unit| {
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
