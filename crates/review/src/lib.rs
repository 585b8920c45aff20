//! Every rule over one [`Release`](unitsmith_model::Release) or two, and the structural diff.
//! Everything here is a pure function. What Flux and Helm do comes from the `delivery` crate, and
//! the `report` crate shows the result.
//!
//! ```
//! use unitsmith_model::{Code, Finding, Release};
//!
//! let mut release = Release::new("edge");
//! release.findings.push(Finding::error(Code::EmptyOutput, "the unit renders nothing"));
//! let findings = unitsmith_review::check(&release);
//! assert_eq!(unitsmith_review::tally(unitsmith_review::causes(&findings)), "1 error");
//! ```

mod accounts;
mod baseline;
mod causes;
mod components;
mod diff;
mod escalation;
mod findings;
mod grants;
mod identity;
mod index;
mod indirect;
mod kube;
mod left_over;
mod loss;
mod machines;
mod policies;
mod references;
mod reversal;
mod review;
mod rollout;
mod rules;
mod schema;
mod selection;
mod stores;
#[cfg(test)]
mod testing;
pub mod text;
mod upgrade;
mod verdict;
mod waiving;
mod workloads;

pub use baseline::Baseline;
pub use causes::{Cause, causes, tally};
pub use diff::{
    Action, CrdChange, FieldChange, FieldOrigin, ImageChange, Noise, ObjectChange, Outcome,
    UnitChange, Values, blame,
};
pub use findings::{check, render_findings, sorted};
pub use identity::fingerprints;
pub use loss::loss;
pub use review::{Changes, Review};
pub use rules::{Explanation, explain};
pub use verdict::{Verdict, needs_decision};
