//! The branch that a clone's changes are merged into.

use std::path::Path;

use git2::Repository;
use unitsmith_model::{Error, Result};

const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];

/// The default branch of the repository that `folder` is in, as a revision: the one that `origin`
/// names as its `HEAD`, or else the first of the usual names that `origin` or the clone has.
pub fn default_branch(folder: &Path) -> Result<String> {
    let repository = Repository::discover(folder).map_err(|_| {
        Error::environment(format!("{} is not in a git repository", folder.display()))
    })?;
    let head =
        repository.find_reference("refs/remotes/origin/HEAD").and_then(|head| head.resolve());
    let named = head.map(|head| String::from_utf8_lossy(head.shorthand_bytes()).into_owned());
    let remote = USUAL_NAMES.map(|name| format!("origin/{name}"));
    let mut all = named.into_iter().chain(remote).chain(USUAL_NAMES.map(String::from));
    all.find(|name| repository.revparse_single(name).is_ok()).ok_or_else(|| {
        Error::environment("this clone has no default branch, such as `origin/main`")
    })
}
