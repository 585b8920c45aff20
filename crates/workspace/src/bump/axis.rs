//! What a route can move: a unit with those that follow its version, or the overlay's Kubernetes.
//!
//! Each version that is worth considering is planned for real, on a draft of the files, so that
//! derived versions and `requires` mean here just what they mean in a build.

use std::collections::BTreeSet;

use rayon::prelude::*;
use unitsmith_model::{ChartMetadata, Code, Error, Finding, Result, Severity, Version, Waiver};
use unitsmith_upstream::Installed;

use super::Bumper;
use super::draft::Draft;
use super::search::MOST_VALUES;
use crate::{PlannedUnit, Track};

/// Says what the index of a Helm repository knows of each version of a chart.
pub type ListCharts<'a> = &'a (dyn Fn(&Track) -> Vec<ChartMetadata> + Sync);

/// One version that is written in the files, with the values that it could take. It is a variable
/// of the search.
#[derive(Default)]
pub(super) struct Axis {
    /// The unit whose version is written, or `kubernetes`.
    pub(super) name: String,
    /// The first is the overlay as it is. The rest lead away from that.
    pub(super) candidates: Vec<Candidate>,
    pub(super) is_target: bool,
    /// The version or the minor that was asked for.
    pub(super) wanted: Option<Version>,
    /// For Kubernetes: releases that Rancher offers, which need not be the newest of their minors.
    pub(super) offered: Vec<Version>,
    /// Its other versions have been looked for.
    pub(super) is_open: bool,
    /// Why it has none, if it was looked at in vain.
    pub(super) stuck: Option<String>,
}

/// An axis at one version.
#[derive(Default)]
pub(super) struct Candidate {
    pub(super) version: Option<Version>,
    pub(super) units: Vec<PlannedUnit>,
    pub(super) installed: Vec<Installed>,
    /// `installed` is from a render of this version, and not from the table.
    pub(super) is_rendered: bool,
    /// The overlay's, as they read at this version.
    pub(super) waivers: Vec<Waiver>,
}

/// A rule that is broken: its words, and the finding that a review would have.
pub(super) type Broken = (String, Finding);

impl Candidate {
    fn is_waived(&self, finding: &Finding) -> bool {
        let unit = self.units.iter().find(|unit| Some(&unit.name) == finding.unit.as_ref());
        let version = unit.and_then(|unit| unit.version.as_ref());
        self.waivers.iter().any(|waiver| waiver.covers(finding, version))
    }

    /// Its rules that `other` breaks.
    pub(super) fn against(&self, other: &Self) -> Vec<Broken> {
        let mut broken = Vec::new();
        for (owner, need) in
            self.units.iter().flat_map(|unit| unit.requires.iter().map(move |need| (unit, need)))
        {
            let required = other.units.iter().find(|unit| unit.name == need.unit);
            let finding = required.and_then(|required| owner.unmet(need, required));
            let rule = || need.rule(&owner.name, owner.version.as_ref());
            let finding = finding.filter(|finding| finding.severity == Severity::Error);
            broken.extend(finding.map(|finding| (rule(), finding)));
        }
        for own in &self.installed {
            let breaches = other.installed.iter().flat_map(|theirs| own.breaches(theirs));
            broken.extend(breaches.map(|breach| (breach.rule, breach.finding)));
        }
        broken.retain(|(_, finding)| !self.is_waived(finding));
        broken
    }

    /// The rule that one step from here to `next` breaks.
    fn leaving_for(&self, next: &Self, minors_between: usize) -> Option<Broken> {
        let jump = |new: &Installed| {
            let old = self.installed.iter().find(|old| old.identity() == new.identity())?;
            old.jump(new).or_else(|| old.skips(new, minors_between))
        };
        let mut breaches = next.installed.iter().filter_map(jump);
        let holds = |finding: &Finding| finding.blocks(false) && !next.is_waived(finding);
        breaches.find(|breach| holds(&breach.finding)).map(|breach| (breach.rule, breach.finding))
    }
}

impl Axis {
    pub(super) fn new(name: &str) -> Self {
        let candidates = vec![Candidate { is_rendered: true, ..Candidate::default() }];
        Self { name: name.into(), candidates, ..Self::default() }
    }

    pub(super) fn version(&self, at: usize) -> &Version {
        self.candidates[at].version.as_ref().expect("an axis that moves has a version")
    }

    /// The rule that one step between two of its candidates breaks.
    pub(super) fn step(&self, from: usize, to: usize) -> Option<Broken> {
        let (candidate, series) = (&self.candidates[from], self.version(from).series());
        let between = (from..to).map(|at| self.version(at).series());
        let between = BTreeSet::from_iter(
            between.filter(|minor| ![series, self.version(to).series()].contains(minor)),
        );
        candidate.leaving_for(&self.candidates[to], between.len()).or_else(|| {
            let mut installed = candidate.installed.iter();
            installed.find(|own| own.component.leaves_from_newest_patch())?;
            let has_patch = self.version(from + 1).series() == series;
            (has_patch && self.version(to).series() > series).then(|| {
                let rule = format!("`{}` leaves a minor only from its newest patch", self.name);
                (rule.clone(), Finding::error(Code::VersionSkipped, rule).in_unit(&self.name))
            })
        })
    }
}

impl Bumper<'_> {
    /// Gives the axis its other candidates: up to `target`, or else all in the plan's direction.
    pub(super) fn open(
        &self,
        axis: &mut Axis,
        (target, is_downward): (Option<&Version>, bool),
        charts: ListCharts,
    ) -> Result<()> {
        axis.is_open = true;
        let (name, current) = (&axis.name, self.current(&axis.name)?);
        let available = match self.available(name) {
            // A version that is named can be reached without a list, if one step will do.
            Err(_) if target.is_some() && self.track(name).is_none() => Vec::new(),
            available => available?,
        };
        let mut versions = self.worth_trying(name, &available);
        if !axis.offered.is_empty() {
            versions.retain(|own| axis.offered.iter().all(|other| other.series() != own.series()));
            versions.extend_from_slice(&axis.offered);
            versions.sort_by(|a, b| a.partial_cmp(b).expect("numbered versions have an order"));
        }
        let is_downward = target.map_or(is_downward, |target| *target < current);
        let is_between = |version: &Version| match is_downward {
            true => *version < current && target.is_none_or(|end| version.series() > end.series()),
            false => *version > current && target.is_none_or(|end| version.series() < end.series()),
        };
        versions.retain(is_between);
        if is_downward {
            versions.reverse();
        }
        versions.extend(target.filter(|target| target.as_str() != current.as_str()).cloned());
        if versions.len() >= MOST_VALUES {
            versions.drain(MOST_VALUES / 2..=versions.len() - MOST_VALUES / 2);
        }
        let listed = self.track(name).map(charts).unwrap_or_default();
        let candidate = |version| self.try_version(axis, version, &listed);
        let candidates = versions.into_par_iter().map(candidate).collect::<Result<Vec<_>>>()?;
        if candidates.is_empty() && target.is_none() {
            let which = if is_downward { "older" } else { "newer" };
            return Err(Error::input(format!("`{name}` has no {which} version")));
        }
        axis.candidates.extend(candidates);
        Ok(())
    }

    /// The newest patch of each minor, and the newest that each requirement on the unit admits.
    fn worth_trying(&self, unit: &str, available: &[Version]) -> Vec<Version> {
        let requirements = self.plans[0].units.iter().flat_map(|owner| &owner.requires);
        let ranges: Vec<_> = requirements.filter(|need| need.unit == unit).collect();
        let mut found = Vec::new();
        for minor in available.chunk_by(|a, b| a.series() == b.series()) {
            let admitted = ranges
                .iter()
                .filter_map(|need| minor.iter().rposition(|own| need.version.matches(own)));
            let mut places: Vec<_> = admitted.chain([minor.len() - 1]).collect();
            places.sort_unstable();
            places.dedup();
            found.extend(places.into_iter().map(|at| minor[at].clone()));
        }
        found
    }

    fn try_version(
        &self,
        axis: &Axis,
        version: Version,
        listed: &[ChartMetadata],
    ) -> Result<Candidate> {
        let draft = Draft::new(self.workspace).with(&axis.name, &version, self.overlay)?;
        let plan = draft.workspace()?.plan(&self.plans[0].overlay, None)?;
        let now = &axis.candidates[0];
        let units: Vec<_> =
            now.units.iter().filter_map(|unit| plan.unit(&unit.name)).cloned().collect();
        let version_in = |units: &[PlannedUnit], name: &str| {
            units.iter().find(|unit| unit.name == name)?.version.clone()
        };
        // A component whose version is not its unit's stays as it is until a render says more.
        let moved = |own: &Installed| match version_in(&units, &own.unit) {
            _ if Some(&own.version) == now.version.as_ref() => own.at(&version),
            Some(new) if version_in(&now.units, &own.unit).as_ref() == Some(&own.version) => {
                own.at(&new)
            }
            _ => own.clone(),
        };
        let mut installed: Vec<_> =
            now.installed.iter().filter(|own| !own.is_chart()).map(moved).collect();
        let chart = listed.iter().find(|chart| chart.version == version.as_str());
        installed.extend(chart.and_then(|chart| Installed::chart(&axis.name, chart, true)));
        let waivers = plan.waivers;
        Ok(Candidate { version: Some(version), units, installed, is_rendered: false, waivers })
    }
}
