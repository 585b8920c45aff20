//! A Flux repository, rendered as its controllers would: each Kustomization and HelmRelease that
//! can be reached from an entry point becomes a unit.

mod builds;
mod cluster;
mod entry_points;
mod found;
mod helm;
mod import;
mod kustomization;
mod options;
mod order;
mod reconciler;
mod scope;
mod source;
mod variables;
mod waivers;
mod walk;

use unitsmith_engines::Tools;
use unitsmith_model::{Release, Result};
use unitsmith_source::Sources;

use builds::Builds;
pub use entry_points::flux_entry_points;
pub use import::{Imported, LeftOut, Proof};
pub use options::{FluxOptions, FluxRepository, SourceMapping};
use walk::Reach;

/// Renders repositories. A unit that has the same spec and reads the same files is rendered once,
/// however many repositories and revisions have it.
pub struct FluxRenderer(Builds);

impl FluxRenderer {
    pub fn new(sources: Sources, tools: &Tools) -> Self {
        Self(Builds::new(sources, tools))
    }

    /// Fails only if there is no such entry point. What is wrong with a unit is a finding.
    pub fn release(&self, repository: &FluxRepository, options: &FluxOptions) -> Result<Release> {
        let mut release =
            order::release(&walk::walk(&self.0, repository, options, Reach::Running)?, options)?;
        waivers::read(repository, options, &mut release);
        release.guard_findings();
        Ok(release)
    }

    /// The workspace that builds what the repository does, as `proof` shows.
    pub fn import(
        &self,
        repository: &FluxRepository,
        options: &FluxOptions,
        proof: &dyn Proof,
    ) -> Result<Imported> {
        import::import(&walk::walk(&self.0, repository, options, Reach::Applied)?, options, proof)
    }
}
