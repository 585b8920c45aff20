//! What upstreams publish, for the sides that no workspace renders.
//!
//! A workspace's renderer reads these files under its lock. A Flux repository has no lock, so they
//! are read as they are now, like its other sources.

use unitsmith_model::Release;
use unitsmith_render::PublishedFiles;
use unitsmith_source::Sources;

use crate::{Loader, Side, notes};

impl Loader {
    /// `release`, with the files that its units' version rules read.
    pub(crate) fn with_published(&self, mut release: Release) -> Release {
        let (sources, files) =
            (Sources::unlocked(&self.context.fetcher), PublishedFiles::default());
        let mut findings = Vec::new();
        for unit in &mut release.units {
            let wanted = unitsmith_upstream::wanted(&unit.objects);
            findings.extend(files.fill(&sources, &wanted, unit));
        }
        release.findings.extend(release.guarded(findings));
        release
    }

    /// Two releases, of which the second is that of `side` and knows the releases that it crosses.
    pub(crate) fn with_notes(
        &self,
        side: &Side,
        (before, mut after): (Release, Release),
    ) -> (Release, Release) {
        // A workspace's `allowedSources` hold for notes too.
        let own = match side {
            Side::Overlay { revision, .. } => self.project(revision.as_deref()).ok(),
            Side::Flux { .. } => None,
            // Files and artifacts are compared without a network.
            _ => return (before, after),
        };
        let sources = own.and_then(|project| Some(project.renderer().ok()?.sources().clone()));
        let sources = sources.unwrap_or_else(|| Sources::unlocked(&self.context.fetcher));
        notes::attach(&sources, &before, &mut after);
        (before, after)
    }
}
