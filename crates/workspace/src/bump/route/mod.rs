//! The steps from an overlay's versions to others, with every state supported and every move allowed.
//!
//! Units move together in a step, as one release does. Kubernetes moves in steps of its own, since
//! no release upgrades it. The first search knows only `requires`, the table and the charts'
//! indexes. Its caller then renders the states on the way and lets the router [learn](Router::learn)
//! what those really declare, until a route stands.

mod learn;
mod reasons;

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{Error, Finding, Release, Result, Unit, Version};
use unitsmith_upstream::{Installed, KUBERNETES, WORKLOAD, installed};

use super::axis::{Axis, Broken, ListCharts};
use super::draft::Draft;
use super::search::{Ban, Banned, Failure, Problem, State, Variable};
use super::{Bumper, Move};
use crate::{PlannedUnit, Workspace};

/// The place of the overlay's Kubernetes among the axes.
const CLUSTER: usize = 0;

/// Finds the way for one overlay.
pub struct Router<'a> {
    bumper: &'a Bumper<'a>,
    charts: ListCharts<'a>,
    axes: Vec<Axis>,
    /// The axis that moves each unit.
    axis_of: BTreeMap<String, usize>,
    /// A target is below its version, so that others may go down too.
    is_downward: bool,
    /// A Rancher on the way offers releases of Kubernetes that were not yet considered.
    has_new_offers: bool,
    /// What only a render or a review has shown to be impossible.
    learned: Vec<(Banned, Broken)>,
    /// The axes and candidates at which a unit has failed to render.
    broken: BTreeSet<(usize, usize)>,
}

/// One release on the way.
pub struct Step {
    /// A move of Kubernetes is the only one of its step.
    pub moves: Vec<Move>,
    /// Why each move is made, and why it goes no further.
    pub because: Vec<String>,
    /// The workspace as it reads after the step.
    pub workspace: Workspace,
    states: [State; 2],
}

impl<'a> Router<'a> {
    /// `bumper` is for one overlay, and `now` is that overlay's release. A request without a
    /// version is for the newest.
    pub fn new(
        bumper: &'a Bumper<'a>,
        now: &Release,
        requests: &[(String, Option<Version>)],
        charts: ListCharts<'a>,
    ) -> Result<Self> {
        let (plan, axes) = (&bumper.plans[0], vec![Axis::new(KUBERNETES)]);
        let (axis_of, learned, broken) = Default::default();
        let mut router = Self {
            bumper,
            charts,
            axes,
            axis_of,
            is_downward: false,
            has_new_offers: false,
            learned,
            broken,
        };
        router.axes[CLUSTER].candidates[0].version = plan.kubernetes.clone();
        for unit in &plan.units {
            let home = router.home(bumper.leader(plan, unit));
            router.axis_of.insert(unit.name.clone(), home);
            router.axes[home].candidates[0].units.push(unit.clone());
        }
        for (axis, installed) in router.sorted(now).into_iter().enumerate() {
            let candidate = &mut router.axes[axis].candidates[0];
            (candidate.installed, candidate.waivers) = (installed, plan.waivers.clone());
        }
        router.take_offers(now);
        for (name, wanted) in requests {
            router.aim(name, wanted.as_ref())?;
        }
        Ok(router)
    }

    fn home(&mut self, leader: &PlannedUnit) -> usize {
        let is_derived = leader.version_origin.as_ref().is_some_and(|origin| origin.derived);
        if is_derived && leader.version == self.bumper.plans[0].kubernetes {
            return CLUSTER;
        }
        (1..self.axes.len()).find(|at| self.axes[*at].name == leader.name).unwrap_or_else(|| {
            let axis = self.axes.push_mut(Axis::new(&leader.name));
            axis.candidates[0].version = leader.version.clone();
            if is_derived || leader.track.is_none() {
                axis.stuck = Some(format!("`{}` has no other version to move to", leader.name));
            }
            self.axes.len() - 1
        })
    }

    /// The components of `release`, by the axis that moves each.
    fn sorted(&self, release: &Release) -> Vec<Vec<Installed>> {
        let chart =
            |unit: &Unit| Installed::chart(&unit.name, &unit.chart.as_ref()?.metadata, true);
        let others = installed(release).into_iter().filter(|own| !own.is_chart());
        let mut sorted = vec![Vec::new(); self.axes.len()];
        for own in others.chain(release.units.iter().filter_map(chart)) {
            let home = match self.axis_of.get(&own.unit) {
                _ if own.component.name == KUBERNETES => CLUSTER,
                Some(home) => *home,
                // Only a later version enables this unit, so only that step's review judges it.
                None => continue,
            };
            // A cluster that manages itself has its own version in its control plane.
            let is_itself = own.component.name == WORKLOAD
                && release.kubernetes.as_ref() == Some(&own.version)
                && release.unit(&own.unit).is_some_and(|unit| unit.version.is_none());
            sorted[if is_itself { CLUSTER } else { home }].push(own);
        }
        sorted
    }

    fn aim(&mut self, name: &str, wanted: Option<&Version>) -> Result<()> {
        let current = self.bumper.current(name)?;
        let axis = &mut self.axes[self.axis_of.get(name).copied().unwrap_or(CLUSTER)];
        if axis.name != name {
            let error = Error::input(format!("the version of `{name}` follows `{}`", axis.name));
            return Err(error.hint(format!("name `{}`", axis.name)));
        } else if axis.is_target {
            return Err(Error::environment(format!("`{name}` is named twice")));
        }
        let is_meant = |own: &&Version| {
            wanted.is_some_and(|wanted| wanted.stands_for(own)) && **own >= current
        };
        let offered = axis.offered.iter().rfind(is_meant).cloned();
        let target = offered.map_or_else(|| self.bumper.target(name, wanted), Ok)?;
        (axis.is_target, axis.wanted, axis.stuck) = (true, wanted.cloned(), None);
        self.is_downward |= target < current;
        self.bumper.open(axis, (Some(&target), false), self.charts)
    }

    /// Opens each axis that stands in the way of a candidate of another. The rest never need to move.
    fn widen(&mut self) {
        let is_in_the_way = |axes: &[Axis], at: usize| {
            let now = &axes[at].candidates[0];
            let mut others = axes.iter().flat_map(|axis| &axis.candidates[1..]);
            others.any(|other| !other.against(now).is_empty() || !now.against(other).is_empty())
        };
        let is_learned = |at: usize| {
            let names =
                |what: &Banned| matches!(what, Banned::Pair(pair) if pair.contains(&(at, 0)));
            self.learned.iter().any(|(what, _)| names(what))
        };
        while let Some(at) = (0..self.axes.len()).find(|at| {
            let axis = &self.axes[*at];
            !axis.is_open
                && axis.stuck.is_none()
                && (is_learned(*at) || is_in_the_way(&self.axes, *at))
        }) {
            let opened =
                self.bumper.open(&mut self.axes[at], (None, self.is_downward), self.charts);
            self.axes[at].stuck = opened.err().map(|error| error.into_finding().message);
        }
    }

    /// All that is not allowed, each with its rule.
    fn bans(&self) -> Vec<(Banned, Broken)> {
        let mut bans = self.learned.clone();
        for (one, axis) in self.axes.iter().enumerate() {
            for (from, to) in
                (0..axis.candidates.len()).flat_map(|to| (0..to).map(move |from| (from, to)))
            {
                bans.extend(
                    axis.step(from, to)
                        .map(|rule| (Banned::Move { variable: one, from, to }, rule)),
                );
            }
            for other in one..self.axes.len() {
                let found = self.clashes(one, other).into_iter();
                bans.extend(found.map(|((own, theirs), rule)| {
                    (Banned::Pair([(one, own), (other, theirs)]), rule)
                }));
            }
        }
        bans
    }

    /// The candidates of two axes that do not go together.
    fn clashes(&self, one: usize, other: usize) -> Vec<((usize, usize), Broken)> {
        let [ones, others] = [one, other].map(|at| &self.axes[at].candidates);
        let mut found = Vec::new();
        for (at, own) in ones.iter().enumerate() {
            for (with, theirs) in
                others.iter().enumerate().filter(|(with, _)| one != other || *with == at)
            {
                let broken = own.against(theirs).into_iter().chain(theirs.against(own));
                found.extend(broken.map(|rule| ((at, with), rule)));
            }
        }
        // An overlay that breaks a rule already may go on so while one of the two catches up.
        let pairs: BTreeSet<_> = found.iter().map(|(pair, _)| *pair).collect();
        if pairs.contains(&(0, 0)) {
            let own = (1..ones.len()).find(|at| !pairs.contains(&(*at, 0))).unwrap_or(1);
            let theirs = (1..others.len()).find(|with| !pairs.contains(&(0, *with))).unwrap_or(1);
            found
                .retain(|((at, with), _)| !(*with == 0 && *at < own || *at == 0 && *with < theirs));
        }
        found
    }

    /// A shortest route by what is known so far; or else the findings that say why there is none.
    pub fn solve(&mut self) -> Result<Result<Vec<Step>, Vec<Finding>>> {
        if std::mem::take(&mut self.has_new_offers) {
            self.reopen_cluster()?;
        }
        self.widen();
        let bans = self.bans();
        let mut rules = BTreeMap::new();
        let variable =
            |axis: &Axis| Variable { size: axis.candidates.len(), is_target: axis.is_target };
        let ban = |(at, (what, (rule, _))): (usize, &(Banned, Broken))| Ban {
            rule: *rules.entry(rule.clone()).or_insert(at),
            what: *what,
        };
        let problem = Problem {
            variables: self.axes.iter().map(variable).collect(),
            alone: Some(CLUSTER),
            bans: bans.iter().enumerate().map(ban).collect(),
        };
        match problem.solve() {
            Ok(states) => (1..states.len())
                .map(|at| self.step(&states, at, &bans))
                .collect::<Result<_>>()
                .map(Ok),
            Err(Failure::Conflict(rules)) => {
                Ok(Err(rules.iter().map(|at| self.conflict(&bans[*at])).collect()))
            }
            Err(Failure::GaveUp) => Err(Error::environment("there are too many ways to try")
                .hint("plan for fewer units at a time, or for nearer versions")),
        }
    }

    fn step(&self, states: &[State], at: usize, bans: &[(Banned, Broken)]) -> Result<Step> {
        let (mut draft, mut moves, mut because) =
            (Draft::new(self.bumper.workspace), Vec::new(), Vec::new());
        for (index, axis) in
            self.axes.iter().enumerate().filter(|(index, _)| states[at][*index] > 0)
        {
            let (from, to) = (states[at - 1][index], states[at][index]);
            draft = draft.with(&axis.name, axis.version(to), self.bumper.overlay)?;
            if from != to {
                let reasons = self.reasons(index, &states[at - 1..], bans);
                moves.push(Move {
                    unit: axis.name.clone(),
                    from: axis.version(from).clone(),
                    to: axis.version(to).clone(),
                    because: reasons.first().filter(|_| !axis.is_target).cloned(),
                });
                because.extend(reasons);
            }
        }
        let mut seen = BTreeSet::new();
        because.retain(|reason| seen.insert(reason.clone()));
        let states = [states[at - 1].clone(), states[at].clone()];
        Ok(Step { moves, because, workspace: draft.workspace()?, states })
    }
}
