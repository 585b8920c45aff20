//! `hashTemplates`: names Cluster API's templates by a hash of their content.
//!
//! Most providers refuse an edit of a machine template, and none rolls a machine for one. Under a
//! new name the edit is a new template, and the reference that follows it starts the rollout.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::kube::{is_cluster_api, text};
use unitsmith_model::{Digest, Error, Object, Result};
use unitsmith_yaml::Node;

/// Old machines need their template until they are gone, and Cluster API deletes it with their
/// cluster.
const KEEP: [&str; 3] = ["metadata", "annotations", "kustomize.toolkit.fluxcd.io/prune"];
const HASH_LENGTH: usize = 10;

/// A kind, a namespace and a name.
type Name = (String, String, String);

/// Renames the templates, and the references to them among `objects`.
pub(crate) fn rename(objects: &mut [Object]) -> Result<()> {
    // A Metal3MachineTemplate names its data template, whose hash is therefore part of its own.
    rename_kinds(objects, |kind| kind == "Metal3DataTemplate")?;
    rename_kinds(objects, |kind| {
        ["MachineTemplate", "MachinePoolTemplate", "ConfigTemplate", "ControlPlaneTemplate"]
            .iter()
            .any(|end| kind.ends_with(end))
    })
}

fn name_of(object: &Object) -> Name {
    let id = object.id().clone();
    (id.kind, id.namespace, id.name)
}

fn rename_kinds(objects: &mut [Object], is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    let is_template =
        |object: &&Object| is_cluster_api(&object.id().group) && is_wanted(&object.id().kind);
    let new_name = |template| Ok((name_of(template), hashed_name(template)?));
    let names =
        objects.iter().filter(is_template).map(new_name).collect::<Result<BTreeMap<_, _>>>()?;
    let mut followed = BTreeSet::new();
    for object in objects.iter_mut().filter(|object| !names.is_empty() && !object.is_crd()) {
        let mut node = object.node().clone();
        if let Some(spec) = node.get_mut("spec") {
            rename_references(spec, "", &object.id().namespace, &names, &mut followed);
        }
        if &node != object.node() {
            *object = object.with_node(&node)?;
        }
    }
    for object in objects.iter_mut() {
        let old = name_of(object);
        let Some(new) = names.get(&old) else { continue };
        if !followed.contains(&old) {
            let message = format!(
                "nothing in the unit refers to {}, so no reference would follow its new name",
                object.id()
            );
            let hint = "keep a template in the unit that uses it, or take `hashTemplates` out";
            return Err(Error::input(message).at(object.pos()).hint(hint));
        }
        let mut node = object.node().clone();
        set_name(node.entry("metadata"), new);
        if node.at(&KEEP).is_none() {
            node.set_at(&KEEP, "disabled");
        }
        *object = object.with_node(&node)?;
    }
    Ok(())
}

fn hashed_name(template: &Object) -> Result<String> {
    let mut spec = template.node().get("spec").cloned().unwrap_or_default();
    // Labels and annotations reach the machines in place.
    spec.get_mut("template").map(|inner| inner.remove("metadata"));
    if template
        .marks()
        .varying
        .iter()
        .any(|field| field.path.first().is_some_and(|key| key == "spec"))
    {
        let message =
            format!("{} has a random value, so each build would roll its machines", template.id());
        return Err(Error::input(message).at(template.pos()).hint("give the value"));
    }
    let hash = Digest::of(unitsmith_yaml::emit(&spec)?).hex();
    Ok(format!("{}-{}", template.id().name, &hash[..HASH_LENGTH]))
}

fn set_name(holder: &mut Node, name: &str) {
    let pos = holder.get("name").unwrap_or(holder).pos().clone();
    holder.set("name", Node::from(name).placed(&pos));
}

/// `key` is the field that holds `node`, and `namespace` that of its object.
fn rename_references(
    node: &mut Node,
    key: &str,
    namespace: &str,
    names: &BTreeMap<Name, String>,
    followed: &mut BTreeSet<Name>,
) {
    if node.is_map() {
        let kind = if key == "dataTemplate" { "Metal3DataTemplate" } else { text(node, "kind") };
        let namespace =
            node.str_at(&["namespace"]).filter(|named| !named.is_empty()).unwrap_or(namespace);
        let named = (kind.into(), namespace.into(), text(node, "name").into());
        if let Some(new) = names.get(&named) {
            set_name(node, new);
            followed.insert(named);
        }
    }
    for item in node.items_mut() {
        rename_references(item, key, namespace, names, followed);
    }
    for (key, value) in node.pairs_mut() {
        rename_references(value, key.text().unwrap_or_default(), namespace, names, followed);
    }
}
