//! Maps. `set`, `unset` and the merges write to their first argument, which charts rely on.
//!
//! Go returns `keys` and `values` in an order that changes from run to run. Here it is sorted.

use std::rc::Rc;

use super::env::Env;
use super::function::{Function, keeping};
use crate::error::{Error, Result, Walk};
use crate::go::format;
use crate::value::{Data, ListKind, Map, MapKind, Text, Value, deep_copy};

pub(super) const FUNCTIONS: &[Function] = &[
    keeping("dict", "a*", |_, args| {
        let mut entries = Vec::with_capacity(args.len().div_ceil(2));
        for pair in args.chunks(2) {
            entries.push((
                key(&format::to_string(&pair[0])?),
                pair.get(1).cloned().unwrap_or("".into()),
            ));
        }
        Ok(Map::new(entries).into())
    }),
    keeping("get", "ms", |_, args| Ok(get(&args[0], &args[1]).unwrap_or("".into()))),
    keeping("hasKey", "ms", |_, args| {
        Ok(args[0].as_map().is_some_and(|map| map.has(args[1].text())).into())
    }),
    keeping("set", "msa", |env, args| {
        let map = args[0].as_map().filter(|_| !args[0].is_nil_collection());
        put(env, map.ok_or_else(|| Error::template("the map is nil"))?, key(&args[1]), &args[2]);
        Ok(plain(&args[0]))
    }),
    keeping("unset", "ms", |_, args| {
        args[0].as_map().inspect(|map| map.remove(args[1].text()));
        Ok(plain(&args[0]))
    }),
    keeping("pluck", "sm*", |_, args| {
        Ok(Value::list(args[1..].iter().filter_map(|map| get(map, &args[0]))))
    }),
    keeping("keys", "m*", |_, args| {
        Ok(Value::list_of(
            ListKind::Strings,
            args.iter().flat_map(entries).map(|(key, _)| key.into()),
        ))
    }),
    keeping("values", "m", |_, args| {
        Ok(Value::list(entries(&args[0]).into_iter().map(|(_, own)| own)))
    }),
    keeping("pick", "ms*", |_, args| {
        let picked = args[1..].iter().filter_map(|name| Some((key(name), get(&args[0], name)?)));
        Ok(Map::new(picked.collect()).into())
    }),
    keeping("omit", "ms*", |_, args| {
        let mut kept = entries(&args[0]);
        kept.retain(|(key, _)| args[1..].iter().all(|name| name.text() != &**key));
        Ok(Map::sorted(kept).into())
    }),
    keeping("merge mustMerge", "mm*", |env, args| merge_all(env, args, false)),
    keeping("mergeOverwrite mustMergeOverwrite", "mm*", |env, args| merge_all(env, args, true)),
    keeping("deepCopy mustDeepCopy", "a", |_, args| match args[0].is_nil() {
        true => Err(Error::template("nil cannot be copied")),
        false => deep_copy(&args[0]),
    }),
    keeping("dig", "aaaa*", |_, args| dig(args)),
];

fn key(text: &Value) -> Text {
    text.as_text().cloned().unwrap_or("".into())
}

fn get(map: &Value, name: &Value) -> Option<Value> {
    map.as_map()?.get(name.text())
}

fn entries(map: &Value) -> Vec<(Text, Value)> {
    map.as_map().map(|map| map.snapshot()).unwrap_or_default()
}

/// The same map under the type of the parameter that took it.
fn plain(map: &Value) -> Value {
    match &map.data {
        Data::Map(own, MapKind::Values) => map.with_data(Data::Map(own.clone(), MapKind::Any)),
        Data::Map(..) => map.clone(),
        _ => Value::map_of(MapKind::NilAny, Map::default()),
    }
}

fn put(env: &Env, map: &Rc<Map>, key: Text, value: &Value) {
    if value.is_collection() {
        env.watch(map);
    }
    map.insert(key, value.clone());
}

fn merge_all(env: &Env, args: &[Value], overwrites: bool) -> Result<Value> {
    let mut target = plain(&args[0]);
    for source in args[1..].iter().filter(|source| !source.is_nil_collection()) {
        let Some(source) = source.as_map() else { continue };
        if target.is_nil_collection() {
            target = Map::default().into();
        }
        if let Some(target) = target.as_map() {
            merge(env, target, source, overwrites, &mut Walk::default())?;
        }
    }
    Ok(target)
}

/// Maps merge at every depth, and what is taken from `source` is shared with it, not copied.
/// Without `overwrites`, an empty value in `target`, even `false` or 0, counts as absent.
fn merge(
    env: &Env,
    target: &Rc<Map>,
    source: &Rc<Map>,
    overwrites: bool,
    walk: &mut Walk,
) -> Result<()> {
    if Rc::ptr_eq(target, source) {
        return Ok(());
    }
    walk.nested(|walk| {
        for (key, new) in source.snapshot() {
            let old = target.get(&key).unwrap_or_default();
            if let (Some(inner), Some(from)) = (old.as_map(), new.as_map()) {
                if !old.is_nil_collection() {
                    merge(env, inner, from, overwrites, walk)?;
                }
                if old.is_true() {
                    continue;
                }
            }
            if overwrites || !(new.is_nil() || old.is_true()) {
                put(env, target, key, &new);
            }
        }
        Ok(())
    })
}

/// Sprig asserts the exact type at each step, which `.Values` itself does not have.
fn dig(args: &[Value]) -> Result<Value> {
    let (names, [default, start]) =
        (&args[..args.len() - 2], [2, 1].map(|back| &args[args.len() - back]));
    if let Some(other) = names.iter().find(|name| name.as_text().is_none()) {
        return Err(Error::template(format!("a key is {}, not a string", other.type_name())));
    }
    let mut current = start.clone();
    for name in names {
        if !matches!(current.data, Data::Map(_, MapKind::Any | MapKind::NilAny)) {
            return Err(Error::template(format!(
                "it takes a plain map, not {}",
                current.type_name()
            )));
        }
        let Some(next) = get(&current, name) else { return Ok(default.clone()) };
        current = next;
    }
    Ok(current)
}
