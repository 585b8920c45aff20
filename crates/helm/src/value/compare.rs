//! Deep equality and deep copies, as Go's `reflect.DeepEqual` and Sprig's `deepCopy` give them.

use std::rc::Rc;

use super::data::{Data, ListKind, Map, Object, Value};
use crate::error::{Result, Walk};

/// Equal in type as well as content: the `int` 1 is not the `float64` 1.
pub(crate) fn deep_equal(left: &Value, right: &Value) -> Result<bool> {
    equal(left, right, &mut Walk::default())
}

fn equal(left: &Value, right: &Value, walk: &mut Walk) -> Result<bool> {
    Ok(match (&left.data, &right.data) {
        (Data::Str(a), Data::Str(b)) | (Data::Bytes(a), Data::Bytes(b)) => a == b,
        (Data::Bool(a), Data::Bool(b)) => a == b,
        (Data::Int(a, kind), Data::Int(b, other)) => a == b && kind == other,
        (Data::Float(a), Data::Float(b)) => a == b,
        (Data::List(a, kind), Data::List(b, other)) => {
            kind == other && a.len() == b.len() && all_equal(a.iter().zip(b.iter()), walk)?
        }
        (Data::Map(a, kind), Data::Map(b, other)) if kind == other => {
            let (ours, theirs) = (a.entries(), b.entries());
            let pairs = ours.iter().zip(theirs.iter());
            Rc::ptr_eq(a, b)
                || (ours.len() == theirs.len()
                    && pairs.clone().all(|(a, b)| a.0 == b.0)
                    && all_equal(pairs.map(|(a, b)| (&a.1, &b.1)), walk)?)
        }
        (Data::Object(a), Data::Object(b)) => match (&**a, &**b) {
            (Object::Time(a), Object::Time(b)) => a == b,
            (Object::Version(a), Object::Version(b)) => a.original == b.original,
            (Object::Record(a), Object::Record(b)) if a.type_name == b.type_name => {
                let fields = a.fields.iter().zip(b.fields.iter());
                all_equal(fields.map(|(a, b)| (&a.value, &b.value)), walk)?
            }
            _ => false,
        },
        _ => left.is_nil() && right.is_nil(),
    })
}

fn all_equal<'a>(
    pairs: impl Iterator<Item = (&'a Value, &'a Value)>,
    walk: &mut Walk,
) -> Result<bool> {
    walk.nested(|walk| {
        for (left, right) in pairs {
            if !equal(left, right, walk)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

/// A copy that shares no map with `value`.
pub(crate) fn deep_copy(value: &Value) -> Result<Value> {
    copy(value, &mut Walk::default())
}

fn copy(value: &Value, walk: &mut Walk) -> Result<Value> {
    let copied = match &value.data {
        // Only a list of strings can be written to. Another needs a copy only for what it holds.
        Data::List(items, kind)
            if *kind == ListKind::Strings || items.iter().any(Value::is_collection) =>
        {
            walk.nested(|walk| {
                let items: Result<Vec<_>> = items.iter().map(|item| copy(item, walk)).collect();
                Ok(Value::list_of(*kind, items?))
            })?
        }
        Data::Map(map, kind) => walk.nested(|walk| {
            let mut entries = map.snapshot();
            for (_, entry) in entries.iter_mut().filter(|(_, entry)| entry.is_collection()) {
                *entry = copy(entry, walk)?;
            }
            Ok(Value::map_of(*kind, Map::sorted(entries)))
        })?,
        _ => return Ok(value.clone()),
    };
    Ok(value.with_data(copied.data))
}
