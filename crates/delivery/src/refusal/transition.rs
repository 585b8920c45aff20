//! A CRD's transition rules: the CEL rules that compare a value with its `oldSelf`.
//!
//! The library evaluates a rule, with each value typed by its schema. Which old value belongs to
//! which new one is worked out here, since the API server pairs a list's items by their keys.

use kube_cel::{ErrorKind, Validator};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use unitsmith_model::kube::{join, properties, property, strings, text};
use unitsmith_yaml::Node;

use crate::fate::Refusal;

pub(super) const RULES: &str = "x-kubernetes-validations";

/// A longer rule is not evaluated. The API server's own budget of cost keeps real ones far below.
pub(super) const LONGEST_RULE: usize = 10_000;

/// Adds a refusal for each rule that the change breaks. The API server runs a transition rule only
/// where the old and the new object both have a value, after defaults.
pub(super) fn refused(schema: &Node, was: &Node, now: &Node, found: &mut Vec<Refusal>) {
    walk("", schema, &with_defaults(schema, was), &with_defaults(schema, now), found);
}

fn walk(path: &str, schema: &Node, was: &Node, now: &Node, found: &mut Vec<Refusal>) {
    if was == now {
        return;
    }
    let is_transition = |rule: &&Node| {
        text(rule, "rule").contains("oldSelf") && text(rule, "rule").len() <= LONGEST_RULE
    };
    for rule in
        schema.items_at(&[RULES]).iter().filter(is_transition).map(|rule| Rule::new(schema, rule))
    {
        if rule.breaks(was, now) {
            let path = rule
                .offending_path(was, now)
                .into_iter()
                .fold(path.into(), |path: String, key| join(&path, key));
            // A rule that forbids the way back too is taken to freeze the field.
            let refusal = match rule.breaks(now, was) {
                true => Refusal::Immutable(path),
                false => Refusal::Transition { path, rule: rule.text.into() },
            };
            found.extend((!found.contains(&refusal)).then_some(refusal));
        }
    }
    let olds: FxHashMap<_, _> = was.entries().collect();
    for (key, now) in now.entries() {
        if let Some((schema, was)) = property(schema, key).zip(olds.get(key)) {
            walk(&join(path, key), schema, was, now, found);
        }
    }
    // Only the items of a map list can be told apart.
    if let Some(items) =
        schema.get("items").filter(|_| text(schema, "x-kubernetes-list-type") == "map")
    {
        let key = |item: &Node| item_key(schema, item);
        let olds: FxHashMap<_, _> = was.items().iter().map(|item| (key(item), item)).collect();
        for now in now.items() {
            if let Some(was) = olds.get(&key(now)) {
                walk(&format!("{path}[{}]", key(now)), items, was, now, found);
            }
        }
    }
}

/// One rule, in a schema that has no other.
struct Rule<'a> {
    text: &'a str,
    schema: Json,
}

impl<'a> Rule<'a> {
    fn new(schema: &Node, rule: &'a Node) -> Self {
        let mut schema = json!(without_rules(schema));
        schema[RULES] = json!([rule]);
        Self { text: text(rule, "rule"), schema }
    }

    /// A rule that cannot be evaluated is not broken.
    fn breaks(&self, was: &Node, now: &Node) -> bool {
        let outcome = Validator::new().validate(&self.schema, &json!(now), Some(&json!(was)));
        outcome.is_err_and(|errors| {
            errors.iter().any(|error| error.kind == ErrorKind::ValidationFailure)
        })
    }

    /// The keys that lead to the field which the rule names, and whose change alone breaks it.
    fn offending_path<'n>(&self, was: &'n Node, now: &'n Node) -> Vec<&'n str> {
        let words: Vec<_> = self.text.split(|letter: char| !letter.is_alphanumeric()).collect();
        let mut path = Vec::new();
        while let Some((old, new)) = was.at(&path).zip(now.at(&path)) {
            let is_enough = |key: &&str| {
                let mut changed = was.clone();
                let Some(parent) = changed.at_mut(&path) else { return false };
                match new.get(key) {
                    Some(value) => parent.set(key, value.clone()),
                    None => drop(parent.remove(key)),
                }
                self.breaks(was, &changed)
            };
            let keys = new.entries().chain(old.entries()).map(|(key, _)| key);
            let mut changed =
                keys.filter(|key| words.contains(key) && old.get(key) != new.get(key));
            let Some(key) = changed.find(is_enough) else { break };
            path.push(key);
        }
        path
    }
}

fn without_rules(schema: &Node) -> Node {
    let mut schema = schema.clone();
    schema.remove(RULES);
    schema.items_mut().iter_mut().for_each(|item| *item = without_rules(item));
    schema.pairs_mut().iter_mut().for_each(|(_, inner)| *inner = without_rules(inner));
    schema
}

fn item_key(list_schema: &Node, item: &Node) -> String {
    let keys = strings(list_schema, "x-kubernetes-list-map-keys").map(|key| text(item, key));
    keys.chain(item.text()).collect::<Vec<_>>().join("/")
}

/// The value as the API server holds it: without nulls, and with its defaults. The lists that CEL
/// compares in any order are sorted.
pub(super) fn with_defaults(schema: &Node, value: &Node) -> Node {
    let mut value = value.clone();
    if let Some(items) = schema.get("items") {
        value.items_mut().iter_mut().for_each(|item| *item = with_defaults(items, item));
    }
    if matches!(text(schema, "x-kubernetes-list-type"), "set" | "map") {
        value.items_mut().sort_by_cached_key(|item| item_key(schema, item));
    }
    value.edit_pairs(|pairs| pairs.retain(|(_, field)| !field.is_null()));
    for (name, default) in
        properties(schema).filter_map(|(name, field)| Some((name, field.get("default")?)))
    {
        if value.is_map() && value.get(name).is_none() {
            value.set(name, default.clone());
        }
    }
    for (key, field) in value.pairs_mut() {
        if let Some(schema) = key.text().and_then(|key| property(schema, key)) {
            *field = with_defaults(schema, field);
        }
    }
    value
}
