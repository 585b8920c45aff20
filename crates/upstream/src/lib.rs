//! Upstream's rules on versions: which go together, and which moves are allowed. Pure.
//!
//! [`installed`] recognises the components in a release. Each then says what it
//! [needs](Installed::breaches) of another, and whether it can [move](Installed::jump) to another
//! version. The review and the planner ask the same two questions, so they cannot disagree. What
//! upstreams publish for machines comes with the release, and what they state only in prose is in
//! `rules.yaml`.
//!
//! ```
//! use unitsmith_upstream::Installed;
//!
//! let [old, new] = ["v1.30.5".parse()?, "v1.32.3".parse()?].map(Installed::kubernetes);
//! assert!(old.jump(&new).is_some_and(|breach| breach.rule.contains("one minor")));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod breach;
mod component;
mod files;
mod installed;
mod notes;
mod recognise;
mod rules;
mod signs;

pub use breach::Breach;
pub use component::{Component, KUBERNETES, WORKLOAD};
pub use files::{Wanted, read_contract, read_offers, wanted};
pub use installed::Installed;
pub use notes::{breaking_by_release, breaking_in_changes, breaking_in_notes};
pub use recognise::installed;
pub use rules::Rules;
