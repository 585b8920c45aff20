//! The types in the OpenAPI definitions of a `crds` or an `openapi` file. kustomize decodes all of it, and so
//! refuses a wrong type also in a field that it has no use for.

use unitsmith_model::Result;
use unitsmith_yaml::Node;

use crate::config::{Fields, Strictness};
use crate::edit::expect;

/// An entry of a `crds` file.
pub(crate) fn check_definition(definition: &Node) -> Result<()> {
    Fields::read(definition, Strictness::Plugin, |f| {
        f.texts("dependencies")?;
        f.node("schema").map_or(Ok(()), schema)
    })
}

pub(super) fn check_document(document: &Node) -> Result<()> {
    expect(document, Node::is_map, "an OpenAPI document")?;
    let Some(definitions) = document.get("definitions") else { return Ok(()) };
    expect(definitions, Node::is_map, "a map")?;
    definitions.entries().try_for_each(|(_, definition)| schema(definition))
}

fn text(node: &Node) -> Result<()> {
    expect(node, |node| node.as_str().is_some(), "text")
}

fn each(list: &Node, check: fn(&Node) -> Result<()>) -> Result<()> {
    expect(list, Node::is_seq, "a list")?;
    list.items().iter().try_for_each(check)
}

fn schema(node: &Node) -> Result<()> {
    expect(node, Node::is_map, "a schema")?;
    node.entries().try_for_each(|(key, value)| match key {
        "id" | "description" | "format" | "title" | "pattern" | "discriminator" => text(value),
        "type" if value.is_seq() => each(value, text),
        "type" => text(value),
        "required" => each(value, text),
        "enum" => each(value, |_| Ok(())),
        "nullable" | "exclusiveMaximum" | "exclusiveMinimum" | "uniqueItems" | "readOnly" => {
            expect(value, |value| value.as_bool().is_some(), "true or false")
        }
        "maximum" | "minimum" | "multipleOf" => {
            expect(value, |value| value.as_f64().is_some(), "a number")
        }
        "maxLength" | "minLength" | "maxItems" | "minItems" | "maxProperties" | "minProperties" => {
            expect(value, |value| value.as_i64().is_some(), "a whole number")
        }
        "allOf" | "oneOf" | "anyOf" => each(value, schema),
        "items" if value.is_seq() => each(value, schema),
        "items" | "additionalProperties" | "additionalItems" if value.is_map() => schema(value),
        "not" => schema(value),
        "properties" | "patternProperties" | "definitions" => {
            expect(value, Node::is_map, "a map")?;
            value.entries().try_for_each(|(_, property)| schema(property))
        }
        _ => Ok(()),
    })
}
