//! `unitsmith flatten`: copies a tree of kustomizations so that it builds with no network.

use std::path::PathBuf;

use unitsmith_model::{Error, Result};

use crate::app::App;
use crate::exit::Exit;
use crate::output::{count, say};

/// Copy a tree of kustomizations, with every remote resource made local
///
/// The rest is kept as it is, so that Flux can still apply its own patches and variables. Nothing
/// is written unless every folder of the copy builds, with no network, what it built before.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The top of the tree
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where the copy goes. An earlier copy there is replaced
    #[arg(long, value_name = "OUT")]
    out: PathBuf,
    /// Make the charts in `helmCharts` local too
    #[arg(long)]
    enable_helm: bool,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let (context, from) = (app.context()?, &app.current_folder);
    match unitsmith_ops::flatten(&context, from, &args.folder, &args.out, args.enable_helm) {
        Ok(flat) => {
            let (folders, sources) = (flat.folders, flat.sources.len());
            let (folders, sources) = (count(folders, "folder"), count(sources, "remote source"));
            say(format!("wrote {}: {folders}, {sources} made local", args.out.display()));
            Ok(Exit::Fine)
        }
        Err(errors) => {
            let exit = app.report(errors.iter().map(Error::finding));
            say("nothing was written");
            Ok(exit)
        }
    }
}
