//! Writes locked sources out as a mirror: `SCHEME://HOST/PATH` goes to `FOLDER/HOST/PATH`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use git2::{FileMode, Repository, Signature, Time, build::TreeUpdateBuilder};
use serde_json::json;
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
                    let is_named = place.extension().is_some_and(|extension| extension == "git");
                    let place = if is_named { place } else { place.with_added_extension("git") };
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
                    let listed =
                        json!({"version": version, "urls": [file], "digest": source.digest.hex()});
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
            files.insert(
                path,
                format!("{:#}\n", json!({"apiVersion": "v1", "entries": charts}))
                    .into_bytes()
                    .into(),
            );
        }
        for (path, content) in files {
            write_atomically(&path, &content).map_err(|cause| {
                Error::environment(format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        Ok(rules)
    }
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
