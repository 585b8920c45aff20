//! Writes locked sources out as a mirror: `SCHEME://HOST/PATH` goes to `FOLDER/HOST/PATH`.
//!
//! Each source keeps a form that its usual client reads: a bare git repository, a Helm repository
//! with an index, or a plain file. The copy verifies against the same lock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use git2::{FileMode, Repository, Signature, Time, build::TreeUpdateBuilder};
use serde_json::{Value as Json, json};
use unitsmith_model::{Digest, Error, Result, SourceKind};

use crate::git::failed;
use crate::tree::Item;
use crate::{Checkout, GitRequest, Lock, LockEntry, Sources, Url, archive, write_atomically};

impl Sources {
    /// Adds the entries of `lock` to the mirror in the absolute
    /// `folder`. Returns the `PREFIX=REPLACEMENT` rules that lead there.
    pub fn vendor(&self, lock: &Lock, folder: &Path) -> Result<BTreeSet<String>> {
        let (mut rules, mut files) = (BTreeSet::new(), BTreeMap::new());
        let mut indexes = BTreeMap::<PathBuf, BTreeMap<&str, Vec<_>>>::new();
        for entry in lock.entries() {
            let (source, url) = (&entry.source, entry.source.url.parse::<Url>()?);
            let (rule, place) = place(&url, folder)?;
            rules.insert(rule);
            match (source.kind, &source.path) {
                (SourceKind::Git, path) => {
                    let path = path.clone().unwrap_or_default();
                    let checkout =
                        self.checkout(GitRequest::new(url, source.reference.clone(), path))?;
                    let place = repository_at(place);
                    write_commit(&checkout, entry, &place).map_err(|error| {
                        error.context(format!("cannot write {}", place.display()))
                    })?;
                }
                (SourceKind::Chart, Some(name)) => {
                    let wanted = source.reference.as_deref().unwrap_or_default();
                    let (content, file) = (
                        self.chart(&url, name, wanted)?.bytes,
                        format!("{}.tgz", source.digest.hex()),
                    );
                    let version = archive::chart_version(&content).or(source.reference.clone());
                    // Helm and Flux pass over an entry that lacks its name.
                    let listed = json!({"name": name, "version": version, "urls": [file], "digest": source.digest.hex()});
                    indexes
                        .entry(place.join("index.yaml"))
                        .or_default()
                        .entry(name)
                        .or_default()
                        .push(listed);
                    files.insert(place.join(file), content);
                }
                _ => {
                    if files
                        .insert(place, self.file(&url)?.bytes)
                        .is_some_and(|other| Digest::of(other) != source.digest)
                    {
                        let message =
                            format!("{entry} and another source differ only in scheme or query");
                        return Err(Error::input(message).hint("a mirror on disk cannot hold both"));
                    }
                }
            }
        }
        for (path, charts) in indexes {
            let index = extended_index(&path, charts);
            files.insert(path, format!("{index:#}\n").into_bytes().into());
        }
        for (path, content) in files {
            write_atomically(&path, &content).map_err(|cause| {
                Error::environment(format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        Ok(rules)
    }
}

/// The index at `path` with `charts` in it. The versions that it has stay, as clusters still run them.
fn extended_index(path: &Path, charts: BTreeMap<&str, Vec<Json>>) -> Json {
    let old =
        std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice::<Json>(&bytes).ok());
    let mut entries = old.and_then(|old| old["entries"].as_object().cloned()).unwrap_or_default();
    for (name, mut listed) in charts {
        let earlier = entries
            .get(name)
            .and_then(Json::as_array)
            .into_iter()
            .flatten()
            .filter(|old| old.is_object());
        let kept: Vec<_> = earlier
            .filter(|old| listed.iter().all(|new| new["version"] != old["version"]))
            .cloned()
            .collect();
        listed.extend(kept);
        listed.iter_mut().for_each(|entry| entry["name"] = name.into());
        entries.insert(name.into(), listed.into());
    }
    json!({"apiVersion": "v1", "entries": entries})
}

impl Url {
    /// Where a mirror has this source, from the mirror's top.
    pub fn in_mirror(&self, kind: SourceKind) -> Result<String> {
        let (_, place) = place(self, Path::new("/mirror"))?;
        let place = if kind == SourceKind::Git { repository_at(place) } else { place };
        Ok(place.strip_prefix("/mirror").unwrap_or(&place).to_string_lossy().into())
    }
}

fn repository_at(place: PathBuf) -> PathBuf {
    let is_named = place.extension().is_some_and(|extension| extension == "git");
    if is_named { place } else { place.with_added_extension("git") }
}

/// The rule that leads `url` into the mirror, and where it then points.
fn place(url: &Url, folder: &Path) -> Result<(String, PathBuf)> {
    let (request, host) = (url.request(), url.host());
    let root = folder.to_string_lossy().replace('%', "%25").replace(',', "%2C").replace('?', "%3F");
    let rule = match request.split_once("://") {
        Some((scheme, rest)) => {
            let user = &rest[..rest
                .find(&format!("@{host}"))
                .filter(|_| scheme == "ssh")
                .map_or(0, |at| at + 1)];
            format!("{scheme}://{user}=file://{root}/")
        }
        None => format!("{}:=file://{root}/{host}/", request.split(':').next().unwrap_or_default()),
    };
    let path = rule.parse::<crate::Mirrors>()?.apply(url)?.local_path();
    let path =
        path.map(|path| unitsmith_model::normalize(&path)).filter(|path| path.starts_with(folder));
    Ok((rule, path.ok_or_else(|| Error::input(format!("{url} has no place in a mirror")))?))
}

/// The commit has the same files and another id, so a pinned id becomes a tag of that name.
fn write_commit(checkout: &Checkout, entry: &LockEntry, place: &Path) -> Result<()> {
    let repository = Repository::init_bare(place).map_err(failed)?;
    let mut update = TreeUpdateBuilder::new();
    for (path, item) in &checkout.commit.tree.0 {
        let (content, mode) = match item {
            Item::File(digest) => (checkout.content(digest)?, FileMode::Blob),
            Item::Link(target) => (target.clone().into(), FileMode::Link),
            Item::Folder | Item::TooLarge | Item::Skipped | Item::Unavailable(_) => continue,
        };
        update.upsert(path, repository.blob(&content).map_err(failed)?, mode).map_err(failed)?;
    }
    let mut commit = || -> Result<(), git2::Error> {
        let empty = repository.find_tree(repository.treebuilder(None)?.write()?)?;
        let tree = repository.find_tree(update.create_updated(&repository, &empty)?)?;
        let author = Signature::new("unitsmith", "unitsmith@localhost", &Time::new(0, 0))?;
        let id = repository.commit(None, &author, &author, "Vendor\n", &tree, &[])?;
        let name = match (entry.source.reference.as_deref(), &entry.commit) {
            (None | Some("HEAD"), _) => "HEAD".into(),
            (Some(name), _) if name.starts_with("refs/") => name.into(),
            (Some(branch), Some(_)) => format!("refs/heads/{branch}"),
            (Some(tag), None) => format!("refs/tags/{tag}"),
        };
        let pinned = entry.commit.iter().map(|commit| format!("refs/tags/{commit}"));
        pinned
            .chain([name])
            .try_for_each(|name| repository.reference(&name, id, true, "").map(drop))
    };
    commit().map_err(failed)
}
