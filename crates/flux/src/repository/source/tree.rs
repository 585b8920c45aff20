//! A source's files as its artifact has them: with no link, and without what is ignored.
//!
//! kustomize-controller and helm-controller never see the repository, only the archive that
//! source-controller makes of it. A build that reads an ignored file or a link works on a laptop
//! and fails in the cluster, so it has to fail here too.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, EntryKind, Error, Fs, Version, normalize};
use unitsmith_source::{Checkout, Url};
use unitsmith_yaml::{Node, Origin};

use super::ignore::IgnoreRules;

/// Where every tree has its top, so that reads of two can be compared, and `..` cannot leave one.
pub(in crate::repository) const ROOT: &str = "/source";

pub(in crate::repository) enum Provenance {
    Local,
    Git {
        url: Url,
        reference: String,
        checkout: Arc<Checkout>,
    },
    Oci,
    /// Copied from other sources.
    ComposedArtifact {
        is_local: bool,
    },
}

pub(in crate::repository) struct Tree {
    fs: Arc<dyn Fs>,
    top: PathBuf,
    ignores: Option<IgnoreRules>,
    pub(in crate::repository) name: String,
    pub(in crate::repository) provenance: Provenance,
    pub(in crate::repository) version: Option<Version>,
}

impl Tree {
    /// `spec` is that of the source.
    pub(super) fn new(fs: Arc<dyn Fs>, top: PathBuf, spec: &Node, from: Provenance) -> Self {
        let ignores = IgnoreRules::new(fs.clone(), &top, spec);
        Self { ignores: Some(ignores), ..Self::whole(fs, top, from) }
    }

    /// One in which nothing is ignored.
    pub(super) fn whole(fs: Arc<dyn Fs>, top: PathBuf, provenance: Provenance) -> Self {
        let name = super::FLUX_SYSTEM.into();
        Self { fs, top, ignores: None, name, provenance, version: None }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn at_version(self, version: &str) -> Self {
        Self { version: version.parse().ok().filter(Version::is_ordered), ..self }
    }

    pub(in crate::repository) fn is_local(&self) -> bool {
        matches!(
            self.provenance,
            Provenance::Local | Provenance::ComposedArtifact { is_local: true }
        )
    }

    /// Why a file that the source has could not be read.
    pub(in crate::repository) fn failure(&self) -> Option<Error> {
        let Provenance::Git { checkout, .. } = &self.provenance else { return None };
        checkout.failure().cloned()
    }

    fn inner(&self, path: &Path) -> io::Result<(PathBuf, EntryKind)> {
        let absent = |why| io::Error::new(io::ErrorKind::NotFound, why);
        let path = normalize(path);
        let inside = path.strip_prefix(ROOT).map_err(|_| absent("it is outside the source"))?;
        let inner = self.top.join(inside);
        let found = self.fs.resolve(&inner)?;
        if found.path != inner {
            Err(absent("it is reached through a link, which Flux leaves out of an artifact"))
        } else if self.ignores.as_ref().is_some_and(|ignores| ignores.cover(inside, found.kind)) {
            Err(absent("the source's ignore rules leave it out"))
        } else {
            Ok((found.path, found.kind))
        }
    }
}

impl Fs for Tree {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.fs.read(&self.inner(path)?.0)
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        Ok(Entry { kind: self.inner(path)?.1, path: normalize(path) })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut names = self.fs.list(&self.inner(folder)?.0)?;
        names.retain(|name| self.inner(&folder.join(name)).is_ok());
        Ok(names)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        let path = normalize(path);
        self.fs.origin(&self.top.join(path.strip_prefix(ROOT).unwrap_or(Path::new(".."))))
    }
}
