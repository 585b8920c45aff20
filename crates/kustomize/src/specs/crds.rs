//! The `crds` field: field specs drawn from the extensions in Go-style OpenAPI definitions.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use super::{FieldSpec, Reference, Table, Tables};
use crate::edit::text_at;
use crate::id::Gvk;
use crate::schema::check_definition;

/// Definitions that refer to one another can spell out any number of paths.
const MAX_PROPERTIES: usize = 100_000;

const MARKS: [(&str, Table); 3] = [
    ("x-kubernetes-annotation", Table::Annotations),
    ("x-kubernetes-label-selector", Table::CommonLabels),
    ("x-kubernetes-identity", Table::Prefix),
];

pub(super) fn tables(definitions: &Node) -> Result<Tables> {
    let is_definition = |(_, value): (&str, &Node)| value.is_map() || value.is_null();
    if !(definitions.is_map() || definitions.is_null()) || !definitions.entries().all(is_definition)
    {
        return Err(Error::input("`crds` takes a map from type names to OpenAPI definitions")
            .hint("list a CustomResourceDefinition under `resources`"));
    }
    let (mut specs, mut references) = (Vec::new(), Vec::new());
    let mut pending = Vec::new();
    for (name, definition) in definitions.entries() {
        check_definition(definition)?;
        let has = |key| properties(definition).is_some_and(|all| all.get(key).is_some());
        if has("apiVersion") && has("kind") && has("metadata") {
            let kind = name.rsplit('.').next().unwrap_or(name);
            pending.push((Gvk::new("", kind), String::new(), definition));
        }
    }
    let mut budget = MAX_PROPERTIES;
    while let Some((gvk, parent, definition)) = pending.pop() {
        for (key, property) in properties(definition).into_iter().flat_map(Node::entries) {
            budget = budget
                .checked_sub(1)
                .filter(|_| parent.len() < 4096)
                .ok_or_else(|| Error::input("the definitions refer to one another without end"))?;
            let path = format!("{parent}{key}");
            let text = |key| text_at(property, &[key]);
            for (_, table) in MARKS.iter().filter(|mark| property.str_at(&[mark.0]).is_some()) {
                specs.push((*table, FieldSpec::new(gvk.clone(), &path, false)));
            }
            let (version, kind) =
                (text("x-kubernetes-object-ref-api-version"), text("x-kubernetes-object-ref-kind"));
            if !version.is_empty() && !kind.is_empty() {
                let name = property.str_at(&["x-kubernetes-object-ref-name-key"]).unwrap_or("name");
                references.push(Reference {
                    target: Gvk { version: version.into(), kind: kind.into(), ..Gvk::default() },
                    referrers: [FieldSpec::new(gvk.clone(), &format!("{path}/{name}"), false)]
                        .into(),
                });
            }
            let referred = definitions.get(text("$ref"));
            pending.extend(referred.map(|inner| (gvk.clone(), format!("{path}/"), inner)));
        }
    }
    let of_table = |table, _| {
        Ok(specs.iter().filter(|(of, _)| *of == table).map(|(_, spec)| spec.clone()).collect())
    };
    Tables::new(of_table, references)
}

fn properties(definition: &Node) -> Option<&Node> {
    definition.entries().find(|(key, _)| key.eq_ignore_ascii_case("schema"))?.1.get("properties")
}
