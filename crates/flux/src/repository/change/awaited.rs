//! Which units a unit waits for, as far as a walk has found them.
//!
//! A diff uses this to guess where a CRD comes from before it has rendered the charts: a unit that
//! needs one usually depends on the unit that has it.

use std::collections::{HashMap, HashSet};

use crate::repository::found::WalkedUnit;
use crate::spec::Name;

pub(super) struct Dependencies<'a> {
    found: &'a [WalkedUnit],
    by_name: HashMap<&'a Name, usize>,
    children: Vec<Vec<usize>>,
}

impl<'a> Dependencies<'a> {
    pub(super) fn new(found: &'a [WalkedUnit]) -> Self {
        let mut children = vec![Vec::new(); found.len()];
        for (at, walked) in found.iter().enumerate() {
            walked.reconciler.parent.iter().for_each(|parent| children[*parent].push(at));
        }
        let by_name = found.iter().map(|walked| &walked.reconciler.name).zip(0..).collect();
        Self { found, by_name, children }
    }

    pub(super) fn has(&self, name: &Name) -> bool {
        self.by_name.contains_key(name)
    }

    /// The units that any of `units`, or one above it, depends on, directly or not, with all that
    /// those apply.
    pub(super) fn awaited<'n>(
        &self,
        units: impl IntoIterator<Item = &'n Name>,
    ) -> HashSet<&'a Name> {
        let mut pending =
            Vec::from_iter(units.into_iter().filter_map(|name| self.by_name.get(name).copied()));
        let (mut seen, mut named) = (HashSet::new(), Vec::new());
        while let Some(at) = pending.pop() {
            if seen.insert(at) {
                let reconciler = &self.found[at].reconciler;
                let own = reconciler
                    .dependencies()
                    .filter_map(|(name, _)| self.by_name.get(&name).copied());
                let own = Vec::from_iter(own);
                pending.extend(own.iter().chain(&reconciler.parent));
                named.extend(own);
            }
        }
        let mut all = HashSet::new();
        while let Some(at) = named.pop() {
            if all.insert(&self.found[at].reconciler.name) {
                named.extend(&self.children[at]);
            }
        }
        all
    }
}
