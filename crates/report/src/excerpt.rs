//! Picks the source line that a finding points at, unless it may hold a secret.
//!
//! This reads text and not a tree, since the file may be the one that does not parse.

use std::ops::Range;

use unitsmith_model::Finding;

use unitsmith_model::secrecy::holds_secret;
use unitsmith_review::text::printable;

use crate::mask::{Mask, mentions_secret};

const LONGEST_LINE: usize = 400;

/// A file's lines, with what is worked out once for all its findings.
pub(crate) struct Source {
    lines: Vec<String>,
    /// For each line: its document holds a secret.
    in_secret: Vec<bool>,
    /// For each line: the nearest one above it that is indented less.
    parents: Vec<Option<usize>>,
}

impl Source {
    pub(crate) fn new(text: &str) -> Self {
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(String::from).collect();
        let documents = lines.chunk_by(|_, next| !next.starts_with("---"));
        let in_secret = documents
            .flat_map(|document| vec![holds_secret(&document.join("\n")); document.len()])
            .collect();
        let (mut parents, mut above) = (Vec::new(), Vec::<usize>::new());
        for (at, line) in lines.iter().enumerate() {
            let less =
                above.partition_point(|earlier| indent_of(&lines[*earlier]) < indent_of(line));
            parents.push(above[..less].last().copied());
            if !line.trim().is_empty() {
                above.truncate(less);
                above.push(at);
            }
        }
        Self { lines, in_secret, parents }
    }
}

/// The line, made printable, and the part of it to underline.
pub(crate) fn excerpt(
    finding: &Finding,
    source: &Source,
    mask: &Mask,
) -> Option<(String, Range<usize>)> {
    let file = finding.pos.file()?;
    // Any other file may be the input of a generator.
    let is_yaml = [".yaml", ".yml", ".lock", "Kustomization"].iter().any(|end| file.ends_with(end));
    if !is_yaml || finding.object.as_ref().is_some_and(|id| id.kind == "Secret") {
        return None;
    }
    let at = finding.pos.line()? as usize - 1;
    let line = source.lines.get(at)?.as_str();
    if line.len() > LONGEST_LINE || mask.line(line) != line || may_be_secret(source, at) {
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

fn may_be_secret(Source { lines, in_secret, parents }: &Source, at: usize) -> bool {
    let (line, parent) = (&lines[at], parents[at].map(|parent| &lines[parent]));
    // A variable's value may end up in a Secret.
    let gives_variables = line.contains("substitute: {") && !line.contains("substitute: {}")
        || parent.is_some_and(|parent| parent.trim_start().starts_with("substitute:"));
    // The name of a value may stand beside it, and a flag before it.
    let (above, below) = match line.trim_start() {
        text if text.contains("value:") => (4, 4),
        text if text.starts_with("- ") => (1, 0),
        _ => (0, 0),
    };
    let near = &lines[at.saturating_sub(above)..lines.len().min(at + below + 1)];
    let is_named = near.iter().chain(parent).any(|line| mentions_secret(line));
    in_secret[at] || gives_variables || is_named
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
