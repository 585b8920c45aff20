//! Where each field of an object got its value, as text and as JSON.
//!
//! The `review` crate finds the file and the step that set each field. This module masks the
//! values, and lays them out.

use serde::Serialize;
use serde_json::{Value, json};
use unitsmith_model::{Object, Release, Unit};

use crate::mask::Mask;

const VALUE_WIDTH: usize = 72;

/// A [`unitsmith_review::FieldOrigin`] whose value is masked YAML.
#[derive(Serialize)]
struct FieldOrigin {
    field: String,
    value: String,
    file: Option<String>,
    line: Option<u32>,
    step: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<ChartValue>,
}

/// A value of a chart that went into a field, and where it is set.
#[derive(Serialize)]
struct ChartValue {
    path: String,
    file: Option<String>,
    line: Option<u32>,
}

fn masked(mask: &Mask, credits: &[unitsmith_review::FieldOrigin]) -> Vec<FieldOrigin> {
    let credit = |real: &unitsmith_review::FieldOrigin| FieldOrigin {
        field: mask.text(&real.field).into(),
        value: mask.value(&real.value, real.secret),
        file: real.file.clone(),
        line: real.line,
        step: real.step,
        values: Vec::from_iter(real.values.iter().map(|(path, pos)| ChartValue {
            path: mask.text(path).into(),
            file: pos.file().map(String::from),
            line: pos.line(),
        })),
    };
    credits.iter().map(credit).collect()
}

/// The `credits` of an object of `release`, as one JSON object.
pub fn blame_json(
    release: &Release,
    unit: &Unit,
    object: &Object,
    credits: &[unitsmith_review::FieldOrigin],
) -> Value {
    let mask = Mask::new(&release.secrets());
    json!({"format": 1, "unit": unit.name, "object": mask.id(object.id()), "fields": masked(&mask, credits)})
}

/// The same for a terminal, grouped by the file and the step.
pub fn blame_text(
    release: &Release,
    unit: &Unit,
    object: &Object,
    credits: &[unitsmith_review::FieldOrigin],
) -> String {
    let mask = Mask::new(&release.secrets());
    format!(
        "{}, in the unit {}\n{}",
        mask.id(object.id()),
        unit.name,
        text(&masked(&mask, credits))
    )
}

/// The fields under the file and step that set them, in the order of their first field.
fn text(credits: &[FieldOrigin]) -> String {
    let mut groups: Vec<Vec<&FieldOrigin>> = Vec::new();
    for credit in credits {
        let same = |group: &&mut Vec<&FieldOrigin>| {
            (&group[0].file, group[0].step) == (&credit.file, credit.step)
        };
        match groups.iter_mut().find(same) {
            Some(group) => group.push(credit),
            None => groups.push(vec![credit]),
        }
    }
    let mut text = String::new();
    for group in groups {
        let file = group[0].file.as_deref().unwrap_or("added by unitsmith");
        let step = group[0].step.map(|step| format!(" ({step})")).unwrap_or_default();
        text += &format!("\n{file}{step}\n");
        for credit in group {
            let line = credit.line.map(|line| line.to_string()).unwrap_or_default();
            let first = credit.value.lines().next().unwrap_or_default();
            let mut value: String = first.chars().take(VALUE_WIDTH).collect();
            if value.len() < credit.value.len() {
                value.push('…');
            }
            let entry = format!("{}: {value}", credit.field).replace(char::is_control, " ");
            text += &format!("{line:>6}  {entry}\n");
            for ChartValue { path, file, line } in &credit.values {
                let file = file.as_ref().map(|file| format!(", set in {file}")).unwrap_or_default();
                let line = line.map(|line| format!(":{line}")).unwrap_or_default();
                text +=
                    &format!("{:10}from `{path}`{file}{line}", "").replace(char::is_control, " ");
                text.push('\n');
            }
        }
    }
    text
}
