//! A dump has only the fields that a diagnosis reads. Any other may hold a secret, under any name.

use unitsmith_model::{Object, Result};
use unitsmith_yaml::{Node, emit};

use super::health::is_hook;
use super::sources::REQUESTED_AT;

const FIELDS: &str = "apiVersion kind status \
    metadata.name metadata.namespace metadata.uid metadata.generation metadata.labels \
    metadata.ownerReferences metadata.creationTimestamp metadata.deletionTimestamp metadata.finalizers \
    spec.dependsOn spec.wait spec.healthChecks spec.suspend spec.sourceRef spec.chartRef \
    spec.kubeConfig.secretRef spec.kubeConfig.configMapRef spec.targetNamespace spec.url spec.ref \
    spec.replicas spec.selector.matchLabels spec.updateStrategy spec.volumes.persistentVolumeClaim \
    spec.controlPlaneRef spec.infrastructureRef spec.bootstrap.configRef";

const EVENT_FIELDS: &str = "involvedObject type reason message count lastTimestamp eventTime";

/// A YAML list, as kubectl prints one.
pub(super) fn of(objects: &[Object], mask: &dyn Fn(&Node) -> Node) -> Result<String> {
    let items = Node::seq(objects.iter().map(|object| reduced(object, mask)));
    Ok(emit(&Node::map([("apiVersion", "v1".into()), ("kind", "List".into()), ("items", items)]))?)
}

fn reduced(object: &Object, mask: &dyn Fn(&Node) -> Node) -> Node {
    let more = if object.id().kind == "Event" { EVENT_FIELDS } else { "" };
    let paths: Vec<_> = FIELDS.split_whitespace().chain(more.split_whitespace()).collect();
    let mut node = picked(object.node(), &paths);
    if let Some(url) = node.at_mut(&["spec", "url"]) {
        *url = mask(url);
    }
    let annotations = object.node().at(&["metadata", "annotations"]);
    for (key, value) in annotations.into_iter().flat_map(Node::entries) {
        if key == REQUESTED_AT || is_hook(key) {
            node.set_at(&["metadata", "annotations", key], value.clone());
        }
    }
    node
}

/// What `node` has at the dotted `paths`, which go through each item of a list.
fn picked(node: &Node, paths: &[&str]) -> Node {
    if node.is_seq() {
        return Node::seq(node.items().iter().map(|item| picked(item, paths)));
    }
    Node::map(node.entries().filter_map(|(key, value)| {
        let below: Vec<_> =
            paths.iter().filter_map(|path| path.strip_prefix(key)?.strip_prefix('.')).collect();
        match paths.contains(&key) {
            true => Some((key, value.clone())),
            false => (!below.is_empty()).then(|| (key, picked(value, &below))),
        }
    }))
}
