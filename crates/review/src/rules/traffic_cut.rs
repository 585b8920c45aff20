//! Traffic that reached a workload, and after the change no longer does.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::kube::flags;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{at, containers, is_placeholder, pod_template, strings, text};
use crate::selection::{Pods, container_ports, selects, target_port};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::TrafficCut,
        summary: "A Service or an Ingress stays, and its traffic no longer reaches the pods.",
        reason: "It is reported when NetworkPolicies close a Service's port to everyone; when a Service \
            comes to select the pods of a Job, which get a share of its connections; and when a \
            controller loses the `--ingress-class` that Ingresses name in their annotation. A cluster \
            with Cilium's or Calico's own policies may allow more, so there the first is not reported.",
        fix: "Allow the port in a policy, give the Job other labels, or set `ingressClassName`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let had_port = |service: &Placed, port: &Node| {
        let olds = upgrade
            .before
            .get(service.key)
            .iter()
            .flat_map(|old| old.node().items_at(&["spec", "ports"]));
        olds.map(|old| text(old, "port")).any(|old| old == text(port, "port"))
    };
    let mut findings = upgrade.introduced(|index| {
        [closed_ports(index, &had_port), selected_jobs(index, &had_port)].concat()
    });
    findings.extend(unserved_ingresses(upgrade));
    findings
}

/// Whether a Service had that port in the running release.
type HadPort<'f> = &'f dyn Fn(&Placed, &Node) -> bool;

fn services<'a, 'i>(index: &'i Index<'a>) -> impl Iterator<Item = &'i Placed<'a>> {
    index.all.iter().filter(|placed| placed.object.is("", "Service"))
}

fn closed_ports(index: &Index, had_port: HadPort) -> Vec<Finding> {
    let (mut policies, mut is_ruled_otherwise) =
        (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    for placed in index.all.iter().filter(|placed| placed.key.kind.ends_with("NetworkPolicy")) {
        match placed.node().get("spec").filter(|_| placed.key.group == "networking.k8s.io") {
            Some(spec) if is_for_ingress(spec) => policies
                .entry((placed.key.cluster, placed.key.namespace))
                .or_default()
                .push((placed, spec)),
            Some(_) => {}
            None => drop(is_ruled_otherwise.insert(placed.key.cluster)),
        }
    }
    policies.retain(|(cluster, _), _| !is_ruled_otherwise.contains(cluster));
    let pods = Pods::serving(index);
    let mut findings = Vec::new();
    for service in services(index) {
        let Some(policies) = policies.get(&(service.key.cluster, service.key.namespace)) else {
            continue;
        };
        let Some(workload) = pods.selected_by(service).pop() else { continue };
        let Some(template) = pod_template(workload.object)
            .filter(|template| text(template, "spec.hostNetwork") != "true")
        else {
            continue;
        };
        let isolating: Vec<_> = policies
            .iter()
            .filter(|(_, spec)| {
                at(spec, "podSelector").is_none_or(|selector| selects(selector, template))
            })
            .collect();
        let Some((policy, _)) = isolating.first() else { continue };
        for port in service
            .node()
            .items_at(&["spec", "ports"])
            .iter()
            .filter(|port| had_port(service, port))
        {
            let mut rules = isolating.iter().flat_map(|(_, spec)| spec.items_at(&["ingress"]));
            if !rules.any(|rule| opens(rule, &workload, port)) {
                let number = text(port, "port");
                let message = format!(
                    "{} isolates the pods of {}, and no policy opens its port {number}",
                    policy.id(),
                    service.id()
                );
                findings.push(
                    service
                        .finding(Code::TrafficCut, Severity::Warning, message)
                        .about(number)
                        .hint("allow the port in the policy"),
                );
            }
        }
    }
    findings
}

/// Without `policyTypes`, Kubernetes takes every NetworkPolicy to govern ingress.
fn is_for_ingress(policy: &Node) -> bool {
    policy.items_at(&["policyTypes"]).is_empty()
        || strings(policy, "policyTypes").any(|kind| kind == "Ingress")
}

/// An ingress rule lets somebody reach what `port` of a Service sends to.
fn opens(rule: &Node, workload: &Placed, port: &Node) -> bool {
    let target = target_port(port);
    let declared = container_ports(workload)
        .find(|own| [text(own, "name"), text(own, "containerPort")].contains(&target));
    let [name, number] =
        ["name", "containerPort"].map(|field| declared.map_or(target, |own| text(own, field)));
    let is_udp = |entry: &Node| text(entry, "protocol") == "UDP";
    let takes = |entry: &Node| {
        let (first, last) = (text(entry, "port"), text(entry, "endPort"));
        let is_within = matches!([first, number, last].map(str::parse::<u16>), [Ok(first), Ok(number), Ok(last)] if (first..=last).contains(&number));
        is_udp(entry) == is_udp(port)
            && (["", name, number].contains(&first) || is_within || is_placeholder(first))
    };
    let entries = rule.items_at(&["ports"]);
    entries.is_empty() || is_placeholder(target) || entries.iter().any(takes)
}

fn selected_jobs(index: &Index, had_port: HadPort) -> Vec<Finding> {
    let is_test = |job: &Placed| {
        job.object.annotation("helm.sh/hook").is_some_and(|events| events.contains("test"))
    };
    let jobs = Pods::new(
        index.all.iter().filter(|placed| placed.key.group == "batch" && !is_test(placed)),
    );
    let finding = |service: &Placed<'_>| {
        let job = jobs.selected_by(service).pop()?;
        // A port that goes by name is sent only to pods that have it.
        let is_lacking = |port: &&Node| {
            let target = target_port(port);
            had_port(service, port)
                && target.parse::<u16>().is_ok()
                && container_ports(&job).all(|own| text(own, "containerPort") != target)
        };
        service.node().items_at(&["spec", "ports"]).iter().find(is_lacking)?;
        let message = format!(
            "{} also selects the pods of {}, which do not have its port",
            service.id(),
            job.id()
        );
        Some(
            service
                .finding(Code::TrafficCut, Severity::Warning, message)
                .about("job")
                .hint("give the Job's pods labels of their own"),
        )
    };
    services(index).filter_map(finding).collect()
}

fn unserved_ingresses(upgrade: &Upgrade) -> Vec<Finding> {
    let [was, now] = [&upgrade.before, &upgrade.after].map(|side| {
        let all = workloads(side).flat_map(|(_, template)| containers(template)).flat_map(flags);
        let given = all.filter(|(name, _)| *name == "ingress-class");
        FxHashSet::from_iter(given.filter_map(|(_, word)| Some(word.as_str()?.split_once('=')?.1)))
    });
    let finding = |ingress: &Placed| {
        let class = ingress.object.annotation("kubernetes.io/ingress.class")?;
        let message = format!(
            "{} is for the class `{class}`, which no controller is given any more",
            ingress.id()
        );
        (was.contains(class)
            && !now.contains(class)
            && at(ingress.node(), "spec.ingressClassName").is_none())
        .then(|| {
            ingress
                .finding(Code::TrafficCut, Severity::Warning, message)
                .hint("set `ingressClassName`")
        })
    };
    upgrade
        .after
        .all
        .iter()
        .filter(|_| !upgrade.after.release.has_failed_unit())
        .filter_map(finding)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    fn served() -> String {
        object(
            "v1",
            "Service",
            "shop/a",
            "spec: {selector: {app: app}, ports: [{port: 80, targetPort: 8080}]}",
        ) + &pods("", "args: [--ingress-class=own], ports: [{name: web, containerPort: 8080}]")
    }

    #[test]
    fn a_policy_must_leave_each_served_port_open_to_somebody() {
        let with = |rules: &str| {
            let policy = object(
                "networking.k8s.io/v1",
                "NetworkPolicy",
                "shop/a",
                &format!("spec: {{podSelector: {{}}, {rules}}}"),
            );
            RULE.between_yaml(&served(), &(served() + &policy))
        };
        for closed in [
            "",
            "ingress: [{ports: [{port: 80}]}]",
            "ingress: [{ports: [{port: 8080, protocol: UDP}]}]",
        ] {
            expect(with(closed), &["warning: no policy opens its port 80"]);
        }
        for open in [
            "policyTypes: [Egress]",
            "ingress: [{}]",
            "ingress: [{ports: [{port: web}]}]",
            "ingress: [{ports: [{port: 8000, endPort: 9000}]}]",
        ] {
            expect(with(open), &[]);
        }
    }

    #[test]
    fn a_job_may_not_join_the_endpoints() {
        let job = object(
            "batch/v1",
            "Job",
            "shop/j",
            "spec: {template: {metadata: {labels: {app: app}}}}",
        );
        expect(RULE.between_yaml(&served(), &(served() + &job)), &["warning: pods of Job/shop/j"]);
        expect(RULE.between_yaml(&(served() + &job), &(served() + &job)), &[]);
    }

    #[test]
    fn an_annotated_ingress_needs_its_controller() {
        let ingress = object("networking.k8s.io/v1", "Ingress", "shop/a", "");
        let old = served()
            + &ingress.replace(
                "metadata: {",
                "metadata: {annotations: {kubernetes.io/ingress.class: own}, ",
            );
        expect(
            RULE.between_yaml(&old, &old.replace("--ingress-class=own", "")),
            &["warning: class `own`"],
        );
    }
}
