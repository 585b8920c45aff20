//! Lists all that is in a commit, without reading its files.

use std::collections::BTreeMap;

use git2::{Oid, Repository};
use unitsmith_model::{Error, Result};

use super::{failed, unreadable};
use crate::MAX_FILE_BYTES;
use crate::tree::{Item, Tree};

/// A few trees that name each other can describe billions of paths.
const MAX_ENTRIES: usize = 500_000;
const MAX_PATH: usize = 4096;

const FOLDER: i32 = 0o040_000;
const LINK: i32 = 0o120_000;
const SUBMODULE: i32 = 0o160_000;

pub(super) struct Walked {
    pub(super) tree: Tree<Oid>,
    /// Each is [skipped](Item::Skipped) in the tree.
    pub(super) submodules: Vec<(String, Oid)>,
}

pub(super) fn walk(repository: &Repository, root: Oid) -> Result<Walked> {
    let odb = repository.odb().map_err(failed)?;
    let (mut items, mut submodules) = (BTreeMap::new(), Vec::new());
    let mut pending = vec![(String::new(), root)];
    while let Some((prefix, id)) = pending.pop() {
        for entry in &repository.find_tree(id).map_err(|cause| unreadable(repository, cause))? {
            let path = format!("{prefix}{}", String::from_utf8_lossy(entry.name_bytes()));
            if items.len() >= MAX_ENTRIES || path.len() > MAX_PATH {
                return Err(Error::input(format!(
                    "the commit has more than {MAX_ENTRIES} files, or a path of more than {MAX_PATH} bytes"
                )));
            }
            let item = match entry.filemode() {
                FOLDER => {
                    pending.push((format!("{path}/"), entry.id()));
                    Item::Folder
                }
                SUBMODULE => {
                    submodules.push((path.clone(), entry.id()));
                    Item::Skipped
                }
                _ if odb
                    .read_header(entry.id())
                    .is_ok_and(|(size, _)| size as u64 > MAX_FILE_BYTES) =>
                {
                    Item::TooLarge
                }
                LINK => match repository.find_blob(entry.id()) {
                    Ok(target) => {
                        let target = &target.content()[..target.size().min(MAX_PATH)];
                        Item::Link(String::from_utf8_lossy(target).into_owned())
                    }
                    Err(cause) => Item::Unavailable(unreadable(repository, cause).to_string()),
                },
                _ => Item::File(entry.id()),
            };
            items.insert(path, item);
        }
    }
    Ok(Walked { tree: Tree(items), submodules })
}
