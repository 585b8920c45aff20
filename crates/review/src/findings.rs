//! Gathers a release's findings, applies its waivers, and puts them in the order of reports.
//!
//! This is the whole of a check of one release. A diff uses the same steps on both sides, to tell
//! new findings from standing ones.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, FieldPath, Finding, ObjectId, Release, Severity, Waiver};

use crate::index::Index;
use crate::rules;
use crate::text::count;
use crate::waiving::waive;

/// What came up while `release` was rendered, and what the one-release rules find in it. Waivers
/// are applied, and the gravest finding comes first.
pub fn check(release: &Release) -> Vec<Finding> {
    settle(release, unwaived(&Index::new(release)))
}

/// The findings of [`check`], before any waiver.
pub(crate) fn unwaived(index: &Index) -> Vec<Finding> {
    let mut findings = index.release.findings.clone();
    // A unit's artifact would hold another value after each cold build.
    let is_shipped = |finding: &&mut Finding| {
        finding.code == Code::NondeterministicRender && !index.release.plain
    };
    findings.iter_mut().filter(is_shipped).for_each(|finding| finding.severity = Severity::Error);
    let is_retyping = |finding: &&Finding| finding.code == Code::SubstitutionRetyped;
    let retyped: FxHashSet<_> =
        index.release.findings.iter().filter(is_retyping).map(place).collect();
    // The wrong type is the effect, and the substitution the cause.
    let is_effect = |finding: &Finding| {
        finding.code == Code::SchemaViolation && retyped.contains(&place(finding))
    };
    findings.extend(rules::of_release(index).into_iter().filter(|finding| !is_effect(finding)));
    rules::soften_chart_errors(index, &mut findings);
    findings
}

fn place(finding: &Finding) -> (&Option<String>, &Option<ObjectId>, &Option<FieldPath>) {
    (&finding.unit, &finding.object, &finding.field)
}

/// Applies the release's waivers to its one-release findings, and reports those that cover none.
pub(crate) fn settle(release: &Release, mut findings: Vec<Finding>) -> Vec<Finding> {
    let unused =
        waive(release, &mut findings).into_iter().filter(|waiver| !waiver.code.is_upgrade());
    findings.extend(unused.map(|waiver| unused_waiver(waiver, Severity::Warning)));
    finish(release, findings)
}

/// [`check`] without the rules.
pub fn render_findings(release: &Release) -> Vec<Finding> {
    let mut findings = release.findings.clone();
    waive(release, &mut findings);
    finish(release, findings)
}

fn finish(release: &Release, findings: Vec<Finding>) -> Vec<Finding> {
    release.guarded(one_for_each_variable(sorted(findings)))
}

/// Folds the places that one variable retypes in one unit into the first, which is the gravest.
fn one_for_each_variable(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut kept, mut firsts) = (Vec::<Finding>::new(), FxHashMap::default());
    for finding in findings {
        if finding.code == Code::SubstitutionRetyped {
            let cause = (finding.unit.clone(), finding.subject.clone(), finding.waived.clone());
            let (first, places) = firsts.entry(cause).or_insert((kept.len(), 0));
            if *first < kept.len() {
                *places += 1;
                continue;
            }
        }
        kept.push(finding);
    }
    for (first, more) in firsts.into_values().filter(|(_, more)| *more > 0) {
        kept[first].message += &format!("; likewise in {}", count(more, "more field"));
    }
    kept
}

pub(crate) fn unused_waiver(waiver: &Waiver, severity: Severity) -> Finding {
    let object = waiver.object.as_ref().map(|object| format!(" on `{object}`")).unwrap_or_default();
    let message = format!("the waiver for `{}`{object} covers no finding", waiver.code);
    let mut finding = Finding::new(Code::UnusedWaiver, severity, message)
        .about(format_args!(
            "{}{object} {}",
            waiver.code,
            waiver.field.as_deref().unwrap_or_default()
        ))
        .at(&waiver.pos)
        .hint("remove it, or move it to the overlay that needs it");
    finding.unit = waiver.unit.clone();
    finding
}

/// Without repeats. Findings of one weight, code and unit keep the order that they came in.
pub fn sorted(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = FxHashSet::default();
    findings.retain(|finding| seen.insert(finding.clone()));
    findings.sort_by_cached_key(|finding| {
        (finding.waived.is_some(), Reverse(finding.severity), finding.code, finding.unit.clone())
    });
    findings
}
