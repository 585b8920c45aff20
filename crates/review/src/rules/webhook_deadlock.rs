//! An admission webhook that refuses what it needs in order to answer.

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed, resource};
use crate::kube::{at, is_webhook_configuration, pod_template, strings, text};
use crate::references::called_service;
use crate::selection::{Pods, selects, selects_namespace};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::WebhookDeadlock,
        summary: "A webhook that fails closed stands in the way of its own recovery, or of this upgrade.",
        reason: "While such a webhook does not answer, the API server refuses all that it matches. If it \
            comes to match its own pods, or those of a DaemonSet on the host's network such as the CNI, a \
            restart of the cluster never ends. With its workload scaled to zero it never answers. And Flux and Helm change a Service before its webhook, so \
            when the Service drops the port that is called, objects of the same unit are refused in between.",
        fix: "Exempt those namespaces with a `namespaceSelector`, or keep the old port for one release.",
    },
    run: Run::Upgrade(run),
};

/// Each webhook that fails closed, with its configuration and the Service that it calls.
fn closed<'a, 'i>(
    index: &'i Index<'a>,
) -> impl Iterator<Item = (&'i Placed<'a>, &'a Node, Key<'a>)> {
    let configurations = index.all.iter().filter(|placed| is_webhook_configuration(placed.id()));
    let hooks = configurations.flat_map(|placed| {
        placed.node().items_at(&["webhooks"]).iter().map(move |hook| (placed, hook))
    });
    // What its `matchConditions` let through is not worked out.
    let hooks = hooks.filter(|(_, hook)| {
        text(hook, "failurePolicy") != "Ignore" && hook.items_at(&["matchConditions"]).is_empty()
    });
    hooks.filter_map(|(placed, hook)| {
        Some((placed, hook, called_service(placed.key.cluster, hook.get("clientConfig")?)))
    })
}

/// The webhook is asked about an operation on a resource, for the object at `key` with these labels.
fn matches<'a>(
    index: &Index<'a>,
    hook: &Node,
    [operation, resource]: [&str; 2],
    key: Key<'a>,
    labelled: &Node,
) -> bool {
    let is_named = |rule: &Node| {
        let has = |list, own| strings(rule, list).any(|entry| [own, "*", "*/*"].contains(&entry));
        has("operations", operation) && has("apiGroups", key.group) && has("resources", resource)
    };
    hook.items_at(&["rules"]).iter().any(is_named)
        && at(hook, "namespaceSelector")
            .is_none_or(|selector| selects_namespace(index, selector, key))
        && at(hook, "objectSelector").is_none_or(|selector| selects(selector, labelled))
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    [upgrade.introduced(gates_its_own_pods), cut_off_midway(upgrade)].concat()
}

fn gates_its_own_pods(index: &Index) -> Vec<Finding> {
    let pods = Pods::serving(index);
    let network = workloads(index).filter(|(placed, template)| {
        placed.key.kind == "DaemonSet" && text(template, "spec.hostNetwork") == "true"
    });
    let network: Vec<_> = network.map(|(placed, _)| *placed).collect();
    let mut findings = Vec::new();
    for (configuration, hook, service) in closed(index) {
        let servers =
            index.get(service).first().map(|service| pods.selected_by(service)).unwrap_or_default();
        let is_gated = |workload: &&Placed<'_>| {
            let asks = |template, resource| {
                matches(
                    index,
                    hook,
                    ["CREATE", resource],
                    Key { group: "", ..workload.key },
                    template,
                )
            };
            workload.key.cluster == service.cluster
                && pod_template(workload.object).is_some_and(|template| {
                    asks(template, "pods") || asks(template, "pods/binding")
                })
        };
        if !servers.is_empty()
            && servers.iter().all(|server| text(server.node(), "spec.replicas") == "0")
        {
            let message = format!(
                "{} fails closed, and {} has no pod to answer for it",
                configuration.id(),
                servers[0].id()
            );
            findings.push(
                configuration
                    .finding(Code::WebhookDeadlock, Severity::Warning, message)
                    .about("no pods")
                    .hint("remove the webhook first"),
            );
        }
        let Some(gated) = servers.iter().chain(&network).find(is_gated) else { continue };
        let name = text(hook, "name");
        let message = format!(
            "`{name}` of {} fails closed on the pods of {}, without which it cannot answer",
            configuration.id(),
            gated.id()
        );
        let finding = configuration.finding(Code::WebhookDeadlock, Severity::Warning, message);
        findings.push(
            finding
                .about(name)
                .hint(format!("exempt `{}` with a `namespaceSelector`", gated.key.namespace)),
        );
    }
    findings
}

fn cut_off_midway(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (configuration, hook, service) in closed(&upgrade.before) {
        let port = at(hook, "clientConfig.service.port").and_then(Node::text).unwrap_or("443");
        let has_port = |service: &Placed| {
            service.node().items_at(&["spec", "ports"]).iter().any(|own| text(own, "port") == port)
        };
        let Some(service) = upgrade
            .after
            .get(service)
            .first()
            .filter(|now| !has_port(now) && upgrade.before.get(service).iter().any(has_port))
        else {
            continue;
        };
        let updates = upgrade.updated().map(|pair| ("UPDATE", &pair.new));
        let mut written = updates.chain(upgrade.added.iter().map(|new| ("CREATE", &new.placed)));
        let refused = written.find(|(operation, placed)| {
            placed.unit.name == service.unit.name
                && placed.key.group != configuration.key.group
                && matches(
                    &upgrade.after,
                    hook,
                    [operation, &resource(&upgrade.after, placed.key)],
                    placed.key,
                    placed.node(),
                )
        });
        let Some((_, refused)) = refused else { continue };
        let message = format!(
            "{} drops port {port} while {} still calls it, so {} is refused",
            service.id(),
            configuration.id(),
            refused.id()
        );
        findings.push(
            service
                .finding(Code::WebhookDeadlock, Severity::Warning, message)
                .hint("keep the old port for one release"),
        );
    }
    findings.dedup_by(|a, b| a.object == b.object);
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    fn side(port: u16, resource: &str, more: &str) -> String {
        let hook = format!(
            "webhooks: [{{name: h, clientConfig: {{service: {{namespace: shop, name: a, port: {port}}}}}, \
             rules: [{{operations: ['*'], apiGroups: ['*'], resources: [{resource}]}}], {more}}}]"
        );
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", &hook)
            + &object(
                "v1",
                "Service",
                "shop/a",
                &format!("spec: {{selector: {{app: app}}, ports: [{{port: {port}}}]}}"),
            )
            + &pods("", "")
    }

    #[test]
    fn a_webhook_must_let_its_own_pods_start() {
        let with = |more| RULE.between_yaml(&side(443, "ovens", ""), &side(443, "pods", more));
        expect(with(""), &["warning: fails closed on the pods of Deployment/shop/app"]);
        expect(with("failurePolicy: Ignore"), &[]);
        let stopped = side(443, "ovens", "")
            .replace("selector: {matchLabels", "replicas: 0, selector: {matchLabels");
        expect(
            RULE.between_yaml(&side(443, "ovens", ""), &stopped),
            &["warning: no pod to answer"],
        );
        expect(with("objectSelector: {matchLabels: {inject: a}}"), &[]);
        expect(
            with(
                "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [shop]}]}",
            ),
            &[],
        );
    }

    #[test]
    fn its_port_may_move_only_while_nothing_that_it_matches_is_written() {
        let with = |spec| {
            RULE.between_yaml(
                &(side(443, "ovens", "") + &oven("a: 1")),
                &(side(9443, "ovens", "") + &oven(spec)),
            )
        };
        expect(with("a: 2"), &["warning: so Oven/shop/deck is refused"]);
        expect(with("a: 1"), &[]);
    }
}
