//! A record of all that a render saw of a file system. Where another one answers alike, the same
//! render would give the same result.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use unitsmith_model::{Digest, Entry, Fs};
use unitsmith_yaml::Origin;

/// Each answer is `None` if it was an error.
#[derive(Default)]
pub struct Reads {
    files: BTreeMap<PathBuf, Option<Digest>>,
    entries: BTreeMap<PathBuf, Option<Entry>>,
    folders: BTreeMap<PathBuf, Option<Vec<String>>>,
}

impl Reads {
    /// Whether `fs` gives the same answer to every question that was recorded, errors included.
    pub fn hold_in(&self, fs: &dyn Fs) -> bool {
        self.folders.iter().all(|(path, seen)| fs.list(path).ok() == *seen)
            && self.entries.iter().all(|(path, seen)| fs.resolve(path).ok() == *seen)
            && self.files.iter().all(|(path, seen)| fs.read(path).ok().map(Digest::of) == *seen)
    }

    /// The files that were read successfully.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|(_, seen)| seen.is_some()).map(|(path, _)| path.as_path())
    }
}

/// A file system that passes each call on, and keeps the answers as [`Reads`].
pub struct Recording {
    fs: Arc<dyn Fs>,
    reads: Mutex<Reads>,
}

impl Recording {
    /// Starts an empty record over `fs`.
    pub fn new(fs: Arc<dyn Fs>) -> Arc<Self> {
        Arc::new(Self { fs, reads: Mutex::default() })
    }

    /// Returns what has been recorded so far, and starts again with nothing.
    pub fn take(&self) -> Reads {
        std::mem::take(&mut self.reads.lock().unwrap())
    }
}

impl Fs for Recording {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let answer = self.fs.read(path);
        let digest = answer.as_ref().ok().map(Digest::of);
        self.reads.lock().unwrap().files.insert(path.into(), digest);
        answer
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        let answer = self.fs.resolve(path);
        self.reads.lock().unwrap().entries.insert(path.into(), answer.as_ref().ok().cloned());
        answer
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let answer = self.fs.list(folder);
        self.reads.lock().unwrap().folders.insert(folder.into(), answer.as_ref().ok().cloned());
        answer
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        self.fs.origin(path)
    }
}
