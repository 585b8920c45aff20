//! `unitsmith bump`: moves units to versions that upstream has.

use unitsmith_model::{Result, Version};

use super::outdated::Scope;
use crate::app::App;
use crate::exit::Exit;
use crate::writing::Writing;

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
    #[command(flatten)]
    writing: Writing,
}

pub(super) fn request(text: &str) -> Result<(String, Option<Version>)> {
    match text.split_once('@') {
        Some((unit, version)) => Ok((unit.into(), Some(version.parse()?))),
        None => Ok((text.into(), None)),
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _lock = args.writing.lock_workspace(app);
    let planned = args
        .scope
        .resolve(app)
        .and_then(|scope| Ok((app.project()?.bump(&args.units, &scope)?, scope)));
    match planned {
        Ok((bump, scope)) => args.writing.conclude(app, &bump, &args.units, |project| {
            project.bump_commit(&bump, &args.units, &scope)
        }),
        Err(error) => args.writing.report(app, Err(error)),
    }
}
