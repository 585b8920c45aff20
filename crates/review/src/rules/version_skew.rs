//! Two versions that do not work together.
//!
//! Rules between components come from the `upstream` crate. This module adds Kubernetes' version
//! skew policy for kubelets, and kubeadm's stricter one for machines that join.

use unitsmith_model::{Code, Finding, Severity, Version};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::text;
use crate::machines::{ControlPlanes, MachineRole, number};
use crate::upgrade::Upgrade;
use crate::{components, rollout};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::VersionSkew,
        summary: "Two versions do not go together.",
        reason: "It is an error if a chart's `kubeVersion` excludes the cluster, which no waiver \
            accepts, and if workers are newer than their control plane or more than three minors \
            behind it. It is a warning if Cluster API does not support the Kubernetes that it runs on or \
            manages, if a chart's annotations exclude the cluster or its Rancher, if Rancher's \
            Kubernetes metadata does not offer the cluster's version, and if kubeadm workers need new \
            machines while their minor is not the control plane's. `bump` and `plan` treat each as an error.",
        fix: "Move one of the two; `unitsmith plan` finds the order. If upstream's range has \
            changed, state it under `upstream` in the unit.",
    },
    run: Run::Both(run, between),
};

fn run(index: &Index) -> Vec<Finding> {
    let mut findings = components::breaches(index.release);
    findings.retain(|finding| finding.code != Code::ProviderContract);
    let planes = ControlPlanes::new(index);
    findings.extend(index.all.iter().filter_map(|workers| kubelets(&planes, workers)));
    findings
}

/// A version, with the path at which it is stated.
type Stated = (&'static str, Version);

/// The version of a pool, and its control plane with the version of that.
fn versions<'a>(
    planes: &ControlPlanes<'_, 'a>,
    workers: &Placed<'a>,
) -> Option<(Stated, (Placed<'a>, Version))> {
    let own = MachineRole::of(workers.key)
        .filter(|part| *part == MachineRole::Workers)?
        .version(workers.node())?;
    Some((own, planes.of(workers)?))
}

fn kubelets<'a>(planes: &ControlPlanes<'_, 'a>, workers: &Placed<'a>) -> Option<Finding> {
    let ((path, own), (plane, servers)) = versions(planes, workers)?;
    // Kubernetes' skew policy allows three minors, and two for a kubelet older than 1.25.
    let most = if own.series() < (1, 25) { 2 } else { 3 };
    let (rule, hint) = match servers.minor().checked_sub(own.minor()) {
        None => ("be newer than".into(), "upgrade the control plane first"),
        Some(behind) if behind > most => {
            (format!("be more than {most} minors behind"), "upgrade the workers first")
        }
        Some(_) => return None,
    };
    let message = format!(
        "{} has Kubernetes {own} and {} has {servers}, but a kubelet may not {rule} its API server",
        workers.id(),
        plane.id()
    );
    let finding = workers.finding_at(path, Code::VersionSkew, Severity::Error, message);
    Some(finding.about(format!("{} {}", own.minor(), servers.minor())).hint(hint))
}

fn between(upgrade: &Upgrade) -> Vec<Finding> {
    let unchecked = components::unchecked_neighbours(upgrade.before.release, upgrade.after.release);
    [stalled(upgrade), unchecked].concat()
}

/// kubeadm joins a node only at the control plane's minor, so Cluster API makes none at another.
fn stalled(upgrade: &Upgrade) -> Vec<Finding> {
    let (planes, mut findings) = (ControlPlanes::new(&upgrade.after), Vec::new());
    for pair in upgrade.updated() {
        let Some(((path, own), (plane, servers))) = versions(&planes, &pair.new) else { continue };
        let is_kubeadm = text(pair.new.node(), "spec.template.spec.bootstrap.configRef.kind")
            == "KubeadmConfigTemplate";
        let [was, now] = [&pair.was, pair.new.node()].map(|side| number(side, "spec.replicas"));
        let needs_machines = || was.is_some() && now > was || rollout::of(upgrade, pair).is_some();
        if is_kubeadm
            && own.series() < servers.series()
            && kubelets(&planes, &pair.new).is_none()
            && needs_machines()
        {
            let message = format!(
                "{} needs new machines of {own}, and kubeadm joins none while {} has {servers}",
                pair.new.id(),
                plane.id()
            );
            let finding = pair.new.finding_at(path, Code::VersionSkew, Severity::Warning, message);
            findings.push(finding.hint("give the workers the control plane's minor"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::components::samples::running;
    use crate::machines::samples::*;
    use crate::testing::*;

    #[test]
    fn the_core_has_a_range_for_its_own_cluster_and_a_wider_one_for_others() {
        let on = |kubernetes, core: &str| {
            RULE.on(&running(kubernetes, &[&format!("cluster-api-controller:{core}")]))
        };
        expect(on("v1.30.9", "v1.12.1"), &["warning: >=1.31, but it is at v1.30.9"]);
        expect(on("v1.31.0-eks-1", "v1.12.1"), &[]);
        expect(on("v1.31.1+rke2r1", "v1.8.0"), &["warning: <=1.30"]);
        expect(on("v1.31.1+rke2r1", "v1.8.1"), &[]);
        let managing = |version| {
            let servers = control_plane("RKE2ControlPlane", &format!("version: {version}"));
            RULE.on_yaml(&(deployment("a", "", "cluster-api-controller:v1.12.1") + &servers))
        };
        expect(managing("v1.29.1"), &[]);
        expect(managing("v1.28.1"), &["warning: RKE2ControlPlane/fleet/servers is at v1.28.1"]);
    }

    #[test]
    fn a_version_beyond_the_table_is_unknown_until_its_unit_states_the_rules() {
        let mut release = running("v1.37.0", &["cluster-api-controller:v1.15.0"]);
        expect(RULE.on(&release), &["warning: newer than the version rules"]);
        expect(RULE.between(&release, &release), &[]);
        let older = running("v1.36.0", &["cluster-api-controller:v1.15.0"]);
        expect(RULE.between(&older, &release), &["warning: newer than the version rules"]);
        release.units[0].rules = node(
            "{checkedTo: v1.15, needs: [{of: kubernetes, version: '<=1.36', since: v1.15.0}]}",
        );
        expect(RULE.on(&release), &["error: needs Kubernetes <=1.36"]);
    }

    #[test]
    fn kubelets_follow_their_own_control_plane() {
        let pool = |version: &str, kind: &str| {
            topology("v1beta2")
                + &workers(
                    "",
                    &format!("version: {version}, bootstrap: {{configRef: {{kind: {kind}}}}}"),
                )
        };
        expect(RULE.on_yaml(&pool("v1.33.0", "A")), &["error: newer than"]);
        expect(RULE.on_yaml(&pool("v1.29.0", "A")), &[]);
        expect(RULE.on_yaml(&pool("v1.28.0", "A")), &["error: more than 3 minors"]);
        expect(
            RULE.on_yaml(&pool("v1.33.0", "A").replace("clusterName: edge", "clusterName: other")),
            &[],
        );
        let moved = |kind| RULE.between_yaml(&pool("v1.30.0", kind), &pool("v1.31.0", kind));
        expect(moved("KubeadmConfigTemplate"), &["warning: joins none"]);
        expect(moved("RKE2ConfigTemplate"), &[]);
    }
}
