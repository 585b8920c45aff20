//! A flag that the user pins, and that upstream has stopped passing.

use unitsmith_model::kube::flags;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::{containers, pod_template, text};
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RemovedFlag,
        summary: "Your patch passes a flag that upstream passed before, and no longer does.",
        reason: "Upstream most often stops passing a flag because the program has dropped it, and a \
            program that is given an unknown flag exits. Your patch keeps the flag, so the built \
            objects show no change. A flag that upstream never passed is not reported. Both sides \
            must be built from their sources: an artifact does not say what was patched.",
        fix: "Look the flag up in the release notes, and remove or rename it in your patch.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.kept.iter().flat_map(left_behind).collect()
}

fn left_behind(pair: &Pair) -> Vec<Finding> {
    let [olds, news] = [pair.old, pair.new].map(|side| &side.object.marks().base_flags);
    let mut findings = Vec::new();
    for container in pod_template(pair.new.object).into_iter().flat_map(containers) {
        let name = text(container, "name");
        let Some((old_base, new_base)) = olds.get(name).zip(news.get(name)) else { continue };
        for (flag, word) in flags(container) {
            if old_base.contains(flag) && !new_base.contains(flag) {
                let message = format!(
                    "`{name}` of {} is still given `--{flag}`, which upstream has stopped passing",
                    pair.new.id()
                );
                let finding =
                    pair.new.finding_on(word, Code::RemovedFlag, Severity::Warning, message);
                findings.push(
                    finding.about(flag).hint("check that the new version still has the flag"),
                );
            }
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_a_flag_that_upstream_had_can_be_left_behind() {
        let side = |base: &[&str]| {
            let mut side = release(&pods("", "args: [--port=1, --own]"));
            let base = base.iter().map(ToString::to_string).collect();
            side.units[0].objects[0].marks_mut().base_flags.insert("main".into(), base);
            side
        };
        expect(RULE.between(&side(&["port"]), &side(&["listen"])), &["warning: `--port`"]);
        expect(RULE.between(&side(&["port", "other"]), &side(&["port"])), &[]);
        expect(RULE.between(&release(&pods("", "args: [--port=1]")), &side(&[])), &[]);
    }
}
