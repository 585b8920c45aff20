//! Which artifacts a change affects.
//!
//! Overlays are compared by what they build, and not by which files were touched. Outlines are
//! enough for that: they have a digest of each unit's objects, and do not load the objects.

use rayon::prelude::*;
use unitsmith_artifact::Artifact;
use unitsmith_flux::unit_kustomization;
use unitsmith_model::Result;
use unitsmith_render::Outline;
use unitsmith_workspace::{Plan, Previous};

use crate::{Loader, Project, Side};

impl Loader {
    /// The overlays of a side in the working tree that `HEAD` would build otherwise.
    pub fn uncommitted(&self, side: &Side) -> Result<Vec<String>> {
        let plan = |side| match side {
            Side::Overlay { name, revision: None } => Some(self.plan(&name, None, None)),
            _ => None,
        };
        let plans: Vec<_> = self.each(side)?.into_iter().filter_map(plan).collect::<Result<_>>()?;
        if plans.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.changed_since("HEAD", plans, None)?.into_iter().map(|plan| plan.overlay).collect())
    }

    /// Those of `plans` whose artifact differs from that at `revision`, or that do not render.
    /// A unit whose inputs are the same on both sides is rendered at most once, through the cache.
    pub fn changed_since(
        &self,
        revision: &str,
        plans: Vec<Plan>,
        previous: Option<&Previous>,
    ) -> Result<Vec<Plan>> {
        let now = with_kustomizations(self.project(None)?.renderer()?.outlines(&plans), &plans);
        let outlines = |old: Project| -> Result<_> {
            let planned = plans
                .par_iter()
                .filter_map(|plan| old.workspace.plan(&plan.overlay, previous).ok());
            let planned: Vec<_> = planned.collect();
            Ok(with_kustomizations(old.renderer()?.outlines(&planned), &planned))
        };
        let then = match self.project(Some(revision)).and_then(outlines) {
            // If the workspace was absent or broken there, all of it is new.
            Err(error) if error.finding().fault == unitsmith_model::Fault::Input => Vec::new(),
            then => then?,
        };
        let then: std::collections::HashMap<_, _> =
            then.iter().map(|outline| (&outline.release.name, outline)).collect();
        let is_same = |new: &Outline| {
            let is_sound = !unitsmith_review::render_findings(&new.release)
                .iter()
                .any(|finding| finding.blocks(false));
            then.get(&new.release.name).is_some_and(|old| {
                let frames = [old, new].map(|outline| Artifact::new(&outline.release));
                is_sound
                    && old.contents == new.contents
                    && matches!(frames, [Ok(old), Ok(new)] if old == new)
            })
        };
        let same: Vec<_> = now.par_iter().map(is_same).collect();
        Ok(plans.into_iter().zip(same).filter(|(_, same)| !same).map(|(plan, _)| plan).collect())
    }
}

/// Gives each unit its Kustomization, which an outline lacks and an artifact's frame needs.
fn with_kustomizations(mut outlines: Vec<Outline>, plans: &[Plan]) -> Vec<Outline> {
    outlines.par_iter_mut().zip(plans).for_each(|(outline, plan)| {
        for (unit, planned) in outline.release.units.iter_mut().zip(&plan.units) {
            unit.definitions.extend(unit_kustomization(&plan.flux, unit, &planned.flux));
        }
    });
    outlines
}
