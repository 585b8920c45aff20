//! A probe, a route, a monitor or a webhook that names a port which is not there.
//!
//! A program may listen on a number that it does not declare. So a probe by number is reported only
//! if its container has just given up that number for another.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{at, client_configs, containers, is_placeholder, pod_template, text};
use crate::references;
use crate::selection::{container_ports, selects};
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, workloads};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MissingPort,
        summary: "A probe, an Ingress, a route, a monitor or a webhook names a port that is not there.",
        reason: "The API server accepts it. A pod whose probe names no port of its container is never ready, and \
            a call to a port that the Service lacks fails. It is reported when the change brings it about.",
        fix: "Give the port its old name or number, or name the new one.",
    },
    run: Run::Upgrade(run),
};

const PROBES: [&str; 5] =
    ["readinessProbe", "livenessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = upgrade.introduced(|index| {
        let probes = workloads(index).flat_map(|(placed, template)| {
            containers(template).filter_map(move |container| of_probe(placed, container))
        });
        probes.chain(index.all.iter().flat_map(|placed| of_calls(index, placed))).collect()
    });
    findings.extend(Rollout::all(upgrade).filter_map(|rollout| {
        rollout.containers().find_map(|both| of_numbered_probe(&rollout.pair.new, both))
    }));
    findings.extend(of_monitors(upgrade));
    findings
}

/// A probe keeps its number, which the container declared and has now given up for another.
fn of_numbered_probe(placed: &Placed, (old, new): (&Node, &Node)) -> Option<Finding> {
    let has = |container: &Node, number: &Node| {
        container.items_at(&["ports"]).iter().any(|port| port.get("containerPort") == Some(number))
    };
    let has_moved = new
        .items_at(&["ports"])
        .iter()
        .filter_map(|port| port.get("containerPort"))
        .any(|number| !has(old, number));
    let port = probed_ports(new).find(|port| has_moved && has(old, port) && !has(new, port))?;
    let number = port.text()?;
    let message = format!(
        "`{}` of {} still probes port {number}, which it has given up",
        text(new, "name"),
        placed.id()
    );
    Some(placed.finding_on(port, Code::MissingPort, Severity::Warning, message).about(number))
}

fn probed_ports(container: &Node) -> impl Iterator<Item = &Node> {
    let probes = PROBES.iter().filter_map(|probe| at(container, probe));
    probes.filter_map(|probe| at(probe, "httpGet.port").or(at(probe, "tcpSocket.port")))
}

/// A Prometheus monitor found a port on the old side, and finds none on the new.
fn of_monitors(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pair in upgrade.kept.iter().filter(|pair| {
        pair.new.key.group == "monitoring.coreos.com" && !upgrade.after.release.has_failed_unit()
    }) {
        let lost = monitored(&pair.new).find(|port| !is_found(&upgrade.after, &pair.new, port));
        let worked = || monitored(&pair.old).all(|port| is_found(&upgrade.before, &pair.old, port));
        if let Some(port) = lost.filter(|_| worked()) {
            let message = format!(
                "{} scrapes the port `{port}`, which nothing that it selects has",
                pair.new.id()
            );
            findings
                .push(pair.new.finding(Code::MissingPort, Severity::Warning, message).about(port));
        }
    }
    findings
}

fn monitored<'a>(monitor: &Placed<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let node = monitor.node();
    let endpoints = ["endpoints", "podMetricsEndpoints"]
        .into_iter()
        .flat_map(|list| node.items_at(&["spec", list]));
    endpoints.filter_map(|endpoint| endpoint.str_at(&["port"]))
}

fn is_found(index: &Index, monitor: &Placed, name: &str) -> bool {
    let Some(selector) = at(monitor.node(), "spec.selector") else { return false };
    let is_named = |port: &Node| text(port, "name") == name;
    let is_near = |placed: &&Placed| {
        placed.key.namespace == monitor.key.namespace
            || at(monitor.node(), "spec.namespaceSelector").is_some()
    };
    index.all.iter().filter(is_near).any(|placed| match monitor.key.kind {
        "ServiceMonitor" => {
            placed.key.kind == "Service"
                && selects(selector, placed.node())
                && placed.node().items_at(&["spec", "ports"]).iter().any(is_named)
        }
        _ => {
            pod_template(placed.object).is_some_and(|template| selects(selector, template))
                && container_ports(placed).any(is_named)
        }
    })
}

fn of_probe(placed: &Placed, container: &Node) -> Option<Finding> {
    let ports = container.items_at(&["ports"]);
    let is_missing = |name: &str| {
        name.parse::<u16>().is_err()
            && !is_placeholder(name)
            && ports.iter().all(|port| text(port, "name") != name)
    };
    let port = probed_ports(container).find(|port| port.as_str().is_some_and(is_missing))?;
    let (name, container) = (port.as_str()?, text(container, "name"));
    let message = format!(
        "`{container}` of {} probes the port `{name}`, which it does not have",
        placed.id()
    );
    Some(placed.finding_on(port, Code::MissingPort, Severity::Warning, message).about(name))
}

fn of_calls<'a>(index: &Index<'a>, placed: &Placed<'a>) -> Vec<Finding> {
    let backends = references::backends(placed).into_iter().filter_map(|backend| {
        let service = Key { group: "", kind: "Service", name: text(backend, "name"), ..placed.key };
        Some((service, at(backend, "port.name").or(at(backend, "port.number"))?.text()?))
    });
    let hooks = client_configs(placed.object).into_iter().map(|(_, config)| {
        // Kubernetes calls a webhook on port 443 unless it names another.
        let port = at(config, "service.port").and_then(Node::text).unwrap_or("443");
        (references::called_service(placed.key.cluster, config), port)
    });
    let finding = |(key, wanted): (Key<'a>, &str)| {
        let service = index
            .get(key)
            .first()
            .filter(|service| text(service.node(), "spec.type") != "ExternalName")?;
        let ports = service.node().items_at(&["spec", "ports"]).iter();
        let mut own = ports.flat_map(|port| [text(port, "name"), text(port, "port")]);
        let message = format!(
            "{} calls port `{wanted}` of {}, which has none such",
            placed.id(),
            service.id()
        );
        (!is_placeholder(wanted) && own.all(|own| own != wanted && !is_placeholder(own))).then(
            || {
                placed
                    .finding(Code::MissingPort, Severity::Warning, message)
                    .about(format!("{}:{wanted}", key.name))
            },
        )
    };
    let routes = references::route_backends(placed)
        .into_iter()
        .filter_map(|(service, backend)| Some((service, at(backend, "port")?.text()?)));
    backends.chain(routes).chain(hooks).filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_probe_needs_its_port() {
        let side = |name: &str| {
            pods(
                "",
                &format!("ports: [{{name: {name}}}], readinessProbe: {{httpGet: {{port: web}}}}"),
            )
        };
        expect(RULE.between_yaml(&side("web"), &side("http")), &["warning: probes the port `web`"]);
        expect(RULE.between_yaml(&side("http"), &side("other")), &[]);
        expect(RULE.between_yaml("", &side("web")), &[]);
    }

    #[test]
    fn a_probe_by_number_and_a_monitor_must_follow_their_port() {
        let side = |port: &str| {
            let monitor =
                "spec: {selector: {matchLabels: {app: app}}, podMetricsEndpoints: [{port: web}]}";
            pods("", &format!("ports: [{{{port}}}], livenessProbe: {{tcpSocket: {{port: 80}}}}"))
                + &object("monitoring.coreos.com/v1", "PodMonitor", "shop/a", monitor)
        };
        let old = side("name: web, containerPort: 80");
        expect(
            RULE.between_yaml(&old, &side("name: web, containerPort: 8080")),
            &["warning: still probes port 80"],
        );
        expect(
            RULE.between_yaml(&old, &side("name: http, containerPort: 80")),
            &["warning: scrapes the port `web`"],
        );
    }

    #[test]
    fn an_ingress_and_a_webhook_need_the_port_of_their_service() {
        let backend = "spec: {defaultBackend: {service: {name: a, port: {name: web}}}}";
        let hook = "webhooks: [{name: a, clientConfig: {service: {namespace: shop, name: a}}}]";
        let side = |port: &str| {
            object("v1", "Service", "shop/a", &format!("spec: {{ports: [{{{port}}}]}}"))
                + &object("networking.k8s.io/v1", "Ingress", "shop/a", backend)
                + &object(
                    "admissionregistration.k8s.io/v1",
                    "ValidatingWebhookConfiguration",
                    "a",
                    hook,
                )
        };
        let old = side("name: web, port: 443");
        expect(RULE.between_yaml(&old, &side("name: http, port: 443")), &["warning: port `web`"]);
        expect(RULE.between_yaml(&old, &side("name: web, port: 9443")), &["warning: port `443`"]);
    }
}
