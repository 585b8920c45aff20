//! What Go's reflection says of a value: its type, its kind, its length and its truth.

use super::data::{Data, IntKind, ListKind, MapKind, Object, Value};

impl Value {
    /// The type as `%T` prints it under Helm 4.
    pub(crate) fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Missing | Data::Nil => "<nil>",
            Data::Int(_, IntKind::Duration) => "time.Duration",
            Data::Int(_, IntKind::Month) => "time.Month",
            Data::Int(_, IntKind::Weekday) => "time.Weekday",
            Data::Bool(_) | Data::Int(..) | Data::Float(_) | Data::Str(_) => self.kind_name(),
            Data::Bytes(_) => "[]uint8",
            Data::List(_, ListKind::Any | ListKind::NilAny) => "[]interface {}",
            Data::List(_, ListKind::Strings | ListKind::NilStrings) => "[]string",
            Data::List(_, ListKind::Ints) => "[]int",
            Data::List(_, ListKind::Lists) => "[][]interface {}",
            Data::List(_, ListKind::Maps) => "[]map[string]interface {}",
            Data::List(_, ListKind::ApiVersions) => "common.VersionSet",
            Data::Map(_, MapKind::Any | MapKind::NilAny) => "map[string]interface {}",
            Data::Map(_, MapKind::Values) => "common.Values",
            Data::Map(_, MapKind::Strings | MapKind::NilStrings) => "map[string]string",
            Data::Map(_, MapKind::Files) => "engine.files",
            Data::Object(object) => match &**object {
                Object::Record(record) => record.type_name,
                Object::Version(_) => "*semver.Version",
                Object::Time(_) => "time.Time",
            },
        }
    }

    /// The name of its `reflect.Kind`.
    pub(crate) fn kind_name(&self) -> &'static str {
        match &self.data {
            Data::Missing | Data::Nil => "invalid",
            Data::Bool(_) => "bool",
            Data::Int(_, IntKind::Int | IntKind::Month | IntKind::Weekday) => "int",
            Data::Int(_, IntKind::Int64 | IntKind::Duration) => "int64",
            Data::Int(_, IntKind::Uint8) => "uint8",
            Data::Int(_, IntKind::Uint64) => "uint64",
            Data::Float(_) => "float64",
            Data::Str(_) => "string",
            Data::Bytes(_) | Data::List(..) => "slice",
            Data::Map(..) => "map",
            Data::Object(_) if self.type_name().starts_with('*') => "ptr",
            Data::Object(_) => "struct",
        }
    }

    /// A typed nil: an empty map or slice that JSON prints as null.
    pub(crate) fn is_nil_collection(&self) -> bool {
        matches!(
            self.data,
            Data::List(_, ListKind::NilAny | ListKind::NilStrings)
                | Data::Map(_, MapKind::NilAny | MapKind::NilStrings)
        )
    }

    pub(crate) fn is_collection(&self) -> bool {
        matches!(self.data, Data::List(..) | Data::Map(..))
    }

    pub(crate) fn length(&self) -> Option<usize> {
        match &self.data {
            Data::Str(text) | Data::Bytes(text) => Some(text.len()),
            Data::List(items, _) => Some(items.len()),
            Data::Map(map, _) => Some(map.len()),
            _ => None,
        }
    }

    /// What `if` makes of it. Sprig's `empty` is the opposite.
    #[inline]
    pub(crate) fn is_true(&self) -> bool {
        match &self.data {
            Data::Missing | Data::Nil => false,
            Data::Bool(truth) => *truth,
            Data::Int(number, _) => *number != 0,
            Data::Float(number) => *number != 0.0,
            _ => self.length() != Some(0),
        }
    }

    /// An integer's value, with an unsigned one read as such.
    pub(crate) fn wide_integer(&self) -> Option<i128> {
        match self.data {
            Data::Int(number, IntKind::Uint64) => Some((number as u64).into()),
            Data::Int(number, _) => Some(number.into()),
            _ => None,
        }
    }

    /// As it is when read from a map or a list, where nil has the type of the interface.
    #[inline]
    pub(crate) fn stored(mut self) -> Self {
        if matches!(self.data, Data::Missing) {
            self.data = Data::Nil;
        }
        self
    }

    /// Makes it as it is when it leaves a pipeline, where nil has no type.
    #[inline]
    pub(crate) fn untype_nil(&mut self) {
        if matches!(self.data, Data::Nil) {
            self.data = Data::Missing;
        }
    }
}

impl MapKind {
    /// What Go gives for a key that is not there.
    pub(crate) fn zero(self) -> Value {
        match self {
            Self::Strings | Self::NilStrings => "".into(),
            Self::Files => Data::Bytes("".into()).into(),
            _ => Value::default(),
        }
    }
}
