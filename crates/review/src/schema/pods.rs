//! What the API server asks of a pod, where that spans several fields.
//!
//! The table in `constraints` calls most of these checks. Mounts are checked from the workload,
//! since a StatefulSet's claim templates count as volumes.

use rustc_hash::FxHashSet;
use unitsmith_model::{Object, nearest};
use unitsmith_yaml::Node;

use super::names::{LABEL, NameFormat};
use super::{Fault, Validator};
use crate::kube::{at, containers, is_placeholder, join, pod_template, quantity, text};

const PORT_NAME: usize = 15;

pub(super) fn container<'a>(validator: &mut Validator<'a>, path: &str, container: &'a Node) {
    // One that is there but empty is an `empty-value`.
    if container.get("image").is_none() {
        validator.require(&join(path, "image"), container);
    }
    let mut names = FxHashSet::default();
    let named = container.items_at(&["ports"]).iter().filter_map(|port| at(port, "name"));
    for name in named.filter(|name| {
        name.as_str().is_some_and(|spelling| !spelling.is_empty() && !names.insert(spelling))
    }) {
        validator.refuse(&join(path, "ports"), name, "has two ports of one name", "rename one");
    }
}

pub(super) fn dns_label<'a>(validator: &mut Validator<'a>, path: &str, name: &'a Node) {
    validator.spelled(path, name, NameFormat::DnsLabel, LABEL);
}

pub(super) fn port_name<'a>(validator: &mut Validator<'a>, path: &str, name: &'a Node) {
    if name.as_str().is_some_and(|name| name.chars().all(|c| c.is_ascii_digit())) {
        let problem = "is a name with no letter in it";
        validator.refuse(path, name, problem, "write a number without quotes");
    } else {
        validator.spelled(path, name, NameFormat::DnsLabel, PORT_NAME);
    }
}

pub(super) fn probe<'a>(validator: &mut Validator<'a>, path: &str, probe: &'a Node) {
    let handlers = ["exec", "httpGet", "tcpSocket", "grpc"];
    let mut set = handlers.into_iter().filter(|key| at(probe, key).is_some());
    match (set.next(), set.next()) {
        (None, _) => {
            let hint = "add `exec`, `httpGet`, `tcpSocket` or `grpc`".into();
            validator.report(Fault::Incomplete, path, probe, "probes nothing".into(), hint);
        }
        (Some(one), Some(other)) => {
            let problem = format!("has both `{one}` and `{other}`");
            validator.refuse(path, probe, problem, "remove one; a patch does so with `null`");
        }
        _ => {}
    }
}

pub(super) fn resources<'a>(validator: &mut Validator<'a>, path: &str, resources: &'a Node) {
    for (name, request) in resources.get("requests").into_iter().flat_map(Node::entries) {
        // A null in a map of quantities is decoded as zero.
        let limit = resources
            .at(&["limits", name])
            .and_then(|limit| if limit.is_null() { Some(0.0) } else { quantity(limit) });
        if quantity(request).zip(limit).is_some_and(|(request, limit)| request > limit) {
            let path = format!("{path}.requests.{name}");
            validator.refuse(&path, request, "is above its limit", "raise the limit too");
        }
    }
}

impl<'a> Validator<'a> {
    /// Each mount of a workload names one of its volumes, or one of its claim templates.
    pub(crate) fn mounts(&mut self, object: &'a Object) {
        let Some(template) = pod_template(object) else { return };
        let claims = object.node().items_at(&["spec", "volumeClaimTemplates"]).iter();
        let own = template.items_at(&["spec", "volumes"]).iter().map(|volume| text(volume, "name"));
        let volumes: FxHashSet<_> =
            own.chain(claims.map(|claim| text(claim, "metadata.name"))).collect();
        if volumes.iter().copied().chain([text(template, "spec.volumes")]).any(is_placeholder) {
            return;
        }
        for container in containers(template) {
            for node in
                container.items_at(&["volumeMounts"]).iter().filter_map(|mount| at(mount, "name"))
            {
                let name = node.text().unwrap_or_default();
                if !volumes.contains(name) && !is_placeholder(name) {
                    let path =
                        format!("containers[{}].volumeMounts[{name}]", text(container, "name"));
                    let hint = nearest(name, volumes.iter().copied())
                        .map_or("add the volume".into(), |near| format!("did you mean `{near}`?"));
                    self.report(Fault::Incomplete, &path, node, "names no volume".into(), hint);
                }
            }
        }
    }
}
