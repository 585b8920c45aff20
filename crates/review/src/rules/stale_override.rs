use unitsmith_model::{Code, Finding, Image, Severity, Version};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::upgrade::{Pair, Upgrade, is_moved};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::StaleOverride,
        summary: "A unit moves to a new version, and an image that you override stays behind.",
        reason: "The new manifests and CRDs then run with the old program. It is a warning when the \
            image's tag still names the old version, and a note for any other image that your files \
            pin in an upstream object, or at an earlier release of the same major version. Without a unit version, the object's \
            `app.kubernetes.io/version` label stands in for it. Where your values give a chart \
            an image or a tag, the version is its `appVersion`.",
        fix: "Remove the override if upstream now has what it was for. Otherwise rebuild the image, \
            or write its tag as an expression over `version`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    upgrade.kept.iter().flat_map(|pair| check(pair).unwrap_or_default()).collect()
}

fn check(pair: &Pair) -> Option<Vec<Finding>> {
    let programs =
        [pair.old, pair.new].map(|side| side.unit.chart.as_ref().map(|chart| &*chart.app_version));
    let pins_images =
        pair.new.unit.chart.iter().flat_map(|chart| chart.read_values.keys()).any(|path| {
            let path = path.to_lowercase();
            ["tag", "image", "version"].iter().any(|end| path.ends_with(end))
        });
    let is_pinned = pins_images && programs.iter().all(|it| it.is_some_and(|it| !it.is_empty()));
    let [was, now] = match is_pinned {
        true => programs,
        false => [pair.old, pair.new].map(|side| {
            let label = || side.object.label("app.kubernetes.io/version");
            side.unit.version.as_ref().map(Version::as_str).or_else(label)
        }),
    };
    let (was, now) = was.zip(now).filter(|(was, now)| was != now && !is_moved(pair))?;
    let old_images = pair.old.object.images();
    let judge = |node: &Node| {
        let image = Image::parse(node.as_str()?);
        let tag = image.tag.unwrap_or_default();
        let severity = if node.pos().is_upstream() && !is_pinned || names(tag, now) {
            return None;
        } else if names(tag, was) {
            Severity::Warning
        } else if node.pos().step().is_some()
            && (pair.new.object.pos().is_upstream() || is_older_build(tag, was))
        {
            Severity::Note
        } else {
            return None;
        };
        let message = format!(
            "{} moves from {was} to {now}, but its image stays at `{image}`",
            pair.new.id()
        );
        Some(
            pair.new
                .finding_on(node, Code::StaleOverride, severity, message)
                .hint("update the override, or remove it"),
        )
    };
    Some(
        pair.new
            .object
            .images()
            .into_iter()
            .filter(|node| old_images.contains(node))
            .filter_map(judge)
            .collect(),
    )
}

/// `tag` looks like a build of an earlier release of the same program, such as `v1.2.3-fix`.
fn is_older_build(tag: &str, version: &str) -> bool {
    let both = tag.parse::<Version>().ok().zip(version.parse::<Version>().ok());
    both.is_some_and(|(tag, version)| {
        tag.is_ordered() && tag.major() == version.major() && tag < version
    })
}

/// `tag` has `version` in it, and not as a part of another number.
fn names(tag: &str, version: &str) -> bool {
    let version = version.trim_start_matches('v');
    let continues = |c: char| c.is_ascii_digit() || c == '.';
    let stands_alone = |(at, _)| {
        !tag[..at].ends_with(continues) && !tag[at + version.len()..].starts_with(continues)
    };
    version.contains('.') && tag.match_indices(version).any(stands_alone)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_tag_that_names_the_old_version_is_stale() {
        let with = |old, new| {
            RULE.between(
                &versioned("v0.6.0", &deployment("a", "", old)),
                &versioned("v0.7.1", &deployment("a", "", new)),
            )
        };
        expect(
            with("fork/a:v0.6.0-fix1", "fork/a:v0.6.0-fix1"),
            &["warning: stays at `fork/a:v0.6.0-fix1`"],
        );
        expect(with("fork/a:v0.6.0-fix1", "fork/a:v0.7.1-fix1"), &[]);
        expect(with("proxy:v10.6.0", "proxy:v10.6.0"), &[]);
    }
}
