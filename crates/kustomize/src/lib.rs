//! A native kustomize. What it builds is, byte for byte, what kustomize 5.8.1 builds, quirks
//! included; what kustomize does silently, it reports as findings.
//!
//! The engine does no I/O of its own. It is handed a file system and, if remote bases and charts
//! are to work, a [`Remotes`] and a [`Charts`].
//!
//! ```
//! use std::{path::Path, sync::Arc};
//! use unitsmith_kustomize::Engine;
//! use unitsmith_model::{Code, MemoryFs};
//!
//! let fs = MemoryFs::from_iter([
//!     ("kustomization.yaml", "resources: [a.yaml]\nnamePrefix: my-\nimages: [{name: nginx}]"),
//!     ("a.yaml", "kind: Pod\nmetadata: {name: pod}"),
//! ]);
//! let build = Engine::new(Arc::new(fs)).build(Path::new("/"))?;
//! assert_eq!(build.objects[0].yaml(), "kind: Pod\nmetadata:\n  name: my-pod\n");
//! assert_eq!(build.findings[0].code, Code::UnmatchedImage);
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod base_flags;
mod budget;
mod config;
mod documents;
mod edit;
mod engine;
mod file_names;
mod finish;
mod flatten;
mod folder;
mod generate;
mod git_url;
mod go_json;
mod hidden;
mod host;
mod id;
mod kustomization;
mod ledger;
mod level;
mod links;
mod options;
mod parsed;
mod patch;
mod path;
mod plugin;
mod provenance;
mod resource;
mod run;
mod schema;
mod scope;
mod select;
mod set;
mod sort;
mod specs;
mod steps;
mod transform;
mod vars;

pub use engine::{Build, Engine, Layer, Printed};
pub use flatten::Flattened;
pub use folder::{KUSTOMIZATION_FILES, kustomization_file};
pub use git_url::{GitUrl, Remote};
pub use host::{Chart, ChartOutput, ChartRequest, Charts, Remotes, ValuesFile};
pub use options::{LoadRestrictor, Reorder};
pub use parsed::ParsedFiles;

/// The release of kustomize whose output this engine gives.
pub const VERSION: &str = "v5.8.1";
