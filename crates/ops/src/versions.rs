//! What versions the upstreams of a workspace's units have.
//!
//! A unit's track names where its versions are listed: the index of a Helm repository, or the tags
//! of a git or OCI repository. The `workspace` crate chooses among versions, and this module
//! fetches the lists for it.

use rayon::prelude::*;
use unitsmith_model::{ChartMetadata, Error, Result, Version};
use unitsmith_workspace::{Bumper, Track};

use crate::Project;

/// Which versions are looked at, and which may replace them.
#[derive(Debug, Clone, Default)]
pub struct VersionScope {
    /// This overlay's versions, and not those in each `unit.yaml`.
    pub overlay: Option<String>,
    /// Pre-releases count as candidates too.
    pub prereleases: bool,
    /// The requests are taken as they are spelt. No upstream is asked, and no other unit moves.
    pub is_exact: bool,
}

/// A unit's version, and the newer ones that its upstream has.
#[derive(Debug, Clone)]
pub struct AvailableVersions {
    /// The unit's name.
    pub unit: String,
    /// The version that it has in the scope that was asked about.
    pub current: Version,
    /// The newest of the current minor, if that is newer.
    pub patch: Option<Version>,
    /// The newest of all, if that is newer.
    pub latest: Option<Version>,
}

impl Project {
    /// Of each of `units`, or of every tracked unit if there are none. An upstream that does not
    /// answer stops only its own unit.
    pub fn outdated(
        &self,
        units: &[String],
        scope: &VersionScope,
    ) -> Result<Vec<Result<AvailableVersions>>> {
        let list = |track: &Track| self.versions(track);
        let bumper =
            Bumper::new(&self.workspace, scope.overlay.as_deref(), scope.prereleases, &list)?;
        let units = match units {
            [] => bumper.tracked(),
            named => named.iter().map(String::as_str).collect(),
        };
        let newer = |unit: &str| {
            let current = bumper.current(unit)?;
            let mut newer = bumper.available(unit)?;
            newer.retain(|version| *version > current);
            let minor = |version: &Version| (version.major(), version.minor());
            let patch = newer.iter().rfind(|version| minor(version) == minor(&current)).cloned();
            Ok(AvailableVersions { unit: unit.into(), current, patch, latest: newer.pop() })
        };
        let named =
            |unit| newer(unit).map_err(|error: Error| error.into_finding().in_unit(unit).into());
        Ok(units.into_par_iter().with_max_len(1).map(named).collect())
    }

    pub(crate) fn chart_metadata(&self, track: &Track) -> Result<Vec<ChartMetadata>> {
        let Track::Helm { repo, chart } = track else { return Ok(Vec::new()) };
        self.context.fetcher.chart_metadata(&repo.parse()?, chart)
    }

    /// Every version that `track` lists. A tag that does not parse as one is passed over.
    pub(crate) fn versions(&self, track: &Track) -> Result<Vec<Version>> {
        let fetcher = &self.context.fetcher;
        match track {
            Track::Helm { repo, chart } => fetcher.chart_versions(&repo.parse()?, chart),
            Track::Git(url) | Track::Oci(url) => {
                Ok(fetcher.tags(&url.parse()?)?.iter().filter_map(|tag| tag.parse().ok()).collect())
            }
        }
    }
}
