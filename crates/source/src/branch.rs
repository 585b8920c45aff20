//! A branch of a remote repository, to which one commit can be added.
//!
//! This is how a release is published to git. The branch is fetched into a scratch repository, and
//! the push is never forced, so it fails if someone else has pushed in between.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use git2::build::TreeUpdateBuilder;
use git2::{
    FileMode, ObjectType, Oid, ProxyOptions, PushOptions, RemoteRedirect, Repository, Signature,
    TreeWalkMode, TreeWalkResult,
};
use tempfile::TempDir;
use unitsmith_model::{Error, Result};

use crate::git::failed;
use crate::git::remote::{fetch, watched};
use crate::retry::{Failure, retry};
use crate::{Fetcher, Url};

/// A remote branch as it was when it was fetched, held in a scratch repository that is deleted with
/// this value.
pub struct Branch {
    fetcher: Fetcher,
    url: Url,
    /// `refs/heads/NAME`.
    reference: String,
    repository: Repository,
    tip: Option<Oid>,
    _scratch: TempDir,
}

impl Fetcher {
    /// The branch as it is now, which may be absent. No mirror applies.
    pub fn branch(&self, url: &Url, name: &str) -> Result<Branch> {
        let (settings, reference) = (self.settings(), format!("refs/heads/{name}"));
        if !git2::Reference::is_valid_name(&reference) {
            return Err(Error::environment(format!("{name:?} cannot name a branch")));
        }
        settings.require_network(url)?;
        let (repository, scratch) = retry(settings, || {
            let scratch = self.cache().scratch()?;
            let refspec = format!("+{reference}:{reference}");
            let repository = fetch(settings, url, scratch.path(), &[refspec], false)?;
            Ok((repository, scratch))
        })?;
        let tip = repository.refname_to_id(&reference).ok();
        Ok(Branch {
            fetcher: self.clone(),
            url: url.clone(),
            reference,
            repository,
            tip,
            _scratch: scratch,
        })
    }
}

impl Branch {
    /// The id of the commit that was fetched. `None` if the branch does not exist yet.
    pub fn tip(&self) -> Option<String> {
        self.tip.map(|id| id.to_string())
    }

    /// The branch is absent, or has no files.
    pub fn is_empty(&self) -> bool {
        self.tree().is_ok_and(|tree| tree.is_empty())
    }

    fn tree(&self) -> Result<git2::Tree<'_>, git2::Error> {
        match self.tip {
            Some(tip) => self.repository.find_commit(tip)?.tree(),
            None => self.repository.find_tree(self.repository.treebuilder(None)?.write()?),
        }
    }

    /// The content of the file at `path` in the tip. `None` if there is no such file.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let id = self.tree().ok()?.get_path(Path::new(path)).ok()?.id();
        Some(self.repository.find_blob(id).ok()?.content().into())
    }

    /// The files at and below the top-level entries `owned`, by their paths.
    pub fn files(&self, owned: &[&str]) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut blobs = Vec::new();
        let visit = |folder: &str, entry: &git2::TreeEntry| {
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            if folder.is_empty() && !owned.contains(&path.as_str()) {
                return TreeWalkResult::Skip;
            }
            blobs.extend((entry.kind() == Some(ObjectType::Blob)).then(|| (path, entry.id())));
            TreeWalkResult::Ok
        };
        self.tree().and_then(|tree| tree.walk(TreeWalkMode::PreOrder, visit)).map_err(failed)?;
        let read = |(path, id)| Ok((path, self.repository.find_blob(id)?.content().into()));
        blobs.into_iter().map(read).collect::<Result<_, git2::Error>>().map_err(failed)
    }

    /// Puts `files` in the place of the top-level entries `owned`, and pushes that as one commit on
    /// top of the tip that was fetched. Returns its id, or none if nothing would change.
    pub fn push(
        &self,
        owned: &[&str],
        files: &BTreeMap<String, String>,
        message: &str,
        (name, email): (&str, &str),
    ) -> Result<Option<String>> {
        let repository = &self.repository;
        let commit = || -> Result<Option<Oid>, git2::Error> {
            let (old, mut update) = (self.tree()?, TreeUpdateBuilder::new());
            let mut kept = repository.treebuilder(Some(&old))?;
            kept.filter(|entry| !owned.iter().any(|name| name.as_bytes() == entry.name_bytes()))?;
            for (path, content) in files {
                update.upsert(path, repository.blob(content.as_bytes())?, FileMode::Blob)?;
            }
            let new = update.create_updated(repository, &repository.find_tree(kept.write()?)?)?;
            if new == old.id() {
                return Ok(None);
            }
            let (author, tree) = (Signature::now(name, email)?, repository.find_tree(new)?);
            let parent = self.tip.map(|tip| repository.find_commit(tip)).transpose()?;
            let parents = Vec::from_iter(&parent);
            repository
                .commit(Some(&self.reference), &author, &author, message, &tree, &parents)
                .map(Some)
        };
        let Some(id) = commit().map_err(failed)? else { return Ok(None) };
        // With no `+` in front, the push is never forced.
        let refspec = format!("{0}:{0}", self.reference);
        match self.url.local_path() {
            Some(path) => self.push_to_disk(&path, &refspec)?,
            None => self.push_to_server(refspec)?,
        }
        Ok(Some(id.to_string()))
    }

    fn push_to_server(&self, refspec: String) -> Result<()> {
        let repository = Repository::open_bare(self.repository.path()).map_err(failed)?;
        let (settings, said) = (self.fetcher.settings(), Arc::new(Mutex::new(Vec::new())));
        let words = said.clone();
        let pushed = watched(settings, &self.url, move |address, mut callbacks| {
            callbacks.sideband_progress(move |text| {
                words.lock().unwrap().extend_from_slice(text);
                true
            });
            callbacks.push_update_reference(|_, refusal| {
                refusal.map_or(Ok(()), |why| Err(git2::Error::from_str(why)))
            });
            let (mut options, mut proxy) = (PushOptions::new(), ProxyOptions::new());
            proxy.auto();
            options
                .remote_callbacks(callbacks)
                .proxy_options(proxy)
                .follow_redirects(RemoteRedirect::None);
            repository.remote_anonymous(address)?.push(&[refspec], Some(&mut options))
        });
        pushed.map_err(|failure: Failure| {
            let error = failure.into_error();
            let said = format!("{error}\n{}", String::from_utf8_lossy(&said.lock().unwrap()));
            let password = settings
                .login(&self.url)
                .map(|(_, secret)| secret)
                .filter(|secret| !secret.is_empty());
            rejected(&password.map_or(said.clone(), |password| said.replace(&password, "***")))
        })
    }

    /// libgit2 would write straight into the repository, past its hooks and settings.
    fn push_to_disk(&self, path: &Path, refspec: &str) -> Result<()> {
        let mut git = Command::new("git");
        git.arg("--git-dir")
            .arg(self.repository.path())
            .args(["push", "--quiet", "--"])
            .arg(path)
            .arg(refspec);
        let output = git.output().map_err(|cause| {
            Error::environment(format!(
                "a repository on disk needs git, which does not run: {cause}"
            ))
        })?;
        if output.status.success() {
            Ok(())
        } else {
            Err(rejected(&String::from_utf8_lossy(&output.stderr)))
        }
    }
}

fn rejected(said: &str) -> Error {
    let lines =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    Error::environment(format!(
        "the push failed: {}",
        lines.take(10).collect::<Vec<_>>().join("; ")
    ))
}
