//! A program that stops running, with nothing in its place.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::kube::{among, pod_template, text};
use crate::upgrade::Upgrade;
use crate::workloads::program;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::WorkloadRemoved,
        summary: "A running workload is deleted, and no new one runs its program.",
        reason: "That may well be meant, so it is a note. But whatever relies on the program stops with it, so \
            the verdict is `review`. A workload that is only renamed is not reported.",
        fix: "Check that nothing needs it. Waive the finding only if the change should merge unattended.",
    },
    run: Run::Upgrade(run),
};

/// The program of its first container, if it runs for good.
fn running<'a>(workload: &Placed<'a>) -> Option<&'a str> {
    let runs = among("Deployment StatefulSet DaemonSet", workload.key.kind)
        && text(workload.node(), "spec.replicas") != "0";
    pod_template(workload.object)
        .filter(|_| runs)?
        .items_at(&["spec", "containers"])
        .first()
        .map(program)
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let started: FxHashSet<_> =
        upgrade.added.iter().filter_map(|new| running(&new.placed)).collect();
    let stopped = upgrade
        .pruned()
        .filter(|old| running(old).is_some_and(|program| !started.contains(program)));
    let finding = |old: &Placed| {
        old.finding(
            Code::WorkloadRemoved,
            Severity::Note,
            format!("{} is deleted, and nothing takes its place", old.id()),
        )
    };
    stopped.map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_renamed_workload_is_not_removed() {
        let old = deployment("a", "", "till:1");
        expect(
            RULE.between_yaml(&old, &deployment("b", "", "other:1")),
            &["note: Deployment/shop/a is deleted"],
        );
        expect(RULE.between_yaml(&old, &deployment("b", "", "mirror.example.com/till:2")), &[]);
    }
}
