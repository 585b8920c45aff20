//! Which repository is read, and what the user adds to it.
//!
//! The files alone do not tell all: SOPS and the cluster hold some values, and a source may be out
//! of reach. The options close those gaps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use unitsmith_model::{Error, Fs, Object, Result, Version};
use unitsmith_source::Url;
use unitsmith_yaml::Node;

use super::cached_fs::CachedFs;

/// The kinds of source.
pub(super) const KINDS: [&str; 6] =
    ["GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "ExternalArtifact"];

/// A repository's files.
#[derive(Clone)]
pub struct FluxRepository {
    /// A working tree or a git revision.
    pub fs: Arc<dyn Fs>,
    /// The repository's top folder in `fs`, from which Flux's paths start.
    pub root: PathBuf,
    /// Where it is known to live. A GitRepository that follows a branch there is this repository.
    pub url: Option<Url>,
    /// Its root in the working tree, where a source that is mapped to a folder outside it starts.
    pub on_disk: Option<PathBuf>,
}

impl FluxRepository {
    /// Each file is read from `fs` once, for this value and all its clones.
    pub fn new(fs: Arc<dyn Fs>, root: &Path) -> Self {
        Self { fs: Arc::new(CachedFs::new(fs)), root: root.into(), url: None, on_disk: None }
    }
}

/// How a repository is read.
#[derive(Clone, Default)]
pub struct FluxOptions {
    /// The folder that the cluster is bootstrapped from, from the repository's root.
    pub entry: String,
    /// Folders that are read in the place of sources, which are then not fetched.
    pub sources: Vec<SourceMapping>,
    /// For the variables that come from SOPS or from the cluster.
    pub variables: BTreeMap<String, String>,
    /// Objects that the cluster has and the repository lacks.
    pub assumed: Vec<Object>,
    /// What each ResourceSetInputProvider gets from its service, by `NAME` or `NAMESPACE/NAME`.
    pub inputs: BTreeMap<String, Vec<Node>>,
    /// Kustomizations that the cluster still runs, though the repository no longer applies them.
    pub orphans: Vec<Object>,
    /// Units to leave unrendered.
    pub skipped: Vec<String>,
    /// The same options serve other clusters, so a unit to skip may be one of theirs.
    pub is_one_of_many: bool,
    /// The cluster's version, which charts see and the rules check APIs against.
    pub kubernetes: Option<Version>,
    /// What hints call the options above.
    pub names: OptionNames,
}

/// How the caller's users spell the options that supply what a repository lacks.
#[derive(Clone, Copy)]
pub struct OptionNames {
    /// For [`FluxOptions::sources`].
    pub sources: &'static str,
    /// For [`FluxOptions::variables`].
    pub variables: &'static str,
    /// For [`FluxOptions::assumed`].
    pub assumed: &'static str,
    /// For [`FluxOptions::inputs`].
    pub inputs: &'static str,
}

impl Default for OptionNames {
    fn default() -> Self {
        Self { sources: "sources", variables: "variables", assumed: "assumed", inputs: "inputs" }
    }
}

/// `KIND/NAME=DIR`, `KIND/NAMESPACE/NAME=DIR` or `URL=DIR`: a folder that stands for a source.
#[derive(Debug, Clone)]
pub struct SourceMapping {
    pub(super) source: MappedSource,
    /// From the repository's root.
    pub(super) folder: PathBuf,
}

#[derive(Debug, Clone)]
pub(super) enum MappedSource {
    Named {
        kind: &'static str,
        namespace: Option<String>,
        name: String,
    },
    /// Every source that has this URL.
    At(Url),
}

impl FromStr for SourceMapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            Error::environment("write it as KIND/NAME=DIR or URL=DIR, such as GitRepository/apps=.")
        };
        let (source, folder) = text.split_once('=').ok_or_else(wrong)?;
        let folder = folder.into();
        if source.contains("://") {
            return Ok(Self { source: MappedSource::At(source.parse()?), folder });
        }
        let (kind, namespace, name) = match source.split('/').collect::<Vec<_>>()[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.into()), name),
            _ => return Err(wrong()),
        };
        let kind = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        let kind =
            kind.ok_or_else(|| Error::environment(format!("the kinds are {}", KINDS.join(", "))))?;
        Ok(Self { source: MappedSource::Named { kind, namespace, name: name.into() }, folder })
    }
}
