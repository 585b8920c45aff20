use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{at, client_configs, containers, is_placeholder, text};
use crate::references;
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MissingPort,
        summary: "A probe, an Ingress or a webhook names a port that is not there.",
        reason: "The API server accepts it. A pod whose probe names no port of its container is never ready, and \
            a call to a port that the Service lacks fails. It is reported when the change brings it about.",
        fix: "Give the port its old name or number, or name the new one.",
    },
    run: Run::Upgrade(run),
};

const PROBES: [&str; 5] =
    ["readinessProbe", "livenessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(|index| {
        let probes = workloads(index).flat_map(|(placed, template)| {
            containers(template).filter_map(move |container| of_probe(placed, container))
        });
        probes.chain(index.all.iter().flat_map(|placed| of_calls(index, placed))).collect()
    })
}

fn of_probe(placed: &Placed, container: &Node) -> Option<Finding> {
    let ports = container.items_at(&["ports"]);
    let probes = PROBES.iter().filter_map(|probe| at(container, probe));
    let mut named =
        probes.filter_map(|probe| at(probe, "httpGet.port").or(at(probe, "tcpSocket.port")));
    let is_missing = |name: &str| {
        name.parse::<u16>().is_err()
            && !is_placeholder(name)
            && ports.iter().all(|port| text(port, "name") != name)
    };
    let port = named.find(|port| port.as_str().is_some_and(is_missing))?;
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
        let port = at(config, "service.port").and_then(Node::text).unwrap_or("443");
        (references::called_service(placed.key.cluster, config), port)
    });
    let finding = |(key, wanted): (Key<'a>, &str)| {
        let service =
            index.get(key).first().filter(|it| text(it.node(), "spec.type") != "ExternalName")?;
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
    backends.chain(hooks).filter_map(finding).collect()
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
