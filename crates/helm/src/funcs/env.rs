//! What functions need beyond their arguments: the time, the cluster, and compiled patterns.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::ZonedDateTime;
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_yaml::Node;

use crate::go::pattern;
use crate::value::{Map, Text, Value};

/// What has gone where no taint can follow it.
#[derive(Debug, Clone, Default)]
pub struct UntrackedTaint {
    /// Another render may differ outside the spans that are marked as random or the time.
    pub volatile: bool,
    /// Secret texts that have become keys of maps.
    pub secrets: Vec<String>,
}

/// A chart that builds its patterns from data could otherwise fill the cache without end.
const MOST_PATTERNS: usize = 2048;

/// Text that is encoded after this many others is traced only as a whole.
const MOST_ENCODINGS: usize = 4096;

/// The arguments of one call of `lookup`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    /// Such as `v1` or `apps/v1`.
    pub api_version: String,
    /// Such as `Secret`.
    pub kind: String,
    /// Empty for all namespaces, and for a kind that has none.
    pub namespace: String,
    /// Empty to ask for a list, whose answer is a map with the objects under `items`.
    pub name: String,
}

/// Answers `lookup` with an object or a list, or with `None` if the cluster has no such thing.
pub type Lookup<'a> = &'a (dyn Fn(&Query) -> Option<Node> + Sync);

/// The regular expressions that a chart's renders have compiled. `None` is a malformed one.
#[derive(Default)]
pub(crate) struct Patterns(Mutex<FxHashMap<Text, Option<Arc<Regex>>>>);

impl Patterns {
    pub(super) fn get(&self, source: &[u8]) -> Option<Arc<Regex>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(source) {
            return known.clone();
        }
        let compiled = str::from_utf8(source).ok().and_then(pattern::compile).map(Arc::new);
        let mut cache = lock();
        if cache.len() >= MOST_PATTERNS {
            cache.clear();
        }
        cache.insert(Text::new(source), compiled.clone());
        compiled
    }
}

/// The surroundings of one render.
pub(crate) struct Env<'a> {
    /// In the zone that templates know as `Local`.
    pub(super) now: ZonedDateTime,
    pub(super) patterns: &'a Patterns,
    pub(super) lookup: Option<Lookup<'a>>,
    /// In a ResourceSet's template, what `inputs` returns.
    pub(crate) inputs: Option<Value>,
    pub(crate) queries: RefCell<Vec<Query>>,
    pub(crate) escapes: RefCell<UntrackedTaint>,
    /// The numbers of the values that `index` has returned.
    pub(crate) indexed: RefCell<FxHashSet<u32>>,
    /// For what `b64enc` has made of labelled text, that text.
    pub(crate) encodings: RefCell<FxHashMap<Text, Value>>,
    may_cycle: RefCell<Vec<Weak<Map>>>,
}

impl<'a> Env<'a> {
    pub(crate) fn new(
        now: ZonedDateTime,
        patterns: &'a Patterns,
        lookup: Option<Lookup<'a>>,
    ) -> Self {
        let (queries, escapes, indexed, encodings, may_cycle) = Default::default();
        Self {
            now,
            patterns,
            lookup,
            inputs: None,
            queries,
            escapes,
            indexed,
            encodings,
            may_cycle,
        }
    }

    /// An encoding has one label for all of it, and this keeps those of the pieces inside.
    pub(super) fn note_encoding(&self, encoded: &str, plain: &Value) {
        let mut all = self.encodings.borrow_mut();
        if plain.mark.is_some() && all.len() < MOST_ENCODINGS {
            all.insert(encoded.into(), plain.clone());
        }
    }

    /// Notes that a collection was put into `map`, which may now hold itself.
    pub(super) fn watch(&self, map: &Rc<Map>) {
        if !map.may_cycle.replace(true) {
            let mut watched = self.may_cycle.borrow_mut();
            if watched.len() == watched.capacity() {
                watched.retain(|map| map.strong_count() > 0);
                let alive = watched.len();
                watched.reserve(alive);
            }
            watched.push(Rc::downgrade(map));
        }
    }
}

impl Drop for Env<'_> {
    /// Counted references never free a cycle, and `set . "root" $` makes one.
    fn drop(&mut self) {
        self.may_cycle.take().iter().filter_map(Weak::upgrade).for_each(|map| map.clear());
    }
}
