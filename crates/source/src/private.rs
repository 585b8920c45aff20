//! Files and folders that only their owner can read. The cache needs them: it holds rendered
//! Secrets, and the files of private repositories.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

const FOLDER: u32 = 0o700;
const OTHERS: u32 = 0o077;

fn create_folders(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(FOLDER).create(folder)
}

/// Writes beside `path` and renames. Makes the folders above it.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_folders(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

pub(crate) fn scratch_in(folder: &Path) -> io::Result<TempDir> {
    create_folders(folder)?;
    tempfile::Builder::new().permissions(Permissions::from_mode(FOLDER)).tempdir_in(folder)
}

/// Takes all access to `path` from other users, and says whether they had any. A link is left alone.
pub(crate) fn close(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    let mode = metadata.permissions().mode();
    !metadata.is_symlink()
        && mode & OTHERS != 0
        && fs::set_permissions(path, Permissions::from_mode(mode & !OTHERS)).is_ok()
}

/// [`close`], for `path` and all below it. What is closed already is not entered.
pub(crate) fn close_all(path: &Path) {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter();
    entries.filter_entry(|entry| close(entry.path())).for_each(drop);
}
