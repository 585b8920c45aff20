//! The operations that span crates: opening a [`Project`], loading a [`Side`] into a release,
//! reviewing, locking, bumping and snapshotting.
//!
//! A side is a release as a user names it: an overlay, a git revision, a path, a Flux repository or
//! a published artifact. Operations on sides are methods of [`Loader`], and those on one workspace
//! are methods of [`Project`]. Most modules add a few methods to one of the two.
//!
//! A change to a workspace is worked out in memory and returned as file contents, so that the
//! caller can review it before [`Project::write_together`] writes it.
//!
//! ```
//! use unitsmith_ops::{Context, Loader, Project, init};
//! use unitsmith_source::Settings;
//!
//! let folder = unitsmith_testkit::TempDir::new()?;
//! init(folder.path())?;
//! let context = Context::new(Settings::new(folder.path().join("cache")), None);
//! let loader = Loader::new(&context, Project::open(&context, folder.path()));
//! let release = loader.load(&loader.side("starter")?, None)?;
//! assert_eq!(release.units.len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adoption;
mod align;
mod backport;
mod bump;
mod carried;
mod changed;
mod check;
mod clusters;
mod commit;
mod commit_waivers;
mod diff;
mod flatten;
mod flux;
mod images;
mod init;
mod inventories;
mod loader;
mod lock;
mod notes;
mod plan;
mod project;
mod publish;
mod published;
mod shard;
mod shareable;
mod ship;
mod side;
mod snapshot;
mod succession;
mod tarball;
mod transaction;
mod upgrades;
mod version_sets;
mod versions;

pub use adoption::{Adoption, Direction};
pub use backport::{Backport, BranchPort};
pub use bump::PlannedBump;
pub use carried::Additions;
pub use commit::{BumpCommit, Committed};
pub use diff::BuildMode;
pub use flatten::flatten;
pub use flux::Clusters;
pub use init::init;
pub use loader::Loader;
pub use lock::Relocked;
pub use plan::{Route, RouteStep};
pub use project::{Context, Project};
pub use publish::{Replaces, Succession};
pub use shard::Shard;
pub use ship::Shipment;
pub use side::Side;
pub use snapshot::{SnapshotChange, Snapshots};
pub use transaction::lock_workspace;
pub use unitsmith_flux::{FluxOptions, OptionNames, SourceMapping, mark_repeats};
pub use version_sets::VersionSet;
pub use versions::{AvailableVersions, VersionScope};
