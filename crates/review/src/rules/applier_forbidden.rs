use std::collections::BTreeMap;

use unitsmith_delivery::Fate;
use unitsmith_model::{ClusterId, Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::accounts::{Account, Accounts, Binding};
use crate::grants::Grant;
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
            role from elsewhere is taken to allow anything within its binding.",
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
    for placed in
        added.chain(kept.map(|pair| &pair.new)).filter(|it| is_forbidden(&upgrade.after, &news, it))
    {
        refused.entry((placed.owner.id(), account(placed))).or_default().push(placed);
    }
    let finding = |((owner, account), objects): ((Option<_>, Option<Account>), Vec<&Placed>)| {
        let message = format!(
            "{} applies as the account `{}`, which may not create {}",
            owner?,
            account?.2,
            list(objects.iter().map(|it| it.id()), 3)
        );
        Some(objects[0].finding(Code::ApplierForbidden, Severity::Error, message))
    };
    refused.into_iter().filter_map(finding).collect()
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
        || crd.is_some_and(|it| text(it.node(), "spec.scope") == "Cluster");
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
