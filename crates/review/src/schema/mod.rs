//! The schemas of built-in kinds and of CRDs: validation against one, and the walk over two.
//!
//! A [`Validator`] collects violations without weighing them. Each has a [`Fault`], from which
//! `schema-violation` picks a severity, since that depends on how the object is applied.

mod builtin;
mod compare;
mod constraints;
mod custom;
mod kinds;
mod names;
mod pods;

pub(crate) use builtin::correction;
pub(crate) use compare::{Field, Reach, common_fields, report_fields, resources};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_delivery::SchemaRules;
pub(crate) use unitsmith_model::kube::{
    crd_schema, crd_version, crd_versions, properties, property,
};
use unitsmith_model::{Object, nearest};
use unitsmith_yaml::Node;

use crate::kube::{at, is_placeholder, is_true};

/// Fields that the schema does not name are kept.
pub(crate) fn is_open(schema: &Node) -> bool {
    is_true(schema, "x-kubernetes-preserve-unknown-fields")
        || is_true(schema, "additionalProperties")
}

/// How sure it is that a violation stops the object from being applied.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Refused,
    /// A required field or a CEL rule, which a mutating webhook may still see to.
    Missing,
    /// A required part of a built-in kind, which an object that Flux only merges may leave out.
    Incomplete,
    /// Two items of a list have one key. Only a server-side apply is sure to refuse that.
    Repeated,
    /// The API server accepts the object without this field.
    Dropped,
    /// A kustomize variable that is left over, which a later step of a pipeline may still replace.
    Unexpanded,
}

pub(crate) struct Violation<'a> {
    pub path: String,
    pub node: &'a Node,
    pub fault: Fault,
    /// Completes "`PATH` of OBJECT …".
    pub problem: String,
    pub hint: String,
}

/// Collects violations. One serves a whole release, so that patterns and CEL compile once.
#[derive(Default)]
pub(crate) struct Validator<'a> {
    pub violations: Vec<Violation<'a>>,
    /// `None` for a pattern that only Go can read.
    patterns: FxHashMap<&'a str, Option<Regex>>,
    /// By the address of each schema.
    rules: FxHashMap<*const Node, Option<SchemaRules<'a>>>,
}

impl<'a> Validator<'a> {
    pub(crate) fn refuse(
        &mut self,
        path: &str,
        node: &'a Node,
        problem: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.report(Fault::Refused, path, node, problem.into(), hint.into());
    }

    /// Evaluates the CEL rules of `schema`, unless the object is wrong already or partly unknown.
    pub(crate) fn cel_rules(&mut self, object: &'a Object, schema: &'a Node) {
        let rules = self.rules.entry(schema).or_insert_with(|| SchemaRules::new(schema)).as_ref();
        let rules = rules.filter(|_| self.violations.is_empty() && !is_placeholder(object.yaml()));
        for (path, message) in rules.map(|rules| rules.broken_by(object.node())).unwrap_or_default()
        {
            let node = at(object.node(), &path).unwrap_or(object.node());
            let path = if path.is_empty() { "spec" } else { &path };
            let problem = format!("breaks a rule of its CRD: {message}");
            self.report(Fault::Missing, path, node, problem, "correct the field".into());
        }
    }

    fn report(&mut self, fault: Fault, path: &str, node: &'a Node, problem: String, hint: String) {
        self.violations.push(Violation { path: path.into(), node, fault, problem, hint });
    }

    fn unknown<'k>(&mut self, path: &str, key: &'a Node, known: impl Iterator<Item = &'k str>) {
        let hint = match nearest(key.text().unwrap_or_default(), known) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "remove it, or check its indentation".into(),
        };
        self.refuse(path, key, "is an unknown field", hint);
    }

    /// Reports each item of `list` whose key an earlier one has.
    fn distinct(&mut self, path: &str, list: &'a Node, key: impl Fn(&Node) -> Option<String>) {
        let mut seen = FxHashSet::default();
        for (index, item) in list.items().iter().enumerate() {
            if let Some(key) = key(item).and_then(|key| seen.replace(key)) {
                let key = key.replace('\0', "/");
                let problem = format!("has the same key as an earlier item of its list, `{key}`");
                let hint =
                    "keep one of them; Flux applies on the server, which refuses both".into();
                self.report(Fault::Repeated, &format!("{path}[{index}]"), item, problem, hint);
            }
        }
    }

    /// Reports `node` unless it has the OpenAPI type `wanted`. An unknown type fits anything.
    fn has_type(&mut self, path: &str, node: &'a Node, wanted: &str) -> bool {
        let is_integer = || node.as_f64().is_some_and(|number| number.fract() == 0.0);
        let (fits, name) = match wanted {
            "object" => (node.is_map(), "a map"),
            "array" => (node.is_seq(), "a list"),
            "string" => (node.as_str().is_some(), "a string"),
            "boolean" => (node.as_bool().is_some(), "a boolean"),
            "integer" => (is_integer(), "an integer"),
            "number" => (node.as_f64().is_some(), "a number"),
            "int-or-string" => (is_integer() || node.as_str().is_some(), "an integer or a string"),
            _ => return true,
        };
        if !fits {
            let hint = if wanted == "string" && node.scalar().is_some() {
                "put it in quotes".into()
            } else {
                format!("make it {name}")
            };
            self.refuse(path, node, format!("is {}, not {name}", node.type_name()), hint);
        }
        fits
    }
}

/// The API server drops a null, and never sees a placeholder.
fn is_unknowable(node: &Node) -> bool {
    node.is_null() || node.as_str().is_some_and(crate::kube::is_placeholder)
}

/// The API server ignores `status` on apply, and Flux removes `sops` when it decrypts.
fn is_ignored(path: &str) -> bool {
    matches!(path, "status" | "sops")
}
