//! The part of a report that one or more equal reviews make up.
//!
//! Overlays often have the very same review. It is shown once, under all their titles.

use rustc_hash::FxHashMap;
use unitsmith_review::text::list;

use crate::shown::Review;

/// A review, and the title of each review that came out the same.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Section {
    pub(crate) titles: Vec<String>,
    pub(crate) review: Review,
}

const MOST_TITLES: usize = 6;

impl Section {
    pub(crate) fn title(&self) -> String {
        list(&self.titles, MOST_TITLES)
    }

    /// Every title, if [`title`](Self::title) leaves some out.
    pub(crate) fn all_titles(&self) -> Option<String> {
        (self.titles.len() > MOST_TITLES).then(|| self.titles.join(", "))
    }
}

pub(crate) fn distinct(reviews: impl IntoIterator<Item = Review>) -> Vec<Section> {
    let (mut sections, mut seen) = (Vec::<Section>::new(), FxHashMap::default());
    for review in reviews {
        let untitled = Review { title: String::new(), ..review.clone() };
        let at = *seen.entry(untitled).or_insert(sections.len());
        match sections.get_mut(at) {
            Some(section) => section.titles.push(review.title),
            None => sections.push(Section { titles: vec![review.title.clone()], review }),
        }
    }
    sections
}
