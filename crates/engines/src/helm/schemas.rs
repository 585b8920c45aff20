//! helm follows the references in a chart's `values.schema.json`, to any file or host.
//!
//! An untrusted chart could use that to read the machine's files or to reach the network. This
//! finds such references before the chart is rendered, and counts a schema that it cannot read as
//! having one.

use serde_json::Value;
use unitsmith_source::archive;

use super::files::ChartFiles;

/// Charts nest their dependencies as archives. Deeper ones are not looked into, nor trusted.
const DEEPEST: usize = 6;

/// To validate its values, helm might read something outside the chart.
pub(super) fn refer_outside(chart: &ChartFiles) -> bool {
    match chart {
        ChartFiles::Archive(bytes) => in_file("chart.tgz", bytes, 0),
        ChartFiles::Folder(files) => {
            files.iter().any(|(path, bytes)| in_file(&path.to_string_lossy(), bytes, 0))
        }
    }
}

fn in_file(path: &str, bytes: &[u8], depth: usize) -> bool {
    if path.ends_with(".tgz") {
        let inside = |files: std::collections::BTreeMap<String, Vec<u8>>| {
            files.iter().any(|(path, bytes)| in_file(path, bytes, depth + 1))
        };
        return depth >= DEEPEST || archive::unpack(bytes).map_or(true, inside);
    }
    // What cannot be read here may still be read by helm.
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    path.ends_with("values.schema.json")
        && serde_json::from_slice(json).map_or(true, |schema| in_schema(&schema))
}

fn in_schema(schema: &Value) -> bool {
    let leads_out = |(key, value): (&String, &Value)| match (key.as_str(), value.as_str()) {
        ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => !target.starts_with('#'),
        ("$schema", Some(target)) => !["http", "https"]
            .iter()
            .any(|scheme| target.starts_with(&format!("{scheme}://json-schema.org/"))),
        _ => in_schema(value),
    };
    schema.as_object().into_iter().flatten().any(leads_out)
        || schema.as_array().into_iter().flatten().any(in_schema)
}
