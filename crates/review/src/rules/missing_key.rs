//! A pod that names a key which its ConfigMap or Secret lacks.
//!
//! The rule speaks only where the release shows all the keys of that object, directly or through
//! the SealedSecret or ExternalSecret that makes it.

use std::path::Path;

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{at, containers, is_placeholder, is_true, text};
use crate::references::{POD_REFERENCES, holders, made_secret};
use crate::upgrade::Upgrade;
use crate::workloads::workloads;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MissingKey,
        summary: "A pod names a key that its ConfigMap or Secret does not have.",
        reason: "The pod cannot be created, or with `subPath` gets an empty folder in the place of its file. \
            Running pods go on, so the fault may show only at their next restart. It is reported when the \
            change brings it about, and not for an optional reference, nor for an object with no keys at \
            all, which a controller may fill. A SealedSecret or an ExternalSecret that names its keys stands for its Secret.",
        fix: "Keep the old key, or name the new one.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.introduced(|index| {
        let makers =
            index.all.iter().filter_map(|placed| Some((made_secret(placed)?, placed))).collect();
        let key_index = KeyIndex { index, makers };
        let missing = |(placed, template)| {
            [
                missing_keys(&key_index, placed, template),
                missing_files(&key_index, placed, template),
            ]
            .concat()
        };
        workloads(index).flat_map(missing).collect()
    })
}

/// The ConfigMaps and Secrets of a release, and what makes Secrets in it.
struct KeyIndex<'a, 'i> {
    index: &'i Index<'a>,
    makers: FxHashMap<Key<'a>, &'i Placed<'a>>,
}

impl<'a> KeyIndex<'a, '_> {
    /// None unless the release says what they all are.
    fn keys(&self, key: Key<'a>) -> Option<Vec<&'a str>> {
        let node = self.index.get(key).first().or(self.makers.get(&key).copied())?.node();
        let of_maps = |paths: &[&str]| {
            Vec::from_iter(
                paths
                    .iter()
                    .filter_map(|path| at(node, path))
                    .flat_map(Node::entries)
                    .map(|(key, _)| key),
            )
        };
        let keys = match text(node, "kind") {
            "SealedSecret" => of_maps(&["spec.encryptedData", "spec.template.data"]),
            "ExternalSecret"
                if ["spec.dataFrom", "spec.target.template"]
                    .iter()
                    .all(|path| at(node, path).is_none())
                    && text(node, "spec.target.creationPolicy") != "Merge" =>
            {
                node.items_at(&["spec", "data"])
                    .iter()
                    .map(|entry| text(entry, "secretKey"))
                    .collect()
            }
            _ => of_maps(&["data", "stringData", "binaryData"]),
        };
        (!keys.is_empty() && !keys.iter().copied().any(is_placeholder)).then_some(keys)
    }
}

/// Each ConfigMap and Secret that `holder` names, with the reference to it.
fn references<'a>(
    user: &Placed<'a>,
    holder: &'a Node,
) -> impl Iterator<Item = (Key<'a>, &'a Node)> + use<'a> {
    let own = user.key;
    POD_REFERENCES.iter().filter_map(move |(kind, [field, name])| {
        let reference = holder.get(field)?;
        Some((Key { group: "", kind, name: reference.str_at(&[name])?, ..own }, reference))
    })
}

fn finding(user: &Placed, wanted: &Node, holder: &str) -> Finding {
    let name = wanted.text().unwrap_or_default();
    let message = format!("{} needs `{name}` of {holder}, which has no such key", user.id());
    user.finding_on(wanted, Code::MissingKey, Severity::Warning, message).about(name)
}

fn missing_keys<'a>(
    key_index: &KeyIndex<'a, '_>,
    user: &Placed<'a>,
    template: &'a Node,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (target, reference) in holders(template).flat_map(|holder| references(user, holder)) {
        let Some(keys) = key_index.keys(target).filter(|_| !is_true(reference, "optional")) else {
            continue;
        };
        let named = [reference]
            .into_iter()
            .chain(reference.items_at(&["items"]))
            .filter_map(|entry| entry.get("key"));
        let missing = named.filter(|key| {
            key.text().is_some_and(|name| !is_placeholder(name) && !keys.contains(&name))
        });
        findings.extend(missing.map(|key| {
            finding(user, key, &format!("{}/{}/{}", target.kind, target.namespace, target.name))
        }));
    }
    findings
}

/// The `subPath` of a mount must be a file of its volume, or a folder of them.
fn missing_files<'a>(
    key_index: &KeyIndex<'a, '_>,
    user: &Placed<'a>,
    template: &'a Node,
) -> Vec<Finding> {
    let files_of = |source: &'a Node| {
        let (target, reference) = references(user, source)
            .next()
            .filter(|(_, reference)| !is_true(reference, "optional"))?;
        match reference.items_at(&["items"]) {
            [] => key_index.keys(target),
            items => Some(items.iter().map(|item| text(item, "path")).collect()),
        }
    };
    let missing = |mount: &'a Node| {
        let path = mount.get("subPath")?;
        let wanted = path.as_str().filter(|path| !path.is_empty() && !is_placeholder(path))?;
        let volume = template
            .items_at(&["spec", "volumes"])
            .iter()
            .find(|volume| volume.get("name") == mount.get("name"))?;
        let sources =
            at(volume, "projected.sources").map_or(std::slice::from_ref(volume), Node::items);
        let files = sources.iter().map(files_of).collect::<Option<Vec<_>>>()?.concat();
        let is_there = files.iter().any(|file| {
            Path::new(file).starts_with(wanted.trim_start_matches("./")) || is_placeholder(file)
        });
        (!is_there).then(|| finding(user, path, &format!("its volume `{}`", text(volume, "name"))))
    };
    containers(template)
        .flat_map(|container| container.items_at(&["volumeMounts"]))
        .filter_map(missing)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_sealed_secret_names_its_keys_and_a_projected_volume_has_its_sources() {
        let workload = pods(
            "volumes: [{name: v, projected: {sources: [{secret: {name: db}}]}}],",
            "volumeMounts: [{name: v, subPath: old}]",
        );
        let side = |key: &str| {
            object(
                "bitnami.com/v1alpha1",
                "SealedSecret",
                "shop/db",
                &format!("spec: {{encryptedData: {{{key}: a}}}}"),
            ) + &workload
        };
        expect(RULE.between_yaml(&side("old"), &side("new")), &["warning: needs `old`"]);
    }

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
