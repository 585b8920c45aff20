//! One object that the release has twice.
//!
//! Copies are found by the key that they have in the cluster, so two that differ only in the
//! namespace of a cluster-scoped kind are the same object.

use unitsmith_model::{Code, Finding, Obstacle, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::is_placeholder;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DuplicateObject,
        summary: "The same object is in the release twice.",
        reason: "Two units that apply one object overwrite each other at every reconciliation, and \
            either can prune it. It is a warning if the copies are equal and in different units, and in \
            a Flux repository also if they differ, unless the change that is reviewed brings that. A \
            copy that is only created, by `ssa: IfNotPresent` or from a chart's `crds/`, does not count.",
        fix: "Keep the object in one unit, and let the other depend on that unit. Delete an \
            upstream copy with a `$patch: delete` patch.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let counts = |placed: &&Placed| {
        !placed.key.name.is_empty()
            && !is_placeholder(placed.key.name)
            && !is_placeholder(placed.key.namespace)
            && !placed.is_only_created()
    };
    let check = |placed: &Placed| {
        let first = index.get(placed.key).iter().find(counts)?;
        if std::ptr::eq(first.object, placed.object) {
            return None;
        }
        let (id, unit, other) = (placed.id(), &placed.unit.name, &first.unit.name);
        let (severity, message) = if unit == other {
            (
                Severity::Error,
                format!("{id} is defined twice; the first is at {}", first.object.pos()),
            )
        } else if first.node() == placed.node() {
            (Severity::Warning, format!("{id} is in both `{other}` and `{unit}`"))
        } else {
            (
                Severity::Error,
                format!("{id} is in both `{other}` and `{unit}`, with different content"),
            )
        };
        let mut finding = placed.finding(Code::DuplicateObject, severity, message).about(other);
        // Two owners overwrite each other, and the cluster runs on.
        if severity == Severity::Error && unit != other && placed.unit.parent.is_some() {
            (finding.severity, finding.obstacle) = (Severity::Warning, Some(Obstacle::Tolerated));
        }
        Some(finding.hint("keep one copy"))
    };
    index.all.iter().filter(counts).filter_map(check).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn weighs_copies_by_whether_they_agree() {
        let config = |body| object("v1", "ConfigMap", "shop/a", body);
        let (one, two) = (config("data: {a: b}"), config("data: {a: c}"));
        expect(RULE.on(&units(&[("a", &one), ("b", &one)])), &["warning: both `a` and `b`"]);
        expect(RULE.on(&units(&[("a", &one), ("b", &two)])), &["error: different content"]);
        expect(
            RULE.on(&units(&[("a", &one), ("b", &with_flux_setting(&two, "ssa: IfNotPresent"))])),
            &[],
        );
        expect(RULE.on_yaml(&one.repeat(2)), &["error: defined twice"]);
    }

    #[test]
    fn a_namespace_does_not_tell_cluster_scoped_objects_apart() {
        let role = |name| object("rbac.authorization.k8s.io/v1", "ClusterRole", name, "");
        expect(RULE.on(&units(&[("a", &role("x/r")), ("b", &role("y/r"))])), &["error: both"]);
    }
}
