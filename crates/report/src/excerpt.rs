//! Picks the source line that a finding points at, unless it may hold a secret.
//!
//! This reads text and not a tree, since the file may be the one that does not parse.

use std::ops::Range;

use unitsmith_model::Finding;

use unitsmith_review::secrecy::holds_secret;
use unitsmith_review::text::printable;

use crate::mask::{Mask, mentions_secret};

const LONGEST_LINE: usize = 400;

/// The line, made printable, and the part of it to underline.
pub(crate) fn excerpt(
    finding: &Finding,
    source: &str,
    mask: &Mask,
) -> Option<(String, Range<usize>)> {
    let file = finding.pos.file()?;
    // Any other file may be the input of a generator.
    let is_yaml = [".yaml", ".yml", ".lock", "Kustomization"].iter().any(|end| file.ends_with(end));
    if !is_yaml || finding.object.as_ref().is_some_and(|id| id.kind == "Secret") {
        return None;
    }
    let lines: Vec<_> = source.trim_start_matches('\u{feff}').lines().collect();
    let at = finding.pos.line()? as usize - 1;
    let line = *lines.get(at)?;
    if line.len() > LONGEST_LINE || mask.line(line) != line || may_be_secret(&lines, at) {
        return None;
    }
    let indent = indent_of(line);
    let column = finding.pos.column().map_or(indent, |column| column as usize - 1);
    let (before, marked) = line.split_at_checked(column).unwrap_or_else(|| line.split_at(indent));
    let before = printable(before);
    let value = marked.split(" #").next().unwrap_or_default().trim_end();
    let span = before.len()..before.len() + printable(value).len();
    Some((before + &printable(marked), span))
}

fn may_be_secret(lines: &[&str], at: usize) -> bool {
    let line = lines[at];
    let is_separator = |line: &&str| line.starts_with("---");
    let start = lines[..=at].iter().rposition(is_separator).unwrap_or(0);
    let rest = lines[at + 1..].iter().take_while(|line| !is_separator(line));
    let in_secret = lines[start..=at].iter().chain(rest).any(|line| holds_secret(line));
    let indent = indent_of(line);
    let parent = lines[..at].iter().rfind(|it| !it.trim().is_empty() && indent_of(it) < indent);
    // A variable's value may end up in a Secret.
    let gives_variables = line.contains("substitute: {") && !line.contains("substitute: {}")
        || parent.is_some_and(|it| it.trim_start().starts_with("substitute:"));
    // The name of a value may stand beside it, and a flag before it.
    let (above, below) = match line.trim_start() {
        it if it.contains("value:") => (4, 4),
        it if it.starts_with("- ") => (1, 0),
        _ => (0, 0),
    };
    let near = &lines[at.saturating_sub(above)..lines.len().min(at + below + 1)];
    let is_named = near.iter().chain(parent).any(|line| mentions_secret(line));
    in_secret || gives_variables || is_named
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
