use unitsmith_model::Result;
use unitsmith_ops::Built;
use unitsmith_report::Masked;
use unitsmith_review::Review;

use crate::app::{App, Sharding};
use crate::exit::Exit;
use crate::output::say;
use crate::reports::Reports;
use crate::sides::{Sides, pinned};

/// Show what changes between two releases, and what that will do to a running cluster
///
/// Differences alone exit 0. Findings that both sides have are counted, and not listed.
#[derive(clap::Args)]
#[command(after_help = crate::sides::HELP)]
pub(crate) struct Args {
    /// The side that the cluster runs now
    before: String,
    /// The side that replaces it
    after: String,
    /// Review each commit between the two revisions by itself
    #[arg(long)]
    per_commit: bool,
    /// Build AFTER as an upgrade from BEFORE, with its migrations and its conditional `dependsOn`
    #[arg(long)]
    as_upgrade: bool,
    /// Ask the registries whether they have the images that are new
    #[arg(long)]
    verify_images: bool,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.sharding.apply(app);
    let question = || {
        let flags = [(args.as_upgrade, " --as-upgrade"), (args.per_commit, " --per-commit")];
        let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("diff {} {}{flags}", pinned(app, &args.before), pinned(app, &args.after))
    };
    args.reports.write_shard(app, &args.after, question, reviews(app, &args).map(Masked::new))
}

fn reviews(app: &App, args: &Args) -> Result<Vec<Review>> {
    let loader = args.sides.loader(app)?.verifying_images(args.verify_images);
    let (before, after) = (loader.side(&args.before)?, app.side(&loader, Some(&args.after))?);
    let built = if args.as_upgrade { Built::AsUpgrade } else { Built::Alone };
    if args.per_commit {
        return loader.diff_commits(&before, &after, built);
    }
    for unit in loader.migrations(&before, &after).iter().filter(|_| !args.as_upgrade) {
        say(format!("note: this upgrade also runs the migration `{unit}`; --as-upgrade shows it"));
    }
    loader.diff(&before, &after, built)
}
