//! YAML to values, as Helm reads it: YAML 1.1 through JSON, so that `yes` is true, every key is a
//! string, every number is a `float64`, and the last of a repeated key wins.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use unitsmith_yaml::{Node, Origin, Pos, Tag, Value as Yaml};

use super::{number, yaml_labels};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Data, Map, Mark, Text, Value};

/// Stands in for `<<` while the text is parsed. The parser merges by the specification, under which
/// a map's own keys win. In Helm's reader a merge also overwrites the keys that are written above it.
const MERGE: &str = "\u{80000}";

/// The offsets at which a text's lines start.
pub(crate) struct Lines(Vec<usize>, usize);

impl Lines {
    pub(crate) fn new(text: &[u8]) -> Self {
        let later = memchr::memchr_iter(b'\n', text).map(|at| at + 1);
        Self([0].into_iter().chain(later).collect(), text.len())
    }

    pub(crate) fn offset(&self, pos: &Pos) -> usize {
        let line = self.0.get(pos.line().unwrap_or(1) as usize - 1).unwrap_or(&self.1);
        self.1.min(line + pos.column().unwrap_or(1) as usize - 1)
    }
}

/// The documents of `text`, with merge keys resolved as Helm resolves them.
pub(crate) fn documents(
    text: &[u8],
    origin: &Arc<Origin>,
) -> Result<Vec<Node>, unitsmith_yaml::Error> {
    let Some(text) = memchr::memmem::find(text, b"<<:").and_then(|_| str::from_utf8(text).ok())
    else {
        return unitsmith_yaml::parse(text, origin);
    };
    // The first parse refuses a merge of what is no map, and knows the true columns.
    match unitsmith_yaml::parse(text.as_bytes(), origin) {
        Err(error) if error.duplicate_key.is_none() => return Err(error),
        Ok(documents) if text.contains(MERGE) => return Ok(documents),
        _ => {}
    }
    let hidden = text.replace("<<:", &format!("{MERGE}:"));
    Ok(unitsmith_yaml::parse(hidden.as_bytes(), origin)?.iter().map(resolve_merges).collect())
}

fn resolve_merges(node: &Node) -> Node {
    let resolved = if let Some(scalar) = node.scalar() {
        scalar.with_text(&scalar.text().replace(MERGE, "<<")).into()
    } else if node.is_seq() {
        Node::seq(node.items().iter().map(resolve_merges))
    } else {
        let mut pairs: Vec<(Node, Node)> = Vec::new();
        let mut inherited = Vec::new();
        for (key, value) in node.pairs() {
            let value = resolve_merges(value);
            if key.text() != Some(MERGE) {
                if inherited.contains(key) {
                    pairs.retain(|(earlier, _)| earlier != key);
                }
                pairs.push((resolve_merges(key), value));
                continue;
            }
            let sources = if value.is_seq() { value.items() } else { std::slice::from_ref(&value) };
            for (key, value) in sources.iter().rev().flat_map(Node::pairs) {
                pairs.retain(|(earlier, _)| earlier != key);
                pairs.push((key.clone(), value.clone()));
                inherited.push(key.clone());
            }
        }
        Node::map(pairs)
    };
    resolved.placed(node.pos())
}

/// The part of `text` that go-yaml reads for one document. It never looks at what follows: a
/// second document, or lines that are indented less than the first.
pub(crate) fn first_document(text: &[u8]) -> &[u8] {
    let (mut at, mut indent, mut begun) = (0, None, false);
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let content = line.trim_ascii();
        let own = line.iter().take_while(|byte| **byte == b' ').count();
        let is_marker = (line.starts_with(b"---") || line.starts_with(b"..."))
            && line.get(3).is_none_or(u8::is_ascii_whitespace);
        if !matches!(content, [] | [b'#' | b'%', ..]) {
            if (is_marker && begun) || indent > Some(own) {
                return &text[..at];
            }
            if !is_marker && indent.is_none() {
                let is_block = content.contains(&b':') || content.starts_with(b"- ");
                indent = Some(if is_block && !b"{[\"'".contains(&content[0]) { own } else { 0 });
            }
            begun = true;
            if indent == Some(0) && !has_marker(&text[at..]) {
                break;
            }
        }
        at += line.len();
    }
    text
}

fn has_marker(text: &[u8]) -> bool {
    [b"\n---", b"\n..."].iter().any(|marker| memchr::memmem::find(text, *marker).is_some())
}

/// The first document of the string `text`. Each scalar keeps the labels of its own bytes.
pub(crate) fn decode(text: &Value) -> Result<Value> {
    static ORIGIN: LazyLock<Arc<Origin>> = LazyLock::new(|| Origin::local("text"));
    let bytes = first_document(text.text());
    let documents = documents(bytes, &ORIGIN).map_err(|why| Error::yaml(ErrorKind::Input, why))?;
    let Some(root) = documents.first() else { return Ok(Value::default()) };
    let Some(mark) = &text.mark else { return convert(root, &|_, value| value) };
    let lines = Lines::new(bytes);
    let mut starts = vec![bytes.len()];
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        starts.push(lines.offset(node.pos()));
        pending.extend(node.items().iter().chain(node.pairs().iter().flat_map(|(k, v)| [k, v])));
    }
    starts.sort_unstable();
    convert(root, &|node, value| {
        let start = lines.offset(node.pos());
        let next = starts.get(starts.partition_point(|other| *other <= start));
        let range = start..next.copied().unwrap_or(bytes.len());
        let exact = matches!(**mark, Mark::Pieces(_))
            .then(|| yaml_labels::read(&value, text, range.clone()));
        exact.flatten().unwrap_or_else(|| value.labelled(mark.summary(range)))
    })
}

/// The values in a tree. `finish` sees each scalar.
pub(crate) fn convert(node: &Node, finish: &impl Fn(&Node, Value) -> Value) -> Result<Value> {
    if node.is_seq() {
        let items = node.items().iter().map(|item| convert(item, finish));
        return Ok(Value::list(items.collect::<Result<Vec<_>>>()?));
    }
    if !node.is_map() {
        return Ok(finish(node, scalar(node)?));
    }
    let mut entries = Vec::with_capacity(node.pairs().len());
    for (name, value) in node.pairs() {
        entries.push((Text::from(&*key(name)?), convert(value, finish)?));
    }
    Ok(Map::new(entries).into())
}

fn meaning(node: &Node) -> Result<Yaml<'_>> {
    let scalar = node.scalar();
    let meaning = scalar.and_then(|scalar| match scalar.legacy_bool() {
        Some(truth) => Some(Yaml::Bool(truth)),
        None if scalar.tag() == Tag::Timestamp => Some(Yaml::Str(scalar.text().into())),
        None => scalar.value(),
    });
    meaning.ok_or_else(|| fault("the value does not fit its tag", node))
}

fn fault(message: &str, node: &Node) -> Error {
    Error::new(ErrorKind::Input, message).at(node.pos().clone())
}

/// The value of a scalar.
pub(crate) fn scalar(node: &Node) -> Result<Value> {
    Ok(match meaning(node)? {
        Yaml::Null => Data::Nil.into(),
        Yaml::Bool(truth) => truth.into(),
        Yaml::Int(number) => (number as f64).into(),
        Yaml::Float(number) if number.is_finite() => number.into(),
        Yaml::Float(_) => return Err(fault("Helm takes no infinity or NaN; quote it", node)),
        Yaml::Str(text) => (*text).into(),
    })
}

/// The string that a scalar is as a key, or in a field that holds text.
pub(crate) fn key(node: &Node) -> Result<Cow<'_, str>> {
    // Helm prints a float in such a place with the digits of a 32-bit one.
    let narrow = |wide: f64| (wide as f32).to_string().parse().map(|n| number::general(n, None));
    Ok(match meaning(node)? {
        Yaml::Str(text) => text,
        Yaml::Null => return Err(fault("a key cannot be null; quote it", node)),
        Yaml::Bool(truth) => truth.to_string().into(),
        Yaml::Int(number) if node.scalar().is_some_and(|own| own.tag() != Tag::Float) => {
            number.to_string().into()
        }
        Yaml::Int(number) => narrow(number as f64).unwrap_or_default().into(),
        Yaml::Float(number) if number.is_finite() => narrow(number).unwrap_or_default().into(),
        Yaml::Float(_) => node.text().unwrap_or_default().to_lowercase().into(),
    })
}

/// The documents of a file that must hold only maps, such as a values file.
pub(crate) fn maps(text: &[u8], origin: &Arc<Origin>, kind: ErrorKind) -> Result<Vec<Node>> {
    // Helm reads these by line, and so ends the last one, which shows in a block of text.
    let ended =
        if text.ends_with(b"\n") { Cow::Borrowed(text) } else { [text, b"\n"].concat().into() };
    let documents = documents(&ended, origin).map_err(|why| Error::yaml(kind, why))?;
    if let Some(other) = documents.iter().find(|document| !document.is_map()) {
        let message = format!("the file must hold a map, and holds {}", other.type_name());
        return Err(Error::new(kind, message).at(other.pos().clone()));
    }
    Ok(documents)
}

/// Fails where [`convert`] would, without the cost of making the values.
pub(crate) fn check(node: &Node) -> Result<()> {
    let may_fail = |node: &Node| node.scalar().is_some_and(|own| own.tag() != Tag::Str);
    if may_fail(node) {
        scalar(node)?;
    }
    for (name, value) in node.pairs() {
        if may_fail(name) {
            key(name)?;
        }
        check(value)?;
    }
    node.items().iter().try_for_each(check)
}
