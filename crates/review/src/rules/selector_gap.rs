use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{among, at, containers, pod_template, text};
use crate::references::called_services;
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
            or the pods lose a port that it names.",
        fix: "Take two releases: add the labels to the pods in the first, and select on them in the \
            second. Or keep the old selector with a patch.",
    },
    run: Run::Upgrade(run),
};

/// Controllers put these on pods, so no template has them.
const ADDED_LABELS: &str = "statefulset.kubernetes.io/pod-name apps.kubernetes.io/pod-index \
    controller-revision-hash pod-template-hash rollouts-pod-template-hash";

/// A side's workloads, by namespace and each label of their pods.
struct Pods<'a>(FxHashMap<(&'a str, &'a str, &'a str), Vec<Placed<'a>>>);

impl<'a> Pods<'a> {
    fn new(index: &Index<'a>) -> Self {
        let mut pods = FxHashMap::<_, Vec<_>>::default();
        for placed in index.all.iter().filter(|placed| placed.key.group != "batch") {
            for (key, value) in labels(placed).into_iter().flat_map(Node::entries) {
                pods.entry((placed.key.namespace, key, value.text().unwrap_or_default()))
                    .or_default()
                    .push(*placed);
            }
        }
        Self(pods)
    }

    fn selected_by(&self, service: &Placed<'a>) -> Vec<Placed<'a>> {
        let with_label = |(key, value)| {
            self.0.get(&(service.key.namespace, key, value)).map_or(&[][..], Vec::as_slice)
        };
        let fewest =
            selector(service).map(with_label).min_by_key(|pods| pods.len()).unwrap_or_default();
        fewest.iter().copied().filter(|workload| lacking(service, workload).is_empty()).collect()
    }
}

fn labels<'a>(workload: &Placed<'a>) -> Option<&'a Node> {
    at(pod_template(workload.object)?, "metadata.labels")
}

fn selector<'a>(service: &Placed<'a>) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let entries = at(service.node(), "spec.selector").into_iter().flat_map(Node::entries);
    entries
        .filter(|(key, value)| !value.is_null() && !among(ADDED_LABELS, key))
        .map(|(key, value)| (key, value.text().unwrap_or_default()))
}

/// The labels that `service` selects on and the pods of `workload` do not have.
fn lacking(service: &Placed, workload: &Placed) -> Vec<String> {
    let has = |key, value| labels(workload).and_then(|it| it.get(key)?.text()) == Some(value);
    selector(service)
        .filter(|(key, value)| !has(key, *value))
        .map(|(key, value)| format!("{key}={value}"))
        .collect()
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let (old_pods, new_pods) = (Pods::new(&upgrade.before), Pods::new(&upgrade.after));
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
    let has = |workload: &Placed, name: &str| {
        let all = pod_template(workload.object).into_iter().flat_map(containers);
        all.flat_map(|it| it.items_at(&["ports"])).any(|port| text(port, "name") == name)
    };
    let named = |side: &Node| {
        let ports = side.items_at(&["spec", "ports"]).iter();
        ports.filter_map(|it| it.str_at(&["targetPort"]).map(String::from)).collect::<Vec<_>>()
    };
    let worked = |name: &String| has(workload, name) || !named(&service.was).contains(name);
    let lost = named(service.new.node())
        .into_iter()
        .find(|name| worked(name) && !now.iter().any(|it| has(it, name)))?;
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
