//! Holds what is fetched against the lock, and records what a run has used.
//!
//! A build reads remote content through [`Sources`], which checks that the URL is allowed, takes
//! locked content from the cache, and asks the [`Fetcher`] for the rest. The record of what was
//! used is the next lock.

use std::sync::{Arc, Mutex};

use unitsmith_model::{Digest, Error, Obstacle, Result, SourceKind, Version};

use crate::fetcher::Fetched;
use crate::lock::Key;
use crate::settings::check_allowed;
use crate::{Fetcher, LOCK_FILE, Lock, LockEntry, Url};

/// What the lock means to a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockMode {
    /// Every source must be in the lock, and match it.
    Enforce,
    /// A source that is in the lock must match it. Others are fetched.
    Extend,
    /// [`Extend`](Self::Extend), but upstreams are asked even if the cache has what is locked.
    Verify,
    /// [`Extend`](Self::Extend) for a look ahead: what is not locked is read as if
    /// [`Unlocked`](Self::Unlocked).
    Preview,
    /// Everything is fetched afresh, and taken as it is.
    Update,
    /// There is no lock. Commits, chart versions and tags that have not moved come from the cache.
    Unlocked,
}

/// A file or a chart's archive that has passed the lock's check.
#[derive(Debug, Clone)]
pub struct Download {
    /// The content, as the server has it.
    pub bytes: Arc<[u8]>,
    /// The lock entry that pins this content.
    pub entry: LockEntry,
}

/// Remote sources under one lock. Clones share the record of what was [used](Self::used).
#[derive(Clone)]
pub struct Sources {
    pub(crate) fetcher: Fetcher,
    pub(crate) mode: LockMode,
    lock: Arc<Lock>,
    allowed: Option<Vec<String>>,
    used: Arc<Mutex<Lock>>,
}

impl Sources {
    /// Sources that are fetched by `fetcher`, and held against `lock` as `mode` says.
    pub fn new(fetcher: &Fetcher, lock: Lock, mode: LockMode) -> Self {
        Self {
            fetcher: fetcher.clone(),
            mode,
            lock: Arc::new(lock),
            allowed: None,
            used: Arc::default(),
        }
    }

    /// Sources must lie under one of these prefixes too, besides those of the settings.
    pub fn limited_to(self, prefixes: Option<&[String]>) -> Self {
        Self { allowed: prefixes.map(Vec::from), ..self }
    }

    /// Sources with an empty lock, in [`LockMode::Unlocked`].
    pub fn unlocked(fetcher: &Fetcher) -> Self {
        Self::new(fetcher, Lock::default(), LockMode::Unlocked)
    }

    /// What the lock means to these sources.
    pub fn mode(&self) -> LockMode {
        self.mode
    }

    /// The same lock and limits for reading what is never locked, such as release notes. Nothing
    /// that it reads counts as used.
    pub fn aside(&self) -> Self {
        Self { mode: LockMode::Preview, used: Arc::default(), ..self.clone() }
    }

    /// Fails if `url` may not be a source.
    pub fn permit(&self, url: &Url) -> Result<()> {
        self.fetcher.settings().permit(url)?;
        self.allowed.as_deref().map_or(Ok(()), |allowed| check_allowed(url, allowed))
    }

    /// Keeps the lock's entry for the file at `url`, which could not be read this time.
    pub fn retain(&self, url: &Url) {
        let key = Key { url: url.to_string(), reference: None, path: None, kind: SourceKind::Http };
        if let Some(entry) = self.lock.get(&key) {
            self.used.lock().unwrap().insert(entry.clone());
        }
    }

    /// What the cache has under this name will do, unless upstream says that it has moved.
    pub(crate) fn reuses(&self, key: &Key) -> bool {
        self.mode == LockMode::Unlocked
            || self.mode == LockMode::Preview && self.entry(key).is_none()
    }

    /// The fetcher underneath. What is read through it directly is neither held against the lock
    /// nor recorded.
    pub fn fetcher(&self) -> &Fetcher {
        &self.fetcher
    }

    /// The lock that pins exactly what has been read so far.
    pub fn used(&self) -> Lock {
        self.used.lock().unwrap().clone()
    }

    /// What was once made from `entries` may stand: they are still allowed, and locked as they were.
    /// If so, they count as used.
    pub fn vouches_for(&self, entries: &[LockEntry]) -> bool {
        let is_locked = |entry: &LockEntry| {
            let pinned =
                entry.source.url.parse().and_then(|url| self.pinned(&url, &Key::of(&entry.source)));
            pinned.is_ok_and(|pinned| pinned == Some(entry))
        };
        let holds = entries.iter().all(|entry| self.mode != LockMode::Verify && is_locked(entry));
        if holds {
            entries.iter().for_each(|entry| self.used.lock().unwrap().insert(entry.clone()));
        }
        holds
    }

    /// The single file at `url`, such as a release's manifest.
    pub fn file(&self, url: &Url) -> Result<Download> {
        let key = Key { url: url.to_string(), reference: None, path: None, kind: SourceKind::Http };
        self.download(url, &key, || Ok((self.fetcher.file(url)?, None)))
    }

    /// The archive of a chart in a Helm repository. `version` may be a range.
    pub fn chart(&self, repository: &Url, name: &str, version: &str) -> Result<Download> {
        let key = Key {
            url: repository.to_string().trim_end_matches('/').into(),
            reference: Some(version.into()),
            path: Some(name.into()),
            kind: SourceKind::Chart,
        };
        self.download(repository, &key, || {
            let (cache, mirrors) = (self.fetcher.cache(), &self.fetcher.settings().mirrors);
            let note =
                Digest::of_parts(["chart", &mirrors.apply(repository)?.to_string(), name, version]);
            let exact = version.split('.').count() >= 3
                && version.parse().is_ok_and(|version: Version| version.is_ordered());
            if self.reuses(&key)
                && exact
                && repository.local_path().is_none()
                && let Some(bytes) = cache.recall(&note).and_then(|digest| cache.get(&digest))
            {
                return Ok((bytes.into(), None));
            }
            let fetched = self.fetcher.chart(repository, name, version)?;
            cache.remember(&note, &Digest::of(&fetched.0))?;
            Ok(fetched)
        })
    }

    fn download(
        &self,
        url: &Url,
        key: &Key,
        fetch: impl FnOnce() -> Result<Fetched>,
    ) -> Result<Download> {
        let pinned = self.pinned(url, key)?.map(|entry| entry.source.digest);
        let cached = pinned
            .filter(|_| self.trusts_cache(url))
            .and_then(|digest| Some((self.fetcher.cache().get(&digest)?, digest)));
        let (digest, (bytes, manifest)) = match cached {
            Some((bytes, digest)) => (digest, (bytes.into(), None)),
            None => fetch().map(|fetched| (Digest::of(&fetched.0), fetched))?,
        };
        let found = LockEntry { source: key.with(digest), commit: None, manifest };
        Ok(Download { bytes, entry: self.admit(key, found)? })
    }

    /// Locked content that is in the cache need not be fetched.
    pub(crate) fn trusts_cache(&self, url: &Url) -> bool {
        self.mode != LockMode::Verify || self.fetcher.settings().is_cut_off(url)
    }

    /// The entry that the source must match. Fails if the source may not be used at all.
    pub(crate) fn pinned(&self, url: &Url, key: &Key) -> Result<Option<&LockEntry>> {
        self.permit(url)?;
        match self.entry(key) {
            None if self.mode == LockMode::Enforce => {
                Err(Error::input(format!("{key} is not in {LOCK_FILE}"))
                    .obstacle(Obstacle::NotLocked)
                    .hint("run `unitsmith lock`"))
            }
            entry => Ok(entry),
        }
    }

    fn entry(&self, key: &Key) -> Option<&LockEntry> {
        self.lock.get(key).filter(|_| !matches!(self.mode, LockMode::Update | LockMode::Unlocked))
    }

    /// Checks what was read against the lock, and records it.
    pub(crate) fn admit(&self, key: &Key, found: LockEntry) -> Result<LockEntry> {
        let digest = found.source.digest;
        let entry = match self.entry(key) {
            Some(LockEntry { source, .. }) if source.digest != digest => {
                let locked = source.digest;
                return Err(Error::input(format!(
                    "{key} differs from {LOCK_FILE}: its digest is {digest}, and the lock has {locked}"
                ))
                .obstacle(Obstacle::NotLocked)
                .hint("the content changed under the same name; find out why, then accept it with `unitsmith lock`"));
            }
            Some(entry) => entry.clone(),
            None => found,
        };
        self.used.lock().unwrap().insert(entry.clone());
        Ok(entry)
    }
}
