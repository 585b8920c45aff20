//! An artifact that `export` has packed into one file.
//!
//! A path is taken for one by its extension alone, so a file that is named so and holds something
//! else is an error, and is not read as manifests.

use std::path::Path;

use unitsmith_artifact::Artifact;
use unitsmith_model::{Error, Fs, Result};
use unitsmith_source::DiskFs;

pub(crate) fn is_tarball(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz" || extension == "tgz")
        && path.is_file()
}

pub(crate) fn read_tarball(path: &Path) -> Result<Artifact> {
    let bytes = DiskFs::new(path).read(path).map_err(|cause| Error::input(cause.to_string()));
    bytes
        .and_then(|bytes| Artifact::from_tarball(&bytes))
        .map_err(|error| error.context(path.display()))
}
