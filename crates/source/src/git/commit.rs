//! A new commit in the user's own repository, and what git knows of its working tree.
//!
//! The commit holds only the files that are named, whatever else the user has staged. The new index
//! is prepared as a copy, under git's own lock, so that a failure leaves the repository as it was.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{Index, Oid, Repository};
use unitsmith_model::{Error, Result};

use super::index_lock::IndexLock;
use super::revision::repository_root;
use super::{failed, status_options};

/// The checkout of the user's own repository, in which a commit can be made.
pub struct WorkingTree {
    repository: Repository,
    top: PathBuf,
}

impl WorkingTree {
    /// The one that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self> {
        let open = |repository: Repository| {
            Some(Self { top: repository.workdir()?.canonicalize().ok()?, repository })
        };
        Repository::discover(folder).ok().and_then(open).ok_or_else(|| {
            Error::environment(format!("{} is not in a git repository", folder.display()))
        })
    }

    /// The files that differ from `HEAD`, and those that git neither tracks nor ignores.
    pub fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let mut options = status_options();
        options.include_untracked(true).recurse_untracked_dirs(true);
        let statuses = self.repository.statuses(Some(&mut options)).map_err(failed)?;
        Ok(statuses
            .iter()
            .map(|status| self.top.join(OsStr::from_bytes(status.path_bytes())))
            .collect())
    }

    /// Commits `files` as they are on disk, deletions included, and nothing else that is staged.
    /// Runs no hook, and does not sign. If it fails, the branch and the index are as they were.
    /// Without files it only clears up after a run that was killed, and returns no id.
    pub fn commit(&self, files: &[PathBuf], message: &str) -> Result<Option<String>> {
        // A repository of its own, since it is given another index.
        let repository = &Repository::open(&self.top).map_err(failed)?;
        let unwritable = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                Error::environment("cannot commit: another git is at work")
                    .hint("if none is, remove the index.lock that it has left")
            }
            _ => Error::environment(format!("cannot commit: {cause}")),
        };
        let index_lock = IndexLock::take(repository).map_err(unwritable)?;
        if files.is_empty() {
            return Ok(None);
        }
        let (Ok(author), Ok(committer)) =
            (repository.author_from_env(), repository.committer_from_env())
        else {
            return Err(Error::environment("git does not know who is committing")
                .hint("set `user.name` and `user.email` with `git config`"));
        };
        if repository.state() != git2::RepositoryState::Clean {
            return Err(Error::environment(
                "git is in the middle of a merge, a rebase or the like",
            ));
        }
        let refused = |cause| failed(cause).context("cannot commit");
        let parent = repository.head().and_then(|head| head.peel_to_commit()).ok();
        let draft = index_lock.draft().map_err(unwritable)?;
        let tree = self.stage(repository, &draft, parent.as_ref(), files).map_err(refused)?;
        let tree = repository.find_tree(tree).map_err(refused)?;
        // The index goes first. A kill between the two then leaves the change staged, where the
        // other order would leave its reversal staged.
        index_lock.adopt().map_err(unwritable)?;
        let parents = Vec::from_iter(&parent);
        match repository.commit(Some("HEAD"), &author, &committer, message, &tree, &parents) {
            Ok(id) => Ok(Some(id.to_string())),
            Err(cause) => index_lock.revert().map_err(unwritable).and(Err(refused(cause))),
        }
    }

    /// Adds `files` to the index at `draft`, and returns the tree of `parent` with them.
    fn stage(
        &self,
        repository: &Repository,
        draft: &Path,
        parent: Option<&git2::Commit>,
        files: &[PathBuf],
    ) -> Result<Oid, git2::Error> {
        let format = repository.object_format();
        let (mut staged, mut only) = (Index::open_ext(draft, format)?, Index::new_ext(format)?);
        repository.set_index(&mut staged)?;
        parent.iter().try_for_each(|parent| only.read_tree(&parent.tree()?))?;
        for file in files {
            let path = file.strip_prefix(&self.top).unwrap_or(file);
            if file.exists() {
                staged.add_path(path)?
            } else {
                staged.remove_path(path)?
            }
            match staged.get_path(path, 0) {
                Some(entry) => only.add(&entry)?,
                None => only.remove_path(path)?,
            }
        }
        staged.write()?;
        only.write_tree_to(repository)
    }
}

/// A checkout has brought `folder`, something in it, or a link on the way to it.
pub fn is_checked_out(folder: &Path) -> bool {
    let parent = folder.parent().unwrap_or(folder);
    let Some(top) = repository_root(parent) else { return false };
    let Ok(index) = Repository::open(top).and_then(|repository| repository.index()) else {
        return false;
    };
    index.iter().any(|entry| {
        let tracked = top.join(OsStr::from_bytes(&entry.path));
        tracked.starts_with(folder) || folder.starts_with(&tracked)
    })
}
