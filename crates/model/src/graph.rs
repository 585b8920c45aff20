//! The order among units: which waits for which, in which waves they start, and cycles.
//!
//! The graph knows units only by name, so both a plan and a rendered release can use it. Every
//! result is sorted, and does not depend on the order in which units were given.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use unitsmith_yaml::Pos;

use crate::{Code, Finding, Release, Unit};

/// A unit that must be ready before another starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dependency {
    /// The name of the unit that is waited for.
    pub unit: String,
    /// Why it is waited for.
    pub reason: Reason,
    /// Where the dependency is declared, or else where the waiting unit is.
    pub pos: Pos,
}

/// Why one unit waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// It is listed under `dependsOn`.
    Declared,
    /// It has a `when`, which holds.
    Conditional,
    /// The other unit is a migration that guards this one, or that is older than it.
    Migration,
    /// The other unit applies this one's Kustomization or HelmRelease.
    Parent,
}

/// Which unit waits for which. A dependency on a unit that is not in the graph is left out.
#[derive(Debug, Clone)]
pub struct Graph(BTreeMap<String, Vec<Dependency>>);

impl FromIterator<(String, Vec<Dependency>)> for Graph {
    fn from_iter<I: IntoIterator<Item = (String, Vec<Dependency>)>>(units: I) -> Self {
        let mut units: BTreeMap<_, _> = units.into_iter().collect();
        let names: BTreeSet<_> = units.keys().cloned().collect();
        for edges in units.values_mut() {
            edges.retain(|edge| names.contains(&edge.unit));
            edges.sort_by(|a, b| a.unit.cmp(&b.unit));
            edges.dedup_by(|a, b| a.unit == b.unit);
        }
        Self(units)
    }
}

impl From<&Release> for Graph {
    fn from(release: &Release) -> Self {
        let edges = |unit: &Unit| {
            let edge = |name: &String| Dependency {
                unit: name.clone(),
                reason: match &unit.parent {
                    Some(parent) if parent.unit == *name => Reason::Parent,
                    _ => Reason::Declared,
                },
                pos: unit.pos.clone(),
            };
            (unit.name.clone(), unit.depends_on.iter().map(edge).collect())
        };
        release.units.iter().map(edges).collect()
    }
}

impl Graph {
    /// Sorted by name.
    pub fn dependencies(&self, unit: &str) -> &[Dependency] {
        self.0.get(unit).map_or(&[], Vec::as_slice)
    }

    /// Groups of units that can start together, each sorted by name. Units that a cycle holds
    /// back form the last.
    pub fn waves(&self) -> Vec<Vec<&str>> {
        let (mut waves, stuck) = self.topological_sort();
        waves.extend((!stuck.is_empty()).then(|| stuck.into_iter().collect()));
        waves
    }

    /// Kahn's algorithm: the waves, and the units that are in a cycle or wait for one.
    fn topological_sort(&self) -> (Vec<Vec<&str>>, BTreeSet<&str>) {
        let mut waiting: BTreeMap<_, _> =
            self.0.iter().map(|(unit, edges)| (unit.as_str(), edges.len())).collect();
        let mut dependents = BTreeMap::<&str, Vec<&str>>::new();
        for (unit, edges) in &self.0 {
            edges.iter().for_each(|edge| dependents.entry(&edge.unit).or_default().push(unit));
        }
        let mut waves = Vec::new();
        let mut wave: Vec<_> =
            waiting.iter().filter(|(_, count)| **count == 0).map(|(unit, _)| *unit).collect();
        while !wave.is_empty() {
            let mut next = Vec::new();
            for unit in wave.iter().filter_map(|unit| dependents.get(unit)).flatten() {
                let count = waiting.entry(unit).or_default();
                *count -= 1;
                next.extend((*count == 0).then_some(*unit));
            }
            next.sort_unstable();
            waves.push(std::mem::replace(&mut wave, next));
        }
        (waves, waiting.into_iter().filter(|(_, count)| *count > 0).map(|(unit, _)| unit).collect())
    }

    /// The shortest chain by which `unit` waits for `other`.
    pub fn chain(&self, unit: &str, other: &str) -> Option<Vec<&Dependency>> {
        let mut reached = BTreeMap::<&str, (&str, &Dependency)>::new();
        let mut pending = VecDeque::from([unit]);
        while !reached.contains_key(other) {
            let from = pending.pop_front()?;
            for edge in self.dependencies(from) {
                reached.entry(&edge.unit).or_insert_with(|| {
                    pending.push_back(&edge.unit);
                    (from, edge)
                });
            }
        }
        let back = std::iter::successors(reached.get(other), |(from, _)| {
            reached.get(from).filter(|_| *from != unit)
        });
        let mut chain: Vec<_> = back.map(|(_, edge)| *edge).collect();
        chain.reverse();
        Some(chain)
    }

    /// A `dependency-cycle` for each cycle, with its path.
    pub fn cycles(&self) -> Vec<Finding> {
        let (stuck, mut seen, mut findings) =
            (self.topological_sort().1, BTreeSet::new(), Vec::new());
        for &start in &stuck {
            // Each stuck unit waits for another, so this walk ends in a cycle, or in an earlier walk.
            let mut walk = Vec::new();
            let mut unit = start;
            while seen.insert(unit) {
                let Some(edge) =
                    self.dependencies(unit).iter().find(|edge| stuck.contains(edge.unit.as_str()))
                else {
                    break;
                };
                walk.push((unit, edge));
                unit = &edge.unit;
            }
            let Some(first) = walk.iter().position(|(from, _)| *from == unit) else { continue };
            let path: Vec<_> = walk[first..].iter().map(|(from, _)| *from).chain([unit]).collect();
            let finding = Finding::error(
                Code::DependencyCycle,
                format!("units wait for each other: {}", path.join(" -> ")),
            );
            let hint =
                "remove one of these dependencies, or move what both need into a unit of its own";
            findings.push(
                finding.in_unit(unit).at(&walk[first].1.pos).about(path.join(" ")).hint(hint),
            );
        }
        findings
    }
}
