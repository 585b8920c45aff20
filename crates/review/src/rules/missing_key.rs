use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{containers, is_placeholder, is_true, text};
use crate::references::{POD_REFERENCES, holders};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MissingKey,
        summary: "A pod names a key that its ConfigMap or Secret does not have.",
        reason: "The pod cannot be created, or with `subPath` gets an empty folder in the place of its file. \
            Running pods go on, so the fault may show only at their next restart. It is reported when the \
            change brings it about, and not for an optional reference, nor for an object with no keys at \
            all, which a controller may fill.",
        fix: "Keep the old key, or name the new one.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(|index| {
        workloads(index).flat_map(|(placed, template)| missing(index, placed, template)).collect()
    })
}

fn missing<'a>(index: &Index<'a>, placed: &Placed<'a>, template: &'a Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    for holder in holders(template) {
        for (kind, [field, name]) in POD_REFERENCES {
            let Some(reference) = holder.get(field).filter(|it| !is_true(it, "optional")) else {
                continue;
            };
            let key = Key { group: "", kind, name: text(reference, name), ..placed.key };
            let Some(target) = index.get(key).first() else { continue };
            let maps = ["data", "stringData", "binaryData"].map(|field| target.node().get(field));
            let maps = || maps.into_iter().flatten();
            let is_open = maps().all(|map| map.pairs().is_empty());
            for key in named_keys(template, holder, reference).filter(|_| !is_open) {
                let name = key.text().unwrap_or_default();
                if !is_placeholder(name) && maps().all(|map| map.get(name).is_none()) {
                    let message = format!(
                        "{} needs `{name}` of {}, which has no such key",
                        placed.id(),
                        target.id()
                    );
                    findings.push(
                        placed
                            .finding_on(key, Code::MissingKey, Severity::Warning, message)
                            .about(name),
                    );
                }
            }
        }
    }
    findings
}

/// The keys that the pod takes from the object that `reference`, a field of `holder`, names.
fn named_keys<'a>(
    template: &'a Node,
    holder: &'a Node,
    reference: &'a Node,
) -> impl Iterator<Item = &'a Node> {
    let items = reference.items_at(&["items"]);
    let mounts = containers(template).flat_map(|container| container.items_at(&["volumeMounts"]));
    let paths = mounts
        .filter(move |mount| {
            items.is_empty()
                && mount.get("name").is_some()
                && mount.get("name") == holder.get("name")
        })
        .filter_map(|mount| {
            mount.get("subPath").filter(|path| !path.as_str().unwrap_or_default().is_empty())
        });
    [reference].into_iter().chain(items).filter_map(|it| it.get("key")).chain(paths)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn each_way_to_name_a_key_is_held_against_its_object() {
        let volume =
            |more: &str| format!("volumes: [{{name: v, secret: {{secretName: db, {more}}}}}],");
        let variable = |more: &str| {
            format!(
                "env: [{{name: A, valueFrom: {{secretKeyRef: {{name: db, key: old, {more}}}}}}}]"
            )
        };
        for (workload, is_reported) in [
            (pods("", &variable("")), true),
            (pods("", &variable("optional: true")), false),
            (pods(&volume("items: [{key: old, path: a}]"), ""), true),
            (pods(&volume(""), "volumeMounts: [{name: v, subPath: old}]"), true),
            (pods(&volume(""), "volumeMounts: [{name: v}]"), false),
        ] {
            let side = |keys: &str| {
                object("v1", "Secret", "shop/db", &format!("stringData: {{{keys}}}")) + &workload
            };
            let wanted: &[&str] = if is_reported { &["warning: needs `old`"] } else { &[] };
            expect(RULE.between_yaml(&side("old: a"), &side("new: a")), wanted);
            expect(RULE.between_yaml(&side("old: a"), &side("")), &[]);
        }
    }
}
