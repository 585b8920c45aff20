//! `unitsmith init`: writes the starter workspace, and its first snapshots.

use std::path::PathBuf;

use unitsmith_model::Result;
use unitsmith_ops::Project;

use crate::app::App;
use crate::exit::Exit;
use crate::output::{say, write_file};

/// Start a workspace that builds as it is
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to put it [default: the current folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let context = app.context()?;
    let parts: PathBuf = app.global.workspace.iter().chain(&args.folder).collect();
    let folder = if parts.as_os_str().is_empty() { ".".into() } else { parts };
    unitsmith_ops::init(&folder)?;
    for change in Project::open(&context, &folder)?.snapshots()?.changes {
        if let (None, Some(text)) = (&change.old, &change.new) {
            write_file(&app.destination(&folder.join(&change.path))?, text)?;
        }
    }
    say(format!("started a workspace in {}: run `unitsmith build` there", folder.display()));
    Ok(Exit::Fine)
}
