//! Walks two revisions of a CRD's schemas together.
//!
//! The rules on CRDs supply a function that judges one field. This module finds the fields, lowers
//! what reaches no object to a note, and merges what several versions share.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Object, Severity};
use unitsmith_yaml::Node;

use super::{crd_schema, crd_version, crd_versions, properties};
use crate::index::{Findings, Index, placed_at};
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
    for version in crd_versions(new).iter().filter(|version| is_true(version, "served")) {
        let name = text(version, "name");
        let old = crd_version(old, name)
            .filter(|version| is_true(version, "served") || is_true(version, "storage"));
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
type FieldIssue<'a> = (Severity, String, &'a Node, String);

/// Which objects a change of one CRD's schema can reach.
pub(crate) struct Reach<'a> {
    stored: Vec<&'a str>,
    /// The release's objects of its kind.
    objects: &'a [&'a Object],
}

/// The custom resources of a release, by the name of their CRD.
pub(crate) type Resources<'a> = FxHashMap<&'a str, Vec<&'a Object>>;

pub(crate) fn resources<'a>(index: &Index<'a>) -> Resources<'a> {
    let mut resources = Resources::default();
    for placed in &index.all {
        if let Some(crd) = index.crd(placed.key).first() {
            resources.entry(crd.key.name).or_default().push(placed.object);
        }
    }
    resources
}

impl<'a> Reach<'a> {
    pub(crate) fn new(crd: &'a Pair, resources: &'a Resources) -> Self {
        let versions = crd_versions(&crd.was).iter().chain(crd_versions(crd.new.node()));
        let stored = versions
            .filter(|version| is_true(version, "storage"))
            .map(|version| text(version, "name"));
        // A CRD that was read from a cluster also says what was stored earlier.
        let earlier =
            crd.was.items_at(&["status", "storedVersions"]).iter().filter_map(Node::as_str);
        let objects = resources.get(crd.new.key.name).map_or(&[][..], Vec::as_slice);
        Self { stored: stored.chain(earlier).collect(), objects }
    }

    /// A cluster may store objects with this field, or the release has one.
    fn has(&self, field: &Field) -> bool {
        let steps = field.path.replace("[]", ".*");
        let steps: Vec<_> = steps.split('.').filter(|step| !step.is_empty()).collect();
        let uses = |object: &&Object| {
            object.api_version().rsplit('/').next() == Some(field.version)
                && sets(object.node(), &steps)
        };
        self.stored.contains(&field.version) || self.objects.iter().any(uses)
    }
}

fn sets(node: &Node, steps: &[&str]) -> bool {
    match steps {
        [] => true,
        ["*", rest @ ..] => {
            let mut inner = node.items().iter().chain(node.entries().map(|(_, value)| value));
            inner.any(|inner| sets(inner, rest))
        }
        [key, rest @ ..] => node.get(key).is_some_and(|inner| sets(inner, rest)),
    }
}

/// The findings of `judge` on an updated CRD. What reaches no object is only a note. One that
/// several versions share is given once, and so is a note that several fields share.
pub(crate) fn report_fields<'a>(
    crd: &'a Pair,
    reach: &Reach,
    code: Code,
    judge: impl Fn(&Field<'a>) -> Vec<FieldIssue<'a>>,
) -> Vec<Finding> {
    let mut groups = Vec::<(FieldIssue, BTreeSet<String>, BTreeSet<&str>)>::new();
    let mut seen = FxHashMap::default();
    for field in common_fields(&crd.was, crd.new.node()) {
        for mut issue in judge(&field) {
            if !reach.has(&field) {
                issue.0 = Severity::Note;
            }
            let (severity, path, _, what) = issue.clone();
            let key = ((severity > Severity::Note).then(|| path.clone()), what);
            let at = *seen.entry(key).or_insert(groups.len());
            if at == groups.len() {
                groups.push((issue, BTreeSet::new(), BTreeSet::new()));
            }
            groups[at].1.insert(path);
            groups[at].2.insert(field.version);
        }
    }
    let finding =
        |((severity, path, node, what), mut paths, versions): (FieldIssue, BTreeSet<_>, _)| {
            paths.remove(&path);
            let others = if paths.is_empty() {
                String::new()
            } else {
                format!("; likewise {}", quoted(paths, 2))
            };
            let message =
                format!("`{path}` of {} ({}) {what}{others}", crd.new.key.name, list(versions, 3));
            // The field is one of the CRD's objects, which is how a user thinks of it.
            let finding = crd.new.finding(code, severity, message).field(path.as_str());
            let finding =
                finding.about(&what).caused_by(if severity == Severity::Note { "" } else { &what });
            placed_at(finding, Some(node))
        };
    groups.into_iter().map(finding).collect()
}
