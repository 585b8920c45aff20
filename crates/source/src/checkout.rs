//! A remote commit as a file system that notes what is read from it.
//!
//! The lock pins the files that a build has read, and not the commit's id. So a mirror with other
//! ids verifies against the same lock, but the check can only come after the build, in
//! [`Checkout::finish`].

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use unitsmith_model::{Digest, Entry, Error, Fs, Result, SourceKind, normalize};
use unitsmith_yaml::Origin;

use crate::git::import::Commit;
use crate::lock::Key;
use crate::{LockEntry, Sources, Url};

/// What [`Sources::checkout`] is to fetch. The URL, the reference and the path together name its
/// entry in the lock.
#[derive(Debug, Clone)]
pub struct GitRequest {
    /// The repository's own address, before any mirror is applied.
    pub url: Url,
    /// A tag, a branch or a commit; none for the default branch.
    pub reference: Option<String>,
    /// The folder that will be built. The whole tree can be read.
    pub path: String,
    /// Whether the files of submodules are part of the tree.
    pub submodules: bool,
    /// The reference may be the start of a commit id. `git fetch` takes none, and so kustomize does not.
    pub abbreviations: bool,
}

impl GitRequest {
    /// A request that includes submodules, and takes an abbreviated commit id.
    pub fn new(url: Url, reference: Option<String>, path: impl Into<String>) -> Self {
        Self { url, reference, path: path.into(), submodules: true, abbreviations: true }
    }
}

/// A remote commit, with its top at `/`. What was made from it counts only once
/// [`finish`](Self::finish) has passed.
pub struct Checkout {
    sources: Sources,
    request: GitRequest,
    key: Key,
    pub(crate) commit: Arc<Commit>,
    /// What to fetch if the cache has lost a file.
    reference: Option<String>,
    /// The cache already leads from the locked digest to this commit.
    known: bool,
    read: Mutex<BTreeMap<String, Digest>>,
    failure: OnceLock<Error>,
}

impl Sources {
    /// Opens a remote commit for reading. Call [`Checkout::finish`] afterwards, which holds what
    /// was read against the lock.
    pub fn checkout(&self, request: GitRequest) -> Result<Checkout> {
        let GitRequest { url, submodules, .. } = &request;
        let path =
            normalize(Path::new(request.path.trim_matches('/'))).to_string_lossy().into_owned();
        let key = Key {
            url: url.to_string(),
            reference: request.reference.clone(),
            path: Some(path).filter(|path| !path.is_empty()),
            kind: SourceKind::Git,
        };
        let pinned = self.pinned(url, &key)?;
        let reference = pinned.and_then(|entry| entry.commit.clone()).or(request.reference.clone());
        let known = pinned.filter(|_| self.trusts_cache(url)).and_then(|entry| {
            self.fetcher.recall_commit(&locked_commit(&key, &entry.source.digest))
        });
        let settled = || {
            self.reuses(&key)
                .then(|| self.fetcher.settled_commit(url, reference.as_deref(), *submodules))?
        };
        let commit = match known.clone().or_else(settled) {
            Some(commit) => commit,
            None => self.fetcher.commit(url, reference.as_deref(), *submodules)?,
        };
        if commit.is_abbreviated && !request.abbreviations {
            return Err(Error::input(format!(
                "{key} names a commit by the start of its id, which git cannot fetch"
            ))
            .hint(format!("write it in full: {}", commit.id)));
        }
        Ok(Checkout {
            sources: self.clone(),
            request,
            key,
            commit,
            reference,
            known: known.is_some(),
            read: Mutex::default(),
            failure: OnceLock::new(),
        })
    }
}

/// The cache's key for a commit that is known to give `digest`.
fn locked_commit(key: &Key, digest: &Digest) -> Digest {
    Digest::of_parts(["locked commit", &key.to_string(), &digest.hex()])
}

impl Checkout {
    /// Why a file that the commit has could not be read. It explains a failed build better than
    /// the reader can.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    /// Checks the files that were read against the lock. Their digest is that of the lines
    /// `SHA256  PATH`, sorted by path, as `sha256sum` prints them.
    pub fn finish(&self) -> Result<LockEntry> {
        let line = |(path, digest): (&String, &Digest)| {
            format!("{}  {}\n", digest.hex(), path.replace('\\', "\\\\").replace('\n', "\\n"))
        };
        let digest = Digest::of(self.read.lock().unwrap().iter().map(line).collect::<String>());
        let commit = self.commit.moves.then(|| self.commit.id.clone());
        let found = LockEntry { source: self.key.with(digest), commit, manifest: None };
        let entry = self.sources.admit(&self.key, found)?;
        if !self.known && !self.sources.reuses(&self.key) {
            self.sources
                .fetcher
                .cache()
                .remember(&locked_commit(&self.key, &digest), &*self.commit)?;
        }
        Ok(entry)
    }

    pub(crate) fn content(&self, digest: &Digest) -> Result<Vec<u8>> {
        let fetcher = &self.sources.fetcher;
        if let Some(bytes) = fetcher.cache().get(digest) {
            return Ok(bytes);
        }
        fetcher.commit(&self.request.url, self.reference.as_deref(), self.request.submodules)?;
        fetcher.cache().get(digest).ok_or_else(|| {
            Error::environment(format!(
                "the cache's copy of {} is damaged, and cannot be fetched again",
                self.key
            ))
        })
    }
}

impl Fs for Checkout {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (path, digest) = self.commit.tree.file(path)?;
        self.read.lock().unwrap().insert(path, *digest);
        self.content(digest)
            .map_err(|error| io::Error::other(self.failure.get_or_init(|| error).clone()))
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        self.commit.tree.resolve(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.commit.tree.list(folder)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        let query = self.key.reference.as_ref().map(|name| format!("?ref={name}"));
        Origin::upstream(format!(
            "{}/{}{}",
            self.key.url,
            normalize(path).display(),
            query.unwrap_or_default()
        ))
    }
}
