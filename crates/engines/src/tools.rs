//! What builds share: within one run, and over one file system.
//!
//! [`Tools`] holds the caches of parsed files and charts, and is cheap to clone. [`Inputs`] adds
//! the files and the sources of one side.

use std::path::PathBuf;
use std::sync::Arc;

use unitsmith_kustomize::ParsedFiles;
use unitsmith_model::Fs;
use unitsmith_source::Sources;

use crate::helm::Helm;

/// What all the builds of one run share: helm, and the files that have been parsed.
#[derive(Clone)]
pub struct Tools {
    /// Renders charts, with the built-in engine or with a real helm.
    pub helm: Arc<Helm>,
    pub(crate) parsed: Arc<ParsedFiles>,
}

impl Tools {
    /// `helm` is a program that renders charts in the place of the built-in engine.
    pub fn new(helm: Option<PathBuf>) -> Self {
        Self { helm: Arc::new(Helm::new(helm)), parsed: Arc::default() }
    }

    /// The same, but each field of a chart is placed at its template's line, with the values that
    /// it shows. That takes longer.
    pub fn tracing(&self) -> Self {
        Self { helm: Arc::new(self.helm.tracing()), parsed: self.parsed.clone() }
    }
}

/// All that a build can reach.
#[derive(Clone)]
pub struct Inputs {
    /// The local files: a working tree, a git revision or the artifact of a Flux source.
    pub fs: Arc<dyn Fs>,
    /// Fetches whatever is remote, under the lock if there is one.
    pub sources: Sources,
    /// The engines, with the caches that the builds of one run share.
    pub tools: Tools,
}
