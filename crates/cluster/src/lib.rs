//! What takes a Kubernetes API server: [`rehearse`] an upgrade on a throwaway one, measure a live
//! cluster's [`drift`], explain the [`Status`] of a rollout, and draw its [`Timeline`].
//!
//! A [`Client`] made from a kubeconfig cannot change a cluster: all that it sends is a read or a
//! dry run.
//!
//! ```
//! use unitsmith_cluster::{Selection, Status};
//! use unitsmith_yaml::{Origin, parse};
//!
//! let dump = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
//!     metadata: {name: app, namespace: flux-system}, spec: {dependsOn: [{name: store}]}}";
//! let dump = parse(dump.as_bytes(), &Origin::local("dump.yaml"))?;
//! let status = Status::of_dump(&dump, &Selection::default())?;
//! assert!(status.text().contains("it depends on `store`, which does not exist"));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod apply;
mod client;
mod credentials;
mod drift;
mod fields;
mod kubeconfig;
mod paths;
mod rehearse;
mod resources;
mod status;
mod timeline;
mod tls;

pub use client::Client;
pub use drift::drift;
pub use kubeconfig::Access;
pub use rehearse::{Programs, rehearse};
pub use status::{Selection, Status, Update, Watch};
pub use timeline::{Comparison, Recorder, Timeline};
