//! What should happen to a change: it merges by itself, a person decides, or it must not merge.
//!
//! A change without findings is not always routine. Whatever could not be rendered is a gap,
//! and any gap calls for a person.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Release};

use crate::rules::expanded;
use crate::text::{list, quoted};

/// Ordered by how much attention it asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// All was rendered and is known, and there is nothing for a person to decide.
    Routine,
    /// There is a warning, or something that could not be looked at.
    Review,
    /// A finding fails the run.
    Blocked,
}

impl Verdict {
    /// With `strict`, a warning blocks. `gaps` are what the reviews could not look at.
    pub fn of<'a>(
        findings: impl IntoIterator<Item = &'a Finding>,
        gaps: &[String],
        strict: bool,
    ) -> Self {
        let of_finding = |finding: &Finding| match needs_decision(finding) {
            _ if finding.blocks(strict) => Self::Blocked,
            true => Self::Review,
            false => Self::Routine,
        };
        let least = if gaps.is_empty() { Self::Routine } else { Self::Review };
        findings.into_iter().map(of_finding).fold(least, Self::max)
    }

    /// As JSON spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Routine => "routine",
            Self::Review => "review",
            Self::Blocked => "blocked",
        }
    }
}

/// A person must look at it: an error or a warning, or the note that machines are replaced or a
/// workload goes, which is no mistake and still nothing to set off unattended.
pub fn needs_decision(finding: &Finding) -> bool {
    finding.blocks(true)
        || finding.waived.is_none()
            && matches!(finding.code, Code::NodeRollout | Code::WorkloadRemoved)
}

/// A sentence for each kind of thing in `releases` that was not rendered, or is not known. A waiver
/// closes no gap: it accepts a finding, and says nothing of what could not be seen.
pub(crate) fn gaps(releases: &[&Release]) -> Vec<String> {
    let all = || releases.iter().flat_map(|release| &release.units);
    // What is unknown of a unit that the change does not reach is the same on both sides.
    let units = || all().filter(|unit| !unit.is_untouched);
    let untouched: FxHashSet<_> =
        all().filter(|unit| unit.is_untouched).map(|unit| &unit.name).collect();
    let expanded: FxHashSet<_> = releases.iter().flat_map(|release| expanded(release)).collect();
    let objects = || units().flat_map(|unit| &unit.objects);
    let findings = releases.iter().flat_map(|release| &release.findings);
    let failed = distinct(units().filter(|unit| unit.failed).map(|unit| &unit.name));
    let sets = objects()
        .filter(|object| object.id().kind == "ResourceSet" && !expanded.contains(object.id()));
    let sets = distinct(sets.map(|set| set.id()));
    let values = distinct(units().flat_map(|unit| &unit.missing_values));
    let variables = distinct(objects().flat_map(|object| &object.marks().unknown));
    let mut subjects = FxHashSet::default();
    let unknown = findings.filter(|finding| {
        finding.code == Code::UnknownValue
            && finding.unit.as_ref().is_none_or(|unit| !untouched.contains(unit))
            && finding.subject.as_ref().is_none_or(|subject| subjects.insert(subject))
    });
    let unknown = distinct(unknown.filter_map(|finding| finding.message.lines().next()));
    let unsure =
        distinct(units().filter(|unit| unit.upgrade_failure.is_some()).map(|unit| &unit.name));
    let gaps = [
        (!unsure.is_empty()).then(|| format!("not rendered as an upgrade: {}", quoted(unsure, 3))),
        (!failed.is_empty()).then(|| format!("not rendered: {}", quoted(failed, 3))),
        (!sets.is_empty()).then(|| format!("not expanded: {}", list(sets, 3))),
        (!values.is_empty()).then(|| format!("rendered without {}", list(values, 3))),
        (!variables.is_empty())
            .then(|| format!("only the cluster has a value for {}", quoted(variables, 3))),
    ];
    gaps.into_iter().flatten().chain(unknown.into_iter().map(String::from)).collect()
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(items))
}
