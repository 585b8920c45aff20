//! Which repository is read, and what the user adds to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use unitsmith_model::{Error, Fs, Object, Result, Version};
use unitsmith_source::Url;

/// The kinds of source.
pub(super) const KINDS: [&str; 6] =
    ["GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "ExternalArtifact"];

/// A repository's files.
#[derive(Clone)]
#[non_exhaustive]
pub struct FluxRepository {
    pub fs: Arc<dyn Fs>,
    pub root: PathBuf,
    /// Where it is known to live. A GitRepository that follows a branch there is this repository.
    pub url: Option<Url>,
    /// Its root in the working tree, where a source that is mapped to a folder outside it starts.
    pub on_disk: Option<PathBuf>,
}

impl FluxRepository {
    pub fn new(fs: Arc<dyn Fs>, root: &Path) -> Self {
        Self { fs, root: root.into(), url: None, on_disk: None }
    }
}

/// How a repository is read.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct FluxOptions {
    /// The folder that the cluster is bootstrapped from, from the repository's root.
    pub entry: String,
    pub sources: Vec<SourceMapping>,
    /// For the variables that come from SOPS or from the cluster.
    pub variables: BTreeMap<String, String>,
    /// Objects that the cluster has and the repository lacks.
    pub assumed: Vec<Object>,
    /// Units to leave unrendered.
    pub skipped: Vec<String>,
    pub kubernetes: Option<Version>,
}

/// `KIND/NAME=DIR` or `KIND/NAMESPACE/NAME=DIR`: a folder that stands for a source.
#[derive(Debug, Clone)]
pub struct SourceMapping {
    pub(super) kind: &'static str,
    pub(super) namespace: Option<String>,
    pub(super) name: String,
    /// From the repository's root.
    pub(super) folder: PathBuf,
}

impl FromStr for SourceMapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong =
            || Error::environment("write it as KIND/NAME=DIR, such as GitRepository/apps=.");
        let (source, folder) = text.split_once('=').ok_or_else(wrong)?;
        let (kind, namespace, name) = match source.split('/').collect::<Vec<_>>()[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.into()), name),
            _ => return Err(wrong()),
        };
        let kind = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        let kind =
            kind.ok_or_else(|| Error::environment(format!("the kinds are {}", KINDS.join(", "))))?;
        Ok(Self { kind, namespace, name: name.into(), folder: folder.into() })
    }
}
