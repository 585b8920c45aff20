//! Groups findings by their cause, so that a reviewer has each thing to decide once.
//!
//! Rules report every place by itself, and waivers, baselines and code hosts match places. Only
//! after those have had their say does a report fold what is left.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding, Severity};

use crate::text::{count, list, quoted};

/// A summary names this many other units.
const MOST_UNITS: usize = 5;

/// Findings that have one cause. They share their code, severity and waiver, and their unit unless
/// they [span units](Finding::spans_units).
#[derive(Debug, Clone)]
pub struct Cause<'a> {
    /// The one that speaks for all.
    pub first: &'a Finding,
    /// The other places that the cause reaches.
    pub likewise: Vec<&'a Finding>,
}

impl<'a> Cause<'a> {
    /// Each of its findings.
    pub fn all(&self) -> impl Iterator<Item = &'a Finding> {
        [self.first].into_iter().chain(self.likewise.iter().copied())
    }

    /// The units that it reaches besides that of the first finding.
    pub fn other_units(&self) -> Vec<&'a String> {
        let others = self.likewise.iter().filter(|other| other.unit != self.first.unit);
        Vec::from_iter(BTreeSet::from_iter(others.flat_map(|other| &other.unit)))
    }

    /// The first finding, with a message that also names the other places.
    pub fn summary(&self) -> Finding {
        let mut summary = self.first.clone();
        if self.likewise.is_empty() {
            return summary;
        }
        let place = |other: &&Finding| {
            let own = self.first.object.as_ref();
            let name =
                other.object.as_ref().filter(|object| Some(*object) != own).map(|object| match own
                    .is_some_and(|own| own.kind == object.kind && own.name != object.name)
                {
                    true => object.name.clone(),
                    false => object.to_string(),
                });
            let field = other
                .field
                .as_ref()
                .filter(|_| name.is_none() || last_key(other) != last_key(self.first));
            match (field, name) {
                (Some(field), Some(name)) => Some(format!("`{field}` of {name}")),
                (Some(field), None) => Some(format!("`{field}`")),
                (None, name) => name,
            }
        };
        let mut seen = FxHashSet::default();
        let others = list(
            self.likewise.iter().filter_map(place).filter(|place| seen.insert(place.clone())),
            2,
        );
        let others = match self.other_units() {
            units if !units.is_empty() => format!("in {}", quoted(units, MOST_UNITS)),
            _ if others.is_empty() => count(self.likewise.len(), "more place"),
            _ => others,
        };
        let end = summary.message.find('\n').unwrap_or(summary.message.len());
        summary.message.insert_str(end, &format!("; likewise {others}"));
        summary
    }
}

/// The causes of `findings`, in the order of their first findings.
pub fn causes<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Cause<'a>> {
    let (mut causes, mut places) = (Vec::<Cause>::new(), FxHashMap::default());
    for finding in findings {
        let unit = finding.unit.as_ref().filter(|_| !finding.spans_units);
        let key = (finding.code, finding.severity, unit, &finding.waived, grouping_key(finding));
        let at = *places.entry(key).or_insert(causes.len());
        match causes.get_mut(at) {
            Some(cause) => cause.likewise.push(finding),
            None => causes.push(Cause { first: finding, likewise: Vec::new() }),
        }
    }
    causes
}

fn last_key(finding: &Finding) -> String {
    let tail = finding.field.as_ref().and_then(|field| field.tails().last());
    tail.map(|tail| tail.to_string()).unwrap_or_default()
}

/// What a finding says, less the place of which it says it.
fn grouping_key(finding: &Finding) -> String {
    let Finding { message, hint, pos, .. } = finding;
    let object = finding.object.as_ref().filter(|_| finding.code != Code::BuildFailed);
    let (None, Some(object)) = (&finding.cause, object) else {
        return finding.cause.clone().unwrap_or_else(|| format!("{pos} {message}"));
    };
    let mut wording = message.replace(&object.to_string(), "");
    if let Some(field) = &finding.field {
        wording = wording.replace(&field.to_string(), &last_key(finding));
    }
    format!("{wording} {hint:?}")
}

/// "2 errors, 1 note, 1 waived", or "no findings". A cause counts once.
pub fn tally<'a>(causes: impl IntoIterator<Item = Cause<'a>>) -> String {
    let firsts = causes.into_iter().map(|cause| cause.first);
    let (waived, open): (Vec<_>, Vec<_>) = firsts.partition(|finding| finding.waived.is_some());
    let mut parts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        match open.iter().filter(|finding| finding.severity == severity).count() {
            0 => {}
            number => parts.push(count(number, severity.as_str())),
        }
    }
    if !waived.is_empty() {
        parts.push(format!("{} waived", waived.len()));
    }
    if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn an_object_of_another_kind_is_named_in_full() {
        let typo = deployment("a", "", "a:1").replace("name: main", "name: main, comand: a");
        let yaml = [typo.replace("Deployment", "DaemonSet"), typo];
        let findings = crate::check(&release(&yaml.concat()));
        let summaries = causes(&findings).iter().map(Cause::summary).collect();
        expect(summaries, &["error: likewise Deployment/shop/a"]);
    }

    #[test]
    fn one_mistake_in_many_objects_is_one_cause_and_two_mistakes_are_two() {
        let typo = |name: &str, key: &str| {
            deployment(name, "", "a:1").replace("name: main", &format!("name: {name}, {key}: a"))
        };
        let yaml =
            [typo("a", "comand"), typo("b", "comand"), typo("c", "comand"), typo("d", "imag")];
        let findings = crate::check(&release(&yaml.concat()));
        let causes = causes(&findings);
        let summaries = causes.iter().map(Cause::summary).collect();
        expect(summaries, &["error: is an unknown field; likewise b and c", "error: imag"]);
        assert_eq!(tally(causes), "2 errors");
    }
}
