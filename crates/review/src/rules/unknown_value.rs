//! What cannot be known from the files, such as the objects of a ResourceSet that is not expanded.
//!
//! This module also lowers other rules' errors in a chart's output, where what is unknown may be
//! their cause.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Object, ObjectId, Obstacle, Release, Severity, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::upgrade::Upgrade;

/// Most of these findings come up while a repository is read.
pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::UnknownValue,
        summary: "Something cannot be known from the files.",
        reason: "A value that SOPS encrypts, or that only the cluster has, stays as a `${NAME}` \
            placeholder, which no rule judges. A unit that is suspended or skipped is not rendered, \
            and none of its objects is shown as added or deleted. The same goes for what a ResourceSet \
            makes from a live service's inputs, and for a chart that fails without its unknown values. \
            It is a note. It is a warning for a change that cannot be compared: a unit is resumed or \
            repaired, a chart stops rendering, or such a ResourceSet changes. So it is for a \
            version that is newer than the version rules.",
        fix: "Give a value with `--var NAME=VALUE`, whole objects with `--assume FILE`, or a \
            provider's inputs with `--inputs PROVIDER=FILE`. State the rules of a newer version \
            under `upstream` in its unit.",
    },
    run: Run::Both(resource_sets, resumed),
};

/// Lowers the errors in what a Flux repository's chart prints that its cluster may never meet.
pub(crate) fn soften_chart_errors(index: &Index, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        let unit = finding.unit.as_deref().and_then(|name| index.unit(name));
        let Some((unit, release)) =
            unit.and_then(|unit| Some((unit, unit.applier.helm_release()?)))
        else {
            continue;
        };
        let is_of_output =
            matches!(finding.code, Code::EmptyValue | Code::EmptyOutput | Code::SchemaViolation);
        let is_custom = |id: &ObjectId| id.group.contains('.') && !id.group.ends_with(".k8s.io");
        if is_of_output && !unit.missing_values.is_empty() {
            finding.severity = Severity::Warning;
            finding.message += ", unless the values that are unknown change that";
        } else if is_of_output
            && unit.parent.is_some()
            && !release.server_side
            && finding.object.as_ref().is_some_and(is_custom)
        {
            // A release that Helm 3 has installed is applied from the client, and the API server then
            // drops the fields that a CRD lacks.
            (finding.severity, finding.obstacle) = (Severity::Warning, Some(Obstacle::Tolerated));
        }
    }
}

fn is_resource_set(object: &Object) -> bool {
    object.is("fluxcd.controlplane.io", "ResourceSet")
}

/// The objects that a unit stands for.
pub(crate) fn expanded(release: &Release) -> FxHashSet<&ObjectId> {
    release.units.iter().filter_map(|unit| Some(&unit.parent.as_ref()?.object)).collect()
}

/// Those of a workspace, and those that go to another cluster.
fn resource_sets(index: &Index) -> Vec<Finding> {
    let expanded = expanded(index.release);
    let is_set = |placed: &&Placed| {
        is_resource_set(placed.object) && !index.release.plain && !expanded.contains(placed.id())
    };
    let finding = |set: &Placed| {
        let message = format!("{} is not expanded, so its objects are unknown", set.id());
        set.finding(Code::UnknownValue, Severity::Note, message)
    };
    index.all.iter().filter(is_set).map(finding).collect()
}

fn resumed(upgrade: &Upgrade) -> Vec<Finding> {
    let resumed = upgrade
        .units()
        .filter(|(old, new)| old.failed && old.applier.is_suspended() && !new.failed);
    let finding = |(_, new): (_, &Unit)| {
        let message = format!("`{}` is resumed; what it changes now cannot be compared", new.name);
        let finding = Finding::warning(Code::UnknownValue, message).in_unit(&new.name).at(&new.pos);
        finding.hint("compare with the revision before it was suspended")
    };
    resumed.map(finding).collect()
}
