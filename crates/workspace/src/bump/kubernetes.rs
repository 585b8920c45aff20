//! The versions of Kubernetes that an overlay can move to.
//!
//! They are the tags of its distribution. Where those cannot be listed, as in an air gap or for a
//! cloud's own Kubernetes, a minor's first release stands for it.

use unitsmith_model::{Error, Result, Version};
use unitsmith_upstream::KUBERNETES;

use super::Bumper;
use crate::Track;

/// What a distribution appends to its first release of a version, and its repository.
const DISTRIBUTIONS: [(&str, &str); 3] = [
    ("+rke2r1", "https://github.com/rancher/rke2"),
    ("+k3s1", "https://github.com/k3s-io/k3s"),
    ("", "https://github.com/kubernetes/kubernetes"),
];

/// How many minors ahead are considered where no tags say which exist.
const MINORS_AHEAD: u64 = 20;

fn distribution(version: &Version) -> (&'static str, &'static str) {
    let is_own = |(first, _): &(&str, _)| version.as_str().contains(first.trim_end_matches('1'));
    DISTRIBUTIONS.into_iter().find(is_own).expect("the last has no suffix")
}

impl Bumper<'_> {
    /// `name` means the overlay's Kubernetes, and no unit.
    pub(super) fn is_kubernetes(&self, name: &str) -> bool {
        name == KUBERNETES && !self.workspace.has_unit(name)
    }

    pub(super) fn current_kubernetes(&self) -> Result<Version> {
        let overlay = self.overlay.ok_or_else(|| {
            Error::environment("`kubernetes` is the version of one overlay, and none is named")
        })?;
        self.plans[0].kubernetes.clone().ok_or_else(|| {
            Error::input(format!("the overlay `{overlay}` does not state its `kubernetes`"))
        })
    }

    /// The releases of the overlay's distribution, oldest first; none if they cannot be listed.
    pub(super) fn listed_kubernetes(&self) -> Result<Vec<Version>> {
        let (_, repository) = distribution(&self.current_kubernetes()?);
        let allowed = self.workspace.allowed_sources();
        if allowed.is_some_and(|all| !all.iter().any(|prefix| repository.starts_with(prefix))) {
            return Ok(Vec::new());
        }
        let mut tags = (self.list)(&Track::Git(repository.into())).unwrap_or_default();
        tags.retain(|tag| tag.is_ordered() && !tag.is_prerelease());
        tags.sort_by(|a, b| a.partial_cmp(b).expect("numbered versions have an order"));
        Ok(tags)
    }

    /// The releases that a plan may pass, oldest first.
    pub(super) fn available_kubernetes(&self) -> Result<Vec<Version>> {
        let (current, listed) = (self.current_kubernetes()?, self.listed_kubernetes()?);
        if !listed.is_empty() {
            return Ok(listed);
        }
        let minors = (1..=MINORS_AHEAD).map(|ahead| current.minor().saturating_add(ahead));
        minors.map(|minor| first_release(&current, (current.major(), minor))).collect()
    }

    /// The version that a request means. A whole one is taken as it is: no list has every cloud's.
    pub(super) fn target_kubernetes(&self, wanted: Option<&Version>) -> Result<Version> {
        let current = self.current_kubernetes()?;
        let Some(wanted) = wanted else {
            let newest = self.listed_kubernetes()?.pop().ok_or_else(|| {
                Error::input("the versions of Kubernetes cannot be listed")
                    .hint("name one, as in `kubernetes@v1.33`")
            })?;
            return Ok(if newest > current { newest } else { current });
        };
        if !wanted.is_ordered() {
            return Err(Error::environment("`kubernetes` must be a version such as v1.29.8"));
        } else if !wanted.stands_for(wanted) {
            return self.in_own_distribution(wanted, &current);
        }
        match self.listed_kubernetes()?.into_iter().rfind(|tag| wanted.stands_for(tag)) {
            Some(newest) if newest > current || !wanted.stands_for(&current) => Ok(newest),
            _ if wanted.stands_for(&current) => Ok(current),
            _ => first_release(&current, wanted.series()),
        }
    }

    /// A whole version without a suffix means the overlay's distribution, at its newest build.
    fn in_own_distribution(&self, wanted: &Version, current: &Version) -> Result<Version> {
        let (first, _) = distribution(current);
        if first.is_empty() || wanted.as_str().contains('+') {
            return Ok(wanted.clone());
        }
        let listed = self.listed_kubernetes()?;
        match listed
            .iter()
            .chain([current])
            .filter(|tag| tag.plain() == *wanted)
            .reduce(|best, tag| if tag > best { tag } else { best })
        {
            Some(build) => Ok(build.clone()),
            None if listed.is_empty() => format!("{wanted}{first}").parse(),
            None => Err(Error::input(format!(
                "the overlay's distribution has no release of Kubernetes {wanted}"
            ))),
        }
    }
}

/// Of `offered`, the newest of each minor that is of the same distribution as `current`.
pub(super) fn newest_offered<'v>(
    current: &Version,
    offered: impl Iterator<Item = &'v Version>,
) -> Vec<Version> {
    let mut own: Vec<_> =
        offered.filter(|own| distribution(own) == distribution(current)).cloned().collect();
    own.retain(Version::is_ordered);
    own.sort_by(|a, b| b.partial_cmp(a).expect("numbered versions have an order"));
    own.dedup_by_key(|version| version.series());
    own
}

fn first_release(current: &Version, (major, minor): (u64, u64)) -> Result<Version> {
    let start = if current.as_str().starts_with('v') { "v" } else { "" };
    format!("{start}{major}.{minor}.0{}", distribution(current).0).parse()
}
