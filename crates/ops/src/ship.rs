//! From a side to the artifacts that can be published or exported, and back.
//!
//! An overlay is rendered and checked. An artifact that exists already, in a folder, a tarball or a
//! registry, is verified against its digests and passed on unchanged.

use std::path::Path;
use std::sync::Arc;

use unitsmith_artifact::{Artifact, Original, Pulled, is_artifact};
use unitsmith_model::{Error, Finding, MemoryFs, Release, Result};
use unitsmith_source::{DiskFs, Reference};
use unitsmith_workspace::Previous;

use crate::succession::objections;
use crate::tarball::{is_tarball, read_tarball};
use crate::{Loader, Side};

/// A release, and what stands against shipping it.
#[derive(Clone)]
pub struct Shipment {
    /// What was built, or read from the artifact.
    pub release: Release,
    /// With waivers applied.
    pub findings: Vec<Finding>,
    /// If it was read from a registry.
    pub original: Option<Original>,
    built: Option<Artifact>,
}

impl Shipment {
    /// One that was read is returned as it was read, and never built again.
    pub fn artifact(&self) -> Result<Artifact> {
        self.built.clone().map_or_else(|| Artifact::new(&self.release), Ok)
    }
}

impl Loader {
    /// Each overlay of `@GITREV`; any other side is itself.
    pub fn each(&self, side: &Side) -> Result<Vec<Side>> {
        let Side::Every { revision } = side else { return Ok(vec![side.clone()]) };
        let one = |name: &str| Side::Overlay { name: name.into(), revision: revision.clone() };
        Ok(self.project(revision.as_deref())?.overlays()?.into_iter().map(one).collect())
    }

    /// An overlay is built and checked, and so is its upgrade `from` another side. An artifact is
    /// only held against its digests.
    pub fn shipment(&self, side: &Side, from: Option<&Side>) -> Result<Shipment> {
        let mut original = None;
        let artifact = match side {
            Side::Overlay { .. } | Side::Every { .. } => {
                let previous = from.map(|from| self.previous(from)).transpose()?;
                let mut shipment = self.built(side, previous.as_ref())?;
                if let Some(from) = from {
                    let found = objections(&self.predecessor(from)?, &shipment.release);
                    shipment.findings.extend(found);
                }
                return Ok(shipment);
            }
            _ if from.is_some() => {
                return Err(Error::environment(format!(
                    "`{side}` is built already, and cannot become an upgrade"
                )));
            }
            Side::Published(reference) => {
                let pulled = self.pull(reference)?;
                original = Some(pulled.original.clone());
                pulled.into_artifact()?
            }
            Side::Path { path, .. } if is_tarball(path) => read_tarball(path)?,
            Side::Path { path, .. } if is_artifact(&DiskFs::new(path), path) => {
                Artifact::from_folder(&DiskFs::new(path), path)?
            }
            Side::Path { .. } | Side::Flux { .. } => {
                return Err(Error::environment(format!(
                    "`{side}` is neither an overlay nor an artifact"
                )));
            }
        };
        let release = artifact.release(&side.to_string())?;
        Ok(Shipment {
            findings: release.findings.clone(),
            release,
            original,
            built: Some(artifact),
        })
    }

    /// An overlay, checked by itself.
    pub(crate) fn built(&self, side: &Side, previous: Option<&Previous>) -> Result<Shipment> {
        let release = self.load(side, previous)?;
        let findings = unitsmith_review::check(&release);
        Ok(Shipment { findings, release, original: None, built: None })
    }

    /// The release of `side`, under the name that the user has for it.
    pub(crate) fn predecessor(&self, side: &Side) -> Result<Release> {
        let mut release = self.load(side, None)?;
        release.name = side.to_string();
        Ok(release)
    }

    fn pull(&self, reference: &Reference) -> Result<Pulled> {
        let signer = self.context.signer.as_ref().map(|(cosign, signer)| (cosign, signer));
        Pulled::new(&self.context.fetcher, reference, signer)
    }

    /// One that another tool has pushed is read as Flux would read its top folder.
    pub(crate) fn load_published(&self, reference: &Reference) -> Result<Release> {
        let (pulled, place) = (self.pull(reference)?, reference.to_string());
        if pulled.is_artifact() {
            return pulled.into_artifact()?.release(&place);
        }
        let repository = reference.repository.to_string();
        let name = repository.rsplit('/').next().unwrap_or_default();
        let files = MemoryFs::from_iter(pulled.files);
        Ok(self.context.unlocked(Arc::new(files)).path(Path::new("/"), name, false))
    }
}
