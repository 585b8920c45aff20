//! What the rules and the diff know of Kubernetes' own kinds.
//!
//! It says where a kind keeps its pod template or its webhooks, so that a rule is written once for
//! all such kinds. The `model` crate's helpers for paths are re-exported here.

use unitsmith_model::{Object, ObjectId};
use unitsmith_yaml::Node;

pub(crate) use unitsmith_model::kube::{
    RBAC, among, at, is_cluster_api, is_placeholder, is_true, join, quantity, strings, text,
};

pub(crate) fn is_webhook_configuration(id: &ObjectId) -> bool {
    id.group == "admissionregistration.k8s.io" && id.kind.ends_with("WebhookConfiguration")
}

/// The `metadata` and `spec` of the pods that a workload runs.
pub(crate) fn pod_template(object: &Object) -> Option<&Node> {
    let path: &[&str] = match (object.id().group.as_str(), object.id().kind.as_str()) {
        ("", "Pod") => &[],
        ("apps" | "extensions", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet")
        | ("", "ReplicationController")
        | ("argoproj.io", "Rollout")
        | ("batch", "Job") => &["spec", "template"],
        ("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
        _ => return None,
    };
    object.node().at(path)
}

/// Each container of a pod template, the init containers first.
pub(crate) fn containers(template: &Node) -> impl Iterator<Item = &Node> {
    ["initContainers", "containers"].into_iter().flat_map(|list| template.items_at(&["spec", list]))
}

/// The `clientConfig` of each webhook that the API server calls for this object, with its path.
/// An APIService's `spec` has the same `service` and `caBundle`.
pub(crate) fn client_configs(object: &Object) -> Vec<(String, &Node)> {
    let node = object.node();
    let single =
        |path: &str| at(node, path).map(|config| (path.to_string(), config)).into_iter().collect();
    if object.is_crd() && node.str_at(&["spec", "conversion", "strategy"]) == Some("Webhook") {
        single("spec.conversion.webhook.clientConfig")
    } else if object.is("apiregistration.k8s.io", "APIService") {
        single("spec")
    } else if is_webhook_configuration(object.id()) {
        let hooks = node.items_at(&["webhooks"]).iter();
        let path = |hook: &Node| {
            format!("webhooks[{}].clientConfig", hook.str_at(&["name"]).unwrap_or_default())
        };
        hooks.filter_map(|hook| Some((path(hook), hook.get("clientConfig")?))).collect()
    } else {
        Vec::new()
    }
}
