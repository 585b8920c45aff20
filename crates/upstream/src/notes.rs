//! What release notes mark as breaking.
//!
//! There is no standard. A change counts if it is under a heading that says so, or if it says so
//! itself. The texts are handed on as plain lines, for a report to escape.

use unitsmith_model::Version;
use unitsmith_yaml::{Node, Origin, parse};

/// The breaking changes in the Markdown notes of one release.
pub fn breaking_in_notes(markdown: &str) -> Vec<String> {
    let (mut found, mut section, mut is_open) = (Vec::<String>::new(), None, false);
    for line in prose(markdown) {
        let item = ["- ", "* ", "+ "].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
        if let Some((level, title)) = heading(line) {
            section =
                section.filter(|opened| level > *opened).or(says_breaking(title).then_some(level));
            is_open = false;
        } else if line.trim().is_empty() || line.trim_start().starts_with('<') {
            is_open = false;
        } else if let Some(last) = found.last_mut().filter(|_| is_open && item.is_none()) {
            *last += &format!(" {}", line.trim());
        } else {
            let text = item.unwrap_or(line).trim();
            is_open = section.is_some() || item.is_some() && is_marked(text);
            found.extend(is_open.then(|| text.into()));
        }
    }
    let is_nothing = |text: &String| {
        let bare = text.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
        matches!(&*bare, "" | "none" | "n/a") || bare.starts_with("no breaking change")
    };
    found.retain(|text| !is_nothing(text));
    found
}

/// The releases in a changelog that has a heading for each, with their breaking changes.
pub fn breaking_by_release(changelog: &str) -> Vec<(Version, Vec<String>)> {
    let mut releases: Vec<(Version, String)> = Vec::new();
    let mut open = None;
    for line in prose(changelog) {
        let own = heading(line).filter(|(level, _)| open.is_none_or(|open| *level <= open + 1));
        match own.map(|(level, title)| (level, version_in(title))) {
            Some((level, Some(version))) => {
                releases.push((version, String::new()));
                open = Some(level);
            }
            Some((level, None)) if open.is_some_and(|open| level < open) => open = None,
            _ => {
                if let Some((_, text)) = releases.last_mut().filter(|_| open.is_some()) {
                    *text += &format!("{line}\n");
                }
            }
        }
    }
    releases.into_iter().map(|(version, text)| (version, breaking_in_notes(&text))).collect()
}

/// The breaking changes in a chart's `artifacthub.io/changes`, which has no kind for them.
pub fn breaking_in_changes(annotation: &str) -> Vec<String> {
    let list = parse(annotation.as_bytes(), &Origin::upstream("")).ok();
    let texts: Vec<&str> =
        match list.as_ref().and_then(|all| all.first()).filter(|document| document.is_seq()) {
            Some(list) => {
                let text = |entry| Node::get(entry, "description").unwrap_or(entry).text();
                list.items().iter().filter_map(text).collect()
            }
            // An unquoted colon is enough to keep it from parsing.
            None => {
                let lines = annotation.lines().map(|line| line.trim().trim_start_matches("- "));
                lines.map(|line| line.trim_start_matches("description:").trim()).collect()
            }
        };
    texts.into_iter().filter(|text| says_breaking(text)).map(String::from).collect()
}

/// The lines outside blocks of code.
fn prose(markdown: &str) -> impl Iterator<Item = &str> {
    let mut is_code = false;
    markdown.trim_start_matches('\u{feff}').lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence
    })
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && title.starts_with(' ')).then_some((level, title))
}

/// The version that a heading such as `[1.2.0] - 2024-01-15` or `Version 1.2.0` starts with.
fn version_in(title: &str) -> Option<Version> {
    let words = title.split([' ', '[', ']', '(', ')', ':', '/']).filter(|word| !word.is_empty());
    let mut versions = words.take(2).filter(|word| word.contains('.')).flat_map(str::parse);
    versions.find(Version::is_ordered)
}

/// It calls something breaking, and neither denies that nor speaks of a bug that broke something.
fn says_breaking(text: &str) -> bool {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower
        .split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let is_claim = |(at, word): (usize, &&str)| {
        let before = at.checked_sub(1).map_or("", |before| words[before]);
        let is_noun = words.get(at + 1).is_none_or(|next| next.starts_with("change"));
        *word == "breaking"
            && !matches!(
                before,
                "non" | "no" | "not" | "without" | "avoid" | "from" | "circuit" | "was" | "were"
            )
            && (at == 0 || is_noun || is_marked(text))
    };
    words.iter().enumerate().any(is_claim)
}

/// It has a label such as `BREAKING:` or `[Breaking]`, as opposed to the word in a sentence.
fn is_marked(text: &str) -> bool {
    let lower = text.to_lowercase();
    let bare = lower.trim_start_matches(|letter: char| !letter.is_alphabetic());
    let is_label =
        ["[breaking", "(breaking", "**breaking"].iter().any(|label| lower.contains(label));
    !lower.contains("non-breaking")
        && (text.contains("BREAKING")
            || is_label
            || bare.starts_with("breaking:")
            || bare.starts_with("breaking change:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_ends_at_the_next_heading_of_its_level() {
        let notes = "- 2 breaking changes\n## :warning: Breaking Changes\n- A: one\n  goes on\n### API\n* two\n\
            ```\n# code\n```\n## Features\n- three\n- **Breaking:** four\n## Non-breaking changes\n- five\n";
        let wanted = ["A: one goes on", "two", "**Breaking:** four"];
        assert_eq!(breaking_in_notes(notes), wanted);
        assert_eq!(breaking_in_notes(&format!("\u{feff}{}", notes.replace('\n', "\r\n"))), wanted);
        assert_eq!(breaking_in_notes("## Breaking changes\n\nNone.\n"), [""; 0]);
    }

    #[test]
    fn a_changelog_is_split_by_release() {
        let changelog = "# Changelog\n## Unreleased\n### Breaking\n- soon\n## [2.0.0](x) - 2025-01-01\n\
            ### BREAKING CHANGES\n- gone\n### [1.1.1]\n### Fixes\n- typo\n";
        let found = breaking_by_release(changelog);
        let found: Vec<_> =
            found.iter().map(|(version, all)| format!("{version} {all:?}")).collect();
        assert_eq!(found, ["2.0.0 [\"gone\"]", "1.1.1 []"]);
    }

    #[test]
    fn a_charts_changes_count_by_their_words_even_if_they_do_not_parse() {
        for (annotation, wanted) in [
            (
                "- kind: changed\n  description: 'BREAKING: a'\n- kind: removed\n  description: b",
                "BREAKING: a",
            ),
            (
                "- This is a breaking change\n- A non-breaking change\n- Fix a typo breaking the probe",
                "This is a breaking change",
            ),
            ("- kind: changed\n  description: Breaking: a: b\n", "Breaking: a: b"),
        ] {
            assert_eq!(breaking_in_changes(annotation), [wanted]);
        }
    }
}
