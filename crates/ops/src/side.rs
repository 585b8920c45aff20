//! The names that users give to releases.

use std::fmt;
use std::path::PathBuf;

use unitsmith_source::Reference;

/// One release, as a user names it. [`Loader::side`](crate::Loader::side) reads the name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// `OVERLAY`, or `OVERLAY@GITREV`. No revision means the working tree.
    Overlay { name: String, revision: Option<String> },
    /// `@GITREV`, or `@.` for the working tree: every overlay.
    Every { revision: Option<String> },
    /// An artifact's folder or tarball, a kustomization folder, or a folder or file of manifests.
    Path { path: PathBuf, written: String },
    /// The root of a Flux repository, in the working tree or at a git revision. `written` is empty
    /// for the repository that the user is in. `entry` picks one of the clusters that were found.
    Flux { folder: PathBuf, written: String, revision: Option<String>, entry: Option<String> },
    /// `oci://…`: an artifact in a registry.
    Published(Reference),
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overlay { name, revision: None } => f.write_str(name),
            Self::Overlay { name, revision: Some(revision) } => write!(f, "{name}@{revision}"),
            Self::Every { revision } => write!(f, "@{}", revision.as_deref().unwrap_or(".")),
            Self::Flux { written, revision: Some(revision), .. } => {
                write!(f, "{written}@{revision}")
            }
            Self::Flux { written, .. } => {
                f.write_str(if written.is_empty() { "@." } else { written })
            }
            Self::Path { written, .. } => f.write_str(written),
            Self::Published(reference) => reference.fmt(f),
        }
    }
}
