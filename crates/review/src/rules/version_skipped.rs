//! An upgrade that leaves out a version at which upstream wants it to stop.
//!
//! The steps of components come from the `upstream` crate. The control planes that Cluster API
//! manages are judged here, since a ClusterClass may take the steps by itself.

use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::components;
use crate::index::Findings;
use crate::machines::{MachineRole, chains_upgrades, class_of};
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::VersionSkipped,
        summary: "An upgrade goes further in one step than upstream allows.",
        reason: "Kubernetes and Rancher go up one minor at a time, and Cluster API at most three. Some \
            components have versions at which an upgrade must stop. A topology may go further if its \
            ClusterClass lists the versions on the way, or has an extension that plans the upgrade. It \
            is a warning where upstream only advises the steps, and for a topology whose class is not \
            in the release.",
        fix: "Take the steps that `unitsmith plan` prints, and let each reach the cluster.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = components::jumps(upgrade.before.release, upgrade.after.release);
    findings.retain(|finding| finding.code == Code::VersionSkipped);
    findings.extend(upgrade.updated().filter_map(|pair| control_plane(upgrade, pair)));
    findings
}

/// Workers may skip a minor, since each machine is new.
fn control_plane<'a>(upgrade: &Upgrade<'a>, pair: &Pair<'a>) -> Option<Finding> {
    let part = MachineRole::of(pair.new.key).filter(|part| *part != MachineRole::Workers)?;
    let ((_, was), (path, now)) = part.version(&pair.was).zip(part.version(pair.new.node()))?;
    now.minor().checked_sub(was.minor()).filter(|minors| *minors > 1)?;
    let (severity, unless) = match class_of(&upgrade.after, &pair.new) {
        Some(class) if chains_upgrades(class.node()) => return None,
        None if part == MachineRole::Cluster && has_chains(pair) => {
            (Severity::Warning, ", unless its ClusterClass chains upgrades")
        }
        _ => (Severity::Error, ""),
    };
    let message = format!(
        "{} goes from {was} to {now}, which skips a minor of Kubernetes{unless}",
        pair.new.id()
    );
    let finding = pair.new.finding_at(path, Code::VersionSkipped, severity, message);
    Some(finding.hint("upgrade one minor at a time"))
}

/// Chained upgrades came with Cluster API v1.12, whose users write v1beta2.
fn has_chains(pair: &Pair) -> bool {
    !pair.new.object.api_version().ends_with("/v1beta1")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::components::samples::running;
    use crate::machines::samples::*;
    use crate::testing::*;

    #[test]
    fn each_component_has_its_own_stride() {
        let step = |image: &str, was: &str, now: &str| {
            let [was, now] = [was, now].map(|tag| running("", &[&format!("{image}:{tag}")]));
            RULE.between(&was, &now)
        };
        expect(step("cluster-api-controller", "v1.7.9", "v1.10.0"), &[]);
        expect(step("cluster-api-controller", "v1.7.9", "v1.11.0"), &["error: at most 3 minors"]);
        expect(step("rancher/rancher", "v2.7.9", "v2.9.1"), &["error: only one minor"]);
        expect(step("cert-manager-controller", "v1.16.1", "v1.19.4"), &["warning: should go"]);
        expect(
            step("cluster-api-provider-rke2-bootstrap", "v0.2.7", "v0.22.0"),
            &["error: has to stop"],
        );
        expect(step("cluster-api-provider-rke2-bootstrap", "v0.6.0", "v0.25.0"), &[]);
        expect(step("shop", "v1.0.0", "v1.9.0"), &[]);
        expect(
            RULE.between(&running("v1.30.5", &[]), &running("v1.32.0", &[])),
            &["error: Kubernetes goes"],
        );
    }

    #[test]
    fn only_a_class_that_chains_upgrades_lets_a_topology_skip() {
        let jump = |class: String| {
            let before = class + &topology("v1beta2");
            RULE.between_yaml(&before, &before.replace("version: v1.32.1", "version: v1.34.0"))
        };
        expect(jump(class("v1beta2", "standard", "")), &["error: skips a minor"]);
        expect(
            jump(class("v1beta2", "standard", "kubernetesVersions: [v1.32.1, v1.33.0, v1.34.0],")),
            &[],
        );
        expect(
            jump(class(
                "v1beta2",
                "standard",
                "upgrade: {external: {generateUpgradePlanExtension: a}},",
            )),
            &[],
        );
        expect(jump(String::new()), &["warning: unless"]);
        let moved =
            |object: String| RULE.between_yaml(&object, &object.replace("v1.30.1", "v1.32.1"));
        expect(
            moved(control_plane("RKE2ControlPlane", "version: v1.30.1+rke2r1")),
            &["error: skips a minor"],
        );
        expect(moved(workers("", "version: v1.30.1")), &[]);
    }
}
