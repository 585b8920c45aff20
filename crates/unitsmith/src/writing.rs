//! What `bump`, `promote`, `rollback` and `backport` share: their flags, and the way from a reviewed
//! change of versions to files and a commit. Unless it exits 0, nothing has changed.

use unitsmith_model::{Code, Error, Finding, Release, Result, Version};
use unitsmith_ops::{Adoption, BumpCommit, PlannedBump, Project};
use unitsmith_review::Review;
use unitsmith_upstream::KUBERNETES;
use unitsmith_workspace::Move;

use crate::app::App;
use crate::exit::Exit;
use crate::output::{count, say};
use crate::reports::Reports;

#[derive(clap::Args)]
pub(crate) struct Writing {
    /// Print the review, and write nothing
    #[arg(long, short = 'n', conflicts_with_all = ["commit", "force"])]
    dry_run: bool,
    /// Write it even if its review has errors, so that a merge request can show them
    #[arg(long)]
    force: bool,
    /// Commit this change of the versions, the lock and the snapshots, with the waivers that it needs
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    reports: Reports,
}

impl Writing {
    /// Keeps other runs from changing the workspace for as long as the result is held.
    pub(crate) fn lock_workspace(&self, app: &App) -> Option<std::fs::File> {
        (!self.dry_run).then(|| app.lock_workspace())?
    }

    /// Prints the reviews, or why there are none.
    pub(crate) fn report(&self, app: &App, reviews: Result<Vec<Review>>) -> Result<Exit> {
        self.reports.write(app, "bump", reviews)
    }

    /// If the change is not to be written, prints its reviews and says so. What does not build never is.
    pub(crate) fn refusal(
        &self,
        app: &App,
        reviews: &[Review],
        builds: bool,
    ) -> Result<Option<Exit>> {
        let is_blocked = app.exit(reviews.iter().flat_map(|review| &review.findings)) != Exit::Fine;
        if !self.dry_run && builds && (!is_blocked || self.force) {
            return Ok(None);
        }
        let exit = self.report(app, Ok(reviews.to_vec()))?;
        say(match builds && !self.dry_run {
            true => "nothing was written: fix or waive the findings, or pass --force",
            false => "nothing was written",
        });
        Ok(Some(exit))
    }

    /// Shows `bump` and writes it. `requests` are what it was asked, and `commit` works out its commit.
    pub(crate) fn conclude(
        &self,
        app: &App,
        bump: &PlannedBump,
        requests: &[(String, Option<Version>)],
        commit: impl FnOnce(&Project) -> Result<BumpCommit>,
    ) -> Result<Exit> {
        for Move { unit, from, to, because, .. } in &bump.moves {
            let because =
                because.as_ref().map(|reason| format!(", as {reason}")).unwrap_or_default();
            say(format!("{unit}: {from} → {to}{because}"));
        }
        let mut reviews = bump.reviews.clone();
        if reviews.is_empty() {
            if !bump.moves.is_empty() && bump.failures.is_empty() {
                say(
                    "warning: this reaches no overlay, as each pins the version or does not enable the unit",
                );
            }
            reviews.push(
                Review::new("bump").with_findings(&Release::default(), bump.failures.clone()),
            );
        }
        if let Some(exit) = self.refusal(app, &reviews, bump.failures.is_empty())? {
            if let Some(command) = plan_command(requests, bump) {
                say(format!("`{command}` finds the steps that upstream's rules allow"));
            }
            return Ok(exit);
        }

        let project = app.project()?;
        let change = || {
            let commit = self.commit.then(|| commit(&project)).transpose()?;
            project.write_together(&bump.files, |files| {
                self.report(app, Ok(reviews))?;
                commit.map_or(Ok(None), |commit| commit.make(project.folder(), files))
            })
        };
        let made = change().map_err(|error: Error| error.context("nothing was written"))?;
        say(match (bump.files.len(), made) {
            (_, Some(made)) => {
                format!("committed {} as {}", count(made.files, "file"), &made.id[..7])
            }
            (0, None) => "already up to date".into(),
            (files, None) => format!("wrote {}", count(files, "file")),
        });
        Ok(Exit::Fine)
    }

    /// [`conclude`](Self::conclude) for a promotion or a rollback, whose commit has this `subject`.
    pub(crate) fn adopt(
        &self,
        app: &App,
        adoption: Result<Adoption>,
        subject: &str,
    ) -> Result<Exit> {
        let Adoption { bump, requests, scope } = match adoption {
            Ok(adoption) => adoption,
            Err(error) => return self.report(app, Err(error)),
        };
        self.conclude(app, &bump, &requests, |project| {
            Ok(project
                .bump_commit(&bump, &requests, &scope)?
                .reviewed_as(&bump.moves)?
                .titled(subject))
        })
    }
}

/// The command that plans the same request, if a version rule is what stops the bump.
fn plan_command(requests: &[(String, Option<Version>)], bump: &PlannedBump) -> Option<String> {
    let is_rule = |finding: &Finding| {
        matches!(finding.code, Code::VersionSkipped | Code::VersionSkew | Code::ProviderContract)
            && finding.blocks(false)
    };
    let review = bump.reviews.iter().find(|review| review.findings.iter().any(is_rule));
    let unnamed = || bump.failures.iter().any(is_rule).then_some("OVERLAY");
    let overlay = review.map(|review| review.title.as_str()).or_else(unnamed)?;
    let target = |(unit, version): &(String, Option<Version>)| {
        // An overlay knows a definition only by the units that are made `from` it.
        let units = || {
            review.into_iter().flat_map(|review| &review.changes).flat_map(|changes| &changes.units)
        };
        let is_foreign =
            unit != KUBERNETES && review.is_some() && units().all(|change| change.name != *unit);
        let moved = units()
            .filter(|change| is_foreign && change.before != change.after)
            .map(|change| &change.name);
        let version = version.as_ref().map(|version| format!("@{version}")).unwrap_or_default();
        String::from_iter(
            moved.chain((!is_foreign).then_some(unit)).map(|name| format!(" {name}{version}")),
        )
    };
    Some(format!("unitsmith plan {overlay}{}", requests.iter().map(target).collect::<String>()))
}
