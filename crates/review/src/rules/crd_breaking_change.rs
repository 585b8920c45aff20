//! A CRD whose new schema refuses or drops what the old one accepted.
//!
//! `schema::compare` walks both schemas, and the functions here judge one field each. Limits of
//! size and value are judged apart, so that a sweep of them can become one finding.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::{at, is_true, join, strings, text};
use crate::schema::{Field, Reach, is_open, properties, report_fields, resources};
use crate::text::{quoted, shorten};
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::CrdBreakingChange,
        summary: "A served version of a CRD no longer accepts what it accepted.",
        reason: "The values of a removed field are dropped, and a manifest that sets it is refused. \
            A field that is newly required or narrowed can make existing objects invalid. Those are \
            warnings. A changed type is an error, since stored objects no longer decode. That holds for the \
            version in which objects are stored, and for one in which an object of the release has the \
            field. Notes are changes to other versions; changes below `status`, which the controller \
            writes; and changed patterns and new CEL rules, which may or may not be narrower. All new \
            limits of size or value in a unit are one finding.",
        fix: "Check that no object in your clusters or repositories relies on the old schema, then \
            waive the finding for that CRD and field.",
    },
    run: Run::Upgrade(run),
};

/// More changed limits than this in one CRD are one finding.
const MOST_LIMITS: usize = 5;

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let crds = upgrade.updated().filter(|pair| pair.new.object.is_crd());
    let resources = resources(&upgrade.after);
    let findings = crds.flat_map(|crd| {
        let reach = Reach::new(crd, &resources);
        let limits = limits(crd, &reach).into_iter().map(|limit| limit.caused_by("limits"));
        report_fields(crd, &reach, Code::CrdBreakingChange, judge).into_iter().chain(limits)
    });
    findings
        .map(|finding| finding.hint("check that no existing object relies on the old schema"))
        .collect()
}

/// Upstreams give hundreds of fields a limit in one sweep, and that is one thing to decide.
fn limits(crd: &Pair, reach: &Reach) -> Vec<Finding> {
    let mut each = report_fields(crd, reach, Code::CrdBreakingChange, judge_limits);
    if each.len() <= MOST_LIMITS {
        return each;
    }
    each.sort_by_key(|finding| Reverse(finding.severity));
    let mut fields: Vec<_> = each.iter().filter_map(|finding| finding.field.as_ref()).collect();
    fields.dedup();
    let message = format!(
        "{} has {} new or tighter limits of size or value, on {}",
        crd.new.key.name,
        each.len(),
        quoted(fields, 1)
    );
    vec![
        crd.new
            .finding(Code::CrdBreakingChange, each[0].severity, message)
            .about("limits")
            .at(&each[0].pos),
    ]
}

fn judge<'a>(field: &Field<'a>) -> Vec<(Severity, String, &'a Node, String)> {
    let Field { path, old, new, .. } = field;
    let mut found = Vec::new();
    let mut report = |severity, path: String, what: String| {
        found.push((weight(severity, &path), path, *new, what));
    };
    match (type_of(old), type_of(new)) {
        (was, now) if was == now => {}
        (_, "") | ("integer", "number") | ("integer" | "string", "int-or-string") => {}
        ("", now) => report(Severity::Warning, path.clone(), format!("must now be of type {now}")),
        (was, now) => {
            report(Severity::Error, path.clone(), format!("changes type from {was} to {now}"));
            return found;
        }
    }
    let keeps_all = is_open(new) || new.get("additionalProperties").is_some_and(Node::is_map);
    let kept: FxHashSet<_> = properties(new).map(|(name, _)| name).collect();
    let is_implied = |name| path.is_empty() && matches!(name, "apiVersion" | "kind" | "metadata");
    for (name, _) in
        properties(old).filter(|(name, _)| !keeps_all && !kept.contains(name) && !is_implied(*name))
    {
        report(Severity::Warning, join(path, name), "is removed".into());
    }
    let was_required: FxHashSet<_> = strings(old, "required").collect();
    let fields = properties(old).chain(properties(new));
    let defaulted: FxHashSet<_> = fields
        .filter(|(_, schema)| at(schema, "default").is_some())
        .map(|(name, _)| name)
        .collect();
    for name in
        strings(new, "required").filter(|name| !was_required.contains(name) && !is_implied(*name))
    {
        if !defaulted.contains(name) {
            report(Severity::Warning, join(path, name), "is now required".into());
        }
    }
    if !keeps_all && (is_open(old) || old.get("additionalProperties").is_some_and(Node::is_map)) {
        report(
            Severity::Warning,
            path.clone(),
            "no longer keeps fields that the schema does not name".into(),
        );
    }
    narrowings(old, new)
        .into_iter()
        .for_each(|(severity, what)| report(severity, path.clone(), what));
    found
}

/// The limits of a field's size or value that are new or tighter.
fn judge_limits<'a>(field: &Field<'a>) -> Vec<(Severity, String, &'a Node, String)> {
    let (Field { path, old, new, .. }, mut sure) = (field, Vec::new());
    for key in [
        "minimum",
        "maximum",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
    ] {
        let Some(now) = new.get(key).and_then(Node::as_f64) else { continue };
        let was = old
            .get(key)
            .and_then(Node::as_f64)
            .or((key.starts_with("min") && key != "minimum").then_some(0.0));
        if was.is_none_or(|was| if key.starts_with("min") { now > was } else { now < was }) {
            sure.push(format!("is narrowed to `{key}: {now}`"));
        }
    }
    for key in ["exclusiveMinimum", "exclusiveMaximum"]
        .into_iter()
        .filter(|key| is_true(new, key) && !is_true(old, key))
    {
        sure.push(format!("is narrowed by `{key}`"));
    }
    sure.into_iter()
        .map(|what| (weight(Severity::Warning, path), path.clone(), *new, what))
        .collect()
}

/// Only the controller writes below `status`.
fn weight(severity: Severity, path: &str) -> Severity {
    if path.split(['.', '[']).next() == Some("status") { Severity::Note } else { severity }
}

fn type_of(schema: &Node) -> &str {
    if is_true(schema, "x-kubernetes-int-or-string") {
        "int-or-string"
    } else {
        text(schema, "type")
    }
}

fn narrowings(old: &Node, new: &Node) -> Vec<(Severity, String)> {
    let mut sure = Vec::new();
    let (was, now) = (old.items_at(&["enum"]), new.items_at(&["enum"]));
    let accepted: FxHashSet<_> = now.iter().filter_map(Node::text).collect();
    let is_lost = |value: &&str| !now.is_empty() && !accepted.contains(value);
    let lost: Vec<_> = was.iter().filter_map(Node::text).filter(is_lost).collect();
    if was.is_empty() && !now.is_empty() {
        sure.push(format!("now accepts only {}", quoted(now.iter().filter_map(Node::text), 5)));
    } else if !lost.is_empty() {
        sure.push(format!("no longer accepts {}", quoted(lost, 5)));
    }
    if is_true(old, "nullable") && !is_true(new, "nullable") {
        sure.push("may no longer be null".into());
    }
    let mut maybe = Vec::new();
    let is_unique = |schema| matches!(text(schema, "x-kubernetes-list-type"), "set" | "map");
    if is_unique(new) && !is_unique(old) {
        maybe.push("may no longer have duplicate entries".into());
    }
    match (text(old, "pattern"), text(new, "pattern")) {
        (was, now) if was == now || now.is_empty() => {}
        ("", now) => sure.push(format!("must now match `{}`", shorten(now, 60))),
        (_, now) => maybe.push(format!("has a different pattern, `{}`", shorten(now, 60))),
    }
    // The API server does not enforce the formats of numbers in every version.
    if text(new, "type") == "string" && ![text(old, "format"), ""].contains(&text(new, "format")) {
        maybe.push(format!("must now have the format `{}`", text(new, "format")));
    }
    let rules = |schema: &Node| -> Vec<_> {
        let rules = schema.items_at(&["x-kubernetes-validations"]).iter();
        rules
            .map(|rule| text(rule, "rule").split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    };
    let old_rules = FxHashSet::from_iter(rules(old));
    maybe.extend(
        rules(new)
            .iter()
            .filter(|rule| !old_rules.contains(*rule))
            .map(|rule| format!("has a new rule, `{}`", shorten(rule, 60))),
    );
    let sure = sure.into_iter().map(|what| (Severity::Warning, what));
    sure.chain(maybe.into_iter().map(|what| (Severity::Note, what))).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[track_caller]
    fn field(old: &str, new: &str, wanted: &[&str]) {
        let with =
            |schema| crd(&format!("properties: {{racks: {{type: array, items: {{{schema}}}}}}}"));
        expect(RULE.between_yaml(&with(old), &with(new)), wanted);
    }

    #[test]
    fn finds_what_is_removed_retyped_required_or_narrowed() {
        field(
            "properties: {a: {properties: {b: {}}}}",
            "",
            &["warning: `spec.racks[].a` of ovens.bakery.example.com (v1) is removed"],
        );
        field("type: string", "type: integer", &["error: from string to integer"]);
        field(
            "properties: {a: {}}",
            "properties: {a: {}}, required: [a]",
            &["warning: now required"],
        );
        field("enum: [a, b]", "enum: [a, c]", &["warning: no longer accepts `b`"]);
        field(
            "maximum: 9",
            "maximum: 5, minimum: 0",
            &["warning: minimum: 0", "warning: maximum: 5"],
        );
        field("", "pattern: a", &["warning: must now match"]);
        field("x-kubernetes-preserve-unknown-fields: true", "", &["warning: no longer keeps"]);
        field("", "x-kubernetes-validations: [{rule: self > 1}]", &["note: new rule"]);
    }

    #[test]
    fn a_sweep_of_limits_is_one_finding() {
        let side = |limit: &str| {
            format!(
                "properties: {{{}}}",
                String::from_iter((0..9).map(|at| format!("f{at}: {{{limit}}}, ")))
            )
        };
        field(&side(""), &side("maxLength: 9"), &["warning: 9 new or tighter limits"]);
    }

    #[test]
    fn a_version_that_is_not_stored_counts_only_if_the_release_uses_it() {
        let side = |fields: &str| {
            let schema = format!("{{properties: {{spec: {{properties: {{{fields}}}}}}}}}");
            crd_with(&format!(
                "{{name: v2, served: true, storage: true}}, {{name: v1, served: true, schema: {{openAPIV3Schema: {schema}}}}}"
            ))
        };
        expect(RULE.between_yaml(&side("a: {}"), &side("")), &["note: is removed"]);
        expect(
            RULE.between_yaml(&side("a: {}"), &(side("") + &oven("a: 1"))),
            &["warning: is removed"],
        );
    }

    #[test]
    fn what_widens_is_fine() {
        field(
            "type: integer, maximum: 5, enum: [1]",
            "type: number, maximum: 9, minLength: 0",
            &[],
        );
        field("type: string", "x-kubernetes-int-or-string: true", &[]);
        field("", "properties: {new: {required: [a], properties: {a: {}}}}", &[]);
        field("", "required: [a], properties: {a: {default: 1}}", &[]);
        field("properties: {a: {}}", "x-kubernetes-preserve-unknown-fields: true", &[]);
    }
}
