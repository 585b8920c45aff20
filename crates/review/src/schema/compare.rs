//! Walks two revisions of a CRD's schemas together.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::{crd_schema, crd_version, crd_versions, properties};
use crate::index::{Findings, placed_at};
use crate::kube::{is_true, join, text};
use crate::text::{list, quoted};
use crate::upgrade::Pair;

/// A field that both revisions have in one served version, and whose schema differs.
pub(crate) struct Field<'a> {
    pub version: &'a str,
    /// With `[]` for the items of a list, and `*` for the values of a map.
    pub path: String,
    pub old: &'a Node,
    pub new: &'a Node,
}

/// Nothing below a field that only one revision has is visited: no stored object can have it.
pub(crate) fn common_fields<'a>(old: &'a Node, new: &'a Node) -> Vec<Field<'a>> {
    let mut found = Vec::new();
    for version in crd_versions(new).iter().filter(|it| is_true(it, "served")) {
        let name = text(version, "name");
        let old =
            crd_version(old, name).filter(|it| is_true(it, "served") || is_true(it, "storage"));
        if let Some((old, new)) = old.and_then(crd_schema).zip(crd_schema(version)) {
            walk(Field { version: name, path: String::new(), old, new }, &mut found);
        }
    }
    found
}

fn walk<'a>(field: Field<'a>, found: &mut Vec<Field<'a>>) {
    let Field { version, old, new, .. } = field;
    if old == new {
        return;
    }
    let path = field.path.clone();
    found.push(field);
    let olds: FxHashMap<_, _> = properties(old).collect();
    for (name, new) in properties(new) {
        if let Some(old) = olds.get(name) {
            walk(Field { version, path: join(&path, name), old, new }, found);
        }
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if let Some((old, new)) =
            old.get(key).zip(new.get(key)).filter(|(old, new)| old.is_map() && new.is_map())
        {
            walk(Field { version, path: format!("{path}{step}"), old, new }, found);
        }
    }
}

/// What a rule says of a field: the weight, the field's path and schema, and what happens to it.
type Verdict<'a> = (Severity, String, &'a Node, String);

/// The findings of `judge` on an updated CRD. One that several versions share is given once, and so
/// is a note that several fields share.
pub(crate) fn report_fields<'a>(
    crd: &'a Pair,
    code: Code,
    judge: impl Fn(&Field<'a>) -> Vec<Verdict<'a>>,
) -> Vec<Finding> {
    let mut groups = Vec::<(Verdict, BTreeSet<String>, BTreeSet<&str>)>::new();
    let mut seen = FxHashMap::default();
    for field in common_fields(&crd.was, crd.new.node()) {
        for verdict in judge(&field) {
            let (severity, path, _, what) = verdict.clone();
            let key = ((severity > Severity::Note).then(|| path.clone()), what);
            let at = *seen.entry(key).or_insert(groups.len());
            if at == groups.len() {
                groups.push((verdict, BTreeSet::new(), BTreeSet::new()));
            }
            groups[at].1.insert(path);
            groups[at].2.insert(field.version);
        }
    }
    let finding =
        |((severity, path, node, what), mut paths, versions): (Verdict, BTreeSet<_>, _)| {
            paths.remove(&path);
            let others = if paths.is_empty() {
                String::new()
            } else {
                format!("; likewise {}", quoted(paths, 2))
            };
            let message =
                format!("`{path}` of {} ({}) {what}{others}", crd.new.key.name, list(versions, 3));
            // The field is one of the CRD's objects, which is how a user thinks of it.
            let finding = crd.new.finding(code, severity, message).field(path.as_str()).about(what);
            placed_at(finding, Some(node))
        };
    groups.into_iter().map(finding).collect()
}
