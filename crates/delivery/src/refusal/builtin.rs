//! The fields of built-in kinds that the API server will not update. A test holds this table
//! against a real one.

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::kube::{RBAC, among, at, is_true, quantity, text};
use unitsmith_yaml::Node;

use crate::index::Key;

/// When a change of a field is refused.
#[derive(Clone, Copy)]
enum When {
    Always,
    /// The server picks a value if there is none, or keeps the one that it has.
    BothSet,
    /// It may be set once.
    WasSet,
    /// Leaving it out means this value.
    DefaultIs(&'static str),
    /// Given the old and the new object.
    If(fn(&Node, &Node) -> bool),
}
use When::*;

const SEALED: When = If(|was, _| is_true(was, "immutable"));

/// The group, the kinds, and the fields.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str, When)] = &[
    ("apps", "Deployment DaemonSet ReplicaSet StatefulSet", "spec.selector", WasSet),
    ("apps", "StatefulSet", "spec.serviceName spec.volumeClaimTemplates", Always),
    ("apps", "StatefulSet", "spec.podManagementPolicy", DefaultIs("OrderedReady")),
    ("batch", "Job", "spec.template spec.podFailurePolicy spec.successPolicy spec.backoffLimitPerIndex spec.managedBy", Always),
    ("batch", "Job", "spec.selector", BothSet),
    ("batch", "Job", "spec.completionMode", DefaultIs("NonIndexed")),
    ("batch", "Job", "spec.completions", If(changes_completions)),
    ("", "Service", "spec.clusterIP", If(changes_cluster_ip)),
    ("", "Service", "spec.healthCheckNodePort", BothSet),
    ("", "Service", "spec.loadBalancerClass", If(|was, now| [was, now].iter().all(|service| text(service, "spec.type") == "LoadBalancer"))),
    ("", "ConfigMap Secret", "data binaryData immutable", SEALED),
    ("", "Secret", "type", DefaultIs("Opaque")),
    ("", "PersistentVolumeClaim", "spec.accessModes spec.selector spec.dataSource spec.dataSourceRef", Always),
    ("", "PersistentVolumeClaim", "spec.storageClassName spec.volumeName", WasSet),
    ("", "PersistentVolumeClaim", "spec.resources.requests.storage", If(shrinks)),
    ("", "PersistentVolumeClaim PersistentVolume", "spec.volumeMode", DefaultIs("Filesystem")),
    ("", "PersistentVolume", "spec.csi.driver spec.csi.volumeHandle spec.csi.volumeAttributes spec.csi.fsType \
        spec.hostPath spec.local spec.nfs spec.iscsi spec.fc", Always),
    ("", "PersistentVolume", "spec.nodeAffinity", WasSet),
    ("", "Pod", "spec", If(|was, now| !same("spec", fixed_part(was).as_ref(), fixed_part(now).as_ref()))),
    ("", "ResourceQuota", "spec.scopes", Always),
    (RBAC, "RoleBinding ClusterRoleBinding", "roleRef.kind roleRef.name", Always),
    ("apiextensions.k8s.io", "CustomResourceDefinition", "spec.scope spec.names.kind", BothSet),
    ("discovery.k8s.io", "EndpointSlice", "addressType", Always),
    ("networking.k8s.io", "IngressClass", "spec.controller", Always),
    ("node.k8s.io", "RuntimeClass", "handler", Always),
    ("scheduling.k8s.io", "PriorityClass", "value", DefaultIs("0")),
    ("scheduling.k8s.io", "PriorityClass", "preemptionPolicy", DefaultIs("PreemptLowerPriority")),
    ("storage.k8s.io", "StorageClass", "provisioner parameters", Always),
    ("storage.k8s.io", "StorageClass", "reclaimPolicy", DefaultIs("Delete")),
    ("storage.k8s.io", "StorageClass", "volumeBindingMode", DefaultIs("Immediate")),
    ("storage.k8s.io", "CSIDriver", "spec.attachRequired", DefaultIs("true")),
    ("storage.k8s.io", "CSIDriver", "spec.volumeLifecycleModes", If(changes_modes)),
];

/// What the server fills in inside pod and claim templates, so that to write it changes nothing.
const DEFAULTS: &[(&str, &str)] = &[
    ("apiVersion", "v1"),
    ("kind", "PersistentVolumeClaim"),
    ("volumeMode", "Filesystem"),
    ("phase", "Pending"),
    ("protocol", "TCP"),
    ("dnsPolicy", "ClusterFirst"),
    ("schedulerName", "default-scheduler"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("imagePullPolicy", "IfNotPresent"),
    ("defaultMode", "420"),
    ("readOnly", "false"),
    ("hostNetwork", "false"),
];

/// Fields in which an empty text is a value. In any other it is the same as none.
const MAY_BE_EMPTY: &str = "storageClassName volumeAttributesClassName";
/// Maps whose keys are the user's, and have no defaults.
const FREE_MAPS: &str =
    "labels annotations matchLabels nodeSelector data binaryData parameters volumeAttributes";

/// The path of each field whose change from `was` to `now` the API server refuses.
pub(super) fn refused(key: Key, was: &Node, now: &Node) -> Vec<String> {
    let [was, now] = &[was, now].map(with_string_data_encoded);
    let is_refused = |path: &str, when| {
        let name = path.rsplit('.').next().unwrap_or_default();
        let [old, new] =
            [was, now].map(|side| at(side, path).filter(|value| !is_blank(name, value)));
        !same(name, old, new)
            && match when {
                Always => true,
                BothSet => old.is_some() && new.is_some(),
                WasSet => old.is_some(),
                DefaultIs(default) => {
                    old.and_then(Node::text).unwrap_or(default)
                        != new.and_then(Node::text).unwrap_or(default)
                }
                If(holds) => holds(was, now),
            }
    };
    let rows =
        TABLE.iter().filter(|(group, kinds, ..)| *group == key.group && among(kinds, key.kind));
    let fields =
        rows.flat_map(|(.., paths, when)| paths.split_ascii_whitespace().map(|path| (path, *when)));
    fields.filter(|(path, when)| is_refused(path, *when)).map(|(path, _)| path.into()).collect()
}

/// The strategy of a workload, if that stops rolling while the server keeps the `rollingUpdate`
/// that it filled in. A server-side apply removes only what was stated.
pub(super) fn stranded_strategy(key: Key, was: &Node, now: &Node) -> Option<&'static str> {
    let (path, still) = match (key.group, key.kind) {
        ("apps", "Deployment") => ("spec.strategy", "Recreate"),
        ("apps", "StatefulSet") => ("spec.updateStrategy", "OnDelete"),
        _ => return None,
    };
    let was_filled_in = at(was, path).is_none_or(|strategy| {
        let kind = text(strategy, "type");
        let has_default = kind.is_empty() || key.kind == "Deployment" && kind != still;
        has_default && strategy.get("rollingUpdate").is_none()
    });
    (was_filled_in && text(at(now, path)?, "type") == still).then_some(path)
}

/// Two values of the field `key` are equal once the server has decoded them.
pub(super) fn same(key: &str, was: Option<&Node>, now: Option<&Node>) -> bool {
    was == now || was.and_then(|old| decoded(key, old)) == now.and_then(|new| decoded(key, new))
}

/// The API server merges a Secret's `stringData` into its `data` before it compares.
fn with_string_data_encoded(object: &Node) -> Node {
    let mut encoded = object.clone();
    for (key, value) in object.get("stringData").into_iter().flat_map(Node::entries) {
        encoded.set_at(&["data", key], BASE64_STANDARD.encode(value.text().unwrap_or_default()));
    }
    encoded
}

fn is_blank(key: &str, node: &Node) -> bool {
    node.as_str() == Some("") && !among(MAY_BE_EMPTY, key)
}

/// The value without what the API server drops or fills in, or `None` if nothing is left.
fn decoded(key: &str, node: &Node) -> Option<Node> {
    if is_blank(key, node) {
        None
    } else if node.is_map() && among(FREE_MAPS, key) {
        (!node.pairs().is_empty()).then(|| node.clone())
    } else if node.is_map() {
        let pairs: Vec<_> =
            node.entries().filter_map(|(key, value)| Some((key, decoded(key, value)?))).collect();
        (!pairs.is_empty()).then(|| Node::map(pairs))
    } else if node.is_seq() {
        let items = node.items().iter().map(|item| decoded("", item).unwrap_or_default());
        (!node.items().is_empty()).then(|| Node::seq(items))
    } else if let Some(amount) = among("cpu memory storage", key).then(|| quantity(node)).flatten()
    {
        Some(amount.to_string().into())
    } else {
        (!node.is_null() && !DEFAULTS.contains(&(key, node.text()?))).then(|| node.clone())
    }
}

/// Kubernetes defaults `completions` to 1 if `parallelism` is unset too. Only an indexed Job may
/// change it, and only to equal its `parallelism`.
fn changes_completions(was: &Node, now: &Node) -> bool {
    let completions = |job| match (text(job, "spec.completions"), text(job, "spec.parallelism")) {
        ("", "") => "1",
        (completions, _) => completions,
    };
    let is_elastic = text(now, "spec.completionMode") == "Indexed"
        && completions(now) == text(now, "spec.parallelism");
    completions(was) != completions(now) && !is_elastic
}

/// The server keeps an address that is no longer stated. It may have picked the very address that
/// is now stated, but never `None`.
fn changes_cluster_ip(was: &Node, now: &Node) -> bool {
    let (old, new) = (text(was, "spec.clusterIP"), text(now, "spec.clusterIP"));
    let has_address = [was, now].iter().all(|service| text(service, "spec.type") != "ExternalName");
    let stays_headless = old == "None" && at(now, "spec.clusterIP").is_none();
    let needs_address = among("NodePort LoadBalancer", text(now, "spec.type"));
    has_address && !new.is_empty() && (!old.is_empty() || new == "None")
        || stays_headless && needs_address
}

fn changes_modes(was: &Node, now: &Node) -> bool {
    let modes = |driver: &Node| match driver.items_at(&["spec", "volumeLifecycleModes"]) {
        [] => vec![Node::from("Persistent")],
        modes => modes.to_vec(),
    };
    modes(was) != modes(now)
}

fn shrinks(was: &Node, now: &Node) -> bool {
    let size = |claim| at(claim, "spec.resources.requests.storage").and_then(quantity);
    size(was).zip(size(now)).is_some_and(|(was, now)| now < was)
}

/// A Pod's `spec` without what may be updated.
fn fixed_part(pod: &Node) -> Option<Node> {
    let mut spec = pod.get("spec")?.clone();
    for key in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        spec.remove(key);
    }
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
            container.remove("image");
        }
    }
    Some(spec)
}
