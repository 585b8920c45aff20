//! Strings, characters and numbers in templates, in Go's syntax.

use super::ast::Expr;
use super::scanner::{ParseError, Scanner};
use crate::error::Error;
use crate::go::{number, quote, runes};
use crate::value::Text;

impl Scanner<'_> {
    /// Reads the literal in quotes that starts here.
    pub(super) fn string(&mut self) -> Result<Text, ParseError> {
        let Some(quote @ (b'"' | b'`' | b'\'')) = self.peek() else {
            return Err(self.unexpected());
        };
        let (rest, is_raw) = (&self.rest()[1..], quote == b'`');
        let (mut length, mut is_plain) = (0, true);
        while rest.get(length) != Some(&quote) {
            match rest.get(length) {
                Some(b'\\') if !is_raw => (length, is_plain) = (length + 2, false),
                Some(byte) if is_raw || *byte != b'\n' => length += 1,
                _ => return Err(self.fault("a string is not closed")),
            }
        }
        let inside = &rest[..length];
        let text = if is_raw && inside.contains(&b'\r') {
            // Go drops carriage returns from raw strings.
            Text::new(&inside.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>())
        } else if is_plain {
            Text::new(inside)
        } else {
            Text::new(
                &quote::unescape(inside, quote)
                    .ok_or_else(|| self.fault("a string has a bad escape"))?,
            )
        };
        self.at += length + 2;
        Ok(text)
    }

    pub(super) fn character(&mut self) -> Result<Expr, ParseError> {
        let text = self.string()?;
        match (&*text, runes::first(&text)) {
            ([byte], _) => Ok(Expr::Int((*byte).into())),
            (_, Some((c, length))) if length == text.len() => Ok(Expr::Int(c as i64)),
            _ => Err(self.fault("single quotes hold one character; use double quotes")),
        }
    }

    pub(super) fn number(&mut self) -> Result<Expr, ParseError> {
        let rest = self.rest();
        let is_hex = rest.iter().take(3).any(|byte| matches!(byte, b'x' | b'X'));
        let exponent: &[u8] = if is_hex { b"pP" } else { b"eE" };
        let belongs = |at: &usize| match rest[*at] {
            b'+' | b'-' => *at == 0 || exponent.contains(&rest[at - 1]),
            byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
        };
        let text = String::from_utf8_lossy(&rest[..(0..rest.len()).take_while(belongs).count()]);
        self.at += text.len();
        let is_float = text.bytes().any(|byte| byte == b'.' || exponent.contains(&byte));
        let parsed = match is_float {
            true => number::parse_float(&text).map(Expr::Float),
            false => number::parse_integer(&text).map(Expr::Int),
        };
        match parsed {
            Some(number) => Ok(number),
            None if text.parse::<u64>().is_ok() && !text.starts_with('0') => {
                Ok(Expr::Invalid(format!("{text} does not fit an int").into()))
            }
            None if text.strip_suffix('i').and_then(number::parse_float).is_some() => {
                Err((Error::unsupported("complex numbers"), self.line()))
            }
            None => Err(self.fault(format!("`{text}` is no number"))),
        }
    }
}
