//! What differs between two renders of the same input.

use std::collections::BTreeMap;

use unitsmith_model::{Code, FieldPath, Finding, Object, Result};
use unitsmith_yaml::Node;

/// Marks those fields on the objects of the `first` render, and adds a finding for each object
/// that has any.
pub fn mark(first: &mut [Object], second: &[Object], findings: &mut Vec<Finding>) {
    let second: BTreeMap<_, _> = second.iter().map(|object| (object.id(), object)).collect();
    for object in first {
        let mut paths = Vec::new();
        match second.get(object.id()) {
            Some(other) => differences(object.node(), other.node(), &mut Vec::new(), &mut paths),
            None => paths.push(vec!["metadata".into(), "name".into()]),
        }
        let fields: Vec<_> = paths.iter().map(|path| spelled(object.node(), path)).collect();
        let Some(field) = fields.first() else { continue };
        let message =
            format!("{} changes with every render, in `{}`", object.id(), fields.join("`, `"));
        let hint =
            "give the chart a fixed value for it, or patch it; until then no two builds are alike";
        let finding = Finding::warning(Code::NondeterministicRender, message);
        findings.push(
            finding
                .on(object.id())
                .field(FieldPath::within(object.node(), field))
                .at(object.pos())
                .hint(hint),
        );
        object.marks_mut().varying = paths;
    }
}

fn spelled(root: &Node, path: &[String]) -> String {
    let text: String = path.iter().map(|step| format!("[{step}]")).collect();
    FieldPath::within(root, &text).to_string()
}

fn differences(a: &Node, b: &Node, path: &mut Vec<String>, found: &mut Vec<Vec<String>>) {
    if a == b {
        return;
    }
    let steps: Vec<(String, &Node, &Node)> = if a.is_seq() && a.items().len() == b.items().len() {
        a.items()
            .iter()
            .zip(b.items())
            .enumerate()
            .map(|(at, (a, b))| (at.to_string(), a, b))
            .collect()
    } else if a.entries().map(|(key, _)| key).eq(b.entries().map(|(key, _)| key)) {
        a.entries().zip(b.entries()).map(|((key, a), (_, b))| (key.into(), a, b)).collect()
    } else {
        Vec::new()
    };
    if steps.is_empty() {
        found.push(path.clone());
    }
    for (step, a, b) in steps {
        path.push(step);
        differences(a, b, path, found);
        path.pop();
    }
}

/// Gives each such field a fixed value, so that two builds are alike.
pub fn blank(objects: &mut [Object]) -> Result<()> {
    for object in objects.iter_mut().filter(|object| !object.marks().varying.is_empty()) {
        let fixed = |path: &[String]| if path == ["metadata", "name"] { "varies" } else { "" };
        *object = object.masked(&object.marks().varying, fixed)?;
    }
    Ok(())
}
