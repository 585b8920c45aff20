//! Trees of values into the template's values, and the table that says where each was written.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_yaml::{Node, Pos, Tag};

use crate::error::Result;
use crate::go::yaml_parse;
use crate::value::{Label, Map, Taint, Text, Value};

/// A value, as the file or flag that set it has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValueOrigin {
    /// As `--set` spells it, such as `image.tag` or `hosts[0].name`. For a subchart's default, it
    /// starts at the subchart's own `values.yaml`.
    pub path: String,
    /// Where its key, or the item, is written.
    pub pos: Pos,
}

#[derive(Clone)]
pub(super) enum Step {
    Key(Text),
    Index(usize),
}

/// How the scalars of one layer are read.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub(super) taint: Taint,
    /// Whole numbers are `int64`, as only `--set` makes them.
    pub(super) has_integers: bool,
}

/// The values that labels can name, numbered from 1. It stays empty unless it is on.
#[derive(Default)]
pub(crate) struct Sources {
    is_on: bool,
    entries: Vec<(u32, Step, Pos)>,
    origins: FxHashMap<u32, Arc<ValueOrigin>>,
    /// The texts that are secret in the layer that is being read.
    pub(super) secrets: FxHashSet<String>,
}

impl Sources {
    pub(crate) fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    /// The number of the last value so far.
    pub(crate) fn last(&self) -> u32 {
        self.entries.len() as u32
    }

    pub(super) fn add(&mut self, parent: u32, step: &Step, pos: &Pos) -> u32 {
        if self.is_on {
            self.entries.push((parent, step.clone(), pos.clone()));
        }
        self.last()
    }

    pub(crate) fn pos(&self, source: u32) -> Option<&Pos> {
        self.entries.get((source as usize).checked_sub(1)?).map(|(.., pos)| pos)
    }

    pub(crate) fn origin(&mut self, source: u32) -> Option<Arc<ValueOrigin>> {
        if let Some(known) = self.origins.get(&source) {
            return Some(known.clone());
        }
        let (parent, step, pos) = self.entries.get((source as usize).checked_sub(1)?)?.clone();
        let above = self.origin(parent).map(|parent| parent.path.clone()).unwrap_or_default();
        let path = match step {
            Step::Index(index) => format!("{above}[{index}]"),
            Step::Key(key) => Self::join(&above, &key.lossy()),
        };
        Some(self.origins.entry(source).or_insert(Arc::new(ValueOrigin { path, pos })).clone())
    }

    /// The path of `key` in the map at `above`.
    pub(crate) fn join(above: &str, key: &str) -> String {
        format!("{above}{}{}", if above.is_empty() { "" } else { "." }, key.replace('.', "\\."))
    }

    /// The value of `node`, whose own number is `source`.
    pub(super) fn read(&mut self, node: &Node, source: u32, reading: Reading) -> Result<Value> {
        let mut taint = Taint::NONE;
        let value = if node.is_map() {
            let mut entries = Vec::with_capacity(node.pairs().len());
            for (name, entry) in node.pairs() {
                let key = Text::from(&*yaml_parse::key(name)?);
                let own = if self.is_on {
                    self.add(source, &Step::Key(key.clone()), name.pos())
                } else {
                    0
                };
                entries.push((key, self.read(entry, own, reading)?));
            }
            Map::new(entries).into()
        } else if node.is_seq() {
            let mut items = Vec::with_capacity(node.items().len());
            for (index, item) in node.items().iter().enumerate() {
                let own = self.add(source, &Step::Index(index), item.pos());
                items.push(self.read(item, own, reading)?);
            }
            Value::list(items)
        } else {
            let is_secret = node.text().is_some_and(|text| self.secrets.contains(text));
            taint = if is_secret { Taint::SECRET } else { reading.taint };
            let is_integer =
                reading.has_integers && node.scalar().is_some_and(|own| own.tag() == Tag::Int);
            match is_integer.then(|| node.as_i64()).flatten() {
                Some(number) => Value::int64(number),
                None => yaml_parse::scalar(node)?,
            }
        };
        Ok(value.labelled(Label { source, taint, ..Label::default() }))
    }

    /// Merges a file's documents into `target`. Maps merge at every depth, and all else replaces.
    pub(super) fn merge(
        &mut self,
        target: &Map,
        documents: &[Node],
        reading: Reading,
    ) -> Result<()> {
        for document in documents {
            self.read(document, 0, reading)?.as_map().inspect(|map| overlay(target, map));
        }
        Ok(())
    }
}

fn overlay(target: &Map, source: &Map) {
    for (key, new) in source.snapshot() {
        match target.get(&key).as_ref().and_then(Value::as_map).zip(new.as_map()) {
            Some((old, new)) => overlay(old, new),
            None => target.insert(key, new),
        }
    }
}
