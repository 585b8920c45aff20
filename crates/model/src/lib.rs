//! The words that unitsmith's crates share: an [`Object`], a [`Version`], a [`Release`] of
//! [`Unit`]s, a [`Finding`], and the [`Fs`] through which files are read. Nothing here does I/O.
//!
//! ```
//! use unitsmith_model::Version;
//!
//! let older: Version = "v1.29.8+rke2r2".parse()?;
//! assert!(older < "v1.29.8+rke2r10".parse()?);
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod applier;
mod chart;
mod code;
mod digest;
mod error;
mod field_path;
pub mod fields;
mod finding;
mod fs;
mod graph;
mod id;
mod image;
mod image_search;
pub mod kube;
mod marks;
mod migration;
mod object;
mod published;
mod release;
pub mod secrecy;
mod secrets;
pub mod stored;
mod suggest;
pub mod typed;
mod varying;
mod version;
mod waiver;

pub use applier::{
    Applier, Carrier, ClusterId, CrdPolicy, DeletionPolicy, HelmAction, KustomizationSettings,
    OperatorSettings, ReleaseSettings, Wait,
};
pub use chart::{ChartFacts, LiveObjects, Upgraded, Upgrader};
pub use code::Code;
pub use digest::Digest;
pub use error::{Error, Result};
pub use field_path::{FieldPath, Locator};
pub use finding::{Fault, Finding, Obstacle, Severity};
pub use fs::{Entry, EntryKind, Fs, MemoryFs, is_absence, normalize};
pub use graph::{Dependency, Graph, Reason};
pub use id::ObjectId;
pub use image::Image;
pub use marks::{Marks, Role};
pub use migration::Migration;
pub use object::Object;
pub use published::{ChartMetadata, Crossed, Offer, Offers, Published, ReleaseNote};
pub use release::{FluxSettings, Parent, Release, SourceKind, Unit, UnitSource};
pub use secrets::Secrets;
pub use suggest::nearest;
pub use varying::{Varying, field_at, field_at_mut};
pub use version::{Version, VersionRange};
pub use waiver::{ALLOW_FILE, Waiver, WaiverEntry, read_allow_file, read_waivers};
