//! One shard's reviews as a file, and the reviews of all shards from such files.
//!
//! A large fleet is reviewed by several CI jobs, and a last one merges their parts into one report.
//! A part is masked before it is written, and holds no list of secrets, so it is safe to store.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use unitsmith_model::{Error, Result};

use crate::section::{Section, distinct};
use crate::shown::{Masked, Review};

const FORMAT: u64 = 1;

/// One shard's reviews, masked.
#[derive(Serialize, Deserialize)]
pub struct Part {
    format: u64,
    /// Which of how many, from 1.
    shard: (usize, usize),
    /// What was reviewed, and how. All shards of one run agree on it.
    question: String,
    sections: Vec<Section>,
}

impl Part {
    /// The part for `shard`, which is its number from 1 and the count of shards. `question` says
    /// what was reviewed, so that [`merge`](Self::merge) can refuse parts of another run.
    pub fn new(reviews: &Masked, shard: (usize, usize), question: String) -> Self {
        Self { format: FORMAT, shard, question, sections: distinct(reviews.0.clone()) }
    }

    /// One line of JSON, which [`parse`](Self::parse) reads back.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is text") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote. Fails for any other format.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let part = serde_json::from_slice::<Self>(bytes).map_err(|cause| cause.to_string());
        let known = |part: Self| {
            if part.format == FORMAT {
                Ok(part)
            } else {
                Err(format!("it has format {}", part.format))
            }
        };
        part.and_then(known).map_err(|why| {
            Error::input(format!("it is not a shard's review by this unitsmith: {why}"))
        })
    }

    /// Fails unless there is one part for each shard, all of one run: a lost one must not pass for a clean one.
    pub fn merge(parts: Vec<Self>) -> Result<Masked> {
        let asked = |part: &Self| format!("`{}` in {} shards", part.question, part.shard.1);
        let mut present = BTreeSet::new();
        for part in &parts {
            let (index, count) = part.shard;
            if asked(part) != asked(&parts[0]) {
                let [first, other] = [&parts[0], part].map(asked);
                let message = format!("the parts are of different runs: {first}, and {other}");
                return Err(Error::environment(message).hint("run every shard again"));
            } else if !present.insert(index) {
                return Err(Error::environment(format!("shard {index}/{count} is there twice")));
            }
        }
        let count = parts.first().map_or(1, |part| part.shard.1);
        if let Some(lost) = (1..=count).find(|index| !present.contains(index)) {
            return Err(Error::environment(format!(
                "the review of shard {lost}/{count} is missing"
            )));
        }
        let each = |Section { titles, review }| {
            titles.into_iter().map(move |title| Review { title, ..Review::clone(&review) })
        };
        let mut reviews: Vec<_> =
            parts.into_iter().flat_map(|part| part.sections).flat_map(each).collect();
        reviews.sort_by(|a, b| a.title.cmp(&b.title));
        // Each shard that could not run has said the same.
        reviews.dedup();
        Ok(Masked(reviews))
    }
}
