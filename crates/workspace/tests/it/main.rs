//! Tests that load workspaces from memory, through the public interface.

mod files;
mod order;
mod templates;

use std::sync::Arc;

use unitsmith_model::{Finding, MemoryFs};
use unitsmith_workspace::{Plan, Workspace};

/// A workspace from `units/NAME` and `overlays/NAME` with the text of their files.
fn workspace(files: &[(&str, &str)]) -> Workspace {
    let file = |(folder, text): &(&str, &str)| {
        let name = if folder.starts_with("units/") { "unit" } else { "overlay" };
        (format!("{folder}/{name}.yaml"), text.to_string())
    };
    let root = ("unitsmith.yaml".to_string(), "format: 1".to_string());
    Workspace::load(
        Arc::new(files.iter().map(file).chain([root]).collect::<MemoryFs>()),
        "/".as_ref(),
    )
    .unwrap()
}

/// The plan of one unit `a` in an overlay that says `choice` about it.
fn plan_one(unit: &str, choice: &str) -> Plan {
    let overlay = format!("units:\n  a: {choice}");
    workspace(&[("units/a", unit), ("overlays/o", &overlay)]).plan("o", None).unwrap()
}

fn names(plan: &Plan) -> Vec<&str> {
    plan.units.iter().map(|unit| unit.name.as_str()).collect()
}

fn line(finding: &Finding) -> String {
    let hint = finding.hint.as_ref().map(|hint| format!(" [{hint}]")).unwrap_or_default();
    format!("{} {} {}: {}{hint}", finding.severity, finding.code, finding.pos, finding.message)
}

#[track_caller]
fn assert_reports(plan: &Plan, start: &str) {
    let lines: Vec<_> = plan.findings.iter().map(line).collect();
    assert!(
        matches!(&lines[..], [only] if only.starts_with(start)),
        "wanted {start}\ngot {lines:#?}"
    );
}
