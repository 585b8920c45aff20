//! A file system over a list of paths, as git stores a commit.
//!
//! Both a remote commit and a revision of the user's repository are read through it. Symbolic links
//! are followed within the tree, and one that leads out of it is an error.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unitsmith_model::{Entry, EntryKind};

/// Linux's limit, which also ends a loop.
const MAX_LINKS: usize = 40;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Item<Id> {
    File(Id),
    /// A file above the size limit, which only matters if it is read.
    TooLarge,
    Link(String),
    Folder,
    /// A submodule that was not asked for. It is an empty folder, as in a checkout.
    Skipped,
    /// A submodule, or a part of a partial clone, that cannot be read; with the reason.
    Unavailable(String),
}

impl<Id> Item<Id> {
    /// The same item, with another way to a file's content.
    pub(crate) fn map<New, E>(
        self,
        map: impl FnOnce(Id) -> Result<New, E>,
    ) -> Result<Item<New>, E> {
        Ok(match self {
            Self::File(id) => Item::File(map(id)?),
            Self::TooLarge => Item::TooLarge,
            Self::Link(target) => Item::Link(target),
            Self::Folder => Item::Folder,
            Self::Skipped => Item::Skipped,
            Self::Unavailable(why) => Item::Unavailable(why),
        })
    }
}

/// Items by their path from the root, with no leading slash. `Id` leads to a file's content.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tree<Id>(pub(crate) BTreeMap<String, Item<Id>>);

impl<Id> Tree<Id> {
    /// The path without links, and what is there. No link leads out of the tree.
    fn follow(&self, path: &Path) -> io::Result<(String, &Item<Id>)> {
        let outside =
            || io::Error::new(io::ErrorKind::PermissionDenied, "it leads out of the repository");
        let path = path.to_string_lossy();
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let (mut at, mut item, mut links) = (Vec::new(), &Item::Folder, 0);
        while let Some(part) = pending.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(at.pop().ok_or_else(outside)?),
                name => match item {
                    Item::Unavailable(why) => return Err(io::Error::other(why.clone())),
                    Item::Skipped => {
                        let why = format!(
                            "`{}` is a submodule, and this source leaves submodules out",
                            at.join("/")
                        );
                        return Err(io::Error::new(io::ErrorKind::NotFound, why));
                    }
                    _ => at.push(name),
                },
            }
            item = match at.is_empty() {
                true => &Item::Folder,
                false => self.0.get(&at.join("/")).ok_or_else(|| {
                    io::Error::new(io::ErrorKind::NotFound, "the commit has no such file or folder")
                })?,
            };
            if let Item::Link(target) = item {
                links += 1;
                if links > MAX_LINKS {
                    return Err(io::Error::other("too many levels of symbolic links"));
                } else if target.starts_with('/') {
                    return Err(outside());
                }
                at.pop();
                item = &Item::Folder;
                pending.extend(target.rsplit('/'));
            }
        }
        Ok((at.join("/"), item))
    }

    /// Puts `inner` in the place of the submodule at `path`.
    pub(crate) fn graft(&mut self, path: &str, inner: Self) {
        self.0.insert(path.into(), Item::Folder);
        self.0.extend(inner.0.into_iter().map(|(name, item)| (format!("{path}/{name}"), item)));
    }

    pub(crate) fn file(&self, path: &Path) -> io::Result<(String, &Id)> {
        match self.follow(path)? {
            (path, Item::File(id)) => Ok((path, id)),
            (_, Item::Unavailable(why)) => Err(io::Error::other(why.clone())),
            (_, Item::TooLarge) => Err(crate::disk::too_large()),
            _ => Err(io::ErrorKind::IsADirectory.into()),
        }
    }

    pub(crate) fn resolve(&self, path: &Path) -> io::Result<Entry> {
        let (path, item) = self.follow(path)?;
        let kind = if matches!(item, Item::File(_) | Item::TooLarge) {
            EntryKind::File
        } else {
            EntryKind::Folder
        };
        Ok(Entry { path: PathBuf::from(format!("/{path}")), kind })
    }

    pub(crate) fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let path = match self.follow(folder)? {
            (path, Item::Folder | Item::Skipped) => path,
            (_, Item::Unavailable(why)) => return Err(io::Error::other(why.clone())),
            _ => return Err(io::ErrorKind::NotADirectory.into()),
        };
        let prefix = if path.is_empty() { path } else { path + "/" };
        let below =
            self.0.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        Ok(below.filter(|name| !name.contains('/')).map(String::from).collect())
    }
}
