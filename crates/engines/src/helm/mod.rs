//! Charts, through the built-in engine or, if the user names one, through a real helm.
//!
//! Either way a [`HelmRequest`] becomes an [`Output`], which the callers read alike. Only the
//! engine can say which values were read and where a secret went, or render against a cluster.

mod engine;
mod files;
mod findings;
mod marking;
mod output;
mod printed;
mod program;
mod request;
mod schemas;
mod served;
mod values;

use std::path::PathBuf;
use std::sync::Arc;

use unitsmith_model::{Digest, Result};
use unitsmith_source::{Cache, Memo};

use engine::Engine;
pub use files::{ChartFiles, Package};
pub(crate) use files::{FETCHED, MAX_BYTES, MAX_FILES, unpack};
pub use findings::{chart_error, chart_findings};
pub use output::{Output, Pass};
pub use printed::{DEFAULT_KUBERNETES, Printed, fill_namespaces};
use program::Program;
pub use request::HelmRequest;

/// What renders the charts of one run, and what it has printed.
pub struct Helm {
    program: Option<Arc<Program>>,
    engine: Engine,
    outputs: Memo<Digest, Result<Arc<Output>>>,
}

impl Helm {
    pub(crate) fn new(program: Option<PathBuf>) -> Self {
        let program = program.map(|path| Arc::new(Program::new(path)));
        Self { program, engine: Engine::new(false), outputs: Memo::default() }
    }

    pub(crate) fn tracing(&self) -> Self {
        Self { program: self.program.clone(), engine: Engine::new(true), outputs: Memo::default() }
    }

    /// Tells what one renderer has printed from what another has.
    pub fn version(&self, cache: &Cache) -> Result<String> {
        self.program.as_ref().map_or_else(|| Ok("built in".into()), |real| real.version(cache))
    }

    /// Two requests that are alike, and name no cluster, get the same random values.
    pub fn template(&self, cache: &Cache, request: &HelmRequest) -> Result<Arc<Output>> {
        let render = || match &self.program {
            Some(program) => program.template(cache, request).map(Arc::new),
            None => self.engine.template(request).map(Arc::new),
        };
        match request.cluster {
            Some(_) => render(),
            None => self.outputs.get(request.digest(), render),
        }
    }
}
