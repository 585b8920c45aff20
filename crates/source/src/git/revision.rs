//! A commit of the user's own repository as a file system, with the submodules that the clone has.

use std::convert::Infallible;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use git2::{Oid, Repository};
use unitsmith_model::{Entry, Error, Fs, Result};
use unitsmith_yaml::Origin;

use super::submodules::{self, MAX_DEPTH};
use super::walk::walk;
use super::{failed, unreadable};
use crate::disk::relative;
use crate::tree::{Item, Tree};

/// The top of the git working tree that `folder` is in.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// A commit of the user's own repository, read with no checkout. The repository's top is `/`.
pub struct Revision {
    /// The repository and those of its submodules.
    repositories: Mutex<Vec<Repository>>,
    /// A file is a blob in one of them.
    tree: Tree<(usize, Oid)>,
    commit: String,
    folder: PathBuf,
}

impl Revision {
    /// `revision`, in git's syntax, of the repository that `folder` is in.
    pub fn open(folder: &Path, revision: &str) -> Result<Self> {
        let outside = || format!("{} is not in a git repository", folder.display());
        let repository = Repository::discover(folder).map_err(|cause| match cause.code() {
            git2::ErrorCode::NotFound => {
                Error::environment(outside()).hint("run `git init`, and commit")
            }
            _ => failed(cause),
        })?;
        let top = repository.workdir().and_then(|top| top.canonicalize().ok());
        let inside = top
            .and_then(|top| Some(folder.canonicalize().ok()?.strip_prefix(top).ok()?.to_owned()));
        let folder = Path::new("/").join(inside.ok_or_else(|| Error::environment(outside()))?);
        let (commit, root) =
            commit(&repository, revision).map(|found| (found.id().to_string(), found.tree_id()))?;
        let mut repositories = vec![repository];
        let tree = with_submodules(&mut repositories, root, MAX_DEPTH)?;
        Ok(Self { repositories: Mutex::new(repositories), tree, commit, folder })
    }

    /// Where the folder that was opened lies in this tree. Messages name files from there.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The id of the commit whose files these are.
    pub fn commit(&self) -> &str {
        &self.commit
    }
}

/// The tree `root` of the last of `repositories`, to which those of its submodules are added.
fn with_submodules(
    repositories: &mut Vec<Repository>,
    root: Oid,
    levels: usize,
) -> Result<Tree<(usize, Oid)>> {
    let own = repositories.len() - 1;
    let walked = walk(&repositories[own], root)?;
    let gitmodules = walked.tree.file(".gitmodules".as_ref()).ok();
    let declared = gitmodules
        .and_then(|(_, id)| repositories[own].find_blob(*id).ok())
        .map(|blob| submodules::declared(blob.content()))
        .unwrap_or_default();
    let located = |(path, item): (String, Item<Oid>)| {
        let Ok(item) = item.map(|id| Ok::<_, Infallible>((own, id)));
        (path, item)
    };
    let mut tree = Tree(walked.tree.0.into_iter().map(located).collect());
    for (path, commit) in walked.submodules {
        let name = declared.get(&path).map_or(&path, |entry| &entry.name);
        let inner = match find_submodule(&repositories[own], &path, name, commit) {
            _ if levels == 0 => {
                Err(Error::input(format!("submodules nest more than {MAX_DEPTH} deep")))
            }
            Some((repository, root)) => {
                repositories.push(repository);
                with_submodules(repositories, root, levels - 1)
            }
            None => Err(Error::environment(format!(
                "this clone lacks its commit {commit}; run `git submodule update --init --recursive`, \
                 and `git fetch` in it"
            ))),
        };
        match inner {
            Ok(inner) => tree.graft(&path, inner),
            Err(error) => {
                let why = format!("the submodule `{path}` cannot be read: {error}");
                tree.0.insert(path, Item::Unavailable(why));
            }
        }
    }
    Ok(tree)
}

/// A repository that has the submodule's `commit`, and that commit's tree. git keeps one in
/// `.git/modules` also after the submodule has moved or gone.
fn find_submodule(
    parent: &Repository,
    path: &str,
    name: &str,
    commit: Oid,
) -> Option<(Repository, Oid)> {
    let stays_inside =
        |path: &&str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let checked_out = parent.workdir().zip(Some(path).filter(stays_inside));
    let checked_out = checked_out.and_then(|(top, path)| Repository::open(top.join(path)).ok());
    let kept = [parent.path(), parent.commondir()].into_iter().filter(|_| stays_inside(&name));
    let kept =
        kept.filter_map(|folder| Repository::open_bare(folder.join("modules").join(name)).ok());
    checked_out.into_iter().chain(kept).find_map(|repository| {
        let root = repository.find_commit(commit).ok()?.tree_id();
        Some((repository, root))
    })
}

/// As in `git checkout`, `A...B` is where the two have parted, and a side that is left out is `HEAD`.
fn commit<'r>(repository: &'r Repository, revision: &str) -> Result<git2::Commit<'r>> {
    let one = |name: &str| {
        let found = repository.revparse_single(if name.is_empty() { "HEAD" } else { name });
        found.and_then(|object| object.peel_to_commit()).map_err(|_| unknown(repository, name))
    };
    let Some((a, b)) = revision.split_once("...") else { return one(revision) };
    let base = repository.merge_base(one(a)?.id(), one(b)?.id()).map_err(|_| {
        let error =
            Error::environment(format!("the two sides of `{revision}` have no commit in common"));
        if repository.is_shallow() {
            error.hint("this clone is shallow: run `git fetch --unshallow`")
        } else {
            error
        }
    })?;
    repository.find_commit(base).map_err(failed)
}

fn unknown(repository: &Repository, revision: &str) -> Error {
    let error = Error::environment(format!("the repository has no revision `{revision}`"));
    let name = revision.split(['~', '^']).next().unwrap_or_default();
    let branch = name.strip_prefix("origin/").unwrap_or(name);
    if repository.revparse_single(&format!("origin/{revision}")).is_ok() {
        error.hint(format!("did you mean `origin/{revision}`?"))
    } else if repository.head().is_err() {
        error.hint("it has no commit yet")
    } else if !repository.is_shallow() {
        if branch == name {
            error
        } else {
            error.hint("run `git fetch origin`, or name a local branch")
        }
    } else if repository.revparse_single(name).is_ok() {
        error.hint("this clone is shallow: run `git fetch --unshallow`")
    } else {
        error.hint(format!(
            "this clone is shallow: run `git fetch --depth=1 origin {branch}:refs/remotes/origin/{branch}`, \
             and use `origin/{branch}`"
        ))
    }
}

impl Fs for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (_, &(owner, id)) = self.tree.file(path)?;
        let repository = &self.repositories.lock().unwrap()[owner];
        let blob = repository
            .find_blob(id)
            .map_err(|cause| io::Error::other(unreadable(repository, cause)))?;
        Ok(blob.content().to_vec())
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        self.tree.resolve(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.tree.list(folder)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        Origin::local(relative(&self.folder, path))
    }
}
