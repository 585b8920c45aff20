//! `unitsmith rollback`: returns an overlay to versions that it had, if that is safe.

use unitsmith_model::Result;
use unitsmith_ops::Direction;

use crate::app::App;
use crate::exit::Exit;
use crate::writing::Writing;

/// Return an overlay to the versions of a git revision or a published release, if that is safe
///
/// It is refused past a CRD's storage version, a migration, an upgrade of data, or a version that a component cannot leave downwards. Unless it exits 0, no file has changed.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The overlay that goes back
    overlay: String,
    /// What it goes back to: @GITREV, OVERLAY@GITREV, an artifact or oci://REFERENCE
    side: String,
    #[command(flatten)]
    writing: Writing,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _lock = args.writing.lock_workspace(app);
    let mut subject = String::new();
    let adoption = app.loader().and_then(|loader| {
        let side = loader.side(&args.side)?;
        subject = format!("Roll {} back to {side}", args.overlay);
        loader.adopt(&args.overlay, &side, &[], Direction::Rollback)
    });
    args.writing.adopt(app, adoption, &subject)
}
