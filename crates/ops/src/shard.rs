//! Splits a workspace's overlays, or a Flux repository's clusters, among parallel CI jobs.
//!
//! The split is by a hash of the name, so the jobs need not talk to each other. Their shares are
//! only roughly equal.

use std::str::FromStr;

use unitsmith_model::Digest;

/// One of several jobs that split a workspace's overlays, written `K/N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// Which job this is, from 1.
    pub index: usize,
    /// How many jobs there are.
    pub count: usize,
}

impl Shard {
    /// The only job, which has every overlay.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The name alone decides, so that revisions agree, and a job's cache stays of use to it.
    pub fn has(self, overlay: &str) -> bool {
        let number = u64::from_str_radix(&Digest::of(overlay).short(), 16).unwrap_or_default();
        number % self.count as u64 + 1 == self.index as u64
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write it as K/N, with K from 1 to N")
    }
}
