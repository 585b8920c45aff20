//! Puts an artifact in the place of the previous one, in one step.
//!
//! The new artifact is written to a hidden folder beside the old one, and the two are then
//! exchanged, so an interrupted build leaves no mix of both. A folder that holds anything but an
//! artifact is never replaced.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Release, Result};
use walkdir::WalkDir;

use crate::Artifact;
use crate::manifest::{MANIFEST, Manifest};

pub(crate) const TOP_LEVEL: [&str; 4] = [MANIFEST, "images.txt", "flux", "units"];

/// `OVERLAY`, or `OVERLAY.from-NAME` for an upgrade.
pub fn folder_name(release: &Release) -> String {
    let Some(from) = &release.from else { return release.name.clone() };
    let is_unsafe = |letter: char| !letter.is_alphanumeric() && !"._@+-".contains(letter);
    format!("{}.from-{}", release.name, from.replace(is_unsafe, "-"))
}

/// Fails unless `folder` is absent, empty, or an artifact and nothing more, so that replacing it
/// loses nothing.
pub fn check_destination(folder: &Path) -> Result<()> {
    let refuse = |why: String| {
        Error::environment(format!("{} is left as it is: {why}", folder.display()))
            .hint("move it away, or build into another folder")
    };
    let names: io::Result<Vec<_>> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names = match names {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        names => names.map_err(|cause| refuse(cause.to_string()))?,
    };
    if names.is_empty() {
        return Ok(());
    }
    let manifest =
        fs::read(folder.join(MANIFEST)).map_err(|_| refuse("it is not an artifact".into()))?;
    Manifest::parse(&manifest).map_err(|error| refuse(error.to_string()))?;
    // macOS leaves this file in each folder that is looked at.
    match names
        .iter()
        .filter(|name| !TOP_LEVEL.iter().chain(&[".DS_Store"]).any(|ours| name == ours))
        .min()
    {
        Some(name) => Err(refuse(format!("`{}` in it is no part of an artifact", name.display()))),
        None => Ok(()),
    }
}

/// A folder in which others are replaced. Other runs wait while this is held, so a leftover in it
/// is never a running build's. Threads may share it.
pub struct OutputFolder {
    folder: PathBuf,
    _lock: File,
}

impl OutputFolder {
    /// Creates `folder` if it is missing, and waits until no other run holds its lock.
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            let file = fs::create_dir_all(folder).and_then(|()| File::open(folder))?;
            file.lock().map(|()| Self { folder: folder.into(), _lock: file })
        };
        open().map_err(|cause| unwritable(folder, cause))
    }

    /// Whenever this is interrupted, `name` holds the whole old artifact or the whole new one.
    pub fn put(&self, name: &str, artifact: &Artifact) -> Result<()> {
        let folder = self.folder.join(name);
        check_destination(&folder)?;
        if count_same(&folder, artifact) == Some(artifact.files().len()) {
            return remove(&beside(&folder, "new")).map_err(|cause| unwritable(&folder, cause));
        }
        self.replace(name.as_ref(), |staging| {
            let mut made = PathBuf::new();
            for (path, content) in artifact.files() {
                let path = staging.join(path);
                if let Some(parent) = path.parent().filter(|parent| *parent != made) {
                    fs::create_dir_all(parent)?;
                    made = parent.into();
                }
                fs::write(path, content)?;
            }
            Ok(())
        })
    }

    /// Puts what `stage` writes in the place of `name`, in one step.
    pub fn replace(&self, name: &OsStr, stage: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let folder = self.folder.join(name);
        let staging = beside(&folder, "new");
        let written =
            remove(&staging).and_then(|()| stage(&staging)).and_then(|()| swap(&staging, &folder));
        written.and(remove(&staging)).map_err(|cause| unwritable(&folder, cause))
    }
}

/// How many files `folder` has, if each is the one that `artifact` has, and it holds no link and no
/// empty folder.
fn count_same(folder: &Path, artifact: &Artifact) -> Option<usize> {
    let (mut count, mut last_depth) = (0, 0);
    // A folder comes right after its contents, so the entry before one that has any is deeper.
    for entry in WalkDir::new(folder).follow_root_links(false).contents_first(true) {
        let entry = entry.ok()?;
        if entry.file_type().is_file() {
            let wanted = artifact.files().get(entry.path().strip_prefix(folder).ok()?.to_str()?)?;
            count += (fs::read(entry.path()).ok()? == wanted.as_bytes()).then_some(1)?;
        } else if !entry.file_type().is_dir() || last_depth <= entry.depth() {
            return None;
        }
        last_depth = entry.depth();
    }
    Some(count)
}

fn unwritable(folder: &Path, cause: io::Error) -> Error {
    Error::environment(format!("cannot write {}: {cause}", folder.display()))
}

fn beside(folder: &Path, purpose: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(folder.file_name().unwrap_or_default());
    name.push(format!(".unitsmith-{purpose}"));
    folder.with_file_name(name)
}

fn remove(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
        .or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

/// Leaves what `folder` held, if anything, at `staging`.
fn swap(staging: &Path, folder: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let aside = beside(folder, "old");
    if folder.symlink_metadata().is_err() {
        fs::rename(staging, folder)?;
    } else if renameat_with(CWD, staging, CWD, folder, RenameFlags::EXCHANGE).is_err() {
        // NFS cannot exchange. Between these two steps, the old artifact is whole but aside.
        remove(&aside)?;
        fs::rename(folder, &aside)?;
        fs::rename(staging, folder).inspect_err(|_| drop(fs::rename(&aside, folder)))?;
    }
    remove(&aside)
}
