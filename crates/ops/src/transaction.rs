//! Changes to several of a workspace's files that stand or fall together.
//!
//! Each new file is first written beside its destination, and each old one is kept under a second
//! name. Only then are the files renamed into place, and a failure renames the old ones back. A run
//! that is killed cannot do that, but leaves each single file whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Result};
use unitsmith_source::{DiskFs, repository_root};

use crate::Project;

/// The suffixes of the hidden files that hold the new and the old content.
const NEW: &str = ".unitsmith-new";
const OLD: &str = ".unitsmith-old";

struct Edit {
    path: PathBuf,
    /// The old file under a second name, so that putting it back needs no room on the disk.
    old: Option<PathBuf>,
    /// The new content, in a file beside `path`. `None` deletes.
    staged: Option<PathBuf>,
}

/// Waits until no other run is changing the workspace that `folder` is in, and keeps others waiting
/// while the result is held. A run locks before it reads, or it might undo another's work.
pub fn lock_workspace(folder: &Path) -> Option<File> {
    let root =
        File::open(folder.ancestors().find(|ancestor| crate::project::is_workspace(ancestor))?)
            .ok()?;
    root.lock().ok().map(|()| root)
}

impl Project {
    /// Writes `files`, deleting those without text, and runs `then` with their real paths. If
    /// either fails, every file is as it was.
    pub fn write_together<T>(
        &self,
        files: &[(PathBuf, Option<String>)],
        then: impl FnOnce(&[PathBuf]) -> Result<T>,
    ) -> Result<T> {
        let failed = |path: &Path, cause: io::Error| {
            let name = path.strip_prefix(self.folder()).unwrap_or(path).display();
            Error::environment(format!("cannot write {name}: {cause}"))
        };
        self.sweep();
        let (mut edits, mut done) = (Vec::new(), 0);
        let write = || {
            // All content is on the disk before any file is replaced, so a full disk changes none.
            for (path, text) in files {
                let staged = self.stage(path, text.as_deref(), &mut edits);
                staged.map_err(|cause| failed(path, cause))?;
            }
            for Edit { path, staged, .. } in &edits {
                let moved = staged
                    .as_ref()
                    .map_or_else(|| fs::remove_file(path), |staged| fs::rename(staged, path));
                moved.map_err(|cause| failed(path, cause))?;
                done += 1;
            }
            then(&edits.iter().map(|edit| edit.path.clone()).collect::<Vec<_>>())
        };
        // The steps are in a closure so that a failure of any reaches the undoing below.
        let result = { write }();
        for Edit { path, old, .. } in edits[..done].iter().filter(|_| result.is_err()) {
            let undone =
                old.as_ref().map_or_else(|| fs::remove_file(path), |old| fs::rename(old, path));
            undone
                .map_err(|cause| failed(path, cause).context("the change is only partly undone"))?;
        }
        for spare in edits.iter().flat_map(|edit| edit.old.iter().chain(&edit.staged)) {
            fs::remove_file(spare).ok();
        }
        result
    }

    /// Removes what a killed run has left beside the files that such a run changes.
    fn sweep(&self) {
        let list = |folder: PathBuf| {
            let entries = self.real(&folder).and_then(fs::read_dir).into_iter().flatten();
            entries.filter_map(|entry| Some(entry.ok()?.path()))
        };
        let inner =
            ["units", "overlays"].into_iter().flat_map(|name| list(self.folder().join(name)));
        for path in
            inner.chain([self.folder().into(), self.folder().join("snapshots")]).flat_map(list)
        {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') && [NEW, OLD].iter().any(|end| name.ends_with(end)) {
                fs::remove_file(&path).ok();
            }
        }
    }

    fn stage(&self, path: &Path, text: Option<&str>, edits: &mut Vec<Edit>) -> io::Result<()> {
        let path = self.real(path)?;
        // The names are fixed, so that the next run takes away what a killed one has left.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let [beside, old] = [NEW, OLD].map(|end| path.with_file_name(format!(".{name}{end}")));
        let old = path.exists().then_some(old);
        let staged = text.map(|_| beside.clone());
        edits.push(Edit { path: path.clone(), old: old.clone(), staged });
        if let Some(old) = old {
            fs::remove_file(&old).ok();
            fs::hard_link(&path, &old).or_else(|_| fs::copy(&path, &old).map(drop))?;
        }
        let Some(text) = text else { return Ok(()) };
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::remove_file(&beside).ok();
        let mut file = File::create_new(&beside)?;
        if let Ok(metadata) = path.metadata() {
            file.set_permissions(metadata.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()
    }

    /// Where `path` leads, which may not exist yet. No link takes it out of the repository.
    pub fn real(&self, path: &Path) -> io::Result<PathBuf> {
        let disk = DiskFs::new(self.folder());
        let disk = disk.confined_to(repository_root(self.folder()).unwrap_or(self.folder()));
        disk.destination(path)
    }
}
