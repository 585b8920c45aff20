//! The reviews of one run, masked and grouped for showing.

use unitsmith_model::{Finding, Secrets};
use unitsmith_review::tally;

use crate::section::{Section, distinct};
use crate::shared;
use crate::shown::Masked;

/// The reviews of one run: one for each overlay, commit or upgrade path.
#[derive(Debug, Clone)]
pub struct Report {
    pub(crate) sections: Vec<Section>,
    strict: bool,
    has_gaps: bool,
    /// For the excerpts, which are read only when they are shown.
    pub(crate) secrets: Secrets,
}

impl Report {
    /// Reviews that differ only in their titles are shown once, and so is each change that several
    /// overlays share. With `strict`, a warning blocks.
    pub fn new(Masked(mut reviews): Masked, strict: bool) -> Self {
        let secrets = Secrets::union(reviews.iter().map(|review| &review.secrets));
        let has_gaps = reviews.iter().any(|review| review.has_gaps);
        if reviews.iter().all(|review| review.is_of_many) {
            // The order must not depend on how the work was shared out.
            reviews.sort_by(|a, b| a.title.cmp(&b.title));
            return Self {
                sections: shared::regroup(distinct(reviews)),
                strict,
                has_gaps,
                secrets,
            };
        }
        Self { sections: distinct(reviews), strict, has_gaps, secrets }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.sections.iter().flat_map(|section| &section.review.findings)
    }

    pub fn blocks(&self) -> bool {
        self.findings().any(|finding| finding.blocks(self.strict))
    }

    /// What a program should do with the change. What is not known is never routine.
    pub(crate) fn decision(&self) -> &'static str {
        match self.blocks() {
            true => "blocked",
            false if self.has_gaps || self.findings().any(|finding| finding.blocks(true)) => {
                "review"
            }
            false => "routine",
        }
    }

    /// Such as "Blocked: 1 error, 2 notes".
    pub fn verdict(&self) -> String {
        let word = match self.blocks() {
            true => "Blocked",
            false if self.findings().any(|finding| finding.blocks(true)) => "Needs a look",
            false => "Passed",
        };
        format!("{word}: {}", tally(self.findings()))
    }
}
