//! The type that a substituted value gets, and whether that is a mistake.
//!
//! Flux substitutes into YAML text and parses the result, so `"${PORT}"` can come out as a number
//! and `1.10` as `1.1`. That is an error where Kubernetes needs text, and a warning where only the
//! spelling changes.

use std::collections::BTreeSet;

use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::{Node, Origin, Scalar, Style};

use super::place::Place;

/// What `expanded` means where `written` stood. kustomize drops the quotes around `"${X}"`, so
/// the text decides, unless `written` is something that has to be quoted.
pub(super) fn read(written: &str, expanded: &str) -> Node {
    let printed = unitsmith_yaml::emit(&written.into()).unwrap_or_default();
    let text = expanded.trim();
    // What would end the value early, or add to its map, stays text.
    let is_value = text.starts_with(['"', '\'', '[', '{'])
        || !(text.contains(" #") || text.starts_with(['#', '&', '!', '|', '>']));
    if printed.starts_with(['"', '\'', '|', '>']) || text.contains('\n') || !is_value {
        return expanded.into();
    }
    let parsed = unitsmith_yaml::parse(format!("value: {text}").as_bytes(), &Origin::local(""));
    match parsed.ok().and_then(|mut documents| documents.pop()?.remove("value")) {
        // Flux reads YAML 1.1, in which `yes` and `off` are booleans.
        Some(node) => match node
            .scalar()
            .filter(|scalar| scalar.style() == Style::Plain)
            .and_then(Scalar::legacy_bool)
        {
            Some(flag) => flag.into(),
            None => node,
        },
        None => expanded.into(),
    }
}

/// `variables` are those that the value has.
pub(super) fn check(
    place: &Place,
    variables: &BTreeSet<String>,
    expanded: &str,
    node: &Node,
) -> Option<Finding> {
    if node.as_str().is_some() || expanded.trim().is_empty() {
        return None;
    }
    let respelled =
        || unitsmith_yaml::emit(node).is_ok_and(|printed| printed.trim() != expanded.trim());
    let (severity, what) = if must_be_text(place) {
        (Severity::Error, format!("substitution gives {} where text is needed", node.type_name()))
    } else if node.scalar().is_some() && respelled() {
        (
            Severity::Warning,
            format!(
                "substitution gives {}, which is spelled otherwise than the variable,",
                node.type_name()
            ),
        )
    } else {
        return None;
    };
    let hint = "put quotes inside the variable's value, as in '\"1.10\"'";
    let names = Vec::from_iter(variables.iter().map(String::as_str));
    let mut finding = place.finding(Code::SubstitutionRetyped, severity, &what);
    finding.message += &format!(", from `${{{}}}`", names.join("}` and `${"));
    Some(finding.about(names.join(" ")).hint(hint))
}

fn must_be_text(place: &Place) -> bool {
    match place.path {
        ["data" | "stringData" | "binaryData", _] => place.object.id().group.is_empty(),
        ["spec", "selector", _] => place.object.id().kind == "Service",
        [.., "metadata", "labels" | "annotations", _]
        | [.., "metadata", "name" | "namespace"]
        | [.., "matchLabels" | "nodeSelector", _]
        | [.., "env", "[]", "name" | "value"]
        | [.., "args" | "command", "[]"]
        | [.., "containers" | "initContainers", "[]", "name" | "image"] => true,
        _ => false,
    }
}
