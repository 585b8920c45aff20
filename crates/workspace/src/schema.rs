//! JSON Schemas of the workspace's files, for editors, derived from the types that read them.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::files::{OverlayFile, UnitFile, WorkspaceFile};

/// The schema of each file, by the file's name without its extension. `flux_keys` are the fields
/// of a Flux Kustomization's `spec`.
pub fn json_schemas(flux_keys: &[&str]) -> [(&'static str, Value); 3] {
    let (mut unit, mut overlay) = (derive::<UnitFile>(), derive::<OverlayFile>());
    for unit in [&mut unit, &mut overlay["properties"]["units"]["additionalProperties"]] {
        let flux = &mut unit["properties"]["flux"];
        flux["additionalProperties"] = false.into();
        for key in flux_keys {
            flux["properties"][key] = json!({"description": "As in a Flux Kustomization"});
        }
        // A waiver that is written in a unit cannot name another.
        if let Some(keys) = unit["properties"]["allow"]["items"]["properties"].as_object_mut() {
            keys.remove("unit");
        }
    }
    // A child overlay may give only the part of this section that it changes.
    if let Some(mirror) = overlay["properties"]["chartMirror"].as_object_mut() {
        mirror.remove("required");
    }
    let all = [("unitsmith", derive::<WorkspaceFile>()), ("unit", unit), ("overlay", overlay)];
    all.map(|(name, mut schema)| {
        schema["title"] = format!("unitsmith's {name}.yaml").into();
        (name, schema)
    })
}

fn derive<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(loosen)).into_generator();
    generator.into_root_schema_for::<T>().into()
}

/// Lets a value be a template, which is a string, or null, which stands for a key that is left
/// out. Text may be written as a number.
fn loosen(schema: &mut Schema) {
    // The walk also enters the pattern for templates that is added below.
    let Some(schema) = schema.as_object_mut().filter(|schema| !schema.contains_key("pattern"))
    else {
        return;
    };
    schema.retain(|keyword, _| !matches!(keyword.as_str(), "default" | "format"));
    if let Some(Value::String(description)) = schema.get_mut("description") {
        description.truncate(description.trim_end_matches('.').len());
    }
    let Some(types) = schema.remove("type") else { return };
    if let Some(Value::Array(mut words)) = schema.remove("enum") {
        words.retain(Value::is_string);
        let template = json!({"pattern": "\\{[{%]", "type": ["string", "null"]});
        schema.insert("anyOf".into(), json!([{"enum": words}, template]));
    } else {
        let own = types.as_str().or(types[0].as_str());
        let own =
            own.filter(|own| ["object", "array", "boolean"].contains(own)).unwrap_or("number");
        schema.insert("type".into(), json!([own, "string", "null"]));
    }
}
