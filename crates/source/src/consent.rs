//! Which sources on this machine's disk may be read.
//!
//! A merge request writes the URLs, and the review shows what they hold. So a `file://` URL reaches
//! only the repository's own files, and the folders that the operator has named.

use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Obstacle, Result};

use crate::Url;

/// Passes any URL that is not on disk. `folders` are the real paths that the operator has named,
/// and `top` is that of the repository.
pub(crate) fn check(
    url: &Url,
    folders: impl IntoIterator<Item = PathBuf>,
    top: Option<&Path>,
) -> Result<()> {
    let Some(path) = url.local_path() else { return Ok(()) };
    // git tries a name that does not exist with `.git` after it, so such a one is never our own.
    let real = path.ancestors().find_map(|folder| folder.canonicalize().ok());
    let is_allowed = |real: PathBuf| {
        folders.into_iter().any(|folder| real.starts_with(folder))
            || path.exists() && top.is_some_and(|top| is_own(top, &real))
    };
    if real.is_some_and(is_allowed) {
        return Ok(());
    }
    Err(Error::input(format!("{url} is on this machine's disk, and no part of the repository"))
        .obstacle(Obstacle::OutsideRepository))
}

/// `path` is the repository at `top`, or among its files.
fn is_own(top: &Path, path: &Path) -> bool {
    let git = top.join(".git");
    // A bare repository can be checked in, with links or alternates that lead to any other.
    let is_bare = || path.join("HEAD").symlink_metadata().is_ok();
    path == git || path.starts_with(top) && !path.starts_with(&git) && !is_bare()
}
