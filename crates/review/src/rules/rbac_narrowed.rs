use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::accounts::{Accounts, account_of};
use crate::grants::Grant;
use crate::index::Findings;
use crate::kube::{pod_template, text};
use crate::text::quoted;
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RbacNarrowed,
        summary: "A controller loses the right to watch its own kinds, or all its rights.",
        reason: "It starts, and then fails to list what it manages. All that the release binds to its account \
            counts, so a role that is split or renamed is not reported. Its own kinds are those whose CRDs \
            are in its unit and stay. Other rights that go are not reported, as upstreams often drop those \
            that they no longer use.",
        fix: "Bind the role to the account that the pods run as, and keep the rule.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    if upgrade.after.release.has_failed_unit() {
        return Vec::new();
    }
    let [olds, news] = [&upgrade.before, &upgrade.after].map(Accounts::new);
    let finding = |pair: &Pair<'_>| -> Option<Finding> {
        let [was, now] =
            [&pair.old, &pair.new].map(|it| Some(account_of(it, pod_template(it.object)?)));
        let (was, now) = (was?, now?);
        let crds = pair.new.unit.objects.iter().filter(|object| object.is_crd());
        let kinds =
            crds.map(|crd| (text(crd.node(), "spec.group"), text(crd.node(), "spec.names.plural")));
        let is_lost = |(group, plural): &(&str, &str)| {
            ["list", "watch"]
                .into_iter()
                .map(|verb| Grant::on(group, plural, verb))
                .any(|grant| olds.surely_may(was, &grant) && !news.perhaps_may(now, &grant))
        };
        let lost: Vec<_> =
            kinds.filter(is_lost).map(|(group, plural)| format!("{plural}.{group}")).collect();
        // A role that stays was meant for somebody.
        let left = olds.bindings(was).find(|old| !upgrade.after.get(old.role).is_empty());
        let what = match left.filter(|_| news.bindings(now).next().is_none()) {
            _ if !lost.is_empty() => format!("may no longer list and watch {}", quoted(lost, 3)),
            Some(old) => {
                format!("is no longer bound to `{}`, nor to any other role", old.role.name)
            }
            None => return None,
        };
        let message = format!("the account `{}` of {} {what}", now.2, pair.new.id());
        Some(pair.new.finding(Code::RbacNarrowed, Severity::Warning, message))
    };
    upgrade.kept.iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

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
