//! What differs from one render of a chart to the next.
//!
//! Its objects are built twice, and compared. From the built-in engine the second build has the
//! same text with [`brackets`] around what is volatile. From a real helm it has a second run, in
//! which the [`words`] that differ have to be guessed.

mod brackets;
mod words;

use std::collections::BTreeMap;

use unitsmith_model::{Code, FieldPath, Finding, Object, Result, Varying, field_at};
use unitsmith_yaml::Node;

pub(crate) use brackets::bracketed;

/// Marks those fields on the objects of the `first` render, and adds a finding for each object
/// that has any.
pub fn mark(first: &mut [Object], second: &[Object], findings: &mut Vec<Finding>) {
    let second = second.iter().map(|object| (brackets::plain_id(object.id()), object));
    let second: BTreeMap<_, _> = second.collect();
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
        let hint = "give the chart a fixed value or an existing Secret, patch the field, or let Helm \
            make it in the cluster, with `delivery: helmRelease` under the unit's `chart`";
        let finding = Finding::warning(Code::NondeterministicRender, message);
        findings.push(
            finding
                .on(object.id())
                .field(FieldPath::within(object.node(), field))
                .at(object.pos())
                .hint(hint),
        );
        let other = second.get(object.id());
        let varying = paths.into_iter().map(|path| describe(path, object, other.copied()));
        object.marks_mut().varying = varying.collect();
    }
}

fn describe(path: Vec<String>, first: &Object, second: Option<&Object>) -> Varying {
    let encoded = first.is("", "Secret") && path.first().is_some_and(|key| key == "data");
    let mut field = Varying { path, steady: Vec::new(), encoded };
    let text = |object: &Object| field.text(field_at(object.node(), &field.path)?);
    if let Some((first, second)) = text(first).zip(second.and_then(text)) {
        field.steady = brackets::steady(&second).unwrap_or_else(|| words::steady(&first, &second));
    }
    if field.steady.is_empty() { Varying::whole(field.path) } else { field }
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

/// Gives a fixed name to each object whose name varies, so that two renders have the same objects.
pub fn fix_names(objects: &mut [Object]) -> Result<()> {
    for object in objects {
        let is_name =
            |field: &&Varying| field.path == ["metadata", "name"] && !field.steady.is_empty();
        let name = Vec::from_iter(object.marks().varying.iter().find(is_name).cloned());
        *object = object.with_fixed_words(&name, |_| "varies")?;
    }
    Ok(())
}

/// Gives each such field a fixed value, so that two builds are alike.
pub fn blank(objects: &mut [Object]) -> Result<()> {
    for object in objects.iter_mut().filter(|object| !object.marks().varying.is_empty()) {
        let fixed = |path: &[String]| if path == ["metadata", "name"] { "varies" } else { "" };
        *object = object.with_fixed_words(&object.marks().varying, fixed)?;
    }
    Ok(())
}
