//! A repository's files, each looked up and read once.
//!
//! Finding the clusters, building them and comparing two sides all go over the same files, and a
//! disk answers each question by walking the whole path again.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, Fs};
use unitsmith_source::Memo;
use unitsmith_yaml::Origin;

/// An `io::Error` cannot be cloned, so its kind and its text are kept.
type Answers<T> = Memo<PathBuf, Result<T, (io::ErrorKind, String)>>;

pub(super) struct CachedFs {
    fs: Arc<dyn Fs>,
    files: Answers<Vec<u8>>,
    entries: Answers<Entry>,
    folders: Answers<Vec<String>>,
}

impl CachedFs {
    pub(super) fn new(fs: Arc<dyn Fs>) -> Self {
        let (files, entries, folders) = Default::default();
        Self { fs, files, entries, folders }
    }
}

fn recall<T: Clone>(
    answers: &Answers<T>,
    path: &Path,
    ask: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let answer = answers.get(path.into(), || ask().map_err(|why| (why.kind(), why.to_string())));
    answer.map_err(|(kind, text)| io::Error::new(kind, text))
}

impl Fs for CachedFs {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        recall(&self.files, path, || self.fs.read(path))
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        recall(&self.entries, path, || self.fs.resolve(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        recall(&self.folders, folder, || self.fs.list(folder))
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        self.fs.origin(path)
    }
}
