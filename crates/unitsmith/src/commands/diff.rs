//! `unitsmith diff`: reviews the change from one side to another.
//!
//! Without arguments, it compares the working tree with the point where the branch left the default
//! branch, as a merge request does.

use std::mem::ManuallyDrop;

use unitsmith_model::Result;
use unitsmith_ops::{BuildMode, Loader};
use unitsmith_report::Masked;
use unitsmith_review::Review;
use unitsmith_source::default_branch;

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
    /// The side that the cluster runs now [default: where this branch has left the default branch]
    #[arg(requires = "after")]
    before: Option<String>,
    /// The side that replaces it [default: the working tree]
    after: Option<String>,
    /// Review each commit between the two revisions by itself
    #[arg(long)]
    per_commit: bool,
    /// Build AFTER as an upgrade from BEFORE, with its migrations and its conditional `dependsOn`
    #[arg(long)]
    as_upgrade: bool,
    /// Ask the registries whether they have the images that are new
    #[arg(long)]
    verify_images: bool,
    /// In a Flux repository, also fetch and render the units that the change does not reach
    #[arg(long)]
    render_all: bool,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.sharding.apply(app);
    let opened = open(app, &args);
    let [before, after] = match &opened {
        Ok((_, names)) => names.clone(),
        Err(_) => [&args.before, &args.after].map(|side| side.clone().unwrap_or("@.".into())),
    };
    let question = || {
        let flags = [(args.as_upgrade, " --as-upgrade"), (args.per_commit, " --per-commit")];
        let flags: String =
            flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
        format!("diff {} {}{flags}", pinned(app, &before), pinned(app, &after))
    };
    // The process is about to end, so what the loader holds need not be freed.
    let opened = opened.map(|(loader, _)| ManuallyDrop::new(loader));
    let reviews = opened.and_then(|loader| reviews(app, &args, &loader, [&before, &after]));
    args.reports.write_shard(app, &after, question, reviews.map(Masked::new))
}

/// The loader, and the names of the two sides.
fn open(app: &App, args: &Args) -> Result<(Loader, [String; 2])> {
    let given: Vec<_> = args.before.iter().chain(&args.after).map(String::as_str).collect();
    let (loader, around) = args.sides.finding_flux(app, &given)?;
    let loader = args.sides.checked(loader)?.rendering_all(args.render_all);
    let loader = loader.verifying_images(args.verify_images);
    if let [before, after] = given[..] {
        return Ok((loader, [before, after].map(String::from)));
    } else if !loader.reads_flux() {
        app.project().map_err(|error| match error.finding().pos.file() {
            Some(_) => error,
            None => error.hint("run it in a workspace or a Flux repository, or name the two sides"),
        })?;
    }
    let folder = app.current_folder.join(app.global.workspace.clone().unwrap_or_default());
    let branch = default_branch(&folder)
        .map_err(|error| error.hint("name the two sides, as in `unitsmith diff @BRANCH @.`"))?;
    let after = around.unwrap_or("@.".into());
    Ok((loader, [format!("{}@{branch}...", after.trim_end_matches("@.")), after]))
}

fn reviews(
    app: &App,
    args: &Args,
    loader: &Loader,
    [before, after]: [&str; 2],
) -> Result<Vec<Review>> {
    let (before, after) = (loader.side(before)?, app.side(loader, Some(after))?);
    let built = if args.as_upgrade { BuildMode::AsUpgrade } else { BuildMode::Alone };
    if args.per_commit {
        return loader.diff_commits(&before, &after, built);
    }
    for unit in loader.migrations(&before, &after).iter().filter(|_| !args.as_upgrade) {
        say(format!("note: this upgrade also runs the migration `{unit}`; --as-upgrade shows it"));
    }
    loader.diff(&before, &after, built)
}
