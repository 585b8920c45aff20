//! `unitsmith promote`: gives one overlay the versions that another has tried.

use unitsmith_model::Result;
use unitsmith_ops::Direction;

use crate::app::App;
use crate::exit::Exit;
use crate::writing::Writing;

/// Give an overlay the versions of another, with the lock and the snapshots, and review the upgrade
///
/// Its values, patches and waivers stay as they are. Unless it exits 0, no file has changed.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where the versions come from: an overlay, OVERLAY@GITREV, an artifact or oci://REFERENCE
    from: String,
    /// The overlay that pins them
    to: String,
    /// Only these units, and those that `requires` couples to them. `kubernetes` moves only if it is named
    #[arg(value_name = "UNIT")]
    units: Vec<String>,
    #[command(flatten)]
    writing: Writing,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _lock = args.writing.lock_workspace(app);
    let mut subject = String::new();
    let adoption = app.loader().and_then(|loader| {
        let from = loader.side(&args.from)?;
        subject = format!("Promote {from} to {}", args.to);
        loader.adopt(&args.to, &from, &args.units, Direction::Promotion)
    });
    args.writing.adopt(app, adoption, &subject)
}
