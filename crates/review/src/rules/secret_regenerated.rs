//! A password that a chart draws anew on each upgrade, while a volume remembers the first one.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Role, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::containers;
use crate::references;
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};
use crate::workloads::{workloads, written_claims};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::SecretRegenerated,
        summary: "An upgrade gives a new random password to a workload that keeps its data.",
        reason: "The chart draws the value each time that Helm renders it, and does not look up the one \
            that the cluster has. A database has stored the first one on its volume, and refuses the new \
            one. Certificates and their keys are not reported.",
        fix: "Give the chart the present value, or point it at a Secret of your own.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    // Only the built-in engine answers `lookup`, and so knows that a value is drawn in spite of it.
    let upgraded = upgrade.units().filter(|(old, new)| {
        new.applier.helm_release().is_some()
            && new.upgrade_failure.is_none()
            && old
                .chart
                .as_ref()
                .zip(new.chart.as_ref())
                .is_some_and(|(was, now)| was.inputs != now.inputs)
    });
    let upgraded: FxHashSet<_> = upgraded.map(|(_, new)| &new.name).collect();
    let mut keepers = FxHashMap::default();
    for (workload, template) in
        workloads(&upgrade.before).filter(|(placed, _)| upgraded.contains(&placed.unit.name))
    {
        if containers(template)
            .any(|container| written_claims(workload, container).next().is_some())
        {
            keepers.extend(references::of_pods(workload).into_iter().map(|key| (key, workload)));
        }
    }
    let finding = |pair: &Pair| {
        let (secret, keeper) = (&pair.new, keepers.get(&pair.new.key)?);
        let is_rewritten = secret.key.kind == "Secret"
            && !matches!(pair.fate, Fate::Skip(_))
            && (secret.object.role() != Role::Hook || secret.object.runs_on("upgrade"));
        let drawn =
            secret.object.marks().varying.iter().filter_map(|field| match &field.path[..] {
                [map, key] if map != "metadata" => Some(key),
                _ => None,
            });
        let drawn: Vec<_> = drawn
            .filter(|key| ![".crt", ".key", ".pem"].iter().any(|end| key.ends_with(end)))
            .collect();
        let message = format!(
            "{} gets a new random {}, while {} keeps its volume",
            secret.id(),
            quoted(&drawn, 2),
            keeper.id()
        );
        let finding = secret.finding(Code::SecretRegenerated, Severity::Warning, message);
        (is_rewritten && !drawn.is_empty())
            .then(|| finding.hint("give the chart the value that the cluster has now"))
    };
    upgrade.kept.iter().filter_map(finding).collect()
}
