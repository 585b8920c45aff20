//! git's lock on the index, taken so that a run which is killed with it does not block the next.
//!
//! git locks by creating `index.lock`, and cannot tell a stale one from a live one. Ours is a
//! symbolic link, which is made in one step together with its text, so it is always known for ours.
//! A lock of the kernel on git's folder, which ends with its process, shows whether its maker lives.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use git2::Repository;

const MARK: &str = "held-by-unitsmith";
const NEW: &str = "unitsmith-index-new";
const OLD: &str = "unitsmith-index-old";

/// While this is held, git neither stages nor commits.
pub(super) struct IndexLock {
    folder: PathBuf,
    _alive: File,
}

impl IndexLock {
    /// Fails with `AlreadyExists` if git has the lock.
    pub(super) fn take(repository: &Repository) -> io::Result<Self> {
        let folder = repository.path();
        let alive = File::open(folder)?;
        alive.lock()?;
        let lock = folder.join("index.lock");
        if lock.read_link().is_ok_and(|text| text == Path::new(MARK)) {
            // No git has committed since that run died, so a lock on the branch is its own too.
            let head = repository.find_reference("HEAD").ok();
            let branch = head.as_ref().and_then(|head| head.symbolic_target().ok()?);
            let branch = branch.map(|name| repository.commondir().join(format!("{name}.lock")));
            fs::remove_file(branch.unwrap_or_else(|| folder.join("HEAD.lock"))).ok();
        } else {
            std::os::unix::fs::symlink(MARK, lock)?;
        }
        let index_lock = Self { folder: folder.into(), _alive: alive };
        index_lock.clear();
        Ok(index_lock)
    }

    /// A file that holds the index, and that can be replaced without effect on it.
    pub(super) fn draft(&self) -> io::Result<PathBuf> {
        let index = self.folder.join("index");
        for name in [NEW, OLD].into_iter().filter(|_| index.exists()) {
            // A link keeps the time, by which git tells whether an entry can be trusted.
            let twin = self.folder.join(name);
            fs::hard_link(&index, &twin).or_else(|_| fs::copy(&index, &twin).map(drop))?;
        }
        Ok(self.folder.join(NEW))
    }

    /// Makes the draft the index.
    pub(super) fn adopt(&self) -> io::Result<()> {
        let (draft, index) = (self.folder.join(NEW), self.folder.join("index"));
        // git reads a file that is as young as the index, since its size and time prove nothing.
        // Under a later time, it would overlook an edit that was made in that same second.
        if let Ok(time) = index.metadata().and_then(|old| old.modified()) {
            File::options().write(true).open(&draft)?.set_modified(time)?;
        }
        fs::rename(draft, index)
    }

    /// Undoes [`adopt`](Self::adopt). It needs no room on the disk.
    pub(super) fn revert(&self) -> io::Result<()> {
        let (old, index) = (self.folder.join(OLD), self.folder.join("index"));
        if old.exists() { fs::rename(old, index) } else { fs::remove_file(index) }
    }

    fn clear(&self) {
        for name in [NEW, &format!("{NEW}.lock"), OLD] {
            fs::remove_file(self.folder.join(name)).ok();
        }
    }
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        self.clear();
        fs::remove_file(self.folder.join("index.lock")).ok();
    }
}
