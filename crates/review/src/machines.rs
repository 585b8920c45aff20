//! Cluster API's objects, read alike in v1beta1 and v1beta2: versions, numbers of machines, the
//! templates of a ClusterClass, and which control plane a pool belongs to.

use rustc_hash::FxHashMap;
use unitsmith_model::{ClusterId, Version};
use unitsmith_yaml::Node;

use crate::index::{Index, Key, Placed};
use crate::kube::{among, at, is_cluster_api, text};

const CORE: &str = "cluster.x-k8s.io";
/// The lists of pools, in a topology and in a class.
pub(crate) const POOLS: [&str; 2] = ["machineDeployments", "machinePools"];

/// What an object is to its cluster's machines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MachineRole {
    ControlPlane,
    /// A MachineDeployment or a MachinePool.
    Workers,
    /// A Cluster, which has machines of its own if it has a topology.
    Cluster,
    Class,
}

impl MachineRole {
    pub(crate) fn of(key: Key) -> Option<Self> {
        match (key.group, key.kind) {
            (CORE, "MachineDeployment" | "MachinePool") => Some(Self::Workers),
            (CORE, "Cluster") => Some(Self::Cluster),
            (CORE, "ClusterClass") => Some(Self::Class),
            (group, kind) if is_cluster_api(group) && kind.ends_with("ControlPlane") => {
                Some(Self::ControlPlane)
            }
            _ => None,
        }
    }

    /// Where it may state its Kubernetes. The RKE2 provider began with `agentConfig.version`.
    pub(crate) fn version_paths(self) -> &'static [&'static str] {
        match self {
            Self::ControlPlane => &["spec.version", "spec.agentConfig.version"],
            Self::Workers => &["spec.template.spec.version"],
            Self::Cluster => &["spec.topology.version"],
            Self::Class => &[],
        }
    }

    /// Its Kubernetes, with the path of that.
    pub(crate) fn version(self, node: &Node) -> Option<(&'static str, Version)> {
        let numbered = |path: &&'static str| {
            Some((*path, text(node, path).parse().ok().filter(Version::is_ordered)?))
        };
        self.version_paths().iter().find_map(numbered)
    }
}

/// A control plane of this kind runs as pods, or at a cloud provider.
pub(crate) fn is_hosted(kind: &str) -> bool {
    kind.contains("Managed") || among("KamajiControlPlane K0smotronControlPlane", kind)
}

/// A count or a percentage, as its bare number.
pub(crate) fn number(node: &Node, path: &str) -> Option<i64> {
    at(node, path)?.text()?.trim_end_matches('%').parse().ok()
}

/// A field of the rolling update of a control plane or of a MachineDeployment, with its path.
pub(crate) fn rolling(node: &Node, field: &str) -> Option<(String, i64)> {
    ["spec.rollout.strategy", "spec.rolloutStrategy", "spec.strategy"].into_iter().find_map(
        |strategy| {
            let path = format!("{strategy}.rollingUpdate.{field}");
            number(node, &path).map(|value| (path, value))
        },
    )
}

/// The pools of a Cluster's topology, each with its list.
pub(crate) fn pools(cluster: &Node) -> impl Iterator<Item = (&'static str, &Node)> {
    POOLS.into_iter().flat_map(|list| {
        cluster
            .items_at(&["spec", "topology", "workers", list])
            .iter()
            .map(move |pool| (list, pool))
    })
}

/// What a reference in `from` names. v1beta1 has `apiVersion` there, and v1beta2 `apiGroup`.
pub(crate) fn referent<'a>(from: Key<'a>, reference: &'a Node) -> Key<'a> {
    let in_version = || text(reference, "apiVersion").split('/').next().unwrap_or_default();
    Key {
        group: reference.str_at(&["apiGroup"]).unwrap_or_else(in_version),
        kind: text(reference, "kind"),
        name: text(reference, "name"),
        ..from
    }
}

/// The class of the Cluster `key`, whose tree is `cluster`, with the path that names it.
pub(crate) fn class_key<'a>(key: Key<'a>, cluster: &'a Node) -> Option<(&'static str, Key<'a>)> {
    let spellings = [
        ("spec.topology.classRef.name", "spec.topology.classRef.namespace"),
        ("spec.topology.class", "spec.topology.classNamespace"),
    ];
    spellings.into_iter().find_map(|(path, namespace)| {
        let namespace = at(cluster, namespace).and_then(Node::text).unwrap_or(key.namespace);
        Some((
            path,
            Key { kind: "ClusterClass", namespace, name: at(cluster, path)?.text()?, ..key },
        ))
    })
}

/// The class of a Cluster, if the release has it.
pub(crate) fn class_of<'a>(index: &Index<'a>, cluster: &Placed<'a>) -> Option<Placed<'a>> {
    index.get(class_key(cluster.key, cluster.node())?.1).first().copied()
}

/// The versions that a class lists for chained upgrades.
pub(crate) fn class_versions(class: &Node) -> &[Node] {
    class.items_at(&["spec", "kubernetesVersions"])
}

/// Its Clusters go up several minors in one edit, as Cluster API takes the steps.
pub(crate) fn chains_upgrades(class: &Node) -> bool {
    !class_versions(class).is_empty()
        || !text(class, "spec.upgrade.external.generateUpgradePlanExtension").is_empty()
}

/// The place of a template in a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplateSlot<'a> {
    Infrastructure,
    ControlPlane,
    ControlPlaneMachines,
    /// With the list and the name of the worker class.
    WorkerMachines(&'static str, &'a str),
    WorkerBootstrap(&'static str, &'a str),
}

/// The templates that a class refers to.
pub(crate) fn class_templates<'a>(class: &Placed<'a>) -> Vec<(TemplateSlot<'a>, Key<'a>)> {
    let node = class.node();
    let mut holders = vec![
        (TemplateSlot::Infrastructure, at(node, "spec.infrastructure")),
        (TemplateSlot::ControlPlane, at(node, "spec.controlPlane")),
        (TemplateSlot::ControlPlaneMachines, at(node, "spec.controlPlane.machineInfrastructure")),
    ];
    for list in POOLS {
        for worker in node.items_at(&["spec", "workers", list]) {
            let (name, inner) = (text(worker, "class"), worker.get("template").unwrap_or(worker));
            holders.push((TemplateSlot::WorkerMachines(list, name), inner.get("infrastructure")));
            holders.push((TemplateSlot::WorkerBootstrap(list, name), inner.get("bootstrap")));
        }
    }
    let template = |(slot, holder): (_, Option<&'a Node>)| {
        Some((slot, referent(class.key, holder?.get("templateRef").or(holder?.get("ref"))?)))
    };
    holders.into_iter().filter_map(template).collect()
}

/// Finds the object that has the version of a pool's control plane.
pub(crate) struct ControlPlanes<'i, 'a> {
    index: &'i Index<'a>,
    /// For a Cluster that is not in the release: by the label that names it.
    labelled: FxHashMap<(&'a ClusterId, &'a str, &'a str), Placed<'a>>,
}

impl<'i, 'a> ControlPlanes<'i, 'a> {
    pub(crate) fn new(index: &'i Index<'a>) -> Self {
        let entry = |own: &Placed<'a>| {
            MachineRole::of(own.key).filter(|part| *part == MachineRole::ControlPlane)?;
            let name = own.object.label("cluster.x-k8s.io/cluster-name")?;
            Some(((own.key.cluster, own.key.namespace, name), *own))
        };
        Self { index, labelled: index.all.iter().filter_map(entry).collect() }
    }

    pub(crate) fn of(&self, workers: &Placed<'a>) -> Option<(Placed<'a>, Version)> {
        let key =
            Key { kind: "Cluster", name: text(workers.node(), "spec.clusterName"), ..workers.key };
        let cluster = self.index.get(key).first();
        let named = cluster.and_then(|cluster| at(cluster.node(), "spec.controlPlaneRef"));
        let named = named.and_then(|reference| self.index.get(referent(key, reference)).first());
        let labelled = self.labelled.get(&(key.cluster, key.namespace, key.name));
        let versioned =
            |own: &Placed<'a>| Some((*own, MachineRole::of(own.key)?.version(own.node())?.1));
        [cluster, named, labelled].into_iter().flatten().find_map(versioned)
    }
}

#[cfg(test)]
pub(crate) mod samples {
    use crate::testing::object;

    pub(crate) const VERSIONS: [&str; 2] = ["v1beta1", "v1beta2"];

    pub(crate) fn control_plane(kind: &str, spec: &str) -> String {
        object(
            "controlplane.cluster.x-k8s.io/v1beta1",
            kind,
            "fleet/servers",
            &format!("spec: {{{spec}}}"),
        )
    }

    pub(crate) fn workers(spec: &str, template: &str) -> String {
        let spec =
            format!("spec: {{clusterName: edge, {spec} template: {{spec: {{{template}}}}}}}");
        object("cluster.x-k8s.io/v1beta1", "MachineDeployment", "fleet/pool", &spec)
    }

    /// A class with the worker class `general`, whose machines are from the template `small`.
    pub(crate) fn class(version: &str, name: &str, more: &str) -> String {
        let key = if version == "v1beta1" { "ref" } else { "templateRef" };
        let to = |group, kind, name| {
            format!(
                "{key}: {{apiVersion: {group}.cluster.x-k8s.io/{version}, kind: {kind}, name: {name}}}"
            )
        };
        let mut worker = format!(
            "infrastructure: {{{}}}",
            to("infrastructure", "Metal3MachineTemplate", "small")
        );
        if version == "v1beta1" {
            worker = format!("template: {{{worker}}}");
        }
        let servers = to("controlplane", "KubeadmControlPlaneTemplate", "servers");
        let spec = format!(
            "spec: {{{more} controlPlane: {{{servers}}}, workers: {{machineDeployments: [{{class: general, {worker}}}]}}}}"
        );
        object(
            &format!("cluster.x-k8s.io/{version}"),
            "ClusterClass",
            &format!("fleet/{name}"),
            &spec,
        )
    }

    /// The Cluster `edge` of the class `standard` on v1.32.1, with 3 servers and 4 workers.
    pub(crate) fn topology(version: &str) -> String {
        let class =
            if version == "v1beta1" { "class: standard" } else { "classRef: {name: standard}" };
        let spec = format!(
            "spec: {{topology: {{{class}, version: v1.32.1, controlPlane: {{replicas: 3}}, \
            workers: {{machineDeployments: [{{name: web, class: general, replicas: 4}}]}}}}}}"
        );
        object(&format!("cluster.x-k8s.io/{version}"), "Cluster", "fleet/edge", &spec)
    }
}
