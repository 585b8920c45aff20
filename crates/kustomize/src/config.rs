//! Reads a map into typed fields, as kustomize does: names match in any case, and null is as good
//! as missing.

use ecow::EcoString;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos, Scalar, Style, Value};

/// A string of a configuration, with its place.
#[derive(Debug, Clone)]
pub(crate) struct Text {
    text: EcoString,
    pub(crate) pos: Pos,
    pub(crate) style: Style,
    /// How many lines [`trimmed`](Self::trimmed) has taken from its start.
    pub(crate) skipped_lines: u32,
}

impl Text {
    pub(crate) fn new(text: &str, pos: &Pos) -> Self {
        Self { text: text.into(), pos: pos.clone(), style: Style::Plain, skipped_lines: 0 }
    }

    pub(crate) fn trimmed(&self) -> Self {
        let lead = &self[..self.len() - self.trim_start().len()];
        let skipped_lines = self.skipped_lines + lead.matches('\n').count() as u32;
        Self { text: self.trim().into(), skipped_lines, ..self.clone() }
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// A kustomization: unknown fields fail, and so does a number where text is wanted.
    Kustomization,
    /// A kustomization that Flux reads and writes again, and so is as forgiving as a plugin.
    Rewritten,
    /// A `configurations` file: only unknown fields fail.
    KnownFields,
    /// A plugin's configuration: neither does.
    Plugin,
}

/// kustomize turns a configuration into JSON first, and that fails also for a part that nothing reads.
pub(crate) fn fits_json(node: &Node) -> Result<()> {
    if let Some((key, _)) = node.pairs().iter().find(|(key, _)| key.is_null()) {
        return Err(Error::input("a key cannot be null; quote it").at(key.pos()));
    }
    match node.value() {
        None if node.scalar().is_some() => {
            Err(Error::input("the value does not fit its tag").at(node.pos()))
        }
        Some(Value::Float(number)) if !number.is_finite() => {
            Err(Error::input("JSON has no infinity or NaN; quote the value").at(node.pos()))
        }
        _ => node
            .items()
            .iter()
            .chain(node.entries().map(|(_, value)| value))
            .try_for_each(fits_json),
    }
}

pub(crate) struct Fields<'a> {
    node: &'a Node,
    strictness: Strictness,
    /// A number or a boolean is taken where text is wanted.
    converts: bool,
    asked: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    /// Reads `node` with `read`, and then refuses the fields that it did not ask for.
    pub(crate) fn read<T>(
        node: &'a Node,
        strictness: Strictness,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        Self::read_with(node, strictness, strictness != Strictness::Kustomization, read)
    }

    /// Reads fields that kustomize keeps in an embedded Go struct. Its YAML library does not see
    /// their types, and so turns no number into text for them or below them.
    pub(crate) fn embedded<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let converts = self.converts;
        self.converts &= self.strictness == Strictness::Rewritten;
        let value = read(self);
        self.converts = converts;
        value
    }

    fn read_with<T>(
        node: &'a Node,
        strictness: Strictness,
        converts: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        crate::edit::expect(node, Node::is_map, "a map")?;
        let mut fields = Self { node, strictness, converts, asked: Vec::new() };
        let value = read(&mut fields)?;
        let is_known = |key: &str| fields.asked.iter().any(|name| name.eq_ignore_ascii_case(key));
        let keys = node.pairs().iter().map(|(key, _)| (key.text().unwrap_or_default(), key.pos()));
        match keys.into_iter().find(|(key, _)| !is_known(key)) {
            Some((key, pos))
                if matches!(strictness, Strictness::Kustomization | Strictness::KnownFields) =>
            {
                let error = Error::input(format!("unknown field `{key}`")).at(pos);
                Err(error.suggest(key, fields.asked.iter().copied()))
            }
            _ => Ok(value),
        }
    }

    /// Checks the types in `metadata`.
    pub(crate) fn check_metadata(&mut self) -> Result<()> {
        let check = |f: &mut Self| {
            f.text("name").and(f.text("namespace"))?;
            f.text_map("labels").and(f.text_map("annotations"))
        };
        self.nested("metadata", check).map(drop)
    }

    pub(crate) fn is_kustomization(&self) -> bool {
        matches!(self.strictness, Strictness::Kustomization | Strictness::Rewritten)
    }

    pub(crate) fn whole(&self) -> &'a Node {
        self.node
    }

    pub(crate) fn pos(&self) -> &'a Pos {
        self.node.pos()
    }

    pub(crate) fn node(&mut self, name: &'static str) -> Option<&'a Node> {
        self.asked.push(name);
        // Of two spellings of one name, Go's decoder meets the one that sorts last, last.
        let spellings = self.node.entries().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        spellings.max_by_key(|(key, _)| *key).map(|(_, value)| value).filter(|node| !node.is_null())
    }

    /// `None` also if it is empty.
    pub(crate) fn text(&mut self, name: &'static str) -> Result<Option<Text>> {
        Ok(self.text_or_empty(name)?.filter(|text| !text.is_empty()))
    }

    pub(crate) fn text_or_empty(&mut self, name: &'static str) -> Result<Option<Text>> {
        self.node(name).map(|node| self.as_text(name, node)).transpose()
    }

    /// Empty if it is missing.
    pub(crate) fn word(&mut self, name: &'static str) -> Result<Text> {
        Ok(self.text(name)?.unwrap_or_else(|| Text::new("", self.pos())))
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Result<bool> {
        let read = |node: &Node| node.as_bool().ok_or_else(|| wrong(name, "true or false", node));
        self.node(name).map_or(Ok(false), read)
    }

    pub(crate) fn integer(&mut self, name: &'static str) -> Result<i64> {
        let read = |node: &Node| node.as_i64().ok_or_else(|| wrong(name, "a whole number", node));
        self.node(name).map_or(Ok(0), read)
    }

    pub(crate) fn texts(&mut self, name: &'static str) -> Result<Vec<Text>> {
        self.items(name)?.iter().map(|item| self.as_text(name, item)).collect()
    }

    /// A map of strings, sorted by key.
    pub(crate) fn text_map(&mut self, name: &'static str) -> Result<Vec<(Text, Text)>> {
        let Some(map) = self.map(name)? else { return Ok(Vec::new()) };
        let pair = |(key, value): &(Node, Node)| {
            let key = Text::new(key.text().unwrap_or_default(), key.pos());
            self.as_text(&key, value).map(|value| (key, value))
        };
        let mut pairs = map.pairs().iter().map(pair).collect::<Result<Vec<_>>>()?;
        pairs.sort_by(|a, b| a.0.text.cmp(&b.0.text));
        Ok(pairs)
    }

    pub(crate) fn map(&mut self, name: &'static str) -> Result<Option<&'a Node>> {
        match self.node(name) {
            Some(node) if !node.is_map() => Err(wrong(name, "a map", node)),
            found => Ok(found),
        }
    }

    pub(crate) fn nested<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.map(name)?
            .map(|node| Self::read_with(node, self.strictness, self.converts, read))
            .transpose()
    }

    pub(crate) fn list<T>(
        &mut self,
        name: &'static str,
        read: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.items(name)?
            .iter()
            .map(|item| Self::read_with(item, self.strictness, self.converts, &read))
            .collect()
    }

    fn items(&mut self, name: &'static str) -> Result<&'a [Node]> {
        match self.node(name) {
            Some(node) if !node.is_seq() => Err(wrong(name, "a list", node)),
            found => Ok(found.map_or(&[], Node::items)),
        }
    }

    fn as_text(&self, name: &str, node: &Node) -> Result<Text> {
        let text = match node.value() {
            Some(Value::Null) => "",
            Some(Value::Str(_)) => node.text().unwrap_or_default(),
            Some(_) if self.converts => node.text().unwrap_or_default(),
            Some(_) => {
                let hint = "put the value in quotes; if it is a template's, add `| string`";
                return Err(wrong(name, "text", node).hint(hint));
            }
            None => return Err(wrong(name, "text", node)),
        };
        let style = node.scalar().map_or(Style::Plain, Scalar::style);
        Ok(Text { style, ..Text::new(text, node.pos()) })
    }
}

fn wrong(name: &str, wanted: &str, node: &Node) -> Error {
    Error::input(format!("`{name}` takes {wanted}, not {}", node.type_name())).at(node.pos())
}
