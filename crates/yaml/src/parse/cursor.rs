//! Moving through the text. A NUL byte, which no accepted file holds, stands for its end.

use super::{Dialect, Parser};
use crate::{Error, Pos};

pub(super) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// White space, a line end or the end of the text.
pub(super) fn is_gap(byte: u8) -> bool {
    byte <= b' '
}

impl Parser<'_> {
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub(super) fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    pub(super) fn column(&self) -> isize {
        (self.at - self.line_start) as isize
    }

    pub(super) fn pos(&self) -> Pos {
        Pos::new(self.origin, self.line, self.column() as u32 + 1)
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message, self.pos())
    }

    /// `indicator` stands here as a word of its own, as in `- ` or `: `.
    pub(super) fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && is_gap(self.byte(self.at + 1))
    }

    pub(super) fn at_document_marker(&self) -> bool {
        self.column() == 0
            && matches!(self.text.as_bytes().get(self.at..self.at + 3), Some(b"---" | b"..."))
            && is_gap(self.byte(self.at + 3))
    }

    /// The next token is not part of a block whose parent is indented by `indent`.
    pub(super) fn leaves_block(&self, indent: isize) -> bool {
        self.column() <= indent || self.at_end() || self.at_document_marker()
    }

    /// Steps over the LF that stands here.
    pub(super) fn next_line(&mut self) {
        self.at += 1;
        self.line += 1;
        self.line_start = self.at;
    }

    /// Moves to the end of this line.
    pub(super) fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    }

    pub(super) fn skip_spaces(&mut self) {
        // Indentation is most of the bytes in a CRD.
        while self.text.as_bytes().get(self.at..self.at + 8) == Some(b"        ") {
            self.at += 8;
        }
        while self.peek() == b' ' {
            self.at += 1;
        }
    }

    pub(super) fn skip_blanks(&mut self) {
        while is_blank(self.peek()) {
            self.at += 1;
        }
    }

    /// Moves past white space and comments, but not past a tab that counts as indentation.
    pub(super) fn skip_to_token(&mut self) {
        let mut follows_comment = false;
        loop {
            self.skip_spaces();
            match self.peek() {
                b'#' => {
                    follows_comment = follows_comment || self.only_blanks_before();
                    self.skip_line();
                }
                b'\n' => self.next_line(),
                b'\t' if self.starts_line() && !self.passes_tab(follows_comment) => return,
                b'\t' => self.skip_blanks(),
                _ => return,
            }
        }
    }

    /// go-yaml refuses a tab even at the start of an empty line. Version 3 reads a run of comments
    /// in one go, and does not see the tabs inside it.
    fn passes_tab(&self, follows_comment: bool) -> bool {
        let rest = &self.text[self.at..];
        match self.dialect {
            Dialect::Lenient => {
                matches!(
                    rest.trim_start_matches([' ', '\t']).bytes().next(),
                    None | Some(b'#' | b'\n')
                )
            }
            Dialect::GoYaml2 => false,
            Dialect::GoYaml3 => follows_comment && rest.trim_ascii_start().starts_with('#'),
        }
    }

    /// Moves past all white space and comments.
    pub(super) fn skip_gaps(&mut self) {
        self.skip_to_token();
        while self.peek() == b'\t' {
            self.skip_blanks();
            self.skip_to_token();
        }
    }

    /// The character that ends `line`.
    pub(super) fn line_end(&self, line: u32) -> char {
        let found = self.separators.binary_search_by_key(&line, |(line, _)| *line);
        found.map_or('\n', |at| self.separators[at].1)
    }

    /// Adds the ends of these lines to the scalar that is being read.
    pub(super) fn keep_breaks(&mut self, lines: std::ops::Range<u32>) {
        lines.for_each(|line| self.buffer.push(self.line_end(line)));
    }

    fn only_blanks_before(&self) -> bool {
        self.text.as_bytes()[self.line_start..self.at].iter().rev().all(|&byte| is_blank(byte))
    }

    /// Only spaces stand before this point on its line.
    pub(super) fn starts_line(&self) -> bool {
        self.text.as_bytes()[self.line_start..self.at].iter().rev().all(|&byte| byte == b' ')
    }
}
