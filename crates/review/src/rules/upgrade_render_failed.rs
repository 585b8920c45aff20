//! A chart that renders as an install, and fails as the upgrade that Flux will run.

use unitsmith_model::{Code, Finding, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::UpgradeRenderFailed,
        summary: "A chart renders as an install, but fails as an upgrade of the running release.",
        reason: "Helm renders an upgrade with `.Release.IsUpgrade` set, and `lookup` then finds what \
            the release has made. The HelmRelease stays on its old version, and is never ready. If \
            the old chart fails alike after a `lookup` that only the cluster can answer, it is a note.",
        fix: "Do what the chart's message asks. If it looks for an object that the cluster has and \
            a Flux repository lacks, give a copy with `--assume FILE`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let finding = |unit: &Unit| {
        let mut finding = unit.upgrade_failure.clone()?.in_unit(&unit.name);
        finding.code = Code::UpgradeRenderFailed;
        finding.message = format!("the chart fails as an upgrade: {}", finding.message);
        Some(if finding.pos.file().is_some() { finding } else { finding.at(&unit.pos) })
    };
    upgrade.after.release.units.iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use unitsmith_model::Error;

    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_the_new_sides_failure_is_reported() {
        let (fine, mut failing) = (release(""), release(""));
        failing.units[0].upgrade_failure = Some(Error::input("install afresh").into_finding());
        expect(RULE.between(&fine, &failing), &["error: fails as an upgrade: install afresh"]);
        expect(RULE.between(&failing, &fine), &[]);
    }
}
