use unitsmith_model::{Code, Finding, Severity, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::upgrade::Upgrade;

/// Most of these findings come up while a repository is read.
pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::UnknownValue,
        summary: "Part of a Flux repository cannot be known from its files.",
        reason: "A value that SOPS encrypts, or that only the cluster has, stays as a `${NAME}` \
            placeholder, which no rule judges. A unit that is suspended or skipped is not rendered, \
            and none of its objects is shown as added or deleted. It is a note, and a warning \
            for a unit that is resumed.",
        fix: "Give a value with `--var NAME=VALUE`, or whole objects with `--assume FILE`.",
    },
    run: Run::Both(resource_sets, resumed),
};

fn resource_sets(index: &Index) -> Vec<Finding> {
    let is_set = |placed: &&Placed| {
        placed.object.is("fluxcd.controlplane.io", "ResourceSet") && !index.release.plain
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
