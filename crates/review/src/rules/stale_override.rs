//! An image that the user pins, and that stays behind when its unit moves on.
//!
//! The position of the image's node says whether upstream's file or the user's set it. For a chart,
//! the values that its templates have read say so.

use unitsmith_model::{Code, Finding, Image, Severity, Version};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::Findings;
use crate::kube::among;
use crate::upgrade::{Pair, Upgrade, is_moved};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::StaleOverride,
        summary: "A unit moves to a new version, and an image that you override stays behind.",
        reason: "The new manifests and CRDs then run with the old program. It is a warning when the \
            image's tag still names the old version, and a note for any other image that your files \
            pin in an upstream object, or at an earlier release of the same major version. Without a unit version, the object's \
            `app.kubernetes.io/version` label stands in for it. Where your values give a chart \
            an image or a tag, the version is its `appVersion`. An image whose name gains a second registry \
            is a warning too: the chart now adds one to your value.",
        fix: "Remove the override if upstream now has what it was for. Otherwise rebuild the image, \
            or write its tag as an expression over `version`.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let stale = upgrade.kept.iter().flat_map(|pair| check(pair).unwrap_or_default());
    stale.chain(upgrade.updated().filter_map(prefixed_twice)).collect()
}

/// A chart has split its image into a registry and a repository, and the user's value still has both.
fn prefixed_twice(pair: &Pair) -> Option<Finding> {
    fn name(node: &Node) -> &str {
        Image::parse(node.as_str().unwrap_or_default()).name
    }
    let olds: Vec<_> = pair.old.object.images().into_iter().map(name).collect();
    let is_doubled = |new: &str| {
        let (host, path) = new.split_once('/').unwrap_or_default();
        // A mirror's path may well start with the registry that it mirrors; a public registry's does not.
        let is_public = among("docker.io ghcr.io quay.io gcr.io registry.k8s.io", host);
        let has_old = |old: &&str| {
            new.ends_with(&format!("/{old}"))
                && old
                    .split_once('/')
                    .is_some_and(|(first, _)| first == host || is_public && first.contains('.'))
        };
        !olds.contains(&new) && !path.is_empty() && olds.iter().any(has_old)
    };
    let node = pair.new.object.images().into_iter().find(|node| is_doubled(name(node)))?;
    let message = format!(
        "{} now runs `{}`, whose name has two registries in it",
        pair.new.id(),
        node.as_str()?
    );
    Some(
        pair.new
            .finding_on(node, Code::StaleOverride, Severity::Warning, message)
            .hint("give the chart the registry and the repository apart"),
    )
}

fn check(pair: &Pair) -> Option<Vec<Finding>> {
    let programs =
        [pair.old, pair.new].map(|side| side.unit.chart.as_ref().map(|chart| &*chart.app_version));
    let pins_images =
        pair.new.unit.chart.iter().flat_map(|chart| chart.read_values.keys()).any(|path| {
            let path = path.to_lowercase();
            ["tag", "image", "version"].iter().any(|end| path.ends_with(end))
        });
    let is_pinned = pins_images
        && programs.iter().all(|program| program.is_some_and(|version| !version.is_empty()));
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
    fn a_registry_may_not_come_twice_unless_one_is_a_mirror() {
        let with = |new| {
            RULE.between_yaml(&deployment("a", "", "quay.io/a/b:1"), &deployment("a", "", new))
        };
        expect(with("docker.io/quay.io/a/b:1"), &["warning: two registries"]);
        expect(with("mirror.example.com/quay.io/a/b:1"), &[]);
    }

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
