//! Trees to and from JSON.
//!
//! A [`Node`] serializes as what its scalars mean, so quoting and positions are lost. A tree that
//! is made from JSON has no positions.

use serde::ser::{Error as _, Serialize, Serializer};

use crate::{Node, Scalar, Value};

/// Keys are written in the order that they have.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value() {
            Some(Value::Null) => serializer.serialize_unit(),
            Some(Value::Bool(value)) => serializer.serialize_bool(value),
            Some(Value::Int(value)) => match i64::try_from(value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_u64(value as u64),
            },
            Some(Value::Float(value)) => serializer.serialize_f64(value),
            Some(Value::Str(text)) => serializer.serialize_str(&text),
            None if self.is_seq() => serializer.collect_seq(self.items()),
            None if self.is_map() => serializer.collect_map(self.entries()),
            None => {
                Err(S::Error::custom(format!("{}: the value does not fit its type", self.pos())))
            }
        }
    }
}

impl From<&serde_json::Value> for Node {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Node::null(),
            Json::Bool(value) => (*value).into(),
            Json::Number(number) => {
                let float = || Value::from(number.as_f64().unwrap_or_default());
                Scalar::from(number.as_i128().map_or_else(float, Value::Int)).into()
            }
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Node::seq(items.iter().map(Node::from)),
            Json::Object(map) => {
                Node::map(map.iter().map(|(key, value)| (key.as_str(), value.into())))
            }
        }
    }
}
