//! The questions that a render asks of its file system, and digests of the answers. If another file
//! system answers them all alike, the render would come out the same there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use unitsmith_model::{Digest, Entry, Fs, is_absence};
use unitsmith_yaml::Origin;

/// With a path from the workspace's root.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Probe {
    Read(PathBuf),
    Resolve(PathBuf),
    List(PathBuf),
}

/// None for a failure. No message of one is part of a render that succeeds.
pub(super) type Answer = Option<Digest>;

impl Probe {
    pub(super) fn ask(&self, fs: &dyn Fs, root: &Path) -> Answer {
        match self {
            Self::Read(path) => fs.read(&root.join(path)).ok().map(Digest::of),
            Self::Resolve(path) => resolved(root, &fs.resolve(&root.join(path))),
            Self::List(path) => fs.list(&root.join(path)).ok().map(Digest::of_parts),
        }
    }
}

/// A path that may not be read answers otherwise than one that is absent.
fn resolved(root: &Path, entry: &io::Result<Entry>) -> Answer {
    match entry {
        Ok(entry) => {
            Some(Digest::of(format!("{:?} {:?}", entry.kind, relative(root, &entry.path))))
        }
        Err(cause) => (!is_absence(cause)).then(|| Digest::of("barred")),
    }
}

fn relative(root: &Path, path: &Path) -> PathBuf {
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// A file system that notes each question and its answer.
pub(super) struct Recorder {
    fs: Arc<dyn Fs>,
    root: PathBuf,
    asked: Mutex<BTreeMap<Probe, Answer>>,
    /// A file changed during the render, or names the workspace by its absolute path.
    unrepeatable: AtomicBool,
}

impl Recorder {
    pub(super) fn new(fs: Arc<dyn Fs>, root: &Path) -> Self {
        Self {
            fs,
            root: root.into(),
            asked: Mutex::default(),
            unrepeatable: AtomicBool::new(false),
        }
    }

    fn note(&self, probe: fn(PathBuf) -> Probe, path: &Path, answer: Answer) {
        let earlier = self.asked.lock().unwrap().insert(probe(relative(&self.root, path)), answer);
        self.unrepeatable
            .fetch_or(earlier.is_some_and(|earlier| earlier != answer), Ordering::Relaxed);
    }

    /// An absolute path would mean another file in a workspace elsewhere.
    pub(super) fn look_for_root(&self, text: &[u8]) {
        let root = self.root.as_os_str().as_encoded_bytes();
        let is_named = root.len() > 1 && memchr::memmem::find(text, root).is_some();
        self.unrepeatable.fetch_or(is_named, Ordering::Relaxed);
    }

    /// All that was asked, or `None` if the render must not be kept.
    pub(super) fn finish(&self) -> Option<Vec<(Probe, Answer)>> {
        let asked = std::mem::take(&mut *self.asked.lock().unwrap());
        (!self.unrepeatable.load(Ordering::Relaxed)).then(|| asked.into_iter().collect())
    }
}

impl Fs for Recorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.fs.read(path).inspect(|bytes| self.look_for_root(bytes));
        self.note(Probe::Read, path, bytes.as_ref().ok().map(Digest::of));
        bytes
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        let entry = self.fs.resolve(path);
        self.note(Probe::Resolve, path, resolved(&self.root, &entry));
        entry
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let names = self.fs.list(folder);
        self.note(Probe::List, folder, names.as_ref().ok().map(Digest::of_parts));
        names
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        self.fs.origin(path)
    }
}
