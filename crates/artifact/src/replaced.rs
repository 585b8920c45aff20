//! The release that a publication replaces: what the tag or the branch holds, or else the
//! overlay's newest earlier release in the repository.
//!
//! A registry does not say when a tag was set, and our manifests have a fixed time. So "earlier"
//! goes by the version in the tags, and failing that by the `from` that each release records.

use std::collections::BTreeMap;

use unitsmith_model::{Digest, Error, Fault, Obstacle, Result, Version, VersionRange};
use unitsmith_source::{Fetcher, Reference, Registry};

use crate::folder::TOP_LEVEL;
use crate::oci::{CONTENT, files};
use crate::{Artifact, Target};

/// A release of the overlay, as it is published.
#[derive(Debug, Clone)]
pub struct PublishedRelease {
    /// The files that were read from there.
    pub artifact: Artifact,
    /// Where it is, for messages.
    pub place: String,
    /// The tag that it was read by. A branch has none.
    pub tag: Option<String>,
}

/// A target at one moment.
#[derive(Debug, Clone, Default)]
pub struct TargetState {
    /// The digest or the commit that it points to, whatever that holds.
    pub id: Option<String>,
    /// None also if it holds anything but this overlay, which a publication refuses.
    pub held: Option<PublishedRelease>,
}

impl Target {
    /// Read where a publication writes, so past any mirror.
    pub fn standing(&self, fetcher: &Fetcher, overlay: &str) -> Result<TargetState> {
        match self {
            Self::Registry(reference) => {
                let found = read(&fetcher.registry_to_push(reference)?, reference, overlay)?;
                let Some((digest, held)) = found else { return Ok(TargetState::default()) };
                Ok(TargetState { id: Some(digest.to_string()), held })
            }
            Self::Branch { url, name } => {
                let branch = fetcher.branch(url, name)?;
                let artifact =
                    of_overlay(Artifact::from_files(branch.files(&TOP_LEVEL)?), overlay)?;
                let held =
                    |artifact| PublishedRelease { artifact, place: self.to_string(), tag: None };
                Ok(TargetState { id: branch.tip(), held: artifact.map(held) })
            }
        }
    }

    /// The newest release of `overlay` that comes before this tag. Fails with
    /// [`Obstacle::UnknownPredecessor`] if several could be that.
    pub fn earlier(&self, fetcher: &Fetcher, overlay: &str) -> Result<Option<PublishedRelease>> {
        let Self::Registry(reference @ Reference { tag: Some(own), .. }) = self else {
            return Ok(None);
        };
        let registry = fetcher.registry_to_push(reference)?;
        let mut tags = registry.tags_if_any()?.unwrap_or_default();
        // cosign's signatures and attestations are named after a digest.
        tags.retain(|tag| tag != own && !tag.starts_with("sha256-"));
        let read = |tag: &str| read(&registry, &with_tag(reference, tag), overlay);
        let numbered = |tag: &str| numbered(tag, &tags, own);

        let (mut lower, mut higher, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let (name, own) = (own, numbered(own));
        for tag in &tags {
            match (&own, numbered(tag)) {
                (Some((series, own)), Some((same, version))) if *series == same => {
                    if version <= *own { &mut lower } else { &mut higher }.push((version, tag));
                }
                _ => others.push(tag),
            }
        }
        sort_newest_first(&mut lower);
        for (_, tag) in lower {
            if let Some((_, Some(held))) = read(tag)? {
                return Ok(Some(held));
            }
        }

        let mut releases = BTreeMap::<Digest, Vec<PublishedRelease>>::new();
        for tag in others {
            if let Some((digest, Some(held))) = read(tag)? {
                releases.entry(digest).or_default().push(held);
            }
        }
        // The tags may not be versions at all, so this is no proof that no cluster runs one of them.
        for (_, tag) in higher.iter().filter(|_| releases.is_empty()) {
            if let Some((_, Some(_))) = read(tag)? {
                let message = format!(
                    "no release of `{overlay}` comes before `{name}`, but `{tag}` comes after it"
                );
                return Err(Error::input(message).obstacle(Obstacle::UnknownPredecessor));
            }
        }
        last_of(releases.into_values().collect(), overlay, &numbered)
    }

    /// The release that a cluster would start at, if it follows the tags in `range`, or else this
    /// target.
    pub fn current(
        &self,
        fetcher: &Fetcher,
        overlay: &str,
        range: Option<&VersionRange>,
    ) -> Result<Option<PublishedRelease>> {
        let Self::Registry(reference) = self else {
            return Ok(self.standing(fetcher, overlay)?.held);
        };
        let (registry, mut reference) = (fetcher.registry_to_look(reference)?, reference.clone());
        if let Some(range) = range.filter(|_| reference.digest.is_none()) {
            let tags = registry.tags_if_any()?.unwrap_or_default();
            let fitting = |tag: &String| {
                let version: Version = tag.parse().ok()?;
                (version.is_semver_to_flux() && range.matches(&version))
                    .then(|| (version, tag.clone()))
            };
            let mut fitting: Vec<_> = tags.iter().filter_map(fitting).collect();
            sort_newest_first(&mut fitting);
            let Some((_, tag)) = fitting.first() else { return Ok(None) };
            reference = with_tag(&reference, tag);
        }
        Ok(read(&registry, &reference, overlay)?.and_then(|(_, held)| held))
    }
}

fn with_tag(reference: &Reference, tag: &str) -> Reference {
    let mut tagged = reference.clone();
    (tagged.tag, tagged.digest) = (Some(tag.into()), None);
    tagged
}

fn sort_newest_first<T>(versions: &mut [(Version, T)]) {
    versions.sort_by(|(one, _), (other, _)| {
        other.partial_cmp(one).unwrap_or(std::cmp::Ordering::Equal)
    });
}

/// The series and the version of a tag such as `v1.2.0` or `release-12`.
fn numbered(tag: &str, tags: &[String], own: &str) -> Option<(String, Version)> {
    let is_hex = |tag: &str| tag.len() >= 7 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_commit = |other: &str| {
        other.len() == tag.len() && is_hex(other) && !other.bytes().all(|b| b.is_ascii_digit())
    };
    // One commit id in thirty is all digits, and is known by the company that it keeps.
    if is_hex(tag) && tags.iter().map(String::as_str).chain([own]).any(is_commit) {
        return None;
    }
    let (series, version) = tag.split_at(tag.find(|letter: char| letter.is_ascii_digit())?);
    let version = version.parse().ok().filter(Version::is_ordered)?;
    Some((series.trim_end_matches(['v', 'V']).into(), version))
}

/// The one release, given by all its tags, that no other was built from.
fn last_of(
    releases: Vec<Vec<PublishedRelease>>,
    overlay: &str,
    numbered: &dyn Fn(&str) -> Option<(String, Version)>,
) -> Result<Option<PublishedRelease>> {
    let from = |tags: &Vec<PublishedRelease>| Ok(tags[0].artifact.manifest()?.from);
    let froms = releases.iter().map(from).collect::<Result<Vec<_>>>()?;
    let is_superseded = |at: usize, held: &PublishedRelease| {
        let name = held.tag.as_ref().map(|tag| format!("{overlay}@{tag}"));
        froms.iter().enumerate().any(|(other, from)| other != at && *from == name)
    };
    let last = releases.iter().enumerate();
    let last = last.filter(|(at, tags)| !tags.iter().any(|held| is_superseded(*at, held)));
    let last: Vec<_> = last.map(|(_, tags)| tags).collect();
    if releases.is_empty() || last.len() == 1 {
        return Ok(last.first().map(|tags| tags[0].clone()));
    }
    let version = |tags: &&Vec<PublishedRelease>| {
        tags.iter().find_map(|held| {
            numbered(held.tag.as_ref()?).map(|(series, version)| (version, (series, held.clone())))
        })
    };
    let mut versions = last.iter().map(version).collect::<Option<Vec<_>>>().unwrap_or_default();
    sort_newest_first(&mut versions);
    if let Some((_, (series, newest))) = versions.first()
        && versions.iter().all(|(_, (other, _))| other == series)
    {
        return Ok(Some(newest.clone()));
    }
    let mut names: Vec<_> = last.iter().filter_map(|tags| tags[0].tag.as_deref()).collect();
    names.sort_unstable();
    names.truncate(5);
    let message = format!(
        "the tags do not tell which release of `{overlay}` is the newest, among: {}",
        names.join(", ")
    );
    Err(Error::input(message).obstacle(Obstacle::UnknownPredecessor))
}

fn read(
    registry: &Registry,
    reference: &Reference,
    overlay: &str,
) -> Result<Option<(Digest, Option<PublishedRelease>)>> {
    let Some(manifest) = registry.manifest(reference)? else { return Ok(None) };
    // The repository may hold images too, whose layers are large.
    let artifact = match manifest.layer(|media_type| media_type == CONTENT) {
        Some(_) => of_overlay(files(registry, &manifest).and_then(Artifact::from_files), overlay)?,
        None => None,
    };
    let held = |artifact| PublishedRelease {
        artifact,
        place: reference.to_string(),
        tag: reference.tag.clone(),
    };
    Ok(Some((manifest.digest(), artifact.map(held))))
}

/// None if it is something else. Fails if that cannot be told.
fn of_overlay(artifact: Result<Artifact>, overlay: &str) -> Result<Option<Artifact>> {
    let named = |artifact: Artifact| Ok((artifact.manifest()?.overlay, artifact));
    match artifact.and_then(named) {
        Ok((name, artifact)) => Ok((name == overlay).then_some(artifact)),
        Err(error) if error.finding().fault == Fault::Environment => Err(error),
        Err(error) if error.finding().obstacle == Some(Obstacle::NewerFormat) => Err(error),
        Err(_) => Ok(None),
    }
}
