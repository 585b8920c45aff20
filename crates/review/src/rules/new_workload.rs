//! A workload that the upgrade starts for the first time.
//!
//! It goes by the object's fate, so one that only moves between units is not new.

use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::kube::{containers, is_true, pod_template, text};
use crate::text::{list, quoted};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::NewWorkload,
        summary: "The release starts pods that it did not run before.",
        reason: "A bump can bring a workload that nobody asked for. It needs its images, room on a \
            node and perhaps a network that is not there yet, and its unit is not ready until it \
            runs. It is a note, or a warning when an existing unit gains one that runs on every node, \
            is privileged or uses the host's network.",
        fix: "Check that it is wanted, can be scheduled and has its images mirrored. If not, switch \
            it off in the chart's values or delete it with a patch.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let check = |new: &Placed| {
        let template = pod_template(new.object)?;
        if text(new.node(), "spec.replicas") == "0" {
            return None;
        }
        let is_privileged = containers(template)
            .filter_map(|container| container.get("securityContext"))
            .any(|context| is_true(context, "privileged"));
        let traits = [
            (new.key.kind == "DaemonSet", "on every node"),
            (is_privileged, "privileged"),
            (
                template.get("spec").is_some_and(|spec| is_true(spec, "hostNetwork")),
                "on the host's network",
            ),
        ];
        let traits = list(traits.iter().filter(|(has, _)| *has).map(|(_, words)| words), 3);
        let is_surprise = !traits.is_empty() && upgrade.before.unit(&new.unit.name).is_some();
        let mut images: Vec<_> =
            containers(template).map(|container| text(container, "image")).collect();
        images.sort_unstable();
        images.dedup();
        let message = format!("{} is new, and runs {} {traits}", new.id(), quoted(images, 2))
            .trim_end()
            .into();
        let severity = if is_surprise { Severity::Warning } else { Severity::Note };
        Some(
            new.finding(Code::NewWorkload, severity, message)
                .hint("check that it is wanted, and that it can be scheduled"),
        )
    };
    let created = upgrade.added.iter().filter(|new| new.fate == Fate::Create);
    created.filter_map(|new| check(&new.placed)).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_daemon_set_in_an_old_unit_is_a_warning() {
        let (till, agent) = (
            deployment("till", "", "till:1"),
            deployment("agent", "", "agent:1").replace("Deployment", "DaemonSet"),
        );
        expect(
            RULE.between_yaml("", &(till.clone() + &agent)),
            &["note: runs `till:1`", "warning: on every node"],
        );
        expect(
            RULE.between(&release(&till), &units(&[("moved", &till), ("new", &agent)])),
            &["note: agent"],
        );
        let mut failed = release("");
        failed.units[0].failed = true;
        expect(RULE.between(&failed, &release(&till)), &[]);
    }
}
