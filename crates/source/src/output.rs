//! Writing to a path that the user has named, which may be a link, a pipe or a file with a mode.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use crate::disk::{followed, is_descriptor, write_atomically};

/// Writes to what `path` leads to. A plain file is replaced in one step and keeps its mode. A pipe,
/// a device and a file with several names are written in place, as a rename would cut them off.
pub fn write_through(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = followed(path)?;
    let write = |options: &mut OpenOptions| options.open(&path)?.write_all(bytes);
    match fs::metadata(&path) {
        // Opened anew, it would have a position of its own, and later output would overwrite this.
        _ if is_descriptor(&path) && path.ends_with("1") => io::stdout().write_all(bytes),
        _ if is_descriptor(&path) && path.ends_with("2") => io::stderr().write_all(bytes),
        // The shell has truncated the file, if that was wanted.
        _ if is_descriptor(&path) => write(OpenOptions::new().append(true)),
        Ok(found) if !found.is_file() => write(OpenOptions::new().write(true)),
        Ok(found) if found.nlink() > 1 => overwrite(&path, found.len(), bytes),
        _ => write_atomically(&path, bytes),
    }
}

/// What lies beyond the old end is written first, so a full disk leaves the old content.
fn overwrite(path: &Path, old_length: u64, bytes: &[u8]) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    let (head, tail) = bytes.split_at(bytes.len().min(old_length as usize));
    file.write_all_at(tail, old_length).inspect_err(|_| drop(file.set_len(old_length)))?;
    file.write_all_at(head, 0)?;
    file.set_len(bytes.len() as u64)
}
