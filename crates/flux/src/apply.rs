//! What kustomize-controller makes of a folder, given a Kustomization's spec.
//!
//! It writes the spec's fields into the folder's own kustomization, so that they replace its
//! settings; they are no overlay on top of it. Then it builds, substitutes, and adds the common
//! metadata. [`apply`] is the one place that does so, for a repository and for an artifact.

use std::path::Path;
use std::sync::Arc;

use unitsmith_kustomize::{Build, Engine, Reorder};
use unitsmith_model::{MemoryFs, Object, Result};
use unitsmith_yaml::Node;

use crate::post_build::{Substituted, Variables};
use crate::spec::{is_set, text};

/// A Kustomization's objects.
pub(crate) struct Applied {
    /// As they reach the cluster.
    pub(crate) objects: Vec<Object>,
    /// Before substitution and `commonMetadata`.
    pub(crate) raw: Vec<Object>,
    pub(crate) substituted: Substituted,
}

/// `kustomization` is the folder's own, and `build` runs kustomize on what the spec makes of it.
/// `exists` says whether a component's folder does.
pub(crate) fn apply(
    spec: &Node,
    mut kustomization: Node,
    variables: &Variables,
    exists: impl Fn(&str) -> bool,
    build: impl FnOnce(&Node) -> Result<Vec<Object>>,
) -> Result<Applied> {
    add_spec(&mut kustomization, spec, exists);
    let raw = build(&kustomization)?;
    let mut objects = raw.clone();
    let substituted = variables.substitute(&mut objects)?;
    add_common_metadata(spec, &mut objects)?;
    mark_ignored(spec, &mut objects)?;
    Ok(Applied { objects, raw, substituted })
}

/// Writes the fields of `spec` into `kustomization`.
pub(crate) fn add_spec(kustomization: &mut Node, spec: &Node, exists: impl Fn(&str) -> bool) {
    if !kustomization.is_map() {
        return;
    }
    let replaced = [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
        ("buildMetadata", "buildMetadata"),
    ];
    let is_given = |value: &&Node| !text(value, &[]).is_empty() || !value.items().is_empty();
    for (field, key) in replaced {
        if let Some(value) = spec.get(field).filter(is_given) {
            kustomization.set(key, value.clone());
        }
    }
    let is_wanted =
        |entry: &&Node| !is_set(spec, &["ignoreMissingComponents"]) || exists(text(entry, &[]));
    append(kustomization, "resources", []);
    append(kustomization, "components", spec.items_at(&["components"]).iter().filter(is_wanted));
    add_patches_and_images(kustomization, spec);
}

/// Adds the `patches` and `images` of a Kustomization, or of a HelmRelease's post-renderer.
pub(crate) fn add_patches_and_images(kustomization: &mut Node, from: &Node) {
    append(kustomization, "patches", from.items_at(&["patches"]));
    for image in from.items_at(&["images"]) {
        let own = kustomization.get_mut("images").map(Node::items_mut).unwrap_or_default();
        match own.iter_mut().find(|own| own.get("name") == image.get("name")) {
            Some(own) => merge_image(own, image),
            None => append(kustomization, "images", [image]),
        }
    }
}

/// Flux merges two entries for one image. A tag and a digest both choose the version, so it
/// replaces those as one.
fn merge_image(own: &mut Node, over: &Node) {
    for keys in [&["newName"][..], &["newTag", "digest"]] {
        let given = keys.iter().filter(|key| !text(over, &[key]).is_empty());
        let given: Vec<_> = given.filter_map(|key| Some((key, over.get(key)?))).collect();
        if !given.is_empty() {
            keys.iter().for_each(|key| drop(own.remove(key)));
            given.into_iter().for_each(|(key, value)| own.set(key, value.clone()));
        }
    }
}

fn append<'a>(map: &mut Node, key: &str, items: impl IntoIterator<Item = &'a Node>) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() || key == "resources" {
        let list = map.entry(key);
        if list.is_null() {
            *list = Node::seq([]);
        }
        items.for_each(|item| list.push(item.clone()));
    }
}

/// A kustomization with nothing in it.
pub(crate) fn blank_kustomization() -> Node {
    Node::map([("resources", Node::seq([]))])
}

/// Runs kustomize on objects that are already built, in their order, with no file to read.
pub(crate) fn build_over(kustomization: &Node, objects: Vec<Node>) -> Result<Build> {
    let engine = Engine::new(Arc::new(MemoryFs::from_iter([("empty/.keep", "")])));
    engine.reorder(Reorder::None).build_inline(Path::new("/"), kustomization, objects)
}

/// Sets `commonMetadata` on each object, and not in templates or selectors.
pub(crate) fn add_common_metadata<'a>(
    spec: &Node,
    objects: impl IntoIterator<Item = &'a mut Object>,
) -> Result<()> {
    let pairs = |field| {
        let map = spec.at(&["commonMetadata", field]).into_iter();
        map.flat_map(Node::entries).map(move |(key, value)| (field, key, value))
    };
    let pairs: Vec<_> = pairs("labels").chain(pairs("annotations")).collect();
    for object in objects.into_iter().filter(|_| !pairs.is_empty()) {
        let mut node = object.node().clone();
        for (field, key, value) in &pairs {
            let credit = value.pos().through("commonMetadata");
            node.set_at(&["metadata", field, key], Node::from(text(value, &[])).placed(&credit));
        }
        *object = object.with_node(&node)?;
    }
    Ok(())
}

/// Records the fields that the spec's `ignore` rules name, on the objects that they select.
fn mark_ignored(spec: &Node, objects: &mut [Object]) -> Result<()> {
    for rule in spec.items_at(&["ignore"]) {
        // A target is kustomize's own, so the objects that it selects are those that it can delete.
        let target = rule
            .get("target")
            .filter(|target| target.is_map())
            .cloned()
            .unwrap_or_else(Node::empty_map);
        let deletion = "{kind: Any, metadata: {name: any}, $patch: delete}";
        let mut probe = blank_kustomization();
        probe.set(
            "patches",
            Node::seq([Node::map([("target", target), ("patch", deletion.into())])]),
        );
        let spared =
            build_over(&probe, objects.iter().map(|object| object.node().clone()).collect());
        let spared = spared.map_err(|error| error.at(rule.pos()))?.objects;
        let mut spared = spared.iter().map(Object::id).peekable();
        let steps = |pointer: &Node| {
            let steps = text(pointer, &[]).split('/').skip(1);
            steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
        };
        for object in objects.iter_mut() {
            if spared.next_if_eq(&object.id()).is_none() {
                object.marks_mut().ignored.extend(rule.items_at(&["paths"]).iter().map(steps));
            }
        }
    }
    Ok(())
}
