//! An image whose tag may name other content tomorrow.
//!
//! No registry is asked, so this goes by the tag's spelling. A tag with a commit or a date in it
//! counts as pinned, whatever else it has.

use unitsmith_model::{Code, Finding, Image, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index};
use crate::kube::among;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::FloatingImage,
        summary: "An image is named by a tag that moves.",
        reason: "With no tag, a tag without a number, or one such as `latest`, `main` or \
            `master-head`, each node runs whatever the registry held when it pulled. An image with \
            a digest, or with a commit or a date in its tag, is pinned. It looks at containers, also those \
            inside a custom resource, and not at a custom resource's own `image` field.",
        fix: "Pin a release or a digest with an `images` entry.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let mut findings = Vec::new();
    for placed in &index.all {
        let mut images = placed.object.images();
        images.retain(|node| node.as_str().is_some_and(floats));
        for node in images {
            let image = Image::parse(node.as_str().unwrap_or_default());
            let fault = if image.tag.is_some() { "whose tag moves" } else { "which has no tag" };
            let message = format!("{} runs `{image}`, {fault}", placed.id());
            let hint = format!("pin it: `images: [{{name: {}, newTag: VERSION}}]`", image.name);
            findings.push(
                placed
                    .finding_on(node, Code::FloatingImage, Severity::Warning, message)
                    .about(image)
                    .hint(hint),
            );
        }
    }
    findings
}

/// The reference has no digest, and its tag looks like a branch or a channel.
fn floats(reference: &str) -> bool {
    let image = Image::parse(reference);
    // Istio's injector replaces `auto`; the others are templates that something else fills in.
    let is_filled_in_later =
        reference == "auto" || reference.contains(['$', '{', '<']) || reference.starts_with("ENC[");
    if is_filled_in_later
        || image.digest.is_some()
        || image.name.is_empty()
        || image.tag == Some("")
    {
        return false;
    }
    let tag = image.tag.unwrap_or("latest").to_ascii_lowercase();
    let parts = || tag.split(['-', '_', '.']);
    let is_commit_or_date = |part: &str| {
        let part = part.strip_prefix(['g', 'v']).unwrap_or(part);
        part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit())
    };
    let is_number = |part: &str| part.trim_start_matches('v').parse::<u64>().is_ok();
    let is_build = |part: &str| part.len() > 2 && is_number(part.trim_start_matches('r'));
    let has_release = tag
        .split('-')
        .any(|part| is_build(part) || part.split('.').filter(|piece| is_number(piece)).count() > 2);
    let moves = |part| {
        among("latest head snapshot x", part) || !has_release && among("main master nightly", part)
    };
    let is_numbered = |part: &str| {
        part.contains(|c: char| c.is_ascii_digit())
            && !among("amd64 arm64 x86 64 ppc64le s390x", part)
    };
    !parts().any(is_commit_or_date) && (parts().any(moves) || !parts().any(is_numbered))
}

#[cfg(test)]
mod tests {
    use super::{RULE, floats};
    use crate::testing::*;

    #[test]
    fn tells_branches_from_releases() {
        for image in [
            "a",
            "r:5000/a",
            "a:latest",
            "a:master-head",
            "a:v2.9-head",
            "a:latest-arm64",
            "a:dev",
            "a:1.2.3-SNAPSHOT",
            "a:1.x",
            "a:stable-amd64",
        ] {
            assert!(floats(image), "{image}");
        }
        for image in [
            "a:v1",
            "a:main-1234",
            "a:main-v1.2.3",
            "a:1.2-alpine",
            "a:main-3f2a9c1",
            "a:nightly-20240901",
            "a:main@sha256:0",
            "a:${TAG}",
            "auto",
        ] {
            assert!(!floats(image), "{image}");
        }
        expect(RULE.on_yaml(&deployment("a", "", "till:main")), &["warning: `till:main`"]);
    }
}
