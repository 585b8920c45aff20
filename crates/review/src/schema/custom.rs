//! Validates a custom resource against the structural schema of its CRD.
//!
//! It checks types, required fields, enums, patterns and bounds, as the API server does after it
//! has applied defaults. It does not check `oneOf` or `anyOf`.

use regex::Regex;
use unitsmith_yaml::Node;

use super::{Fault, Validator, is_ignored, is_open, is_unknowable, properties, property};
use crate::kube::{at, is_true, join, strings, text};
use crate::text::{quoted, shorten};

impl<'a> Validator<'a> {
    pub(crate) fn custom(&mut self, object: &'a Node, schema: &'a Node) {
        self.metadata(object);
        self.value("", object, schema);
    }

    fn value(&mut self, path: &str, node: &'a Node, schema: &'a Node) {
        let wanted = if is_true(schema, "x-kubernetes-int-or-string") {
            "int-or-string"
        } else {
            text(schema, "type")
        };
        if is_unknowable(node) || !self.has_type(path, node, wanted) {
            return;
        }
        self.limits(path, node, schema);
        if let Some(items) = schema.get("items") {
            for (index, item) in node.items().iter().enumerate() {
                self.value(&format!("{path}[{index}]"), item, items);
            }
        }
        match text(schema, "x-kubernetes-list-type") {
            "set" => self.distinct(path, node, |item| item.text().map(String::from)),
            "map" => self.distinct(path, node, |item| {
                let default = |key| schema.at(&["items", "properties", key, "default"]);
                let keys = strings(schema, "x-kubernetes-list-map-keys");
                let parts = keys.map(|key| item.get(key).or_else(|| default(key))?.text());
                Some(parts.collect::<Option<Vec<_>>>()?.join("\0"))
            }),
            _ => {}
        }
        if node.is_map() {
            self.fields(path, node, schema);
        }
    }

    fn fields(&mut self, path: &str, node: &'a Node, schema: &'a Node) {
        for name in strings(schema, "required") {
            let field = property(schema, name);
            // The API server prunes a null unless the field is `nullable`.
            let is_set = node.get(name).is_some_and(|given| {
                !given.is_null() || field.is_some_and(|declared| is_true(declared, "nullable"))
            });
            let path = join(path, name);
            if !is_set
                && !is_ignored(&path)
                && field.and_then(|field| at(field, "default")).is_none()
            {
                self.report(Fault::Missing, &path, node, "is required".into(), "add it".into());
            }
        }
        let is_resource = path.is_empty() || is_true(schema, "x-kubernetes-embedded-resource");
        for (key, value) in node.pairs() {
            let name = key.text().unwrap_or_default();
            let path = join(path, name);
            if is_ignored(&path)
                || is_resource && matches!(name, "apiVersion" | "kind" | "metadata")
            {
                continue;
            }
            match property(schema, name) {
                Some(schema) => self.value(&path, value, schema),
                None if is_open(schema) => {}
                None if properties(schema).next().is_none() => {
                    let problem = "will be dropped, since its CRD allows no fields there";
                    self.report(
                        Fault::Dropped,
                        &path,
                        key,
                        problem.into(),
                        "remove it, or correct the CRD".into(),
                    );
                }
                None => self.unknown(&path, key, properties(schema).map(|(name, _)| name)),
            }
        }
    }

    fn limits(&mut self, path: &str, node: &'a Node, schema: &'a Node) {
        let allowed = schema.items_at(&["enum"]);
        if !allowed.is_empty() && !allowed.contains(node) {
            let problem =
                format!("is none of {}", quoted(allowed.iter().filter_map(Node::text), 8));
            self.refuse(path, node, problem, "use one of those");
        }
        if let Some((value, pattern)) = node.as_str().zip(schema.str_at(&["pattern"])) {
            let regex = self.patterns.entry(pattern).or_insert_with(|| Regex::new(pattern).ok());
            if regex.as_ref().is_some_and(|regex| !regex.is_match(value)) {
                self.refuse(
                    path,
                    node,
                    format!("does not match the pattern `{}`", shorten(pattern, 80)),
                    "correct the value",
                );
            }
        }
        let (size, [least, most]) = match (node.as_f64(), node.as_str()) {
            (Some(number), _) => (number, ["minimum", "maximum"]),
            (_, Some(text)) => (text.chars().count() as f64, ["minLength", "maxLength"]),
            _ if node.is_seq() => (node.items().len() as f64, ["minItems", "maxItems"]),
            // Defaults add fields before the server counts them.
            _ => (node.pairs().len() as f64, ["", "maxProperties"]),
        };
        for (key, exclusive, sign) in
            [(least, "exclusiveMinimum", -1.0), (most, "exclusiveMaximum", 1.0)]
        {
            let Some(limit) = schema.get(key).and_then(Node::as_f64) else { continue };
            if (size - limit) * sign > 0.0 || size == limit && is_true(schema, exclusive) {
                self.refuse(
                    path,
                    node,
                    format!("is outside the CRD's `{key}: {limit}`"),
                    "correct the value",
                );
            }
        }
    }
}
