//! An overlay's migrations, and the order among them.
//!
//! A cluster that skips releases meets several migrations at once, and has to run them in the
//! order in which the other clusters did.

use std::collections::BTreeMap;
use std::sync::Arc;

use unitsmith_model::{Code, Dependency, Finding, Graph, Migration, Reason};

use crate::PlannedUnit;
use crate::scope::Scope;

/// Those that the overlay enables, whether this release holds them or not. What is wrong with one
/// is reported when its unit is resolved.
pub(crate) fn declared(scope: &Arc<Scope>) -> Vec<Migration> {
    let declared = |name: &String| {
        scope.is_chosen(name).ok().filter(|chosen| *chosen)?;
        let written = scope.migration(name).ok()??;
        let migration =
            Migration { name: name.clone(), unit: written.unit, crossing: written.crossing };
        scope.is_chosen(&migration.unit).ok()?.then_some(migration)
    };
    scope.overlay.units.keys().filter_map(declared).collect()
}

/// Makes each migration wait for those of earlier releases, and for the lower crossings of its
/// unit. Reports a new one that cannot.
pub(crate) fn order(
    scope: &Scope,
    declared: &[Migration],
    units: &mut BTreeMap<String, PlannedUnit>,
) -> Vec<Finding> {
    let Some(previous) = &scope.previous else { return Vec::new() };
    let held: Vec<_> =
        declared.iter().filter(|migration| units.contains_key(&migration.name)).collect();
    let mut pairs = Vec::new();
    for (earlier, later) in held.iter().flat_map(|one| held.iter().map(move |other| (one, other))) {
        let was_after =
            previous.carried.get(&later.name).map(|edges| edges.contains(&earlier.name));
        let is_new = was_after.is_none() && previous.carried.contains_key(&earlier.name);
        let is_ordered = match earlier.unit == later.unit && earlier.crossing != later.crossing {
            true => earlier.crossing < later.crossing,
            false => was_after.unwrap_or(is_new),
        };
        pairs.extend(is_ordered.then_some((&earlier.name, &later.name, is_new)));
    }
    let mut findings = Vec::new();
    for (earlier, later, is_new) in pairs {
        let graph: Graph =
            units.values().map(|unit| (unit.name.clone(), unit.depends_on.clone())).collect();
        let Some(unit) = units.get_mut(later) else { continue };
        if graph.chain(earlier, later).is_none() {
            let pos = unit.pos.clone();
            unit.depends_on.push(Dependency {
                unit: earlier.clone(),
                reason: Reason::Migration,
                pos,
            });
        } else if is_new {
            let message = format!(
                "a cluster that skips a release would run the migration `{later}` before the older `{earlier}`, which waits for it"
            );
            let hint = format!(
                "once every cluster has run `{earlier}`, retire it: take it out of the overlay"
            );
            let finding = Finding::error(Code::DependencyCycle, message).at(&unit.pos);
            findings.push(finding.in_unit(later).hint(hint));
        }
    }
    findings
}
