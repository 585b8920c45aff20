//! New commits on branches of the user's repository that are not checked out.
//!
//! All work is done on drafts: commits that no ref names, and that a [`Revision`](super::revision::Revision)
//! can read. Only [`Branches::advance`] changes anything that git shows.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::build::TreeUpdateBuilder;
use git2::{BranchType, Commit, FileMode, MergeOptions, Oid, Repository, Signature, Time, Tree};
use unitsmith_model::{Error, Result};

use super::failed;

/// A branch, and the commit that it was at when the work began.
#[derive(Debug, Clone)]
pub struct BranchHead {
    /// Without `refs/heads/`.
    pub name: String,
    /// Its id.
    pub commit: String,
    /// If not, only `origin` has it, and it is made here.
    is_local: bool,
}

/// A branch, and what its next commit is to be.
pub struct BranchUpdate {
    /// Where the branch must still be.
    pub head: BranchHead,
    /// The id of the draft that has its files.
    pub draft: String,
    /// The whole commit message.
    pub message: String,
}

/// The branches of one repository. Paths start with `/`, which is its top.
pub struct Branches(Repository);

impl Branches {
    /// Those of the repository that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self> {
        Repository::discover(folder).map(Self).map_err(failed)
    }

    /// Fails for a branch that some working tree has checked out: its files would not follow.
    pub fn head(&self, name: &str) -> Result<BranchHead> {
        let local = self.0.find_branch(name, BranchType::Local).ok();
        let is_local = local.is_some();
        let branch = local
            .or_else(|| self.0.find_branch(&format!("origin/{name}"), BranchType::Remote).ok());
        let branch = branch.ok_or_else(|| {
            Error::environment(format!("there is no branch `{name}`"))
                .hint("name it without `origin/`, and fetch it first")
        })?;
        if self.checked_out().contains(name) {
            let error = Error::environment(format!("the branch `{name}` is checked out"));
            return Err(error.hint("switch to another branch, or run `bump` there"));
        }
        let commit = branch.get().peel_to_commit().map_err(failed)?.id().to_string();
        Ok(BranchHead { name: name.into(), commit, is_local })
    }

    fn checked_out(&self) -> BTreeSet<String> {
        let linked = std::fs::read_dir(self.0.commondir().join("worktrees")).into_iter().flatten();
        let folders =
            linked.flatten().map(|entry| entry.path()).chain([self.0.commondir().to_owned()]);
        // During a rebase or a bisection `HEAD` is detached, and another file names the branch.
        const NAMING: [&str; 4] =
            ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
        let files = folders.flat_map(|folder| NAMING.map(|file| folder.join(file)));
        let name = |text: String| {
            text.trim().trim_start_matches("ref: ").trim_start_matches("refs/heads/").into()
        };
        files.filter_map(|file| std::fs::read_to_string(file).ok()).map(name).collect()
    }

    /// The message of a commit.
    pub fn message(&self, commit: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(self.commit(commit).map_err(failed)?.message_bytes()).into())
    }

    /// A draft of `commit` with these files written, or deleted where they have no text.
    pub fn amend(
        &self,
        commit: &str,
        files: impl IntoIterator<Item = (PathBuf, Option<String>)>,
    ) -> Result<String> {
        let amend = || {
            let (tree, mut update) = (self.commit(commit)?.tree()?, TreeUpdateBuilder::new());
            for (path, text) in files {
                let path = path.strip_prefix("/").unwrap_or(&path);
                match text {
                    Some(text) => {
                        update.upsert(path, self.0.blob(text.as_bytes())?, FileMode::Blob)?
                    }
                    None => update.remove(path)?,
                };
            }
            self.draft(update.create_updated(&self.0, &tree)?)
        };
        amend().map_err(failed)
    }

    /// A draft of `ours` with the changes from `base` to `theirs`, and the files whose changes are left
    /// out as they conflict. Those that `is_skipped` takes are left out too.
    pub fn merge(
        &self,
        [base, ours, theirs]: [&str; 3],
        is_skipped: impl Fn(&Path) -> bool,
    ) -> Result<(String, Vec<PathBuf>)> {
        let merge = || {
            let [base, ours, theirs] = [
                self.commit(base)?.tree()?,
                self.commit(ours)?.tree()?,
                self.commit(theirs)?.tree()?,
            ];
            let mut conflicts = BTreeSet::<PathBuf>::new();
            loop {
                let is_left_out = |path: &Path| {
                    is_skipped(&Path::new("/").join(path))
                        || conflicts.iter().any(|conflict| path.starts_with(conflict))
                };
                let part = self.partly(&base, &theirs, is_left_out)?;
                let mut index = self.0.merge_trees(
                    &base,
                    &ours,
                    &part,
                    Some(MergeOptions::new().find_renames(false)),
                )?;
                let known = conflicts.len();
                for conflict in index.conflicts()? {
                    let conflict = conflict?;
                    let entries =
                        [conflict.ancestor, conflict.our, conflict.their].into_iter().flatten();
                    conflicts.extend(entries.map(|entry| OsStr::from_bytes(&entry.path).into()));
                }
                if conflicts.len() == known {
                    return Ok((
                        self.draft(index.write_tree_to(&self.0)?)?,
                        Vec::from_iter(conflicts),
                    ));
                }
            }
        };
        merge().map_err(failed)
    }

    /// `base`, with each file as `theirs` has it unless it is left out.
    fn partly(
        &self,
        base: &Tree,
        theirs: &Tree,
        is_left_out: impl Fn(&Path) -> bool,
    ) -> Result<Tree<'_>, git2::Error> {
        let mut update = TreeUpdateBuilder::new();
        for delta in self.0.diff_tree_to_tree(Some(base), Some(theirs), None)?.deltas() {
            let file = delta.new_file();
            match file.path().filter(|path| !is_left_out(path)) {
                Some(path) if file.exists() => drop(update.upsert(path, file.id(), file.mode())?),
                // A file that only changes its type is deleted in one delta, and added in the next.
                Some(path) if theirs.get_path(path).is_err() => drop(update.remove(path)?),
                _ => {}
            }
        }
        self.0.find_tree(update.create_updated(&self.0, base)?)
    }

    /// Whether two commits have the same files.
    pub fn are_alike(&self, one: &str, other: &str) -> Result<bool> {
        Ok(self.commit(one).map_err(failed)?.tree_id()
            == self.commit(other).map_err(failed)?.tree_id())
    }

    /// Commits each draft on its branch, under the name of the author of `original`, and returns the
    /// new ids. If a branch has moved in the meantime or is locked, none moves. It runs no hook.
    pub fn advance(&self, advances: &[BranchUpdate], original: &str) -> Result<Vec<String>> {
        let committer = self.0.committer_from_env().map_err(|_| {
            Error::environment("git does not know who is committing")
                .hint("set `user.name` and `user.email` with `git config`")
        })?;
        let original = self.commit(original).map_err(failed)?;
        let (mut transaction, mut ids) = (self.0.transaction().map_err(failed)?, Vec::new());
        for BranchUpdate { head, draft, message } in advances {
            let name = format!("refs/heads/{}", head.name);
            transaction.lock_ref(&name).map_err(failed)?;
            let now = self.0.refname_to_id(&name).ok().map(|id| id.to_string());
            if now.as_ref() != head.is_local.then_some(&head.commit) {
                return Err(Error::environment(format!(
                    "the branch `{}` has moved in the meantime",
                    head.name
                )));
            }
            let mut commit = || {
                let (tree, parent) = (self.commit(draft)?.tree()?, self.commit(&head.commit)?);
                let id = self.0.commit(
                    None,
                    &original.author(),
                    &committer,
                    message,
                    &tree,
                    &[&parent],
                )?;
                transaction
                    .set_target(&name, id, Some(&committer), "backport")
                    .map(|()| id.to_string())
            };
            ids.push(commit().map_err(failed)?);
        }
        transaction.commit().map_err(failed)?;
        for head in advances.iter().map(|advance| &advance.head).filter(|head| !head.is_local) {
            // The commit stands without this, which only lets a plain `git push` find its way.
            let branch = self.0.find_branch(&head.name, BranchType::Local);
            branch
                .and_then(|mut branch| branch.set_upstream(Some(&format!("origin/{}", head.name))))
                .ok();
        }
        Ok(ids)
    }

    fn commit(&self, id: &str) -> Result<Commit<'_>, git2::Error> {
        self.0.find_commit(Oid::from_str_ext(id, self.0.object_format())?)
    }

    fn draft(&self, tree: Oid) -> Result<String, git2::Error> {
        let nobody = Signature::new("unitsmith", "unitsmith@localhost", &Time::new(0, 0))?;
        Ok(self
            .0
            .commit(None, &nobody, &nobody, "Draft\n", &self.0.find_tree(tree)?, &[])?
            .to_string())
    }
}
