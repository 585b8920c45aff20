use unitsmith_model::{Code, Error, Finding, Release, Result, Version};
use unitsmith_ops::PlannedBump;
use unitsmith_review::Review;
use unitsmith_workspace::Move;

use super::outdated::Scope;
use crate::app::App;
use crate::exit::Exit;
use crate::output::{count, say};
use crate::reports::Reports;

/// Move units to other versions, with the units that they require, the lock and the snapshots
///
/// It prints the review of each overlay that changes. Unless it exits 0, no file has changed.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A unit without a version goes to its newest, and `UNIT@v1.12` to that minor's newest patch.
    /// With --overlay, `kubernetes` counts as a unit
    #[arg(value_name = "UNIT[@VERSION]", required = true, value_parser = request)]
    units: Vec<(String, Option<Version>)>,
    #[command(flatten)]
    scope: Scope,
    /// Print the review, and write nothing
    #[arg(long, short = 'n', conflicts_with_all = ["commit", "force"])]
    dry_run: bool,
    /// Write the bump even if its review has errors, so that a merge request can show them
    #[arg(long)]
    force: bool,
    /// Commit this bump of the versions, the lock and the snapshots, and no other change
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn request(text: &str) -> Result<(String, Option<Version>)> {
    match text.split_once('@') {
        Some((unit, version)) => Ok((unit.into(), Some(version.parse()?))),
        None => Ok((text.into(), None)),
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _turn = (!args.dry_run).then(|| app.take_turn());
    let write = |reviews| args.reports.write(app, "bump", reviews);
    let bump = match plan(app, &args) {
        Ok(bump) => bump,
        Err(error) => return write(Err(error)),
    };
    for Move { unit, from, to, because, .. } in &bump.moves {
        let because = because.as_ref().map(|it| format!(", as {it}")).unwrap_or_default();
        say(format!("{unit}: {from} → {to}{because}"));
    }
    let mut reviews = bump.reviews.clone();
    if reviews.is_empty() {
        reviews.push(Review::new("bump").with_findings(&Release::default(), bump.failures.clone()));
    }
    let blocked = app.exit(reviews.iter().flat_map(|review| &review.findings)) != Exit::Fine;
    let builds = bump.failures.is_empty();
    if args.dry_run || !builds || blocked && !args.force {
        let exit = write(Ok(reviews))?;
        say(match builds && !args.dry_run {
            true => "nothing was written: fix or waive the findings, or pass --force",
            false => "nothing was written",
        });
        if let Some(command) = way_out(&args.units, &bump) {
            say(format!("`{command}` finds the steps that upstream's rules allow"));
        }
        return Ok(exit);
    }

    let project = app.project()?;
    let change = || {
        let scope = args.scope.resolve(app)?;
        let commit = args.commit.then(|| project.bump_commit(&args.units, &scope)).transpose()?;
        project.write_together(&bump.files, |files| {
            write(Ok(reviews))?;
            commit.map_or(Ok(None), |commit| commit.make(project.folder(), files))
        })
    };
    let commit = change();
    let commit = commit.map_err(|error: Error| error.context("nothing was written"))?;
    say(match (bump.files.len(), commit) {
        (_, Some(made)) => format!("committed {} as {}", count(made.files, "file"), &made.id[..7]),
        (0, None) => "already up to date".into(),
        (files, None) => format!("wrote {}", count(files, "file")),
    });
    Ok(Exit::Fine)
}

/// The command that plans the same request, if a version rule is what stops the bump.
fn way_out(requests: &[(String, Option<Version>)], bump: &PlannedBump) -> Option<String> {
    let is_rule = |finding: &Finding| {
        matches!(finding.code, Code::VersionSkipped | Code::VersionSkew | Code::ProviderContract)
            && finding.blocks(false)
    };
    let review = bump.reviews.iter().find(|review| review.findings.iter().any(is_rule));
    let unnamed = || bump.failures.iter().any(is_rule).then_some("OVERLAY");
    let overlay = review.map(|review| review.title.as_str()).or_else(unnamed)?;
    let target = |(unit, version): &(String, Option<Version>)| match version {
        Some(version) => format!(" {unit}@{version}"),
        None => format!(" {unit}"),
    };
    Some(format!("unitsmith plan {overlay}{}", requests.iter().map(target).collect::<String>()))
}

fn plan(app: &App, args: &Args) -> Result<PlannedBump> {
    app.project()?.bump(&args.units, &args.scope.resolve(app)?)
}
