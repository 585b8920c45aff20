//! The `index.yaml` of a Helm repository.
//!
//! It lists each chart's versions, with the link to the archive and its digest. An entry without a
//! readable version or a link is passed over, so that it does not spoil the rest.

use std::collections::BTreeMap;

use unitsmith_model::{ChartMetadata, Digest, Error, Result, Version, VersionRange};
use unitsmith_yaml::{Node, Origin};

use crate::Url;

pub(crate) struct Index {
    url: Url,
    charts: BTreeMap<String, Vec<Listed>>,
}

pub(crate) struct Listed {
    pub(crate) version: Version,
    /// Absolute, or relative to the repository.
    pub(crate) link: String,
    pub(crate) digest: Option<Digest>,
    pub(crate) metadata: ChartMetadata,
}

impl Index {
    pub(crate) fn parse(repository: &Url, bytes: &[u8]) -> Result<Self> {
        let documents = unitsmith_yaml::parse(bytes, &Origin::upstream("index.yaml")).ok();
        let entries = documents.as_ref().and_then(|documents| documents.first()?.get("entries"));
        let entries = entries.ok_or_else(|| {
            Error::input(format!(
                "{repository} is not a Helm repository: its index.yaml lists no charts"
            ))
        })?;
        let listed = |entry: &Node| {
            Some(Listed {
                version: entry.get("version")?.text()?.parse().ok()?,
                link: entry.items_at(&["urls"]).first()?.text()?.into(),
                digest: entry
                    .str_at(&["digest"])
                    .and_then(|hex| format!("sha256:{hex}").parse().ok()),
                metadata: metadata(entry),
            })
        };
        let charts = entries.entries().map(|(name, versions)| {
            (name.to_string(), versions.items().iter().filter_map(listed).collect())
        });
        Ok(Self { url: repository.clone(), charts: charts.collect() })
    }

    pub(crate) fn versions(&self, name: &str) -> Result<&[Listed]> {
        self.charts.get(name).map(Vec::as_slice).ok_or_else(|| {
            Error::input(format!("{} has no chart `{name}`", self.url))
                .suggest(name, self.charts.keys().map(String::as_str))
        })
    }

    pub(crate) fn find(&self, name: &str, wanted: &str) -> Result<&Listed> {
        let versions = self.versions(name)?;
        choose(versions, |listed| &listed.version, wanted).ok_or_else(|| {
            Error::input(format!("{} has no version `{wanted}` of the chart `{name}`", self.url))
                .suggest(wanted, versions.iter().map(|listed| listed.version.as_str()))
        })
    }
}

fn metadata(entry: &Node) -> ChartMetadata {
    let text = |node: Option<&Node>| node.and_then(Node::text).unwrap_or_default().to_string();
    let annotation = |key: &str| Some((key.into(), entry.str_at(&["annotations", key])?.into()));
    ChartMetadata {
        name: text(entry.get("name")),
        version: text(entry.get("version")),
        kube_version: text(entry.get("kubeVersion")),
        link: text(entry.items_at(&["sources"]).first()),
        annotations: ChartMetadata::ANNOTATIONS.into_iter().filter_map(annotation).collect(),
    }
}

/// The item with exactly this version; else, as helm does, the newest that `wanted` admits as a range.
pub(crate) fn choose<'a, T>(
    items: &'a [T],
    version: fn(&T) -> &Version,
    wanted: &str,
) -> Option<&'a T> {
    let newest = || {
        let range: VersionRange = wanted.parse().ok()?;
        let fits = |version: &Version| {
            range.matches(version) && (range.names_prerelease() || !version.is_prerelease())
        };
        let fitting = items.iter().filter(|item| fits(version(item)));
        fitting.reduce(|best, next| if version(next) > version(best) { next } else { best })
    };
    items.iter().find(|item| version(item).as_str() == wanted).or_else(newest)
}
