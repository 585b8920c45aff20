//! A tree of files, read into memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, EntryKind, Error, Fs, MemoryFs, Result, normalize};
use unitsmith_yaml::{Origin, Pos};

use super::Files;

const MAX_FILES: usize = 200_000;

pub(super) type Links = BTreeMap<PathBuf, PathBuf>;

/// A link to a folder of the tree stays one, since `..` in that folder leads elsewhere than in a
/// copy of it. Any other link is followed, and one that leads nowhere is left out.
pub(super) fn read(fs: &dyn Fs, root: &Path, except: &Path) -> Result<(Files, Links)> {
    let (mut files, mut links) = (Files::new(), Links::new());
    let (mut pending, mut entries) = (vec![PathBuf::new()], 0);
    while let Some(path) = pending.pop() {
        let full = root.join(&path);
        let at = || Pos::new(&fs.origin(&full), 0, 0);
        let unreadable = |cause| Error::input(format!("cannot read this: {cause}")).at(&at());
        let entry = match fs.resolve(&full) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
            entry => entry.map_err(unreadable)?,
        };
        if entry.kind == EntryKind::File {
            files.insert(path, fs.read(&entry.path).map_err(unreadable)?);
        } else if let Some(target) =
            entry.path.strip_prefix(root).ok().filter(|target| *target != path)
        {
            links.insert(path, target.into());
        } else if entry.path != except {
            let names = fs.list(&entry.path).map_err(unreadable)?;
            entries += names.len();
            if entries > MAX_FILES {
                let message = format!("the tree has more than {MAX_FILES} files");
                return Err(Error::input(message).at(&at()));
            }
            let names = names.iter().filter(|name| !matches!(name.as_str(), ".git" | "." | ".."));
            pending.extend(names.map(|name| path.join(name)));
        }
    }
    Ok((files, links))
}

/// The copy, at the path of the original.
pub(super) struct Copy {
    files: MemoryFs,
    links: Links,
}

impl Copy {
    pub(super) fn new(root: &Path, files: &Files, links: &Links) -> Self {
        Self {
            files: files.iter().map(|(path, bytes)| (root.join(path), bytes.clone())).collect(),
            links: links.iter().map(|(link, to)| (root.join(link), root.join(to))).collect(),
        }
    }

    fn follow(&self, path: &Path) -> PathBuf {
        normalize(path).iter().fold(PathBuf::new(), |above, name| {
            let path = above.join(name);
            self.links.get(&path).cloned().unwrap_or(path)
        })
    }
}

impl Fs for Copy {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(&self.follow(path))
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        self.files.resolve(&self.follow(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.files.list(&self.follow(folder))
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        self.files.origin(path)
    }
}
