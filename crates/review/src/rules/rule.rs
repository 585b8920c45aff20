//! What a rule is made of.
//!
//! A rule is a constant with its text and its function, so that neither can be added without the
//! other.

use unitsmith_model::{Code, Finding};

use crate::index::Index;
use crate::upgrade::Upgrade;

/// What a finding means, in Markdown that also reads well as plain text.
#[derive(Debug)]
pub struct Explanation {
    /// The kind of finding that it explains.
    pub code: Code,
    /// One sentence.
    pub summary: &'static str,
    /// Why it matters, and when exactly it is reported.
    pub reason: &'static str,
    /// What to do about it, where a finding has no hint of its own.
    pub fix: &'static str,
}

/// One entry of the list of rules.
pub(super) struct Rule {
    pub(super) text: Explanation,
    pub(super) run: Run,
}

/// What a rule looks at: one release, an upgrade, or each of them with a function of its own.
pub(super) enum Run {
    Release(fn(&Index) -> Vec<Finding>),
    Upgrade(fn(&Upgrade) -> Vec<Finding>),
    Both(fn(&Index) -> Vec<Finding>, fn(&Upgrade) -> Vec<Finding>),
}
