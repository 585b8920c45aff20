//! One value under one verb of Go's `fmt`. A verb that does not fit its value is no error: Go
//! prints `%!d(string=a)`, and so does this.

use super::{duration, layout, number, quote, runes};
use crate::error::{Error, Result, Walk, check_text};
use crate::value::{Buffer, Data, IntKind, Object, Value};

/// A verb with its flags, width and precision.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spec {
    pub(crate) verb: char,
    pub(crate) left: bool,
    pub(crate) plus: bool,
    /// `%+v`, where the plus names the fields of structs and puts no sign on numbers.
    pub(crate) names_fields: bool,
    pub(crate) sharp: bool,
    pub(crate) space: bool,
    pub(crate) zero: bool,
    pub(crate) width: usize,
    pub(crate) precision: Option<usize>,
}

/// Writes `value` as `%v` does.
pub(crate) fn display(out: &mut Buffer, value: &Value) -> Result<()> {
    match value.data {
        Data::Str(_) => {
            out.push_string(value);
            Ok(())
        }
        _ => write(out, value, Spec { verb: 'v', ..Spec::default() }),
    }
}

/// The string that Sprig's `toString` gives.
pub(crate) fn to_string(value: &Value) -> Result<Value> {
    match &value.data {
        Data::Str(_) => Ok(value.clone()),
        Data::Bytes(bytes) => Ok(value.with_data(Data::Str(bytes.clone()))),
        _ => {
            let mut out = Buffer::default();
            display(&mut out, value)?;
            Ok(out.finish())
        }
    }
}

/// Writes `value` as one argument of `printf`.
pub(crate) fn write(out: &mut Buffer, value: &Value, spec: Spec) -> Result<()> {
    match spec.verb {
        'v' | 'T' if value.is_nil() => spec.padded(out, b"<nil>"),
        'T' => spec.padded(out, spec.truncated(value.type_name().as_bytes())),
        verb if value.is_nil() => out.push(format!("%!{verb}(<nil>)")),
        'p' if value.is_collection() => return Err(Error::unsupported("addresses for `%p`")),
        _ => spec.value(out, value, &mut Walk::default())?,
    }
    Ok(())
}

/// What the value's `String` method returns, if it has one.
pub(crate) fn stringer(value: &Value) -> Option<String> {
    let name = |names: &[&str], index: i64| names.get(index as usize).map(|name| name.to_string());
    match &value.data {
        Data::Int(nanoseconds, IntKind::Duration) => Some(duration::format(*nanoseconds)),
        Data::Int(month, IntKind::Month) => name(&layout::MONTHS, month - 1),
        Data::Int(day, IntKind::Weekday) => name(&layout::WEEKDAYS, *day),
        _ => match value.as_object()? {
            Object::Version(version) => Some(version.to_string()),
            Object::Time(time) => Some(layout::format(time, layout::DEFAULT)),
            Object::Record(_) => None,
        },
    }
}

impl Spec {
    fn is_go_syntax(self) -> bool {
        self.sharp && self.verb == 'v'
    }

    fn value(self, out: &mut Buffer, value: &Value, walk: &mut Walk) -> Result<()> {
        let start = out.len();
        let named = stringer(value).filter(|_| "vsxXq".contains(self.verb));
        let fits = match &value.data {
            Data::Object(_) if self.is_go_syntax() => {
                return Err(Error::unsupported(format!("`%#v` of a {}", value.type_name())));
            }
            _ if named.is_some() => self.string(out, named.unwrap_or_default().as_bytes()),
            Data::Missing | Data::Nil => {
                out.push(if self.is_go_syntax() { "interface {}(nil)" } else { "<nil>" });
                true
            }
            Data::Bool(truth) if matches!(self.verb, 't' | 'v') => {
                self.padded(out, if *truth { b"true" } else { b"false" });
                true
            }
            Data::Bool(_) => false,
            Data::Int(..) => self.integer(out, value.wide_integer().unwrap_or_default()),
            Data::Float(number) => self.float(out, *number)?,
            Data::Str(text) => self.string(out, text),
            Data::Bytes(text) if "sqxX".contains(self.verb) => self.string(out, text),
            _ => {
                walk.nested(|walk| self.collection(out, value, walk))?;
                out.overlay_from(start, value.label());
                return check_text(out.len());
            }
        };
        if fits {
            out.label_from(start, value.label());
        } else {
            out.push(format!("%!{}({}=", self.verb, value.type_name()));
            Self { verb: 'v', sharp: false, ..self }.value(out, value, walk)?;
            out.push(")");
        }
        Ok(())
    }

    fn collection(self, out: &mut Buffer, value: &Value, walk: &mut Walk) -> Result<()> {
        let mut parts: Vec<(Option<Value>, Value)> = Vec::new();
        let (mut open, mut close) = ("[", "]");
        match (&value.data, value.as_object()) {
            (Data::Map(map, _), _) => {
                open = "map[";
                let entries = map.snapshot().into_iter();
                parts.extend(entries.map(|(key, entry)| (Some(key.into()), entry)));
            }
            (_, Some(Object::Record(record))) => {
                (open, close) = (if record.type_name.starts_with('*') { "&{" } else { "{" }, "}");
                for field in record.fields.iter() {
                    parts.push((self.names_fields.then(|| field.name.into()), field.value.clone()));
                }
            }
            (_, Some(_)) => {
                let what = format!("`%{}` of a {}", self.verb, value.type_name());
                return Err(Error::unsupported(what));
            }
            _ => parts.extend(value.items().unwrap_or_default().iter().map(|v| (None, v.clone()))),
        }
        if self.is_go_syntax() {
            out.push(value.type_name());
            (open, close) = if value.is_nil_collection() { ("(nil", ")") } else { ("{", "}") };
        }
        out.push(open);
        for (index, (key, part)) in parts.iter().enumerate() {
            if index > 0 {
                out.push(if self.is_go_syntax() { ", " } else { " " });
            }
            if let Some(key) = key {
                self.value(out, key, walk)?;
                out.push(":");
            }
            self.value(out, part, walk)?;
        }
        out.push(close);
        Ok(())
    }

    fn padded(self, out: &mut Buffer, text: &[u8]) {
        if self.width == 0 {
            return out.push(text);
        }
        let padding = self.width.saturating_sub(runes::chars(text).count());
        out.pad(if self.zero { b'0' } else { b' ' }, if self.left { 0 } else { padding });
        out.push(text);
        out.pad(b' ', if self.left { padding } else { 0 });
    }

    fn truncated(self, text: &[u8]) -> &[u8] {
        let Some(count) = self.precision else { return text };
        &text[..runes::runes(text).take(count).map(|(_, bytes)| bytes.len()).sum()]
    }

    fn quoted(self, out: &mut Buffer, text: &[u8], quote: u8) {
        let mut quoted = vec![quote];
        quote::escape(&mut quoted, text, quote, self.plus && self.verb == 'q');
        quoted.push(quote);
        self.padded(out, &quoted);
    }

    fn string(self, out: &mut Buffer, whole: &[u8]) -> bool {
        let text = self.truncated(whole);
        let is_raw = |c| c == '\t' || !matches!(c, ..' ' | '`' | '\x7f' | '\u{feff}' | '\u{fffd}');
        match self.verb {
            'q' if self.sharp && runes::chars(text).all(is_raw) => {
                self.padded(out, &[b"`", text, b"`"].concat());
            }
            'v' if self.sharp => self.quoted(out, text, b'"'),
            'q' => self.quoted(out, text, b'"'),
            'v' | 's' => self.padded(out, text),
            'x' | 'X' => {
                let mut digits = String::new();
                for (index, byte) in whole.iter().take(self.precision.unwrap_or(!0)).enumerate() {
                    digits += if self.space && index > 0 { " " } else { "" };
                    digits += if self.sharp && (self.space || index == 0) { "0x" } else { "" };
                    digits += &format!("{byte:02x}");
                }
                self.padded(out, self.cased(digits).as_bytes());
            }
            _ => return false,
        }
        true
    }

    fn cased(self, text: String) -> String {
        if self.verb.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn sign(self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    /// Writes a number whose `digits` are padded with zeros to `least` places.
    fn number(self, out: &mut Buffer, prefix: &str, digits: &str, least: usize) {
        let zeros = "0".repeat(least.saturating_sub(digits.len()));
        Self { zero: false, ..self }.padded(out, [prefix, &zeros, digits].concat().as_bytes());
    }

    /// The places that the `0` flag asks for after `sign`.
    fn zero_filled(self, sign: &str) -> usize {
        if self.zero && !self.left { self.width.saturating_sub(sign.len()) } else { 0 }
    }

    fn integer(self, out: &mut Buffer, number: i128) -> bool {
        let size = number.unsigned_abs();
        let c = u32::try_from(number).ok().and_then(char::from_u32).unwrap_or('\u{fffd}');
        let (base, digits) = match self.verb {
            'd' | 'v' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' | 'O' => (if size == 0 { "" } else { "0" }, format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' | 'q' | 'U' => {
                let least = self.precision.unwrap_or(4).max(4);
                match self.verb {
                    'c' => self.padded(out, c.to_string().as_bytes()),
                    'q' => self.quoted(out, c.to_string().as_bytes(), b'\''),
                    _ => self.number(out, "U+", &format!("{:X}", number as u64), least),
                }
                return true;
            }
            _ => return false,
        };
        if self.precision == Some(0) && number == 0 {
            out.pad(b' ', self.width);
            return true;
        }
        let sign = self.sign(number < 0);
        let least = self.precision.unwrap_or(self.zero_filled(sign));
        let shown = self.sharp && (base != "0" || least <= digits.len());
        let long = if self.verb == 'O' { "0o" } else { "" };
        self.number(out, &[sign, long, if shown { base } else { "" }].concat(), &digits, least);
        true
    }

    fn float(self, out: &mut Buffer, number: f64) -> Result<bool> {
        let size = number.abs();
        // Rust's formatter takes no greater precision, and a float has no digits beyond it.
        let precision = self.precision.map(|digits| digits.min(2000));
        let digits = match self.verb {
            verb if "bxX".contains(verb) || (self.sharp && "eEfFgG".contains(verb)) => {
                let flag = if self.sharp { "#" } else { "" };
                return Err(Error::unsupported(format!("`%{flag}{verb}` of a float64")));
            }
            verb if !"veEfFgG".contains(verb) => return Ok(false),
            _ if !number.is_finite() => {
                let sign = self.sign(number < 0.0);
                let sign = if sign.is_empty() && number.is_infinite() { "+" } else { sign };
                self.number(out, sign, if number.is_nan() { "NaN" } else { "Inf" }, 0);
                return Ok(true);
            }
            'e' | 'E' => number::scientific(size, precision.or(Some(6))),
            'f' | 'F' => format!("{size:.*}", precision.unwrap_or(6)),
            _ => number::general(size, precision),
        };
        let sign = self.sign(number.is_sign_negative());
        self.number(out, sign, &self.cased(digits), self.zero_filled(sign));
        Ok(true)
    }
}
