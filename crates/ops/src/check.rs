//! The findings of a side, and of each upgrade that its overlays promise.
//!
//! An overlay promises an upgrade by naming an earlier side in `upgradesFrom`. It is then checked
//! by itself, and again as an upgrade from each of those sides.

use rayon::prelude::*;
use unitsmith_model::{Result, Version};
use unitsmith_review::Review;

use crate::{Loader, Project, Side};

impl Loader {
    /// Reviews `side`, or each of its overlays or clusters. `kubernetes` replaces the version that
    /// the side states, in templates and charts too.
    pub fn check(&self, side: &Side, kubernetes: Option<&Version>) -> Result<Vec<Review>> {
        match side {
            Side::Overlay { name, revision } => {
                check_overlay(self, &self.project(revision.as_deref())?, name, side, kubernetes)
            }
            Side::Every { revision } => {
                let project = self.project(revision.as_deref())?;
                let one = |name: &str| {
                    let side = Side::Overlay { name: name.into(), revision: revision.clone() };
                    check_overlay(self, &project, name, &side, kubernetes)
                        .unwrap_or_else(|error| vec![Review::failed(side.to_string(), error)])
                };
                let overlays = project.overlays()?;
                if kubernetes.is_none() {
                    project.warm(&overlays);
                }
                let mut reviews: Vec<_> = overlays.into_par_iter().flat_map(one).collect();
                let mut rest = Review::new("the workspace");
                rest.findings = project.workspace.idle_units();
                // Only the first shard reports on the workspace as a whole, so that it is said
                // once.
                reviews.extend(
                    Some(rest).filter(|review| !review.is_quiet() && project.shard.index == 1),
                );
                Ok(reviews.into_iter().map(Review::among_many).collect())
            }
            Side::Flux { .. } => self.check_clusters(side),
            _ => {
                let mut release = self.verified(None, self.load(side, None)?);
                release.kubernetes = kubernetes.cloned().or(release.kubernetes);
                Ok(vec![Review::of(&release).titled(side.to_string())])
            }
        }
    }
}

/// The reviews of one overlay and of its promised upgrades. `caller` only verifies the images.
fn check_overlay(
    caller: &Loader,
    project: &Project,
    overlay: &str,
    side: &Side,
    kubernetes: Option<&Version>,
) -> Result<Vec<Review>> {
    // The sides in `upgradesFrom` are those of the overlay's own revision, on their own Kubernetes.
    let as_written = Loader::new(&project.context, Ok(project.clone()));
    let mut retargeted = project.clone();
    retargeted.workspace = project.workspace.on_kubernetes(kubernetes.cloned());
    let loader = Loader::new(&project.context, Ok(retargeted));

    let (plan, renderer) = (loader.plan(overlay, None, None)?, project.renderer()?);
    let mut release = caller.verified(None, renderer.release(&plan));
    release.name = side.to_string();
    let path = |(from, plan): (Side, _)| {
        let (mut before, mut after) = (as_written.load(&from, None)?, renderer.release(&plan));
        (before.name, after.name) = (from.to_string(), side.to_string());
        Ok(crate::upgrades::render(crate::align::align(before, after), &[]))
    };
    let paths =
        loader.upgrades(&plan).and_then(|upgrades| upgrades.into_iter().map(path).collect());
    let paths: Vec<_> = paths.unwrap_or_else(|error| {
        release.findings.push(error.into_finding());
        Vec::new()
    });
    Ok(Review::of_paths(&release, &paths))
}
