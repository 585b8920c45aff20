//! Values to YAML, as `toYaml` writes them: through JSON, and then in go-yaml's layout.

use std::rc::Rc;

use unitsmith_yaml::{Node, Origin, Scalar, Value as Yaml};

use super::yaml_parse::Lines;
use super::{json, yaml_labels};
use crate::error::{Error, ErrorKind, Result, Walk, check_text};
use crate::value::{Data, Label, Mark, Piece, Value};

/// The YAML text of `value`, less its last line break.
pub(crate) fn encode(value: &Value) -> Result<Value> {
    let mut builder = Builder::default();
    let node = builder.node(value, &mut Walk::default())?;
    let text = unitsmith_yaml::emit(&node).map_err(|why| Error::yaml(ErrorKind::Template, why))?;
    let text = text.strip_suffix('\n').unwrap_or(&text);
    Ok(if builder.is_marked { relabel(text, value) } else { text.into() })
}

/// The tree that `value` is after a trip through JSON.
pub(crate) fn to_node(value: &Value) -> Result<Node> {
    Builder::default().node(value, &mut Walk::default())
}

#[derive(Default)]
struct Builder {
    is_marked: bool,
    bytes: usize,
}

impl Builder {
    fn node(&mut self, value: &Value, walk: &mut Walk) -> Result<Node> {
        self.is_marked |= value.mark.is_some();
        Ok(match &value.data {
            Data::Str(text) => {
                self.bytes += text.len();
                check_text(self.bytes)?;
                match std::str::from_utf8(text) {
                    Ok(text) => text.into(),
                    Err(_) => super::runes::chars(text).collect::<String>().into(),
                }
            }
            Data::Missing | Data::Nil => Node::null(),
            _ if value.is_nil_collection() => Node::null(),
            Data::Bool(truth) => (*truth).into(),
            Data::Int(..) => Scalar::from(Yaml::Int(value.wide_integer().unwrap_or(0))).into(),
            Data::Float(number) => Scalar::from(Yaml::from(*number)).into(),
            Data::List(items, _) => walk.nested(|walk| {
                let items = items.iter().map(|item| self.node(item, walk));
                Ok(Node::seq(items.collect::<Result<Vec<_>>>()?))
            })?,
            Data::Map(map, _) => walk.nested(|walk| {
                let mut pairs = Vec::with_capacity(map.len());
                for (key, entry) in map.entries().iter() {
                    pairs.push((Node::from(&*key.lossy()), self.node(entry, walk)?));
                }
                Ok(Node::map(pairs))
            })?,
            Data::Bytes(_) | Data::Object(_) => self.node(&json::plain(value), walk)?,
        })
    }
}

/// The YAML `text` of `value`, with each scalar's label on the bytes that it became. Reading the
/// text back gives those places, so the emitter need not know of labels.
pub(crate) fn relabel(text: &str, value: &Value) -> Value {
    let documents = unitsmith_yaml::parse(text.as_bytes(), &Origin::local("")).unwrap_or_default();
    let Some(root) = documents.first().filter(|_| value.is_collection()) else {
        return match yaml_labels::written(value, text.as_bytes(), 0..text.len()) {
            Some(pieces) => Value { mark: Some(Rc::new(Mark::Pieces(pieces))), ..text.into() },
            None => Value::from(text).labelled(deep_label(value)),
        };
    };
    let mut starts = Vec::new();
    collect_starts(root, value, &Lines::new(text.as_bytes()), &mut starts);
    let mut pieces = Vec::new();
    for (index, (start, part)) in starts.iter().enumerate() {
        // In block layout, a scalar runs to the end of the line before the next key or item.
        let end = starts.get(index + 1).map_or(text.len(), |&(next, _)| {
            memchr::memrchr(b'\n', &text.as_bytes()[..next]).unwrap_or(0)
        });
        let (range, label) = (*start..end, deep_label(part));
        if !label.is_blank() && !range.is_empty() {
            let in_pieces = matches!(part.mark.as_deref(), Some(Mark::Pieces(_)));
            let exact =
                in_pieces.then(|| yaml_labels::written(part, text.as_bytes(), range.clone()));
            pieces.extend(exact.flatten().unwrap_or_else(|| vec![Piece::new(range, label)]));
        }
    }
    Value { mark: Some(Rc::new(Mark::Pieces(pieces))), ..text.into() }
}

fn collect_starts(node: &Node, value: &Value, lines: &Lines, starts: &mut Vec<(usize, Value)>) {
    match &value.data {
        Data::List(items, _) if !node.items().is_empty() => {
            for (node, item) in node.items().iter().zip(items.iter()) {
                collect_starts(node, item, lines, starts);
            }
        }
        Data::Map(map, _) if !node.pairs().is_empty() => {
            for (key, node) in node.pairs() {
                starts.push((lines.offset(key.pos()), Value::default()));
                match map.get(key.text().unwrap_or_default().as_bytes()) {
                    Some(entry) => collect_starts(node, &entry, lines, starts),
                    None => starts.push((lines.offset(node.pos()), value.clone())),
                }
            }
        }
        _ => starts.push((lines.offset(node.pos()), value.clone())),
    }
}

/// One label for a value and all that it holds.
pub(crate) fn deep_label(value: &Value) -> Label {
    fn gather(value: &Value, label: &mut Label, walk: &mut Walk) -> Result<()> {
        *label = label.or(value.label());
        match &value.data {
            Data::List(items, _) => {
                walk.nested(|walk| items.iter().try_for_each(|item| gather(item, label, walk)))
            }
            Data::Map(map, _) => walk.nested(|walk| {
                map.entries().iter().try_for_each(|(_, entry)| gather(entry, label, walk))
            }),
            _ => Ok(()),
        }
    }
    let mut label = Label::default();
    // Data that is too deep to walk cannot be printed either, so nothing is lost with its rest.
    gather(value, &mut label, &mut Walk::default()).ok();
    label
}
