//! The read-only file system that every reader is handed, so that a git revision renders without
//! a checkout.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use unitsmith_yaml::{Node, Origin};

use crate::{Error, Result};

/// What a path leads to, once symbolic links are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    /// Something that [`Fs::read`] can read.
    File,
    /// Something that [`Fs::list`] can list.
    Folder,
}

/// A file or folder, by its path with no links and no `..` left in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The absolute path. Two paths that lead to one entry resolve to the same.
    pub path: PathBuf,
    /// Whether it can be read or listed.
    pub kind: EntryKind,
}

/// Paths are absolute. A tree that is not on disk has its root at `/`.
pub trait Fs: Send + Sync {
    /// The whole content of a file. [`is_absence`] tells a missing file from an unreadable one.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Follows symbolic links, and says what is there.
    fn resolve(&self, path: &Path) -> io::Result<Entry>;

    /// The names in a folder, sorted.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// How messages name the file, and whether it is the user's to edit.
    fn origin(&self, path: &Path) -> Arc<Origin>;

    /// What is at `path`, or `None` if it cannot be resolved for any reason.
    fn kind(&self, path: &Path) -> Option<EntryKind> {
        self.resolve(path).ok().map(|entry| entry.kind)
    }

    /// Something is there, even if it cannot be read, as a link out of the repository cannot.
    fn exists(&self, path: &Path) -> bool {
        !self.resolve(path).is_err_and(|cause| is_absence(&cause))
    }

    /// The documents of a YAML file.
    fn read_yaml(&self, path: &Path) -> Result<Vec<Node>> {
        let origin = self.origin(path);
        let bytes = self.read(path).map_err(|cause| {
            let whole_file = unitsmith_yaml::Pos::new(&origin, 0, 0);
            Error::input(format!("cannot read the file: {cause}")).at(&whole_file)
        })?;
        Ok(unitsmith_yaml::parse(&bytes, &origin)?)
    }
}

/// Nothing is at the path, as opposed to something that cannot be read.
pub fn is_absence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Takes `.` and `..` out of a path without looking at a file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match (part, clean.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(clean.pop()),
            _ => clean.push(part),
        }
    }
    clean
}

/// Files held in memory, by their path from the root.
#[derive(Debug, Clone, Default)]
pub struct MemoryFs(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFs {
    fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from = self.0.range(folder.to_path_buf()..);
        from.map_while(move |(path, _)| path.strip_prefix(folder).ok())
    }
}

impl<P: AsRef<Path>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFs {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        let rooted = |(path, bytes): (P, B)| (normalize(&Path::new("/").join(path)), bytes.into());
        Self(files.into_iter().map(rooted).collect())
    }
}

impl Fs for MemoryFs {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&normalize(path)).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        let path = normalize(path);
        let kind = match self.below(&path).next() {
            Some(rest) if rest.as_os_str().is_empty() => EntryKind::File,
            Some(_) => EntryKind::Folder,
            None => return Err(io::ErrorKind::NotFound.into()),
        };
        Ok(Entry { path, kind })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let folder = self.resolve(folder)?.path;
        let first = |rest: &Path| Some(rest.iter().next()?.to_string_lossy().into_owned());
        let mut names: Vec<_> = self.below(&folder).filter_map(first).collect();
        names.dedup();
        Ok(names)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        Origin::local(normalize(path).to_string_lossy().trim_start_matches('/'))
    }
}
