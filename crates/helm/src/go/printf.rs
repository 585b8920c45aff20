//! Go's `Sprintf`, `Sprint` and `Sprintln`: reading a format, and pairing its verbs with arguments.

use super::format::{self, Spec};
use super::runes;
use crate::error::{Result, check_text};
use crate::value::{Buffer, Value};

/// Go takes no larger width or precision.
const LARGEST_WIDTH: usize = 1_000_000;

/// `Sprint`, which puts a space between two arguments when neither is a string, or `Sprintln`.
pub(crate) fn print(arguments: &[Value], as_line: bool) -> Result<Value> {
    let mut out = Buffer::default();
    for (index, argument) in arguments.iter().enumerate() {
        let touches_string = || arguments[index - 1].as_text().or(argument.as_text()).is_some();
        if index > 0 && (as_line || !touches_string()) {
            out.push(" ");
        }
        format::display(&mut out, argument)?;
    }
    out.push(if as_line { "\n" } else { "" });
    Ok(out.finish())
}

/// `Sprintf`. Mistakes in the format show in the result, in Go's words.
pub(crate) fn printf(format: &Value, arguments: &[Value]) -> Result<Value> {
    let text = format.text();
    let mut out = Buffer::with_capacity(text.len() + 48);
    let mut reader = Reader { text, at: 0, arguments, next: 0, indexed: false, bad_index: false };
    while let Some(offset) = memchr::memchr(b'%', &text[reader.at..]) {
        out.push_part(format, reader.at..reader.at + offset);
        reader.at += offset + 1;
        let start = out.len();
        reader.verb(&mut out)?;
        out.overlay_from(start, format.label());
        check_text(out.len())?;
    }
    out.push_part(format, reader.at..text.len());
    if !reader.indexed && reader.next < arguments.len() {
        for (index, extra) in arguments[reader.next..].iter().enumerate() {
            out.push(if index == 0 { "%!(EXTRA " } else { ", " });
            if !extra.is_nil() {
                out.push(format!("{}=", extra.type_name()));
            }
            format::display(&mut out, extra)?;
        }
        out.push(")");
    }
    Ok(out.finish())
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    arguments: &'a [Value],
    next: usize,
    /// Some verb has chosen its argument with `[n]`, so unused ones are not reported.
    indexed: bool,
    bad_index: bool,
}

impl Reader<'_> {
    fn take(&mut self, byte: u8) -> bool {
        let found = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(found);
        found
    }

    fn digits(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit) = self.text.get(self.at).filter(|byte| byte.is_ascii_digit()) {
            if number > Some(LARGEST_WIDTH) {
                self.at = self.text.len();
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.at += 1;
        }
        number
    }

    fn index(&mut self) {
        if !self.take(b'[') {
            return;
        }
        self.indexed = true;
        let Some(length) = memchr::memchr(b']', &self.text[self.at..]) else {
            self.bad_index = true;
            return;
        };
        let close = self.at + length;
        match self.digits().filter(|n| self.at == close && (1..=self.arguments.len()).contains(n)) {
            Some(number) => self.next = number - 1,
            None => self.bad_index = true,
        }
        self.at = close + 1;
    }

    /// The argument that a `*` stands for.
    fn star(&mut self) -> Option<i128> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        argument.wide_integer().filter(|number| number.abs() <= LARGEST_WIDTH as i128)
    }

    fn verb(&mut self, out: &mut Buffer) -> Result<()> {
        let mut spec = Spec::default();
        let start = self.at;
        self.bad_index = false;
        loop {
            match self.text.get(self.at) {
                Some(b'-') => spec.left = true,
                Some(b'+') => spec.plus = true,
                Some(b'#') => spec.sharp = true,
                Some(b' ') => spec.space = true,
                Some(b'0') => spec.zero = true,
                _ => break,
            }
            self.at += 1;
        }
        self.index();
        if !self.take(b'*') {
            spec.width = self.digits().unwrap_or_default();
        } else if let Some(width) = self.star() {
            spec.width = width.unsigned_abs() as usize;
            spec.left |= width < 0;
        } else {
            out.push("%!(BADWIDTH)");
        }
        if self.at + 1 < self.text.len() && self.take(b'.') {
            self.index();
            spec.precision = match self.take(b'*') {
                true => self.star().and_then(|number| number.try_into().ok()),
                false => self.digits().or(Some(0)),
            };
            out.push(if spec.precision.is_none() { "%!(BADPREC)" } else { "" });
        }
        self.index();
        let Some((verb, length)) = runes::first(&self.text[self.at..]) else {
            out.push("%!(NOVERB)");
            return Ok(());
        };
        let is_bare = self.at == start;
        self.at += length;
        match self.arguments.get(self.next) {
            _ if verb == '%' => out.push("%"),
            _ if self.bad_index => out.push(format!("%!{verb}(BADINDEX)")),
            None => out.push(format!("%!{verb}(MISSING)")),
            Some(argument) => {
                self.next += 1;
                if is_bare && matches!(verb, 's' | 'v') && argument.as_text().is_some() {
                    out.push_string(argument);
                } else {
                    spec.names_fields = verb == 'v' && std::mem::take(&mut spec.plus);
                    format::write(out, argument, Spec { verb, ..spec })?;
                }
            }
        }
        Ok(())
    }
}
