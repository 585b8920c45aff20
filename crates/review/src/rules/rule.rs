//! What a rule is made of.

use unitsmith_model::{Code, Finding};

use crate::index::Index;
use crate::upgrade::Upgrade;

/// What a finding means, in Markdown that also reads well as plain text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Explanation {
    pub code: Code,
    /// One sentence.
    pub summary: &'static str,
    /// Why it matters, and when exactly it is reported.
    pub reason: &'static str,
    pub fix: &'static str,
}

pub(super) struct Rule {
    pub(super) text: Explanation,
    pub(super) run: Run,
}

pub(super) enum Run {
    Release(fn(&Index) -> Vec<Finding>),
    Upgrade(fn(&Upgrade) -> Vec<Finding>),
    Both(fn(&Index) -> Vec<Finding>, fn(&Upgrade) -> Vec<Finding>),
}
