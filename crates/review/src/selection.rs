//! Which pods, objects and namespaces a selector takes.
//!
//! Admission and network policies use label selectors, with `matchLabels` and `matchExpressions`. A
//! Service has a plain map of labels, and [`Pods`] indexes the workloads for that.

use rustc_hash::FxHashMap;
use unitsmith_yaml::Node;

use crate::index::{Index, Key, Placed};
use crate::kube::{among, at, containers, pod_template, text};

/// A label selector takes an object, or the pods of a template.
pub(crate) fn selects(selector: &Node, labelled: &Node) -> bool {
    let label = |key: &str| labelled.at(&["metadata", "labels", key]).and_then(Node::text);
    let holds = |expression: &Node| {
        let own = label(text(expression, "key"));
        let is_among = own.is_some()
            && expression.items_at(&["values"]).iter().any(|listed| listed.text() == own);
        match text(expression, "operator") {
            "In" => is_among,
            "NotIn" => !is_among,
            "Exists" => own.is_some(),
            _ => own.is_none(),
        }
    };
    let mut labels = selector.get("matchLabels").into_iter().flat_map(Node::entries);
    labels.all(|(key, value)| label(key) == value.text())
        && selector.items_at(&["matchExpressions"]).iter().all(holds)
}

/// The API server gives every namespace this label, with the namespace's name.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The namespace of `key` as the API server holds it, if the release has it.
pub(crate) fn namespace_of<'a>(index: &Index<'a>, key: Key<'a>) -> Option<Node> {
    let name = namespace_name(key);
    let namespace =
        index.get(Key { group: "", kind: "Namespace", namespace: "", name, ..key }).first()?;
    Some(with_name_label(namespace.node().clone(), name))
}

fn namespace_name(key: Key<'_>) -> &str {
    if key.kind == "Namespace" { key.name } else { key.namespace }
}

fn with_name_label(mut namespace: Node, name: &str) -> Node {
    namespace.set_at(&["metadata", "labels", NAME_LABEL], name);
    namespace
}

/// A `namespaceSelector` surely takes the object at `key`. Of a namespace that the release lacks,
/// only the label with its name is known.
pub(crate) fn selects_namespace<'a>(index: &Index<'a>, selector: &Node, key: Key<'a>) -> bool {
    let name = namespace_name(key);
    let labels =
        selector.get("matchLabels").into_iter().flat_map(Node::entries).map(|(label, _)| label);
    let mut labels = labels
        .chain(selector.items_at(&["matchExpressions"]).iter().map(|entry| text(entry, "key")));
    match namespace_of(index, key) {
        _ if name.is_empty() => true,
        Some(namespace) => selects(selector, &namespace),
        None => {
            labels.all(|label| label == NAME_LABEL)
                && selects(selector, &with_name_label(Node::empty_map(), name))
        }
    }
}

/// Controllers put these on pods, so no template has them.
const ADDED_LABELS: &str = "statefulset.kubernetes.io/pod-name apps.kubernetes.io/pod-index \
    controller-revision-hash pod-template-hash rollouts-pod-template-hash";

/// A side's workloads, by namespace and each label of their pods.
pub(crate) struct Pods<'a>(FxHashMap<(&'a str, &'a str, &'a str), Vec<Placed<'a>>>);

impl<'a> Pods<'a> {
    /// The workloads that run for good.
    pub(crate) fn serving(index: &Index<'a>) -> Self {
        Self::new(index.all.iter().filter(|placed| placed.key.group != "batch"))
    }

    pub(crate) fn new<'i>(workloads: impl Iterator<Item = &'i Placed<'a>>) -> Self
    where
        'a: 'i,
    {
        let mut pods = FxHashMap::<_, Vec<_>>::default();
        for placed in workloads {
            for (key, value) in labels(placed).into_iter().flat_map(Node::entries) {
                pods.entry((placed.key.namespace, key, value.text().unwrap_or_default()))
                    .or_default()
                    .push(*placed);
            }
        }
        Self(pods)
    }

    pub(crate) fn selected_by(&self, service: &Placed<'a>) -> Vec<Placed<'a>> {
        let with_label = |(key, value)| {
            self.0.get(&(service.key.namespace, key, value)).map_or(&[][..], Vec::as_slice)
        };
        let fewest =
            selector(service).map(with_label).min_by_key(|pods| pods.len()).unwrap_or_default();
        let is_selected = |workload: &Placed| {
            workload.key.cluster == service.key.cluster && lacking(service, workload).is_empty()
        };
        fewest.iter().copied().filter(is_selected).collect()
    }
}

fn labels<'a>(workload: &Placed<'a>) -> Option<&'a Node> {
    at(pod_template(workload.object)?, "metadata.labels")
}

pub(crate) fn selector<'a>(
    service: &Placed<'a>,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let entries = at(service.node(), "spec.selector").into_iter().flat_map(Node::entries);
    entries
        .filter(|(key, value)| !value.is_null() && !among(ADDED_LABELS, key))
        .map(|(key, value)| (key, value.text().unwrap_or_default()))
}

/// The labels that `service` selects on and the pods of `workload` do not have.
pub(crate) fn lacking(service: &Placed, workload: &Placed) -> Vec<String> {
    let has =
        |key, value| labels(workload).and_then(|labels| labels.get(key)?.text()) == Some(value);
    selector(service)
        .filter(|(key, value)| !has(key, *value))
        .map(|(key, value)| format!("{key}={value}"))
        .collect()
}

/// The entries of `ports` in all containers of a workload.
pub(crate) fn container_ports<'a>(
    workload: &Placed<'a>,
) -> impl Iterator<Item = &'a Node> + use<'a> {
    pod_template(workload.object)
        .into_iter()
        .flat_map(containers)
        .flat_map(|container| container.items_at(&["ports"]))
}

/// The number or the name of the pods' port to which an entry of a Service's `ports` sends.
pub(crate) fn target_port(port: &Node) -> &str {
    at(port, "targetPort").and_then(Node::text).unwrap_or(text(port, "port"))
}
