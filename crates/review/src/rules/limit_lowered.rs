//! A limit of memory or ephemeral storage that falls.
//!
//! Limits are compared as quantities, for each container and for the pod as a whole. A limit that
//! is new is not reported, since there is no old one to compare it with.

use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::quantity;
use crate::upgrade::Upgrade;
use crate::workloads::Rollout;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::LimitLowered,
        summary: "A container may use less memory or disk than before.",
        reason: "What ran within the old limit is killed or evicted at the new one. It is reported when the \
            limit of memory or of ephemeral storage falls by more than a tenth. A lower limit of CPU only \
            slows the container.",
        fix: "Check what the container uses in your largest cluster, and keep the old limit if it needs that.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rollout in Rollout::all(upgrade) {
        // A pod's own `resources` have the form of a container's.
        let whole = rollout.old.get("spec").zip(rollout.new.get("spec"));
        for (old, new) in rollout.containers().chain(whole) {
            let finding = |resource| {
                let [was, now] = [old, new].map(|side| side.at(&["resources", "limits", resource]));
                let (was, now, placed) = (was?, now?, rollout.pair.new);
                let message = format!(
                    "the {resource} limit of {} in {} falls from {} to {}",
                    new.str_at(&["name"]).map_or("each pod".into(), |name| format!("`{name}`")),
                    placed.id(),
                    was.text()?,
                    now.text()?
                );
                // A limit of zero is none.
                let falls = (f64::MIN_POSITIVE..0.9 * quantity(was)?).contains(&quantity(now)?);
                let finding =
                    placed.finding_on(now, Code::LimitLowered, Severity::Warning, message);
                falls.then_some(finding.caused_by(format!("{resource} {}", now.text()?)))
            };
            findings.extend(["memory", "ephemeral-storage"].into_iter().filter_map(finding));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_a_clear_fall_is_reported() {
        let side = |limit: &str| {
            pods("", &format!("resources: {{limits: {{memory: {limit}, cpu: {limit}}}}}"))
        };
        expect(RULE.between_yaml(&side("1Gi"), &side("512Mi")), &["warning: from 1Gi to 512Mi"]);
        for same in ["1024Mi", "1G", "2Gi", "0"] {
            expect(RULE.between_yaml(&side("1Gi"), &side(same)), &[]);
        }
    }
}
