//! What an expression may be, and the record of which values have been read.
//!
//! Only maps that hold something of the user's are followed. Everything else is unknown, which
//! keeps the sets small even in a chart with thousands of defaults.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::{Text, Value};

/// The numbers of some shapes, in order.
pub(super) type Set = Vec<u32>;

/// Anything that holds no value of the user's which is still unread.
pub(super) const UNKNOWN: u32 = 0;

/// The source of a map that only holds something of the user's.
const NOT_GIVEN: u32 = u32::MAX;

/// One possibility.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Unknown,
    /// A string or a number that the template spells out.
    Text(Text),
    /// A string of which only the two ends are known.
    Between(Text, Text),
    /// A map among the values, by its index in `Shapes::maps`.
    Values(usize),
    /// A map or list that the template made. `None` is a key that is not known.
    Dict(Vec<(Option<Text>, Set)>),
}

/// A map among the values, with the source and the shape of each entry that matters.
struct ValuesMap {
    source: u32,
    entries: Vec<(Text, u32, u32)>,
    has_others: bool,
}

/// All shapes of one analysis.
#[derive(Default)]
pub(super) struct Shapes {
    all: Vec<Rc<Shape>>,
    numbers: FxHashMap<Rc<Shape>, u32>,
    maps: Vec<ValuesMap>,
    last_given: u32,
    escaped: FxHashSet<u32>,
    /// The sources that some template looks up.
    pub(super) touched: FxHashSet<u32>,
    /// The keys that templates look for in the map of each source. 0 is the top.
    pub(super) asked: FxHashMap<u32, FxHashSet<Text>>,
}

pub(super) fn union(sets: impl IntoIterator<Item = impl AsRef<[u32]>>) -> Set {
    let mut all = Set::new();
    sets.into_iter().for_each(|set| all.extend(set.as_ref()));
    all.sort_unstable();
    all.dedup();
    all
}

impl Shapes {
    pub(super) fn new(last_given: u32) -> Self {
        let mut shapes = Self { last_given, ..Self::default() };
        shapes.one(Shape::Unknown);
        shapes
    }

    /// The set of only this shape.
    pub(super) fn one(&mut self, shape: Shape) -> Set {
        if let Some(number) = self.numbers.get(&shape) {
            return vec![*number];
        }
        let (shape, number) = (Rc::new(shape), self.all.len() as u32);
        self.all.push(shape.clone());
        self.numbers.insert(shape, number);
        vec![number]
    }

    pub(super) fn get(&self, number: u32) -> Rc<Shape> {
        self.all[number as usize].clone()
    }

    fn source(&self, value: &Value) -> u32 {
        Some(value.label().source).filter(|source| *source <= self.last_given).unwrap_or(0)
    }

    /// The user set it, and no template reads it.
    pub(super) fn is_unread(&self, value: &Value) -> bool {
        let source = self.source(value);
        source != 0 && !self.touched.contains(&source)
    }

    /// The shape of the final values, or of a part of them.
    pub(super) fn value(&mut self, value: &Value, is_top: bool) -> Set {
        let Some(map) = value.as_map() else { return vec![UNKNOWN] };
        let mut entries = Vec::new();
        for (key, entry) in map.entries().iter() {
            let (source, shape) = (self.source(entry), self.value(entry, false)[0]);
            entries.extend((source != 0 || shape != UNKNOWN).then(|| (key.clone(), source, shape)));
        }
        if entries.is_empty() {
            return vec![UNKNOWN];
        }
        let source = match self.source(value) {
            0 if !is_top => NOT_GIVEN,
            source => source,
        };
        self.maps.push(ValuesMap { source, has_others: entries.len() < map.len(), entries });
        self.one(Shape::Values(self.maps.len() - 1))
    }

    /// The strings that `set` may be, if they are all known.
    pub(super) fn texts(&self, set: &[u32]) -> Option<Vec<Text>> {
        let text = |number: &u32| match &*self.all[*number as usize] {
            Shape::Text(text) => Some(text.clone()),
            _ => None,
        };
        set.iter().map(text).collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
    }

    /// Notes that the maps in `set` are read key by key, even if no key is ever asked for.
    pub(super) fn open(&mut self, set: &[u32]) {
        for number in set {
            if let Shape::Values(index) = *self.get(*number) {
                self.asked.entry(self.maps[index].source).or_default();
            }
        }
    }

    /// Reads `key` of each shape in `set`.
    pub(super) fn field(&mut self, set: &[u32], key: &[u8]) -> Set {
        for number in set {
            if let Shape::Values(index) = *self.all[*number as usize] {
                self.asked.entry(self.maps[index].source).or_default().insert(Text::new(key));
            }
        }
        self.entries(set, |own| own == key, true)
    }

    /// Reads every entry of each shape in `set`.
    pub(super) fn elements(&mut self, set: &[u32]) -> Set {
        self.open(set);
        self.entries(set, |_| true, false)
    }

    /// Reads the entries that the strings in `keys` may name.
    pub(super) fn index(&mut self, set: &[u32], keys: &[u32]) -> Set {
        let found = keys.iter().map(|key| match &*self.get(*key) {
            Shape::Text(key) => self.field(set, key),
            Shape::Between(start, end) => {
                self.entries(set, |own| own.starts_with(start) && own.ends_with(end), false)
            }
            _ => self.elements(set),
        });
        let found = union(found.collect::<Vec<_>>());
        if keys.is_empty() { self.elements(set) } else { found }
    }

    fn entries(&mut self, set: &[u32], is_wanted: impl Fn(&[u8]) -> bool, is_one: bool) -> Set {
        let mut found = Set::new();
        for number in set {
            match &*self.all[*number as usize] {
                Shape::Values(index) => {
                    let (map, before) = (&self.maps[*index], found.len());
                    for (_, source, shape) in map.entries.iter().filter(|(key, ..)| is_wanted(key))
                    {
                        self.touched.insert(*source);
                        found.push(*shape);
                    }
                    found.extend(
                        (found.len() == before || (map.has_others && !is_one)).then_some(UNKNOWN),
                    );
                }
                Shape::Dict(entries) => {
                    let wanted = entries
                        .iter()
                        .filter(|(key, _)| key.as_ref().is_none_or(|key| is_wanted(key)));
                    found.extend(wanted.flat_map(|(_, set)| set));
                }
                _ => found.push(UNKNOWN),
            }
        }
        union([found])
    }

    /// Counts all that `set` holds as read, at every depth.
    pub(super) fn escape(&mut self, set: &[u32]) {
        let mut pending = set.to_vec();
        while let Some(number) = pending.pop() {
            if number != UNKNOWN && self.escaped.insert(number) {
                pending.extend(self.elements(&[number]));
            }
        }
    }

    /// Escapes what a path of keys leads to, if all of them are the user's.
    pub(super) fn escape_path(&mut self, start: u32, path: &[u8]) {
        let mut reached = (0, start);
        for key in path.split(|byte| *byte == b'.') {
            let Shape::Values(index) = *self.all[reached.1 as usize] else { return };
            let Some((_, source, shape)) =
                self.maps[index].entries.iter().find(|(own, ..)| **own == *key)
            else {
                return;
            };
            reached = (*source, *shape);
        }
        // A lone word that names a map is more likely a label than a path.
        if reached.1 == UNKNOWN || path.contains(&b'.') {
            let found = path
                .split(|byte| *byte == b'.')
                .fold(vec![start], |set, key| self.field(&set, key));
            self.escape(&found);
        }
    }

    /// Every string that a template has spelled out.
    pub(super) fn all_texts(&self) -> Vec<Text> {
        (0..self.all.len() as u32).filter_map(|number| self.texts(&[number])).flatten().collect()
    }
}
