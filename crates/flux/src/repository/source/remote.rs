//! GitRepositories and OCIRepositories that have to be fetched.
//!
//! A `ref` is resolved as source-controller resolves it, with its defaults: `master` for git and
//! `latest` for OCI. A range takes the newest tag that the server has now, so its result can change
//! without a commit.

use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use unitsmith_model::{Error, Result, Version, VersionRange};
use unitsmith_source::{GitRequest, Reference, Sources, Url};
use unitsmith_yaml::{Node, Origin};

use super::compose::ComposedArtifact;
use super::{Provenance, Tree};
use crate::spec::{is_set, text};

/// Of the fields of `ref` that are set, the first here counts.
pub(super) fn git(sources: &Sources, url: Url, spec: &Node) -> Result<Tree> {
    let field = |key| Some(text(spec, &["ref", key])).filter(|value| !value.is_empty());
    let short =
        |name: &str| name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/").into();
    let reference = match (field("commit").or(field("name")), field("semver")) {
        (Some(name), _) => short(name),
        (None, Some(range)) => newest(sources, &url, range, "")?,
        (None, None) => field("tag").or(field("branch")).unwrap_or("master").into(),
    };
    let mut request = GitRequest::new(url.clone(), Some(reference.clone()), "");
    request.submodules = is_set(spec, &["recurseSubmodules"]);
    let checkout = Arc::new(sources.checkout(request)?);
    let from = Provenance::Git { url, reference: reference.clone(), checkout: checkout.clone() };
    Ok(Tree::new(checkout, "/".into(), spec, from).at_version(&reference))
}

pub(super) fn oci(sources: &Sources, url: Url, spec: &Node) -> Result<Tree> {
    let field = |key| text(spec, &["ref", key]);
    let tag = match (field("semver"), field("tag")) {
        (range, _) if !range.is_empty() && field("digest").is_empty() => {
            newest(sources, &url, range, field("semverFilter"))?
        }
        (_, "") => "latest".into(),
        (_, tag) => tag.into(),
    };
    let mut reference: Reference = format!("{url}:{}", tag.replace('+', "_")).parse()?;
    reference.digest =
        Some(field("digest")).filter(|digest| !digest.is_empty()).map(str::parse).transpose()?;
    let registry = sources.fetcher().registry(&reference)?;
    let manifest = registry.manifest(&reference)?;
    let manifest = manifest.ok_or_else(|| Error::input(format!("there is no {reference}")))?;
    let wanted = text(spec, &["layerSelector", "mediaType"]);
    let layer = manifest.layer(|media_type| wanted.is_empty() || media_type == wanted);
    let layer =
        layer.ok_or_else(|| Error::input(format!("{reference} has no layer `{wanted}`")))?;
    let mut files = ComposedArtifact::default();
    let origin = |path: &str| Origin::upstream(format!("{reference}//{path}"));
    files.extract(&registry.blob(&layer)?, Path::new(""), origin)?;
    Ok(Tree::new(files.into_fs(), "/".into(), spec, Provenance::Oci).at_version(&tag))
}

fn newest(sources: &Sources, url: &Url, range: &str, filter: &str) -> Result<String> {
    let wanted: VersionRange = range.parse()?;
    let filter =
        Regex::new(filter).map_err(|_| Error::input("`semverFilter` is no regular expression"))?;
    let tags = sources.fetcher().tags(url)?;
    let versions =
        tags.iter().filter(|tag| filter.is_match(tag)).filter_map(|tag| tag.parse().ok());
    let best = best(versions, &wanted).map(|version| version.as_str().into());
    best.ok_or_else(|| Error::input(format!("{url} has no tag in the range `{range}`")))
}

/// A range takes a pre-release only if it names one.
pub(in crate::repository) fn best(
    all: impl Iterator<Item = Version>,
    range: &VersionRange,
) -> Option<Version> {
    all.filter(Version::is_semver_to_flux)
        .filter(|version| {
            range.matches(version) && (range.names_prerelease() || !version.is_prerelease())
        })
        .reduce(|best, next| if next > best { next } else { best })
}
