//! A version that goes back: a unit's, Kubernetes', an image's, or one in a custom resource.
//!
//! Tags and fields may hold anything, so they are compared only where both clearly are versions of
//! one scheme.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Code, Finding, Image, Object, Severity, Version};
use unitsmith_upstream::KUBERNETES;
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::components;
use crate::index::Findings;
use crate::kube::{among, at, containers, is_cluster_api, pod_template, text};
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::VersionDowngrade,
        summary: "A version goes back.",
        reason: "An older controller may not read what a newer one wrote. Units, the overlay's \
            Kubernetes version, image tags, chart versions and the `spec.version` of custom resources \
            are compared as people read them: `v` is ignored, `+rke2r10` follows `+rke2r2`, a \
            pre-release comes before its release, and `3.12.003` is 3.12.3. Branches, commits and \
            ranges have no order. It is an error for the Kubernetes version of Cluster API's machines \
            and for a minor of a component that cannot go down, such as Cluster API, and otherwise a warning.",
        fix: "Restore the newer version; a stale branch is the usual cause. Waive a deliberate \
            rollback, with `toVersion`.",
    },
    run: Run::Upgrade(run),
};

const HINT: &str = "restore the newer version, or waive a deliberate rollback";

const FIELDS: &[&str] = &[
    "spec.version",
    "spec.kubernetesVersion",
    "spec.topology.version",
    "spec.agentConfig.version",
    "spec.template.spec.version",
    "spec.chart.spec.version",
    "spec.ref.tag",
];

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let back = |what: &str, was: &Option<Version>, now: &Option<Version>| {
        let (was, now) = was.as_ref().zip(now.as_ref()).filter(|(was, now)| now < was)?;
        Some(
            Finding::warning(
                Code::VersionDowngrade,
                format!("{what} goes back from {was} to {now}"),
            )
            .hint(HINT),
        )
    };
    let mut findings = Vec::from_iter(back(
        "Kubernetes",
        &upgrade.before.release.kubernetes,
        &upgrade.after.release.kubernetes,
    ));
    let mut reported = FxHashSet::default();
    let mut forbidden = components::jumps(upgrade.before.release, upgrade.after.release);
    // An overlay's `kubernetes` only describes its cluster, and has its warning above.
    forbidden.retain(|own| {
        own.code == Code::VersionDowngrade && own.subject.as_deref() != Some(KUBERNETES)
    });
    for (old, new) in upgrade.units() {
        if forbidden.iter().any(|own| own.unit.as_ref() == Some(&new.name)) {
            reported.insert(&new.name);
        } else if let Some(finding) = back(&format!("`{}`", new.name), &old.version, &new.version) {
            findings.push(finding.in_unit(&new.name).at(&new.pos));
            reported.insert(&new.name);
        }
    }
    findings.extend(forbidden);
    for pair in upgrade.updated() {
        fields(pair, &mut findings);
        // A unit's images go back with it.
        if !reported.contains(&pair.new.unit.name) {
            images(pair, &mut findings);
        }
    }
    findings
}

fn fields(pair: &Pair, findings: &mut Vec<Finding>) {
    let severity =
        if is_cluster_api(pair.new.key.group) { Severity::Error } else { Severity::Warning };
    for path in FIELDS {
        let (was, now) = (text(&pair.was, path), text(pair.new.node(), path));
        if is_older(now, was) {
            let message = format!("`{path}` of {} goes back from {was} to {now}", pair.new.id());
            findings.push(
                pair.new.finding_at(path, Code::VersionDowngrade, severity, message).hint(HINT),
            );
        }
    }
}

fn images(pair: &Pair, findings: &mut Vec<Finding>) {
    let olds: FxHashMap<_, _> = named_images(pair.old.object).collect();
    for (name, node) in named_images(pair.new.object) {
        let Some(old) = olds.get(name) else { continue };
        let [was, now] = [*old, node].map(|image| Image::parse(image.text().unwrap_or_default()));
        // The same program may come from another registry.
        let is_same = was.name.rsplit('/').next() == now.name.rsplit('/').next();
        if let Some((from, to)) =
            was.tag.zip(now.tag).filter(|(was, now)| is_same && is_older(now, was))
        {
            let message = format!(
                "the image `{}` of {} goes back from {from} to {to}",
                now.name,
                pair.new.id()
            );
            findings.push(
                pair.new
                    .finding_on(node, Code::VersionDowngrade, Severity::Warning, message)
                    .hint(HINT),
            );
        }
    }
}

/// Each image with the name of its container, or with its field in a custom resource.
fn named_images(object: &Object) -> impl Iterator<Item = (&str, &Node)> {
    let own = ["spec.image", "spec.imageName"].map(|path| (path, at(object.node(), path)));
    let all = pod_template(object).into_iter().flat_map(containers);
    let all = all.map(|container| (text(container, "name"), container.get("image")));
    all.chain(own).filter_map(|(name, image)| Some((name, image?)))
}

/// Stricter than the order of versions, since these texts may be anything: `1.2` may mean the
/// newest 1.2, and what follows a dash may be a flavour or a commit.
fn is_older(now: &str, was: &str) -> bool {
    fn split(text: &str) -> (&str, &str) {
        text.split_at(text.find(['-', '+']).unwrap_or(text.len()))
    }
    let older = |now: &str, was: &str| matches!((now.parse::<Version>(), was.parse::<Version>()), (Ok(now), Ok(was)) if now < was);
    let ((new_core, new_rest), (old_core, old_rest)) = (split(now), split(was));
    let is_commit = |part: &str| {
        part.len() >= 7
            && !part.starts_with("20")
            && part.trim_start_matches('g').chars().all(|c| c.is_ascii_hexdigit())
    };
    if is_commit(new_core)
        || is_commit(old_core)
        || new_core.contains('.') != old_core.contains('.') && old_core.len() > 5
    {
        return false;
    }
    if older(new_core, old_core) {
        return !old_core
            .trim_start_matches('v')
            .starts_with(&format!("{}.", new_core.trim_start_matches('v')));
    }
    let letters = |rest: &str| rest.replace(|c: char| !c.is_ascii_alphabetic(), "");
    let is_stage = |rest: &str| {
        among("alpha beta rc pre", &letters(rest.split('+').next().unwrap_or_default()))
    };
    let is_comparable =
        letters(new_rest) == letters(old_rest) && !new_rest.is_empty() && !old_rest.is_empty()
            || is_stage(new_rest);
    is_comparable && !new_rest.split(['-', '.', '+']).any(is_commit) && older(now, was)
}

#[cfg(test)]
mod tests {
    use super::{RULE, is_older};
    use crate::testing::*;

    #[test]
    fn orders_versions_as_people_do() {
        for (older, newer) in [
            ("v1.31.4+rke2r2", "v1.31.4+rke2r10"),
            ("v1.31.4-rke2r2", "v1.31.4-rke2r10"),
            ("1.9.0", "v1.10.0"),
            ("v2.0.0-rc.1", "v2.0.0"),
            ("v2.0.0-beta.2", "v2.0.0-rc.1"),
            ("3.12.003", "3.12.10"),
            ("v0.7.1-build20240401", "v0.7.1-build20240910"),
            ("15", "16"),
        ] {
            assert!(is_older(older, newer) && !is_older(newer, older), "{older} < {newer}");
        }
        for (a, b) in [
            ("1.2.3-alpine", "1.2.3"),
            ("1.2", "1.2.3"),
            ("1234567", "7654321"),
            ("main", "v1"),
            ("1.x", "2.0"),
            ("1.0-g1234567", "1.0-g7654321"),
            ("20240101", "v1.2.0"),
        ] {
            assert!(!is_older(a, b) && !is_older(b, a), "{a} and {b}");
        }
    }

    #[test]
    fn cluster_api_never_goes_down_a_minor() {
        let core = |tag: &str| {
            versioned(tag, &deployment("a", "", &format!("cluster-api-controller:{tag}")))
        };
        expect(RULE.between(&core("v1.9.0"), &core("v1.8.3")), &["error: cannot go down"]);
        expect(RULE.between(&core("v1.9.5"), &core("v1.9.4")), &["warning: goes back"]);
    }

    #[test]
    fn looks_at_units_images_and_machines() {
        let (new, old) = (deployment("a", "", "a:v1.10.0"), deployment("a", "", "mirror/a:v1.9.0"));
        expect(RULE.between_yaml(&new, &old), &["warning: from v1.10.0 to v1.9.0"]);
        expect(
            RULE.between(&versioned("v1.10.0", &new), &versioned("v1.9.0", &old)),
            &["warning: `app` goes back"],
        );
        let database = |tag| {
            object("a.example.com/v1", "Base", "b", &format!("spec: {{imageName: 'pg:{tag}'}}"))
        };
        expect(
            RULE.between_yaml(&database("16.2"), &database("15.6")),
            &["warning: from 16.2 to 15.6"],
        );
        let workers = |version| {
            object(
                "cluster.x-k8s.io/v1beta1",
                "MachineDeployment",
                "w",
                &format!("spec: {{template: {{spec: {{version: {version}}}}}}}"),
            )
        };
        expect(
            RULE.between_yaml(&workers("v1.30.1"), &workers("v1.29.9")),
            &["error: MachineDeployment/w"],
        );
    }
}
