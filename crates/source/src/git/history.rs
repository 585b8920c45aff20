//! A range of commits of the user's own repository.

use std::path::Path;

use git2::{Oid, Repository, Sort};
use unitsmith_model::{Error, Result};

use super::failed;

/// One commit in the list that [`commits_between`] returns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    /// Its full id, in hexadecimal.
    pub id: String,
    /// Its first parent, if it has one.
    pub parent: Option<String>,
    /// The summary at the start of its message.
    pub subject: String,
}

/// The commits that `head` has and `base` lacks, along first parents and oldest first. Both are
/// commit ids.
pub fn commits_between(folder: &Path, base: &str, head: &str) -> Result<Vec<Commit>> {
    let repository = Repository::discover(folder).map_err(failed)?;
    let list = || -> Result<Vec<Commit>, git2::Error> {
        let mut walk = repository.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.simplify_first_parent()?;
        walk.push(Oid::from_str_ext(head, repository.object_format())?)?;
        walk.hide(Oid::from_str_ext(base, repository.object_format())?)?;
        let describe = |id: Result<Oid, _>| {
            let commit = repository.find_commit(id?)?;
            let subject =
                String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into();
            Ok(Commit {
                id: commit.id().to_string(),
                parent: commit.parent_ids().next().map(|id| id.to_string()),
                subject,
            })
        };
        walk.map(describe).collect()
    };
    let commits = list().map_err(failed)?;
    if commits.first().is_some_and(|first| first.parent.is_none()) {
        return Err(match repository.is_shallow() {
            true => Error::environment("the clone lacks some commits of the range")
                .hint("this clone is shallow: run `git fetch --unshallow`"),
            false => Error::environment("the two revisions have no commit in common"),
        });
    }
    Ok(commits)
}
