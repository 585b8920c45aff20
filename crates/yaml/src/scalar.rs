//! A scalar as go-yaml v3 holds it: text, quoting and tag, each of which a transformer can change
//! without the others.

use std::borrow::Cow;

use base64::Engine;
use ecow::EcoString;

use crate::{number, timestamp};

/// How a scalar is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Without quotes, so that its text decides its type.
    Plain,
    /// In single quotes, where only the quote itself is escaped.
    Single,
    /// In double quotes, with backslash escapes.
    Double,
    /// A block under `|`, which keeps its line breaks.
    Literal,
    /// A block under `>`, whose lines are joined with spaces.
    Folded,
}

/// The type that a scalar had when it was read or made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// No type yet: the text and the quoting decide when the value is read.
    Untyped,
    /// `!!null`, such as `null`, `~` or no text at all.
    Null,
    /// `!!bool`, such as `true`.
    Bool,
    /// `!!int`, such as `12` or `0x1f`.
    Int,
    /// `!!float`, such as `1.5` or `.inf`.
    Float,
    /// `!!timestamp`, which go-yaml gives to an unquoted date such as `2024-01-31`.
    Timestamp,
    /// `!!str`: quoted text, or plain text that looks like no other type.
    Str,
    /// `!!binary`, whose text is base64.
    Binary,
}

/// What a scalar means, in JSON's terms.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    /// No value, however it was spelt.
    Null,
    /// True or false, however it was spelt.
    Bool(bool),
    /// Within `i64` or `u64`. A whole float in that range is an integer too.
    Int(i128),
    /// A number that is not an [`Int`](Self::Int).
    Float(f64),
    /// Text. JSON has no type for dates, so they are text too.
    Str(Cow<'a, str>),
}

/// A leaf of the tree. It keeps its text as it was written, so `1.10` does not become `1.1` until
/// its value is asked for.
#[derive(Debug, Clone)]
pub struct Scalar {
    text: EcoString,
    style: Style,
    tag: Tag,
    /// The tag was written in the file, so it outranks the quoting.
    explicit: bool,
}

impl Scalar {
    /// A scalar of exactly these parts. Nothing checks that `text` fits `tag`.
    pub fn new(text: &str, style: Style, tag: Tag) -> Self {
        Self { text: text.into(), style, tag, explicit: false }
    }

    /// The null that is spelt `null`.
    pub fn null() -> Self {
        Self::new("null", Style::Plain, Tag::Null)
    }

    /// A scalar that is tagged as a string, even if `text` looks like a number.
    pub fn string(text: &str) -> Self {
        Self::new(text, Style::Plain, Tag::Str)
    }

    /// Unquoted text, typed by how it looks.
    pub fn plain(text: &str) -> Self {
        Self::new(text, Style::Plain, implied_tag(text))
    }

    pub(crate) fn tagged(self, tag: Tag) -> Self {
        Self { tag, explicit: true, ..self }
    }

    /// The text without its quotes, and with escapes resolved.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The quoting that it was read or made with.
    pub fn style(&self) -> Style {
        self.style
    }

    /// The type that it was read or made with, which a later change of its text leaves as it is.
    pub fn tag(&self) -> Tag {
        self.tag
    }

    /// Other text under the same tag and quoting.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), ..*self }
    }

    /// The same text and tag in the quoting of `other`.
    pub fn styled_as(&self, other: &Scalar) -> Self {
        Self { style: other.style, explicit: other.explicit, ..self.clone() }
    }

    pub(crate) fn restyled(&self, style: Style) -> Self {
        Self { style, ..self.clone() }
    }

    /// Whether its tag is [`Tag::Null`], whatever its text.
    pub fn is_null(&self) -> bool {
        self.tag == Tag::Null
    }

    pub(crate) fn is_explicit(&self) -> bool {
        self.explicit
    }

    /// The same text, not copied, as a string in no particular quoting.
    pub(crate) fn as_plain_string(&self) -> Self {
        Self { text: self.text.clone(), style: Style::Plain, tag: Tag::Str, explicit: false }
    }

    pub(crate) fn is_string(&self) -> bool {
        matches!(self.read_as(), Tag::Str | Tag::Timestamp)
    }

    /// The type that results when this scalar is written out and read back.
    pub(crate) fn read_as(&self) -> Tag {
        let quoted = self.style != Style::Plain;
        match self.tag {
            Tag::Str => Tag::Str,
            Tag::Untyped if quoted => Tag::Str,
            Tag::Untyped => implied_tag(&self.text),
            // A tag that the text implies is not written, and then the quotes decide.
            tag if quoted && !self.explicit && tag == implied_tag(&self.text) => Tag::Str,
            tag => tag,
        }
    }

    /// `None` if the text contradicts the tag, as `abc` does in an integer field.
    pub fn value(&self) -> Option<Value<'_>> {
        let text = self.text.as_str();
        match self.read_as() {
            Tag::Str | Tag::Untyped => Some(Value::Str(text.into())),
            Tag::Null => (implied_tag(text) == Tag::Null).then_some(Value::Null),
            Tag::Bool => boolean(text).map(Value::Bool),
            Tag::Int => number::integer(text).map(Value::Int),
            Tag::Float => {
                let whole = number::integer(text).map(|value| value as f64);
                whole.or_else(|| number::float(text)).map(Value::from)
            }
            Tag::Timestamp => timestamp::rfc3339(text).map(|text| Value::Str(text.into())),
            Tag::Binary => {
                let bytes = base64::prelude::BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
                Some(Value::Str(String::from_utf8_lossy(&bytes.ok()?).into_owned().into()))
            }
        }
    }

    /// The boolean that YAML 1.1 sees in unquoted `yes`, `off` and the like. kustomization files
    /// and the Kubernetes API server read these so; kustomize's objects do not.
    pub fn legacy_bool(&self) -> Option<bool> {
        (self.style == Style::Plain && !self.explicit).then(|| legacy_boolean(&self.text))?
    }
}

impl From<f64> for Value<'_> {
    fn from(value: f64) -> Self {
        number::whole(value).map_or(Value::Float(value), Value::Int)
    }
}

impl From<Value<'_>> for Scalar {
    fn from(value: Value<'_>) -> Self {
        let (text, tag) = match value {
            Value::Null => return Self::null(),
            Value::Str(text) => return Self::string(&text),
            Value::Bool(value) => (value.to_string(), Tag::Bool),
            Value::Int(value) => (value.to_string(), Tag::Int),
            Value::Float(value) => (number::format_float(value), Tag::Float),
        };
        Self::new(&text, Style::Plain, tag)
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

pub(crate) fn legacy_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// The type of `text` when it stands unquoted.
pub(crate) fn implied_tag(text: &str) -> Tag {
    match text.as_bytes().first() {
        None => Tag::Null,
        Some(b'~' | b'n' | b'N') if matches!(text, "~" | "null" | "Null" | "NULL") => Tag::Null,
        Some(b't' | b'T' | b'f' | b'F') if boolean(text).is_some() => Tag::Bool,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => {
            if number::integer(text).is_some() {
                Tag::Int
            } else if number::float(text).is_some() {
                Tag::Float
            } else if timestamp::rfc3339(text).is_some() {
                Tag::Timestamp
            } else {
                Tag::Str
            }
        }
        Some(_) => Tag::Str,
    }
}
