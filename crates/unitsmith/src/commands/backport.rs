//! `unitsmith backport`: repeats a bump on other branches.

use unitsmith_model::Result;

use crate::app::App;
use crate::exit::Exit;
use crate::output::say;
use crate::writing::Writing;

/// Repeat a commit's version changes on other branches, each with its own lock, snapshots and review
///
/// It makes one commit on each branch, with or without --commit, and pushes nothing. It needs no checkout, and leaves the working tree alone. Unless it exits 0, no branch has moved.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The commit to repeat
    #[arg(value_name = "REV")]
    revision: String,
    /// The branches that get it. One that only `origin` has is made here
    #[arg(long, value_name = "BRANCH", num_args = 1.., required = true)]
    onto: Vec<String>,
    #[command(flatten)]
    writing: Writing,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let revision = args
        .revision
        .strip_prefix('@')
        .filter(|rest| rest.starts_with(char::is_alphanumeric))
        .unwrap_or(&args.revision);
    let backport = match app.project().and_then(|project| project.backport(revision, &args.onto)) {
        Ok(backport) => backport,
        Err(error) => return args.writing.report(app, Err(error)),
    };
    for port in &backport.ports {
        port.lines.iter().for_each(|line| say(format!("{}: {line}", port.branch)));
    }
    let reviews: Vec<_> = backport.ports.iter().flat_map(|port| port.reviews.clone()).collect();
    if let Some(exit) =
        args.writing.refusal(app, &reviews, backport.ports.iter().all(|port| port.builds))?
    {
        return Ok(exit);
    }
    args.writing.report(app, Ok(reviews))?;
    let made = backport.commit().map_err(|error| error.context("nothing was written"))?;
    for branch in &args.onto {
        say(match made.iter().find(|(name, _)| name == branch) {
            Some((_, id)) => format!("committed {} on {branch}", &id[..7]),
            None => format!("{branch} is already up to date"),
        });
    }
    Ok(Exit::Fine)
}
