//! Variables with a default that no substitution will reach.
//!
//! Where no substitution runs, `${NAME:=default}` reaches the cluster as it is written, and not as
//! its default. The shell has the same syntax, so inside a script it is only a warning.

use unitsmith_model::{Code, Finding, Object, Severity};

use super::place::{Place, visit};

/// Reports each `${NAME:=default}` whose name `is_lost`.
pub fn unexpanded(objects: &[Object], is_lost: impl Fn(&str) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in objects {
        visit(object, &mut |path, node, _| {
            let text = node.text().unwrap_or_default();
            let mut names = with_defaults(text);
            names.retain(|name| is_lost(name));
            if !names.is_empty() {
                // A script may mean it for its shell.
                let is_command = path.iter().any(|key| matches!(*key, "command" | "args"));
                let is_script = text.trim().contains('\n') || is_command && text.contains(' ');
                let severity = if is_script { Severity::Warning } else { Severity::Error };
                let what = format!("nothing will expand `${{{}:=…}}`", names.join(":=…}`, `${"));
                let hint =
                    "add `substitute: {}` to the unit, which gives each variable its default";
                findings.push(
                    Place { object, path, node }
                        .finding(Code::UnresolvedVariable, severity, &what)
                        .about(names.join(" "))
                        .hint(hint),
                );
            }
            None
        });
    }
    findings
}

/// The names in each `${NAME:=` that is not escaped.
fn with_defaults(text: &str) -> Vec<&str> {
    let name = |(at, _)| {
        let (before, rest) = text.split_at(at);
        let rest = &rest[2..];
        let tail =
            rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        (tail.starts_with(":=") && !before.ends_with('$')).then(|| &rest[..rest.len() - tail.len()])
    };
    text.match_indices("${").filter_map(name).collect()
}
