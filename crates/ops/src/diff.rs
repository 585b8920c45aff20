//! Reviews of the change from one side to another: as a whole, or one commit at a time.
//!
//! Both sides are loaded, their units are aligned, and their changed charts are rendered as
//! upgrades. An overlay or a path whose files are broken is still reviewed, as a release without
//! units that has the error as a finding.

use std::collections::BTreeSet;

use rayon::prelude::*;
use unitsmith_model::{Code, Error, Fault, Finding, Release, Result};
use unitsmith_review::Review;
use unitsmith_source::{Revision, commits_between};
use unitsmith_workspace::Previous;

use crate::align::align;
use crate::{Loader, Side, upgrades};

/// How the second side of a comparison is built, if it is an overlay.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuildMode {
    /// As it would be installed.
    Alone,
    /// As an upgrade from the first side, with its migrations and its conditional order.
    AsUpgrade,
}

/// The reviews of a change, and whether its new side has no fault that keeps a unit from building.
pub(crate) struct Compared {
    pub(crate) reviews: Vec<Review>,
    pub(crate) builds: bool,
}

impl Loader {
    /// One review, or one for each overlay if both sides name every overlay.
    pub fn diff(&self, before: &Side, after: &Side, built: BuildMode) -> Result<Vec<Review>> {
        if [before, after].iter().any(|side| matches!(side, Side::Flux { .. })) {
            return Ok(self.diff_clusters(before, after)?.reviews);
        }
        let (Side::Every { revision: old }, Side::Every { revision: new }) = (before, after) else {
            let (before, after) =
                self.with_notes(&narrowed(after, before), self.pair(before, after, built)?);
            return Ok(vec![Review::between(&before, &after)]);
        };
        let now = self.project(new.as_deref())?;
        // In the change that adopts unitsmith, every overlay is new.
        let was = (old.as_ref().map_or(Ok(true), |old| now.exists_at(old))?)
            .then(|| self.project(old.as_deref()))
            .transpose()?;
        let olds = BTreeSet::from_iter(was.iter().flat_map(|project| project.own_overlays()));
        let news = BTreeSet::from_iter(now.overlays()?);
        for (project, overlays) in [&now].into_iter().chain(&was).zip([&news, &olds]) {
            project.warm(&Vec::from_iter(overlays.iter().copied()));
        }
        let review = |name: &str| {
            let side = |revision: &Option<_>| Side::Overlay {
                name: name.into(),
                revision: revision.clone(),
            };
            if !news.contains(name) {
                return Ok(Review::of_removed(name));
            } else if !olds.contains(name) {
                let release = self.verified(None, self.release(&side(new), None)?);
                return Ok(Review::of(&release).titled(format!("{name} (new overlay)")));
            }
            let (before, after) =
                self.with_notes(&side(new), self.pair(&side(old), &side(new), built)?);
            Ok(Review::between(&before, &after).titled(name))
        };
        Vec::from_iter(olds.union(&news).copied())
            .into_par_iter()
            .map(|name| review(name).map(Review::among_many))
            .collect()
    }

    /// Two sides, ready to be compared. `@GITREV` beside one overlay means that overlay.
    pub fn pair(
        &self,
        before: &Side,
        after: &Side,
        built: BuildMode,
    ) -> Result<(Release, Release)> {
        let (before, after) = (narrowed(before, after), narrowed(after, before));
        let (old, new) = if built == BuildMode::AsUpgrade {
            let old = self.release(&before, None)?;
            let previous = Previous::from(&old);
            (old, self.release(&after, Some(&previous))?)
        } else if self.reads_flux() {
            // The old side reuses each unit that is unchanged, with the new side's file names.
            let new = self.release(&after, None)?;
            let old = self.release(&before, None)?;
            self.with_orphans(&after, (old, new))
        } else {
            let (old, new) =
                rayon::join(|| self.release(&before, None), || self.release(&after, None));
            (old?, new?)
        };
        Ok(self.comparable((old, new)))
    }

    /// The two with their units aligned, and their changed charts rendered as upgrades.
    pub(crate) fn comparable(&self, (old, new): (Release, Release)) -> (Release, Release) {
        let (old, new) = upgrades::render(align(old, new), self.assumed());
        let new = self.verified(Some(&old), new);
        (old, new)
    }

    /// The migrations that an upgrade from `before` to `after` would run.
    pub fn migrations(&self, before: &Side, after: &Side) -> Vec<String> {
        let (before, after) = (narrowed(before, after), narrowed(after, before));
        let (Side::Overlay { .. }, Side::Overlay { name, revision }) = (&before, &after) else {
            return Vec::new();
        };
        let plan = self
            .previous(&before)
            .and_then(|previous| self.plan(name, revision.as_deref(), Some(&previous)));
        let units = plan.into_iter().flat_map(|plan| plan.units);
        units.filter(|unit| unit.migration).map(|unit| unit.name).collect()
    }

    /// A side whose files are broken is a release without units, which says why.
    pub(crate) fn release(&self, side: &Side, previous: Option<&Previous>) -> Result<Release> {
        let mut release = self.load(side, previous).or_else(|error| {
            if error.finding().fault == Fault::Environment {
                return Err(error);
            }
            let mut broken = Release::default();
            broken.findings.push(error.into_finding());
            Ok(broken)
        })?;
        release.name = side.to_string();
        Ok(release)
    }

    /// The reviews of each commit that `after` has and `before` lacks, and of the working tree if
    /// that is `after`. A commit is compared with the last one before it that builds.
    pub fn diff_commits(
        &self,
        before: &Side,
        after: &Side,
        built: BuildMode,
    ) -> Result<Vec<Review>> {
        let usage = || {
            Error::environment("a range of commits needs one overlay, or all, at two revisions")
                .hint("such as `@origin/main @HEAD`, or `edge@origin/main edge`")
        };
        let (overlay, base, head) = match (narrowed(before, after), narrowed(after, before)) {
            (Side::Every { revision: Some(base) }, Side::Every { revision }) => {
                (None, base, revision)
            }
            (
                Side::Overlay { name, revision: Some(base) },
                Side::Overlay { name: other, revision },
            ) if name == other => (Some(name), base, revision),
            (
                Side::Flux { folder, revision: Some(base), .. },
                Side::Flux { folder: other, revision, .. },
            ) if folder == other => (None, base, revision),
            _ => return Err(usage()),
        };
        let side = |revision: Option<&str>| match (&overlay, revision.map(String::from)) {
            (Some(name), revision) => Side::Overlay { name: name.clone(), revision },
            (None, revision) => match after.clone() {
                Side::Flux { folder, written, entry, .. } => {
                    Side::Flux { folder, written, revision, entry }
                }
                _ => Side::Every { revision },
            },
        };
        let folder = match after {
            Side::Flux { folder, .. } => folder.clone(),
            _ => self.project(None)?.folder().to_owned(),
        };
        let id = |revision| Revision::open(&folder, revision).map(|tree| tree.commit().to_string());
        let last = id(head.as_deref().unwrap_or("HEAD"))?;
        let commits = commits_between(&folder, &id(&base)?, &last)?;
        if commits.is_empty() && id(&base)? != last {
            return Err(Error::environment(format!(
                "`{after}` has no commit that `{before}` lacks"
            ))
            .hint("swap the two, or compare them as a whole"));
        }
        let mut baseline = commits.first().and_then(|first| first.parent.clone()).unwrap_or(last);
        let steps =
            commits.iter().map(|commit| (Some(commit.id.as_str()), commit.subject.as_str()));

        let (mut all, mut skipped) = (Vec::new(), false);
        for (commit, subject) in steps.chain(head.is_none().then_some((None, ""))) {
            let name =
                commit.map_or("the working tree".into(), |id| format!("commit {}", short(id)));
            let Compared { mut reviews, builds } =
                (self.step(&side(Some(&baseline)), &side(commit), built)).unwrap_or_else(|error| {
                    let reviews = vec![Review::failed(overlay.clone().unwrap_or_default(), error)];
                    Compared { reviews, builds: self.builds(&side(commit)) }
                });
            if reviews.iter().any(|review| !review.is_quiet()) {
                reviews.retain(|review| !review.is_quiet());
            } else if commit.is_none() && !all.is_empty() {
                break;
            } else {
                reviews.truncate(1);
                reviews.iter_mut().for_each(|review| review.title.clear());
            }
            for mut review in reviews {
                let mut title =
                    format!("{name}{}{subject}", if subject.is_empty() { "" } else { ": " });
                let is_one = overlay.is_some() || self.reads_flux() && !review.is_of_many;
                if !is_one && !review.title.is_empty() {
                    title += &format!(" ({})", review.title);
                }
                if skipped {
                    title += &format!(", against {}", short(&baseline));
                }
                for failure in
                    review.findings.iter_mut().filter(|finding| !builds && is_failure(finding))
                {
                    failure.message = format!("{name} does not build: {}", failure.message);
                }
                all.push(review.titled(title));
            }
            skipped = !builds;
            baseline = commit.filter(|_| builds).map_or(baseline, String::from);
        }
        if all.is_empty() {
            let same = side(Some(&baseline));
            return self.diff(&same, &same, BuildMode::Alone);
        }
        Ok(all)
    }

    /// The reviews of one commit of a range.
    fn step(&self, before: &Side, after: &Side, built: BuildMode) -> Result<Compared> {
        match after {
            Side::Flux { .. } => self.diff_clusters(before, after),
            _ => Ok(Compared {
                reviews: self.diff(before, after, built)?,
                builds: self.builds(after),
            }),
        }
    }

    /// The objects of every unit are known.
    fn builds(&self, side: &Side) -> bool {
        let Side::Every { revision } = side else {
            return self.load(side, None).is_ok_and(|release| is_whole(&release));
        };
        let one = |name: &&str| {
            self.builds(&Side::Overlay { name: name.to_string(), revision: revision.clone() })
        };
        self.project(revision.as_deref())
            .is_ok_and(|project| project.workspace.overlays().iter().all(one))
    }
}

/// Every unit has rendered, and nothing else has failed the build.
pub(crate) fn is_whole(release: &Release) -> bool {
    !release.has_failed_unit()
        && !release.findings.iter().any(|finding| finding.code == Code::BuildFailed)
}

fn is_failure(finding: &Finding) -> bool {
    matches!(finding.code, Code::BuildFailed | Code::DuplicateKey | Code::EmptyOutput)
        && finding.blocks(false)
}

fn short(commit: &str) -> &str {
    &commit[..7]
}

/// `side`, reduced to one overlay if it names them all and `other` names that one.
fn narrowed(side: &Side, other: &Side) -> Side {
    match (side, other) {
        (Side::Every { revision }, Side::Overlay { name, .. }) => {
            Side::Overlay { name: name.clone(), revision: revision.clone() }
        }
        _ => side.clone(),
    }
}
