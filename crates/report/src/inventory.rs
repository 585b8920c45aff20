//! What a snapshot lists of a unit's objects.
//!
//! A digest of an object with a secret in it would let a reader confirm a guess. So digests are
//! taken of what a report may show, and without the hashes that other tools have made of secrets.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::kube::{is_digest, without_hash};
use unitsmith_model::{Digest, Object, Result};
use unitsmith_yaml::{Node, emit, emit_in_order};

use crate::Mask;

/// The identity, digest and images of each object, as the YAML list that a snapshot holds.
pub fn inventory(objects: &[Object], mask: &Mask) -> Result<String> {
    // What a chart makes anew with every render would leave a snapshot stale for ever.
    let steady = objects
        .iter()
        .map(|object| object.with_fixed_words(&object.marks().varying, |_| "(varies)"));
    let steady = steady.collect::<Result<Vec<_>>>()?;
    let masked: Vec<_> = steady.iter().map(|object| mask.changed(object)).collect();
    let with_secrets = || steady.iter().zip(&masked).filter(|(_, masked)| masked.is_some());
    let names: BTreeMap<_, _> = with_secrets()
        .map(|(object, _)| object.id())
        .filter_map(|id| Some((id.name.as_str(), without_hash(&id.group, &id.kind, &id.name)?)))
        .collect();
    let has_secrets = with_secrets().next().is_some();
    let entry = |(object, masked): (&Object, &Option<Node>)| {
        let mut shown = masked.as_ref().unwrap_or(object.node()).clone();
        if has_secrets && !object.is_crd() {
            drop_hashes(&mut shown, &names, false);
        }
        let digest = if shown == *object.node() {
            Digest::of(object.yaml())
        } else {
            Digest::of(emit(&shown)?)
        };
        let mut id = object.id().clone();
        id.name = names.get(id.name.as_str()).map_or(id.name, |name| name.to_string());
        let name = mask.id(&id).to_string();
        let mut node = Node::map([
            ("object", name.as_str().into()),
            ("apiVersion", object.api_version().into()),
            ("digest", digest.short().into()),
        ]);
        let images = BTreeSet::from_iter(object.all_images().iter().map(|image| mask.text(image)));
        if !images.is_empty() {
            node.set("images", Node::seq(images.iter().map(|image| image.as_ref().into())));
        }
        Ok(((name, object.api_version().to_string()), node))
    };
    let mut entries = steady.iter().zip(&masked).map(entry).collect::<Result<Vec<_>>>()?;
    if entries.is_empty() {
        return Ok(String::new());
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(emit_in_order(&Node::seq(entries.into_iter().map(|(_, entry)| entry)))?)
}

/// Takes out checksum annotations, and the hash in each of `names`.
fn drop_hashes(node: &mut Node, names: &BTreeMap<&str, &str>, is_annotation: bool) {
    match node.as_str() {
        Some(text) if is_annotation && is_digest(text) => *node = "".into(),
        Some(text) if let Some(name) = names.get(text) => *node = (*name).into(),
        _ if node.is_map() => {
            for (key, value) in node.pairs_mut() {
                drop_hashes(value, names, is_annotation || key.text() == Some("annotations"));
            }
        }
        _ => node.items_mut().iter_mut().for_each(|item| drop_hashes(item, names, false)),
    }
}
