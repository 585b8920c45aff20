//! Helm charts in a registry. A tag cannot hold `+`, so Helm writes `_` for it.

use unitsmith_model::{Digest, Error, Result, Version};

use super::{Reference, Registry};
use crate::helm_index::choose;
use crate::{Fetcher, Url};

impl Fetcher {
    fn source_registry(&self, route: &Url) -> Result<Registry> {
        let host = route.host().split(':').next().unwrap_or_default();
        let plain = self.settings().plain_http && matches!(host, "localhost" | "127.0.0.1");
        Registry::new(self, route, plain, "pull")
    }

    /// `route` is a repository's address after mirrors.
    pub(crate) fn oci_tags(&self, route: &Url) -> Result<Vec<String>> {
        Ok(self.source_registry(route)?.tags()?.iter().map(|tag| tag.replace('_', "+")).collect())
    }

    /// The archive, and the digest of its manifest. `route` is the chart's address after mirrors.
    /// A `digest` outranks the version.
    pub(crate) fn oci_chart(
        &self,
        route: &Url,
        wanted: &str,
        digest: Option<Digest>,
    ) -> Result<(Vec<u8>, Digest)> {
        let registry = self.source_registry(route)?;
        let manifest = |version: &str| {
            let reference = format!("{route}:{}", version.replace('+', "_")).parse::<Reference>();
            reference
                .map_or(Ok(None), |reference| registry.manifest(&Reference { digest, ..reference }))
        };
        let newest = || -> Result<_> {
            let tags = self.oci_tags(route)?;
            let versions: Vec<Version> = tags.iter().filter_map(|tag| tag.parse().ok()).collect();
            choose(&versions, |version| version, wanted)
                .map_or(Ok(None), |version| manifest(version.as_str()))
        };
        let found = manifest(wanted)?.map_or_else(newest, |exact| Ok(Some(exact)))?;
        let found = found.ok_or_else(|| Error::input("there is no such version"))?;
        let layer = found
            .layer(|kind| kind.contains("helm.chart.content") || kind == "application/tar+gzip");
        let layer = layer.ok_or_else(|| Error::input("it is not a Helm chart"))?;
        Ok((registry.blob(&layer)?, found.digest()))
    }
}
