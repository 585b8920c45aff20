//! Waivers that have outlived the deletion which they allowed.
//!
//! A waiver stays in its file after the object has gone. If the object comes back, that waiver would
//! let its new data go without a word.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity, Waiver};

use crate::findings::unused_waiver;
use crate::loss::loss;
use crate::upgrade::Upgrade;

/// A warning for each of the `unused` waivers that allows the deletion of an object which is added.
pub(crate) fn left_over(upgrade: &Upgrade, unused: &[&Waiver]) -> Vec<Finding> {
    let mut added = FxHashMap::<_, Vec<_>>::default();
    for new in upgrade.added.iter().filter(|new| loss(new.placed.object).is_some()) {
        added.entry(new.placed.key.name).or_default().push(new.placed);
    }
    let finding = |waiver: &&Waiver| {
        let pattern = waiver.object.as_deref().filter(|_| waiver.code == Code::DestructivePrune)?;
        let back = added.get(pattern.rsplit('/').next()?)?.iter().find(|new| {
            new.id().matches(pattern)
                && waiver.unit.as_ref().is_none_or(|unit| *unit == new.unit.name)
                && waiver.to_version.as_ref().is_none_or(|to| Some(to) == new.unit.version.as_ref())
        })?;
        let message =
            format!("{} is added, and a waiver would already let it be deleted", back.id());
        Some(
            Finding { message, ..unused_waiver(waiver, Severity::Warning) }
                .hint("remove the waiver"),
        )
    };
    unused.iter().filter_map(finding).collect()
}
