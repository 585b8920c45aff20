//! A workload that relies on the `master` label or taint, which kubeadm has replaced.
//!
//! Either side can bring this about: a change of the pods, or of the Kubernetes version alone.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::kube::{among, text};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::NodeLabelRemoved,
        summary: "A workload needs a label or a taint of nodes that Kubernetes has replaced.",
        reason: "From 1.24, kubeadm takes `node-role.kubernetes.io/master` off its control plane nodes, and \
            taints them with `node-role.kubernetes.io/control-plane`. The next pod that selects on the old \
            label, or is bound for those nodes and tolerates only the old taint, stays pending. It goes by \
            the Kubernetes version, and is not reported for RKE2 and K3s, which keep the label.",
        fix: "Select on `node-role.kubernetes.io/control-plane`, and tolerate that taint.",
    },
    run: Run::Upgrade(run),
};

const MASTER: &str = "node-role.kubernetes.io/master";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(|index| {
        let Some(version) = index.release.kubernetes.as_ref().filter(|version| {
            let build = version.as_str().split_once('+').unwrap_or_default().1;
            (version.major(), version.minor()) >= (1, 24)
                && !build.starts_with("rke2")
                && !build.starts_with("k3s")
        }) else {
            return Vec::new();
        };
        let finding = |(placed, template): (&Placed, &Node)| {
            let what = if needs(template, &[MASTER]) {
                format!("selects nodes by `{MASTER}`, which {version} does not set")
            } else if needs(template, &[MASTER, CONTROL_PLANE])
                && tolerates(template, MASTER)
                && !tolerates(template, CONTROL_PLANE)
            {
                format!("tolerates `{MASTER}`, and not `{CONTROL_PLANE}`, which {version} sets")
            } else {
                return None;
            };
            Some(placed.finding(
                Code::NodeLabelRemoved,
                Severity::Warning,
                format!("{} {what}", placed.id()),
            ))
        };
        workloads(index).filter_map(finding).collect()
    })
}

/// Its pods fit no node that has none of `labels`.
fn needs(template: &Node, labels: &[&str]) -> bool {
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let terms =
        template.items_at(&["spec", "affinity", "nodeAffinity", required, "nodeSelectorTerms"]);
    let asks = |expression: &Node| {
        labels.contains(&text(expression, "key"))
            && among("In Exists", text(expression, "operator"))
    };
    labels.iter().any(|label| template.at(&["spec", "nodeSelector", label]).is_some())
        || !terms.is_empty()
            && terms.iter().all(|term| term.items_at(&["matchExpressions"]).iter().any(asks))
}

fn tolerates(template: &Node, taint: &str) -> bool {
    template
        .items_at(&["spec", "tolerations"])
        .iter()
        .any(|toleration| [taint, ""].contains(&text(toleration, "key")))
}

#[cfg(test)]
mod tests {
    use super::{CONTROL_PLANE, MASTER, RULE};
    use crate::testing::*;

    #[test]
    fn the_old_label_and_the_old_taint_count_from_kubeadm_1_24() {
        let term = |key| format!("{{matchExpressions: [{{key: {key}, operator: Exists}}]}}");
        let affinity = |terms: String| {
            format!(
                "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}},"
            )
        };
        for (spec, version, wanted) in [
            (
                format!("nodeSelector: {{{MASTER}: ''}},"),
                "v1.24.1",
                &["warning: selects nodes"][..],
            ),
            (format!("nodeSelector: {{{MASTER}: 'true'}},"), "v1.24.1+rke2r1", &[]),
            (affinity(term(MASTER)), "v1.25.0", &["warning: selects nodes"]),
            (affinity(term(MASTER) + ", " + &term(CONTROL_PLANE)), "v1.25.0", &[]),
            (
                affinity(term(CONTROL_PLANE)) + &format!("tolerations: [{{key: {MASTER}}}],"),
                "v1.24.1",
                &["warning: tolerates"],
            ),
        ] {
            let [before, after] = ["v1.23.9", version].map(|version| {
                let mut side = release(&pods(&spec, ""));
                side.kubernetes = version.parse().ok();
                side
            });
            expect(RULE.between(&before, &after), wanted);
        }
    }
}
