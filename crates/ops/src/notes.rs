//! Reads the notes of the releases that an upgrade crosses, for the review to show.
//!
//! They depend on both sides and give no object, so they are never locked. They come from the
//! index of a Helm repository, from a folder of notes on a repository's default branch, or from the
//! changelog at the new tag. What cannot be read leaves a link, and never fails a review.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use unitsmith_model::kube::is_flux_toolkit;
use unitsmith_model::{
    ChartMetadata, Crossed, Digest, Fs, Release, ReleaseNote, Result, SourceKind, Unit, UnitSource,
    Version,
};
use unitsmith_source::{Checkout, GitRequest, Sources, Url};
use unitsmith_upstream::{
    Installed, breaking_by_release, breaking_in_changes, breaking_in_notes, installed,
};
use unitsmith_yaml::Node;

/// Where repositories keep one file for each release.
const FOLDERS: [&str; 3] = ["CHANGELOG", "releasenotes", "release-notes"];
/// Where they keep all releases in one.
const FILES: [&str; 3] = ["CHANGELOG.md", "CHANGES.md", "RELEASE_NOTES.md"];

/// A repository between two of its releases.
struct ReleaseRange<'a> {
    repository: String,
    versions: [Version; 2],
    /// The folder of notes, if the rules name it.
    folder: Option<&'a str>,
    /// The unit's own source in it, which the cache has already.
    source: Option<&'a UnitSource>,
}

/// Tells each unit of `after` which releases it has crossed since `before`.
pub(crate) fn attach(sources: &Sources, before: &Release, after: &mut Release) {
    let sources = sources.aside();
    let [olds, news] = [before, &*after].map(installed);
    let [old_flux, new_flux] = [before, &*after].map(flux_objects);
    let old_units: HashMap<_, _> = before.units.iter().map(|unit| (&unit.name, unit)).collect();
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    for (at, new) in after.units.iter().enumerate() {
        let Some(old) = old_units.get(&new.name) else { continue };
        let own = [origins(old, &old_flux), origins(new, &new_flux)];
        let mut crossed = Vec::from_iter(of_chart(&sources, [old, new], &own[1]));
        let ranges = release_ranges(new, &own, [&olds, &news]).into_iter();
        // The kubeadm providers are released with the core, whose unit comes first.
        let is_new = |range: &ReleaseRange| {
            seen.insert((
                range.repository.clone(),
                range.versions.each_ref().map(Version::to_string),
            ))
        };
        crossed.extend(ranges.filter(is_new).filter_map(|range| of_repository(&sources, &range)));
        found.push((at, crossed));
    }
    found.into_iter().for_each(|(at, crossed)| after.units[at].published.crossed = crossed);
}

/// Flux's objects, by their kind, namespace and name.
type FluxObjects<'a> = HashMap<[&'a str; 3], &'a Node>;

fn flux_objects(release: &Release) -> FluxObjects<'_> {
    let all = release.objects().map(|(_, object)| (object.id(), object.node()));
    let own = all.filter(|(id, _)| is_flux_toolkit(&id.group));
    own.map(|(id, node)| ([&*id.kind, &id.namespace, &id.name], node)).collect()
}

/// The unit's sources. In a Flux repository, the one that its `sourceRef` names is among them.
fn origins(unit: &Unit, flux: &FluxObjects) -> Vec<UnitSource> {
    let named = || {
        let id = &unit.parent.as_ref()?.object;
        let spec = flux.get(&[&*id.kind, &id.namespace, &id.name])?.get("spec")?;
        let holder = spec.at(&["chart", "spec"]).unwrap_or(spec);
        let field = |key| holder.str_at(&["sourceRef", key]);
        let source = flux.get(&[
            field("kind")?,
            field("namespace").unwrap_or(&id.namespace),
            field("name")?,
        ])?;
        let kind =
            if field("kind")? == "GitRepository" { SourceKind::Git } else { SourceKind::Chart };
        let url: Url = source.str_at(&["spec", "url"])?.parse().ok()?;
        let mut own = UnitSource::new(kind, url.to_string(), Digest::of(""));
        own.reference = source.str_at(&["spec", "ref", "tag"]).map(String::from);
        own.path = holder.str_at(&["chart"]).map(String::from);
        Some(own)
    };
    unit.sources.iter().cloned().chain(named()).collect()
}

/// The two versions, if they are an upgrade.
fn if_upgrade(was: &Version, now: &Version) -> Option<[Version; 2]> {
    (was < now).then(|| [was.clone(), now.clone()])
}

/// An upgrade between `versions` passes or reaches `version`.
fn crosses([was, now]: &[Version; 2], version: &Version) -> bool {
    was < version && version <= now && (!version.is_prerelease() || version == now)
}

/// The repository and the tag of a git source, or of a release's asset.
fn tag_of(source: &UnitSource) -> Option<(&str, Version)> {
    let (repository, tag) = match source.kind {
        SourceKind::Git => (source.url.as_str(), source.reference.as_deref()?),
        _ => {
            let (repository, rest) = source.url.split_once("/releases/download/")?;
            (repository, rest.split('/').next()?)
        }
    };
    Some((repository.trim_end_matches('/').trim_end_matches(".git"), tag.parse().ok()?))
}

/// The repositories in which the unit moves to a later release, by its components and its sources.
fn release_ranges<'a>(
    new: &'a Unit,
    [was, now]: &'a [Vec<UnitSource>; 2],
    [olds, news]: [&'a [Installed]; 2],
) -> Vec<ReleaseRange<'a>> {
    let mut found = Vec::new();
    for own in news.iter().filter(|component| component.unit == new.name) {
        let was = olds.iter().find(|was| was.identity() == own.identity());
        let versions = was.and_then(|was| if_upgrade(&was.version, &own.version));
        if let Some((repository, versions)) = own.component.repository.clone().zip(versions) {
            found.push(ReleaseRange {
                repository,
                versions,
                folder: own.component.notes.as_deref(),
                source: None,
            });
        }
    }
    for source in now {
        let Some((repository, now)) = tag_of(source) else { continue };
        let was = was.iter().filter_map(tag_of).find(|(url, _)| *url == repository);
        let Some(versions) = was.and_then(|(_, was)| if_upgrade(&was, &now)) else { continue };
        let source = Some(source).filter(|source| source.kind == SourceKind::Git);
        let folder = new.rules.str_at(&["notes"]);
        match found.iter_mut().find(|known| known.repository == repository) {
            Some(known) => known.source = source,
            None => {
                found.push(ReleaseRange { repository: repository.into(), versions, folder, source })
            }
        }
    }
    found
}

/// The releases of a git repository that lie in `range`, with what their notes call breaking.
fn of_repository(sources: &Sources, range: &ReleaseRange) -> Option<Crossed> {
    let ReleaseRange { repository, versions, .. } = range;
    let url: Url = range.source.map_or(repository, |source| &source.url).parse().ok()?;
    let at_tag = range.source.and_then(|source| {
        let path = source.path.clone().unwrap_or_default();
        sources.checkout(GitRequest::new(url.clone(), source.reference.clone(), path)).ok()
    });
    let has = |name: &&str| {
        at_tag.as_ref().is_some_and(|tree| tree.list(&Path::new("/").join(name)).is_ok())
    };
    let folder = range.folder.or_else(|| FOLDERS.into_iter().find(has));
    let changelog = FILES.iter().find_map(|name| text(at_tag.as_ref()?, name));
    let (notes, unread) = match folder.map(|folder| in_folder(sources, &url, folder, versions)) {
        Some(Ok(notes)) => (notes, None),
        Some(Err(error)) => (Vec::new(), Some(error.into_finding().message)),
        None => (changelog.as_deref().map(breaking_by_release).unwrap_or_default(), None),
    };
    let has_pages = link(repository, &versions[1]).is_some();
    let tags = has_pages.then(|| sources.permit(&url).and_then(|()| sources.fetcher().tags(&url)));
    let tags = tags.and_then(Result::ok).unwrap_or_default();
    let tags = tags.iter().filter(|tag| tag.contains('.')).filter_map(|tag| tag.parse().ok());
    // A link needs the tag's own spelling, so that comes first.
    let all = tags.chain([versions[1].clone()]).map(|tag| (tag, Vec::new())).chain(notes);
    let releases = in_order(all, versions, |version| link(repository, version));
    Some(Crossed { upstream: repository.clone(), releases, unread })
}

/// Projects merge a release's notes into their default branch, after they have made the tag.
fn in_folder(
    sources: &Sources,
    url: &Url,
    folder: &str,
    versions: &[Version; 2],
) -> Result<Vec<(Version, Vec<String>)>> {
    let mut request = GitRequest::new(url.clone(), None, folder);
    request.submodules = false;
    let tree = sources.checkout(request)?;
    let names = tree.list(&Path::new("/").join(folder)).unwrap_or_default();
    let read = |name: &String| {
        let version = name
            .strip_suffix(".md")?
            .parse()
            .ok()
            .filter(|candidate| crosses(versions, candidate))?;
        Some((version, breaking_in_notes(&text(&tree, &format!("{folder}/{name}"))?)))
    };
    Ok(names.iter().filter_map(read).collect())
}

fn text(tree: &Checkout, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&tree.read(&Path::new("/").join(path)).ok()?).into_owned())
}

/// The page of a release, on the forges whose addresses are known.
fn link(repository: &str, tag: &Version) -> Option<String> {
    let host = repository.strip_prefix("https://")?.split('/').next()?;
    match host {
        "github.com" | "codeberg.org" => Some(format!("{repository}/releases/tag/{tag}")),
        _ if host.starts_with("gitlab.") => Some(format!("{repository}/-/releases/{tag}")),
        _ => None,
    }
}

/// The versions of a chart that an upgrade crosses. Their notes are in Artifact Hub's annotation
/// `artifacthub.io/changes`, which a Helm repository's index repeats for each version.
fn of_chart(sources: &Sources, [old, new]: [&Unit; 2], origins: &[UnitSource]) -> Option<Crossed> {
    let [was, now] = [&old.chart.as_ref()?.metadata, &new.chart.as_ref()?.metadata];
    let versions = if_upgrade(&was.version.parse().ok()?, &now.version.parse().ok()?)
        .filter(|_| was.name == now.name)?;
    let is_own = |source: &&UnitSource| {
        source.kind == SourceKind::Chart && source.path.as_ref() == Some(&now.name)
    };
    let listed = origins
        .iter()
        .find(is_own)
        .map(|source| sources.fetcher().chart_metadata(&source.url.parse()?, &now.name));
    let (listed, unread) = match listed.transpose() {
        Ok(listed) => (listed.unwrap_or_default(), None),
        // Only a chart that keeps such notes can have missed any.
        Err(error) => {
            let keeps_notes = now.annotations.contains_key(ChartMetadata::CHANGES);
            (Vec::new(), keeps_notes.then(|| error.into_finding().message))
        }
    };
    let notes = listed.iter().chain([now]).filter_map(|chart| {
        let changes = chart.annotations.get(ChartMetadata::CHANGES);
        Some((
            chart.version.parse().ok()?,
            changes.map(|text| breaking_in_changes(text)).unwrap_or_default(),
        ))
    });
    let home =
        Some(&now.link).filter(|link| link.starts_with("https://") && !link.contains([' ', '@']));
    let releases = in_order(notes, &versions, |_| home.cloned());
    Some(Crossed { upstream: format!("the chart {}", now.name), releases, unread })
}

/// One entry for each release that is crossed, the oldest first.
fn in_order(
    notes: impl Iterator<Item = (Version, Vec<String>)>,
    versions: &[Version; 2],
    link: impl Fn(&Version) -> Option<String>,
) -> Vec<ReleaseNote> {
    let mut notes: Vec<_> = notes.filter(|(version, _)| crosses(versions, version)).collect();
    notes.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("numbered versions have an order"));
    let release = |same: &[(Version, Vec<String>)]| ReleaseNote {
        version: same[0].0.clone(),
        link: link(&same[0].0),
        breaking: same
            .iter()
            .map(|(_, breaking)| breaking)
            .max_by_key(|breaking| breaking.len())
            .cloned()
            .unwrap_or_default(),
    };
    notes.chunk_by(|a, b| a.0 == b.0).map(release).collect()
}
