//! What a plan needs to know of the release that it upgrades from.

use std::collections::BTreeMap;

use unitsmith_model::{Release, Version};

/// The release that a cluster runs before an upgrade.
#[derive(Debug, Clone, Default)]
pub struct Previous {
    name: String,
    pub(crate) versions: BTreeMap<String, Option<Version>>,
    /// The migrations that it holds, each with the units that it waits for.
    pub(crate) carried: BTreeMap<String, Vec<String>>,
    pub(crate) crosses_everything: bool,
    /// It is plain manifests, so any unit may be in it, at any version.
    pub(crate) is_plain: bool,
    /// Such as a tag. It tells this from other releases of the overlay that upgrades.
    edition: Option<String>,
}

impl Previous {
    fn new(name: &str, versions: BTreeMap<String, Option<Version>>) -> Self {
        Self { name: name.into(), versions, ..Self::default() }
    }

    /// What `release` was built from, as far as it records that; none for an install. An overlay
    /// that has not changed gives `release` again as an upgrade from this.
    pub fn retraced(release: &Release) -> Option<Self> {
        let versions =
            release.units.iter().map(|unit| (unit.name.clone(), unit.previous_version.clone()));
        // A unit with a version and no previous one was new.
        let was_there = |(name, previous): &(String, Option<Version>)| {
            previous.is_some() || release.unit(name).is_some_and(|unit| unit.version.is_none())
        };
        let previous = Self::new(release.from.as_ref()?, versions.filter(was_there).collect());
        Some(previous.carrying(&Self::from(release)))
    }

    /// The same, under the name that a plan records as its `from`.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same, with a tag or the like. A plan that upgrades from its own overlay records
    /// `OVERLAY@EDITION`.
    pub fn edition(self, edition: Option<String>) -> Self {
        Self { edition, ..self }
    }

    /// An upgrade from this also carries on the migrations of `other`.
    pub fn carrying(mut self, other: &Self) -> Self {
        self.carried.extend(other.carried.clone());
        self
    }

    pub(crate) fn name_beside(&self, overlay: &str) -> String {
        match &self.edition {
            Some(edition) if self.name == overlay => format!("{overlay}@{edition}"),
            _ => self.name.clone(),
        }
    }

    /// An upgrade from this brings in every migration, so that their sources can be locked.
    pub fn crossing_everything(self) -> Self {
        Self { crosses_everything: true, ..self }
    }
}

impl From<&Release> for Previous {
    fn from(release: &Release) -> Self {
        let versions = release.units.iter().map(|unit| (unit.name.clone(), unit.version.clone()));
        let migrations = release.units.iter().filter(|unit| unit.migration);
        Self {
            carried: migrations.map(|unit| (unit.name.clone(), unit.depends_on.clone())).collect(),
            is_plain: release.plain,
            ..Self::new(&release.name, versions.collect())
        }
    }
}
