//! Where a unit's content comes from, and whether the unit has caught up with it.
//!
//! A unit still says `Ready` for a while after its source has fetched something new. So its status
//! counts only if Flux has seen its current generation, and it has applied what its source has now.

use unitsmith_model::{Object, ObjectId};

use super::reader::Reader;
use super::{SOURCES, id, referenced};
use crate::client::Answer;
use crate::fields::{Fields, or};

pub(super) const REVISION: &str = "status.artifact.revision";
pub(super) const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

pub(super) struct Sources {
    /// The unit's own, and for a HelmChart also the repository or bucket that holds its files.
    pub found: Vec<Object>,
    /// The next in that line, which the cluster or the dump does not have.
    pub absent: Option<ObjectId>,
}

fn source_of(unit: &Object) -> Option<ObjectId> {
    let reference = unit.field("spec.sourceRef").or(unit.field("spec.chartRef"));
    reference.map(|reference| referenced(unit, reference, (SOURCES, ""))).or_else(|| {
        let (namespace, name) = unit.string("status.helmChart").split_once('/')?;
        Some(id((SOURCES, "HelmChart"), namespace, name))
    })
}

impl Sources {
    pub(super) fn of(reader: &Reader, unit: &Object) -> Answer<Self> {
        let (mut found, mut next) = (Vec::new(), source_of(unit));
        while let Some(id) = next {
            let Some(source) = reader.find(&id)? else {
                return Ok(Self { found, absent: Some(id) });
            };
            // A Helm repository's index changes with every chart in it, so its revision says nothing.
            next = source_of(&source)
                .filter(|id| found.is_empty() && matches!(&*id.kind, "GitRepository" | "Bucket"));
            found.push(source);
        }
        Ok(Self { found, absent: None })
    }

    /// Why the conditions of `unit` are not about what it is asked for now.
    pub(super) fn behind(&self, unit: &Object) -> Option<String> {
        let followed = self.found.iter().take_while(|source| !source.is_true("spec.suspend"));
        let of_source = |source: &Object| match source.condition_if("Ready", "False") {
            Some(_) => Some(format!("its source, {}, is failing", source.id())),
            None => Some(format!("{} of its source, {}", unseen(source)?, source.id())),
        };
        (unseen(unit).or_else(|| self.unapplied(unit)))
            .or_else(|| followed.filter_map(of_source).next())
            .or_else(|| self.unbuilt())
    }

    fn unapplied(&self, unit: &Object) -> Option<String> {
        let (source, attempted) = (self.found.first(), unit.string("status.lastAttemptedRevision"));
        let wanted = source.map_or(attempted, |source| or(source.string(REVISION), attempted));
        let (applied, is_current) =
            match (&*unit.id().kind, source.map(|source| &*source.id().kind)) {
                ("HelmRelease", Some("OCIRepository")) => {
                    let digest = unit.string("status.lastAttemptedRevisionDigest");
                    (digest, wanted.ends_with(digest))
                }
                ("HelmRelease", Some("HelmChart")) => (attempted, attempted == wanted),
                ("HelmRelease", _) => (attempted, true),
                _ => {
                    let applied = unit.string("status.lastAppliedRevision");
                    (applied, applied == wanted)
                }
            };
        (!is_current && !wanted.is_empty())
            .then(|| format!("it has applied {}, and not yet {wanted}", or(applied, "nothing")))
    }

    /// A chart keeps its version until it is built from the new files.
    fn unbuilt(&self) -> Option<String> {
        let [chart, files] = &self.found[..] else { return None };
        let wanted = files.string(REVISION);
        let is_built = chart.string("status.observedSourceArtifactRevision") == wanted
            && chart.condition_if("Ready", "Unknown").is_none();
        (!is_built && !wanted.is_empty() && !chart.is_true("spec.suspend"))
            .then(|| format!("its chart, {}, is not yet built from {wanted}", chart.id()))
    }
}

/// Why the status of a unit or a source may not be about what it is asked for now.
fn unseen(object: &Object) -> Option<String> {
    let seen = object
        .number("status.observedGeneration")
        .or_else(|| object.condition("Ready")?.number("observedGeneration"));
    let asked = object.annotation(REQUESTED_AT);
    match object.number("metadata.generation") {
        Some(generation) if seen < Some(generation) => {
            Some(format!("Flux has not reconciled generation {generation}"))
        }
        _ if asked
            .is_some_and(|request| request != object.string("status.lastHandledReconcileAt")) =>
        {
            Some("Flux has not handled the last request to reconcile".into())
        }
        _ => None,
    }
}
