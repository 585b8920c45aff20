//! Which entries of the cache may be pushed: those of this workspace that hold no secret.
//!
//! The cache does not know which entry belongs to which unit. So the sources and the clean units
//! are read again through a cache that lists what is used, and each entry on that list is searched
//! for secrets too.

use std::collections::BTreeSet;

use unitsmith_model::secrecy::holds_secret;
use unitsmith_model::{Result, Secrets};
use unitsmith_report::Mask;
use unitsmith_source::{CacheEntry, archive};

use crate::Project;

impl Project {
    /// The entries of its locked sources, and of the renders of those units in which a report
    /// would hide nothing. What the cache lacks of them is fetched and rendered first.
    pub fn shareable_entries(&self) -> Result<BTreeSet<CacheEntry>> {
        let (mut plans, _) = self.plans();
        let releases = self.renderer()?.releases(&plans);
        let secrets: Vec<_> = releases.iter().map(|release| release.secrets()).collect();
        let mask = Mask::new(&Secrets::union(&secrets));
        for (plan, release) in plans.iter_mut().zip(&releases) {
            let mut are_clean = release.units.iter().map(|unit| {
                let mut objects = unit.objects.iter().chain(&unit.delivered);
                !unit.failed && objects.all(|object| mask.changed(object).is_none())
            });
            plan.units.retain(|_| are_clean.next() == Some(true));
        }

        // With nothing in memory yet, all that this one needs comes from the cache.
        let context = self.context.watched();
        let watched = self.in_context(&context);
        let (renderer, cache) = (watched.renderer()?, context.fetcher.cache());
        renderer.sources().vendor(self.lock()?, cache.scratch()?.path())?;
        let is_open = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            mask.text(&text) == text
        };
        let mut entries = cache.take_used(|bytes| match archive::unpack(bytes) {
            Ok(chart) => chart.values().all(|file| is_open(file)),
            Err(_) => is_open(bytes) && !holds_secret(&String::from_utf8_lossy(bytes)),
        });
        renderer.releases(&plans);
        entries.extend(cache.take_used(is_open));
        Ok(entries)
    }
}
