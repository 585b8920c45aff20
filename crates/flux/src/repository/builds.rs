//! The renders of one run, kept so that a unit which two revisions share is rendered once.
//!
//! A key covers a unit's spec and variables, but not its files, which are known only after a build.
//! So each result keeps what it read, and is reused wherever those reads give the same answers.
//! Failures are not kept.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use unitsmith_engines::{Inputs, Tools};
use unitsmith_model::{ChartFacts, Digest, Finding, Fs, Object, Result, UnitSource};
use unitsmith_source::Sources;

use unitsmith_engines::Reads;

/// The part of a render that can be reused.
#[derive(Default)]
pub(super) struct Built {
    pub(super) objects: Vec<Object>,
    /// The same, before substitution and `commonMetadata`.
    pub(super) raw: Vec<Object>,
    pub(super) sources: Vec<UnitSource>,
    pub(super) findings: Vec<Finding>,
    /// Variables that were left as placeholders.
    pub(super) unknown: BTreeSet<String>,
    /// Values from Secrets that may be in its objects.
    pub(super) secrets: Vec<String>,
    pub(super) reads: Reads,
    pub(super) chart: Option<Arc<ChartFacts>>,
}

pub(super) struct Builds {
    pub(super) sources: Sources,
    pub(super) tools: Tools,
    built: Mutex<HashMap<Digest, Vec<Arc<Built>>>>,
}

impl Builds {
    pub(super) fn new(sources: Sources, tools: &Tools) -> Self {
        Self { sources, tools: tools.clone(), built: Mutex::default() }
    }

    /// What a build in `fs` can reach.
    pub(super) fn over(&self, fs: Arc<dyn Fs>) -> Inputs {
        Inputs { fs, sources: self.sources.clone(), tools: self.tools.clone() }
    }

    /// An earlier result for `key` whose reads `fs` answers alike; or else that of `build`.
    pub(super) fn reuse(
        &self,
        key: Digest,
        fs: &dyn Fs,
        build: impl FnOnce() -> Result<Built>,
    ) -> Result<Arc<Built>> {
        let earlier = self.built.lock().unwrap().get(&key).cloned().unwrap_or_default();
        if let Some(same) = earlier.into_iter().rfind(|built| built.reads.hold_in(fs)) {
            return Ok(same);
        }
        let built = Arc::new(build()?);
        self.built.lock().unwrap().entry(key).or_default().push(built.clone());
        Ok(built)
    }
}
