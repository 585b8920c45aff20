//! Lists and maps in `[ ]` and `{ }`, which is also all of JSON.

use super::anchors::Properties;
use super::{Parser, Result};
use crate::{Error, Node};

impl Parser<'_> {
    pub(super) fn flow_collection(&mut self) -> Result<Node> {
        let pos = self.pos();
        let is_map = self.peek() == b'{';
        let (close, first) =
            if is_map { (b'}', self.pairs.len()) } else { (b']', self.items.len()) };
        self.enter()?;
        self.at += 1;
        loop {
            self.skip_gaps();
            if self.peek() == close {
                break;
            }
            if !self.at_end() && !self.at_document_marker() {
                self.flow_entry(is_map)?;
            }
            match self.peek() {
                b',' => self.at += 1,
                byte if byte == close => break,
                _ if self.at_end() || self.at_document_marker() => {
                    return Err(Error::new(
                        format!("the closing `{}` is missing", close as char),
                        pos,
                    ));
                }
                _ => return Err(self.error(format!("expected `,` or `{}`", close as char))),
            }
        }
        self.at += 1;
        if is_map { self.close_map(first, true, pos) } else { Ok(self.close_seq(first, true, pos)) }
    }

    fn flow_entry(&mut self, in_map: bool) -> Result<()> {
        let explicit = self.peek() == b'?';
        if explicit {
            self.at += 1;
            self.skip_gaps();
        }
        let (line, start) = (self.line, self.at);
        let mut key = self.flow_node(explicit)?;
        if key.is_null() && key.text() == Some("") && in_map {
            key = Node::from("").placed(key.pos());
        }
        let has_value = self.peek() == b':' && (explicit || self.line == line);
        if !in_map && !has_value && !explicit {
            self.items.push(key);
            return Ok(());
        }
        if has_value && !explicit {
            self.check_key_length(start)?;
        }
        // In a list, `key: value` is a map of one pair.
        let (first, pos) = (self.pairs.len(), key.pos.clone());
        if !in_map {
            self.enter()?;
        }
        let value = if has_value {
            self.at += 1;
            self.skip_gaps();
            self.flow_node(true)?
        } else {
            self.empty(pos.clone())
        };
        self.push_pair(key, value)?;
        if !in_map {
            let pair = self.close_map(first, true, pos)?;
            self.items.push(pair);
        }
        Ok(())
    }

    /// Reads a node, and moves on to the token after it.
    fn flow_node(&mut self, may_be_empty: bool) -> Result<Node> {
        let mut properties = Properties::default();
        while matches!(self.peek(), b'&' | b'!') {
            let more = self.properties()?;
            properties = self.combine(properties, more)?;
            self.skip_gaps();
        }
        let node = match self.peek() {
            b'"' | b'\'' => self.quoted()?,
            b'[' | b'{' => self.flow_collection()?,
            b'*' => self.alias()?,
            b',' | b']' | b'}' | b':' | 0 if may_be_empty || !properties.is_empty() => {
                self.empty(self.pos())
            }
            _ => self.plain(-1, true)?,
        };
        self.skip_gaps();
        Ok(self.finish(node, properties))
    }
}
