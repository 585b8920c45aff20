//! What a snapshot lists of a unit's objects.

use std::collections::BTreeSet;

use unitsmith_yaml::{Node, emit_in_order};

use crate::{Digest, Object, Result};

/// The identity, digest and images of each object, as the YAML list that a snapshot holds.
pub fn inventory<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Result<String> {
    let mut entries = objects.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
    if entries.is_empty() {
        return Ok(String::new());
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(emit_in_order(&Node::seq(entries.into_iter().map(|(_, entry)| entry)))?)
}

/// The entry, after what it is sorted by.
fn entry(object: &Object) -> Result<((String, String), Node)> {
    // What a chart makes anew with every render would leave a snapshot stale for ever.
    let steady = match &object.marks().varying[..] {
        [] => object.clone(),
        paths => object.masked(paths, |_| "(varies)")?,
    };
    let name = steady.id().to_string();
    let mut node = Node::map([
        ("object", name.as_str().into()),
        ("apiVersion", object.api_version().into()),
        ("digest", Digest::of(steady.yaml()).short().into()),
    ]);
    let images = BTreeSet::from_iter(object.all_images());
    if !images.is_empty() {
        node.set("images", Node::seq(images.into_iter().map(|image| image.as_str().into())));
    }
    Ok(((name, object.api_version().into()), node))
}
