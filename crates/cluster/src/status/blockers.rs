//! The units that really hold a rollout up, as opposed to those that wait for them.
//!
//! One failing unit can leave dozens of others not ready, and a report of them all would hide it. A
//! unit that only waits is therefore listed under its blocker, unless it is part of a cycle,
//! depends on a unit that does not exist, or has failing objects of its own.

use std::collections::BTreeSet;

use serde::Serialize;

use super::causes::{self, Cause};
use super::health::{Symptom, deletion};
use super::{State, Status, UnitStatus};
use crate::fields::Fields;

#[derive(Debug, Clone, Serialize)]
pub(super) struct Blocker {
    /// More than one if they are held up in the same way.
    pub units: Vec<String>,
    pub state: State,
    /// When its `Ready` condition last changed.
    pub since: Option<String>,
    /// What the unit says of itself.
    pub own: Symptom,
    pub causes: Vec<Cause>,
    /// The units that wait for it, directly or not.
    pub holds: BTreeSet<String>,
}

impl Blocker {
    pub(super) fn is_failing(&self) -> bool {
        self.own.failing || self.causes.iter().any(|cause| cause.symptom.failing)
    }
}

/// The failing ones first, then those that hold the most.
pub(super) fn find(status: &Status) -> Vec<Blocker> {
    let units = &status.units;
    let ahead: Vec<_> = (0..units.len()).map(|at| ahead(units, at)).collect();
    let mut blockers = Vec::<Blocker>::new();
    for (at, unit) in units.iter().enumerate() {
        let holds = || (0..units.len()).filter(|&other| ahead[other].contains(&at));
        // A unit that both waits for this one and is waited for by it is in a cycle with it.
        let cycle: Vec<_> = holds().filter(|other| ahead[at].contains(other)).collect();
        let merely_waits =
            unit.state == State::Waiting && cycle.is_empty() && unit.missing.is_empty();
        if merely_waits && !unit.has_started || status.is_settled(unit) && holds().next().is_none()
        {
            continue;
        }
        let causes = causes::of_unit(&status.reader, unit);
        // Beside the units that it waits for, it may have objects of its own that fail.
        if merely_waits && !causes.iter().any(|cause| cause.symptom.failing) {
            continue;
        }
        let name = |at: usize| units[at].name.clone();
        let names: Vec<_> = cycle.iter().map(|&member| name(member)).collect();
        let own = match names.is_empty() {
            true => own_symptom(unit),
            false => Symptom::new(format!("these wait for each other: {}", names.join(", ")), true),
        };
        let holds = holds().filter(|other| !cycle.contains(other)).map(name).collect();
        match blockers.iter_mut().find(|blocker| {
            (blocker.state, &blocker.own, &blocker.causes) == (unit.state, &own, &causes)
        }) {
            Some(same) => {
                same.units.push(name(at));
                same.holds.extend(holds);
            }
            None => {
                let since = Some(unit.ready("lastTransitionTime"))
                    .filter(|time| !time.is_empty() && unit.ready("status") != "True");
                let (units, state) = (vec![name(at)], unit.state);
                blockers.push(Blocker {
                    units,
                    state,
                    since: since.map(String::from),
                    own,
                    causes,
                    holds,
                });
            }
        }
    }
    blockers.sort_by_key(|blocker| std::cmp::Reverse((blocker.is_failing(), blocker.holds.len())));
    blockers
}

/// Every unit that the one `at` waits for, directly or not.
fn ahead(units: &[UnitStatus], at: usize) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![at]);
    while let Some(at) = pending.pop() {
        pending.extend(units[at].waits_for.iter().filter(|&&other| found.insert(other)));
    }
    found
}

fn own_symptom(unit: &UnitStatus) -> Symptom {
    let behind = unit.behind.as_deref().unwrap_or("Flux has not reconciled it");
    let busy =
        unit.object.condition_if("Reconciling", "True").filter(|_| unit.state == State::Working);
    match (unit.state, unit.missing.first(), busy.or(unit.object.condition("Ready"))) {
        (State::Working, ..) if unit.object.is_deleted() => {
            Symptom::new(deletion(&unit.object), false)
        }
        (State::Suspended, ..) => {
            Symptom::new(format!("{behind}; `flux resume` lets it go on"), false)
        }
        (State::Pending | State::Waiting, Some(missing), _) => {
            Symptom::new(format!("it depends on `{}`, which does not exist", missing.name), true)
        }
        (State::Pending, ..) if unit.ready("reason") == "DependencyNotReady" => {
            Symptom::new("its dependencies are ready, and Flux has yet to try again", false)
        }
        (State::Pending, ..) | (_, _, None) => Symptom::new(behind, false),
        (state, _, Some(condition)) => Symptom::of(condition, state == State::Failed),
    }
}
