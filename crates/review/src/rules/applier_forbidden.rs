//! An object that Flux may not create, because it applies as a service account with few rights.
//!
//! The release shows only some of an account's rights. So a role from elsewhere is taken to allow
//! what is asked, and an account with no binding in the release is not judged.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use unitsmith_delivery::Fate;
use unitsmith_model::{ClusterId, Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::accounts::{Account, Accounts, Binding};
use crate::grants::{Grant, Granted, grants};
use crate::index::{Findings, Index, Placed, resource};
use crate::kube::{RBAC, among, text};
use crate::text::list;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ApplierForbidden,
        summary: "Flux applies as a service account that may not create an object.",
        reason: "A Kustomization or a HelmRelease with `serviceAccountName` has only the rights of that account, \
            and one object that it may not apply stops all of them. It is reported for an object that is \
            new or whose applier loses the right, and only if the release binds the account to some role. A \
            role from elsewhere is taken to allow anything within its binding. A role that grants what the \
            account itself lacks is refused too.",
        fix: "Bind the account to a role that allows it, or move the object to a unit of the platform.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    if upgrade.after.all.iter().all(|placed| account(placed).is_none()) {
        return Vec::new();
    }
    let [olds, news] = [&upgrade.before, &upgrade.after].map(Accounts::new);
    let added = upgrade.added.iter().filter(|new| new.fate == Fate::Create).map(|new| &new.placed);
    // Where it was applied without the right in sight, that comes from elsewhere.
    let kept = upgrade.kept.iter().filter(|pair| !is_forbidden(&upgrade.before, &olds, &pair.old));
    let mut refused = BTreeMap::<_, Vec<&Placed>>::new();
    for placed in added
        .chain(kept.map(|pair| &pair.new))
        .filter(|placed| is_forbidden(&upgrade.after, &news, placed))
    {
        refused.entry((placed.owner.id(), account(placed))).or_default().push(placed);
    }
    let finding = |((owner, account), objects): ((Option<_>, Option<Account>), Vec<&Placed>)| {
        let message = format!(
            "{} applies as the account `{}`, which may not create {}",
            owner?,
            account?.2,
            list(objects.iter().map(|object| object.id()), 3)
        );
        Some(objects[0].finding(Code::ApplierForbidden, Severity::Error, message))
    };
    let forbidden = FxHashSet::from_iter(refused.values().flatten().map(|placed| placed.key));
    let updated = upgrade.updated().map(|pair| (&pair.new, Some(&pair.was)));
    let roles = updated
        .chain(upgrade.added.iter().map(|new| (&new.placed, None)))
        .filter(|(role, _)| !forbidden.contains(&role.key));
    let escalations: Vec<_> =
        roles.filter_map(|(role, was)| escalation(&news, role, was)).collect();
    refused.into_iter().filter_map(finding).chain(escalations).collect()
}

/// The API server lets nobody grant what they do not hold themselves, unless they may `escalate`.
fn escalation<'a>(
    accounts: &Accounts<'a>,
    role: &Placed<'a>,
    was: Option<&Node>,
) -> Option<Finding> {
    let account =
        account(role).filter(|_| role.key.group == RBAC && role.key.kind.ends_with("Role"))?;
    accounts.bindings(account).next()?;
    let resource = if role.key.kind == "Role" { "roles" } else { "clusterroles" };
    let mut had = Granted::default();
    was.into_iter().for_each(|was| had.add(was));
    let lacking = grants(role.node())
        .find(|grant| !had.covers(grant) && !accounts.perhaps_may(account, grant))?;
    let message = format!(
        "{} applies as the account `{}`, which may not `{}` `{}`, and so cannot grant that in {}",
        role.owner.id()?,
        account.2,
        lacking.verb,
        lacking.target(),
        role.id()
    );
    (!accounts.perhaps_may(account, &Grant::on(RBAC, resource, "escalate")))
        .then(|| role.finding(Code::ApplierForbidden, Severity::Error, message).about("escalate"))
}

/// In another cluster, the account is not one that this release speaks of.
fn account<'a>(placed: &Placed<'a>) -> Option<Account<'a>> {
    let name = placed.owner.service_account().filter(|_| *placed.key.cluster == ClusterId::Home)?;
    Some((placed.key.cluster, &placed.owner.id()?.namespace, name))
}

fn is_forbidden<'a>(index: &Index<'a>, accounts: &Accounts<'a>, placed: &Placed<'a>) -> bool {
    let Some(account) = account(placed) else { return false };
    let (key, crd) = (placed.key, index.crd(placed.key).first());
    let is_global = placed.id().is_cluster_scoped()
        || crd.is_some_and(|crd| text(crd.node(), "spec.scope") == "Cluster");
    // Without a namespace, it may be of a kind that has none.
    if !is_global && (key.namespace.is_empty() || key.namespace.contains("${")) {
        return false;
    }
    let resource = resource(index, key);
    let allows = |binding: &Binding<'a>| {
        // A role in a namespace also reaches that namespace itself.
        let place = if placed.object.is("", "Namespace") { key.name } else { key.namespace };
        let by_role = accounts.grants(binding, &Grant::on(key.group, &resource, "create"));
        binding.namespace.is_none_or(|own| own == place)
            && by_role.unwrap_or_else(|| match binding.role.name {
                "view" => false,
                "edit" if key.group == RBAC => false,
                "edit" | "admin" => {
                    !among("ResourceQuota LimitRange", key.kind) && !placed.id().is_cluster_scoped()
                }
                _ => true,
            })
    };
    accounts.bindings(account).next().is_some() && !accounts.bindings(account).any(allows)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_tenant_stays_within_its_roles() {
        let side = |role: &str, objects: &str| {
            let body = format!(
                "roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{{kind: ServiceAccount, name: tenant, namespace: flux-system}}]"
            );
            let binding =
                object("rbac.authorization.k8s.io/v1", "RoleBinding", "shop/tenant", &body);
            let mut side = units(&[("app", objects), ("platform", &binding)]);
            set_flux(&mut side, "serviceAccountName: tenant");
            side
        };
        for (role, api, kind, name, is_reported) in [
            ("cluster-admin", "rbac.authorization.k8s.io/v1", "ClusterRole", "a", true),
            ("cluster-admin", "v1", "ConfigMap", "other/a", true),
            ("admin", "rbac.authorization.k8s.io/v1", "Role", "shop/a", false),
            ("edit", "rbac.authorization.k8s.io/v1", "Role", "shop/a", true),
            ("admin", "v1", "ResourceQuota", "shop/a", true),
            ("from-elsewhere", "v1", "ResourceQuota", "shop/a", false),
        ] {
            let after = side(role, &object(api, kind, name, ""));
            let wanted: &[&str] = if is_reported { &["error: the account `tenant`"] } else { &[] };
            expect(RULE.between(&side(role, ""), &after), wanted);
            expect(RULE.between(&after, &after), &[]);
        }
    }
}
