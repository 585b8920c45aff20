//! Finds references that still use the name which a generated object had before its hash.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding};
use unitsmith_yaml::Node;

use crate::edit::text_at;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;

pub(super) fn report(run: &Run, set: &ResourceSet) {
    let all: Vec<_> = set.iter().map(|(_, resource)| resource).collect();
    let (mut hashed, mut hashed_within) = (FxHashMap::default(), FxHashMap::default());
    for &resource in all.iter().rev().filter(|resource| resource.ledger.needs_hash) {
        for was in resource.history() {
            hashed.insert((was.kind, was.name), resource);
            hashed_within.insert((was.kind, was.name, resource.id.effective_namespace()), resource);
        }
    }
    if hashed.is_empty() {
        return;
    }
    let existing: FxHashSet<_> = all
        .iter()
        .map(|resource| resource.current())
        .map(|id| (id.kind, id.name, id.namespace))
        .collect();
    let names: FxHashSet<_> = hashed.keys().map(|(_, name)| *name).collect();
    let check = |referrer: &Resource| {
        search(&referrer.node, "", &names, &mut |kind, name, stated| {
            let text = name.text().unwrap_or_default();
            let namespace = stated.unwrap_or(referrer.id.effective_namespace());
            let beside = hashed_within.get(&(kind, text, namespace));
            let Some(meant) = beside.or(hashed.get(&(kind, text))) else { return };
            if existing.contains(&(kind, text, namespace)) {
                return;
            }
            let hint = match beside {
                None => "put both in the same namespace",
                Some(_) => {
                    "name the field under `nameReference` in `configurations`, or set `disableNameSuffixHash`"
                }
            };
            let message = format!(
                "{} refers to {kind} `{text}`, which is generated as {}",
                referrer.id, meant.id
            );
            let finding = Finding::warning(Code::DanglingReference, message).hint(hint);
            run.report(
                finding
                    .on(&referrer.id.object_id())
                    .about(name.text().unwrap_or_default())
                    .at(name.pos()),
            );
        });
    };
    let has_references = |resource: &&&Resource| resource.id.gvk.kind != "CustomResourceDefinition";
    all.par_iter().with_min_len(256).filter(has_references).for_each(|referrer| check(referrer));
}

/// Calls `found` with the kind, the name and the stated namespace of each reference to one of `names`.
fn search<'a>(
    node: &'a Node,
    parent: &str,
    names: &FxHashSet<&str>,
    found: &mut impl FnMut(&'static str, &'a Node, Option<&'a str>),
) {
    for item in node.items() {
        match item.text().filter(|text| names.contains(text)).and_then(|_| kind_in(parent)) {
            Some(kind) => found(kind, item, None),
            None => search(item, parent, names, found),
        }
    }
    for (key, value) in node.entries() {
        match value.text() {
            None => search(value, key, names, found),
            Some(text) if names.contains(text) && parent != "labels" && parent != "annotations" => {
                let kind = match (key, text_at(node, &["kind"])) {
                    ("name", "") => kind_in(parent),
                    ("name", stated) => kind_in(stated).filter(|kind| *kind == stated),
                    _ => kind_in(key),
                };
                kind.inspect(|kind| found(kind, value, node.str_at(&["namespace"])));
            }
            Some(_) => {}
        }
    }
}

/// The kind that a key such as `configMapKeyRef` or `secretName` refers to.
fn kind_in(key: &str) -> Option<&'static str> {
    // Gateway API and Istio.
    if matches!(key, "certificateRefs" | "credentialName" | "credentialNames") {
        return Some("Secret");
    }
    let key = key.to_ascii_lowercase();
    let stem = ["keyref", "ref", "refs", "name", "names", "s"]
        .iter()
        .find_map(|end| key.strip_suffix(end))
        .unwrap_or(&key);
    [("configmap", "ConfigMap"), ("secret", "Secret")]
        .iter()
        .find(|(word, _)| stem.ends_with(word))
        .map(|(_, kind)| *kind)
}
