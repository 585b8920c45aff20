//! `unitsmith comment`: posts a review to the merge request of the running CI job.
//!
//! A job for a fork gets no token. That is only a warning, so that its pipeline still passes.

use std::path::PathBuf;

use unitsmith_model::{Error, Result};
use unitsmith_source::Commented;

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::output::say;

/// Post a review to the merge request that this CI job runs for, or update the one that is there
///
/// It works in GitLab CI and in GitHub Actions. A job without a token posts nothing, and passes.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Markdown, as `diff --report markdown=FILE` writes it
    file: PathBuf,
    /// Tells this comment from those of other workspaces in the same merge request
    #[arg(long, default_value = "review")]
    name: String,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let text = std::fs::read_to_string(&args.file).map_err(|cause| {
        Error::environment(format!("cannot read {}: {cause}", args.file.display()))
    })?;
    let Some(request) = environment::merge_request()? else {
        say("warning: no comment was posted, as this job has no UNITSMITH_COMMENT_TOKEN");
        return Ok(if app.global.strict { Exit::CouldNotRun } else { Exit::Fine });
    };
    let commented = request.comment(&app.context()?.fetcher, &args.name, &text);
    say(match commented.map_err(|error| error.context("cannot comment"))? {
        Commented::Created => "posted the comment",
        Commented::Updated => "updated the comment",
        Commented::Unchanged => "the comment is up to date",
    });
    Ok(Exit::Fine)
}
