//! What the engine asks of the program around it.

use std::path::PathBuf;
use std::sync::Arc;

use unitsmith_model::{Fs, Result};
use unitsmith_yaml::{Node, Origin};

use crate::GitUrl;

/// Fetches what a kustomization names by URL.
pub trait Remotes: Sync {
    /// An `http://` or `https://` file.
    fn file(&self, url: &str) -> Result<Arc<[u8]>>;

    /// The whole tree at the URL's ref, with its root at `/`.
    fn repository(&self, url: &GitUrl) -> Result<Arc<dyn Fs>>;
}

/// Runs Helm for a kustomization's `helmCharts`.
pub trait Charts: Sync {
    /// The unpacked chart, from a Helm repository or an `oci://` one. No version means the newest.
    fn fetch(&self, repo: &str, name: &str, version: Option<&str>) -> Result<Chart>;

    /// What `helm template` prints.
    fn template(&self, request: &ChartRequest) -> Result<ChartOutput>;
}

/// What a chart has printed.
pub struct ChartOutput {
    pub text: Vec<u8>,
    /// It is run on each object that is read from `text`, while its positions still count in that.
    pub finish: Box<dyn Fn(&mut Node)>,
}

/// One file of values for a chart.
#[derive(Debug, Clone)]
pub struct ValuesFile {
    pub text: Vec<u8>,
    pub origin: Arc<Origin>,
    /// The tree that `text` was written from, if it is no file's own. It has the true positions.
    pub written: Option<Node>,
}

impl ValuesFile {
    pub fn new(text: &[u8], origin: Arc<Origin>) -> Self {
        Self { text: text.into(), origin, written: None }
    }

    /// Values that are in a larger file, or merged from several.
    pub fn of_tree(tree: &Node) -> Result<Self> {
        Ok(Self::written_as(unitsmith_yaml::emit(tree)?, tree))
    }

    pub(crate) fn written_as(text: String, tree: &Node) -> Self {
        Self { text: text.into(), origin: Origin::upstream("values"), written: Some(tree.clone()) }
    }
}

/// The folder that holds a `Chart.yaml`.
#[derive(Clone)]
pub struct Chart {
    pub fs: Arc<dyn Fs>,
    pub path: PathBuf,
}

/// The arguments of one `helm template`.
#[non_exhaustive]
pub struct ChartRequest {
    pub chart: Chart,
    /// Without one, Helm is asked to generate it.
    pub release_name: Option<String>,
    pub namespace: Option<String>,
    pub name_template: Option<String>,
    /// A later one wins.
    pub values: Vec<ValuesFile>,
    pub api_versions: Vec<String>,
    pub kube_version: Option<String>,
    pub include_crds: bool,
    pub skip_tests: bool,
    pub skip_hooks: bool,
    pub debug: bool,
}
