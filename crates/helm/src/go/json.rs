//! Values to JSON, as Go's `encoding/json` writes them.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{layout, runes};
use crate::error::{Error, Result, Walk, check_text};
use crate::value::{Buffer, Data, Map, Object, Value};

/// The variants of Sprig's JSON functions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Compact,
    /// Leaves `<`, `>` and `&` as they are.
    Raw,
    Pretty,
}

/// The JSON text of `value`. Infinities and NaN are errors.
pub(crate) fn encode(value: &Value, style: Style) -> Result<Value> {
    let mut writer = Writer { out: Buffer::with_capacity(128), style, depth: 0 };
    writer.value(value, &mut Walk::default())?;
    Ok(writer.out.finish())
}

/// What bytes, times, versions and structs are in JSON, with a struct's fields in `ordered`.
fn replacement(value: &Value, ordered: &mut Vec<(&'static str, Value)>) -> Option<Value> {
    let text = match (&value.data, value.as_object()) {
        (Data::Bytes(bytes), _) => BASE64_STANDARD.encode(&**bytes),
        (_, Some(Object::Time(time))) => layout::format(time, layout::RFC_3339),
        (_, Some(Object::Version(version))) => version.to_string(),
        (_, Some(Object::Record(record))) => {
            let exported = record.fields.iter().filter(|field| !field.json_name.is_empty());
            ordered.extend(exported.map(|field| (field.json_name, field.value.clone())));
            return None;
        }
        _ => return None,
    };
    Some(Value::from(text).labelled(value.label()))
}

/// The string or map that bytes or an object become on their way through JSON.
pub(crate) fn plain(value: &Value) -> Value {
    let mut fields = Vec::new();
    replacement(value, &mut fields).unwrap_or_else(|| Map::of(fields).into())
}

fn float(number: f64) -> String {
    if number == 0.0 || (1e-6..1e21).contains(&number.abs()) {
        return number.to_string();
    }
    let text = format!("{number:e}");
    if text.contains("e-") { text } else { text.replace('e', "e+") }
}

fn escape(out: &mut Vec<u8>, mut text: &[u8], html: bool) {
    static SPECIAL: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!(byte as u8, ..b' ' | 0x80.. | b'"' | b'\\' | b'<' | b'>' | b'&');
            byte += 1;
        }
        table
    };
    while let Some(at) = text.iter().position(|byte| SPECIAL[usize::from(*byte)]) {
        out.extend_from_slice(&text[..at]);
        let (c, length) = runes::first(&text[at..]).unwrap_or(('\0', 1));
        match c {
            '"' | '\\' => out.extend([b'\\', c as u8]),
            '\n' => out.extend(b"\\n"),
            '\r' => out.extend(b"\\r"),
            '\t' => out.extend(b"\\t"),
            '\u{8}' => out.extend(b"\\b"),
            '\u{c}' => out.extend(b"\\f"),
            '<' | '>' | '&' if !html => out.push(c as u8),
            _ if length == 1 || matches!(c, '\u{2028}' | '\u{2029}') => {
                out.extend(format!("\\u{:04x}", c as u32).bytes());
            }
            _ => out.extend_from_slice(&text[at..at + length]),
        }
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
}

struct Writer {
    out: Buffer,
    style: Style,
    depth: usize,
}

impl Writer {
    fn value(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        let start = self.out.len();
        match &value.data {
            Data::Str(text) => {
                let html = self.style != Style::Raw;
                self.out.push("\"");
                self.out.push_mapped(value, 0..text.len(), |out, part| escape(out, part, html));
                self.out.push("\"");
                return check_text(self.out.len());
            }
            Data::Missing | Data::Nil => self.out.push("null"),
            _ if value.is_nil_collection() => self.out.push("null"),
            Data::Bool(truth) => self.out.push(if *truth { "true" } else { "false" }),
            Data::Int(..) => self.out.push(value.wide_integer().unwrap_or_default().to_string()),
            Data::Float(number) if number.is_finite() => self.out.push(float(*number)),
            Data::Float(_) => return Err(Error::template("JSON has no infinity or NaN")),
            Data::List(items, _) => {
                return self.group(*b"[]", items.iter().map(|item| (None, item)), walk);
            }
            Data::Map(map, _) => {
                let entries = map.entries();
                let parts = entries.iter().map(|(key, entry)| (Some(&**key), entry));
                return self.group(*b"{}", parts, walk);
            }
            Data::Bytes(_) | Data::Object(_) => {
                let mut fields = Vec::new();
                if let Some(text) = replacement(value, &mut fields) {
                    return self.value(&text, walk);
                }
                let parts = fields.iter().map(|(name, field)| (Some(name.as_bytes()), field));
                return self.group(*b"{}", parts, walk);
            }
        }
        self.out.label_from(start, value.label());
        Ok(())
    }

    fn group<'a>(
        &mut self,
        [open, close]: [u8; 2],
        parts: impl Iterator<Item = (Option<&'a [u8]>, &'a Value)>,
        walk: &mut Walk,
    ) -> Result<()> {
        self.out.bytes.push(open);
        self.depth += 1;
        let mut is_empty = true;
        walk.nested(|walk| {
            for (key, part) in parts {
                if !std::mem::take(&mut is_empty) {
                    self.out.push(",");
                }
                self.line();
                if let Some(key) = key {
                    self.out.push("\"");
                    escape(&mut self.out.bytes, key, self.style != Style::Raw);
                    self.out.push(if self.style == Style::Pretty { "\": " } else { "\":" });
                }
                self.value(part, walk)?;
            }
            check_text(self.out.len())
        })?;
        self.depth -= 1;
        if !is_empty {
            self.line();
        }
        self.out.bytes.push(close);
        Ok(())
    }

    fn line(&mut self) {
        if self.style == Style::Pretty {
            self.out.push("\n");
            self.out.pad(b' ', 2 * self.depth);
        }
    }
}
