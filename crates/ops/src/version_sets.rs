//! The versions that a side has. An overlay is only planned for this, so no source is needed.
//!
//! Any other side is loaded whole. The sets are what a table of versions shows, and what a
//! promotion or a rollback takes over.

use std::collections::BTreeMap;

use rayon::prelude::*;
use unitsmith_model::{Code, Error, Release, Result, Version};

use crate::{Loader, Side};

/// The versions of one release.
#[derive(Debug, Clone)]
pub struct VersionSet {
    /// The side, as a user would name it.
    pub side: String,
    /// Of each unit that has one.
    pub units: BTreeMap<String, Version>,
    /// The Kubernetes that it is for, if it says.
    pub kubernetes: Option<Version>,
}

impl VersionSet {
    /// Fails if the release could not be read: a version that is missing would pass for none.
    pub(crate) fn of(side: &Side, release: &Release) -> Result<Self> {
        if let Some(failure) =
            release.findings.iter().find(|finding| finding.code == Code::BuildFailed)
        {
            return Err(Error::from(failure.clone()).context(format!("cannot read `{side}`")));
        }
        let units = release
            .units
            .iter()
            .filter_map(|unit| Some((unit.name.clone(), unit.version.clone()?)));
        Ok(Self {
            side: side.to_string(),
            units: units.collect(),
            kubernetes: release.kubernetes.clone(),
        })
    }
}

impl Loader {
    /// One set for the side, or one for each overlay if it names them all.
    pub fn version_sets(&self, side: &Side) -> Result<Vec<VersionSet>> {
        let Side::Every { revision } = side else { return Ok(vec![self.version_set(side)?]) };
        let project = self.project(revision.as_deref())?;
        let one = |name: &str| {
            self.version_set(&Side::Overlay { name: name.into(), revision: revision.clone() })
        };
        // The first failure by position, not by time.
        Vec::from_par_iter(project.overlays()?.into_par_iter().map(one)).into_iter().collect()
    }

    fn version_set(&self, side: &Side) -> Result<VersionSet> {
        let Side::Overlay { name, revision } = side else {
            return VersionSet::of(side, &self.load(side, None)?);
        };
        let plan = self.plan(name, revision.as_deref(), None)?;
        let mut outline = plan.outline();
        (outline.kubernetes, outline.findings) = (plan.kubernetes, plan.findings);
        VersionSet::of(side, &outline)
    }
}
