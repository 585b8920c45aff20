//! Lists and maps that are laid out by indentation.

use super::anchors::Properties;
use super::{Dialect, Parser, Result};
use crate::Node;

/// What stands before a node, which decides what may start on the same line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Document,
    /// After `key:`. A list may follow at the key's own indentation.
    Value,
    /// After `? ` or the `: ` that answers it.
    Explicit,
    /// After `- `.
    Item,
}

impl Parser<'_> {
    /// The node that comes next in a parent indented by `indent`; null if there is none.
    pub(super) fn block_node(&mut self, indent: isize, context: Context) -> Result<Node> {
        let (line, column) = (self.line, self.column());
        let may_nest_inline = matches!(context, Context::Item | Context::Explicit)
            || (context == Context::Document && self.starts_line());
        if matches!(context, Context::Item | Context::Explicit) && self.dialect != Dialect::Lenient
        {
            // A key could start here, so go-yaml counts the gap as indentation.
            self.skip_spaces();
            if self.peek() == b'\t' {
                return Err(self.error("a tab follows the `-`, `?` or `:`; YAML needs spaces"));
            }
        }
        // Properties on a line of their own belong to the collection below; others to the next
        // scalar, which may turn out to be that collection's first key.
        let mut outer = Properties::default();
        loop {
            self.skip_to_token();
            let on_new_line = self.line != line;
            let is_item = self.at_indicator(b'-');
            // go-yaml takes a block scalar there too, since it cannot be the next key.
            let is_flush = self.column() == indent
                && (is_item && context != Context::Item || matches!(self.peek(), b'|' | b'>'));
            if self.at_end()
                || self.at_document_marker()
                || (on_new_line && self.column() <= indent && !is_flush)
            {
                let empty = self.empty(crate::Pos::new(self.origin, line, column as u32 + 1));
                return Ok(self.finish(empty, outer));
            }
            let may_nest = on_new_line || may_nest_inline;
            let start = self.column();
            if is_item || self.at_indicator(b'?') {
                if !may_nest {
                    return Err(self.error("a list or map cannot start here; put it on the next line, or quote the text"));
                }
                let node = if is_item { self.block_seq()? } else { self.block_map(start, None)? };
                return Ok(self.finish(node, outer));
            }

            let own = self.properties()?;
            if !own.is_empty() && matches!(self.peek(), b'\n' | b'#' | 0) {
                outer = self.combine(outer, own)?;
                continue;
            }
            let first_line = self.line;
            let node = self.inline_node(indent, &own)?;
            self.skip_blanks();
            if !self.at_indicator(b':')
                || self.column() == 0
                || (self.line != first_line && self.starts_line())
            {
                let all = self.combine(outer, own)?;
                return Ok(self.finish(node, all));
            }
            if !may_nest || self.line != first_line {
                return Err(self.error(
                    "unexpected `: `; check the indentation, or quote the text that holds it",
                ));
            }
            let key = self.finish(node, own);
            let map = self.block_map(start, Some(key))?;
            return Ok(self.finish(map, outer));
        }
    }

    /// A scalar, an alias or a flow collection.
    fn inline_node(&mut self, indent: isize, properties: &Properties) -> Result<Node> {
        match self.peek() {
            b'|' | b'>' => self.block_scalar(indent),
            b'"' | b'\'' => self.quoted(),
            b'[' | b'{' => {
                self.flow_indent = indent;
                self.flow_collection()
            }
            b'*' => self.alias(),
            b':' if !properties.is_empty() && self.at_indicator(b':') => Ok(self.empty(self.pos())),
            _ => self.plain(indent, false),
        }
    }

    fn block_seq(&mut self) -> Result<Node> {
        let (indent, pos, first) = (self.column(), self.pos(), self.items.len());
        self.enter()?;
        loop {
            self.at += 1;
            let item = self.block_node(indent, Context::Item)?;
            self.items.push(item);
            if !self.continues(indent)? || !self.at_indicator(b'-') {
                return Ok(self.close_seq(first, false, pos));
            }
        }
    }

    /// `key` is the first one, if it has been read up to its colon.
    fn block_map(&mut self, indent: isize, mut key: Option<Node>) -> Result<Node> {
        let pos = key.as_ref().map_or_else(|| self.pos(), |key| key.pos.clone());
        let first = self.pairs.len();
        self.enter()?;
        loop {
            if key.is_none() && self.at_indicator(b'?') {
                self.explicit_pair(indent)?;
            } else {
                let key = match key.take() {
                    Some(key) => key,
                    None => self.simple_key(indent)?,
                };
                self.check_key_length(self.line_start + indent as usize)?;
                self.at += 1;
                let value = self.block_node(indent, Context::Value)?;
                self.push_pair(key, value)?;
            }
            if !self.continues(indent)? {
                return self.close_map(first, false, pos);
            }
        }
    }

    fn simple_key(&mut self, indent: isize) -> Result<Node> {
        if self.at_indicator(b'-') {
            return Err(
                self.error("a list item stands where a key should be; check its indentation")
            );
        }
        let line = self.line;
        let properties = self.properties()?;
        let key = self.inline_node(indent, &properties)?;
        self.skip_blanks();
        if self.line != line || !self.at_indicator(b':') {
            return Err(crate::Error::new(
                "expected `key: value`, with a space after the colon",
                key.pos,
            ));
        }
        Ok(self.finish(key, properties))
    }

    fn explicit_pair(&mut self, indent: isize) -> Result<()> {
        self.at += 1;
        let key = self.block_node(indent, Context::Explicit)?;
        let value = if self.continues(indent)? && self.at_indicator(b':') {
            self.at += 1;
            self.block_node(indent, Context::Explicit)?
        } else {
            self.empty(key.pos.clone())
        };
        self.push_pair(key, value)
    }

    /// Moves to the next token, and says whether it lines up with a collection at `indent`.
    fn continues(&mut self, indent: isize) -> Result<bool> {
        self.skip_to_token();
        if self.peek() == b'\t' {
            return Err(self.error("a tab indents this line; YAML needs spaces"));
        }
        if self.leaves_block(indent - 1) {
            return Ok(false);
        }
        if self.column() > indent {
            return Err(self.error("unexpected text; check its indentation and quotes"));
        }
        Ok(true)
    }
}
