//! A Flux repository's waivers: in an annotation, or in a file at its root.
//!
//! Both forms become the model's waivers, which the review applies. A list that cannot be read is a
//! finding, so that a typo in it is not passed over.

use unitsmith_model::{Error, Object, Release, Result, Waiver, read_allow_file, read_waivers};
use unitsmith_yaml::{Node, Origin};

use super::options::{FluxOptions, FluxRepository};
use crate::spec::{is_helm_release, is_kustomization, is_resource_set, relative, text};

const ANNOTATION: &str = "unitsmith/allow";

pub(super) fn read(repository: &FluxRepository, options: &FluxOptions, release: &mut Release) {
    let annotated = release.objects().filter(|(_, object)| object.annotation(ANNOTATION).is_some());
    let lists = annotated.map(|(unit, object)| of_object(release, &unit.name, object));
    let is_own = |entry: &str| relative(entry) == relative(&options.entry);
    let of_file = read_allow_file(&*repository.fs, &repository.root, is_own);
    let lists: Vec<_> = [of_file].into_iter().chain(lists).collect();
    for list in lists {
        match list {
            Ok(waivers) => release.waivers.extend(waivers),
            Err(error) => release.findings.push(error.into_finding()),
        }
    }
}

/// On an object that a unit stands for it covers that unit, and on any other object that object.
fn of_object(release: &Release, owner: &str, object: &Object) -> Result<Vec<Waiver>> {
    let Some(annotation) = object.node().at(&["metadata", "annotations", ANNOTATION]) else {
        return Ok(Vec::new());
    };
    let parsed = unitsmith_yaml::parse(text(annotation, &[]).as_bytes(), &Origin::local(""));
    let mut list = parsed
        .map_err(|cause| Error::input(cause.message).at(annotation.pos()))?
        .pop()
        .unwrap_or_default();
    if list.is_map() {
        list = Node::seq([list]);
    }
    let is_defined_by = |unit: &&unitsmith_model::Unit| match &unit.parent {
        Some(parent) => parent.object == *object.id(),
        None => unit.name == object.id().name && is_kustomization(object),
    };
    let is_unit = is_kustomization(object) || is_helm_release(object) || is_resource_set(object);
    let defined = release.units.iter().filter(|_| is_unit).find(is_defined_by);
    for waiver in list.items_mut().iter_mut().filter(|waiver| defined.is_none() && waiver.is_map())
    {
        if waiver.get("object").is_none() {
            waiver.set("object", object.id().to_string());
        }
    }
    list.relocate(&mut |_| annotation.pos().clone());
    let waivers = read_waivers(&list, Some(defined.map_or(owner, |unit| &unit.name)));
    waivers.map_err(|error| error.context(format_args!("in `{ANNOTATION}`")))
}
