//! Scalars in single or double quotes.

use super::{Parser, Result};
use crate::{Error, Node, Style};

impl Parser<'_> {
    pub(super) fn quoted(&mut self) -> Result<Node> {
        let pos = self.pos();
        let quote = self.peek();
        let (style, escape) =
            if quote == b'"' { (Style::Double, b'\\') } else { (Style::Single, quote) };
        self.at += 1;
        self.buffer.clear();
        loop {
            let rest = &self.text[self.at..];
            let stop = memchr::memchr3(quote, escape, b'\n', rest.as_bytes());
            let Some(stop) = stop.filter(|_| !self.at_document_marker()) else {
                return Err(Error::new("the closing quote is missing", pos));
            };
            self.at += stop;
            if self.peek() == b'\n' {
                self.buffer.push_str(rest[..stop].trim_ascii_end());
                let breaks = self.skip_breaks();
                self.fold_breaks(breaks);
                continue;
            }
            self.buffer.push_str(&rest[..stop]);
            self.at += 1;
            match (rest.as_bytes()[stop], self.peek()) {
                (b'\\', b'\n') => {
                    let breaks = self.skip_breaks();
                    self.keep_breaks(self.line + 1 - breaks..self.line);
                }
                (b'\\', _) => {
                    let escaped = self.escape()?;
                    self.buffer.push(escaped);
                }
                (b'\'', b'\'') => {
                    self.buffer.push('\'');
                    self.at += 1;
                }
                _ => return Ok(self.buffered(style, pos)),
            }
        }
    }

    fn skip_breaks(&mut self) -> u32 {
        let line = self.line;
        while self.peek() == b'\n' {
            self.next_line();
            self.skip_spaces();
            self.skip_blanks();
        }
        self.line - line
    }

    /// The character that the text after a backslash stands for.
    fn escape(&mut self) -> Result<char> {
        let letter = self.peek();
        let width = match letter {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let escaped = match letter {
            b'x' | b'u' | b'U' => self
                .text
                .get(self.at + 1..=self.at + width)
                .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
                .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)),
            b' ' | b'\t' | b'"' | b'\'' | b'\\' => Some(letter as char),
            _ => crate::quoting::ESCAPES
                .iter()
                .find(|(_, name)| *name == letter as char)
                .map(|(c, _)| *c),
        };
        let escaped = escaped
            .ok_or_else(|| self.error("unknown escape in double quotes; write `\\\\` for a backslash, or use single quotes"))?;
        self.at += 1 + width;
        Ok(escaped)
    }
}
