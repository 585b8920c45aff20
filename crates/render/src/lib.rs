//! Turns a [`Plan`](unitsmith_workspace::Plan), a kustomization or a folder of manifests into a
//! [`Release`](unitsmith_model::Release): charts through Helm, then the kustomize engine, then
//! Flux's variable substitution. A unit that fails is a finding, and the others are still rendered.
//!
//! ```
//! use std::sync::Arc;
//! use unitsmith_model::MemoryFs;
//! use unitsmith_render::{Renderer, Tools};
//! use unitsmith_source::{Fetcher, Settings, Sources};
//! use unitsmith_workspace::Workspace;
//!
//! let fs = Arc::new(MemoryFs::from_iter([
//!     ("unitsmith.yaml", "format: 1"),
//!     ("overlays/edge/overlay.yaml", "units: {app: {}}"),
//!     ("units/app/unit.yaml", "substitute: {}"),
//!     ("units/app/a.yaml", "kind: Namespace\nmetadata:\n  name: ${NAME:=shop}"),
//! ]));
//! let plan = Workspace::load(fs.clone(), "/".as_ref())?.plan("edge", None)?;
//! let sources = Sources::unlocked(&Fetcher::new(Settings::new("cache")));
//! let release = Renderer::new(fs, sources, &Tools::new(None)).release(&plan);
//! assert_eq!(release.units[0].objects[0].id().name, "shop");
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod cache;
mod chart;
mod folder;
mod hashed;
mod helm_release;
mod ignored;
mod job;
mod left_out;
mod manifests;
mod mirrored;
mod published;
mod registries;
mod rendered;
mod renderer;
mod unit;

pub use published::PublishedFiles;
pub use renderer::{Outline, Renderer, Tools};
