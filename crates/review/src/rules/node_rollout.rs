//! An edit that makes Cluster API replace machines.
//!
//! `rollout` works out which edits do that. This rule looks at unchanged objects too, since a
//! Cluster rolls when only its ClusterClass changes.

use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::text;
use crate::machines::class_key;
use crate::rollout::{self, MachineRollout};
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::NodeRollout,
        summary: "Cluster API will replace machines.",
        reason: "A control plane, MachineDeployment, MachinePool or cluster topology replaces each \
            of its machines when their version, bootstrap configuration or template changes. So does \
            each Cluster of a ClusterClass whose templates or patches change. Replicas, strategies, \
            timeouts, taints, labels and annotations change in place. It is a note when the Kubernetes \
            version moves, as the rollout is then expected, or when the strategy is `OnDelete`, and a \
            warning when anything else causes it.",
        fix: "Plan for the time and the spare machines. Ship changes that roll nodes together, so \
            that they roll once.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let reaches =
        |pair: &&Pair| !matches!(pair.fate, Fate::Skip(_) | Fate::Create) || !pair.differs;
    let rolling = upgrade
        .kept
        .iter()
        .filter(reaches)
        .filter_map(|pair| Some((pair, rollout::of(upgrade, pair)?)));
    rolling.map(|(pair, rollout)| finding(pair, &rollout)).collect()
}

fn finding(pair: &Pair, rollout: &MachineRollout) -> Finding {
    let (id, node) = (pair.new.id(), pair.new.node());
    let machines = match rollout.machines {
        Some(1) => "1 machine".into(),
        Some(count) => format!("{count} machines"),
        None => "its machines".into(),
    };
    let causes = quoted(rollout.fields.iter().chain(&rollout.templates), 3);
    let class = class_key(pair.new.key, node).map_or("spec", |(path, _)| path);
    let (field, mut severity, mut message) = match &rollout.version {
        Some((path, was, now)) => (
            *path,
            Severity::Note,
            format!("{id} will replace {machines}, to go from {was} to {now}"),
        ),
        None => (
            rollout.fields.first().map_or(class, String::as_str),
            Severity::Warning,
            format!("{id} will replace {machines}, for a change of {causes}"),
        ),
    };
    if ["spec.strategy.type", "spec.rollout.strategy.type"]
        .iter()
        .any(|path| text(node, path) == "OnDelete")
    {
        severity = Severity::Note;
        message += ", each when it is deleted";
    }
    let finding = pair.new.finding_at(field, Code::NodeRollout, severity, message);
    finding.hint("plan for the time and the spare machines")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::machines::samples::*;
    use crate::testing::*;

    #[test]
    fn tells_what_rolls_a_control_plane_from_what_does_not() {
        let spec = "spec: {replicas: 3, version: v1.30.1, machineTemplate: {nodeDrainTimeout: 1m, infrastructureRef: {apiVersion: a/v1, name: small}}}";
        let before = object("controlplane.cluster.x-k8s.io/v1beta1", "RKE2ControlPlane", "c", spec);
        let with = |from, to| RULE.between_yaml(&before, &before.replace(from, to));
        expect(with("v1.30.1", "v1.31.0"), &["note: from v1.30.1 to v1.31.0"]);
        expect(with("v1.30.1", "v1.32.0"), &["note: replace 3 machines"]);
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
    fn an_argument_is_compared_across_its_two_spellings() {
        let side = |api: &str, arguments: &str| {
            let spec = format!(
                "spec: {{replicas: 3, kubeadmConfigSpec: {{clusterConfiguration: {{apiServer: {{extraArgs: {arguments}}}}}}}}}"
            );
            object(
                &format!("controlplane.cluster.x-k8s.io/{api}"),
                "KubeadmControlPlane",
                "c",
                &spec,
            )
        };
        let old = side("v1beta1", "{a: b}");
        expect(RULE.between_yaml(&old, &side("v1beta2", "[{name: a, value: b}]")), &[]);
        expect(
            RULE.between_yaml(&old, &side("v1beta2", "[{name: a, value: c}]")),
            &["warning: extraArgs.a"],
        );
    }

    #[test]
    fn a_pools_new_strategy_replaces_nothing() {
        let side = |more: &str| {
            let spec = format!(
                "spec: {{topology: {{workers: {{machineDeployments: [{{name: a, replicas: 4, {more}}}]}}}}}}"
            );
            object("cluster.x-k8s.io/v1beta2", "Cluster", "c", &spec)
        };
        expect(
            RULE.between_yaml(
                &side(""),
                &side("rollout: {strategy: {rollingUpdate: {maxSurge: 2}}}"),
            ),
            &[],
        );
        expect(
            RULE.between_yaml(&side(""), &side("rollout: {after: '2030-01-01T00:00:00Z'}")),
            &["warning: 4 machines"],
        );
    }

    #[test]
    fn a_taint_changes_in_place_unless_kubeadm_sets_it() {
        let taints = "taints: [{key: a, effect: NoSchedule}]";
        expect(
            RULE.between_yaml(
                &workers("", "version: v1.30.1"),
                &workers("", &format!("version: v1.30.1, {taints}")),
            ),
            &[],
        );
        let joining = |inner: &str| {
            control_plane(
                "KubeadmControlPlane",
                &format!("replicas: 3, kubeadmConfigSpec: {{{inner}}}"),
            )
        };
        let with = |inner: &str| {
            RULE.between_yaml(&joining(""), &joining(&format!("joinConfiguration: {{{inner}}}")))
        };
        expect(with(&format!("nodeRegistration: {{{taints}}}")), &["warning: replace 3 machines"]);
        expect(with("discovery: {timeout: 5m}"), &[]);
    }

    #[test]
    fn a_reference_that_moves_with_the_api_version_is_still_compared() {
        let old =
            control_plane("KubeadmControlPlane", "machineTemplate: {infrastructureRef: {name: a}}");
        let new = control_plane(
            "KubeadmControlPlane",
            "machineTemplate: {spec: {infrastructureRef: {name: a}}}",
        );
        let new = new.replace("v1beta1", "v1beta2");
        expect(RULE.between_yaml(&old, &new), &[]);
        expect(RULE.between_yaml(&old, &new.replace("name: a", "name: b")), &["warning: Ref.name"]);
    }

    #[test]
    fn a_class_rolls_its_clusters_only_for_another_content() {
        for version in VERSIONS {
            let template = |name, image| {
                let api = format!("infrastructure.cluster.x-k8s.io/{version}");
                object(
                    &api,
                    "Metal3MachineTemplate",
                    name,
                    &format!("spec: {{template: {{spec: {{image: {image}}}}}}}"),
                )
            };
            let side = |name: &str, image| {
                class(version, "standard", "").replace("small", name)
                    + &topology(version)
                    + &template("fleet/small", "a")
                    + &template("fleet/large", image)
            };
            expect(
                RULE.between_yaml(&side("small", "b"), &side("large", "b")),
                &["warning: edge will replace 4 machines"],
            );
            expect(RULE.between_yaml(&side("small", "a"), &side("large", "a")), &[]);
            expect(
                RULE.between_yaml(&side("large", "a"), &side("large", "b")),
                &["warning: Metal3MachineTemplate/large"],
            );
            let before = side("small", "a");
            expect(
                RULE.between_yaml(&before, &before.replace("v1.32.1", "v1.33.0")),
                &["note: replace 7 machines"],
            );
            let variable = |value| {
                before.replace(
                    "version: v1.32.1",
                    &format!("version: v1.32.1, variables: [{{name: dns, value: {value}}}]"),
                )
            };
            expect(RULE.between_yaml(&variable("a"), &variable("b")), &[]);
            let patch = "patches: [{enabledIf: .dns, definitions: [{selector: {matchResources: {controlPlane: true}}}]}], controlPlane: {t";
            let patched = |value| {
                variable(value)
                    .replace("controlPlane: {t", patch)
                    .replace("controlPlane: {ref", &patch.replace("{t", "{ref"))
            };
            expect(RULE.between_yaml(&patched("a"), &patched("b")), &["warning: variables[dns]"]);
            expect(RULE.between_yaml(&variable("a"), &patched("a")), &["warning: the patches of"]);
        }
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
