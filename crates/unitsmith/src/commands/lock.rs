//! `unitsmith lock`: brings the lock up to date, or checks that it is.
//!
//! A branch that has moved is ordinary. A tag or a file whose content has changed under the same
//! name is a warning, and with `--strict` the lock is left as it was.

use unitsmith_model::Obstacle;
use unitsmith_model::{Error, Result};
use unitsmith_source::{LOCK_FILE, Lock, LockChange, LockMode};

use crate::app::App;
use crate::exit::Exit;
use crate::output::{count, say};

/// Fetch every overlay's remote sources, and pin their content in unitsmith.lock
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing; fail if the lock lacks a source, has one too many, or upstream has changed
    #[arg(long)]
    check: bool,
    /// Only add and remove entries: leave branches where they are, and refuse changed content
    #[arg(long, conflicts_with = "check")]
    keep: bool,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let _lock = (!args.check).then(|| app.lock_workspace());
    let project = app.project()?;
    let mode = match args {
        Args { check: true, .. } | Args { keep: true, .. } => LockMode::Verify,
        _ => LockMode::Update,
    };
    // A lock that a merge has broken is written anew, but not one from a later version.
    let old = match project.lock() {
        Ok(lock) => Some(lock.clone()),
        Err(error)
            if mode != LockMode::Update
                || error.finding().obstacle == Some(Obstacle::NewerFormat) =>
        {
            return Err(error);
        }
        Err(_) => None,
    };
    let new = project.relock(mode)?;
    if !new.failures.is_empty() {
        return Ok(app.report(&new.failures));
    }
    let workspace = &project.workspace;
    let before = old.clone().or_else(|| Lock::salvage(&**workspace.fs(), workspace.root()));
    let is_lost = before.is_none();
    if is_lost {
        say(format!("warning: {LOCK_FILE} cannot be read, so changed content cannot be told"));
    }
    let before = before.unwrap_or_default();
    let changes = before.changes(&new.lock);
    for change in &changes {
        say(match (change, args.check) {
            (LockChange::Added(entry), false) => format!("added {entry}"),
            (LockChange::Added(entry), true) if new.optional.contains(entry) => {
                format!("note: `unitsmith lock` would add {entry}, which the version rules read")
            }
            (LockChange::Added(entry), true) => format!("missing: {entry}"),
            (LockChange::Removed(entry), false) => format!("removed {entry}"),
            (LockChange::Removed(entry), true) => format!("unused: {entry}"),
            (LockChange::Changed(entry), _) if entry.commit.is_some() => format!("moved {entry}"),
            (LockChange::Changed(entry), _) => {
                format!("warning: the content of {entry} has changed under the same name")
            }
        });
    }
    let path = project.folder().join(LOCK_FILE);
    let is_swapped = |change: &LockChange| matches!(change, LockChange::Changed(entry) if entry.commit.is_none());
    let is_optional = |change: &LockChange| matches!(change, LockChange::Added(entry) if new.optional.contains(entry));
    if app.global.strict && (is_lost || changes.iter().any(is_swapped)) {
        return Err(Error::input(format!("{LOCK_FILE} is left as it was"))
            .hint("find out why the content changed, then lock without --strict"));
    } else if args.check && !changes.iter().all(is_optional) {
        return Err(
            Error::input(format!("{LOCK_FILE} is out of date")).hint("run `unitsmith lock`")
        );
    } else if !args.check {
        // With nothing to write, this still clears up after a run that was killed.
        let is_stale = old.as_ref() != Some(&new.lock) || !path.exists();
        let file = is_stale.then(|| (path, Some(new.lock.to_yaml())));
        project.write_together(file.as_slice(), |_| Ok(()))?;
    }
    app.report(&workspace.idle_units());
    say(format!("{LOCK_FILE} pins {}", count(new.lock.entries().len(), "source")));
    Ok(Exit::Fine)
}
