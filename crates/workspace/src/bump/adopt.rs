//! Works out which units an overlay must pin in order to have the versions of another release.
//!
//! Unlike a bump, this never looks for a version: a unit either takes the other release's, or stays.

use std::collections::BTreeMap;

use unitsmith_model::{Code, Error, Result, Version};
use unitsmith_upstream::KUBERNETES;

use super::draft::Draft;
use super::solve::conflicts;
use super::{Bumper, Move};
use crate::{Plan, PlannedUnit};

impl Bumper<'_> {
    /// The moves that give the bumper's overlay the `wanted` versions: of the `named` units and of
    /// those that `requires` couples to them, or of all its units if none is named. Kubernetes moves
    /// only if it is named.
    pub fn adoption(
        &self,
        wanted: &BTreeMap<String, Version>,
        named: &[String],
    ) -> Result<Vec<Move>> {
        let start = &self.plans[0];
        let mut chosen = BTreeMap::new();
        for name in named {
            self.current(name)?;
            wanted.get(name).ok_or_else(|| {
                Error::input(format!("the other side has no version of `{name}`"))
            })?;
            chosen.insert(name.clone(), None);
            chosen
                .extend(start.unit(name).map(|unit| (self.leader(start, unit).name.clone(), None)));
        }
        if named.is_empty() {
            let versioned = start.units.iter().filter(|unit| unit.version.is_some());
            chosen.extend(versioned.map(|unit| (unit.name.clone(), None)));
        }
        let (mut draft, mut moves) = (Draft::new(self.workspace), Vec::<Move>::new());
        // Each round pins or chooses a unit that none before it has, so this ends.
        loop {
            let plan = draft.workspace()?.plan(&start.overlay, None)?;
            let is_behind = |name: &str| {
                let now = version_in(&plan, name).map(Version::as_str);
                now.is_some()
                    && wanted.get(name).is_some_and(|wanted| now != Some(wanted.as_str()))
                    && moves.iter().all(|made| made.unit != name)
            };
            // A version that is made from another's needs no pin if it follows by itself.
            let follows = |name: &&String| {
                plan.unit(name).is_some_and(|unit| self.leader(&plan, unit).name != **name)
            };
            let (followers, leaders): (Vec<_>, Vec<_>) =
                chosen.keys().filter(|name| is_behind(name)).partition(follows);
            let due = if leaders.is_empty() { followers } else { leaders };
            if due.is_empty() {
                let is_moved =
                    |unit: &PlannedUnit| version_in(start, &unit.name) != unit.version.as_ref();
                let Some(conflict) = conflicts(&plan)
                    .find(|conflict| is_moved(conflict.owner) || is_moved(conflict.required))
                else {
                    return Ok(moves);
                };
                let partners =
                    [conflict.required, conflict.owner].map(|unit| &self.leader(&plan, unit).name);
                let Some(partner) = partners.into_iter().find(|name| is_behind(name)) else {
                    let message =
                        format!("in the overlay `{}`, {}", plan.overlay, conflict.finding.message);
                    let error = Error::input(message)
                        .code(Code::VersionRequirement)
                        .at(&conflict.finding.pos);
                    return Err(
                        error.hint("no version of the other side meets it; bump that unit first")
                    );
                };
                chosen.insert(partner.clone(), Some(conflict.finding.message.clone()));
                continue;
            }
            for unit in due {
                let (from, to) = (self.current(unit)?, wanted[unit].clone());
                draft = draft.with(unit, &to, self.overlay)?;
                moves.push(Move { unit: unit.clone(), from, to, because: chosen[unit].clone() });
            }
        }
    }
}

fn version_in<'p>(plan: &'p Plan, name: &str) -> Option<&'p Version> {
    match plan.unit(name) {
        Some(unit) => unit.version.as_ref(),
        None => plan.kubernetes.as_ref().filter(|_| name == KUBERNETES),
    }
}
