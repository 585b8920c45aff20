//! Runs the kustomize engine and Helm, which do no I/O themselves, over a file system and the
//! remote sources that it names.
//!
//! A workspace's unit and a Flux repository's Kustomization are both built through a [`Host`],
//! which hands the engines what they ask for and records it for the lock.
//!
//! ```
//! use std::sync::Arc;
//! use unitsmith_engines::{Host, Inputs, Tools};
//! use unitsmith_model::MemoryFs;
//! use unitsmith_source::{Fetcher, Settings, Sources};
//!
//! let files = [("kustomization.yaml", "configMapGenerator: [{name: app, literals: [a=b]}]")];
//! let sources = Sources::unlocked(&Fetcher::new(Settings::new("cache")));
//! let inputs = Inputs { fs: Arc::new(MemoryFs::from_iter(files)), sources, tools: Tools::new(None) };
//! let host = Host::new(&inputs);
//! let built = host.engine(false).build("/".as_ref());
//! assert_eq!(host.finish(built)?.0.objects[0].id().kind, "ConfigMap");
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod dependencies;
mod emptiness;
mod helm;
mod host;
mod reads;
mod tools;
pub mod volatile;

pub use dependencies::with_dependencies;
pub use emptiness::emptiness;
pub use helm::{
    ChartFiles, DEFAULT_KUBERNETES, Helm, HelmRequest, Output, Package, Pass, Printed, chart_error,
    chart_findings, fill_namespaces,
};
pub use host::{Host, Reached};
pub use reads::{Reads, Recording};
pub use tools::{Inputs, Tools};
pub use unitsmith_helm::ResourceTemplate;
