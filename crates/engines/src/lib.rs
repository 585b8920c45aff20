//! Runs the kustomize engine and Helm, which do no I/O themselves, over a file system and the
//! remote sources that it names.
//!
//! A workspace's unit and a Flux repository's Kustomization are both built through a [`Host`],
//! which hands the engines what they ask for and records it for the lock.
//!
//! ```
//! use std::sync::Arc;
//! use unitsmith_engines::{Host, Inputs, Pass, Tools};
//! use unitsmith_model::MemoryFs;
//! use unitsmith_source::{Fetcher, Settings, Sources};
//!
//! let files = [("kustomization.yaml", "configMapGenerator: [{name: app, literals: [a=b]}]")];
//! let sources = Sources::unlocked(&Fetcher::new(Settings::new("cache")));
//! let inputs = Inputs { fs: Arc::new(MemoryFs::from_iter(files)), sources, tools: Tools::new(None) };
//! let host = Host::new(&inputs, Pass::First);
//! let built = host.engine(false).build("/".as_ref());
//! assert_eq!(host.finish(built)?.0.objects[0].id().kind, "ConfigMap");
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod dependencies;
mod emptiness;
mod helm;
mod host;
mod printed;
mod tools;
pub mod volatile;

pub use dependencies::with_dependencies;
pub use emptiness::emptiness;
pub use helm::{ChartFiles, Helm, HelmRequest};
pub use host::{Host, Pass, Reached};
pub use printed::{DEFAULT_KUBERNETES, Printed, fill_namespaces, read_printed};
pub use tools::{Inputs, Tools};
