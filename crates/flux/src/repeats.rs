//! Marks what one cause does to many units of a repository, so that a report says it once.
//!
//! A chart that is out of reach, a ConfigMap that only the cluster has and a patch that a parent
//! hands down each give a finding in every unit that they touch. Waivers, baselines and the
//! comparison of two sides go by unit, so each unit keeps its finding.

use std::collections::HashSet;

use unitsmith_model::{Code, Digest, Finding, Severity};

/// Gives the findings that one edit would mend the same cause, whichever units they are in.
pub fn mark_repeats(findings: &mut Vec<Finding>) {
    for finding in findings.iter_mut() {
        if let Some(cause) = cause(finding) {
            (finding.cause, finding.spans_units) = (Some(Digest::of(cause).short()), true);
        }
    }
    // In a diff, a source that is out of reach is so for the old side too, which has no line to open.
    let failure = |finding: &Finding| {
        let is_shared = finding.code == Code::BuildFailed && finding.spans_units;
        is_shared.then(|| (finding.unit.clone(), finding.cause.clone()))
    };
    let placed = findings.iter().filter(|finding| !finding.pos.is_upstream());
    let placed: HashSet<_> = placed.filter_map(failure).collect();
    findings.retain(|finding| {
        !finding.pos.is_upstream() || failure(finding).is_none_or(|own| !placed.contains(&own))
    });
}

fn cause(finding: &Finding) -> Option<String> {
    let (subject, is_warning) = (finding.subject.as_ref(), finding.severity == Severity::Warning);
    match finding.code {
        Code::BuildFailed | Code::UnknownValue | Code::MissingDependency => subject.cloned(),
        Code::FloatingImage | Code::UnresolvedVariable if is_warning => subject.cloned(),
        // Equal copies come from one unit whose path takes in the folders of others.
        Code::DuplicateObject if is_warning && finding.obstacle.is_none() => subject.cloned(),
        Code::DuplicateObject if is_warning => Some(format!("{:?} {}", finding.unit, subject?)),
        Code::UnmatchedPatch | Code::UnmatchedImage | Code::UnusedValue
            if finding.cause.is_none() =>
        {
            Some(format!("{} {}", finding.pos, finding.message))
        }
        _ => None,
    }
}
