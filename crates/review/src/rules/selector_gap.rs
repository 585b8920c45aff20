//! A Service that loses its endpoints, for the time of a rollout or for good.
//!
//! The new selector is held against the old pods as well as the new, since a Service changes at
//! once and pods only as they are replaced.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::kube::{is_placeholder, text};
use crate::references::called_services;
use crate::selection::{Pods, container_ports, lacking, selector, target_port};
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::SelectorGap,
        summary: "A Service stops selecting the pods that serve it.",
        reason: "A new selector takes effect at once, while pods get new labels only as they are \
            replaced. Until then the Service has no endpoints, which is a warning. It is an error if \
            the new pods do not match either, or if the API server itself calls the Service, for a \
            webhook or an APIService. It is reported too when the Service stays and its workload goes, \
            or the pods lose a port that it sends to.",
        fix: "Take two releases: add the labels to the pods in the first, and select on them in the \
            second. Or keep the old selector with a patch.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let (old_pods, new_pods) = (Pods::serving(&upgrade.before), Pods::serving(&upgrade.after));
    let called: FxHashSet<_> = upgrade.after.all.iter().flat_map(called_services).collect();
    let mut findings = Vec::new();
    for pair in upgrade
        .kept
        .iter()
        .filter(|pair| pair.new.object.is("", "Service") && !pair.new.is_only_created())
    {
        let (service, running) = (&pair.new, old_pods.selected_by(&pair.old));
        let Some(workload) = running.first().filter(|_| selector(service).next().is_some()) else {
            continue;
        };
        let successor = running.iter().find_map(|old| upgrade.after.get(old.key).first());
        let by_caller = |gap: String| match called.contains(&service.key) {
            true => (Severity::Error, gap + ", and the API server calls it"),
            false => (Severity::Warning, gap),
        };
        let (id, mut hint) = (
            service.id(),
            "add the labels to the pods in one release, and select on them in the next",
        );
        let (severity, message) = if let Some(successor) =
            successor.filter(|_| new_pods.selected_by(service).is_empty())
        {
            hint = "make the selector and the pod template agree";
            let lacks = quoted(lacking(service, successor), 3);
            (
                Severity::Error,
                format!(
                    "{id} will select no pod: it asks for {lacks}, which the new pods of {} lack",
                    successor.id()
                ),
            )
        } else if old_pods.selected_by(service).is_empty() {
            let lacks = quoted(lacking(service, workload), 3);
            by_caller(format!(
                "{id} now selects on {lacks}, which the running pods of {} lack, so it has no endpoints until new pods are ready",
                workload.id()
            ))
        } else if let Some(problem) =
            lost_for_good(pair, workload, &new_pods.selected_by(service), upgrade)
        {
            hint = "change the Service too, or remove it";
            by_caller(format!("{id} {problem}"))
        } else {
            continue;
        };
        findings.push(
            service.finding_at("spec.selector", Code::SelectorGap, severity, message).hint(hint),
        );
    }
    findings
}

/// The Service selects as before, but its workload or the port that it names is gone.
fn lost_for_good<'a>(
    service: &Pair,
    workload: &Placed<'a>,
    now: &[Placed],
    upgrade: &Upgrade<'a>,
) -> Option<String> {
    if now.is_empty() {
        let is_pruned = upgrade.pruned().any(|old| old.key == workload.key);
        return is_pruned
            .then(|| format!("will select no pod, as {} leaves the release", workload.id()));
    }
    let has = |workload: &Placed, wanted: &str| {
        container_ports(workload)
            .any(|port| [text(port, "name"), text(port, "containerPort")].contains(&wanted))
    };
    // A program may listen on a number that it does not declare, so only a port counts that was declared.
    let is_lost = |port: &&Node| {
        let (olds, target) = (service.was.items_at(&["spec", "ports"]), target_port(port));
        let old = olds.iter().find(|old| old.get("port") == port.get("port")).map(target_port);
        let worked = match target.parse::<u16>() {
            Ok(_) => {
                old.is_some_and(|old| has(workload, old))
                    && container_ports(&now[0]).next().is_some()
            }
            Err(_) => has(workload, target) || olds.iter().all(|old| target_port(old) != target),
        };
        worked && !is_placeholder(target) && !now.iter().any(|workload| has(workload, target))
    };
    let lost = target_port(service.new.node().items_at(&["spec", "ports"]).iter().find(is_lost)?);
    Some(format!("sends to the port `{lost}`, which the new pods of {} lack", now[0].id()))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    fn side(selector: &str, labels: &str) -> String {
        object("v1", "Service", "shop/front", &format!("spec: {{selector: {{{selector}}}}}"))
            + &deployment("till", labels, "till:1")
    }

    #[test]
    fn a_selector_may_not_run_ahead_of_the_pods() {
        let (before, after) = (side("app: till", ""), side("app: till, tier: a", "tier: a"));
        expect(RULE.between_yaml(&before, &after), &["warning: `tier=a`, which the running pods"]);
        let api = object(
            "apiregistration.k8s.io/v1",
            "APIService",
            "v1.a",
            "spec: {service: {namespace: shop, name: front}}",
        );
        expect(
            RULE.between_yaml(&before, &(after.clone() + &api)),
            &["error: the API server calls it"],
        );
        expect(RULE.between_yaml(&side("app: till", "tier: a"), &after), &[]);
        expect(RULE.between_yaml(&after, &before), &[]);
    }

    #[test]
    fn pods_may_not_leave_a_selector_behind() {
        expect(
            RULE.between_yaml(&side("tier: a", "tier: a"), &side("tier: a", "tier: b")),
            &["error: will select no pod"],
        );
    }

    #[test]
    fn a_service_may_not_outlive_its_workload_or_its_port() {
        let spec = "spec: {selector: {app: till}, ports: [{port: 80, targetPort: http}]}";
        let service = object("v1", "Service", "shop/front", spec);
        let with_port = |name: &str| {
            let port = format!("name: main, ports: [{{name: {name}, containerPort: 80}}]");
            service.clone() + &deployment("till", "", "till:1").replace("name: main", &port)
        };
        expect(RULE.between_yaml(&with_port("http"), &service), &["warning: leaves the release"]);
        expect(RULE.between_yaml(&with_port("http"), &with_port("web")), &["warning: port `http`"]);
        expect(RULE.between_yaml(&with_port("web"), &with_port("web")), &[]);
        let by_number = with_port("web").replace("targetPort: http", "targetPort: 80");
        let moved = by_number.replace("containerPort: 80", "containerPort: 8080");
        expect(RULE.between_yaml(&by_number, &moved), &["warning: port `80`"]);
        expect(
            RULE.between_yaml(&by_number, &by_number.replace("targetPort: 80", "targetPort: 81")),
            &["warning: port `81`"],
        );
        expect(RULE.between_yaml(&moved, &moved.replace("till:1", "till:2")), &[]);
        let rollout = with_port("http")
            .replace("apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout");
        expect(RULE.between_yaml(&with_port("http"), &rollout), &[]);
    }

    #[test]
    fn says_nothing_of_pods_that_it_cannot_see() {
        expect(RULE.between_yaml(&side("app: other", ""), &side("app: another", "")), &[]);
        expect(RULE.between_yaml(&side("app: till", ""), &side("", "")), &[]);
    }
}
