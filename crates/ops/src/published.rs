//! What upstreams publish, for the sides that no workspace renders.
//!
//! A workspace's renderer reads these files under its lock. A Flux repository has no lock, so they
//! are read as they are now, like its other sources.

use unitsmith_model::{Release, Unit};
use unitsmith_render::PublishedFiles;
use unitsmith_source::Sources;
use unitsmith_upstream::{Installed, installed};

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

    /// The sides of a change in a Flux repository, of which `side` is the second. Units that the
    /// change does not reach were left out. If it moves a component that has to go with others, the
    /// components among those are brought in, as the core is for a provider.
    pub(crate) fn with_components(
        &self,
        side: &Side,
        (old, new): (Release, Release),
    ) -> (Release, Release) {
        let [mut old, mut new] = [old, new].map(|release| self.with_published(release));
        let [olds, news] = [&old, &new].map(installed);
        let has_moved = |component: &Installed| {
            component.involves_others()
                && !olds.iter().any(|was| {
                    was.identity() == component.identity() && was.version == component.version
                })
        };
        let is_left_out = |unit: &Unit| unit.failed && unit.is_untouched;
        let is_needed = news.iter().any(has_moved) && new.units.iter().any(is_left_out);
        let Some(whole) = is_needed.then(|| self.load(side, None).ok()).flatten() else {
            return (old, new);
        };
        let components = installed(&whole);
        for unit in old.units.iter_mut().chain(&mut new.units).filter(|unit| is_left_out(unit)) {
            let is_component = components
                .iter()
                .any(|component| component.unit == unit.name && component.involves_others());
            if let Some(rendered) = is_component.then(|| whole.unit(&unit.name)).flatten() {
                *unit = Unit::clone(rendered);
                unit.is_untouched = true;
            }
        }
        (old, new)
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
