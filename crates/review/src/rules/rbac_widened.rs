//! A role that grants more, or a binding that reaches someone new.
//!
//! Roles are compared by their single grants. A new one is held against those that leave its unit,
//! so that a rename is no gain.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::grants::{Granted, grants, has_too_many};
use crate::index::{Findings, Key, Placed};
use crate::kube::{RBAC, among, at, text};
use crate::references;
use crate::text::list;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RbacWidened,
        summary: "A role grants more than it did, or is bound to someone new.",
        reason: "Permissions are compared one by one, so rules that are only regrouped, and roles \
            that are only renamed, are not reported. It is a note, or a warning when an existing unit \
            gains a way to take over the cluster: every resource, Secrets or tokens in every namespace, `exec`, \
            `escalate`, `bind`, `impersonate`, or `edit`, `admin` or `cluster-admin` everywhere; or when \
            it binds a role to anonymous users. Of a new unit only those are noted.",
        fix: "Check that the new version needs the permission, or take it out with a patch.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut gone = FxHashMap::<_, (Vec<&Node>, Granted)>::default();
    for old in upgrade.removed.iter().map(|old| &old.placed).filter(|old| old.key.group == RBAC) {
        let (all, granted) =
            gone.entry((&old.unit.name, old.key.kind, old.key.namespace)).or_default();
        all.push(old.node());
        granted.add(old.node());
    }
    let updated = upgrade.updated().map(|pair| (&pair.new, Some(&pair.was)));
    let mut findings = Vec::new();
    for (new, was) in updated
        .chain(upgrade.added.iter().map(|new| (&new.placed, None)))
        .filter(|(new, _)| new.key.group == RBAC)
    {
        // A new object may be an old one under another name.
        let mut own = (Vec::from_iter(was), Granted::default());
        was.into_iter().for_each(|was| own.1.add(was));
        let others = gone.get(&(&new.unit.name, new.key.kind, new.key.namespace));
        let (olds, granted) = others.filter(|_| was.is_none()).unwrap_or(&own);
        let gain = if new.key.kind.ends_with("Binding") {
            binding(upgrade, new, olds)
        } else {
            aggregation(new, was).or_else(|| role(new, granted))
        };
        let Some((field, message, is_grave)) = gain else { continue };
        let severity = match (upgrade.before.unit(&new.unit.name), is_grave) {
            (Some(_), true) => Severity::Warning,
            (None, false) => continue,
            _ => Severity::Note,
        };
        findings.push(
            new.finding_at(field, Code::RbacWidened, severity, message)
                .hint("check that the new version needs this"),
        );
    }
    findings
}

/// An existing ClusterRole gains a label by which a built-in role takes its rules over.
fn aggregation(new: &Placed, was: Option<&Node>) -> Option<(&'static str, String, bool)> {
    let labels = was.map(|role| at(role, "metadata.labels"))?;
    let is_gained = |role: &&str| {
        let label = format!("{RBAC}/aggregate-to-{role}");
        new.object.label(&label) == Some("true")
            && labels.and_then(|labels| labels.str_at(&[&label])) != Some("true")
    };
    let role = ["view", "edit", "admin"].into_iter().find(is_gained)?;
    let message = format!("{} now adds its permissions to everyone who has `{role}`", new.id());
    Some(("metadata.labels", message, grants(new.node()).any(|grant| grant.is_grave(true))))
}

fn role<'a>(new: &Placed<'a>, granted: &Granted<'a>) -> Option<(&'static str, String, bool)> {
    if has_too_many(new.node()) {
        return Some(("rules", format!("{} grants more than can be compared", new.id()), true));
    }
    // The gravest first, as the message names only a few.
    let mut gained = BTreeMap::<_, BTreeSet<_>>::new();
    for grant in grants(new.node()).filter(|grant| !granted.covers(grant)) {
        gained
            .entry((!grant.is_grave(new.key.kind == "ClusterRole"), grant.target()))
            .or_default()
            .insert(grant.verb);
    }
    let is_grave = !gained.keys().next()?.0;
    let each = gained
        .into_iter()
        .map(|((_, target), verbs)| format!("`{target}` ({})", Vec::from_iter(verbs).join(", ")));
    Some(("rules", format!("{} now grants {}", new.id(), list(each, 3)), is_grave))
}

fn binding<'a>(
    upgrade: &Upgrade<'a>,
    new: &Placed<'a>,
    olds: &[&Node],
) -> Option<(&'static str, String, bool)> {
    let key @ Key { kind, name, .. } = references::role(new);
    let role = upgrade.after.get(key).first();
    // What a new role grants is reported with that role.
    if role.is_some() && upgrade.before.get(key).is_empty() {
        return None;
    }
    let subjects = |binding: &Node| -> BTreeSet<_> {
        let subject = |subject: &Node| match (text(subject, "kind"), text(subject, "namespace")) {
            (kind @ "ServiceAccount", "") => {
                format!("{kind}/{}/{}", new.key.namespace, text(subject, "name"))
            }
            (kind @ "ServiceAccount", namespace) => {
                format!("{kind}/{namespace}/{}", text(subject, "name"))
            }
            (kind, _) => format!("{kind}/{}", text(subject, "name")),
        };
        binding.items_at(&["subjects"]).iter().map(subject).collect()
    };
    let same_role = olds
        .iter()
        .filter(|old| (text(old, "roleRef.kind"), text(old, "roleRef.name")) == (kind, name));
    let gained = &subjects(new.node()) - &same_role.flat_map(|old| subjects(old)).collect();
    let cluster_wide = new.key.kind == "ClusterRoleBinding";
    let is_powerful = among("cluster-admin admin edit", name)
        || role.is_some_and(|role| grants(role.node()).any(|grant| grant.is_grave(true)));
    let is_anyone =
        |subject: &String| among("Group/system:unauthenticated User/system:anonymous", subject);
    let is_grave = cluster_wide && is_powerful || gained.iter().any(is_anyone);
    (!gained.is_empty()).then(|| {
        ("subjects", format!("{} now gives `{name}` to {}", new.id(), list(gained, 3)), is_grave)
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    fn role(name: &str, resources: &str, verbs: &str) -> String {
        let rules =
            format!("rules: [{{apiGroups: [''], resources: [{resources}], verbs: [{verbs}]}}]");
        object("rbac.authorization.k8s.io/v1", "ClusterRole", name, &rules)
    }

    #[test]
    fn compares_permissions_and_not_rules() {
        let before = role("a", "pods, services", "get");
        expect(
            RULE.between_yaml(&before, &role("a", "pods", "get, list")),
            &["note: `pods` (list)"],
        );
        expect(
            RULE.between_yaml(&before, &role("a", "pods, secrets", "get")),
            &["warning: `secrets` (get)"],
        );
        expect(RULE.between_yaml(&before, &role("renamed", "services, pods", "get")), &[]);
        expect(RULE.between_yaml(&role("a", "'*'", "'*'"), &before), &[]);
        expect(
            RULE.between_yaml(&before.replace("verbs", "resourceNames: [x], verbs"), &before),
            &["note: `pods` (get)"],
        );
    }

    #[test]
    fn reports_new_subjects() {
        let binding = |role, subjects| {
            let body =
                format!("roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{subjects}]");
            object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "b", &body)
        };
        let (one, two) = ("{kind: User, name: a}", "{kind: User, name: a}, {kind: Group, name: b}");
        expect(
            RULE.between_yaml(&binding("view", one), &binding("view", two)),
            &["note: `view` to Group/b"],
        );
        expect(
            RULE.between_yaml("", &binding("cluster-admin", one)),
            &["warning: `cluster-admin` to User/a"],
        );
        expect(RULE.between_yaml(&binding("view", two), &binding("view", one)), &[]);
        let anyone = binding("view", "{kind: Group, name: 'system:unauthenticated'}");
        expect(RULE.between_yaml("", &anyone), &["warning: unauthenticated"]);
    }

    #[test]
    fn reports_a_role_that_joins_a_built_in_one() {
        let before = role("a", "secrets", "get");
        let label = "labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}, name";
        expect(
            RULE.between_yaml(&before, &before.replace("name", label)),
            &["warning: who has `view`"],
        );
    }
}
