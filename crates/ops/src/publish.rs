//! A release for a target: built as the upgrade from what it replaces there, and held against that.
//!
//! The clusters that follow a target run what it holds now, so that decides which migrations the
//! new release needs. This module prepares and reviews the shipment; the `artifact` crate pushes
//! it.

use unitsmith_artifact::{PublishedRelease, Start, Target, TargetState};
use unitsmith_model::{Migration, Obstacle, Release, Result, VersionRange};
use unitsmith_workspace::Previous;

use crate::succession::objections;
use crate::{Loader, Shipment, Side};

/// What a release is taken to replace.
#[derive(Debug, Clone)]
pub enum Replaces {
    /// What the target holds, or else the overlay's newest earlier release beside it.
    Published,
    /// This side. A release that the target itself holds is replaced all the same.
    Side(Side),
    /// Nothing: its clusters start afresh.
    Nothing,
}

/// A shipment that is ready for its target.
pub struct Succession {
    /// The release to publish. Its findings include those of the upgrade.
    pub shipment: Shipment,
    /// The digest or the commit that the target had when it was reviewed.
    pub found: Option<String>,
    /// The releases that it was held against.
    pub replaced: Vec<String>,
    /// Their migrations that its overlay no longer has.
    pub retired: Vec<String>,
}

impl Loader {
    /// `alone` is the shipment of `side` that replaces nothing. With `moving`, a tag that holds
    /// another release is to be moved.
    pub fn succession(
        &self,
        (side, alone): (&Side, Shipment),
        target: &Target,
        replaces: &Replaces,
        moving: bool,
    ) -> Result<Succession> {
        let (fetcher, overlay) = (&self.context.fetcher, alone.release.name.clone());
        let TargetState { id: found, held } = target.standing(fetcher, &overlay)?;
        let unreviewed = |shipment| Succession {
            shipment,
            found: found.clone(),
            replaced: Vec::new(),
            retired: Vec::new(),
        };
        let from = match replaces {
            Replaces::Nothing => return Ok(unreviewed(alone)),
            Replaces::Published => None,
            Replaces::Side(from) => Some(from),
        };
        if let Some(held) = held.as_ref().filter(|_| from.is_none())
            && let Some(same) = self.unchanged_shipment(side, &alone, held)?
        {
            return Ok(unreviewed(same));
        }

        // A tag that may not move is refused later, unless the upgrade comes out as what it holds.
        let held = held.filter(|_| moving || matches!(target, Target::Branch { .. }));
        let is_overwritten = held.is_some();
        let held =
            match held.map_or_else(|| target.earlier(fetcher, &overlay), |held| Ok(Some(held))) {
                Err(error) if error.finding().obstacle == Some(Obstacle::UnknownPredecessor) => {
                    from.map(|_| None).ok_or(error)?
                }
                held => held?,
            };
        let published = held.as_ref().map(read).transpose()?;

        let mut shipment = alone;
        if let Side::Overlay { name, revision } = side {
            let mut previous = published.as_ref().map(|(_, previous)| previous.clone());
            if let Some(from) = from {
                // The clusters that follow the target need their migrations, whatever `from` says.
                let plan = |previous| self.plan(name, revision.as_deref(), Some(previous));
                let due = previous.as_ref().map(plan).transpose()?;
                let due = due.as_ref().map(Previous::from).unwrap_or_default();
                previous = Some(self.previous(from)?.carrying(&due));
            }
            if previous.is_some() {
                shipment = self.built(side, previous.as_ref())?;
            }
        }

        let named = from.map(|from| self.predecessor(from)).transpose()?;
        let published = published.filter(|_| from.is_none() || is_overwritten);
        let mut succession = unreviewed(shipment);
        for before in named.into_iter().chain(published.map(|(release, _)| release)) {
            let Shipment { release, findings, .. } = &mut succession.shipment;
            findings.extend(objections(&before, release));
            let gone = before.units.iter().filter(|unit| {
                unit.migration
                    && release.unit(&unit.name).is_none()
                    && release.migrations.iter().all(|kept| kept.name != unit.name)
            });
            succession.retired.extend(gone.map(|unit| unit.name.clone()));
            succession.replaced.push(before.name);
        }
        Ok(succession)
    }

    /// The shipment of `side` that is `held` itself, if nothing has changed since that was built.
    fn unchanged_shipment(
        &self,
        side: &Side,
        alone: &Shipment,
        held: &PublishedRelease,
    ) -> Result<Option<Shipment>> {
        let shipment = match (side, Previous::retraced(&held.artifact.release(&held.place)?)) {
            (Side::Overlay { .. }, Some(previous)) => self.built(side, Some(&previous))?,
            _ => alone.clone(),
        };
        let is_same = shipment.artifact().is_ok_and(|artifact| artifact == held.artifact);
        Ok(is_same.then_some(shipment))
    }

    /// The release of an overlay or an artifact. An overlay is only planned, so it has no objects.
    pub fn outline(&self, side: &Side) -> Result<Release> {
        match side {
            Side::Overlay { name, revision } => {
                Ok(self.plan(name, revision.as_deref(), None)?.outline())
            }
            _ => Ok(self.shipment(side, None)?.release),
        }
    }

    /// The migrations that a new cluster has no need of, if it follows `target` or the tags in
    /// `range` there. `own` stands for the release where none is published yet, and offline.
    pub fn start(
        &self,
        own: &Release,
        target: &Target,
        range: Option<&VersionRange>,
    ) -> Result<Start> {
        let fetcher = &self.context.fetcher;
        target.check_fits(&own.flux)?;
        // The working tree may be ahead of the target, and a record of it would skip a migration.
        let has_any = !own.migrations.is_empty() || own.units.iter().any(|unit| unit.migration);
        let held = match has_any && !fetcher.settings().offline {
            true => target.current(fetcher, &own.name, range).map_err(|error| {
                error.context(format!("cannot tell which migrations {target} is past"))
            })?,
            false => None,
        };
        let held = held.map(|held| held.artifact.release(&held.place)).transpose()?;
        Ok(start_at(held.as_ref().unwrap_or(own), &own.migrations))
    }
}

/// The release, named after its place; and what an upgrade needs to know of it.
fn read(held: &PublishedRelease) -> Result<(Release, Previous)> {
    let mut release = held.artifact.release(&held.place)?;
    let previous = Previous::from(&release).edition(held.tag.clone());
    release.name = held.place.clone();
    Ok((release, previous))
}

/// `known` may have migrations that `release` does not list.
fn start_at(release: &Release, known: &[Migration]) -> Start {
    let mut start = Start::default();
    for migration in release.migrations.iter().chain(known) {
        let version = release.unit(&migration.unit).and_then(|unit| unit.version.as_ref());
        let is_held =
            release.migrations.contains(migration) && release.unit(&migration.name).is_some();
        if (is_held || migration.is_passed_at(version)) && !start.passed.contains(migration) {
            start.passed.push(migration.clone());
        }
    }
    if release.migrations.is_empty() {
        let unlisted = release.units.iter().filter(|unit| unit.migration);
        start.unmarked = unlisted.map(|unit| unit.name.clone()).collect();
    }
    start
}
