//! git through libgit2: nothing is checked out, and reading runs no `git` program.

mod auth;
pub(crate) mod branches;
pub(crate) mod commit;
pub(crate) mod default_branch;
pub(crate) mod history;
pub(crate) mod import;
mod index_lock;
pub(crate) mod provenance;
pub(crate) mod remote;
pub(crate) mod revision;
mod submodules;
mod walk;

use git2::{ErrorCode, Repository};
use unitsmith_model::Error;

pub(crate) fn failed(cause: git2::Error) -> Error {
    Error::environment(cause.message())
}

/// Why an object that a commit names cannot be read. git would fetch it; libgit2 cannot.
fn unreadable(repository: &Repository, cause: git2::Error) -> Error {
    let is_promisor = |name: &str| {
        let set = repository
            .config()
            .and_then(|config| config.get_bool(&format!("remote.{name}.promisor")));
        set.unwrap_or(false)
    };
    let remotes = repository.remotes();
    let mut names = remotes.iter().flat_map(|all| all.iter_bytes()).flat_map(str::from_utf8);
    match names.find(|name| cause.code() == ErrorCode::NotFound && is_promisor(name)) {
        Some(name) => Error::environment(format!(
            "the repository is a partial clone, and has not fetched this from `{name}`; \
             run `git fetch --refetch --no-filter {name}` in it"
        )),
        None => failed(cause),
    }
}

/// For a look at the user's working tree. Left to itself, libgit2 would rewrite the index on the
/// way, and a kill would leave its lock behind.
fn status_options() -> git2::StatusOptions {
    let mut options = git2::StatusOptions::new();
    options.exclude_submodules(true).update_index(false);
    options
}
