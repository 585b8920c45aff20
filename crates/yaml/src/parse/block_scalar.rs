//! Scalars under a `|` or `>` header.

use super::cursor::is_blank;
use super::{Parser, Result};
use crate::{Node, Style};

impl Parser<'_> {
    pub(super) fn block_scalar(&mut self, parent: isize) -> Result<Node> {
        let pos = self.pos();
        let style = if self.peek() == b'|' { Style::Literal } else { Style::Folded };
        let (chomping, step) = self.block_header()?;
        let mut indent = step.map(|step| parent.max(0) + step);

        self.buffer.clear();
        // Line ends since the last line of text, and whether that line may be folded into the next.
        let (mut breaks, mut foldable, mut started) = (0, false, false);
        let mut widest_blank = 0;
        while self.peek() == b'\n' {
            self.next_line();
            breaks += 1;
            self.skip_spaces();
            if let Some(indent) = indent {
                self.at = self.at.min(self.line_start + indent as usize);
            }
            if self.peek() == b'\t' && indent.is_none_or(|indent| self.column() < indent) {
                return Err(
                    self.error("a tab indents this line of a block of text; YAML needs spaces")
                );
            }
            if matches!(self.peek(), b'\n' | 0) {
                widest_blank = widest_blank.max(self.column());
                continue;
            }
            let least = widest_blank.max(self.column()).max(parent + 1).max(1);
            if self.column() < *indent.get_or_insert(least) {
                break;
            }

            let folds = style == Style::Folded && !is_blank(self.peek());
            if foldable && folds {
                self.fold_breaks(breaks);
            } else {
                // The header's own line end is no part of the text.
                self.keep_breaks(self.line - breaks + u32::from(!started)..self.line);
            }
            let start = self.at;
            self.skip_line();
            self.buffer.push_str(&self.text[start..self.at]);
            (breaks, foldable, started) = (0, folds, true);
        }

        let trailing = breaks.saturating_sub(u32::from(!started));
        let kept = match chomping {
            Some(b'+') => trailing,
            None if started => trailing.min(1),
            _ => 0,
        };
        self.keep_breaks(self.line - trailing..self.line - trailing + kept);
        Ok(self.buffered(style, pos))
    }

    /// The `+` or `-`, and the indentation digit. Ends at the end of the header's line.
    fn block_header(&mut self) -> Result<(Option<u8>, Option<isize>)> {
        let (mut chomping, mut step) = (None, None);
        loop {
            self.at += 1;
            match self.peek() {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if step.is_none() => step = Some(isize::from(digit - b'0')),
                _ => break,
            }
        }
        self.skip_blanks();
        if !matches!(self.peek(), b'#' | b'\n' | 0) {
            return Err(self.error(
                "the text of a `|` or `>` block starts on the next line; or quote the value",
            ));
        }
        self.skip_line();
        Ok((chomping, step))
    }
}
