//! What Flux and Helm will do to each object when one release replaces another.
//!
//! This crate is the one owner of those facts. The rules, the diff, `rehearse` and `drift` read a
//! [`Fate`], or ask an [`Owner`], and work out none themselves. It does no I/O. The facts are from
//! the source of kustomize-controller, helm-controller, fluxcd/pkg and Helm, and a test holds them
//! against the real `helm` and `flux` on a real API server.
//!
//! ```
//! use unitsmith_delivery::{Cause, Fate, fates};
//! use unitsmith_model::{Object, Release, Unit};
//! use unitsmith_yaml::Node;
//!
//! let (mut before, mut after) = (Release::new("old"), Release::new("new"));
//! after.units.push(Unit::new("shop"));
//! before.units.push(Unit::new("shop"));
//! before.units[0].objects.push(Object::new(&Node::map([("kind", "ConfigMap".into())]))?);
//! assert_eq!(fates(&before, &after).removed[0].fate, Fate::Prune(Cause::LeftKustomization));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod comparable;
mod fate;
mod fates;
mod index;
mod order;
mod owner;
mod owners;
mod refusal;
mod transfer;

pub use fate::{Annotation, Cause, Fate, Refusal, ReleaseField};
pub use fates::{Fates, Outcome, Pair, fates};
pub use index::{Index, Key, Placed};
pub use owner::Owner;
pub use owners::PlacedOwner;
pub use refusal::{SchemaRules, is_frozen_template};
pub use transfer::{OwnerFate, OwnerOutcome};
