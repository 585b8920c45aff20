//! The part of a schema that says nothing but the types of keys.
//!
//! Many charts generate their schema from `values.yaml`, so that it has thousands of entries of
//! this kind and a handful of real rules. Compiling those entries takes longer than the render. They
//! are taken out and checked here, and the validator sees them only to explain a failure.

use serde_json::Value as Json;

const TYPES: [&str; 7] = ["null", "boolean", "object", "array", "number", "string", "integer"];

/// Keywords that no draft gives a rule or a required form.
const REMARKS: [&str; 4] = ["default", "nullable", "form", "render"];

/// The types that a value and its keys and items may have.
#[derive(Default)]
pub(super) struct Outline {
    /// `None` for any.
    type_name: Option<&'static str>,
    properties: Vec<(String, Outline)>,
    items: Option<Box<Outline>>,
}

impl Outline {
    /// Takes the plain entries out of the `properties` of `schema`, at every depth. No reference may
    /// point into the schema.
    pub(super) fn extract(schema: &mut Json) -> Self {
        let mut outline = Self::default();
        // This keyword depends on which keys are listed.
        let keeps_keys = schema.get("additionalProperties").is_some();
        let Some(Json::Object(properties)) = schema.get_mut("properties") else { return outline };
        properties.retain(|key, inner| {
            let plain = Self::whole(inner);
            let is_plain = plain.is_some();
            outline.properties.push((key.clone(), plain.unwrap_or_else(|| Self::extract(inner))));
            if is_plain && keeps_keys {
                *inner = Json::Object(Default::default());
            }
            !is_plain || keeps_keys
        });
        outline
    }

    /// The outline that says all that `schema` says, if there is one.
    fn whole(schema: &Json) -> Option<Self> {
        let mut outline = Self::default();
        for (keyword, inner) in schema.as_object()? {
            match (&**keyword, inner) {
                ("title" | "description", Json::String(_)) => {}
                ("type", Json::String(name)) => {
                    outline.type_name = Some(TYPES.iter().find(|own| *own == name)?)
                }
                ("items", _) => outline.items = Some(Self::whole(inner)?.into()),
                ("properties", Json::Object(entries)) => {
                    let entry =
                        |(key, own): (&String, &Json)| Some((key.clone(), Self::whole(own)?));
                    outline.properties = entries.iter().map(entry).collect::<Option<_>>()?;
                }
                _ => REMARKS.contains(&&**keyword).then_some(())?,
            }
        }
        Some(outline)
    }

    /// Never true for a value that the full schema refuses.
    pub(super) fn admits(&self, value: &Json) -> bool {
        let has_type = match (self.type_name, value) {
            (None, _)
            | (Some("null"), Json::Null)
            | (Some("boolean"), Json::Bool(_))
            | (Some("object"), Json::Object(_))
            | (Some("array"), Json::Array(_))
            | (Some("number"), Json::Number(_))
            | (Some("string"), Json::String(_)) => true,
            (Some(name), _) => name == "integer" && value.is_i64(),
        };
        let items = value.as_array().into_iter().flatten();
        has_type
            && self.items.as_ref().is_none_or(|own| items.into_iter().all(|item| own.admits(item)))
            && self
                .properties
                .iter()
                .all(|(key, own)| value.get(key).is_none_or(|inner| own.admits(inner)))
    }
}
