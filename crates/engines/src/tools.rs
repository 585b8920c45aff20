//! What builds share: within one run, and over one file system.

use std::path::PathBuf;
use std::sync::Arc;

use unitsmith_kustomize::ParsedFiles;
use unitsmith_model::Fs;
use unitsmith_source::Sources;

use crate::helm::Helm;

/// What all the builds of one run share: helm, and the files that have been parsed.
#[derive(Clone)]
pub struct Tools {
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
    pub fs: Arc<dyn Fs>,
    pub sources: Sources,
    pub tools: Tools,
}
