//! `unitsmith snapshot`: writes the snapshots that have changed, or prints how they differ.

use similar::TextDiff;
use unitsmith_model::{Error, Result};
use unitsmith_ops::SnapshotChange;

use crate::app::{App, Sharding};
use crate::exit::Exit;
use crate::output::{count, print, say};

/// Record each overlay's inventory, and each upgrade's, in snapshots/
///
/// It fails if a unit does not render. The rules of `check` are not run.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing; print the differences and fail if there are any
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    sharding: Sharding,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _lock = (!args.check).then(|| app.lock_workspace());
    args.sharding.apply(app);
    let project = app.project()?;
    let snapshots = project.snapshots()?;
    let exit =
        app.report(snapshots.findings.iter().filter(|finding| finding.blocks(app.global.strict)));
    if exit != Exit::Fine {
        return Ok(exit);
    }
    if !args.check {
        let file =
            |change: &SnapshotChange| (project.folder().join(&change.path), change.new.clone());
        project
            .write_together(&snapshots.changes.iter().map(file).collect::<Vec<_>>(), |_| Ok(()))?;
    }
    for change in &snapshots.changes {
        let name = &change.path;
        if args.check {
            let [old, new] =
                [&change.old, &change.new].map(|text| text.as_deref().unwrap_or_default());
            print(TextDiff::from_lines(old, new).unified_diff().header(name, name).to_string())?;
            say(format!("{name} is {}", if old.is_empty() { "missing" } else { "stale" }));
        } else {
            say(format!("{} {name}", if change.new.is_some() { "wrote" } else { "removed" }));
        }
    }
    if args.check && !snapshots.changes.is_empty() {
        return Err(Error::input("the snapshots are out of date")
            .hint("run `unitsmith snapshot`, and commit what it writes"));
    }
    say(format!("{} up to date", count(snapshots.count, "snapshot")));
    Ok(Exit::Fine)
}
