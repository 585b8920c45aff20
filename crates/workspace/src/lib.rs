//! Reads a workspace's units and overlays, and resolves one overlay into a [`Plan`]: its units with
//! versions, values and templates settled, requirements checked, in order. Nothing is fetched.
//!
//! ```
//! use std::sync::Arc;
//! use unitsmith_model::MemoryFs;
//! use unitsmith_workspace::Workspace;
//!
//! let files = MemoryFs::from_iter([
//!     ("unitsmith.yaml", "format: 1"),
//!     ("units/store/unit.yaml", "version: 1.10"),
//!     ("units/app/unit.yaml", "{version: '{{ units.store.version }}', dependsOn: [store]}"),
//!     ("overlays/edge/overlay.yaml", "units: {app: {}, store: {}}"),
//! ]);
//! let plan = Workspace::load(Arc::new(files), "/".as_ref())?.plan("edge", None)?;
//! assert_eq!(plan.units[1].name, "app");
//! assert_eq!(plan.units[1].version.as_ref().unwrap().as_str(), "1.10");
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod bump;
mod chart_mirror;
mod conditions;
mod files;
mod migrations;
mod overlay;
mod plan;
mod previous;
mod recipe;
mod requirement;
mod schema;
mod scope;
mod template;
mod unit;
mod unread;
mod workspace;

pub use bump::{Bump, Bumper, ListCharts, ListVersions, Move, Pin, Router, Step};
pub use chart_mirror::ChartMirror;
pub use plan::Plan;
pub use previous::Previous;
pub use recipe::{Chart, ChartLocation, HelmRelease, Layer, Recipe};
pub use schema::json_schemas;
pub use unit::{PlannedUnit, Track, VersionOrigin};
pub use workspace::{WORKSPACE_FILES, Workspace};
