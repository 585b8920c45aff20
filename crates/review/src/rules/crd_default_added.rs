//! A new or changed default in a CRD's schema.
//!
//! The API server applies defaults when it reads an object from storage, so they reach objects that
//! nobody has edited. A field is judged from its parent, which also says if it was required.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::kube::{at, is_cluster_api, join, strings, text};
use crate::schema::{Field, Reach, properties, report_fields, resources};
use crate::text::shorten;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::CrdDefaultAdded,
        summary: "A field of a CRD gets a default, or a different one.",
        reason: "The API server fills a default in whenever it reads an object, so existing objects \
            change with no edit. A Cluster API controller that compares a machine with its template \
            may then replace every node; for those groups it is a warning, if objects are stored or \
            given in that version, and for others a note. A \
            default beneath a new optional field reaches no existing object and is not reported, nor \
            is one below `status`, on a field that was required, or of an empty string.",
        fix: "Look in the release notes for whether the controller ignores the field. If it does \
            not, pause the clusters or plan for the rollout.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let (mut findings, resources) = (Vec::new(), resources(&upgrade.after));
    for crd in upgrade.updated().filter(|pair| pair.new.object.is_crd()) {
        let (severity, hint) = if is_cluster_api(text(crd.new.node(), "spec.group")) {
            (
                Severity::Warning,
                "existing objects change with no edit, which can roll nodes; check that the controller ignores the field",
            )
        } else {
            (Severity::Note, "check that the default suits the objects that leave the field out")
        };
        let reach = Reach::new(crd, &resources);
        let found =
            report_fields(crd, &reach, Code::CrdDefaultAdded, |field| judge(field, severity));
        findings.extend(found.into_iter().map(|finding| finding.hint(hint)));
    }
    findings
}

fn judge<'a>(parent: &Field<'a>, severity: Severity) -> Vec<(Severity, String, &'a Node, String)> {
    let olds: FxHashMap<_, _> = properties(parent.old).collect();
    let required: FxHashSet<_> = strings(parent.old, "required").collect();
    let check = |(name, schema): (&str, &'a Node)| {
        let now = at(schema, "default")?;
        let was = olds.get(name).and_then(|old| at(old, "default"));
        let path = join(&parent.path, name);
        let is_harmless = path.split('.').next() == Some("status")
            || was.is_none() && (now.as_str() == Some("") || required.contains(name));
        let what = match was {
            _ if is_harmless || was == Some(now) => return None,
            Some(was) => format!("now defaults to `{}`, not `{}`", brief(now), brief(was)),
            None => format!("now defaults to `{}`", brief(now)),
        };
        Some((severity, path, now, what))
    };
    properties(parent.new).filter_map(check).collect()
}

/// A default on one short line. It is part of a public schema, and so no secret.
fn brief(default: &Node) -> String {
    let text = default.text().filter(|text| !text.is_empty() && !text.contains('\n'));
    shorten(&text.map_or_else(|| format!("{default:?}"), String::from), 60)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn only_a_default_that_reaches_existing_objects_counts() {
        let before = crd("required: [id], properties: {id: {}, a: {}, b: {default: 1}}");
        let with = |fields| RULE.between_yaml(&before, &crd(&format!("properties: {{{fields}}}")));
        expect(
            with("a: {default: x}, b: {default: 2}, c: {default: false}"),
            &["note: `spec.a`", "note: `2`, not `1`", "note: `spec.c`"],
        );
        expect(with("new: {default: {}, properties: {a: {default: x}}}"), &["note: `spec.new`"]);
        expect(
            with(
                "new: {properties: {a: {default: x}}}, id: {default: x}, a: {default: ''}, b: {default: 1}",
            ),
            &[],
        );
    }

    #[test]
    fn it_is_a_warning_where_nodes_can_roll() {
        let with = |spec| crd(spec).replace("bakery.example.com", "bootstrap.cluster.x-k8s.io");
        expect(
            RULE.between_yaml(&with(""), &with("properties: {a: {default: x}}")),
            &["warning: `spec.a`"],
        );
    }
}
