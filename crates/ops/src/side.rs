//! The names that users give to releases.
//!
//! A side is called so because a diff has two. It only says where a release is; nothing is read
//! until it is loaded. `Display` spells it as a user would.

use std::fmt;
use std::path::PathBuf;

use unitsmith_source::Reference;

/// One release, as a user names it. [`Loader::side`](crate::Loader::side) reads the name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Side {
    /// `OVERLAY`, or `OVERLAY@GITREV`. No revision means the working tree.
    Overlay {
        /// The overlay's name.
        name: String,
        /// The git revision, as it was written.
        revision: Option<String>,
    },
    /// `@GITREV`, or `@.` for the working tree: every overlay.
    Every {
        /// The git revision, or `None` for the working tree.
        revision: Option<String>,
    },
    /// An artifact's folder or tarball, a kustomization folder, or a folder or file of manifests.
    Path {
        /// The absolute path, with links resolved.
        path: PathBuf,
        /// The path as the user wrote it, for messages.
        written: String,
    },
    /// The root of a Flux repository, in the working tree or at a git revision.
    Flux {
        /// Where the root is on disk.
        folder: PathBuf,
        /// The folder as the user wrote it. It is empty for the repository that the user is in.
        written: String,
        /// The git revision, or `None` for the working tree.
        revision: Option<String>,
        /// The entry point that picks one of the clusters that were found.
        entry: Option<String>,
    },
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
