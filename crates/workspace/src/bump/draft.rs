//! A workspace with edits that are not yet on disk.
//!
//! A draft is a file system that lies over the workspace's own, so a trial is planned by the same code
//! as a build.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, Error, Fs, Result, Version};
use unitsmith_upstream::KUBERNETES;
use unitsmith_yaml::Origin;

use super::edit;
use crate::Workspace;

/// Files that exist, each with other content.
#[derive(Clone)]
pub(super) struct Draft {
    base: Workspace,
    pub files: BTreeMap<PathBuf, String>,
}

impl Draft {
    pub(super) fn new(base: &Workspace) -> Self {
        Self { base: base.clone(), files: BTreeMap::new() }
    }

    pub(super) fn workspace(&self) -> Result<Workspace> {
        Workspace::load(Arc::new(self.clone()), self.base.root())
    }

    /// This draft, with the version set in the unit's own file or pinned in `overlay`.
    pub(super) fn with(
        &self,
        unit: &str,
        version: &Version,
        overlay: Option<&str>,
    ) -> Result<Self> {
        // A tag is a stranger's text, and a version is read as a template.
        if !version.as_str().chars().all(|c| c.is_ascii_alphanumeric() || "._+-/".contains(c)) {
            return Err(Error::input(format!("`{version}` has characters that no version has")));
        }
        let (stem, path) = match overlay {
            Some(overlay) if unit == KUBERNETES && !self.base.has_unit(unit) => {
                (self.base.overlay_folder(overlay).join("overlay"), &[KUBERNETES][..])
            }
            Some(overlay) => {
                (self.base.overlay_folder(overlay).join("overlay"), &["units", unit, "version"][..])
            }
            None => (self.base.unit_folder(unit).join("unit"), &["version"][..]),
        };
        let file = ["yaml", "yml"]
            .map(|extension| stem.with_extension(extension))
            .into_iter()
            .find(|path| self.kind(path).is_some())
            .unwrap_or(stem);
        let origin = self.origin(&file);
        let text =
            self.read(&file).and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
        let text =
            text.map_err(|cause| Error::input(format!("cannot read {}: {cause}", file.display())))?;
        let mut draft = self.clone();
        draft.files.insert(file, edit::set(&text, &origin, path, version.as_str())?);
        Ok(draft)
    }
}

impl Fs for Draft {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files
            .get(path)
            .map_or_else(|| self.base.fs().read(path), |text| Ok(text.clone().into()))
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        self.base.fs().resolve(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.base.fs().list(folder)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        self.base.fs().origin(path)
    }
}
