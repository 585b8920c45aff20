//! A new commit in the user's own repository, and what git knows of its working tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{Index, Oid, Repository, StatusOptions};
use unitsmith_model::{Error, Result};

use super::failed;
use super::revision::repository_root;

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
        let mut options = StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).exclude_submodules(true);
        let statuses = self.repository.statuses(Some(&mut options)).map_err(failed)?;
        Ok(statuses
            .iter()
            .map(|status| self.top.join(OsStr::from_bytes(status.path_bytes())))
            .collect())
    }

    /// Commits `files` as they are on disk, deletions included, and nothing else that is staged.
    /// The branch moves only if `approve` accepts the commit's id. Runs no hook, and does not sign.
    pub fn commit(
        &self,
        files: &[PathBuf],
        message: &str,
        approve: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        let repository = &self.repository;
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
        let (mut staged, tree) = self.stage(parent.as_ref(), files).map_err(refused)?;
        let tree = repository.find_tree(tree).map_err(refused)?;
        let parents = Vec::from_iter(&parent);
        let write =
            |branch| repository.commit(branch, &author, &committer, message, &tree, &parents);
        approve(&write(None).map_err(refused)?.to_string())?;
        // The index is what another git may have locked, so it goes first.
        staged.write().and_then(|()| write(Some("HEAD"))).map(|id| id.to_string()).map_err(refused)
    }

    /// The user's index with `files` added, not yet written; and the tree of `parent` with them.
    fn stage(
        &self,
        parent: Option<&git2::Commit>,
        files: &[PathBuf],
    ) -> Result<(Index, Oid), git2::Error> {
        let (mut staged, mut only) =
            (self.repository.index()?, Index::new_ext(self.repository.object_format())?);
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
        Ok((staged, only.write_tree_to(&self.repository)?))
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
