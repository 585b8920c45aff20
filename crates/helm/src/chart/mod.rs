//! A chart as it is loaded: its metadata, values, schema, templates, files and subcharts.
//!
//! Templates and schemas are compiled when a render first needs them, and kept. So a subchart that
//! is switched off costs little, and, as in Helm, its mistakes are not errors.

mod archive;
mod ignore;
mod metadata;
mod outline;
mod package;
mod schema;

pub use ignore::Ignore;
pub(crate) use metadata::{Dependency, Import};
pub use package::Namer;
pub(crate) use package::{Package, Placed};
pub(crate) use schema::Schema;

use crate::error::Result;
use crate::funcs::Patterns;
use crate::template::Snippets;

/// A loaded chart, which any number of threads can render at once.
pub struct Chart {
    pub(crate) root: Package,
    pub(crate) snippets: Snippets,
    pub(crate) patterns: Patterns,
}

impl Chart {
    /// Loads a chart from its files, each named by its path from the chart's folder, with slashes.
    /// From a folder, leave out those that [`Ignore`] names.
    pub fn load(files: Vec<(String, Vec<u8>)>, namer: Namer) -> Result<Self> {
        let root = Package::load(files, namer)?;
        Ok(Self { root, snippets: Snippets::default(), patterns: Patterns::default() })
    }

    /// Loads a chart from the bytes of its `.tgz`.
    pub fn from_archive(bytes: &[u8], namer: Namer) -> Result<Self> {
        let mut room = archive::MAX_CHART_BYTES;
        Self::load(archive::unpack(bytes, &mut room)?, namer)
    }

    /// Whether one of `words` is in a template or a file of the chart or of a subchart, or in
    /// their default values, which `tpl` may run.
    pub fn mentions(&self, words: &[&str]) -> bool {
        self.root.mentions(&|text| {
            words.iter().any(|word| memchr::memmem::find(text, word.as_bytes()).is_some())
        })
    }

    /// The name in `Chart.yaml`.
    pub fn name(&self) -> &str {
        self.root.metadata.text("name")
    }

    /// The version in `Chart.yaml`.
    pub fn version(&self) -> &str {
        self.root.metadata.text("version")
    }

    /// The `kubeVersion` in `Chart.yaml`, or nothing.
    pub fn kube_version(&self) -> &str {
        self.root.metadata.text("kubeVersion")
    }

    /// The `sources` in `Chart.yaml`.
    pub fn sources(&self) -> &[String] {
        &self.root.metadata.sources
    }

    /// The `annotations` in `Chart.yaml`.
    pub fn annotations(&self) -> &[(String, String)] {
        self.root.metadata.annotations.as_deref().unwrap_or_default()
    }

    /// The `appVersion` in `Chart.yaml`, or nothing.
    pub fn app_version(&self) -> &str {
        self.root.metadata.text("appVersion")
    }
}
