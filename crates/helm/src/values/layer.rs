//! The user's values: files and `--set` flags, each a layer over those before it.

use std::sync::Arc;

use unitsmith_yaml::{Node, Origin, Pos};

use super::set::{self, Assignment, SetKind};
use super::sources::{Reading, Sources, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::go::yaml_parse;
use crate::value::{Label, Map, Taint, Value};

/// One source of values.
#[derive(Clone)]
pub struct Layer {
    documents: Vec<Node>,
    assignments: Vec<Assignment>,
    reading: Reading,
    secrets: Vec<String>,
}

impl Layer {
    fn of(documents: Vec<Node>) -> Self {
        Self {
            documents,
            assignments: Vec::new(),
            reading: Reading::default(),
            secrets: Vec::new(),
        }
    }

    /// A values file.
    pub fn parse(bytes: &[u8], origin: &Arc<Origin>) -> Result<Self> {
        yaml_parse::maps(bytes, origin, ErrorKind::Input).map(Self::of)
    }

    /// A map that is already parsed, or null. It is read as YAML 1.1, like a file: a string `yes`
    /// in the plain style is true.
    pub fn tree(map: Node) -> Result<Self> {
        if map.is_map() || map.is_null() {
            return Ok(Self::of(vec![map]));
        }
        let message = format!("values must be a map, and these are {}", map.type_name());
        Err(Error::new(ErrorKind::Input, message).at(map.pos().clone()))
    }

    /// The text of one `--set` flag, or of a variant. `pos` stands for the flag in traces.
    pub fn set(kind: SetKind, text: &str, pos: &Pos) -> Result<Self> {
        let fault = |message: String| Error::new(ErrorKind::Input, message).at(pos.clone());
        let mut layer = Self::of(Vec::new());
        layer.reading.has_integers = matches!(kind, SetKind::Typed);
        if matches!(kind, SetKind::Json) && text.trim_start().starts_with('{') {
            match set::json(text).map_err(fault)? {
                (object, "") => layer.documents.push(object),
                _ => return Err(fault("text follows the JSON object".into())),
            }
        } else {
            layer.assignments = set::parse(text, kind).map_err(fault)?;
        }
        let assigned = layer.assignments.iter_mut().map(|(_, value)| value);
        assigned.chain(&mut layer.documents).for_each(|node| node.relocate(&mut |_| pos.clone()));
        Ok(layer)
    }

    /// Marks each value of the layer, so that what is made from it has [`Taint::SECRET`].
    pub fn secret(mut self) -> Self {
        self.reading.taint = Taint::SECRET;
        self
    }

    /// As [`secret`](Self::secret), but only for the values that are written as one of `texts`.
    pub fn with_secrets(mut self, texts: &[String]) -> Self {
        self.secrets.extend_from_slice(texts);
        self
    }

    /// Where this layer sets `path`, or else the most of it, and how many keys that is.
    pub(super) fn locate(&self, path: &[String]) -> Option<(usize, &Pos)> {
        let in_documents = self.documents.iter().map(|document| {
            let mut node = document;
            let mut descend = |key: &&String| {
                let item = || node.items().get(key.parse::<usize>().ok()?);
                node.get(key).or_else(item).map(|inner| node = inner).is_some()
            };
            (path.iter().take_while(&mut descend).count(), node.pos())
        });
        let in_flags = self.assignments.iter().map(|(steps, value)| {
            let is_same = |(step, key): &(&Step, &String)| match step {
                Step::Key(own) => **own == *key.as_bytes(),
                Step::Index(index) => index.to_string() == **key,
            };
            (steps.iter().zip(path).take_while(is_same).count(), value.pos())
        });
        in_documents.chain(in_flags).max_by_key(|(depth, _)| *depth)
    }

    pub(super) fn is_secret(&self) -> bool {
        self.reading.taint.has(Taint::SECRET) || !self.secrets.is_empty()
    }
}

/// All layers as one map.
pub(crate) fn merge_layers(layers: &[Layer], sources: &mut Sources) -> Result<Value> {
    let merged = Value::from(Map::default());
    for layer in layers {
        sources.secrets = layer.secrets.iter().cloned().collect();
        if let Some(map) = merged.as_map() {
            sources.merge(map, &layer.documents, layer.reading)?;
        }
        for (path, node) in &layer.assignments {
            Assigner { sources, node, reading: layer.reading }.assign(
                Some(merged.clone()),
                path,
                0,
            )?;
        }
    }
    sources.secrets.clear();
    Ok(merged)
}

struct Assigner<'a> {
    sources: &'a mut Sources,
    node: &'a Node,
    reading: Reading,
}

impl Assigner<'_> {
    /// What `old` becomes when the node is put at `path` in it.
    fn assign(&mut self, old: Option<Value>, path: &[Step], source: u32) -> Result<Value> {
        let Some((step, rest)) = path.split_first() else {
            return self.sources.read(self.node, source, self.reading);
        };
        let own = self.sources.add(source, step, self.node.pos());
        let label = Label { source, ..Label::default() };
        let clash = |shape: &str| {
            let message =
                format!("a key goes into {shape}, where earlier values have something else");
            Error::new(ErrorKind::Input, message).at(self.node.pos().clone())
        };
        match step {
            Step::Key(key) => {
                let whole = old.unwrap_or_else(|| Value::from(Map::default()).labelled(label));
                let map = whole.as_map().ok_or_else(|| clash("a map"))?;
                // Helm passes over an empty key.
                if !key.is_empty() {
                    map.insert(key.clone(), self.assign(map.get(key), rest, own)?);
                }
                Ok(whole)
            }
            Step::Index(index) => {
                let whole = old.unwrap_or_else(|| Value::list([]).labelled(label));
                let mut items = whole.items().ok_or_else(|| clash("a list"))?.into_owned();
                items.resize(items.len().max(index + 1), Value::default());
                // In a list, Helm replaces an item that is in the way of a key.
                let stays = |item: &Value| match rest.first() {
                    Some(Step::Key(_)) => item.as_map().is_some(),
                    _ => !item.is_nil(),
                };
                items[*index] =
                    self.assign(Some(items[*index].clone()).filter(stays), rest, own)?;
                Ok(whole.with_data(Value::list(items).data))
            }
        }
    }
}
