//! Lists. None of these writes to its argument. Each `must` variant is an alias, because the plain
//! one panics where it would return an error, and to a template that is the same.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::function::{Function, keeping, testing};
use crate::error::{Error, Result, check_items};
use crate::go::number::to_integer;
use crate::value::{Data, ListKind, Text, Value, deep_equal};

pub(super) const FUNCTIONS: &[Function] = &[
    keeping("list tuple", "a*", |_, args| Ok(Value::list(args.iter().cloned()))),
    keeping("append push mustAppend mustPush", "aa", |_, args| {
        joined(&items(&args[0])?, &args[1..])
    }),
    keeping("prepend mustPrepend", "aa", |_, args| joined(&args[1..], &items(&args[0])?)),
    keeping("first mustFirst", "a", |_, args| {
        Ok(items(&args[0])?.first().cloned().unwrap_or_default())
    }),
    keeping("last mustLast", "a", |_, args| {
        Ok(items(&args[0])?.last().cloned().unwrap_or_default())
    }),
    keeping("rest mustRest", "a", |_, args| Ok(remainder(items(&args[0])?.split_first()))),
    keeping("initial mustInitial", "a", |_, args| Ok(remainder(items(&args[0])?.split_last()))),
    keeping("reverse mustReverse", "a", |_, args| {
        Ok(Value::list(items(&args[0])?.iter().rev().cloned()))
    }),
    keeping("compact mustCompact", "a", |_, args| {
        Ok(Value::list(items(&args[0])?.iter().filter(|item| item.is_true()).cloned()))
    }),
    keeping("uniq mustUniq", "a", |_, args| {
        let (mut kept, mut texts) = (Vec::new(), FxHashSet::default());
        for item in items(&args[0])?.iter() {
            let is_new = match item.as_text() {
                Some(text) => texts.insert(text.clone()),
                None => !contains(&kept, item)?,
            };
            kept.extend(is_new.then(|| item.clone()));
        }
        Ok(Value::list(kept))
    }),
    keeping("without mustWithout", "aa*", |_, args| {
        let mut kept = Vec::new();
        for item in items(&args[0])?.iter() {
            kept.extend((!contains(&args[1..], item)?).then(|| item.clone()));
        }
        Ok(Value::list(kept))
    }),
    testing("has mustHas", "aa", |_, args| {
        Ok((!args[1].is_nil() && contains(&items(&args[1])?, &args[0])?).into())
    }),
    keeping("slice mustSlice", "aa*", |_, args| slice(&args[0], &args[1..])),
    keeping("concat", "a*", |_, args| {
        let mut all = Vec::new();
        for list in args {
            all.extend_from_slice(&items(list)?);
            check_items(all.len())?;
        }
        Ok(Value::list_of(if all.is_empty() { ListKind::NilAny } else { ListKind::Any }, all))
    }),
    keeping("chunk mustChunk", "ia", |_, args| {
        let size = usize::try_from(args[0].integer()).ok().filter(|size| *size > 0);
        let size = size.ok_or_else(|| Error::unsupported("chunks of no positive size"))?;
        let items = items(&args[1])?;
        Ok(Value::list_of(
            ListKind::Lists,
            items.chunks(size).map(|chunk| Value::list(chunk.to_vec())),
        ))
    }),
];

fn items(list: &Value) -> Result<Cow<'_, [Value]>> {
    list.items()
        .ok_or_else(|| Error::template(format!("it takes a list, not {}", list.type_name())))
}

fn joined(front: &[Value], back: &[Value]) -> Result<Value> {
    check_items(front.len() + back.len())?;
    Ok(Value::list([front, back].concat()))
}

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    match split {
        Some((_, rest)) => Value::list(rest.to_vec()),
        None => Value::list_of(ListKind::NilAny, []),
    }
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    let mut answers = items.iter().map(|item| deep_equal(wanted, item));
    answers.find(|same| !matches!(same, Ok(false))).unwrap_or(Ok(false))
}

fn slice(list: &Value, bounds: &[Value]) -> Result<Value> {
    let items = items(list)?;
    if items.is_empty() {
        return Ok(Value::default());
    }
    let bound = |at: usize, default| bounds.get(at).map_or(default, |own| to_integer(own) as usize);
    let range = bound(0, 0)..bound(1, items.len());
    if (items.len() + 1..=2 * items.len()).contains(&range.end) {
        // Go fails only past a slice's capacity, which depends on how it was made.
        return Err(Error::unsupported("slices that reach past the end of a list"));
    }
    let part = items.get(range.clone()).ok_or_else(|| Error::template("it is out of range"))?;
    Ok(match &list.data {
        Data::Bytes(bytes) => Data::Bytes(Text::new(&bytes[range])).into(),
        Data::List(_, kind) => Value::list_of(*kind, part.to_vec()),
        _ => Value::default(),
    })
}
