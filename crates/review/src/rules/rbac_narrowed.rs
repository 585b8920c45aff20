//! A workload whose service account loses a right that it evidently needs.
//!
//! Which rights a program uses is not known, so the rule looks for a few sure signs, and reports
//! the first that it finds for each workload.

use unitsmith_model::{Code, Finding, Object, Severity, Unit};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::accounts::{Account, Accounts, account_of};
use crate::grants::Grant;
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{pod_template, text};
use crate::references::holders;
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RbacNarrowed,
        summary: "A controller loses the right to watch its own kinds, or all its rights.",
        reason: "It starts, and then fails to list what it manages. All that the release binds to its account \
            counts, so a role that is split or renamed is not reported. Its own kinds are those whose CRDs \
            are in its unit and stay. It is also reported when the account keeps its roles and its pods lose their \
            token; when it loses a cloud identity, or keeps that under another name; and when a new kind is missing from a \
            role that has all others of its group. Other rights that go are not reported, as upstreams often drop those \
            that they no longer use.",
        fix: "Bind the role to the account that the pods run as, and keep the rule.",
    },
    run: Run::Upgrade(run),
};

/// With these, a cloud trusts the account by its namespace and name.
const CLOUD_IDENTITIES: [&str; 3] = [
    "eks.amazonaws.com/role-arn",
    "iam.gke.io/gcp-service-account",
    "azure.workload.identity/client-id",
];

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    if upgrade.after.release.has_failed_unit() {
        return Vec::new();
    }
    let accounts = [&upgrade.before, &upgrade.after].map(Accounts::new);
    let finding = |pair: &Pair<'_>| -> Option<Finding> {
        let [was, now] =
            [&pair.old, &pair.new].map(|side| Some(account_of(side, pod_template(side.object)?)));
        let change = Change { upgrade, pair, accounts: &accounts, was: was?, now: now? };
        let what =
            (change.lost_kinds().or_else(|| change.lost_roles()).or_else(|| change.lost_token()))
                .or_else(|| change.lost_identity())
                .or_else(|| change.unwatched_kind())?;
        let message = format!("the account `{}` of {} {what}", change.now.2, pair.new.id());
        Some(pair.new.finding(Code::RbacNarrowed, Severity::Warning, message))
    };
    upgrade.kept.iter().filter_map(finding).collect()
}

/// A workload that both sides have, and the account that it runs as on each.
struct Change<'a, 'u> {
    upgrade: &'u Upgrade<'a>,
    pair: &'u Pair<'a>,
    accounts: &'u [Accounts<'a>; 2],
    was: Account<'a>,
    now: Account<'a>,
}

/// The group and the plural of each CRD in a unit.
fn kinds(unit: &Unit) -> impl Iterator<Item = (&str, &str)> {
    let crds = unit.objects.iter().filter(|object| object.is_crd());
    crds.map(|crd| (text(crd.node(), "spec.group"), text(crd.node(), "spec.names.plural")))
}

fn account_object<'a>(
    index: &Index<'a>,
    (cluster, namespace, name): Account<'a>,
) -> Option<&'a Object> {
    Some(
        index
            .get(Key { cluster, group: "", kind: "ServiceAccount", namespace, name })
            .first()?
            .object,
    )
}

impl<'a> Change<'a, '_> {
    fn lost_kinds(&self) -> Option<String> {
        let [olds, news] = self.accounts;
        let is_lost = |(group, plural): &(&str, &str)| {
            let mut grants =
                ["list", "watch"].into_iter().map(|verb| Grant::on(group, plural, verb));
            grants.any(|grant| {
                olds.surely_may(self.was, &grant) && !news.perhaps_may(self.now, &grant)
            })
        };
        let lost: Vec<_> = kinds(self.pair.new.unit)
            .filter(is_lost)
            .map(|(group, plural)| format!("{plural}.{group}"))
            .collect();
        (!lost.is_empty()).then(|| format!("may no longer list and watch {}", quoted(lost, 3)))
    }

    fn lost_roles(&self) -> Option<String> {
        let [olds, news] = self.accounts;
        // A role that stays was meant for somebody.
        let left =
            olds.bindings(self.was).find(|old| !self.upgrade.after.get(old.role).is_empty())?;
        news.bindings(self.now)
            .next()
            .is_none()
            .then(|| format!("is no longer bound to `{}`, nor to any other role", left.role.name))
    }

    fn lost_token(&self) -> Option<String> {
        let has_token = |index: &Index<'a>, workload: &Placed, account| {
            const SETTING: &str = "automountServiceAccountToken";
            let Some(template) = pod_template(workload.object) else { return false };
            // In Kubernetes the pod's setting overrides the account's, and the default is a token.
            let own = template.at(&["spec", SETTING]).and_then(Node::as_bool);
            own.or_else(|| account_object(index, account)?.node().get(SETTING)?.as_bool())
                .unwrap_or(true)
                || holders(template).any(|source| source.get("serviceAccountToken").is_some())
        };
        let role = self.accounts[1].bindings(self.now).next()?.role.name;
        (has_token(&self.upgrade.before, &self.pair.old, self.was)
            && !has_token(&self.upgrade.after, &self.pair.new, self.now))
        .then(|| format!("is still bound to `{role}`, but its pods no longer get a token"))
    }

    fn lost_identity(&self) -> Option<String> {
        let old = account_object(&self.upgrade.before, self.was)?;
        let new = account_object(&self.upgrade.after, self.now)?;
        let key = CLOUD_IDENTITIES.into_iter().find(|key| old.annotation(key).is_some())?;
        match new.annotation(key) {
            None => Some(format!("loses its cloud identity, `{key}`")),
            same if same == old.annotation(key) && self.was != self.now => {
                Some(format!("keeps `{key}`, but the cloud trusts its old name, `{}`", self.was.2))
            }
            Some(_) => None,
        }
    }

    /// It may list every old kind of a group, and no workload of the unit may list a new one.
    fn unwatched_kind(&self) -> Option<String> {
        let [olds, news] = self.accounts;
        let known: Vec<_> = kinds(self.pair.old.unit).collect();
        let is_unwatched = |&(group, plural): &(&str, &str)| {
            let siblings: Vec<_> = known.iter().filter(|(own, _)| *own == group).collect();
            let mut workers = workloads(&self.upgrade.after)
                .filter(|(placed, _)| placed.unit.name == self.pair.new.unit.name);
            !known.contains(&(group, plural))
                && siblings.len() > 1
                && siblings.iter().all(|(_, sibling)| {
                    olds.surely_may(self.was, &Grant::on(group, sibling, "list"))
                })
                && !workers.any(|(placed, template)| {
                    news.perhaps_may(
                        account_of(placed, template),
                        &Grant::on(group, plural, "list"),
                    )
                })
        };
        let (group, plural) = kinds(self.pair.new.unit).find(is_unwatched)?;
        Some(format!("may list every kind of its group but the new `{plural}.{group}`"))
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn an_account_needs_its_token_its_identity_and_its_new_kinds() {
        let account = object("v1", "ServiceAccount", "shop/baker", "")
            .replace("metadata: {", "metadata: {annotations: {eks.amazonaws.com/role-arn: a}, ");
        let kind = |plural| crd("").replace("ovens", plural).replace("Oven", plural);
        let old = account
            + &kind("ovens")
            + &kind("trays")
            + &pods("serviceAccountName: baker,", "")
            + &bound("baker", "a", "ovens, trays", "list");
        let without_token = old.replace(
            "serviceAccountName",
            "automountServiceAccountToken: false, serviceAccountName",
        );
        expect(RULE.between_yaml(&old, &without_token), &["warning: no longer get a token"]);
        expect(
            RULE.between_yaml(&old, &old.replace(": baker", ": cook")),
            &["warning: old name, `baker`"],
        );
        let grown = old.clone() + &kind("pans");
        expect(RULE.between_yaml(&old, &grown), &["warning: but the new `pans."]);
        expect(RULE.between_yaml(&old, &grown.replace("ovens, trays", "'*'")), &[]);
    }

    #[test]
    fn all_the_roles_of_the_account_count() {
        let side =
            |roles: &[String]| crd("") + &pods("serviceAccountName: baker,", "") + &roles.concat();
        let old = side(&[bound("baker", "a", "ovens, trays", "list, watch")]);
        let split = [bound("baker", "b", "ovens", "'*'"), bound("baker", "c", "trays", "list")];
        expect(RULE.between_yaml(&old, &side(&split)), &[]);
        expect(
            RULE.between_yaml(&old, &side(&split[1..])),
            &["warning: `ovens.bakery.example.com`"],
        );
        let other = |account| side(&[bound(account, "a", "trays", "list")]);
        expect(
            RULE.between_yaml(&other("baker"), &other("cook")),
            &["warning: no longer bound to `a`"],
        );
    }
}
