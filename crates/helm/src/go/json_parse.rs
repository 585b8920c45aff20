//! JSON to values, as Go reads it: every number is a `float64`, and bad UTF-8 becomes U+FFFD.
//!
//! It is not left to `serde_json`, because each scalar must keep the labels of its own text.

use super::runes;
use crate::error::MAX_NESTING;
use crate::value::{Buffer, Map, Mark, Text, Value};

/// The value that all of the string `text` holds, or the offset at which it stops being JSON.
pub(crate) fn decode(text: &Value) -> Result<Value, usize> {
    let (value, length) = decode_start(text)?;
    if length == text.text().len() { Ok(value) } else { Err(length) }
}

/// The value that `text` starts with, and the length of it and the spaces after it.
pub(crate) fn decode_start(text: &Value) -> Result<(Value, usize), usize> {
    let mut reader = Reader { source: text, text: text.text(), at: 0 };
    let value = reader.value(0).ok_or(reader.at)?;
    reader.skip_spaces();
    Ok((value, reader.at))
}

struct Reader<'a> {
    source: &'a Value,
    text: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn skip_spaces(&mut self) {
        while matches!(self.text.get(self.at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
    }

    fn take(&mut self, word: &[u8]) -> bool {
        let found = self.text[self.at..].starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn token(&mut self, token: u8) -> Option<()> {
        self.skip_spaces();
        (self.text.get(self.at) == Some(&token)).then(|| self.at += 1)
    }

    fn group<T>(&mut self, close: u8, part: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.at += 1;
        let mut parts = Vec::new();
        while self.token(close).is_none() {
            if !parts.is_empty() {
                self.token(b',')?;
            }
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        self.skip_spaces();
        let start = self.at;
        let value: Value = match self.text.get(start).filter(|_| depth <= MAX_NESTING)? {
            b'[' => return self.group(b']', |reader| reader.value(depth + 1)).map(Value::list),
            b'{' => {
                let entries = self.group(b'}', |reader| {
                    let key = reader.string()?;
                    reader.token(b':')?;
                    Some((key, reader.value(depth + 1)?))
                });
                return Some(Map::new(entries?).into());
            }
            b'"' if self.source.mark.is_some() => return self.labelled_string(),
            b'"' => self.string()?.into(),
            _ if self.take(b"true") => true.into(),
            _ if self.take(b"false") => false.into(),
            _ if self.take(b"null") => Value::default(),
            _ => self.number()?.into(),
        };
        Some(match &self.source.mark {
            Some(mark) => value.labelled(mark.summary(start..self.at)),
            None => value,
        })
    }

    fn digits(&mut self) -> Option<()> {
        let count = self.text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        (count > 0).then_some(())
    }

    fn number(&mut self) -> Option<f64> {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") {
            self.digits()?;
        }
        if self.take(b"e") || self.take(b"E") {
            let _signed = self.take(b"+") || self.take(b"-");
            self.digits()?;
        }
        let text = std::str::from_utf8(&self.text[start..self.at]).ok()?;
        text.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn string(&mut self) -> Option<Text> {
        self.token(b'"')?;
        let mut out = Vec::new();
        loop {
            let rest = &self.text[self.at..];
            let run =
                rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ' | 0x80..))?;
            self.at += run + 1;
            if rest[run] == b'"' && out.is_empty() {
                return Some(Text::new(&rest[..run]));
            }
            out.extend_from_slice(&rest[..run]);
            let c = match rest[run] {
                b'"' => return Some(Text::new(&out)),
                b'\\' => self.escape()?,
                ..b' ' => return None,
                _ => {
                    let (c, length) = runes::first(&rest[run..])?;
                    self.at += length - 1;
                    c
                }
            };
            runes::push_char(&mut out, c);
        }
    }

    /// [`string`](Self::string), with each piece under the label that it has in the source.
    fn labelled_string(&mut self) -> Option<Value> {
        let start = self.at;
        let plain = Value::from(self.string()?);
        let end = self.at - 1;
        let mark = self.source.mark.as_ref()?;
        let label = mark.summary(start + 1..end);
        if label.is_blank() || matches!(**mark, Mark::Whole(_)) {
            return Some(plain.labelled(label));
        }
        let mut out = Buffer::with_capacity(end - start);
        self.at = start + 1;
        while let Some(length) = memchr::memchr(b'\\', &self.text[self.at..end]) {
            let backslash = self.at + length;
            out.push_part(self.source, self.at..backslash);
            self.at = backslash + 1;
            let written = out.len();
            runes::push_char(&mut out.bytes, self.escape()?);
            out.label_from(written, mark.summary(backslash..self.at));
        }
        out.push_part(self.source, self.at..end);
        self.at = end + 1;
        // They differ where the text is not UTF-8.
        Some(if out.bytes == plain.text() { out.finish() } else { plain.labelled(label) })
    }

    fn unit(&self, at: usize) -> Option<u16> {
        let add = |unit: u16, digit: &u8| Some(unit * 16 + char::from(*digit).to_digit(16)? as u16);
        self.text.get(at..at + 4)?.iter().try_fold(0, add)
    }

    fn escape(&mut self) -> Option<char> {
        let letter = *self.text.get(self.at)?;
        self.at += 1;
        Some(match letter {
            b'"' | b'\\' | b'/' => letter.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let first = self.unit(self.at)?;
                self.at += 4;
                let next =
                    self.unit(self.at + 2).filter(|_| self.text[self.at..].starts_with(b"\\u"));
                let c = char::decode_utf16([first].into_iter().chain(next)).next()?;
                let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
                self.at += if c.len_utf16() == 2 { 6 } else { 0 };
                c
            }
            _ => return None,
        })
    }
}
