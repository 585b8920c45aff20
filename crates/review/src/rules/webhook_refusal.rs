//! An object that the validating webhooks of Cluster API will refuse.
//!
//! Those checks are in Go and in no CRD's schema, so they are repeated here. Fields that are merely
//! frozen are in the `delivery` crate, since they decide a fate.

use unitsmith_model::{Code, Finding, Severity, Version};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{at, is_placeholder, text};
use crate::machines::{
    MachineRole, TemplateSlot, class_key, class_of, class_templates, class_versions, number, pools,
    rolling,
};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::WebhookRefusal,
        summary: "A webhook of Cluster API will refuse an object.",
        reason: "Flux then applies nothing of the unit. A KubeadmControlPlane needs an odd number of \
            replicas unless its etcd is external, and three for `maxSurge: 0`. No control plane may have \
            none. A MachineDeployment's template must match its selector, and its `maxSurge` and \
            `maxUnavailable` cannot both be 0. A topology needs the worker classes that it names and, \
            if its ClusterClass lists versions, one of those. That list ascends and leaves no minor out. \
            A class cannot go while a Cluster uses it, and neither an edit of it nor a move to another \
            may change the kind of a template. A frozen field is `immutable-field`.",
        fix: "Change the field that the finding names. For templates of another kind, make a new cluster.",
    },
    run: Run::Both(invalid, incompatible),
};

fn refusal(placed: &Placed, path: &str, fact: String) -> Finding {
    let message = format!("`{path}` of {} {fact}, which Cluster API refuses", placed.id());
    placed.finding_at(path, Code::WebhookRefusal, Severity::Error, message)
}

fn invalid(index: &Index) -> Vec<Finding> {
    let mut findings = Vec::new();
    for placed in &index.all {
        match MachineRole::of(placed.key) {
            Some(MachineRole::ControlPlane) => findings.extend(control_plane(placed)),
            Some(MachineRole::Workers) if placed.key.kind == "MachineDeployment" => {
                findings.extend(workers(placed))
            }
            Some(MachineRole::Cluster) => {
                findings.extend(
                    class_of(index, placed).iter().flat_map(|class| topology(index, placed, class)),
                );
            }
            Some(MachineRole::Class) => findings.extend(listed_versions(placed)),
            _ => {}
        }
    }
    findings
}

fn control_plane(placed: &Placed) -> Option<Finding> {
    let (node, is_kubeadm) = (placed.node(), placed.key.kind == "KubeadmControlPlane");
    let replicas =
        number(node, "spec.replicas").or(at(node, "spec.replicas").is_none().then_some(1))?;
    let is_stacked =
        at(node, "spec.kubeadmConfigSpec.clusterConfiguration.etcd.external").is_none();
    let (path, fact, hint) = match rolling(node, "maxSurge") {
        _ if replicas <= 0 && (is_kubeadm || placed.key.kind == "RKE2ControlPlane") => (
            "spec.replicas".into(),
            format!("is {replicas}"),
            "to remove a cluster, delete its Cluster",
        ),
        _ if !is_kubeadm => return None,
        _ if replicas % 2 == 0 && is_stacked => (
            "spec.replicas".into(),
            format!("is {replicas}, an even number of etcd members"),
            "take an odd number",
        ),
        Some((path, 0)) if replicas < 3 => {
            (path, "is 0 with fewer than 3 replicas".into(), "set it to 1")
        }
        Some((path, surge @ 2..)) => (path, format!("is {surge}"), "set it to 0 or 1"),
        _ => return None,
    };
    Some(refusal(placed, &path, fact).hint(hint))
}

fn workers(placed: &Placed) -> Vec<Finding> {
    let (node, mut findings) = (placed.node(), Vec::new());
    let labels = at(node, "spec.template.metadata.labels");
    for (key, value) in at(node, "spec.selector.matchLabels").into_iter().flat_map(Node::entries) {
        let [wanted, own] =
            [Some(value), labels.and_then(|labels| labels.get(key))].map(|side| side?.text());
        let is_unknown = [wanted, own].into_iter().flatten().any(is_placeholder);
        // Cluster API adds its own labels to the template.
        if wanted != own && !is_unknown && !key.starts_with("cluster.x-k8s.io/") {
            let fact = format!("does not match the selector's `{key}`");
            let finding = refusal(placed, "spec.template.metadata.labels", fact).about(key);
            findings.push(finding.hint("give the template each label that the selector has"));
        }
    }
    // `maxUnavailable` is 0 unless it is set.
    if let Some((path, 0)) = rolling(node, "maxSurge") {
        let other = path.replace("maxSurge", "maxUnavailable");
        if at(node, &other).is_none() || number(node, &other) == Some(0) {
            findings.push(
                refusal(placed, &path, "is 0, and so is `maxUnavailable`".into())
                    .hint("raise one of them"),
            );
        }
    }
    findings
}

/// The topology's controller would make a KubeadmControlPlane that its webhook refuses.
fn even_servers<'a>(index: &Index<'a>, cluster: &Placed, class: &Placed<'a>) -> Option<Finding> {
    let path = "spec.topology.controlPlane.replicas";
    let replicas = number(cluster.node(), path).filter(|replicas| replicas % 2 == 0)?;
    let (_, key) = class_templates(class)
        .into_iter()
        .find(|(_, key)| key.kind == "KubeadmControlPlaneTemplate")?;
    let etcd = "spec.template.spec.kubeadmConfigSpec.clusterConfiguration.etcd.external";
    // A patch may make etcd external, and so may a template that is not in the release.
    let is_stacked = at(index.get(key).first()?.node(), etcd).is_none()
        && !class.object.yaml().contains("external");
    let fact = format!("is {replicas}, an even number of etcd members");
    is_stacked.then(|| refusal(cluster, path, fact).hint("take an odd number"))
}

fn topology<'a>(index: &Index<'a>, cluster: &Placed, class: &Placed<'a>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(even_servers(index, cluster, class));
    for (list, pool) in pools(cluster.node()) {
        let (wanted, defined) =
            (text(pool, "class"), class.node().items_at(&["spec", "workers", list]));
        if !is_placeholder(wanted) && defined.iter().all(|worker| text(worker, "class") != wanted) {
            let path = format!("spec.topology.workers.{list}[{}].class", text(pool, "name"));
            let finding = refusal(
                cluster,
                &path,
                format!("is `{wanted}`, and {} has no such class", class.id()),
            );
            findings.push(finding.hint("keep a worker class until no Cluster uses it"));
        }
    }
    let listed: Vec<_> = class_versions(class.node()).iter().filter_map(Node::text).collect();
    if let Some((path, version)) = MachineRole::Cluster.version(cluster.node())
        && !listed.is_empty()
        && !listed.iter().any(|own| is_placeholder(own) || own.parse().as_ref() == Ok(&version))
    {
        let finding =
            refusal(cluster, path, format!("is {version}, and {} does not list that", class.id()));
        findings.push(finding.hint("add it to the class's `kubernetesVersions`"));
    }
    findings
}

fn listed_versions(class: &Placed) -> Option<Finding> {
    let numbered = |node: &Node| node.text()?.parse().ok().filter(Version::is_ordered);
    let versions: Vec<_> =
        class_versions(class.node()).iter().map(numbered).collect::<Option<_>>()?;
    let is_wrong = |pair: &&[Version]| {
        pair[1].plain() < pair[0].plain() || pair[1].minor().saturating_sub(pair[0].minor()) > 1
    };
    let pair = versions.windows(2).find(is_wrong)?;
    let finding =
        refusal(class, "spec.kubernetesVersions", format!("goes from {} to {}", pair[0], pair[1]));
    Some(finding.hint("list them in order, with at least one of each minor"))
}

fn incompatible(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    let hint = "keep the kinds of the templates, or make a new cluster";
    for pair in upgrade.updated() {
        let classes = match MachineRole::of(pair.new.key) {
            Some(MachineRole::Class) => Some((pair.old, pair.new)),
            Some(MachineRole::Cluster) => class_of(&upgrade.before, &pair.old)
                .zip(class_of(&upgrade.after, &pair.new))
                .filter(|(old, new)| old.key != new.key),
            _ => None,
        };
        let Some((new, change)) =
            classes.and_then(|(old, new)| Some((new, changed_kind(&old, &new)?)))
        else {
            continue;
        };
        let finding = match class_key(pair.new.key, pair.new.node()) {
            Some((path, _)) => refusal(
                &pair.new,
                path,
                format!("becomes `{}`, a class with {change}", new.key.name),
            ),
            None => refusal(&pair.new, "spec", format!("gets {change}")),
        };
        findings.push(finding.hint(hint));
    }
    let gone: Vec<_> = upgrade
        .pruned()
        .filter(|old| MachineRole::of(old.key) == Some(MachineRole::Class))
        .collect();
    for cluster in upgrade
        .after
        .all
        .iter()
        .filter(|own| MachineRole::of(own.key) == Some(MachineRole::Cluster))
    {
        let named = class_key(cluster.key, cluster.node());
        if let Some((path, key)) = named.filter(|(_, key)| gone.iter().any(|old| old.key == *key)) {
            let finding = refusal(
                cluster,
                path,
                format!("is still `{}`, and that class is deleted", key.name),
            );
            findings.push(finding.hint("move its Clusters to another class first"));
        }
    }
    findings
}

/// A bootstrap template may become one of another kind, and no other may.
fn changed_kind<'a>(old: &Placed<'a>, new: &Placed<'a>) -> Option<String> {
    let olds = class_templates(old);
    class_templates(new).into_iter().find_map(|(slot, now)| {
        let (_, was) = olds
            .iter()
            .find(|(own, _)| *own == slot && !matches!(slot, TemplateSlot::WorkerBootstrap(..)))?;
        ((was.group, was.kind) != (now.group, now.kind))
            .then(|| format!("a {} in the place of a {}", now.kind, was.kind))
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::machines::samples::*;
    use crate::testing::*;

    #[test]
    fn knows_the_numbers_that_control_planes_take() {
        let kubeadm = |spec| RULE.on_yaml(&control_plane("KubeadmControlPlane", spec));
        expect(kubeadm("replicas: 4"), &["error: even number"]);
        expect(
            kubeadm(
                "replicas: 4, kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: [a]}}}}",
            ),
            &[],
        );
        expect(
            kubeadm("rolloutStrategy: {rollingUpdate: {maxSurge: 0}}"),
            &["error: fewer than 3"],
        );
        expect(kubeadm("replicas: 3, rollout: {strategy: {rollingUpdate: {maxSurge: 0}}}"), &[]);
        expect(kubeadm("replicas: '${COUNT}'"), &[]);
        expect(RULE.on_yaml(&control_plane("RKE2ControlPlane", "replicas: 4")), &[]);
        expect(RULE.on_yaml(&control_plane("RKE2ControlPlane", "replicas: 0")), &["error: is 0"]);
    }

    #[test]
    fn knows_selectors_and_strategies() {
        let pool = |spec| RULE.on_yaml(&workers(spec, ""));
        expect(pool("selector: {matchLabels: {pool: a}},"), &["error: the selector's `pool`"]);
        expect(pool("selector: {matchLabels: {cluster.x-k8s.io/cluster-name: edge}},"), &[]);
        expect(
            pool("strategy: {rollingUpdate: {maxSurge: 0%}},"),
            &["error: so is `maxUnavailable`"],
        );
        expect(
            pool("rollout: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}},"),
            &[],
        );
    }

    #[test]
    fn a_topology_and_its_class_must_agree() {
        for version in VERSIONS {
            let (cluster, standard) = (topology(version), class(version, "standard", ""));
            let listing = |list| {
                RULE.on_yaml(
                    &(class(version, "standard", &format!("kubernetesVersions: [{list}],"))
                        + &cluster),
                )
            };
            expect(listing("v1.32.1, v1.33.0"), &[]);
            expect(listing("v1.33.0"), &["error: does not list"]);
            expect(listing("v1.32.1, v1.34.0"), &["error: from v1.32.1 to v1.34.0"]);
            expect(
                RULE.on_yaml(&(standard.replace("general", "big") + &cluster)),
                &["error: no such class"],
            );

            let before = standard.clone() + &cluster;
            let api = format!("controlplane.cluster.x-k8s.io/{version}");
            let whole =
                before.clone() + &object(&api, "KubeadmControlPlaneTemplate", "fleet/servers", "");
            expect(RULE.on_yaml(&whole), &[]);
            expect(
                RULE.on_yaml(&whole.replace("replicas: 3", "replicas: 4")),
                &["error: even number"],
            );
            let moved =
                |other: String| standard.clone() + &other + &cluster.replace("standard", "next");
            let next = class(version, "next", "");
            expect(RULE.between_yaml(&before, &moved(next.clone())), &[]);
            expect(
                RULE.between_yaml(&before, &moved(next.replace("Kubeadm", "RKE2"))),
                &["error: becomes `next`"],
            );
            expect(
                RULE.between_yaml(&before, &before.replace("Metal3", "Docker")),
                &["error: DockerMachineTemplate"],
            );
            expect(RULE.between_yaml(&before, &cluster), &["error: is deleted"]);
        }
    }
}
