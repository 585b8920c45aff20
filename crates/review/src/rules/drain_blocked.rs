//! A PodDisruptionBudget that allows no eviction, and so stops a node's drain.
//!
//! The budget is held against the fewest replicas that its workloads can have, with all of them
//! taken to be healthy.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{among, at};
use crate::selection::selects;
use crate::text::count;
use crate::upgrade::Upgrade;
use crate::workloads::{replicas, scalers, share, workloads};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DrainBlocked,
        summary: "A disruption budget never lets one of its pods be evicted.",
        reason: "A node with such a pod cannot be drained, so the next rollout of nodes stalls. The budget is \
            held against the replicas of the Deployments and StatefulSets that it selects, or the least \
            that their autoscaler allows. Two budgets for one pod block it too. It is reported when the change brings it about.",
        fix: "Run one more pod, or give the budget `maxUnavailable: 1`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(blocking)
}

fn blocking(index: &Index) -> Vec<Finding> {
    let scalers = scalers(index);
    let mut by_namespace = FxHashMap::<_, Vec<_>>::default();
    for each in
        workloads(index).filter(|(workload, _)| among("Deployment StatefulSet", workload.key.kind))
    {
        by_namespace.entry((each.0.key.cluster, each.0.key.namespace)).or_default().push(each);
    }
    let finding = |budget: &Placed| {
        let selector = at(budget.node(), "spec.selector")?;
        let near = by_namespace.get(&(budget.key.cluster, budget.key.namespace))?;
        let selected = near.iter().filter(|(_, template)| selects(selector, template));
        let total = selected.map(|(placed, _)| replicas(placed, &scalers)).sum::<Option<i64>>()?;
        // Kubernetes rounds both up.
        let setting = |path| share(at(budget.node(), path)?, total, f64::ceil);
        let spare = setting("spec.maxUnavailable")
            .or(setting("spec.minAvailable").map(|least| total - least))?;
        let message = format!(
            "{} allows no eviction among its {}, so their nodes cannot be drained",
            budget.id(),
            count(total.try_into().ok()?, "pod")
        );
        (total > 0 && spare <= 0)
            .then(|| budget.finding(Code::DrainBlocked, Severity::Warning, message))
    };
    let budgets =
        || index.all.iter().filter(|placed| placed.object.is("policy", "PodDisruptionBudget"));
    let mut findings: Vec<_> = budgets().filter_map(finding).collect();
    let mut firsts = FxHashMap::default();
    for (budget, selector) in
        budgets().filter_map(|budget| Some((budget, at(budget.node(), "spec.selector")?)))
    {
        let near =
            by_namespace.get(&(budget.key.cluster, budget.key.namespace)).into_iter().flatten();
        for (workload, _) in near.filter(|(_, template)| selects(selector, template)) {
            let Some(other) = firsts.insert(workload.key, budget.id()) else { continue };
            let message = format!(
                "{} and {other} both select {}, and a pod with two budgets is never evicted",
                budget.id(),
                workload.id()
            );
            findings.push(
                budget
                    .finding(Code::DrainBlocked, Severity::Warning, message)
                    .about(workload.id())
                    .hint("keep one of them"),
            );
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_pod_may_have_only_one_budget() {
        let budget = |name| {
            object(
                "policy/v1",
                "PodDisruptionBudget",
                name,
                "spec: {selector: {}, maxUnavailable: 1}",
            )
        };
        let old = pods("", "") + &budget("shop/a");
        expect(
            RULE.between_yaml(&old, &(old.clone() + &budget("shop/b"))),
            &["warning: two budgets"],
        );
    }

    #[test]
    fn a_budget_needs_a_pod_to_spare() {
        let side = |budget: &str, replicas: u8| {
            let spec = format!("spec: {{selector: {{matchLabels: {{app: app}}}}, {budget}}}");
            object("policy/v1", "PodDisruptionBudget", "shop/a", &spec)
                + &pods("", "").replace("selector:", &format!("replicas: {replicas}, selector:"))
        };
        for (budget, replicas, is_reported) in [
            ("minAvailable: 1", 1, true),
            ("minAvailable: 1", 2, false),
            ("minAvailable: 1", 0, false),
            ("minAvailable: 60%", 2, true),
            ("maxUnavailable: 0", 3, true),
            ("maxUnavailable: 10%", 1, false),
        ] {
            let wanted: &[&str] = if is_reported { &["warning: allows no eviction"] } else { &[] };
            expect(RULE.between_yaml("", &side(budget, replicas)), wanted);
        }
        expect(RULE.between_yaml(&side("minAvailable: 1", 1), &side("minAvailable: 1", 1)), &[]);
    }
}
