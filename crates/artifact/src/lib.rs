//! A [`Release`](unitsmith_model::Release) as files: the [`Artifact`] that Flux applies, and the
//! [`snapshot`] that a merge request shows. Equal releases give equal bytes.
//!
//! ```
//! use unitsmith_artifact::Artifact;
//! use unitsmith_model::{Release, Unit};
//!
//! let mut release = Release::new("edge");
//! let mut unit = Unit::new("gate");
//! let kustomization = unitsmith_flux::unit_kustomization(&release.flux, &unit, &Default::default())?;
//! unit.definitions.push(kustomization);
//! release.units.push(unit);
//! let artifact = Artifact::new(&release)?;
//! assert!(artifact.files()["flux/gate.yaml"].contains("path: ./units/gate"));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod artifact;
mod bootstrap;
mod cosign;
mod folder;
mod manifest;
mod oci;
mod publication;
mod publish;
mod read;
mod replaced;
mod sbom;
mod snapshot;
mod target;

pub use artifact::Artifact;
pub use bootstrap::{Access, bootstrap};
pub use cosign::{Cosign, Signer};
pub use folder::{OutputFolder, check_destination, folder_name};
pub use oci::Pulled;
pub use publication::{Original, Publication, Published};
pub use read::{is_artifact, read};
pub use replaced::{PublishedRelease, TargetState};
pub use sbom::sbom;
pub use snapshot::{is_snapshot, snapshot};
pub use target::Target;
pub use unitsmith_flux::Start;
