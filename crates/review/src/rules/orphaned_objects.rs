//! Custom resources that stay while their controller leaves.
//!
//! No manifest says which workload controls a kind. The rule infers that from RBAC: a controller's
//! account may watch the kind and change it.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::accounts::{Accounts, account_of};
use crate::grants::Grant;
use crate::index::{Findings, Placed};
use crate::kube::{pod_template, text};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::OrphanedObjects,
        summary: "A controller leaves, and objects of its kinds stay.",
        reason: "Nothing reconciles them any more, and nothing clears their finalizers, so a later deletion \
            hangs. A controller is a workload whose account may watch and change the kind. It is not \
            reported while a workload of the release still has a role that names the kind, or while one \
            comes that may have the right.",
        fix: "Remove the objects in one release, and the controller in the next.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let gone = upgrade.pruned().filter(|old| old.key.group == "apps");
    let gone: Vec<_> =
        gone.filter_map(|old| Some((old, account_of(old, pod_template(old.object)?)))).collect();
    if gone.is_empty() || upgrade.after.release.has_failed_unit() {
        return Vec::new();
    }
    let [olds, news] = [&upgrade.before, &upgrade.after].map(Accounts::new);
    let finding = |object: &Placed<'_>| -> Option<Finding> {
        let crd =
            upgrade.after.crd(object.key).first().or(upgrade.before.crd(object.key).first())?;
        let (group, plural) = (object.key.group, text(crd.node(), "spec.names.plural"));
        let status = format!("{plural}/status");
        let changes =
            [(plural, "update"), (plural, "patch"), (&status, "update"), (&status, "patch")];
        let controls = |may: &dyn Fn(&Grant) -> bool| {
            may(&Grant::on(group, plural, "watch"))
                && changes.iter().any(|(resource, verb)| may(&Grant::on(group, resource, verb)))
        };
        // An account that may do anything, as Flux's does, is no sign of a controller.
        let is_specific = |accounts: &Accounts<'_>, account| {
            controls(&|grant| accounts.surely_may(account, grant))
                && !accounts.surely_may(account, &Grant::on("*", "*", "watch"))
        };
        let (old, _) = gone.iter().find(|(_, account)| is_specific(&olds, *account))?;
        let has_controller = workloads(&upgrade.after).any(|(placed, template)| {
            let (account, is_new) =
                (account_of(placed, template), upgrade.before.get(placed.key).is_empty());
            is_specific(&news, account)
                || is_new && controls(&|grant| news.perhaps_may(account, grant))
        });
        let message = format!(
            "{} leaves, and no controller is left for each {}, such as {}",
            old.id(),
            object.key.kind,
            object.id()
        );
        (!has_controller).then(|| object.finding(Code::OrphanedObjects, Severity::Warning, message))
    };
    let mut kinds = FxHashSet::default();
    let staying = upgrade.kept.iter().filter(|pair| !pair.fate.deletes()).map(|pair| &pair.new);
    staying
        .filter(|placed| kinds.insert((placed.key.cluster, placed.key.group, placed.key.kind)))
        .filter_map(finding)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn objects_need_some_controller() {
        let controller = |name: &str| {
            pods(&format!("serviceAccountName: {name},"), "")
                .replace("name: app,", &format!("name: {name},"))
                + &bound(name, name, "ovens", "watch, patch")
        };
        let kept = crd("") + &oven("");
        let old = kept.clone() + &controller("baker");
        expect(RULE.between_yaml(&old, &kept), &["warning: no controller is left for each Oven"]);
        expect(RULE.between_yaml(&old, &(kept.clone() + &controller("cook"))), &[]);
        expect(RULE.between_yaml(&old, &crd("")), &[]);
    }
}
