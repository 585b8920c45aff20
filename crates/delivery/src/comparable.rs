//! The old tree of an object, less the differences that say nothing.
//!
//! Some fields differ without the cluster changing: a random value, a field that Flux is told to
//! ignore, a variable that only the cluster knows. Each function here copies the new value into the
//! old tree, so that plain equality then finds only real changes.

use std::collections::BTreeMap;

use unitsmith_model::{Object, Varying, field_at, field_at_mut};
use unitsmith_yaml::Node;

/// Gives `was` the value that `now` has at each of `paths`, and says how many differed.
pub(crate) fn copy_fields(was: &mut Node, now: &Node, paths: &[Vec<String>]) -> usize {
    let mut taken = 0;
    for path in paths {
        let fields = field_at_mut(was, path).zip(field_at(now, path));
        if let Some((slot, value)) = fields.filter(|(slot, value)| *slot != *value) {
            *slot = value.clone();
            taken += 1;
        }
    }
    taken
}

/// Gives `was` what `new` has wherever a render varies, and says how many fields that changed.
/// Where only some words of a text vary, the others are still compared.
pub(crate) fn copy_varying(was: &mut Node, old: &Object, new: &Object) -> usize {
    let mut fields = BTreeMap::<_, [Option<&Varying>; 2]>::new();
    for (side, object) in [old, new].into_iter().enumerate() {
        for field in &object.marks().varying {
            fields.entry(&field.path).or_default()[side] = Some(field);
        }
    }
    let mut taken = 0;
    for (path, marks) in fields {
        let Some((slot, now)) = field_at_mut(was, path).zip(field_at(new.node(), path)) else {
            continue;
        };
        let is_whole =
            |field: &Option<&Varying>| field.is_some_and(|varying| varying.steady.is_empty());
        let value = match marks {
            _ if marks.iter().any(is_whole) => Some(now.clone()),
            [Some(old), Some(new)] if old.steady.len() == new.steady.len() => {
                let words = old.words(slot).and(new.words(now));
                words.map(|words| old.filled(words.iter().map(String::as_str)))
            }
            // The other side is a live object, or was not rendered twice.
            [Some(old), None] => old.words(now).map(|_| now.clone()),
            [None, Some(new)] => new.words(slot).map(|_| now.clone()),
            _ => None,
        };
        if let Some(value) = value.filter(|value| value != slot) {
            *slot = value;
            taken += 1;
        }
    }
    taken
}

/// `was`, with the new value in each field that Flux ignores, and wherever an unknown variable
/// comes or goes, as that may stand for the same text. What still differs is sure to change.
pub(crate) fn for_sure(was: &Node, old: &Object, new: &Object) -> Node {
    let names = old.marks().unknown.union(&new.marks().unknown);
    let marks: Vec<_> = names.map(|name| format!("${{{name}")).collect();
    let mut was = was.clone();
    copy_fields(&mut was, new.node(), &new.marks().ignored);
    if !marks.is_empty() {
        copy_unknown(&mut was, new.node(), &marks);
    }
    was
}

fn copy_unknown(was: &mut Node, now: &Node, marks: &[String]) {
    let has = |node: &Node, mark: &str| node.as_str().is_some_and(|text| text.contains(mark));
    if marks.iter().any(|mark| has(was, mark) != has(now, mark)) {
        *was = now.clone();
    } else if was != now {
        for (key, value) in was.pairs_mut() {
            if let Some(now) = key.text().and_then(|key| now.get(key)) {
                copy_unknown(value, now, marks);
            }
        }
        was.items_mut()
            .iter_mut()
            .zip(now.items())
            .for_each(|(was, now)| copy_unknown(was, now, marks));
    }
}
