//! An ArtifactGenerator's `pathPattern`: one artifact for each folder that fits, named by the
//! `{captures}` of its path.

use std::path::{Path, PathBuf};

use regex::Regex;
use unitsmith_model::{EntryKind, Fs};

use super::{ROOT, Tree};

/// Each capture, with its braces, and its value.
pub(in crate::repository) type Captures = Vec<(String, String)>;

/// What the captures in `pattern` stand for in `name`, if that fits.
pub(in crate::repository) fn captures(pattern: &str, name: &str) -> Option<Captures> {
    let (mut expression, mut keys, mut rest) = (String::from("^"), Vec::new(), pattern);
    while let Some((before, (key, after))) =
        rest.split_once('{').and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
    {
        expression += &format!("{}(.+)", regex::escape(before));
        keys.push(format!("{{{key}}}"));
        rest = after;
    }
    if keys.is_empty() {
        return (pattern == name).then(Vec::new);
    }
    let found =
        Regex::new(&format!("{expression}{}$", regex::escape(rest))).ok()?.captures(name)?;
    let values = found.iter().skip(1).flatten().map(|value| value.as_str().into());
    Some(keys.into_iter().zip(values).collect())
}

/// The captures of each folder of `tree` that fits `pattern`.
pub(super) fn folders(tree: &Tree, pattern: &str) -> Vec<Captures> {
    let mut found = vec![(PathBuf::from(ROOT), Captures::new())];
    for step in pattern.split('/').filter(|step| !["", "."].contains(step)) {
        let below = |(folder, known): &(PathBuf, Captures)| {
            let is_folder = |path: &Path| tree.kind(path) == Some(EntryKind::Folder);
            let fit = |name: String| {
                let (path, more) = (folder.join(&name), captures(step, &name)?);
                is_folder(&path).then(|| (path, [known.clone(), more].concat()))
            };
            tree.list(folder).unwrap_or_default().into_iter().filter_map(fit).collect::<Vec<_>>()
        };
        found = found.iter().flat_map(below).collect();
    }
    found.into_iter().map(|(_, captures)| captures).collect()
}

/// `text` with the value of each capture in its place.
pub(super) fn filled(text: &str, captures: &Captures) -> String {
    captures.iter().fold(text.into(), |text, (key, value)| text.replace(key, value))
}
