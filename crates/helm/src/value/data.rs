//! The value types, and their constructors and readers.
//!
//! Maps are shared and mutable, as in Go: `set` on one variable shows through every other. A map's
//! or a list's Go type is on the reference, because Helm hands out one map under two types.

use std::borrow::Cow;
use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::rc::Rc;

use super::mark::{Label, Mark, Taint};
use super::text::Text;
use crate::semver::Version;

/// A Go value, and what is known of its origin.
#[derive(Clone, Default)]
pub(crate) struct Value {
    pub(crate) data: Data,
    pub(crate) mark: Option<Rc<Mark>>,
}

#[derive(Clone, Default)]
pub(crate) enum Data {
    /// No value at all, which is what a pipeline makes of nil. A field of it is again missing.
    Missing,
    /// A nil that was read from a map or a list. A field of it is an error.
    #[default]
    Nil,
    Bool(bool),
    Int(i64, IntKind),
    Float(f64),
    Str(Text),
    Bytes(Text),
    List(Rc<Items>, ListKind),
    Map(Rc<Map>, MapKind),
    Object(Rc<Object>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IntKind {
    Int,
    Int64,
    Uint8,
    Uint64,
    Duration,
    Month,
    Weekday,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ListKind {
    Any,
    /// An empty `[]interface{}` that JSON prints as null.
    NilAny,
    Strings,
    NilStrings,
    Ints,
    Lists,
    Maps,
    ApiVersions,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MapKind {
    Any,
    /// An empty `map[string]interface{}` that JSON prints as null, and that cannot be written to.
    NilAny,
    Values,
    Strings,
    NilStrings,
    Files,
}

/// A list's items. The only write that a template can make to a list is to sort it, with `sortAlpha`.
pub(crate) struct Items {
    made: Vec<Value>,
    pub(crate) sorted: OnceCell<Box<[Value]>>,
}

/// Entries in the bytewise order of their keys, which is the order of `range` and of JSON.
#[derive(Default)]
pub(crate) struct Map {
    pub(super) entries: RefCell<Vec<(Text, Value)>>,
    /// A template has put a collection into it, so it may be part of a cycle.
    pub(crate) may_cycle: Cell<bool>,
}

/// A loop can nest collections without bound, and freeing them recurses.
fn free<T>(parts: Vec<T>) {
    stacker::maybe_grow(64 << 10, 1 << 20, || drop(parts));
}

impl Drop for Items {
    fn drop(&mut self) {
        free(std::mem::take(&mut self.made));
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        free(self.entries.take());
    }
}

pub(crate) enum Object {
    Record(Record),
    Version(Version),
    Time(jiff::ZonedDateTime),
}

type Fields = LazyCell<Vec<Field>, Box<dyn FnOnce() -> Vec<Field>>>;

/// A Go struct. Its fields are made when first read: many charts ask for keys that they never print.
pub(crate) struct Record {
    /// Starts with `*` for a pointer.
    pub(crate) type_name: &'static str,
    pub(crate) fields: Fields,
}

pub(crate) struct Field {
    pub(crate) name: &'static str,
    /// Empty for a field that Go does not export.
    pub(crate) json_name: &'static str,
    pub(crate) value: Value,
}

impl Record {
    pub(crate) fn field(&self, name: &[u8]) -> Option<&Value> {
        self.fields.iter().find(|field| field.name.as_bytes() == name).map(|field| &field.value)
    }
}

impl Value {
    pub(crate) fn bytes(bytes: &[u8]) -> Self {
        Text::new(bytes).into()
    }

    pub(crate) fn int(number: i64) -> Self {
        Data::Int(number, IntKind::Int).into()
    }

    pub(crate) fn int64(number: i64) -> Self {
        Data::Int(number, IntKind::Int64).into()
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::list_of(ListKind::Any, items)
    }

    pub(crate) fn list_of(kind: ListKind, items: impl IntoIterator<Item = Value>) -> Self {
        let items = Items { made: items.into_iter().collect(), sorted: OnceCell::new() };
        Data::List(Rc::new(items), kind).into()
    }

    pub(crate) fn map_of(kind: MapKind, map: Map) -> Self {
        Data::Map(Rc::new(map), kind).into()
    }

    pub(crate) fn record(name: &'static str, make: impl FnOnce() -> Vec<Field> + 'static) -> Self {
        Object::Record(Record { type_name: name, fields: LazyCell::new(Box::new(make)) }).into()
    }

    pub(crate) fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil | Data::Missing)
    }

    pub(crate) fn as_text(&self) -> Option<&Text> {
        if let Data::Str(text) = &self.data { Some(text) } else { None }
    }

    /// A string's bytes, and none for another type.
    pub(crate) fn text(&self) -> &[u8] {
        self.as_text().map_or(&[], |text| text)
    }

    /// A string as UTF-8, and empty for another type.
    pub(crate) fn str(&self) -> Cow<'_, str> {
        self.as_text().map_or(Cow::Borrowed(""), Text::lossy)
    }

    /// An integer, and 0 for another type.
    pub(crate) fn integer(&self) -> i64 {
        if let Data::Int(number, _) = self.data { number } else { 0 }
    }

    pub(crate) fn as_map(&self) -> Option<&Rc<Map>> {
        if let Data::Map(map, _) = &self.data { Some(map) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        if let Data::Object(object) = &self.data { Some(object) } else { None }
    }

    /// The items of any kind of slice.
    pub(crate) fn items(&self) -> Option<Cow<'_, [Value]>> {
        match &self.data {
            Data::List(items, _) => Some(Cow::Borrowed(items)),
            Data::Bytes(bytes) => {
                let byte = |byte: &u8| Data::Int(i64::from(*byte), IntKind::Uint8).into();
                Some(bytes.iter().map(byte).collect())
            }
            _ => None,
        }
    }

    /// One label for the value itself, without what it holds.
    pub(crate) fn label(&self) -> Label {
        self.mark.as_ref().map_or_else(Label::default, |mark| mark.summary(0..u32::MAX as usize))
    }

    pub(crate) fn labelled(self, label: Label) -> Self {
        Self { mark: (!label.is_blank()).then(|| Rc::new(Mark::Whole(label))), ..self }
    }

    pub(crate) fn tainted(self, taint: Taint) -> Self {
        if taint == Taint::NONE {
            return self;
        }
        let label = self.label().or(Label::tainted(taint));
        self.labelled(label)
    }

    /// Other data under the same mark.
    pub(crate) fn with_data(&self, data: Data) -> Self {
        Self { data, mark: self.mark.clone() }
    }
}

impl std::ops::Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.sorted.get().map_or(&self.made, |sorted| sorted)
    }
}

macro_rules! value_from {
    ($($name:ident: $from:ty => $data:expr,)*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from($name: $from) -> Self {
                Self { data: $data, mark: None }
            }
        }
    )*};
}

value_from! {
    data: Data => data,
    truth: bool => Data::Bool(truth),
    number: f64 => Data::Float(number),
    text: Text => Data::Str(text),
    text: &str => Data::Str(text.into()),
    text: String => Data::Str(text.as_str().into()),
    bytes: Vec<u8> => Data::Str(Text::new(&bytes)),
    map: Map => Data::Map(Rc::new(map), MapKind::Any),
    object: Object => Data::Object(Rc::new(object)),
}
