//! Seeded random choices.
//!
//! The differential and fuzz tests make their inputs from a seed, so that a failure can be repeated
//! from its seed alone.

use std::ops::Range;

/// SplitMix64, so that a seed gives the same input for good.
pub struct Rng(u64);

impl Rng {
    /// Equal seeds give equal series of choices, on every machine.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A number in `0..end`. Panics if `end` is 0.
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % end as u64) as usize
    }

    /// True once in `chances` calls, on average.
    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    /// One of `all`, which must not be empty.
    pub fn pick<'a>(&mut self, all: &[&'a str]) -> &'a str {
        all[self.below(all.len())]
    }

    /// Up to `most` results of `make`.
    pub fn some(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> String) -> Vec<String> {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }

    /// Replaces each `<a|b|c>` with one of its choices. They may nest.
    pub fn fill(&mut self, template: &str) -> String {
        let mut text = template.to_string();
        while let Some(close) = text.find('>') {
            let open = text[..close].rfind('<').unwrap();
            let choice =
                self.pick(&text[open + 1..close].split('|').collect::<Vec<_>>()).to_string();
            text.replace_range(open..=close, &choice);
        }
        text
    }

    /// Picks one of `templates`, and [fills](Self::fill) it.
    pub fn fill_one(&mut self, templates: &[&str]) -> String {
        let template = self.pick(templates);
        self.fill(template)
    }

    /// `text` with a few slips in it: a piece lost, repeated, moved, or put in from elsewhere.
    pub fn mutate(&mut self, text: &str) -> String {
        let mut pieces: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for _ in 0..=self.below(3) {
            let (at, other) = (self.below(pieces.len() + 1), self.below(pieces.len() + 1));
            let end = (at + 1 + self.below(3)).min(pieces.len());
            match (self.below(6), pieces.get(other).copied()) {
                (0, _) => drop(pieces.drain(at..end)),
                (1, Some(piece)) => pieces.insert(at, piece),
                (2, Some(_)) if at < pieces.len() => pieces.swap(at, other),
                (3, _) => drop(pieces.splice(at..end, [self.pick(SLIPS)])),
                _ => pieces.insert(at, self.pick(SLIPS)),
            }
        }
        pieces.concat()
    }
}

#[rustfmt::skip]
const SLIPS: &[&str] = &[
    " ", "  ", "\n", "\n  ", "\n\n", "\r\n", "\t", "- ", ": ", ":", "? ", ",", "#", " #", "'", "\"", "\\",
    "[", "]", "{", "}", "[]", "{}", "|", "|-\n", ">+\n", "|2\n", "&a ", "*a", "<<: ", "!!str ", "!!int ", "!",
    "---\n", "...\n", "%", "@", "~", "null", "true", "0", "-1", "1e999", "99999999999999999999", "é", "😀",
    ".", "..", "/", "//", "*", "=", "$", "${", "$(", "{{", "}}", "{%", "?",
];

/// `0..usual`, or the `FIRST..END` in `UNITSMITH_SEEDS`.
pub fn seeds(usual: u64) -> Range<u64> {
    let Ok(given) = std::env::var("UNITSMITH_SEEDS") else { return 0..usual };
    let (first, end) = given.split_once("..").expect("UNITSMITH_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}
