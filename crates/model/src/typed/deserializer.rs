//! The serde `Deserializer` over a [`Node`].
//!
//! serde raises errors where neither the key nor the position is known. They travel outwards as a
//! [`Failure`], and the first value that they pass through puts them into words and places them.

use std::cell::Cell;
use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Unexpected, Visitor};
use unitsmith_yaml::Node;

use crate::fields::{check_keys, flag, list, mistyped, text};
use crate::{Error, Result};

/// The name under which [`Spanned`](super::Spanned) asks for the node that it is read from.
pub(super) const SPANNED: &str = "$unitsmith::Spanned";

thread_local! {
    /// serde's data model cannot carry a node, so one is handed over beside it, as minijinja does
    /// with its values. It is set right before the call in which the visitor takes it.
    static HANDED_OVER: Cell<Option<Node>> = const { Cell::new(None) };
}

pub(super) fn take_node() -> Node {
    HANDED_OVER.take().unwrap_or_default()
}

pub(super) fn read<T: DeserializeOwned>(node: &Node, key: &str, excluded: &[&str]) -> Result<T> {
    let value = Value { excluded, ..Value::new(node, key) };
    T::deserialize(value).map_err(|failure| value.explain(failure))
}

#[derive(Debug)]
enum Failure {
    Explained(Error),
    /// The struct lacks this key.
    Missing(String),
    /// The value has another type than this.
    WrongType(String),
    /// The value has the right type, but is not this.
    WrongValue(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Explained(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Explained(error) => error.fmt(f),
            Self::Missing(key) => write!(f, "needs `{key}`"),
            Self::WrongType(wanted) | Self::WrongValue(wanted) => write!(f, "must be {wanted}"),
        }
    }
}

impl std::error::Error for Failure {}

/// serde's own messages quote the value, which may be a secret.
impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::input(message.to_string()).into()
    }

    fn invalid_type(_: Unexpected, wanted: &dyn Expected) -> Self {
        Self::WrongType(wanted.to_string())
    }

    fn invalid_value(_: Unexpected, wanted: &dyn Expected) -> Self {
        Self::WrongValue(wanted.to_string())
    }

    fn unknown_variant(_: &str, variants: &'static [&'static str]) -> Self {
        Self::WrongValue(format!("`{}`", variants.join("` or `")))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key.into())
    }
}

#[derive(Clone, Copy)]
struct Value<'a> {
    node: &'a Node,
    /// The key that it is under. The items of a list go by the list's.
    key: &'a str,
    /// It is a struct's field, and no `Option`.
    required: bool,
    excluded: &'a [&'a str],
}

impl<'a> Value<'a> {
    fn new(node: &'a Node, key: &'a str) -> Self {
        Self { node, key, required: false, excluded: &[] }
    }

    fn explain(self, failure: Failure) -> Error {
        let key = format!("`{}`", self.key);
        let error = match failure {
            Failure::Explained(error) => error,
            Failure::WrongType(wanted) => mistyped(self.node, &key, &wanted),
            other => Error::input(format!("{key} {other}")),
        };
        error.at(self.node.pos())
    }

    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Failure> {
        seed.deserialize(self).map_err(|failure| match failure {
            // That is the enclosing struct's to explain.
            Failure::Missing(_) => failure,
            _ => self.explain(failure).into(),
        })
    }
}

impl<'de> de::Deserializer<'de> for Value<'_> {
    type Error = Failure;

    /// Without a type to go by, a scalar is its text. A map with any keys is a `RawMap`.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.node.is_seq() {
            self.deserialize_seq(visitor)
        } else {
            self.deserialize_str(visitor)
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match text(self.node, self.key)? {
            text if self.required && text.trim().is_empty() => {
                Err(Failure::Missing(self.key.into()))
            }
            text => visitor.visit_string(text),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_bool(flag(self.node, self.key)?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        let wrong = || Failure::WrongValue("a whole number".into());
        visitor.visit_i64(self.node.as_i64().ok_or_else(wrong)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.node.is_null() {
            true => visitor.visit_none(),
            false => visitor.visit_some(Self { required: false, ..self }),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_seq(Items { items: list(self.node, self.key)?.iter(), key: self.key })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        visitor.visit_enum(StrDeserializer::new(&text(self.node, self.key)?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        let (node, what) = (self.node, (&visitor as &dyn Expected).to_string());
        let known = Vec::from_iter(keys.iter().copied().filter(|key| !self.excluded.contains(key)));
        // Only the visitor knows whether the struct denies unknown keys, so it is offered those.
        let unknown = match check_keys(node, &what, &known) {
            Err(error) if !node.is_map() || !self.excluded.is_empty() => return Err(error.into()),
            checked => checked.err(),
        };
        let entries = Entries { node, keys: known.iter(), unknown, value: None };
        visitor.visit_map(entries).map_err(|failure| match failure {
            Failure::Missing(_) => Error::input(format!("{what} {failure}")).at(node.pos()).into(),
            _ => failure,
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Failure> {
        if name == SPANNED {
            HANDED_OVER.set(Some(self.node.clone()));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct
        tuple tuple_struct map identifier
    }
}

struct Items<'a> {
    items: std::slice::Iter<'a, Node>,
    key: &'a str,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        self.items.next().map(|item| Value::new(item, self.key).read(seed)).transpose()
    }
}

/// A struct's fields, in the order in which it declares them.
struct Entries<'a> {
    node: &'a Node,
    keys: std::slice::Iter<'a, &'a str>,
    /// The error for the first unknown key. It goes first, since a misspelt key explains a missing one.
    unknown: Option<Error>,
    /// Of the key that was given out last.
    value: Option<Value<'a>>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        if let Some(unknown) = self.unknown.take() {
            // No field has the empty name, so it stands for every unknown key.
            self.value = Some(Value::new(self.node, ""));
            let offered = seed.deserialize(StrDeserializer::<Failure>::new(""));
            return offered.map(Some).map_err(|_| unknown.into());
        }
        self.value = self.keys.find_map(|key| {
            let node = self.node.get(key).filter(|node| !node.is_null())?;
            Some(Value { required: true, ..Value::new(node, key) })
        });
        self.value.map(|value| seed.deserialize(StrDeserializer::new(value.key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        self.value.expect("serde asks for a key before its value").read(seed)
    }
}
