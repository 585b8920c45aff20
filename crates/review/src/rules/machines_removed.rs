//! A change of replicas that empties a pool of workers, or puts etcd's quorum at risk.
//!
//! Counts that Cluster API's webhooks refuse are left to `webhook-refusal`, and control planes that
//! run as pods or at a cloud provider are passed over.

use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::{among, at, text};
use crate::machines::{MachineRole, is_hosted, number, pools, rolling};
use crate::rollout;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MachinesRemoved,
        summary: "A pool loses all its machines, or a control plane its quorum.",
        reason: "A pool that is scaled to zero drains and deletes every node, with its local data. \
            etcd needs more than half of its members, so a control plane of fewer than three survives \
            no failure, and one that rolls with `maxSurge: 0` loses its quorum on the way. A control \
            plane whose `replicas` is taken out has one machine. An even number is a note: it survives \
            no more failures than the odd one below it. A pool that is deleted is `destructive-prune`.",
        fix: "Keep three control-plane machines. Move a pool's workloads first, and then waive this.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pair in upgrade.updated().filter(|pair| !is_hosted(pair.new.key.kind)) {
        let now = pair.new.node();
        match MachineRole::of(pair.new.key) {
            Some(MachineRole::ControlPlane) => {
                findings.extend(servers(pair, "spec.replicas"));
                findings.extend(rolls_without_spare(upgrade, pair));
            }
            Some(MachineRole::Workers) => {
                let counts = [&pair.was, now].map(|side| number(side, "spec.replicas"));
                findings.extend(emptied(pair, "spec.replicas", &pair.new.id().to_string(), counts));
            }
            Some(MachineRole::Cluster) => {
                findings.extend(servers(pair, "spec.topology.controlPlane.replicas"));
                for (list, pool) in pools(now) {
                    let name = text(pool, "name");
                    let old =
                        pools(&pair.was).find(|old| (old.0, text(old.1, "name")) == (list, name));
                    let counts =
                        [old.map(|old| old.1), Some(pool)].map(|side| number(side?, "replicas"));
                    let path = format!("spec.topology.workers.{list}[{name}].replicas");
                    findings.extend(emptied(
                        pair,
                        &path,
                        &format!("`{name}` of {}", pair.new.id()),
                        counts,
                    ));
                }
            }
            _ => {}
        }
    }
    findings
}

fn emptied(pair: &Pair, path: &str, pool: &str, [was, now]: [Option<i64>; 2]) -> Option<Finding> {
    let was = was.filter(|was| *was > 0 && now == Some(0))?;
    let message =
        format!("{pool} is scaled from {was} to 0, so Cluster API will delete all its machines");
    let finding = pair.new.finding_at(path, Code::MachinesRemoved, Severity::Warning, message);
    Some(finding.hint("move its workloads first; if that is done, waive this"))
}

fn servers(pair: &Pair, path: &str) -> Option<Finding> {
    let (node, kind) = (pair.new.node(), pair.new.key.kind);
    let is_defaulted =
        at(node, path).is_none() && among("KubeadmControlPlane RKE2ControlPlane", kind);
    let (was, now) = (number(&pair.was, path)?, number(node, path).or(is_defaulted.then_some(1))?);
    let has_etcd = at(node, "spec.kubeadmConfigSpec.clusterConfiguration.etcd.external").is_none();
    // That is `webhook-refusal`.
    let is_refused =
        kind == "KubeadmControlPlane" && now % 2 == 0 || kind == "RKE2ControlPlane" && now == 0;
    let (severity, effect) = match now {
        _ if was == now || !has_etcd || is_refused => return None,
        ..=0 => (Severity::Error, "which deletes etcd and all that is in it"),
        2 => (Severity::Warning, "and etcd loses its quorum if either fails"),
        1 if was > 1 => (Severity::Warning, "and etcd survives no failure"),
        _ if now % 2 == 0 => (Severity::Note, "which survive no more failures than one fewer"),
        _ => return None,
    };
    let message = format!(
        "the control plane of {} goes from {was} to {now} machines, {effect}",
        pair.new.id()
    );
    Some(
        pair.new
            .finding_at(path, Code::MachinesRemoved, severity, message)
            .hint("keep an odd number, and at least 3"),
    )
}

/// A KubeadmControlPlane's webhook refuses this setting, and others let it through.
fn rolls_without_spare<'a>(upgrade: &Upgrade<'a>, pair: &Pair<'a>) -> Option<Finding> {
    let node = pair.new.node();
    let (path, _) = rolling(node, "maxSurge")
        .filter(|(_, surge)| *surge == 0 && pair.new.key.kind != "KubeadmControlPlane")?;
    let replicas = number(node, "spec.replicas").filter(|replicas| *replicas < 3)?;
    rollout::of(upgrade, pair)?;
    let message = format!(
        "{} rolls with `maxSurge: 0` and {replicas} replicas, so it removes a member of etcd before it has another",
        pair.new.id()
    );
    Some(
        pair.new
            .finding_at(&path, Code::MachinesRemoved, Severity::Warning, message)
            .hint("set `maxSurge: 1`"),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::machines::samples::*;
    use crate::testing::*;

    #[test]
    fn a_control_plane_keeps_its_quorum() {
        let edit = |was, now| {
            RULE.between_yaml(
                &control_plane("RKE2ControlPlane", was),
                &control_plane("RKE2ControlPlane", now),
            )
        };
        expect(edit("replicas: 3", "replicas: 2"), &["warning: loses its quorum"]);
        expect(edit("replicas: 3", "version: v1.30.1"), &["warning: from 3 to 1"]);
        expect(edit("replicas: 3", "replicas: 4"), &["note: one fewer"]);
        expect(edit("replicas: 5", "replicas: 3"), &[]);
        expect(edit("replicas: 1", "replicas: 3"), &[]);
        let tight = control_plane(
            "RKE2ControlPlane",
            "replicas: 1, version: v1.30.1, rolloutStrategy: {rollingUpdate: {maxSurge: 0}}",
        );
        expect(
            RULE.between_yaml(&tight, &tight.replace("v1.30.1", "v1.30.2")),
            &["warning: maxSurge"],
        );
    }

    #[test]
    fn only_a_pool_that_is_emptied_is_reported() {
        let pool = |count| workers(&format!("replicas: {count},"), "");
        expect(RULE.between_yaml(&pool(4), &pool(0)), &["warning: from 4 to 0"]);
        expect(RULE.between_yaml(&pool(4), &pool(1)), &[]);
        for cluster in VERSIONS.map(topology) {
            expect(
                RULE.between_yaml(&cluster, &cluster.replace("replicas: 4", "replicas: 0")),
                &["warning: `web` of"],
            );
            expect(
                RULE.between_yaml(&cluster, &cluster.replace("replicas: 3", "replicas: 1")),
                &["warning: no failure"],
            );
        }
    }
}
