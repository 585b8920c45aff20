//! The plan of an upgrade: its steps, each with its migrations and its review. Nothing is written.
//!
//! Every state on the way is rendered, so that the route rests on what those versions really
//! declare. A step is then made by [`Project::bump`], which reviews it in the same way.

use std::collections::HashSet;

use rayon::prelude::*;
use unitsmith_model::{Fault, Finding, Release, Result, Secrets, Version};
use unitsmith_review::{Review, sorted};
use unitsmith_source::LockMode;
use unitsmith_workspace::{Bumper, Move, Plan, Previous, Router, Step, Track};

use crate::Project;
use crate::bump::review;
use crate::diff::is_whole;

/// How often a route is given up for another after its renders or reviews have told more. The last
/// then stands, and its verdicts say what is wrong with it.
const MOST_ROUNDS: usize = 24;

/// The way from an overlay's versions to others.
#[derive(Debug, Default)]
pub struct Route {
    /// Empty if the overlay is there already, or if there are `conflicts`.
    pub steps: Vec<RouteStep>,
    /// Why there is no way: rules that cannot all hold, or what keeps the overlay from building.
    pub conflicts: Vec<Finding>,
}

/// One release on a [`Route`].
#[derive(Debug)]
pub struct RouteStep {
    /// A move of `kubernetes` is the only one of its step.
    pub moves: Vec<Move>,
    /// Why each move is made, and why it goes no further.
    pub because: Vec<String>,
    /// The migrations that a cluster runs in it.
    pub migrations: Vec<String>,
    /// The review of the upgrade from the state before this step.
    pub review: Review,
}

impl RouteStep {
    /// What to ask of [`Project::bump`], in the plan's overlay, to make this step.
    pub fn requests(&self) -> Vec<(String, Option<Version>)> {
        self.moves.iter().map(|step| (step.unit.clone(), Some(step.to.clone()))).collect()
    }
}

impl Project {
    /// The shortest route on which every state is supported and every move is allowed. A request
    /// without a version is for the newest, and one may be for `kubernetes`.
    pub fn route(
        &self,
        overlay: &str,
        requests: &[(String, Option<Version>)],
        prereleases: bool,
    ) -> Result<Route> {
        let list = |track: &Track| self.versions(track);
        let charts = |track: &Track| self.chart_metadata(track).unwrap_or_default();
        let bumper = Bumper::new(&self.workspace, Some(overlay), prereleases, &list)?;
        // A step changes no file that a render reads, so one renderer serves every state.
        let preview = self.with_mode(LockMode::Preview);
        let (renderer, start) = (preview.renderer()?, self.workspace.plan(overlay, None)?);
        let now = renderer.release(&start);
        if !is_whole(&now) {
            let conflicts = Review::of_broken(&now).map(|review| review.findings);
            return Ok(Route { conflicts: conflicts.unwrap_or(now.findings), ..Route::default() });
        }
        let mut router = Router::new(&bumper, &now, requests, &charts)?;
        let mut found = router.solve()?;
        // A route that only a review has spoken against is better than none.
        let mut reviewed: Option<(Vec<Step>, Route)> = None;
        for round in 1.. {
            let steps = match found {
                Ok(steps) => steps,
                Err(conflicts) => {
                    return match reviewed {
                        Some((steps, route)) => preview.with_descendants(overlay, &steps, route),
                        None => Ok(Route { conflicts, ..Route::default() }),
                    };
                }
            };
            let plan = |step: &Step| step.workspace.plan(overlay, None);
            let plans = steps.iter().map(plan).collect::<Result<Vec<_>>>()?;
            let releases = renderer.releases(&plans);
            let is_outage =
                |finding: &&Finding| finding.fault == Fault::Environment && finding.blocks(false);
            if let Some(outage) =
                releases.iter().flat_map(|release| &release.findings).find(is_outage)
            {
                return Err(outage.clone().into());
            }
            let may_retry = round < MOST_ROUNDS;
            let learned =
                steps.iter().zip(&releases).filter(|(step, release)| router.learn(step, release));
            if learned.count() > 0 && may_retry {
                found = router.solve()?;
                continue;
            }
            let olds: Vec<_> =
                [(&start, &now)].into_iter().chain(plans.iter().zip(&releases)).collect();
            let described = steps
                .par_iter()
                .zip(olds)
                .zip(&releases)
                .map(|((step, old), new)| preview.describe(step, old, new));
            let route = Route { steps: described.collect::<Result<_>>()?, ..Route::default() };
            let both = steps.iter().zip(&route.steps);
            let learned = both.filter(|(step, described)| {
                router.learn_from_review(step, &described.review.findings)
            });
            if learned.count() == 0 || !may_retry {
                return preview.with_descendants(overlay, &steps, route);
            }
            reviewed.get_or_insert((steps, route));
            found = router.solve()?;
        }
        unreachable!("the last round returns")
    }

    /// An overlay that extends the planned one takes each step too, and what stops it stops the step.
    fn with_descendants(&self, overlay: &str, steps: &[Step], mut route: Route) -> Result<Route> {
        let renderer = self.renderer()?;
        for descendant in self.workspace.descendants(overlay) {
            let states =
                [&self.workspace].into_iter().chain(steps.iter().map(|step| &step.workspace));
            let plans =
                states.map(|state| state.plan(descendant, None)).collect::<Result<Vec<_>>>()?;
            for (step, [old, new]) in
                route.steps.iter_mut().zip(renderer.releases(&plans).array_windows())
            {
                let known: HashSet<_> =
                    step.review.findings.iter().map(|finding| finding.message.clone()).collect();
                let theirs = review(renderer.sources(), old.clone(), new.clone());
                for mut finding in theirs
                    .findings
                    .into_iter()
                    .filter(|finding| finding.blocks(true) && !known.contains(&finding.message))
                {
                    finding.message = format!("in the overlay `{descendant}`, {}", finding.message);
                    step.review.findings.push(finding);
                }
                step.review.secrets = Secrets::union([&step.review.secrets, &theirs.secrets]);
                step.review.findings = sorted(std::mem::take(&mut step.review.findings));
            }
        }
        Ok(route)
    }

    fn describe(
        &self,
        step: &Step,
        (plan, old): (&Plan, &Release),
        new: &Release,
    ) -> Result<RouteStep> {
        let upgrade = step.workspace.plan(&plan.overlay, Some(&Previous::from(plan)))?;
        let migrations = upgrade.units.into_iter().filter(|unit| unit.migration);
        Ok(RouteStep {
            moves: step.moves.clone(),
            because: step.because.clone(),
            migrations: migrations.map(|unit| unit.name).collect(),
            review: review(self.renderer()?.sources(), old.clone(), new.clone()),
        })
    }
}
