//! Finds a chart's archive: in a Helm repository, in a registry, or in a registry that a Helm
//! repository's index links to, as Bitnami's does.

use unitsmith_model::{ChartMetadata, Digest, Error, Result, Version};

use crate::fetcher::Fetched;
use crate::helm_index::Listed;
use crate::{Fetcher, Reference, Url};

impl Fetcher {
    /// The versions that a Helm repository has of a chart, in no order.
    pub fn chart_versions(&self, repository: &Url, name: &str) -> Result<Vec<Version>> {
        self.settings().permit(repository)?;
        if self.is_registry(repository)? {
            let tags = self.tags(&repository.join(name)?)?;
            return Ok(tags.iter().filter_map(|tag| tag.parse().ok()).collect());
        }
        let index = self.index(repository)?;
        Ok(index.versions(name)?.iter().map(|listed| listed.version.clone()).collect())
    }

    /// What a Helm repository's index says of each version of a chart. A registry has no index.
    pub fn chart_metadata(&self, repository: &Url, name: &str) -> Result<Vec<ChartMetadata>> {
        self.settings().permit(repository)?;
        if self.is_registry(repository)? {
            return Ok(Vec::new());
        }
        let index = self.index(repository)?;
        Ok(index.versions(name)?.iter().map(|listed| listed.metadata.clone()).collect())
    }

    /// A mirror on disk holds a registry's charts as a Helm repository does.
    fn is_registry(&self, repository: &Url) -> Result<bool> {
        Ok(self.settings().mirrors.apply(repository)?.scheme() == "oci")
    }

    /// The archive and, from a registry, the digest of its manifest.
    pub(crate) fn chart(&self, repository: &Url, name: &str, version: &str) -> Result<Fetched> {
        if self.is_registry(repository)? {
            let url = repository.join(name)?;
            self.settings().permit(&url)?;
            return self.pull(&url, version, None);
        }
        let index = self.index(repository)?;
        let listed = index.find(name, version)?;
        // A relative link is a file, also in the index that mirrors a registry on disk.
        match listed.link.parse::<Url>() {
            Ok(url) if url.scheme() == "oci" => {
                checked(listed, &url, self.pull_linked(&url, listed)?)
            }
            _ => self.download_linked(repository, listed),
        }
    }

    fn pull(&self, chart: &Url, version: &str, digest: Option<Digest>) -> Result<Fetched> {
        let found = self.oci_chart(&self.settings().mirrors.apply(chart)?, version, digest);
        let (archive, manifest) =
            found.map_err(|error| error.context(format!("cannot fetch {chart} at {version}")))?;
        Ok((archive.into(), Some(manifest)))
    }

    /// A link with no tag stands for the version that it is listed under.
    fn pull_linked(&self, link: &Url, listed: &Listed) -> Result<Fetched> {
        let Reference { repository: chart, tag, digest } =
            link.request().replace('+', "_").parse()?;
        let version = tag.map_or_else(|| listed.version.to_string(), |tag| tag.replace('_', "+"));
        if self.is_registry(&chart)? {
            return self.pull(&chart, &version, digest);
        }
        let (mirror, name) =
            (chart.join("..")?, chart.path().rsplit('/').next().unwrap_or_default());
        self.download_linked(&mirror, self.index(&mirror)?.find(name, &version)?)
    }

    fn download_linked(&self, repository: &Url, listed: &Listed) -> Result<Fetched> {
        let url = repository.join(&listed.link)?;
        if url.local_path().is_some() && repository.local_path().is_none() {
            return Err(Error::input(format!("{repository} points to this machine's disk: {url}")));
        }
        checked(listed, &url, (self.file(&url)?, None))
    }
}

/// For a chart in a registry, an index may list the digest of the archive or of its manifest.
fn checked(listed: &Listed, url: &Url, (archive, manifest): Fetched) -> Result<Fetched> {
    if listed
        .digest
        .is_some_and(|digest| digest != Digest::of(&archive) && Some(digest) != manifest)
    {
        let message = format!("{url} does not have the digest that its index lists");
        return Err(Error::environment(message));
    }
    Ok((archive, manifest))
}
