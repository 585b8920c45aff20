//! Flux undoes what was added with kubectl: it makes those fields its own, and then applies the
//! manifest, which lacks them. The first step is a write, so here the fields are taken out of the
//! result of a dry run instead.

use serde_json::Value;

use crate::apply::MANAGER;

/// The object without the fields that Flux takes over, and that no one else owns. `None` if there are none.
pub(super) fn without_manual_edits(applied: &Value) -> Option<Value> {
    let entries = applied["metadata"]["managedFields"].as_array()?;
    let (taken, kept): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| is_taken_over(entry));
    let kept: Vec<_> = kept.iter().map(|entry| &entry["fieldsV1"]).collect();
    let mut object = applied.clone();
    taken.iter().for_each(|entry| remove(&mut object, &entry["fieldsV1"], &kept));
    (object != *applied).then_some(object)
}

/// As in kustomize-controller's `Cleanup.FieldManagers`, a name is a prefix, and what was written
/// through a subresource, as by `kubectl scale`, stays.
fn is_taken_over(entry: &Value) -> bool {
    let is =
        |name: &str| entry["manager"].as_str().is_some_and(|manager| manager.starts_with(name));
    let is_older = is("before-first-apply") || is(MANAGER);
    entry["subresource"].is_null() && (is("kubectl") || is_older && entry["operation"] == "Update")
}

/// Takes out of `value` what is in the field set `taken`, and in none of `kept`.
fn remove(value: &mut Value, taken: &Value, kept: &[&Value]) {
    for (step, taken) in taken.as_object().into_iter().flatten() {
        let kept: Vec<_> = kept.iter().filter_map(|fields| fields.get(step)).collect();
        let is_whole = kept.is_empty() && (is_empty(taken) || taken.get(".").is_some());
        let goes = |inner: &mut Value| {
            remove(inner, taken, &kept);
            is_whole || kept.is_empty() && is_empty(inner)
        };
        // In Kubernetes' `FieldsV1`, `f:` names a field, `k:` an item by its keys, and `v:` an item
        // by its value. `.` stands for the enclosing value itself.
        match (step.split_once(':'), &mut *value) {
            (Some(("f", name)), Value::Object(fields)) => {
                fields.retain(|key, inner| !(key == name && goes(inner)));
            }
            (Some(("k" | "v", key)), Value::Array(items)) => {
                let Ok(key) = serde_json::from_str(key) else { continue };
                items.retain_mut(|item| !(has_key(item, &key) && goes(item)));
            }
            _ => {}
        }
    }
}

/// An item of a list is named by some of its fields, or by its value.
fn has_key(item: &Value, key: &Value) -> bool {
    key.as_object()
        .map_or(item == key, |key| key.iter().all(|(name, wanted)| item[name] == *wanted))
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| fields.is_empty())
        || value.as_array().is_some_and(|items| items.is_empty())
}

/// The JSON merge patch that turns `from` into `to`.
pub(super) fn merge_patch(from: &Value, to: &Value) -> Value {
    let (Some(from), Some(to)) = (from.as_object(), to.as_object()) else { return to.clone() };
    let gone =
        from.keys().filter(|key| !to.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = to.iter().filter(|(key, value)| from.get(*key) != Some(value));
    let changed = changed
        .map(|(key, value)| (key.clone(), merge_patch(from.get(key).unwrap_or_default(), value)));
    gone.chain(changed).collect()
}
