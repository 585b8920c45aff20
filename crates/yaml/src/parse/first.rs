//! Reading as kustomize does, to the letter.
//!
//! kustomize asks go-yaml for one document and never looks at what follows it. It is also stricter
//! than [`parse`](super::parse) about tabs and directives. A file that passes here must build
//! there, so both habits are copied.

use std::sync::Arc;

use super::block::Context;
use super::{Dialect, Parser, Result, decode, name_paste};
use crate::{Node, Origin, Pos};

/// The one document that kustomize takes from a text.
#[derive(Debug, Clone)]
pub struct FirstDocument {
    /// Null if there is none.
    pub node: Node,
    /// Where text follows it that is never read.
    pub ignored: Option<Pos>,
}

/// As kustomize reads a kustomization, a JSON patch or a configuration file.
pub fn parse_first(bytes: &[u8], origin: &Arc<Origin>) -> Result<FirstDocument> {
    let (text, separators) = with_plain_breaks(decode(bytes, origin, Dialect::GoYaml2)?);
    let mut parser = Parser::new(&text, origin);
    (parser.dialect, parser.separators) = (Dialect::GoYaml2, separators);
    parser.first_document().map_err(|error| name_paste(error, &text))
}

/// As kustomize reads objects: the text is first cut at each line that starts with `---`, and one
/// document is taken from each piece. No anchor reaches across a cut.
pub fn parse_objects(bytes: &[u8], origin: &Arc<Origin>) -> Result<Vec<FirstDocument>> {
    let (text, separators) = with_plain_breaks(decode(bytes, origin, Dialect::GoYaml3)?);
    let mut parser = Parser::new(&text, origin);
    (parser.dialect, parser.separators) = (Dialect::GoYaml3, separators);
    let mut pieces = Vec::new();
    loop {
        let cut = parser.next_cut();
        parser.text = &text[..cut.unwrap_or(text.len())];
        parser.anchors.forget();
        pieces.push(parser.first_document().map_err(|error| name_paste(error, &text))?);
        parser.skip_to_end();
        let Some(cut) = cut else { return Ok(pieces) };
        parser.text = &text;
        parser.skip_line();
        let rest = text[cut + 3..parser.at].trim_start();
        if !rest.is_empty() && !rest.starts_with('#') {
            return Err(parser.error("only a comment may follow `---` on its line"));
        }
        parser.next_line();
        if text[parser.at..].starts_with('\u{feff}') {
            parser.at += '\u{feff}'.len_utf8();
            parser.line_start = parser.at;
        }
    }
}

/// [`parse_objects`], with each piece as a list of its documents, of which there is at most one.
pub fn parse_pieces(bytes: &[u8], origin: &Arc<Origin>) -> Result<Vec<Vec<Node>>> {
    let listed =
        |piece: FirstDocument| Vec::from_iter(Some(piece.node).filter(|node| !node.is_null()));
    Ok(parse_objects(bytes, origin)?.into_iter().map(listed).collect())
}

/// go-yaml ends a line at U+2028 and U+2029 too, but keeps them in a scalar as they are. This gives
/// the text with LF in their place, and each of them with the line that it ends.
fn with_plain_breaks(
    text: std::borrow::Cow<'_, str>,
) -> (std::borrow::Cow<'_, str>, Vec<(u32, char)>) {
    let starts = memchr::memchr_iter(0xe2, text.as_bytes());
    if !starts.into_iter().any(|at| text[at..].starts_with(['\u{2028}', '\u{2029}'])) {
        return (text, Vec::new());
    }
    let ends = text.chars().filter(|c| matches!(c, '\n' | '\u{2028}' | '\u{2029}'));
    let separators = (1..).zip(ends).filter(|(_, end)| *end != '\n').collect();
    (text.replace(['\u{2028}', '\u{2029}'], "\n").into(), separators)
}

impl Parser<'_> {
    /// The start of the next line that kustomize cuts at. Its pattern takes the line ends on both
    /// sides, so neither a piece's first line nor an unfinished last one is such a line.
    fn next_cut(&self) -> Option<usize> {
        let rest = &self.text.as_bytes()[self.at..];
        let follows_lf = |at: &usize| {
            self.separators.is_empty()
                || self
                    .line_end(self.line + memchr::memchr_iter(b'\n', &rest[..*at]).count() as u32)
                    == '\n'
        };
        let at = memchr::memmem::find_iter(rest, b"\n---").find(follows_lf)? + 1;
        memchr::memchr(b'\n', &rest[at..]).map(|_| self.at + at)
    }

    fn skip_to_end(&mut self) {
        self.skip_line();
        while !self.at_end() {
            self.next_line();
            self.skip_line();
        }
    }

    fn first_document(&mut self) -> Result<FirstDocument> {
        self.directives()?;
        if self.at_document_marker() {
            if self.peek() == b'.' {
                return Err(self.error("`...` ends a document, and none has begun"));
            }
            self.at += 3;
        }
        let node = self.block_node(-1, Context::Document)?;
        self.skip_to_token();
        // Text that lines up with a list's dashes is still inside the list.
        let dashes = node.pos().column().filter(|_| node.is_seq() && !node.is_flow());
        if dashes.is_some_and(|column| !self.leaves_block(column as isize - 2)) {
            return Err(self.error("expected `- ` to start the next item; check the indentation"));
        }
        let (at, line, line_start) = (self.at, self.line, self.line_start);
        self.look_ahead()?;
        (self.at, self.line, self.line_start) = (at, line, line_start);
        while self.at_document_marker() {
            self.at += 3;
            self.skip_gaps();
        }
        Ok(FirstDocument { node, ignored: (!self.at_end()).then(|| self.pos()) })
    }

    fn directives(&mut self) -> Result<()> {
        self.skip_to_token();
        let first = self.pos();
        let mut seen = Vec::new();
        while self.column() == 0 && self.peek() == b'%' {
            let line = self.text[self.at..].lines().next().unwrap_or_default();
            let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
            match words.collect::<Vec<_>>()[..] {
                ["%YAML", name @ "1.1"] | ["%TAG", name, _] if !seen.contains(&name) => {
                    seen.push(name)
                }
                _ => return Err(self.error("kustomize does not take this `%` line; remove it")),
            }
            self.skip_line();
            self.skip_to_token();
        }
        if seen.is_empty() || (self.at_document_marker() && self.peek() == b'-') {
            self.tag_handles = seen;
            return Ok(());
        }
        Err(crate::Error::new("kustomize parts this `%` line from its document; remove it", first))
    }

    /// go-yaml's scanner runs a little ahead of its parser, so a fault just past the end of the
    /// document still counts.
    fn look_ahead(&mut self) -> Result<()> {
        let mut tokens = if self.dialect == Dialect::GoYaml3 { 3 } else { 1 };
        let mut in_flow = false;
        while tokens > 0 && !self.at_end() {
            tokens -= 1;
            let (line, may_be_key) = (self.line, self.starts_line());
            match self.peek() {
                _ if self.at_document_marker() => self.at += 3,
                b'[' | b'{' => (self.at, in_flow) = (self.at + 1, true),
                b',' | b']' | b'}' => self.at += 1,
                b':' | b'?' if in_flow => self.at += 1,
                mark @ (b'-' | b'?' | b':') if self.at_indicator(mark) => {
                    if !may_be_key {
                        return Err(self.error("unexpected text; check its indentation and quotes"));
                    }
                    self.at += 1;
                    tokens -= 1;
                }
                b'&' | b'!' => _ = self.properties()?,
                b'*' => _ = self.anchor_name()?,
                b'|' | b'>' => drop(self.block_scalar(-1)?),
                b'"' | b'\'' => drop(self.quoted()?),
                _ => drop(self.plain(-1, in_flow)?),
            }
            self.skip_to_token();
            if may_be_key && self.line == line && self.at_indicator(b':') {
                break;
            }
        }
        Ok(())
    }
}
