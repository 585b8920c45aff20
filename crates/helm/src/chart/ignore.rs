//! `.helmignore`, which says what a chart's folder holds that is no part of the chart.

use std::sync::Arc;

use unitsmith_yaml::{Origin, Pos};

use crate::error::{Error, ErrorKind, Result};
use crate::go::glob::Glob;
use crate::go::path;

/// The rules of a chart's top folder. Helm does not read those of its subcharts.
pub struct Ignore(Vec<Rule>);

struct Rule {
    glob: Glob,
    is_negated: bool,
    only_folders: bool,
    whole_path: bool,
}

impl Ignore {
    /// Reads a `.helmignore`. Pass no text for a chart that has none: one rule always holds.
    pub fn parse(text: &[u8], origin: &Arc<Origin>) -> Result<Self> {
        let text = String::from_utf8_lossy(text);
        let lines = text.trim_start_matches('\u{feff}').lines().chain(["templates/.?*"]);
        let mut rules = Vec::new();
        for (line, number) in lines.map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
            let glob = Glob::simple(pattern.strip_prefix('/').unwrap_or(pattern));
            let glob = glob.filter(|_| !line.contains("**")).ok_or_else(|| {
                let message = "the pattern is malformed, or has `**`, which Helm does not take";
                Error::new(ErrorKind::Chart, message).at(Pos::new(origin, number, 0))
            })?;
            let (is_negated, only_folders) = (line.starts_with('!'), line.ends_with('/'));
            rules.push(Rule { glob, is_negated, only_folders, whole_path: pattern.contains('/') });
        }
        Ok(Self(rules))
    }

    /// Whether to leave out the file or folder at `path`, which starts at the chart's folder.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        // In Helm, `!a` does not bring `a` back: it leaves out everything else.
        self.0.iter().any(|rule| {
            let name = if rule.whole_path { path } else { path::base(path) };
            ((is_folder || !rule.only_folders) && rule.glob.matches(name)) != rule.is_negated
        })
    }
}
