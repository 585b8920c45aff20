//! Works out what the lock has to hold.
//!
//! Only a render shows which sources a unit reads, since a remote kustomization may name further
//! ones. So every overlay is rendered, as an install and as each upgrade, and the sources record
//! their use.

use std::collections::BTreeSet;

use rayon::prelude::*;
use unitsmith_model::{Code, Fault, Finding, Release, Result};
use unitsmith_render::Outline;
use unitsmith_source::{Lock, LockEntry, LockMode};
use unitsmith_workspace::{Plan, Previous};

use crate::{Loader, Project};

/// The lock that a workspace needs, as [`Project::relock`] has found it. It is not yet written.
#[derive(Debug)]
pub struct Relocked {
    /// The sources of every overlay. It is whole only if there are no `failures`.
    pub lock: Lock,
    /// What kept a unit from being rendered, and so its sources from being known.
    pub failures: Vec<Finding>,
    /// The entries that only the version rules read. A lock that lacks them still builds.
    pub optional: Vec<LockEntry>,
}

impl Project {
    /// The plan of each overlay, followed by those of its `upgradesFrom`; and why any is missing.
    pub fn plans(&self) -> (Vec<Plan>, Vec<Finding>) {
        let loader = Loader::new(&self.context, Ok(self.clone()));
        let plan = |overlay: &str| {
            let plan = match self.workspace.plan(overlay, None) {
                Ok(plan) => plan,
                Err(error) => return vec![Err(error)],
            };
            match loader.upgrades(&plan) {
                Ok(upgrades) => [plan]
                    .into_iter()
                    .chain(upgrades.into_iter().map(|(_, upgrade)| upgrade))
                    .map(Ok)
                    .collect(),
                Err(error) => vec![Ok(plan), Err(error)],
            }
        };
        let planned: Vec<_> = self.own_overlays().into_par_iter().flat_map_iter(plan).collect();
        let failures = planned
            .iter()
            .filter_map(|result| Some(result.as_ref().err()?.finding().clone()))
            .collect();
        (planned.into_iter().flatten().collect(), failures)
    }

    /// Renders everything, to learn which sources the lock has to hold.
    pub fn relock(&self, mode: LockMode) -> Result<Relocked> {
        let project = self.with_mode(mode).sharded(crate::Shard::WHOLE);
        let renderer = project.renderer()?;
        let (plans, mut failures) = project.plans();
        failures.extend(
            renderer
                .outlines(&plans)
                .iter()
                .flat_map(|outline| render_failures(&outline.release))
                .cloned(),
        );

        // An upgrade may start from any side, so what only an upgrade uses is locked too. This upgrade
        // is made up: a unit may fail in it, unless it is a migration that no real one has locked.
        let covered: BTreeSet<_> = plans
            .iter()
            .flat_map(|plan| plan.units.iter().map(|unit| (&plan.overlay, &unit.name)))
            .collect();
        let made_up = plans.par_iter().filter(|plan| plan.from.is_none()).filter_map(|plan| {
            self.workspace
                .plan(&plan.overlay, Some(&Previous::from(plan).crossing_everything()))
                .ok()
        });
        for Outline { release, .. } in renderer.outlines(&made_up.collect::<Vec<_>>()) {
            let is_new = |unit: &String| !covered.contains(&(&release.name, unit));
            let counts = |finding: &&Finding| {
                finding.fault == Fault::Environment || finding.unit.as_ref().is_some_and(is_new)
            };
            failures.extend(render_failures(&release).filter(counts).cloned());
        }
        let lock = renderer.sources().used();
        let optional = lock.entries().filter(|entry| renderer.published().has(entry));
        Ok(Relocked { optional: optional.cloned().collect(), lock, failures })
    }
}

/// The errors that may have kept a source from being read.
fn render_failures(release: &Release) -> impl Iterator<Item = &Finding> {
    release.findings.iter().filter(|finding| {
        let failed = finding
            .unit
            .as_deref()
            .and_then(|name| release.unit(name))
            .is_some_and(|unit| unit.failed);
        finding.blocks(false) && (failed || finding.code == Code::BuildFailed)
    })
}
