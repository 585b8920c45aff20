//! A position in a template's text, and the delimiters and words that can be read there.

use crate::error::Error;
use crate::go::runes;

/// A fault in a template's text, and its line.
pub(crate) type ParseError = (Error, u32);

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Whose templates these are. That decides the delimiters, and which functions there are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Helm,
    /// The Flux Operator's.
    ResourceSet,
}

impl Dialect {
    /// An action opens with two of the first byte, and closes with two of the second.
    pub(super) fn delimiters(self) -> (u8, u8) {
        match self {
            Self::Helm => (b'{', b'}'),
            Self::ResourceSet => (b'<', b'>'),
        }
    }
}

pub(super) struct Scanner<'a> {
    pub(super) dialect: Dialect,
    pub(super) text: &'a [u8],
    pub(super) at: usize,
    /// Lines are counted up to this offset, and this many were found.
    counted: (usize, u32),
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Self { dialect, text, at: 0, counted: (0, 1) }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub(super) fn line(&mut self) -> u32 {
        let (offset, line) = self.counted;
        if offset < self.at {
            let breaks = self.text[offset..self.at].iter().filter(|byte| **byte == b'\n').count();
            self.counted = (self.at, line + breaks as u32);
        }
        self.counted.1
    }

    pub(super) fn fault(&mut self, message: impl Into<String>) -> ParseError {
        (Error::template(message), self.line())
    }

    pub(super) fn unexpected(&mut self) -> ParseError {
        match runes::first(self.rest()) {
            Some((c, _)) => self.fault(format!("unexpected `{}`", c.escape_debug())),
            None => {
                let close = char::from(self.closer()[0]);
                self.fault(format!("an action is not closed with `{close}{close}`"))
            }
        }
    }

    #[inline]
    pub(super) fn take(&mut self, expected: &[u8]) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn closer(&self) -> [u8; 2] {
        [self.dialect.delimiters().1; 2]
    }

    /// The minus of ` -}}` trims only after a space.
    fn at_trimming_close(&self) -> bool {
        matches!(self.rest(), [space, b'-', a, b, ..] if is_space(*space) && [*a, *b] == self.closer())
    }

    pub(super) fn at_close(&self) -> bool {
        self.rest().starts_with(&self.closer()) || self.at_trimming_close()
    }

    /// Skips spaces inside an action, and says whether there were any.
    pub(super) fn skip_spaces(&mut self) -> bool {
        let start = self.at;
        while self.peek().is_some_and(is_space) && !self.at_trimming_close() {
            self.at += 1;
        }
        self.at > start
    }

    /// Reads the end of an action, and the spaces that it trims.
    pub(super) fn close(&mut self) -> Result<(), ParseError> {
        self.skip_spaces();
        if self.at_trimming_close() {
            self.at += 4;
            self.at += self.rest().iter().take_while(|byte| is_space(**byte)).count();
        } else if !self.take(&self.closer()) {
            return Err(self.unexpected());
        }
        Ok(())
    }

    /// Reads letters, digits and underscores.
    pub(super) fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        while let Some(byte) = self.peek() {
            self.at += match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => 1,
                ..0x80 => break,
                _ => match runes::first(self.rest()) {
                    Some((c, length)) if c.is_alphanumeric() => length,
                    _ => break,
                },
            };
        }
        &self.text[start..self.at]
    }

    /// Reads a name, which only certain characters may touch: `.a-b` and `$a=1` are errors.
    pub(super) fn name(&mut self) -> Result<&'a [u8], ParseError> {
        let word = self.word();
        let ends = self.peek().is_none_or(|byte| is_space(byte) || b".,|:()".contains(&byte));
        if ends || self.at_close() { Ok(word) } else { Err(self.unexpected()) }
    }

    /// Reads `keyword` if it is next.
    pub(super) fn keyword(&mut self, keyword: &[u8]) -> bool {
        let start = self.at;
        let found = self.word() == keyword;
        self.at = if found { self.at } else { start };
        found
    }
}
