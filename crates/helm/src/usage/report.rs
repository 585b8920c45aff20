//! From the record of reads to the list of unused values, each with the key that was likely meant.

use rustc_hash::FxHashSet;
use unitsmith_yaml::Pos;

use super::shapes::Shapes;
use crate::value::{Text, Value};
use crate::values::Sources;

/// A value of the user's that no template reads. Of a map that is wholly unread, only the map is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnusedValue {
    /// As `--set` spells it.
    pub path: String,
    /// Where its key is written.
    pub pos: Pos,
    /// The path of a key that the chart does have, if one is like it or has its name elsewhere.
    pub nearest: Option<String>,
}

pub(super) fn unused(
    given: &Value,
    values: &Value,
    shapes: &Shapes,
    sources: &Sources,
) -> Vec<UnusedValue> {
    let places = shapes.touched.iter().filter_map(|source| sources.pos(*source));
    let read_places = places.filter(|pos| pos.line().is_some()).cloned().collect();
    let mut report = Report { shapes, sources, values, read_places, found: Vec::new() };
    report.map(given, "");
    report.found
}

struct Report<'a> {
    shapes: &'a Shapes,
    sources: &'a Sources,
    values: &'a Value,
    read_places: FxHashSet<Pos>,
    found: Vec<UnusedValue>,
}

impl Report<'_> {
    fn map(&mut self, given: &Value, path: &str) {
        let Some(map) = given.as_map() else { return };
        for (key, entry) in map.entries().iter() {
            let (source, own_path) = (entry.label().source, Sources::join(path, &key.lossy()));
            // A map that is read, and of which no key is asked for, was only tested. Any key makes it true.
            if self.shapes.asked.contains_key(&source) {
                self.map(entry, &own_path);
            } else if !self.has_effect(entry) {
                let pos = self.sources.pos(source).cloned().unwrap_or_default();
                let nearest = self.similar(key, given, path).or_else(|| self.moved(key, &own_path));
                self.found.push(UnusedValue { path: own_path, pos, nearest });
            }
        }
    }

    /// A null removes a default, and a map that is only there for its anchor is read by its alias.
    fn has_effect(&self, value: &Value) -> bool {
        let source = value.label().source;
        value.is_nil()
            || self.shapes.touched.contains(&source)
            || self.sources.pos(source).is_some_and(|pos| self.read_places.contains(pos))
            || value.as_map().is_some_and(|map| {
                map.entries().iter().any(|(_, own)| !own.is_nil() && self.has_effect(own))
            })
    }

    /// The key that templates ask this map for and that is most like `key`.
    fn similar(&self, key: &Text, map: &Value, path: &str) -> Option<String> {
        let wanted = key.lossy().to_lowercase();
        let scored = self.shapes.asked.get(&map.label().source)?.iter().filter_map(|other| {
            let lowered = other.lossy().to_lowercase();
            let distance = strsim::osa_distance(&wanted, &lowered);
            let shorter = wanted.len().min(lowered.len());
            let is_part = shorter >= 4 && (lowered.contains(&wanted) || wanted.contains(&lowered));
            let is_close = distance <= wanted.len().div_ceil(3) && distance < shorter;
            (other != key && (is_close || is_part)).then(|| (distance, other.lossy()))
        });
        scored.min().map(|(_, name)| Sources::join(path, &name))
    }

    /// A default of the same name elsewhere, with the path that is most like `path`.
    fn moved(&self, key: &Text, path: &str) -> Option<String> {
        let (mut pending, mut places) = (vec![(String::new(), self.values.clone())], Vec::new());
        while let Some((above, value)) = pending.pop() {
            for (name, entry) in value.as_map().map(|map| map.snapshot()).unwrap_or_default() {
                let own = || Sources::join(&above, &name.lossy());
                places.extend((name == *key && !self.shapes.is_unread(&entry)).then(own));
                pending.extend(entry.as_map().is_some().then(|| (own(), entry.clone())));
            }
        }
        places
            .into_iter()
            .filter(|other| other != path)
            .min_by_key(|other| (strsim::levenshtein(other, path), other.clone()))
    }
}
