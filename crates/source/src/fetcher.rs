//! The one door to every upstream. It remembers each answer for the life of the process, and in
//! the cache for a run that is offline.

use std::sync::{Arc, OnceLock};

use unitsmith_model::{Digest, Error, Result};

use crate::git::import::{Commit, import};
use crate::git::remote;
use crate::helm_index::Index;
use crate::{Cache, Memo, Settings, Url, http};

/// Reaches upstreams, each at most once in its life. Clones share what was fetched.
#[derive(Clone)]
pub struct Fetcher(Arc<Shared>);

pub(crate) type Fetched = (Arc<[u8]>, Option<Digest>);
type CommitKey = (Url, Option<String>, bool);

struct Shared {
    settings: Settings,
    cache: Cache,
    agent: OnceLock<Result<ureq::Agent>>,
    files: Memo<Url, Result<Arc<[u8]>>>,
    indexes: Memo<Url, Result<Arc<Index>>>,
    tags: Memo<Url, Result<Vec<String>>>,
    commits: Memo<CommitKey, Result<Arc<Commit>>>,
    settled: Memo<CommitKey, Option<Arc<Commit>>>,
    recalled: Memo<Digest, Option<Arc<Commit>>>,
}

impl Fetcher {
    /// A fetcher that has fetched nothing yet. If other users can read the cache, it is closed to
    /// them.
    pub fn new(settings: Settings) -> Self {
        let cache = Cache::new(&settings.cache);
        cache.make_private();
        Self::with_cache(settings, cache)
    }

    /// One with nothing in memory, whose cache can say [what it used](Cache::take_used).
    pub fn watched(&self) -> Self {
        Self::with_cache(self.settings().clone(), self.cache().watched())
    }

    fn with_cache(settings: Settings, cache: Cache) -> Self {
        Self(Arc::new(Shared {
            cache,
            settings,
            agent: OnceLock::new(),
            files: Memo::default(),
            indexes: Memo::default(),
            tags: Memo::default(),
            commits: Memo::default(),
            settled: Memo::default(),
            recalled: Memo::default(),
        }))
    }

    /// The cache on disk, in which callers may keep results of their own.
    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// The settings that it was made with. They never change.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn agent(&self) -> Result<&ureq::Agent> {
        self.0.agent.get_or_init(|| http::agent(self.settings())).as_ref().map_err(Error::clone)
    }

    /// What is at `url` now; or, offline, what was there last.
    pub(crate) fn file(&self, url: &Url) -> Result<Arc<[u8]>> {
        self.0.files.get(url.clone(), || {
            let latest = Digest::of_parts(["latest file", &url.to_string()]);
            if self.settings().is_cut_off(url)
                && let Some(bytes) =
                    self.cache().recall(&latest).and_then(|digest| self.cache().get(&digest))
            {
                return Ok(bytes.into());
            }
            let bytes = http::get(self.agent()?, self.settings(), url)?;
            self.cache().remember(&latest, &self.cache().put(&bytes)?)?;
            Ok(bytes.into())
        })
    }

    pub(crate) fn known_tags(&self) -> &Memo<Url, Result<Vec<String>>> {
        &self.0.tags
    }

    pub(crate) fn index(&self, repository: &Url) -> Result<Arc<Index>> {
        self.0.indexes.get(repository.clone(), || {
            Index::parse(repository, &self.file(&repository.join("index.yaml")?)?).map(Arc::new)
        })
    }

    /// The commit that `reference` names now; or, offline, the one that it named last.
    pub(crate) fn commit(
        &self,
        url: &Url,
        reference: Option<&str>,
        submodules: bool,
    ) -> Result<Arc<Commit>> {
        self.0.commits.get((url.clone(), reference.map(String::from), submodules), || {
            let latest = latest_commit(url, reference, submodules);
            if self.settings().is_cut_off(url)
                && let Some(commit) = self.recall_commit(&latest)
            {
                return Ok(commit);
            }
            let commit = import(self.settings(), url, reference, submodules)?;
            self.cache().remember(&latest, &commit)?;
            Ok(Arc::new(commit))
        })
    }

    /// The cached commit of a commit id, or of a tag unless upstream says that it has moved. Tags
    /// seldom move, so the cache still serves one whose upstream cannot be asked.
    pub(crate) fn settled_commit(
        &self,
        url: &Url,
        reference: Option<&str>,
        submodules: bool,
    ) -> Option<Arc<Commit>> {
        self.0.settled.get((url.clone(), reference.map(String::from), submodules), || {
            let (settings, name) = (self.settings(), reference?);
            let route = settings.mirrors.apply(url).ok()?;
            let commit = self.recall_commit(&latest_commit(url, reference, submodules))?;
            let has_moved = || {
                let now = settings
                    .reporting(&format!("{url} at {name}"), || remote::tag(settings, &route, name));
                now.is_ok_and(|now| now.is_none_or(|id| id.to_string() != commit.id))
            };
            let is_cached =
                !commit.moves && commit.route == route.to_string() && url.local_path().is_none();
            let stands =
                is_cached && (commit.id == name || settings.is_cut_off(url) || !has_moved());
            stands.then_some(commit)
        })
    }

    pub(crate) fn recall_commit(&self, key: &Digest) -> Option<Arc<Commit>> {
        self.0.recalled.get(*key, || self.cache().recall(key).map(Arc::new))
    }
}

fn latest_commit(url: &Url, reference: Option<&str>, submodules: bool) -> Digest {
    Digest::of_parts([
        "latest commit",
        &url.to_string(),
        reference.unwrap_or("HEAD"),
        &submodules.to_string(),
    ])
}
