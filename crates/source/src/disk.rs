//! The machine's own files as a file system, and writing them so that no reader sees half of one.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, EntryKind, Fs, normalize};
use unitsmith_yaml::Origin;

use crate::MAX_FILE_BYTES;

/// The machine's own files.
#[derive(Debug, Clone)]
pub struct DiskFs {
    names_from: PathBuf,
    fence: Option<PathBuf>,
}

impl DiskFs {
    /// Messages name files by their path from `root`.
    pub fn new(root: &Path) -> Self {
        Self { names_from: real(root), fence: None }
    }

    /// Nothing outside `folder` can be read, by `..` or through a link.
    pub fn confined_to(self, folder: &Path) -> Self {
        Self { fence: Some(real(folder)), ..self }
    }

    /// Where `path` leads, which may not exist yet.
    pub fn destination(&self, path: &Path) -> io::Result<PathBuf> {
        // A link to what does not exist yet leads there all the same.
        let path = &followed(path)?;
        match (self.locate(path), path.parent().zip(path.file_name())) {
            (Err(cause), Some((folder, name))) if cause.kind() == io::ErrorKind::NotFound => {
                Ok(self.destination(folder)?.join(name))
            }
            (located, _) => located,
        }
    }

    fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        let path = path.canonicalize()?;
        match &self.fence {
            // CI systems keep a token there.
            Some(fence) if path.starts_with(fence.join(".git")) => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is one of git's own files"))
            }
            Some(fence) if !path.starts_with(fence) => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it leads out of the repository",
            )),
            _ => Ok(path),
        }
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Fs for DiskFs {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.fence.is_some() { read_file(&self.locate(path)?) } else { read_file(path) }
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        let path = self.locate(path)?;
        let kind = if path.metadata()?.is_dir() { EntryKind::Folder } else { EntryKind::File };
        Ok(Entry { path, kind })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let names = fs::read_dir(self.locate(folder)?)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        Origin::local(relative(&self.names_from, path))
    }
}

/// How to get from `base` to `path`. A path that shares only the root with it stays absolute.
pub(crate) fn relative(base: &Path, path: &Path) -> String {
    let path = normalize(path);
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().count() - shared;
    if shared <= 1 && up > 0 {
        return path.to_string_lossy().into_owned();
    }
    let parts = std::iter::repeat_n("..".into(), up)
        .chain(path.iter().skip(shared).map(|part| part.to_string_lossy()));
    let name = parts.collect::<Vec<_>>().join("/");
    if name.is_empty() { ".".into() } else { name }
}

pub(crate) fn too_large() -> io::Error {
    let message = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Refuses a device or a pipe, which may never end.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else if !metadata.is_file() {
        Err(io::Error::other("it is not a regular file"))
    } else if metadata.len() > MAX_FILE_BYTES {
        Err(too_large())
    } else {
        fs::read(path)
    }
}

/// Writes beside `path` and renames, so that a reader, or the run after a crash, sees the old
/// content or the new. Makes the folders above it. A file that is there keeps its mode.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // `File::create_new` follows the umask, where a temporary file would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        // Only root can give a file away, and then it is root that should.
        std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid())).ok();
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Where the links at the end of `path` lead, which may not exist. An open descriptor, such as
/// `/dev/stdout` leads to, is not followed to the name that its file once had.
pub(crate) fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.read_link() {
            Ok(next) if !is_descriptor(&path) => path = path.with_file_name(next),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a circle"))
}

pub(crate) fn is_descriptor(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.is_some_and(|folder| {
        folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
    })
}
