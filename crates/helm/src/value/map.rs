//! Reading and writing maps. No borrow outlives a call, except through [`Map::entries`], because a
//! template may write to a map while it walks it.

use std::cell::Ref;
use std::cmp::Ordering;

use super::data::{Map, Value};
use super::text::Text;

/// Keys mostly differ in their first bytes, where a plain loop beats a call to `memcmp`.
#[inline]
fn order(left: &[u8], right: &[u8]) -> Ordering {
    match left.iter().zip(right).find(|(a, b)| a != b) {
        Some((a, b)) => a.cmp(b),
        None => left.len().cmp(&right.len()),
    }
}

#[inline]
fn search(entries: &[(Text, Value)], key: &[u8]) -> Result<usize, usize> {
    let (mut low, mut high) = (0, entries.len());
    while low < high {
        let middle = (low + high) / 2;
        match order(&entries[middle].0, key) {
            Ordering::Equal => return Ok(middle),
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = middle,
        }
    }
    Err(low)
}

impl Map {
    /// From entries in any order. The last of a repeated key wins.
    pub(crate) fn new(mut entries: Vec<(Text, Value)>) -> Self {
        if !entries.is_sorted_by(|a, b| order(&a.0, &b.0).is_lt()) {
            entries.reverse();
            entries.sort_by(|a, b| order(&a.0, &b.0));
            entries.dedup_by(|later, first| later.0 == first.0);
        }
        Self::sorted(entries)
    }

    /// From entries that are in order and distinct, as those of another map are.
    pub(crate) fn sorted(entries: Vec<(Text, Value)>) -> Self {
        Self { entries: entries.into(), may_cycle: false.into() }
    }

    pub(crate) fn of<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    #[inline]
    pub(crate) fn get(&self, key: &[u8]) -> Option<Value> {
        let entries = self.entries.borrow();
        search(&entries, key).ok().map(|index| entries[index].1.clone())
    }

    pub(crate) fn has(&self, key: &[u8]) -> bool {
        search(&self.entries.borrow(), key).is_ok()
    }

    pub(crate) fn insert(&self, key: Text, value: Value) {
        let mut entries = self.entries.borrow_mut();
        match search(&entries, &key) {
            Ok(index) => entries[index].1 = value,
            Err(index) => entries.insert(index, (key, value)),
        }
    }

    pub(crate) fn remove(&self, key: &[u8]) {
        let mut entries = self.entries.borrow_mut();
        if let Ok(index) = search(&entries, key) {
            entries.remove(index);
        }
    }

    pub(crate) fn retain(&self, mut keep: impl FnMut(&Value) -> bool) {
        self.entries.borrow_mut().retain(|(_, value)| keep(value));
    }

    pub(crate) fn clear(&self) {
        drop(self.entries.take());
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    /// The entries, for a walk that writes to no map.
    pub(crate) fn entries(&self) -> Ref<'_, [(Text, Value)]> {
        Ref::map(self.entries.borrow(), Vec::as_slice)
    }

    /// The entries as they are now, for a walk that may write.
    pub(crate) fn snapshot(&self) -> Vec<(Text, Value)> {
        self.entries.borrow().clone()
    }
}

impl Value {
    /// What is at a path of keys with dots between, as conditions and imports name it.
    pub(crate) fn at_path(&self, path: &str) -> Option<Value> {
        path.split('.').try_fold(self.clone(), |value, key| value.as_map()?.get(key.as_bytes()))
    }
}
