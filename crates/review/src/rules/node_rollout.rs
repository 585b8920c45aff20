use unitsmith_model::{Code, Finding, Severity, Version};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::diff::changed_paths;
use crate::index::Findings;
use crate::kube::{among, at, is_cluster_api, text};
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::NodeRollout,
        summary: "Cluster API will replace machines.",
        reason: "A control plane, MachineDeployment, MachinePool or cluster topology replaces each \
            of its machines when their version, bootstrap configuration or template changes. \
            Replicas, strategies, timeouts, labels and annotations change in place. It is a note when \
            the Kubernetes version moves, as the rollout is then expected, and a warning when anything \
            else causes it. A control plane that skips a minor version is an error.",
        fix: "Plan for the time and the spare machines. Ship changes that roll nodes together, so \
            that they roll once.",
    },
    run: Run::Upgrade(run),
};

/// A path with one of these steps changes without new machines.
const IN_PLACE: &str = "replicas metadata rolloutStrategy strategy remediationStrategy remediation \
    rolloutBefore before nodeDrainTimeout nodeVolumeDetachTimeout nodeDeletionTimeout deletion \
    minReadySeconds readinessGates machineNamingStrategy machineNaming machineHealthCheck healthCheck \
    manifestsConfigMapReference registrationMethod registrationAddress controlPlaneEndpoint apiVersion";

const VERSIONS: [&str; 4] = [
    "spec.version",
    "spec.agentConfig.version",
    "spec.template.spec.version",
    "spec.topology.version",
];

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.updated().filter(|pair| is_cluster_api(pair.new.key.group)).filter_map(check).collect()
}

fn check(pair: &Pair) -> Option<Finding> {
    let (roots, has_control_plane): (&[&str], _) = match pair.new.key.kind {
        "MachineDeployment" | "MachinePool" => {
            (&["spec.template.spec.", "spec.rolloutAfter", "spec.rollout.after"], false)
        }
        "Cluster" => (&["spec.topology."], true),
        // These run as pods, or at a cloud provider.
        kind if kind.contains("Managed")
            || among("KamajiControlPlane K0smotronControlPlane", kind) =>
        {
            return None;
        }
        kind if kind.ends_with("ControlPlane") => (&["spec."], true),
        _ => return None,
    };
    if text(&pair.was, "spec.replicas") == "0" {
        return None;
    }
    let [was, now] =
        [&pair.was_for_sure(), pair.new.node()].map(|it| settled(it, pair.new.key.namespace));
    let mut causes = changed_paths(&was, &now);
    let is_converted = pair.old.object.api_version() != pair.new.object.api_version();
    causes.retain(|path| {
        // Between API versions fields move, and only these are known to keep their place.
        let is_comparable =
            !is_converted || VERSIONS.contains(&path.as_str()) || is_renamed_template(pair, path);
        // A group of workers that is added or removed as a whole replaces nothing.
        let is_group = path.starts_with("spec.topology.workers") && !path.contains("].");
        roots.iter().any(|root| path.starts_with(root))
            && is_comparable
            && !is_group
            && !path.starts_with("spec.kubeadmConfigSpec.clusterConfiguration.dns")
            && !path.split(['.', '[']).any(|step| among(IN_PLACE, step))
    });
    let version = VERSIONS.into_iter().find(|path| causes.iter().any(|cause| cause == path));
    let (field, id) = (version.unwrap_or(causes.first()?), pair.new.id());
    let mut hint = "plan for the time and the spare machines";
    let (severity, message) = match version
        .map(|path| (text(&pair.was, path), text(pair.new.node(), path)))
    {
        Some((was, now)) if has_control_plane && skips_minor(was, now) => {
            hint = "upgrade one minor version at a time";
            (
                Severity::Error,
                format!("{id} goes from {was} to {now}, which skips a minor version of Kubernetes"),
            )
        }
        Some((was, now)) if !was.is_empty() && !now.is_empty() => {
            (Severity::Note, format!("{id} will replace its machines, to go from {was} to {now}"))
        }
        _ => (
            Severity::Warning,
            format!("{id} will replace its machines, for a change of {}", quoted(&causes, 3)),
        ),
    };
    Some(pair.new.finding_at(field, Code::NodeRollout, severity, message).hint(hint))
}

/// Without what Cluster API fills in, and the empty lists that it drops.
fn settled(node: &Node, namespace: &str) -> Node {
    let field = |(key, value): (&str, &Node)| match (key, value.as_str()) {
        ("format", Some("cloud-config")) => None,
        ("namespace", Some(own)) if own == namespace => None,
        ("version", Some(it)) => Some((key.to_string(), it.trim_start_matches('v').into())),
        _ if value.is_seq() && value.items().is_empty() => None,
        _ => Some((key.to_string(), settled(value, namespace))),
    };
    if node.is_map() { Node::map(node.entries().filter_map(field)) } else { node.clone() }
}

fn is_renamed_template(pair: &Pair, path: &str) -> bool {
    path.ends_with("Ref.name")
        && [&pair.was, pair.new.node()].iter().all(|it| at(it, path).is_some())
}

fn skips_minor(was: &str, now: &str) -> bool {
    let minor =
        |text: &str| text.parse().ok().filter(Version::is_ordered).map(|version| version.minor());
    minor(was).zip(minor(now)).is_some_and(|(was, now)| now.saturating_sub(was) > 1)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn tells_what_rolls_a_control_plane_from_what_does_not() {
        let spec = "spec: {replicas: 3, version: v1.30.1, machineTemplate: {nodeDrainTimeout: 1m, infrastructureRef: {apiVersion: a/v1, name: small}}}";
        let before = object("controlplane.cluster.x-k8s.io/v1beta1", "RKE2ControlPlane", "c", spec);
        let with = |from, to| RULE.between_yaml(&before, &before.replace(from, to));
        expect(with("v1.30.1", "v1.31.0"), &["note: from v1.30.1 to v1.31.0"]);
        expect(with("v1.30.1", "v1.32.0"), &["error: skips a minor"]);
        expect(with("small", "large"), &["warning: infrastructureRef.name"]);
        for (from, to) in [
            ("replicas: 3", "replicas: 5"),
            ("1m", "2m"),
            ("a/v1", "a/v2"),
            ("v1.30.1", "1.30.1"),
            ("replicas: 3", "files: [], format: cloud-config"),
        ] {
            expect(with(from, to), &[]);
        }
        let converted =
            before.replace("v1beta1", "v1beta2").replace("apiVersion: a/v1", "apiGroup: a");
        expect(RULE.between_yaml(&before, &converted), &[]);
        expect(
            RULE.between_yaml(&before, &converted.replace("small", "large")),
            &["warning: Ref.name"],
        );
        let hosted = before.replace("RKE2", "Kamaji");
        expect(RULE.between_yaml(&hosted, &hosted.replace("v1.30.1", "v1.31.0")), &[]);
    }

    #[test]
    fn knows_workers_and_topologies() {
        let workers = |name| {
            object(
                "cluster.x-k8s.io/v1beta1",
                "MachineDeployment",
                "w",
                &format!(
                    "spec: {{template: {{spec: {{bootstrap: {{configRef: {{name: {name}}}}}}}}}}}"
                ),
            )
        };
        expect(RULE.between_yaml(&workers("a"), &workers("b")), &["warning: configRef.name"]);
        let cluster = |groups| {
            object(
                "cluster.x-k8s.io/v1beta1",
                "Cluster",
                "c",
                &format!("spec: {{topology: {{workers: {{machineDeployments: [{groups}]}}}}}}"),
            )
        };
        let before = cluster("{name: a, class: x, replicas: 1}");
        expect(
            RULE.between_yaml(&before, &cluster("{name: a, class: x, replicas: 2}, {name: b}")),
            &[],
        );
        expect(
            RULE.between_yaml(&before, &cluster("{name: a, class: z, replicas: 1}")),
            &["warning: [a].class"],
        );
    }
}
