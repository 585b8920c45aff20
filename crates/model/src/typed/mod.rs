//! Reads a YAML tree into serde types, with errors that name the file and the line.
//!
//! A workspace's files are merged and templated after they are parsed, so by the time a type can
//! be read from one there is no text left for `serde_yaml`, only a [`Node`]. The rules are:
//!
//! - A key that is set to null counts as absent, and so does a null map or list.
//! - Any scalar reads as text, as it was written: `1.10` stays `1.10`.
//! - A text field that is no `Option` may not be blank.
//! - Messages call a struct by its `#[serde(expecting = "…")]`, and never quote a value.
//!
//! ```
//! use unitsmith_model::typed;
//! use unitsmith_yaml::{Origin, parse};
//!
//! #[derive(Debug, serde::Deserialize)]
//! #[serde(deny_unknown_fields, expecting = "a pin")]
//! struct Pin {
//!     version: String,
//! }
//!
//! let documents = parse(b"version: 1.10\n---\nverison: 2", &Origin::local("pins.yaml"))?;
//! assert_eq!(typed::read::<Pin>(&documents[0], "pin")?.version, "1.10");
//! let error = typed::read::<Pin>(&documents[1], "pin").unwrap_err();
//! assert_eq!(error.to_string(), "pins.yaml:3: unknown key `verison` in a pin");
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod deserializer;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, DeserializeOwned, IgnoredAny, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use unitsmith_yaml::{Node, Pos};

use crate::{Error, Result, Version};
use deserializer::{SPANNED, take_node};

/// Reads `node`, which messages call the value of `key`.
pub fn read<T: DeserializeOwned>(node: &Node, key: &str) -> Result<T> {
    read_without(node, key, &[])
}

/// [`read`] for a struct, in a place where its `excluded` keys count as unknown.
pub fn read_without<T: DeserializeOwned>(node: &Node, key: &str, excluded: &[&str]) -> Result<T> {
    deserializer::read(node, key, excluded)
}

/// A value with the node that it was read from, for errors that only later checks can find.
///
/// Under another deserializer, such as `serde_yaml`'s, the node is null and has no position.
#[derive(Debug, Clone, Default)]
pub struct Spanned<T> {
    /// What was read.
    pub value: T,
    /// The same as it is written.
    pub node: Node,
}

impl<T> Spanned<T> {
    /// Where the value is written.
    pub fn pos(&self) -> &Pos {
        self.node.pos()
    }
}

impl Spanned<String> {
    /// Parses the text. Unlike an error that passes through serde, this one keeps its hint.
    pub fn parse<T: FromStr<Err = Error>>(&self) -> Result<T> {
        self.value.parse().map_err(|error: Error| error.at(self.pos()))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WithNode<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for WithNode<T> {
            type Value = Spanned<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                inner: D,
            ) -> Result<Self::Value, D::Error> {
                let node = take_node();
                Ok(Spanned { value: T::deserialize(inner)?, node })
            }
        }

        deserializer.deserialize_newtype_struct(SPANNED, WithNode(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Spanned<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// Any value, left as a tree. It may still hold templates, or be another tool's to read.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Spanned<IgnoredAny>")]
pub struct Raw(pub Node);

impl From<Spanned<IgnoredAny>> for Raw {
    fn from(spanned: Spanned<IgnoredAny>) -> Self {
        Self(spanned.node)
    }
}

/// A map with any keys, left as a tree. Its default, for a map that is absent, is null.
#[derive(Debug, Clone, Default)]
pub struct RawMap(pub Node);

impl<'de> Deserialize<'de> for RawMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Raw(node) = Raw::deserialize(deserializer)?;
        match node.is_map() {
            true => Ok(Self(node)),
            false => Err(de::Error::invalid_type(Unexpected::Other(node.type_name()), &"a map")),
        }
    }
}

impl JsonSchema for RawMap {
    fn schema_name() -> Cow<'static, str> {
        "Map".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}

/// A list of texts, which may be written without the list if there is only one.
#[derive(Debug, Clone)]
pub struct OneOrMany(pub Vec<String>);

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Texts;

        impl<'de> Visitor<'de> for Texts {
            type Value = Vec<String>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(vec![text.into()])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(Texts).map(Self)
    }
}

impl JsonSchema for OneOrMany {
    fn schema_name() -> Cow<'static, str> {
        "OneOrMany".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
    }
}

/// A version that can be compared with others, so not a branch.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(with = "String")]
pub struct Numbered(pub Version);

impl<'de> Deserialize<'de> for Numbered {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let version = text.parse().ok().filter(Version::is_ordered);
        let wrong = || de::Error::invalid_value(Unexpected::Str(&text), &"a numbered version");
        version.map(Self).ok_or_else(wrong)
    }
}

#[cfg(test)]
mod tests {
    use unitsmith_yaml::{Origin, parse};

    use super::*;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a sample")]
    struct Sample {
        name: Spanned<String>,
        since: Option<Numbered>,
        level: Option<Level>,
        wait: Option<bool>,
        of: Option<OneOrMany>,
        #[serde(default)]
        values: RawMap,
        #[serde(default)]
        parts: Vec<Sample>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Level {
        Error,
        Advice,
    }

    fn sample(yaml: &str, excluded: &[&str]) -> Result<Sample> {
        read_without(&parse(yaml.as_bytes(), &Origin::local("a.yaml"))?[0], "sample", excluded)
    }

    #[test]
    fn values_keep_their_spelling_and_their_lines() {
        let yaml = "since: 1.10\nname: 0x10\nlevel: advice\nwait: ' true'\nof: 1.0\n\
                    parts: [{name: b, of: [c, d], values: , parts: }]\nvalues:\n  key: value";
        let sample = sample(yaml, &[]).unwrap();
        assert_eq!((sample.name.value.as_str(), sample.name.pos().line()), ("0x10", Some(2)));
        assert_eq!(sample.since.unwrap().0.as_str(), "1.10");
        assert_eq!((sample.level, sample.wait), (Some(Level::Advice), Some(true)));
        assert_eq!(sample.of.unwrap().0, ["1.0"]);
        assert_eq!(sample.values.0.get("key").unwrap().pos().to_string(), "a.yaml:8");
        assert_eq!(sample.parts[0].of.as_ref().unwrap().0, ["c", "d"]);
        assert!(sample.parts[0].values.0.is_null());
    }

    #[test]
    fn a_mistake_names_its_key_and_its_line() {
        for (second_line, wanted) in [
            ("sinse:", "unknown key `sinse` in a sample"),
            ("since: main", "`since` must be a numbered version"),
            ("level: hunter2", "`level` must be `error` or `advice`"),
            ("wait: 1", "`wait` must be true or false, not a number"),
            ("of: {a: b}", "`of` must be text, not a map"),
            ("of: [a, null]", "`of` must be text, not null"),
            ("values: [a]", "`values` must be a map, not a list"),
            ("parts: a", "`parts` must be a list, not a string"),
            ("parts: [a]", "a sample must be a map, not a string"),
            ("parts: [null]", "a sample needs `name`"),
            ("parts: [{name: ' '}]", "a sample needs `name`"),
            ("parts: [{name: [], nmae: b}]", "unknown key `nmae` in a sample"),
        ] {
            let error = sample(&format!("name: a\n{second_line}"), &[]).unwrap_err();
            assert_eq!(error.to_string(), format!("a.yaml:2: {wanted}"));
        }
    }

    #[test]
    fn an_excluded_key_is_neither_read_nor_offered() {
        let error = sample("{name: a, parts: []}", &["parts", "values", "of"]).unwrap_err();
        let hint = error.finding().hint.as_deref();
        assert_eq!(hint, Some("the keys are: name, since, level, wait"));
    }
}
