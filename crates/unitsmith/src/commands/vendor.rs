//! `unitsmith vendor`: copies the locked sources into a mirror on disk.
//!
//! Everything is rendered under the lock first, so the mirror gets the sources that are really
//! used.

use std::path::PathBuf;

use unitsmith_model::{Result, normalize};
use unitsmith_source::LockMode;

use crate::app::App;
use crate::exit::Exit;
use crate::output::{count, print, say};

/// Copy every locked source into a mirror, from which --offline builds with an empty cache
///
/// Prints the setting that serves the mirror.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The mirror's folder. What it holds already is kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let project = app.project()?;
    let used = project.relock(LockMode::Enforce)?;
    if !used.failures.is_empty() {
        return Ok(app.report(&used.failures));
    }
    let folder = normalize(&app.current_folder.join(&args.folder));
    let rules = project.renderer()?.sources().vendor(&used.lock, &folder)?;
    say(format!(
        "copied {} to {}",
        count(used.lock.entries().len(), "source"),
        args.folder.display()
    ));
    print(format!("UNITSMITH_MIRROR={}\n", Vec::from_iter(rules).join(",")))?;
    Ok(Exit::Fine)
}
