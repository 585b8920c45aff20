//! A Flux repository, rendered as its controllers would: each Kustomization, HelmRelease,
//! ResourceSet and FluxInstance that can be reached from an entry point becomes a unit.

mod admission;
mod blanks;
mod builds;
mod cached_fs;
mod change;
mod cluster;
mod entry_points;
mod found;
mod helm;
mod import;
mod kustomization;
mod operator;
mod options;
mod order;
mod reconciler;
mod root;
mod scope;
mod shared_entries;
mod source;
mod unit;
mod variables;
mod waivers;
mod walk;

use std::collections::HashSet;

use unitsmith_engines::Tools;
use unitsmith_model::{Release, Result};
use unitsmith_source::Sources;

use builds::Builds;
pub use entry_points::flux_entry_points;
pub use import::{Imported, LeftOut, Proof};
pub use options::{FluxOptions, FluxRepository, OptionNames, SourceMapping};
use walk::{Reach, Walk};

use crate::spec::Name;

/// Renders repositories. A unit that has the same spec and reads the same files is rendered once,
/// however many repositories and revisions have it.
pub struct FluxRenderer(Builds);

impl FluxRenderer {
    /// Starts with no renders to reuse. Remote sources and charts are fetched through `sources`.
    pub fn new(sources: Sources, tools: &Tools) -> Self {
        Self(Builds::new(sources, tools))
    }

    /// Fails only if there is no such entry point. What is wrong with a unit is a finding.
    pub fn release(&self, repository: &FluxRepository, options: &FluxOptions) -> Result<Release> {
        finish(Walk::run(&self.0, repository, options, Reach::LiveObjects)?, &HashSet::new())
    }

    /// The old and the new side of a diff. A chart or a fetched Kustomization that the change
    /// cannot reach is neither fetched nor rendered: it is [untouched](unitsmith_model::Unit).
    pub fn change(
        &self,
        before: (&FluxRepository, &FluxOptions),
        after: (&FluxRepository, &FluxOptions),
    ) -> Result<(Release, Release)> {
        // The old side reuses each unit that is unchanged, with the new side's file names.
        let mut new = Walk::run(&self.0, after.0, after.1, Reach::Needed)?;
        let mut old = Walk::run(&self.0, before.0, before.1, Reach::Needed)?;
        let untouched = change::render(&mut old, &mut new)?;
        Ok((finish(old, &untouched)?, finish(new, &untouched)?))
    }

    /// The workspace that builds what the repository does, as `proof` shows.
    pub fn import(
        &self,
        repository: &FluxRepository,
        options: &FluxOptions,
        proof: &dyn Proof,
    ) -> Result<Imported> {
        let mut walk = Walk::run(&self.0, repository, options, Reach::Applied)?;
        shared_entries::settle(&mut walk.found);
        import::import(&walk.found, options, proof)
    }
}

fn finish(mut walk: Walk, untouched: &HashSet<Name>) -> Result<Release> {
    shared_entries::settle(&mut walk.found);
    let mut release = order::release(&walk.found, walk.options)?;
    let spared = walk.found.iter().filter(|walked| untouched.contains(&walked.reconciler.name));
    let spared: HashSet<_> = spared.map(|walked| &walked.unit).collect();
    release.units.iter_mut().for_each(|unit| unit.is_untouched = spared.contains(&unit.name));
    release.follows_flux = true;
    admission::allow_for_injected_variables(&mut release);
    waivers::read(walk.repository, walk.options, &mut release);
    release.guard_findings();
    Ok(release)
}
