//! Holds the components of a release against each other, for the rules on upstream's versions.
//!
//! The `upstream` crate has the rules, and recognises what is installed. This module picks the
//! pairs to ask it about, for `version-skew`, `version-skipped`, `version-downgrade` and
//! `provider-contract`.

use rustc_hash::FxHashSet;
use unitsmith_model::{Finding, Release};
use unitsmith_upstream::{Installed, KUBERNETES, WORKLOAD, installed};

/// Each rule that one component has for another, and that the release breaks; and each version
/// that the rules were not written for.
pub(crate) fn breaches(release: &Release) -> Vec<Finding> {
    let all = installed(release);
    // A fleet has many workload clusters, and they have no rules for others.
    let owners = all.iter().filter(|own| own.component.name != WORKLOAD);
    let mut findings = Vec::new();
    for own in owners {
        findings
            .extend(all.iter().flat_map(|other| own.breaches(other)).map(|breach| breach.finding));
        findings.extend(own.unchecked());
    }
    findings
}

/// The components that are newer than their rules and stay as they are, while another moves that
/// those rules would have had a say on.
pub(crate) fn unchecked_neighbours(before: &Release, after: &Release) -> Vec<Finding> {
    let [olds, news] = [before, after].map(installed);
    let is_newer = |own: &&Installed| own.unchecked().is_some_and(|finding| finding.blocks(true));
    if !news.iter().any(|own| is_newer(&own)) {
        return Vec::new();
    }
    let olds: FxHashSet<_> =
        olds.iter().map(|old| (old.identity(), old.version.series())).collect();
    let stays = |own: &&Installed| olds.contains(&(own.identity(), own.version.series()));
    let matters = |own: &&Installed| own.involves_others() || own.component.name == KUBERNETES;
    let has_moved = !news.iter().filter(matters).all(|own| stays(&own));
    news.iter()
        .filter(|own| has_moved && stays(own))
        .filter(is_newer)
        .filter_map(Installed::unchecked)
        .collect()
}

/// Each rule that a component breaks on its way from one release to the other.
pub(crate) fn jumps(before: &Release, after: &Release) -> Vec<Finding> {
    // The machines of Cluster API have rules of their own, which know chained upgrades.
    let is_judged = |own: &Installed| {
        own.component.name != WORKLOAD
            || own.object.as_ref().is_some_and(|id| id.group == "provisioning.cattle.io")
    };
    let [olds, news] =
        [before, after].map(|side| Vec::from_iter(installed(side).into_iter().filter(is_judged)));
    let jump = |new: &Installed| {
        // It may have moved to another unit, or from a chart to manifests.
        let is_same = |old: &&Installed| {
            old.component.name == new.component.name
                && old.component.name != WORKLOAD
                && old.is_beside(new)
                && news.iter().all(|other| other.identity() != old.identity())
        };
        let old = olds
            .iter()
            .find(|old| old.identity() == new.identity())
            .or_else(|| olds.iter().find(is_same));
        Some(old?.jump(new)?.finding)
    };
    news.iter().filter_map(jump).collect()
}

#[cfg(test)]
pub(crate) mod samples {
    use unitsmith_model::Release;

    use crate::testing::{deployment, units};

    /// A unit for each `IMAGE:TAG`, named after the image, on this Kubernetes.
    pub(crate) fn running(kubernetes: &str, images: &[&str]) -> Release {
        let name = |image: &str| image.split(':').next().unwrap().replace('/', "-");
        let all: Vec<_> = images
            .iter()
            .map(|image| {
                (name(image), deployment(&name(image), "", &format!("example.com/{image}")))
            })
            .collect();
        let mut release = units(&Vec::from_iter(all.iter().map(|(name, yaml)| (&**name, &**yaml))));
        release.kubernetes = kubernetes.parse().ok();
        release
    }
}
