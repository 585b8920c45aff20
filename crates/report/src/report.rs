//! The reviews of one run, masked and grouped for showing.
//!
//! A [`Report`] is what every format is written from. It owns the verdict and the headline; each
//! format adds its own methods in its own module.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Finding, Secrets};
use unitsmith_review::{Cause, Verdict, causes, needs_decision, tally};

use crate::section::{Section, distinct};
use crate::shared;
use crate::shown::{Masked, Review};

/// The reviews of one run: one for each overlay, commit or upgrade path.
#[derive(Debug, Clone)]
pub struct Report {
    pub(crate) sections: Vec<Section>,
    strict: bool,
    /// Waivers go in `.unitsmith-allow`, as there is no overlay.
    pub(crate) uses_allow_file: bool,
    /// What any of the reviews could not look at.
    pub(crate) gaps: Vec<String>,
    /// The new version of each unit, where all reviews agree on it.
    pub(crate) versions: FxHashMap<String, Option<String>>,
    /// For the excerpts, which are read only when they are shown.
    pub(crate) secrets: Secrets,
}

impl Report {
    /// Reviews that differ only in their titles are shown once, and so is each change that several
    /// overlays share. With `strict`, a warning blocks.
    pub fn new(Masked(mut reviews): Masked, strict: bool) -> Self {
        let secrets = Secrets::union(reviews.iter().map(|review| &review.secrets));
        let are_overlays = reviews.iter().all(|review| review.is_of_many);
        if are_overlays {
            // The order must not depend on how the work was shared out.
            reviews.sort_by(|a, b| a.title.cmp(&b.title));
        }
        let mut seen = FxHashSet::default();
        let gaps = reviews.iter_mut().flat_map(|review| std::mem::take(&mut review.gaps));
        let mut gaps: Vec<_> = gaps.filter(|gap| seen.insert(gap.clone())).collect();
        gaps.extend(missing_reason(reviews.iter().flat_map(|review| &review.findings)));
        let uses_allow_file = reviews.iter().any(|review| review.uses_allow_file);
        let versions = agreed_versions(&reviews);
        let sections = distinct(reviews);
        let sections = if are_overlays { shared::regroup(sections) } else { sections };
        Self { sections, strict, uses_allow_file, gaps, versions, secrets }
    }

    /// Every place of every finding, waived ones too.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.sections.iter().flat_map(|section| &section.review.findings)
    }

    /// The findings as a reader gets them: one for each cause.
    pub(crate) fn causes(&self) -> impl Iterator<Item = Cause<'_>> {
        self.sections.iter().flat_map(|section| causes(&section.review.findings))
    }

    /// What should happen to the change.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.findings(), &self.gaps, self.strict)
    }

    /// The first line of every report, such as "Blocked: 1 error, 2 notes".
    pub(crate) fn headline(&self) -> String {
        let tally = tally(self.causes());
        match self.verdict() {
            Verdict::Blocked => format!("Blocked: {tally}"),
            Verdict::Review if self.findings().any(needs_decision) => {
                format!("Review: {tally}")
            }
            Verdict::Review => "Review: not everything is known".into(),
            Verdict::Routine if self.findings().next().is_none() => {
                "Routine: nothing to decide".into()
            }
            Verdict::Routine => format!("Routine: nothing to decide ({tally})"),
        }
    }
}

/// Stands in an offered waiver where its reason goes.
pub(crate) const NO_REASON: &str = "SAY WHY";

/// A gap if a waiver was pasted and not filled in. It holds, but nothing merges unseen on it.
fn missing_reason<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> Option<String> {
    findings
        .any(|finding| finding.waived.as_deref() == Some(NO_REASON))
        .then(|| format!("the reason for a waiver: it still reads `{NO_REASON}`"))
}

fn agreed_versions(reviews: &[Review]) -> FxHashMap<String, Option<String>> {
    let mut versions = FxHashMap::default();
    for unit in reviews.iter().flat_map(|review| &review.changes).flat_map(|changes| &changes.units)
    {
        let agreed = versions.entry(unit.name.clone()).or_insert_with(|| unit.after.clone());
        agreed.take_if(|version| Some(&*version) != unit.after.as_ref());
    }
    versions
}
