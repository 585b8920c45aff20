//! A rolling update whose new pod cannot start until the old one stops.
//!
//! It takes two things: a strategy that keeps every old pod until a new one is ready, and something
//! that the two cannot share, such as a volume or a host port.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{at, containers, is_true, strings, text};
use crate::selection::selects;
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, is_host_port, replicas, scalers, share};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RolloutDeadlock,
        summary: "A new pod needs what an old one holds, and the old one waits for it.",
        reason: "By default a Deployment of up to three pods stops none before a new one is ready. That one \
            cannot attach a ReadWriteOnce volume on another node, nor a ReadWriteOncePod one on any. A \
            DaemonSet that surges cannot have one host port twice. Those are reported with each rollout. A \
            host port or anti-affinity that needs a spare node is reported when the change brings it about, \
            or if the pods are bound to one node.",
        fix: "Let an old pod go first, with `maxSurge: 0` and `maxUnavailable: 1`, or `strategy: {type: \
            Recreate}`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let [old_scalers, scalers] = [&upgrade.before, &upgrade.after].map(scalers);
    let finding = |rollout: Rollout| {
        let Rollout { pair, old, new } = rollout;
        if pair.fate.deletes() || !keeps_old_pods(&pair.new, &scalers) {
            return None;
        }
        let is_daemon = pair.new.key.kind == "DaemonSet";
        let was_so = keeps_old_pods(&pair.old, &old_scalers) && needs_own_node(old).is_some();
        let why = match single_writer(&upgrade.after, &pair.new, new).filter(|_| !is_daemon) {
            Some(why) => why,
            None if is_daemon && has_host_port(old) && has_host_port(new) => {
                "the two need one host port".into()
            }
            None if !is_daemon && is_pinned(new) && needs_own_node(old).is_some() => {
                format!("by its {} that cannot start on their one node", needs_own_node(new)?)
            }
            None if is_daemon || was_so => return None,
            None => format!("by its {} that needs a spare node", needs_own_node(new)?),
        };
        let message =
            format!("{} keeps each old pod until a new one is ready, and {why}", pair.new.id());
        Some(pair.new.finding(Code::RolloutDeadlock, Severity::Warning, message).hint(
            match is_daemon {
                true => "set `maxSurge: 0` and `maxUnavailable: 1`",
                false => {
                    "set `maxUnavailable: 1`, or `strategy: {type: Recreate, rollingUpdate: null}`"
                }
            },
        ))
    };
    Rollout::all(upgrade).filter_map(finding).collect()
}

/// Its strategy stops no old pod before a new one is ready.
fn keeps_old_pods(workload: &Placed, scalers: &[&Placed]) -> bool {
    let node = workload.node();
    if workload.object.is("apps", "DaemonSet") {
        let surge = at(node, "spec.updateStrategy.rollingUpdate.maxSurge");
        return surge.and_then(|surge| share(surge, 1, f64::ceil)).is_some_and(|surge| surge > 0);
    }
    let is_rolling =
        workload.object.is("apps", "Deployment") && text(node, "spec.strategy.type") != "Recreate";
    let Some(total) = replicas(workload, scalers).filter(|total| is_rolling && *total > 0) else {
        return false;
    };
    // Kubernetes defaults both to 25%, and rounds `maxUnavailable` down and `maxSurge` up.
    let setting = |key, round| {
        let given = at(node, "spec.strategy.rollingUpdate").and_then(|rolling| at(rolling, key));
        share(given.unwrap_or(&"25%".into()), total, round)
    };
    // Where both come to zero, the controller lets one pod go.
    setting("maxUnavailable", f64::floor) == Some(0) && setting("maxSurge", f64::ceil) != Some(0)
}

/// Why a new pod may not get one of its claims while an old pod has it.
fn single_writer<'a>(
    index: &Index<'a>,
    workload: &Placed<'a>,
    template: &'a Node,
) -> Option<String> {
    template.items_at(&["spec", "volumes"]).iter().find_map(|volume| {
        let name = volume.str_at(&["persistentVolumeClaim", "claimName"])?;
        let claim = index
            .get(Key { group: "", kind: "PersistentVolumeClaim", name, ..workload.key })
            .first()?;
        match Vec::from_iter(strings(claim.node().get("spec")?, "accessModes"))[..] {
            ["ReadWriteOncePod"] => Some(format!("only one pod can have the claim `{name}`")),
            ["ReadWriteOnce"] if !is_pinned(template) => {
                Some(format!("on another node that cannot attach the ReadWriteOnce claim `{name}`"))
            }
            _ => None,
        }
    })
}

fn is_pinned(template: &Node) -> bool {
    template.at(&["spec", "nodeSelector", "kubernetes.io/hostname"]).is_some()
        || at(template, "spec.nodeName").is_some()
}

fn has_host_port(template: &Node) -> bool {
    let on_host = template.get("spec").is_some_and(|spec| is_true(spec, "hostNetwork"));
    let mut ports = containers(template).flat_map(|container| container.items_at(&["ports"]));
    ports.any(|port| on_host || is_host_port(port))
}

/// What keeps two of its pods off one node.
fn needs_own_node(template: &Node) -> Option<&'static str> {
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let excludes_own_pods = |term: &Node| {
        term.items_at(&["matchLabelKeys"]).is_empty()
            && at(term, "labelSelector").is_some_and(|selector| selects(selector, template))
    };
    let mut terms = template.items_at(&["spec", "affinity", "podAntiAffinity", required]).iter();
    has_host_port(template)
        .then_some("host port")
        .or(terms.any(excludes_own_pods).then_some("anti-affinity"))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_single_writer_blocks_only_a_rollout_that_surges() {
        for (mode, spec, is_reported) in [
            ("ReadWriteOnce", "", true),
            ("ReadWriteOncePod", "replicas: 1,", true),
            ("ReadWriteMany", "", false),
            ("ReadWriteOnce", "replicas: 0,", false),
            ("ReadWriteOnce", "strategy: {type: Recreate},", false),
            ("ReadWriteOnce", "strategy: {rollingUpdate: {maxUnavailable: 1}},", false),
            ("ReadWriteOnce", "strategy: {rollingUpdate: {maxSurge: 0}},", false),
        ] {
            let claim = object(
                "v1",
                "PersistentVolumeClaim",
                "shop/data",
                &format!("spec: {{accessModes: [{mode}]}}"),
            );
            let old = claim + &pods(CLAIMED, "").replace("selector:", &format!("{spec} selector:"));
            let wanted: &[&str] = if is_reported { &["warning: claim `data`"] } else { &[] };
            expect(RULE.between_yaml(&old, &old.replace("app:1", "app:2")), wanted);
        }
    }

    #[test]
    fn the_need_of_a_spare_node_is_reported_when_it_comes() {
        let bound = pods("", "ports: [{containerPort: 80, hostPort: 80}]");
        expect(RULE.between_yaml(&pods("", ""), &bound), &["warning: by its host port"]);
        expect(RULE.between_yaml(&bound, &bound.replace("app:1", "app:2")), &[]);
        let pinned = bound.replace("containers:", "nodeName: a, containers:");
        expect(
            RULE.between_yaml(&pinned, &pinned.replace("app:1", "app:2")),
            &["warning: their one node"],
        );
        let surging = bound.replace("Deployment", "DaemonSet").replace(
            "selector:",
            "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}, selector:",
        );
        expect(
            RULE.between_yaml(&surging, &surging.replace("app:1", "app:2")),
            &["warning: one host port"],
        );
    }
}
