//! A bump as a whole: the new versions, with the lock, the snapshots and the review that follow.
//!
//! The edited files exist only in memory. A second [`Project`] is loaded from them, locked and
//! rendered, so the review is of exactly what would be written.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use unitsmith_model::{Code, Error, Finding, Release, Result, Severity, Version};
use unitsmith_review::{Review, sorted};
use unitsmith_source::{LOCK_FILE, LockMode, Sources};
use unitsmith_upstream::{Installed, installed};
use unitsmith_workspace::{Bumper, Move, Track};

use crate::diff::is_whole;
use crate::{Project, VersionScope};

/// A bump that has been worked out in memory.
#[derive(Debug)]
pub struct PlannedBump {
    /// Each version that changes, including those of units that had to follow a requested one.
    pub moves: Vec<Move>,
    /// What kept the new versions from being rendered. If there is any, the lists below are empty.
    pub failures: Vec<Finding>,
    /// The new text of each file that changes, or `None` to delete it. The versions come first, so
    /// that the same bump completes one that was cut short.
    pub files: Vec<(PathBuf, Option<String>)>,
    /// One for each overlay in which a version changes.
    pub reviews: Vec<Review>,
}

/// The project after a bump, and the overlays in which a version changes.
type Changed = (Project, Vec<String>);

/// The review of a change of versions. A state that upstream does not support is only a warning
/// for a cluster that is in it, but no bump leads into one.
pub(crate) fn review(sources: &Sources, before: Release, after: Release) -> Review {
    let (before, mut after) = crate::upgrades::render((before, after), &[]);
    crate::notes::attach(sources, &before, &mut after);
    let mut review = Review::between(&before, &after).titled(&after.name);
    let [olds, news] = [&before, &after].map(|side| {
        let all = installed(side);
        let breaches =
            all.iter().flat_map(|component| all.iter().flat_map(|other| component.breaches(other)));
        BTreeSet::from_iter(
            breaches.map(|breach| (breach.finding.code, breach.finding.unit, breach.ahead)),
        )
    });
    // A cluster that is far behind has to pass through such states to catch up, but only by moving
    // the component that lags.
    let worsened: BTreeSet<_> =
        news.difference(&olds).map(|(code, unit, _)| (*code, unit.clone())).collect();
    let standing: BTreeSet<_> = olds
        .into_iter()
        .map(|(code, unit, _)| (code, unit))
        .filter(|breach| !worsened.contains(breach))
        .collect();
    for finding in &mut review.findings {
        if matches!(finding.code, Code::VersionSkew | Code::ProviderContract)
            && !standing.contains(&(finding.code, finding.unit.clone()))
        {
            finding.severity = Severity::Error;
        }
    }
    review.findings = sorted(review.findings);
    review
}

impl Project {
    /// Works out and reviews the move of units to other versions. A request without a version is
    /// for the newest. Nothing is written.
    pub fn bump(
        &self,
        requests: &[(String, Option<Version>)],
        scope: &VersionScope,
    ) -> Result<PlannedBump> {
        let (mut planned, changed) = self.bump_files(requests, scope)?;
        let Some((new, overlays)) = changed else { return Ok(planned) };
        planned.reviews = self.bump_reviews(&new, &overlays)?;
        Ok(planned)
    }

    /// The review of each of `overlays`, from this project to `new`.
    pub(crate) fn bump_reviews(&self, new: &Project, overlays: &[String]) -> Result<Vec<Review>> {
        let old = self.with_mode(LockMode::Extend);
        let of_overlay = |overlay: &String| {
            let after = new.release(overlay)?;
            // The bump may be what repairs the overlay.
            Ok(match old.release(overlay).ok().filter(is_whole) {
                Some(before) => {
                    let skipped = self.skipped_versions(&before, &after)?;
                    review(new.renderer()?.sources(), before, after.clone())
                        .with_findings(&after, skipped)
                }
                None => Review::of(&after),
            })
        };
        overlays.par_iter().map(|overlay| of_overlay(overlay).map(Review::among_many)).collect()
    }

    /// The bump without its reviews; and, if it builds, the project after it and the overlays in
    /// which a version changes.
    pub(crate) fn bump_files(
        &self,
        requests: &[(String, Option<Version>)],
        scope: &VersionScope,
    ) -> Result<(PlannedBump, Option<Changed>)> {
        let list = |track: &Track| match scope.is_exact {
            true => Err(Error::input("only the versions of the other side may be taken")),
            false => self.versions(track),
        };
        let bump =
            Bumper::new(&self.workspace, scope.overlay.as_deref(), scope.prereleases, &list)?
                .bump(requests)?;
        let mut planned = PlannedBump {
            moves: bump.moves,
            failures: Vec::new(),
            files: Vec::new(),
            reviews: Vec::new(),
        };

        // Sources that the bump does not touch stay as they are locked.
        let new = self.with_files(bump.workspace.fs().clone())?.with_mode(LockMode::Extend);
        let relocked = new.relock(LockMode::Extend)?;
        if !relocked.failures.is_empty() {
            return Ok((PlannedBump { failures: relocked.failures, ..planned }, None));
        }
        // At a git revision, the workspace's root is not its folder on disk.
        let on_disk = |path: PathBuf| {
            self.folder().join(path.strip_prefix(self.workspace.root()).unwrap_or(&path))
        };
        planned
            .files
            .extend(bump.files.into_iter().map(|(path, text)| (on_disk(path), Some(text))));
        if self.lock()? != &relocked.lock {
            planned.files.push((self.folder().join(LOCK_FILE), Some(relocked.lock.to_yaml())));
        }
        let changes = new.snapshots()?.changes.into_iter();
        planned.files.extend(changes.map(|change| (self.folder().join(change.path), change.new)));

        Ok((planned, Some((new, bump.overlays))))
    }

    /// Each component that has to leave its minor from the newest patch, and does not, or that skips
    /// minors on its way to the next major. Only a list of upstream's versions tells, which no review has.
    fn skipped_versions(&self, before: &Release, after: &Release) -> Result<Vec<Finding>> {
        let (plan, news) = (self.workspace.plan(&before.name, None)?, installed(after));
        let skipped = |old: Installed| {
            let new = news.iter().find(|new| new.identity() == old.identity())?;
            let leaves = new.component.leaves_from_newest_patch()
                && new.version.series() > old.version.series();
            let track = plan.unit(&old.unit)?.track.as_ref().filter(|_| leaves)?;
            let is_patch = |version: &Version| {
                version.series() == old.version.series()
                    && *version > old.version
                    && !version.is_prerelease()
            };
            let patches = self.versions(track).ok()?.into_iter().filter(is_patch);
            let newest = patches.reduce(|best, patch| if patch > best { patch } else { best })?;
            let message = format!(
                "`{}` leaves its minor from {}, but may only from the newest patch, {newest}",
                old.unit, old.version
            );
            let finding = Finding::error(Code::VersionSkipped, message).about("patch");
            Some(finding.in_unit(&old.unit).at(&new.pos).hint("`unitsmith plan` finds the steps"))
        };
        let across_majors = |old: Installed| {
            let new = news.iter().find(|new| {
                new.identity() == old.identity() && new.version.major() > old.version.major()
            })?;
            let listed = self.versions(plan.unit(&old.unit)?.track.as_ref()?).ok()?;
            let minors = listed
                .iter()
                .filter(|version| version.is_ordered() && !version.is_prerelease())
                .map(Version::series);
            let between: BTreeSet<_> = minors
                .filter(|minor| old.version.series() < *minor && *minor < new.version.series())
                .collect();
            Some(old.skips(new, between.len()).filter(|_| old.jump(new).is_none())?.finding)
        };
        let olds = installed(before).into_iter();
        Ok(olds.clone().filter_map(skipped).chain(olds.filter_map(across_majors)).collect())
    }

    /// Plans and renders `overlay` as an install.
    pub(crate) fn release(&self, overlay: &str) -> Result<Release> {
        Ok(self.renderer()?.release(&self.workspace.plan(overlay, None)?))
    }
}
