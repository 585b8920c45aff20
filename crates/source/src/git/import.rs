//! Copies a commit's files into the cache. No git repository is kept: a warm run needs no git,
//! and versions share the files that did not change.

use std::collections::{BTreeMap, HashMap};

use git2::Repository;
use serde::{Deserialize, Serialize};
use unitsmith_model::{Digest, Error, Result};

use super::remote::Naming;
use super::submodules::{self, MAX_DEPTH};
use super::walk::walk;
use super::{failed, remote, unreadable};
use crate::tree::{Item, Tree};
use crate::{Cache, Settings, Url};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub(crate) id: String,
    /// It was reached through a branch.
    pub(crate) moves: bool,
    /// It was reached through the start of its id.
    #[serde(default)]
    pub(crate) is_abbreviated: bool,
    /// The address that it came from, after mirrors.
    pub(crate) route: String,
    pub(crate) tree: Tree<Digest>,
}

pub(crate) fn import(
    settings: &Settings,
    url: &Url,
    reference: Option<&str>,
    submodules: bool,
) -> Result<Commit> {
    import_nested(settings, url, reference, submodules.then_some(MAX_DEPTH))
}

fn import_nested(
    settings: &Settings,
    url: &Url,
    reference: Option<&str>,
    levels: Option<usize>,
) -> Result<Commit> {
    let route = settings.route(url)?;
    let what = format!("{url} at {}", reference.unwrap_or("HEAD"));
    let mirror = if route == *url { String::new() } else { format!(" from its mirror {route}") };
    let copy = || {
        let found = remote::find(settings, &route, reference)?;
        let repository = &found.repository;
        let walked =
            walk(repository, repository.find_commit(found.commit).map_err(failed)?.tree_id())?;
        let cache = Cache::new(&settings.cache);
        let mut tree = store(&cache, repository, walked.tree)?;
        if let Some(levels) = levels.filter(|_| !walked.submodules.is_empty()) {
            let too_deep = || Error::input(format!("submodules nest more than {MAX_DEPTH} deep"));
            let levels = levels.checked_sub(1).ok_or_else(too_deep)?;
            let gitmodules =
                tree.file(".gitmodules".as_ref()).ok().and_then(|(_, file)| cache.get(file));
            let declared = submodules::declared(&gitmodules.unwrap_or_default());
            for (path, commit) in walked.submodules {
                let Some(address) = declared.get(&path).and_then(|entry| entry.url.as_ref()) else {
                    let why = format!("the submodule `{path}` has no URL in .gitmodules");
                    tree.0.insert(path, Item::Unavailable(why));
                    continue;
                };
                let inner = submodule_url(settings, url, address)
                    .and_then(|inner| {
                        import_nested(settings, &inner, Some(&commit.to_string()), Some(levels))
                    })
                    .map_err(|error| error.context(format!("in the submodule `{path}`")))?;
                tree.graft(&path, inner.tree);
            }
        }
        Ok(Commit {
            id: found.commit.to_string(),
            moves: found.naming == Naming::Branch,
            is_abbreviated: found.naming == Naming::Abbreviation,
            route: route.to_string(),
            tree,
        })
    };
    settings
        .reporting(&what, copy)
        .map_err(|error: Error| error.context(format!("cannot fetch {what}{mirror}")))
}

fn store(cache: &Cache, repository: &Repository, tree: Tree<git2::Oid>) -> Result<Tree<Digest>> {
    let (mut items, mut stored) = (BTreeMap::new(), HashMap::new());
    for (path, item) in tree.0 {
        // The cache would keep the gap after the repository has filled it.
        if let Item::Unavailable(why) = item {
            return Err(Error::environment(why));
        }
        let copy = |id| -> Result<Digest> {
            if let Some(digest) = stored.get(&id) {
                return Ok(*digest);
            }
            let blob = repository.find_blob(id).map_err(|cause| unreadable(repository, cause))?;
            Ok(*stored.entry(id).or_insert(cache.put(blob.content())?))
        };
        items.insert(path, item.map(copy)?);
    }
    Ok(Tree(items))
}

fn submodule_url(settings: &Settings, parent: &Url, address: &str) -> Result<Url> {
    let url = parent.join(address)?;
    if url.local_path().is_some() && parent.local_path().is_none() {
        return Err(Error::input(format!("a submodule points to this machine's disk: {url}")));
    }
    settings.permit(&url)?;
    Ok(url)
}
