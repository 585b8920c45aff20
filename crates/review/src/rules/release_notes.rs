//! Links to the notes of the releases that an upgrade crosses.
//!
//! It also says when the notes could not be read, so that silence from `known-breaking-change` is
//! not taken for good news.

use unitsmith_model::{Code, Crossed, Finding, Unit};

use super::rule::{Explanation, Rule, Run};
use crate::text::{count, list};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ReleaseNotes,
        summary: "These are the releases that an upgrade crosses.",
        reason: "It is a note, with links to their pages where those are known. It is a warning if \
            the upgrade crosses a minor and the notes that upstream keeps could not be read, since \
            what they mark as breaking is then unknown.",
        fix: "Read them. For notes that could not be read, run once with the network or a mirror.",
    },
    run: Run::Upgrade(run),
};

/// Beyond this many, only the first release of each minor and the last of all have a link.
const MOST_LINKS: usize = 8;

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let of_unit = |(old, new): (&Unit, &Unit)| {
        let series = [old, new].map(|unit| unit.version.as_ref().map(|version| version.series()));
        let is_patch = series[0].is_some() && series[0] == series[1];
        Vec::from_iter(new.published.crossed.iter().filter_map(|own| finding(new, own, is_patch)))
    };
    upgrade.units().flat_map(of_unit).collect()
}

fn finding(unit: &Unit, crossed: &Crossed, is_patch: bool) -> Option<Finding> {
    let releases = &crossed.releases;
    let is_linked = |at: &usize| {
        releases.len() <= MOST_LINKS
            || *at == 0
            || *at == releases.len() - 1
            || releases[*at].version.series() != releases[at - 1].version.series()
    };
    let mut links: Vec<_> = (0..releases.len())
        .filter(is_linked)
        .filter_map(|at| releases[at].link.as_deref())
        .collect();
    links.dedup();
    let versions = match &releases[..] {
        [first, _, _, _, .., last] => format!("from {} to {}", first.version, last.version),
        few => list(few.iter().map(|release| &release.version), few.len()),
    };
    let message =
        format!("`{}` crosses {}: {versions}", unit.name, count(releases.len(), "release"));
    let mut finding = match &crossed.unread {
        Some(why) if is_patch => Finding::note(
            Code::ReleaseNotes,
            format!("{message}; their notes were not read: {why}"),
        ),
        Some(why) => Finding::warning(
            Code::ReleaseNotes,
            format!("{message}; what they break is unknown: {why}"),
        ),
        None if links.is_empty() => return None,
        None => Finding::note(Code::ReleaseNotes, message),
    };
    finding.hint = (!links.is_empty()).then(|| format!("read {}", links.join(" ")));
    Some(finding.in_unit(&unit.name).about(&crossed.upstream).at(&unit.pos))
}
