//! Where a release is published: a tag in an OCI registry, or a git branch.
//!
//! An artifact's Kustomizations name their Flux source when they are built. So a target is checked
//! against that source before anything is pushed to it.

use std::fmt;
use std::path::Path;

use unitsmith_model::{Error, FluxSettings, Result};
use unitsmith_source::{Reference, Url, remote_url};

/// Where a release is published.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// An artifact in an OCI registry, which Flux reads with an OCIRepository.
    Registry(Reference),
    /// A git branch, which Flux reads with a GitRepository.
    Branch {
        /// The repository that is pushed to.
        url: Url,
        /// The name of the branch, without `refs/heads/`.
        name: String,
    },
}

impl Target {
    /// `oci://…`, or `REPOSITORY#BRANCH`. The repository is a URL, a remote of the repository that
    /// `folder` is in, or a path from there.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        if text.starts_with("oci://") {
            return text.parse().map(Self::Registry).map_err(Error::of_usage);
        }
        let parts = text
            .rsplit_once('#')
            .filter(|(repository, name)| !repository.is_empty() && !name.is_empty());
        let (repository, name) = parts.ok_or_else(|| {
            Error::environment("a target is oci://HOST/REPOSITORY:TAG, or GIT_URL#BRANCH")
        })?;
        let on_disk = || {
            format!("file://{}", folder.join(repository).canonicalize().ok()?.display())
                .parse()
                .ok()
        };
        let url =
            remote_url(folder, repository).or_else(on_disk).map_or_else(|| repository.parse(), Ok);
        let unknown = |error: Error| match repository.contains([':', '@']) {
            true => error.of_usage(),
            false => {
                Error::environment(format!("`{repository}` is not a git remote, a folder or a URL"))
            }
        };
        Ok(Self::Branch {
            url: url.map_err(unknown)?,
            name: name.trim_start_matches("refs/heads/").into(),
        })
    }

    pub(crate) fn repository(&self) -> &Url {
        match self {
            Self::Registry(reference) => &reference.repository,
            Self::Branch { url, .. } => url,
        }
    }

    /// Fails unless the Flux source that `settings` name can read from here.
    pub fn check_fits(&self, settings: &FluxSettings) -> Result<()> {
        let kind =
            if matches!(self, Self::Registry(_)) { "OCIRepository" } else { "GitRepository" };
        let stated = settings.source_url.as_deref().map(str::parse::<Url>).transpose()?;
        let misfit = match stated {
            _ if settings.source_kind != kind => {
                format!("its kind is {}, and not {kind}", settings.source_kind)
            }
            Some(url) if !url.is_same_repository(self.repository()) => format!("its url is {url}"),
            _ => return Ok(()),
        };
        Err(Error::input(format!("{self} does not fit the overlay's `flux.source`: {misfit}"))
            .hint("an artifact is published as it was built: change the target, or the overlay"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => reference.fmt(f),
            Self::Branch { url, name } => write!(f, "{url}#{name}"),
        }
    }
}
