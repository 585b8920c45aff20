//! Scalars without quotes.

use super::cursor::{is_blank, is_gap};
use super::{Dialect, Parser, Result};
use crate::{Node, Scalar};

impl<'a> Parser<'a> {
    /// The scalar that starts here. It continues on lines indented by more than `indent`.
    pub(super) fn plain(&mut self, indent: isize, flow: bool) -> Result<Node> {
        match self.peek() {
            b'\t' => return Err(self.error("a tab indents this line; YAML needs spaces")),
            b'-' | b'?' | b':'
                if !is_gap(self.byte(self.at + 1)) && (!flow || self.peek() == b'-') => {}
            first @ (b'-' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!'
            | b'|' | b'>' | b'%' | b'@' | b'`') => {
                return Err(self.error(format!(
                    "a value cannot start with `{}` here; quote it",
                    first as char
                )));
            }
            _ => {}
        }
        let pos = self.pos();
        let first = self.plain_line(flow);
        let mut joined = false;
        while self.peek() == b'\n' {
            let (at, line, line_start) = (self.at, self.line, self.line_start);
            while self.peek() == b'\n' {
                self.next_line();
                self.skip_spaces();
                let margin = if flow { self.flow_indent } else { indent };
                if self.peek() == b'\t'
                    && self.column() <= margin
                    && self.dialect != Dialect::Lenient
                {
                    return Err(self.error("a tab indents this line; YAML needs spaces"));
                }
                if self.column() > indent {
                    self.skip_blanks();
                }
            }
            let ends = self.leaves_block(indent) || self.peek() == b'#';
            let more = if ends { "" } else { self.plain_line(flow) };
            if more.is_empty() {
                // Inside a block the next token has been found; a flow key must stay on its line.
                if flow || self.peek() == b':' {
                    (self.at, self.line, self.line_start) = (at, line, line_start);
                }
                break;
            }
            if !std::mem::replace(&mut joined, true) {
                self.buffer.clear();
                self.buffer.push_str(first);
            }
            self.fold_breaks(self.line - line);
            self.buffer.push_str(more);
        }
        let scalar = Scalar::plain(if joined { &self.buffer } else { first });
        Ok(Node { data: crate::node::Data::Scalar(scalar), pos })
    }

    /// One line break reads as a space, and each further one as itself. U+2028 and U+2029 never fold.
    pub(super) fn fold_breaks(&mut self, breaks: u32) {
        let first = self.line - breaks;
        match (self.line_end(first), breaks) {
            ('\n', 1) => self.buffer.push(' '),
            ('\n', _) => self.keep_breaks(first + 1..self.line),
            _ => self.keep_breaks(first..self.line),
        }
    }

    /// The scalar's text on this line. Stops at what ends it.
    fn plain_line(&mut self, flow: bool) -> &'a str {
        let (start, bytes) = (self.at, self.text.as_bytes());
        loop {
            let rest = &bytes[self.at..];
            let stop = if flow {
                rest.iter().position(|byte| b"\n:#,?[]{}".contains(byte))
            } else {
                memchr::memchr3(b'\n', b':', b'#', rest)
            };
            self.at += stop.unwrap_or(rest.len());
            match self.peek() {
                b':' if !is_gap(self.byte(self.at + 1)) => self.at += 1,
                b'#' if self.at > start && !is_blank(bytes[self.at - 1]) => self.at += 1,
                _ => return self.text[start..self.at].trim_ascii_end(),
            }
        }
    }
}
