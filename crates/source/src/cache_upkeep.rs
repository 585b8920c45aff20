//! Pruning the cache, and sharing it through a registry.
//!
//! Pruning goes by the time of each file, which a read renews. For sharing, entries are packed into
//! the layers of an OCI artifact. What is pulled is verified when it is read, as every entry is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use unitsmith_model::{Digest, Error, Result};

use crate::{Cache, Fetcher, Manifest, Reference, archive, private};

const CONFIG: &str = "application/vnd.unitsmith.cache.config.v1+json";
const LAYER: &str = "application/vnd.unitsmith.cache.v1.tar+gzip";

/// Keeps a layer under the limits of an archive, and of a download.
const LAYER_BYTES: u64 = 32 << 20;
const LAYER_FILES: usize = 20_000;

/// No run keeps a scratch folder or a half-written file for this long.
const ABANDONED: Duration = Duration::from_secs(6 * 3600);

/// The size of a part of the cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Amount {
    /// How many files it has.
    pub entries: usize,
    /// The total size of those files.
    pub bytes: u64,
}

impl Amount {
    fn add(&mut self, bytes: u64) {
        (self.entries, self.bytes) = (self.entries + 1, self.bytes + bytes);
    }
}

/// The name of one entry.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CacheEntry(PathBuf);

struct Stored {
    /// From the cache's root.
    name: String,
    bytes: u64,
    age: Duration,
}

/// `blobs/HH/HEX` or `notes/HH/HEX`.
fn is_entry(name: &str) -> bool {
    let [kind, head, tail] = name.split('/').collect::<Vec<_>>()[..] else { return false };
    matches!(kind, "blobs" | "notes")
        && head.len() == 2
        && format!("sha256:{head}{tail}").parse::<Digest>().is_ok()
}

/// No link is followed.
fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
        .then(|| fs::read_dir(folder).ok());
    entries.flatten().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

impl Cache {
    fn stored(&self) -> Vec<Stored> {
        let folders = ["blobs", "notes"].iter().flat_map(|kind| children(&self.root.join(kind)));
        let paths = folders.chain([self.root.join("tmp")]).flat_map(|folder| children(&folder));
        let describe = |path: PathBuf| {
            let metadata = path.symlink_metadata().ok()?;
            let name = path.strip_prefix(&self.root).ok()?.to_str()?.into();
            Some(Stored {
                name,
                bytes: metadata.len(),
                age: metadata.modified().ok()?.elapsed().unwrap_or_default(),
            })
        };
        paths.filter_map(describe).collect()
    }

    /// The entries that were used since the last call, and whose content is `wanted`. A note goes
    /// with what it leads to.
    pub fn take_used(&self, wanted: impl Fn(&[u8]) -> bool) -> BTreeSet<CacheEntry> {
        let unwatched = Self { used: None, ..self.clone() };
        let is_wanted = |name: &PathBuf| {
            let bytes = fs::read(self.root.join(name)).ok();
            let target = |note: Vec<u8>| unwatched.get(&str::from_utf8(&note).ok()?.parse().ok()?);
            let content = if name.starts_with("notes") { bytes.and_then(target) } else { bytes };
            content.is_some_and(|bytes| wanted(&bytes))
        };
        let used = self.used.iter().flat_map(|used| std::mem::take(&mut *used.lock().unwrap()));
        used.filter(is_wanted).map(CacheEntry).collect()
    }

    /// Removes what has not been used for `unused_for`, then the least recently used until
    /// `max_bytes` are left. Returns what went, and what is left. Other runs may go on meanwhile.
    pub fn prune(&self, unused_for: Duration, max_bytes: u64) -> Result<[Amount; 2]> {
        let mut stored = self.stored();
        stored.sort_by_key(|entry| entry.age);
        let [mut gone, mut left] = [Amount::default(); 2];
        let mut total = 0;
        for Stored { name, bytes, age } in stored {
            let (path, is_entry) = (self.root.join(&name), is_entry(&name));
            total += if is_entry { bytes } else { 0 };
            if is_entry && age < unused_for && total <= max_bytes {
                left.add(bytes);
            } else if is_entry || age > ABANDONED {
                match fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)) {
                    Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                        return Err(self.unwritable(cause));
                    }
                    _ => gone.add(bytes),
                }
            }
        }
        Ok([gone, left])
    }
}

impl Fetcher {
    /// Puts `entries` under the reference's tag. They are grouped by their first digit, so
    /// a layer in which nothing changed is not sent again.
    pub fn push_cache(
        &self,
        reference: &Reference,
        entries: &BTreeSet<CacheEntry>,
    ) -> Result<Amount> {
        let (registry, cache) = (self.registry_to_push(reference)?, self.cache());
        if registry.manifest(reference)?.is_some_and(|old| !old.is_of(CONFIG)) {
            return Err(Error::input("the tag holds something other than a cache"));
        }
        let mut stored = cache.stored();
        let is_listed = |entry: &Stored| entries.contains(&CacheEntry((&entry.name).into()));
        stored.retain(|entry| is_listed(entry) && entry.bytes <= LAYER_BYTES);
        stored.sort_by(|a, b| a.name.cmp(&b.name));
        let (mut layers, mut pushed) = (Vec::new(), Amount::default());
        // Seven bytes are `blobs/` or `notes/`, and the first digit.
        for mut rest in stored.chunk_by(|a, b| a.name[..7] == b.name[..7]) {
            while !rest.is_empty() {
                let mut room = LAYER_BYTES;
                let fits = |entry: &&Stored| {
                    room.checked_sub(entry.bytes).inspect(|left| room = *left).is_some()
                };
                let part = rest
                    .split_off(..rest.iter().take(LAYER_FILES).take_while(fits).count())
                    .unwrap_or_default();
                let read = |entry: &Stored| {
                    Some((entry.name.clone(), fs::read(cache.root.join(&entry.name)).ok()?))
                };
                let files: BTreeMap<_, _> = part.iter().filter_map(read).collect();
                files.values().for_each(|content| pushed.add(content.len() as u64));
                let layer = archive::pack(
                    files.iter().map(|(name, content)| (name.as_str(), &content[..])),
                );
                layers.push(registry.push_blob(
                    LAYER,
                    &layer.map_err(|cause| Error::environment(cause.to_string()))?,
                )?);
            }
        }
        let manifest = Manifest::new(registry.push_blob(CONFIG, b"{}")?, layers, json!({}));
        registry.push_manifest(&manifest, Some(reference.tag.as_deref().unwrap_or("latest")))?;
        Ok(pushed)
    }

    /// Adds the entries that this cache lacks. None if the tag does not exist yet.
    pub fn pull_cache(&self, reference: &Reference) -> Result<Option<Amount>> {
        let (registry, cache) = (self.registry(reference)?, self.cache());
        let Some(manifest) = registry.manifest(reference)? else { return Ok(None) };
        if !manifest.is_of(CONFIG) {
            return Err(Error::input("the tag holds something other than a cache"));
        }
        let mut added = Amount::default();
        for layer in manifest.layers(|kind| kind == LAYER) {
            let files = archive::unpack(&registry.download(&layer)?)
                .map_err(|cause| Error::input(cause.to_string()))?;
            for (name, content) in files.iter().filter(|(name, _)| is_entry(name)) {
                if !cache.root.join(name).exists() {
                    private::write(&cache.root.join(name), content)
                        .map_err(|cause| cache.unwritable(cause))?;
                    added.add(content.len() as u64);
                }
            }
        }
        Ok(Some(added))
    }
}
