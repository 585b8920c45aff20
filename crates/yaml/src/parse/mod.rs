//! Text to trees, by recursive descent.
//!
//! The grammar is go-yaml's, which is looser than the specification where people's files are:
//! a quoted scalar or a flow collection may continue at any indentation, a comment may touch a
//! closing quote, and a tab may follow a colon.

mod anchors;
mod block;
mod block_scalar;
mod cursor;
mod first;
mod flow;
mod plain;
mod quoted;

use std::borrow::Cow;
use std::sync::Arc;

use crate::node::Data;
use crate::{Error, Node, Origin, Pos, Scalar, Style, Tag};
use anchors::Anchors;
pub(crate) use anchors::Marks;
use block::Context;
pub use first::{FirstDocument, parse_first, parse_objects, parse_pieces};

/// The largest file that is read.
pub const MAX_BYTES: usize = 256 << 20;

/// The deepest nesting of lists and maps that is read. The deepest real CRDs reach about 50.
pub const MAX_DEPTH: usize = 200;

/// How many bytes are tested for unusual characters at once.
const RUN: usize = 256;

const LONGEST_KEY: usize = 1024;

type Result<T> = std::result::Result<T, Error>;

/// The documents in `bytes`, less those that are empty or null. Repeated keys are kept.
pub fn parse(bytes: &[u8], origin: &Arc<Origin>) -> Result<Vec<Node>> {
    let text = decode(bytes, origin, Dialect::Lenient)?;
    Parser::new(&text, origin).documents().map_err(|error| name_paste(error, &text))
}

/// The first document of `text` as it is written: an alias is the untyped scalar `*name`, and `<<`
/// is a key like any other. [`reprint`](crate::reprint) writes such a tree back.
pub fn parse_unexpanded(text: &str, origin: &Arc<Origin>) -> Result<Node> {
    Ok(parse_marked(text, origin)?.0)
}

/// [`parse_unexpanded`], with the anchors and the aliases that the tree does not show.
pub(crate) fn parse_marked(text: &str, origin: &Arc<Origin>) -> Result<(Node, Marks)> {
    let text = decode(text.as_bytes(), origin, Dialect::Lenient)?;
    let mut parser = Parser::new(&text, origin);
    parser.marks = Some(Marks::default());
    let first = parser.documents()?.into_iter().next().unwrap_or_default();
    Ok((first, parser.marks.unwrap_or_default()))
}

/// Text that was pasted from a page or a chat brings things that look harmless, or cannot be seen.
/// Either is read as part of a plain scalar, so the fault shows on its own line or a later one.
fn name_paste(mut error: Error, text: &str) -> Error {
    let last = error.pos.line().unwrap_or_default();
    let near = (1..=last).zip(text.lines()).filter(|(number, _)| number + 2 >= last);
    let cause = near.filter_map(|(number, line)| {
        if line.starts_with("```") {
            Some(format!("line {number} is a Markdown fence, which is not YAML"))
        } else if line.contains('\u{a0}') {
            Some(format!("line {number} has a no-break space (U+00A0), which is no space to YAML"))
        } else {
            None
        }
    });
    if let Some(cause) = cause.last() {
        error.message = format!("{}; {cause}", error.message);
    }
    error
}

/// The text with LF for every line end, and no byte order mark at its start.
fn decode<'a>(bytes: &'a [u8], origin: &Arc<Origin>, dialect: Dialect) -> Result<Cow<'a, str>> {
    let fault = |message: String, before: &str| {
        Error::new(message, Pos::new(origin, 1 + before.matches('\n').count() as u32, 0))
    };
    if bytes.len() > MAX_BYTES {
        return Err(fault(format!("the file is larger than {} MiB", MAX_BYTES >> 20), ""));
    }
    // Like go-yaml, this also reads UTF-16 that starts with its mark.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(fault("the file is not UTF-8; save it as UTF-8".into(), before));
    }
    // A fold has no early exit, so that it compiles to vector instructions.
    let unusual = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte > b'~');
    let is_plain = |run: &[u8]| run.iter().fold(0, |any, byte| any | u8::from(unusual(*byte))) == 0;
    // Most text that is not plain ASCII has only a few such characters.
    let is_harmless = |(at, run): (usize, &[u8])| {
        let [start, end] =
            [at * RUN, at * RUN + run.len()].map(|edge| text.floor_char_boundary(edge));
        let needs_work = |c| is_forbidden(c) || matches!(c, '\r' | '\u{85}' | '\u{feff}');
        is_plain(run) || !text[start..end].contains(needs_work)
    };
    if text.as_bytes().chunks(RUN).enumerate().all(is_harmless) {
        return Ok(text);
    }
    if let Some((offset, c)) = text.char_indices().find(|&(_, c)| is_forbidden(c)) {
        let message = format!("YAML does not allow the character U+{:04X}", c as u32);
        return Err(fault(message, &text[..offset]));
    }
    if text.contains(['\r', '\u{85}', '\u{feff}']) {
        let text = text.replace("\r\n", "\n").replace(['\r', '\u{85}'], "\n");
        // Files that were joined have a mark at the start of each. To go-yaml, those are text.
        let is_lenient = dialect == Dialect::Lenient;
        return Ok(if is_lenient { text.replace("\n\u{feff}", "\n") } else { text }.into());
    }
    Ok(text)
}

fn is_forbidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Whose habits count where the readers of YAML disagree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// Takes what is harmless, such as a tab on a blank line.
    Lenient,
    GoYaml2,
    GoYaml3,
}

struct Parser<'a> {
    dialect: Dialect,
    /// The lines that end in U+2028 or U+2029, in order.
    separators: Vec<(u32, char)>,
    /// The indentation of the block around the open flow collection.
    flow_indent: isize,
    /// What `%TAG` lines have declared.
    tag_handles: Vec<&'a str>,
    /// If set, aliases are not expanded.
    marks: Option<Marks>,
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    origin: &'a Arc<Origin>,
    depth: usize,
    /// The children of all open collections. Each takes its own off the end when it closes, and
    /// so is allocated once, at its size.
    items: Vec<Node>,
    pairs: Vec<(Node, Node)>,
    /// The scalar that is being put together from several pieces.
    buffer: String,
    anchors: Anchors<'a>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, origin: &'a Arc<Origin>) -> Self {
        Self {
            dialect: Dialect::Lenient,
            separators: Vec::new(),
            flow_indent: -1,
            tag_handles: Vec::new(),
            marks: None,
            text,
            at: 0,
            line: 1,
            line_start: 0,
            origin,
            depth: 0,
            items: Vec::new(),
            pairs: Vec::new(),
            buffer: String::new(),
            anchors: Anchors::default(),
        }
    }

    fn documents(&mut self) -> Result<Vec<Node>> {
        let mut documents = Vec::new();
        loop {
            self.skip_to_token();
            while self.column() == 0 && self.peek() == b'%' {
                self.skip_line();
                self.skip_to_token();
            }
            if self.at_end() {
                return Ok(documents);
            }
            if self.at_document_marker() {
                self.at += 3;
            }
            let document = self.block_node(-1, Context::Document)?;
            self.skip_to_token();
            if !self.at_end() && !self.at_document_marker() {
                return Err(self.error("unexpected text; check its indentation and quotes"));
            }
            if !document.is_null() {
                documents.push(document);
            }
        }
    }

    fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        self.anchors.reach(self.depth);
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(())
    }

    fn too_deep(&self) -> Error {
        self.error(format!("lists and maps nest deeper than {MAX_DEPTH} levels"))
    }

    fn close_seq(&mut self, first: usize, flow: bool, pos: Pos) -> Node {
        self.depth -= 1;
        Node { data: Data::Seq { items: self.items.drain(first..).collect(), flow }, pos }
    }

    fn close_map(&mut self, first: usize, flow: bool, pos: Pos) -> Result<Node> {
        self.depth -= 1;
        if self.pairs[first..].iter().any(|(key, _)| anchors::is_merge_key(key))
            && self.marks.is_none()
        {
            let merged = anchors::merge(self.pairs.split_off(first))?;
            self.pairs.extend(merged);
        }
        Ok(Node { data: Data::Map { pairs: self.pairs.drain(first..).collect(), flow }, pos })
    }

    /// go-yaml gives up on a key whose colon, which stands here, is too far from its `start`.
    fn check_key_length(&self, start: usize) -> Result<()> {
        let is_long = self.at - start > LONGEST_KEY
            && self.text[start..self.at].chars().count() > LONGEST_KEY;
        if is_long && self.dialect != Dialect::Lenient {
            return Err(self.error(format!("a key has more than {LONGEST_KEY} characters")));
        }
        Ok(())
    }

    fn push_pair(&mut self, key: Node, value: Node) -> Result<()> {
        if key.scalar().is_none() {
            let message = "a key must be text; quote a value that starts with `{{` or `[`";
            return Err(Error::new(message, key.pos));
        }
        self.pairs.push((key, value));
        Ok(())
    }

    fn empty(&self, pos: Pos) -> Node {
        Node { data: Data::Scalar(Scalar::new("", Style::Plain, Tag::Null)), pos }
    }

    fn buffered(&self, style: Style, pos: Pos) -> Node {
        Node { data: Data::Scalar(Scalar::new(&self.buffer, style, Tag::Str)), pos }
    }
}
