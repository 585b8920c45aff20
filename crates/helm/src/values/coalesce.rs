//! Filling the user's values in from a chart's defaults, and handing them down to subcharts.
//!
//! The treatment of null is Helm 4.2's, to the letter: a user's null deletes a default, a chart's
//! own nulls vanish, and a null that meets no default stays.

use super::instance::Instance;
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Data, Map, Value, deep_copy};

/// Whether nulls take effect now, or are kept for a later pass.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nulls {
    Delete,
    Keep,
}

/// A new map of `given` over the defaults of `chart` and of its subcharts.
pub(crate) fn coalesce(chart: &Instance, given: &Value, nulls: Nulls) -> Result<Value> {
    let values = deep_copy(given)?;
    values.as_map().map_or(Ok(()), |map| fill_chart(chart, map, nulls))?;
    Ok(values)
}

fn fill_chart(chart: &Instance, values: &Map, nulls: Nulls) -> Result<()> {
    let defaults = deep_copy(&chart.defaults)?;
    for (key, default) in defaults.as_map().map(|map| map.snapshot()).unwrap_or_default() {
        let given = values.get(&key);
        // A null under a subchart's key is meant for the subchart's own defaults.
        let is_handed_down =
            given.is_some() && chart.children.iter().any(|child| child.name.as_bytes() == &*key);
        let inner = if is_handed_down { Nulls::Keep } else { nulls };
        if inner == Nulls::Delete {
            drop_nulls(&default);
        }
        match given {
            None if default.is_nil() && nulls == Nulls::Delete => {}
            None => values.insert(key, default),
            Some(given) if given.is_nil() && nulls == Nulls::Delete => values.remove(&key),
            Some(given) => fill(&given, &default, inner),
        }
    }
    for child in &chart.children {
        let own = values.get(child.name.as_bytes()).unwrap_or_else(|| Map::default().into());
        let Some(map) = own.as_map() else {
            let message = format!("the values of the subchart `{}` must be a map", child.name);
            return Err(Error::new(ErrorKind::Input, message));
        };
        inherit_globals(map, values);
        fill_chart(child, map, nulls)?;
        values.insert(child.name.into(), own);
    }
    Ok(())
}

fn drop_nulls(value: &Value) {
    if let Some(map) = value.as_map() {
        map.retain(|entry| {
            drop_nulls(entry);
            !entry.is_nil()
        });
    }
}

/// Gives `target` what it lacks of `defaults`, at every depth, if both are maps.
pub(super) fn fill(target: &Value, defaults: &Value, nulls: Nulls) {
    let Some((target, defaults)) = target.as_map().zip(defaults.as_map()) else { return };
    if std::rc::Rc::ptr_eq(target, defaults) {
        return;
    }
    for (key, default) in defaults.snapshot() {
        match target.get(&key) {
            None => target.insert(key, default),
            Some(own) if own.is_nil() && nulls == Nulls::Delete && !default.is_nil() => {
                target.remove(&key)
            }
            Some(own) => fill(&own, &default, nulls),
        }
    }
}

/// The parent's globals win, except where one side has a map and the other has not.
fn inherit_globals(child: &Map, parent: &Map) {
    let [own, inherited] =
        [child, parent].map(|map| map.get(b"global").unwrap_or_else(|| Map::default().into()));
    let Some((target, source)) = own.as_map().zip(inherited.as_map()) else { return };
    for (key, value) in source.snapshot() {
        let old = target.get(&key);
        match &value.data {
            _ if old
                .as_ref()
                .is_some_and(|old| old.as_map().is_some() != value.as_map().is_some()) => {}
            // Helm copies only one level, so deeper maps are shared with the parent.
            Data::Map(map, _) => {
                let copy = value.with_data(Value::from(Map::sorted(map.snapshot())).data);
                fill(&copy, &old.unwrap_or_default(), Nulls::Keep);
                target.insert(key, copy);
            }
            _ => target.insert(key, value),
        }
    }
    // To a trace, the copy is the parent's `global`, unless the subchart was given its own.
    child.insert(
        "global".into(),
        Value { mark: own.mark.clone().or(inherited.mark.clone()), ..own },
    );
}
