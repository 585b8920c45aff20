//! Pairs the items of two lists.
//!
//! Pairing by key keeps one inserted container or variable from showing as a change of all that
//! follow it. A list without a usable key is aligned by content, as the lines of a text are.

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use unitsmith_yaml::Node;

use crate::kube::text;

/// The merge keys of Kubernetes' lists, which custom resources follow by convention. The first
/// field of a key must be in every item.
const MERGE_KEYS: &[&[&str]] = &[
    &["mountPath"],
    &["devicePath"],
    &["name"],
    &["name", "kind", "namespace"],
    &["containerPort", "protocol"],
    &["port", "protocol"],
    &["topologyKey", "whenUnsatisfiable"],
    &["key", "effect"],
    &["type"],
    &["path"],
    &["host"],
    &["ip"],
];

/// To align sequences is quadratic in what differs, so longer ones are compared in step.
const LONGEST_ALIGNED: usize = 5_000;

/// An item's name in a path, and the item on each side.
pub(super) type Item<'a> = (String, Option<&'a Node>, Option<&'a Node>);

/// The items paired by the first merge key that tells them all apart, in the new order.
pub(super) fn by_key<'a>(was: &'a [Node], now: &'a [Node]) -> Option<Vec<Item<'a>>> {
    let (old_keys, new_keys) =
        MERGE_KEYS.iter().find_map(|fields| keys(was, fields).zip(keys(now, fields)))?;
    let mut olds: FxHashMap<_, _> = old_keys.iter().zip(was).collect();
    let mut items: Vec<_> = new_keys
        .into_iter()
        .zip(now)
        .map(|(key, new)| (olds.remove(&key), key, new))
        .map(|(old, key, new)| (key, old, Some(new)))
        .collect();
    items
        .extend(old_keys.iter().filter_map(|key| Some((key.clone(), Some(*olds.get(key)?), None))));
    Some(items)
}

fn keys(items: &[Node], fields: &[&str]) -> Option<Vec<String>> {
    let mut seen = FxHashSet::default();
    let key = |item: &Node| {
        let parts: Vec<_> =
            fields.iter().map(|field| text(item, field)).filter(|part| !part.is_empty()).collect();
        Some(parts.join("/"))
            .filter(|key| !text(item, fields[0]).is_empty() && seen.insert(key.clone()))
    };
    items.iter().map(key).collect()
}

/// The items that differ, by position, after equal items have been aligned.
pub(super) fn by_position<'a>(was: &'a [Node], now: &'a [Node]) -> Vec<Item<'a>> {
    let texts = |items: &[Node]| items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>();
    let mut items = Vec::new();
    for (old, new) in differing(&texts(was), &texts(now)) {
        for offset in 0..old.len().max(new.len()) {
            let (old_item, new_item) = (was[old.clone()].get(offset), now[new.clone()].get(offset));
            let index = offset + if new_item.is_some() { new.start } else { old.start };
            items.push((index.to_string(), old_item, new_item));
        }
    }
    items
}

type Span = std::ops::Range<usize>;

/// The runs in which two sequences differ, each as its place in the old and in the new one.
pub(super) fn differing<T: Ord + std::hash::Hash>(was: &[T], now: &[T]) -> Vec<(Span, Span)> {
    let start = was.iter().zip(now).take_while(|(a, b)| a == b).count();
    let end = was[start..]
        .iter()
        .rev()
        .zip(now[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (old, new) = (start..was.len() - end, start..now.len() - end);
    if old.len().min(new.len()) > LONGEST_ALIGNED {
        return vec![(old, new)];
    }
    let shift = |span: Span| span.start + start..span.end + start;
    let operations = capture_diff_slices(Algorithm::Myers, &was[old], &now[new])
        .into_iter()
        .map(|op| op.as_tag_tuple());
    operations
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, old, new)| (shift(old), shift(new)))
        .collect()
}
