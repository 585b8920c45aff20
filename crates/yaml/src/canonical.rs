//! What is left of a tree after kustomize has passed it through YAML and JSON on its way out.

use std::borrow::Cow;

use crate::node::Data;
use crate::{Error, Node, Scalar, Style, Tag, Value, key_order, refold};

impl Node {
    /// The data that [`emit`](crate::emit) prints, as a tree: keys sorted, each scalar in its one
    /// spelling, places kept. Fails on what JSON cannot hold, and on a repeated key.
    pub fn canonical(&self) -> Result<Node, Error> {
        canonical(self, Nesting::ROOT)
    }
}

/// Where a node stands, as far as that changes what it means.
#[derive(Clone, Copy)]
pub(crate) struct Nesting {
    root: bool,
    flow: bool,
}

impl Nesting {
    pub(crate) const ROOT: Self = Self { root: true, flow: false };

    pub(crate) fn inside(self, parent: &Node) -> Self {
        Self { root: false, flow: self.flow || parent.is_flow() }
    }
}

fn canonical(node: &Node, nesting: Nesting) -> Result<Node, Error> {
    let inner = nesting.inside(node);
    let data = match &node.data {
        Data::Scalar(scalar) => Data::Scalar(match final_value(scalar, node, nesting)? {
            Value::Str(Cow::Borrowed(_)) => scalar.as_plain_string(),
            value => value.into(),
        }),
        Data::Seq { items, .. } => {
            let mut list = ecow::EcoVec::with_capacity(items.len());
            for item in items {
                list.push(canonical(item, inner)?);
            }
            Data::Seq { items: list, flow: false }
        }
        Data::Map { pairs, .. } => {
            let mut sorted = Vec::with_capacity(pairs.len());
            push_sorted(node, nesting, &mut sorted)?;
            let mut list = ecow::EcoVec::with_capacity(pairs.len());
            for (key, value) in sorted {
                let name = key.scalar().map_or_else(Scalar::null, Scalar::as_plain_string);
                list.push((Node::from(name).placed(&key.pos), canonical(value, inner)?));
            }
            Data::Map { pairs: list, flow: false }
        }
    };
    Ok(Node { data, pos: node.pos.clone() })
}

pub(crate) fn key_text(pair: &(Node, Node)) -> &str {
    pair.0.text().unwrap_or_default()
}

/// Appends a map's pairs in the order in which they are printed.
pub(crate) fn push_sorted<'a>(
    map: &'a Node,
    nesting: Nesting,
    out: &mut Vec<&'a (Node, Node)>,
) -> Result<(), Error> {
    let first = out.len();
    out.extend(map.pairs());
    let pairs = &mut out[first..];
    for pair @ (key, _) in pairs.iter().copied() {
        let is_text = key.scalar().is_some_and(|key| key.read_as() == Tag::Str);
        // At the top, Go decodes into a map by strings, which takes the text of any key that has a value.
        let has_text =
            || key_text(pair).is_empty() || key.value().is_some_and(|value| value != Value::Null);
        if !(is_text || (nesting.root && has_text())) {
            return Err(Error::new(
                format!("the key `{}` is not text; quote it", key_text(pair)),
                key.pos.clone(),
            ));
        }
        if has_unprintable(key_text(pair)) {
            return Err(unprintable(key));
        }
    }
    if pairs.is_sorted_by(|a, b| {
        key_text(a) < key_text(b) && key_order::compare(key_text(a), key_text(b)).is_lt()
    }) {
        return Ok(());
    }
    pairs.sort_by_key(|pair| key_text(pair));
    if let Some(twins) = pairs.windows(2).find(|twins| key_text(twins[0]) == key_text(twins[1])) {
        let (first, again) = (&twins[0].0, &twins[1].0);
        return Err(Error::duplicate(again.text(), first.pos(), again.pos()));
    }
    key_order::sort(pairs, |pair| key_text(pair));
    Ok(())
}

/// What the scalar of `node` means in the output.
pub(crate) fn final_value<'a>(
    scalar: &'a Scalar,
    node: &Node,
    nesting: Nesting,
) -> Result<Value<'a>, Error> {
    let text = scalar.text();
    // go-yaml cannot write these bare inside brackets. It quotes them, which makes them strings.
    if nesting.flow
        && scalar.style() == Style::Plain
        && !scalar.is_explicit()
        && (text.is_empty() || (scalar.read_as() == Tag::Timestamp && text.contains(':')))
    {
        return Ok(Value::Str(text.into()));
    }
    let fault = |message: &str| Error::new(message, node.pos.clone());
    match scalar.value() {
        None => Err(fault(match scalar.tag() {
            Tag::Int | Tag::Float => "text was put into a field that holds a number",
            Tag::Bool => "text was put into a field that holds a boolean",
            Tag::Null => "text was put into a field that is null; make the field an empty string",
            _ => "the value does not fit its type",
        })),
        Some(Value::Float(value)) if !value.is_finite() => {
            Err(fault("JSON has no infinity or NaN; quote the value"))
        }
        Some(Value::Str(text)) if has_unprintable(&text) => Err(unprintable(node)),
        Some(Value::Str(text)) if !nesting.flow && refold::starts_with_tab(scalar, &text) => {
            Err(fault("a block of text cannot start with a tab"))
        }
        Some(Value::Str(text)) if !nesting.flow && scalar.style() == Style::Folded => {
            Ok(Value::Str(refold::refold(text)))
        }
        Some(Value::Str(text)) if !text.is_ascii() && text.contains('\u{85}') => {
            Ok(Value::Str(fold_next_lines(&text).into()))
        }
        Some(value) => Ok(value),
    }
}

/// JSON leaves these characters unescaped, and the YAML reader that comes next refuses them.
fn has_unprintable(text: &str) -> bool {
    text.bytes().fold(false, |any, byte| any | (byte >= 0x7f))
        && text.contains(
            |c| matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}'),
        )
}

fn unprintable(node: &Node) -> Error {
    Error::new("the text holds a control character that cannot be written", node.pos.clone())
}

/// JSON leaves U+0085 unescaped too, and that reader takes it for a line break inside quotes.
fn fold_next_lines(text: &str) -> String {
    let mut folded = String::new();
    let mut rest = text;
    while let Some(at) = rest.find('\u{85}') {
        folded.push_str(rest[..at].trim_end_matches(' '));
        let after = rest[at..].trim_start_matches([' ', '\u{85}']);
        match rest[at..rest.len() - after.len()].matches('\u{85}').count() {
            1 => folded.push(' '),
            breaks => folded.push_str(&"\n".repeat(breaks - 1)),
        }
        rest = after;
    }
    folded + rest
}
