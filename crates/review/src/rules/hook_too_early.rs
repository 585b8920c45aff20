//! A Helm hook that needs what Helm makes only after it.

use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Object, Role, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::references;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::HookTooEarly,
        summary: "A hook that runs before the upgrade needs an object that only the upgrade makes.",
        reason: "Helm waits for its `pre-upgrade` hooks before it applies anything else. A hook's pod that \
            names a new account, ConfigMap, Secret or claim of the same release never starts, and the \
            upgrade times out.",
        fix: "Make that object a `pre-upgrade` hook with a lower weight, or create it beforehand.",
    },
    run: Run::Upgrade(run),
};

/// The weight by which Helm orders the object among the hooks before an upgrade, if it is one.
fn weight(object: &Object) -> Option<i64> {
    let events = object.annotation("helm.sh/hook").filter(|_| object.role() == Role::Hook)?;
    events.split(',').find(|event| event.trim() == "pre-upgrade")?;
    Some(
        object
            .annotation("helm.sh/hook-weight")
            .and_then(|weight| weight.parse().ok())
            .unwrap_or(0),
    )
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let is_upgraded = |hook: &&Placed| {
        hook.owner.is_helm()
            && upgrade
                .before
                .unit(&hook.unit.name)
                .is_some_and(|old| !old.failed && old.applier.helm_release().is_some())
    };
    let is_new = |needed: &Placed| {
        upgrade.added.iter().any(|new| new.placed.key == needed.key && new.fate == Fate::Create)
    };
    let mut findings = Vec::new();
    for hook in upgrade.after.all.iter().filter(is_upgraded) {
        let Some(own) = weight(hook.object) else { continue };
        let comes_later = |needed: &&Placed| {
            needed.unit.name == hook.unit.name
                && needed.owner.is_helm()
                && weight(needed.object).is_none_or(|other| other > own)
        };
        let needs =
            references::of_pods(hook).into_iter().filter_map(|key| upgrade.after.get(key).first());
        for needed in needs.filter(comes_later).filter(|needed| is_new(needed)) {
            let message = format!(
                "the hook {} needs {}, which Helm makes only after it",
                hook.id(),
                needed.id()
            );
            findings.push(
                hook.finding(Code::HookTooEarly, Severity::Warning, message)
                    .about(needed.id())
                    .hint("create that object first"),
            );
        }
    }
    findings
}
