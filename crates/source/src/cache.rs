//! The store on disk that all runs of one user share.
//!
//! `blobs/` holds content under its digest, and `notes/` leads from the digest of a question, such
//! as a URL, to the blob with its answer. Nothing is kept only here, so deleting the cache is
//! always safe.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use unitsmith_model::{Digest, Error, Result};

use crate::private;

/// Content by its digest, and notes that lead from a question to such content.
///
/// Every file appears by a rename and is verified when read, so runs share the cache without
/// locks, and a damaged entry is only a miss.
#[derive(Debug, Clone)]
pub struct Cache {
    pub(crate) root: PathBuf,
    /// The entries that were read or written, if that is [watched](Self::watched).
    pub(crate) used: Option<Arc<Mutex<BTreeSet<PathBuf>>>>,
}

impl Cache {
    /// The cache in `folder`, which need not exist yet. Nothing is read or written here.
    pub fn new(folder: &Path) -> Self {
        // A later layout gets another folder, so that two versions can share one cache.
        Self { root: folder.join("v1"), used: None }
    }

    /// The same cache, which keeps a list of the entries that are used.
    pub(crate) fn watched(&self) -> Self {
        Self { root: self.root.clone(), used: Some(Arc::default()) }
    }

    /// The blob with this digest. One that is unreadable or damaged counts as missing.
    pub fn get(&self, digest: &Digest) -> Option<Vec<u8>> {
        read(&self.path("blobs", digest)).ok().filter(|bytes| Digest::of(bytes) == *digest)
    }

    /// Stores a blob, and returns the digest by which to [get](Self::get) it. This also repairs a
    /// damaged copy.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        let path = self.path("blobs", &digest);
        if !read(&path).is_ok_and(|stored| stored == bytes) {
            private::write(&path, bytes).map_err(|cause| self.unwritable(cause))?;
        }
        Ok(digest)
    }

    /// What was last [remembered](Self::remember) under `key`.
    pub fn recall<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        let digest = str::from_utf8(&read(&self.path("notes", key)).ok()?).ok()?.parse().ok()?;
        // It names its key, so that a note in the wrong place is only a miss too.
        let (own, value): (Digest, T) = serde_json::from_slice(&self.get(&digest)?).ok()?;
        (own == *key).then_some(value)
    }

    /// Stores `value` as JSON for [`recall`](Self::recall), in the place of what `key` had. The key
    /// should be a digest of all that the value depends on.
    pub fn remember(&self, key: &Digest, value: &impl Serialize) -> Result<()> {
        let json =
            serde_json::to_vec(&(key, value)).map_err(|cause| self.unwritable(cause.into()))?;
        let note = self.put(&json)?.to_string();
        private::write(&self.path("notes", key), note.as_bytes())
            .map_err(|cause| self.unwritable(cause))
    }

    /// A folder to work in, which is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        private::scratch_in(&self.root.join("tmp")).map_err(|cause| self.unwritable(cause))
    }

    /// Closes a cache that was made open to others. One that is read-only stays as it is.
    pub(crate) fn make_private(&self) {
        private::close_all(&self.root);
        // The user may have named a folder that has other uses too, such as `/tmp`.
        let Some(folder) = self.root.parent() else { return };
        let is_ours =
            |entry: io::Result<fs::DirEntry>| entry.is_ok_and(|entry| entry.path() == self.root);
        if self.root.exists() && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_ours))
        {
            private::close(folder);
        }
    }

    fn path(&self, kind: &str, digest: &Digest) -> PathBuf {
        let hex = digest.hex();
        let name = Path::new(kind).join(&hex[..2]).join(&hex[2..]);
        if let Some(used) = &self.used {
            used.lock().unwrap().insert(name.clone());
        }
        self.root.join(name)
    }

    pub(crate) fn unwritable(&self, cause: io::Error) -> Error {
        Error::environment(format!("cannot write to the cache in {}: {cause}", self.root.display()))
            .hint("free some space, or delete the cache, which is always safe")
    }
}

/// An entry's time is when it was last used, to the hour. That is what pruning goes by.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidData.into());
    } else if metadata.modified()?.elapsed().is_ok_and(|age| age > Duration::from_secs(3600)) {
        // A cache may be read-only.
        file.set_modified(SystemTime::now()).ok();
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}
