//! The changes that upstream marks as breaking, in the releases that an upgrade crosses.
//!
//! The notes are read when the release is loaded. They are other people's text, so each entry is
//! flattened to one printable line and cut short.

use unitsmith_model::{Code, Finding, ReleaseNote, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::text::{count, printable, shorten};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::KnownBreakingChange,
        summary: "The upgrade crosses a release whose notes mark a change as breaking.",
        reason: "The entries are upstream's words: from a chart's `artifacthub.io/changes`, from the \
            notes of each release in its repository, or from its changelog. Many concern only those who \
            build on its code, so a person has to read them. There is one warning for each release.",
        fix: "Read the entries. If none concerns you, waive the finding with the unit as `object`, \
            and with `toVersion`.",
    },
    run: Run::Upgrade(run),
};

/// How many entries the message has, how many follow in the help, and how long each may be.
const IN_MESSAGE: usize = 3;
const IN_HINT: usize = 40;
const LONGEST: usize = 300;

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    for unit in &upgrade.after.release.units {
        for crossed in &unit.published.crossed {
            let marked = crossed.releases.iter().filter(|release| !release.breaking.is_empty());
            findings.extend(marked.map(|release| {
                finding(unit, release).about(format!("{} {}", crossed.upstream, release.version))
            }));
        }
    }
    findings
}

fn finding(unit: &Unit, release: &ReleaseNote) -> Finding {
    // One line, whose backticks cannot pair up with those of another entry.
    let plain = |text: &String| {
        let line = Vec::from_iter(text.split_whitespace()).join(" ").replace('`', "'");
        format!("“{}”", printable(&shorten(&line, LONGEST)))
    };
    let entries: Vec<_> = release.breaking.iter().take(IN_MESSAGE + IN_HINT).map(plain).collect();
    let (first, rest) = entries.split_at(entries.len().min(IN_MESSAGE));
    let message = format!(
        "`{}` crosses {}, whose notes mark {} as breaking: {}",
        unit.name,
        release.version,
        count(release.breaking.len(), "change"),
        first.join(", ")
    );
    let link = release.link.as_deref().unwrap_or("its notes");
    let rest =
        if rest.is_empty() { String::new() } else { format!(" (it also has {})", rest.join(", ")) };
    let finding = Finding::warning(Code::KnownBreakingChange, message).in_unit(&unit.name);
    finding.at(&unit.pos).hint(format!("read {link}{rest}"))
}

#[cfg(test)]
mod tests {
    use unitsmith_model::{Crossed, ReleaseNote};

    use super::RULE;
    use crate::testing::*;

    #[test]
    fn upstreams_text_becomes_one_plain_line_and_none_is_lost() {
        let note = |version: &str, breaking: &[&str]| ReleaseNote {
            version: version.parse().unwrap(),
            link: None,
            breaking: breaking.iter().map(ToString::to_string).collect(),
        };
        let releases = vec![note("1.1.0", &[]), note("2.0.0", &["a `b\n\u{1b}[2J", "c", "d", "e"])];
        let mut after = release("");
        after.units[0].published.crossed =
            vec![Crossed { upstream: "shop".into(), releases, unread: None }];
        let findings = RULE.between(&release(""), &after);
        assert_eq!(findings[0].hint.as_deref(), Some("read its notes (it also has “e”)"));
        expect(
            findings,
            &["warning: 2.0.0, whose notes mark 4 changes as breaking: “a 'b \\u{1b}[2J”"],
        );
    }
}
