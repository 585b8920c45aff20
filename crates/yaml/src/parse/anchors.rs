//! Anchors, aliases, tags and merge keys, none of which survive in the tree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::is_gap;
use super::{Dialect, MAX_DEPTH, Parser, Result};
use crate::node::Data;
use crate::{Error, Node, Scalar, Style, Tag};

/// How much text the aliases of one file may stand for. An alias costs nothing until the tree is
/// walked, so a few lines could otherwise ask for terabytes.
const MAX_ALIASED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Anchors<'a> {
    by_name: FxHashMap<&'a str, Anchored>,
    aliased_bytes: usize,
    /// The deepest level since the innermost open anchor began.
    deepest: usize,
}

impl Anchors<'_> {
    /// Drops the names. What their aliases have cost still counts.
    pub(super) fn forget(&mut self) {
        self.by_name.clear();
    }

    pub(super) fn reach(&mut self, depth: usize) {
        self.deepest = self.deepest.max(depth);
    }
}

/// The anchors and the aliases of a text, by the nodes that they stand at.
#[derive(Default)]
pub(crate) struct Marks {
    anchors: FxHashMap<Spot, String>,
    aliases: FxHashMap<Spot, String>,
}

/// A line and a column, and whether the node is a scalar: a map starts where its first key does.
type Spot = (Option<u32>, Option<u32>, bool);

fn spot(node: &Node) -> Spot {
    (node.pos().line(), node.pos().column(), node.scalar().is_some())
}

impl Marks {
    pub(crate) fn anchor(&self, node: &Node) -> Option<&str> {
        self.anchors.get(&spot(node)).map(String::as_str)
    }

    /// It was an alias, and has not been given another value.
    pub(crate) fn is_alias(&self, node: &Node) -> bool {
        self.aliases.get(&spot(node)).is_some_and(|text| node.text() == Some(text))
    }
}

struct Anchored {
    node: Node,
    start: usize,
    bytes: usize,
    height: usize,
}

/// What is written in front of a node.
#[derive(Default)]
pub(super) struct Properties<'a> {
    anchor: Option<OpenAnchor<'a>>,
    tag: Option<&'a str>,
}

struct OpenAnchor<'a> {
    name: &'a str,
    /// The offset at which it stands, counting what aliases have added.
    start: usize,
    deepest_outside: usize,
}

impl Properties<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

impl<'a> Parser<'a> {
    /// The anchor and tag that stand here, on this line.
    pub(super) fn properties(&mut self) -> Result<Properties<'a>> {
        let mut properties = Properties::default();
        loop {
            match self.peek() {
                b'&' if properties.anchor.is_none() => {
                    let name = self.anchor_name()?;
                    let deepest_outside = std::mem::replace(&mut self.anchors.deepest, self.depth);
                    let start = self.at + self.anchors.aliased_bytes;
                    properties.anchor = Some(OpenAnchor { name, start, deepest_outside });
                }
                b'!' if properties.tag.is_none() => {
                    let start = self.at;
                    while !is_gap(self.peek()) {
                        self.at += 1;
                    }
                    let tag = &self.text[start..self.at];
                    if self.dialect != Dialect::Lenient && !self.is_tag(tag) {
                        return Err(
                            self.error("`!` starts a tag, and this is none; quote the text")
                        );
                    }
                    properties.tag = Some(tag);
                }
                b'*' if !properties.is_empty() && self.dialect != Dialect::Lenient => {
                    return Err(self.error("an alias cannot have an anchor or a tag"));
                }
                _ => return Ok(properties),
            }
            self.skip_blanks();
        }
    }

    /// It is made of the characters of a URI, and its handle, as `!a!` in `!a!b`, is declared.
    fn is_tag(&self, tag: &str) -> bool {
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        let is_uri = |text: &str| {
            let is_escape =
                |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            !text.is_empty()
                && text.chars().all(|c| is_word(c) || ";/?:@&=+$,.!~*'()[]%".contains(c))
                && text.split('%').skip(1).all(is_escape)
        };
        if let Some(verbatim) = tag.strip_prefix("!<") {
            return verbatim.strip_suffix('>').is_some_and(is_uri);
        }
        match tag[1..].split_once('!').filter(|(handle, _)| handle.chars().all(is_word)) {
            Some((handle, name)) => {
                is_uri(name)
                    && (handle.is_empty() || self.tag_handles.contains(&&tag[..handle.len() + 2]))
            }
            None => tag == "!" || is_uri(tag),
        }
    }

    pub(super) fn combine(&self, a: Properties<'a>, b: Properties<'a>) -> Result<Properties<'a>> {
        if (a.anchor.is_some() && b.anchor.is_some()) || (a.tag.is_some() && b.tag.is_some()) {
            return Err(self.error("a value has two anchors or two tags"));
        }
        Ok(Properties { anchor: a.anchor.or(b.anchor), tag: a.tag.or(b.tag) })
    }

    #[inline]
    pub(super) fn finish(&mut self, mut node: Node, properties: Properties<'a>) -> Node {
        if let (Some(tag), Data::Scalar(scalar)) = (properties.tag, &mut node.data) {
            *scalar = with_tag(scalar, tag);
        }
        if let Some(anchor) = properties.anchor {
            if let Some(marks) = &mut self.marks {
                marks.anchors.insert(spot(&node), anchor.name.into());
            }
            let bytes = self.at + self.anchors.aliased_bytes - anchor.start;
            let height = self.anchors.deepest.saturating_sub(self.depth);
            self.anchors.reach(anchor.deepest_outside);
            // An anchor of the same name inside this node comes later in the text, and so wins.
            let (start, all) = (anchor.start, &mut self.anchors.by_name);
            if all.get(anchor.name).is_none_or(|other| other.start < start) {
                all.insert(anchor.name, Anchored { node: node.clone(), start, bytes, height });
            }
        }
        node
    }

    pub(super) fn alias(&mut self) -> Result<Node> {
        let pos = self.pos();
        let name = self.anchor_name()?;
        let Some(Anchored { node, bytes, height, .. }) = self.anchors.by_name.get(name) else {
            return Err(Error::new(
                "this alias has no anchor before it; quote a value that starts with `*`",
                pos,
            ));
        };
        if let Some(marks) = &mut self.marks {
            let text = format!("*{name}");
            let alias = Node::from(Scalar::new(&text, Style::Plain, Tag::Untyped)).placed(&pos);
            marks.aliases.insert(spot(&alias), text);
            return Ok(alias);
        }
        let (node, depth) = (node.clone(), self.depth + height);
        self.anchors.aliased_bytes += bytes;
        self.anchors.reach(depth);
        if self.anchors.aliased_bytes > MAX_ALIASED_BYTES {
            return Err(Error::new(
                format!("aliases expand to more than {} MiB", MAX_ALIASED_BYTES >> 20),
                pos,
            ));
        }
        if depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(node)
    }

    pub(super) fn anchor_name(&mut self) -> Result<&'a str> {
        self.at += 1;
        let start = self.at;
        while self.peek().is_ascii_alphanumeric() || matches!(self.peek(), b'-' | b'_') {
            self.at += 1;
        }
        if self.at == start || !(is_gap(self.peek()) || b"?:,]}%@`".contains(&self.peek())) {
            return Err(self.error("`&` and `*` start an anchor's name, of letters, digits, `-` and `_`; quote other text"));
        }
        Ok(&self.text[start..self.at])
    }
}

fn with_tag(scalar: &Scalar, tag: &str) -> Scalar {
    let long = tag.strip_prefix("!<tag:yaml.org,2002:").and_then(|name| name.strip_suffix('>'));
    let tag = match tag.strip_prefix("!!").or(long) {
        None if tag == "!" => return scalar.clone(),
        Some("null") => Tag::Null,
        Some("bool") => Tag::Bool,
        Some("int") => Tag::Int,
        Some("float") => Tag::Float,
        Some("timestamp") => Tag::Timestamp,
        Some("binary") => Tag::Binary,
        _ => Tag::Str,
    };
    scalar.clone().tagged(tag)
}

pub(super) fn is_merge_key(key: &Node) -> bool {
    key.scalar().is_some_and(|key| key.text() == "<<" && key.style() == Style::Plain)
}

/// The pairs with each `<<` replaced by what it names. A map's own keys win, then earlier sources.
pub(super) fn merge(pairs: Vec<(Node, Node)>) -> Result<Vec<(Node, Node)>> {
    let (merges, own): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(key, _)| is_merge_key(key));
    if let [(first, _), (again, _), ..] = &merges[..] {
        return Err(Error::duplicate(again.text(), first.pos(), again.pos()));
    }
    let mut seen: FxHashSet<_> = own.iter().map(|(key, _)| key.text()).collect();
    let mut inherited = Vec::new();
    for (key, value) in &merges {
        for source in if value.is_seq() { value.items() } else { std::slice::from_ref(value) } {
            if !source.is_map() {
                return Err(Error::new("`<<` takes a map or a list of maps", key.pos.clone()));
            }
            inherited
                .extend(source.pairs().iter().filter(|(key, _)| seen.insert(key.text())).cloned());
        }
    }
    Ok(own.into_iter().chain(inherited).collect())
}
