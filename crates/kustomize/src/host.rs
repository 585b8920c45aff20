//! What the engine asks of the program around it.
//!
//! The engine neither reaches the network nor runs Helm. It calls [`Remotes`] and [`Charts`], so
//! the caller decides on caching, on the lock, and on which Helm renders a chart.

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
    /// The YAML stream, as `helm template` prints it.
    pub text: Vec<u8>,
    /// It is run on each object that is read from `text`, while its positions still count in that.
    pub finish: Box<dyn Fn(&mut Node)>,
}

/// One file of values for a chart.
#[derive(Debug, Clone)]
pub struct ValuesFile {
    /// The YAML that Helm is given.
    pub text: Vec<u8>,
    /// The file that positions in `text` refer to.
    pub origin: Arc<Origin>,
    /// The tree that `text` was written from, if it is no file's own. It has the true positions.
    pub written: Option<Node>,
}

impl ValuesFile {
    /// The values in a file of their own, whose content is `text`.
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
    /// The file system that the chart is in, which need not be the kustomization's.
    pub fs: Arc<dyn Fs>,
    /// The chart's folder in `fs`.
    pub path: PathBuf,
}

/// The arguments of one `helm template`.
pub struct ChartRequest {
    /// The chart to render, which has been fetched already.
    pub chart: Chart,
    /// Without one, Helm is asked to generate it.
    pub release_name: Option<String>,
    /// Helm's `--namespace`, which templates see as `.Release.Namespace`.
    pub namespace: Option<String>,
    /// Helm's `--name-template`: a template that gives the release's name.
    pub name_template: Option<String>,
    /// A later one wins.
    pub values: Vec<ValuesFile>,
    /// Helm's `--api-versions`, which add to `.Capabilities.APIVersions`.
    pub api_versions: Vec<String>,
    /// Helm's `--kube-version`, which templates see as `.Capabilities.KubeVersion`.
    pub kube_version: Option<String>,
    /// Helm's `--include-crds`: the files of the `crds/` folder are printed too.
    pub include_crds: bool,
    /// Helm's `--skip-tests`: test hooks are left out.
    pub skip_tests: bool,
    /// Helm's `--no-hooks`: all hooks are left out.
    pub skip_hooks: bool,
    /// Helm's `--debug`, from the `debug` field of the `helmCharts` entry.
    pub debug: bool,
}
