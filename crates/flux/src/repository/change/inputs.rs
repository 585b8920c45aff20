//! A digest of all that decides a unit's objects, for which nothing is fetched or rendered.
//!
//! Two sides with the same digest give the unit the same inputs, so a diff can leave it out. What
//! it learns of other units, such as their CRDs, is not covered here; the `context` module sees to
//! that.

use std::path::{Path, PathBuf};

use unitsmith_model::{Digest, Object};
use unitsmith_yaml::Node;

use crate::repository::found::WalkedUnit;
use crate::repository::kustomization;
use crate::repository::scope::Scope;
use crate::repository::source::ROOT;
use crate::repository::walk::Walk;
use crate::spec::{Name, relative, spec_of, text};

/// What it applies, or would if it were not suspended.
pub(super) fn objects(unit: &WalkedUnit) -> impl Iterator<Item = &Object> {
    unit.objects().iter().chain(unit.held_back.iter().flat_map(|built| &built.objects))
}

/// For a Kustomization that was built, it leaves out the files, since its objects tell more.
pub(super) fn digest(walk: &Walk, unit: &WalkedUnit) -> Digest {
    let (scope, reconciler) = (walk.scope(), &unit.reconciler);
    // A unit that moves, or whose parent does, may be deleted on the way.
    let line =
        std::iter::successors(Some(unit), |below| Some(&walk.found[below.reconciler.parent?]));
    let mut parts: Vec<_> = line.map(|walked| walked.reconciler.name.to_string()).collect();
    parts.push(reconciler.object.yaml().into());
    let mut holders: Vec<_> = reconciler.holders().map(|name| scope.cluster.get(&name)).collect();
    if reconciler.spec.items_at(&["inputsFrom"]).iter().any(|entry| entry.get("selector").is_some())
    {
        holders.extend(scope.cluster.providers(&reconciler.name.namespace).into_iter().map(Some));
    }
    parts.extend(holders.iter().map(|holder| holder.as_ref().map_or("", Object::yaml).into()));
    if reconciler.is_helm() {
        chart(&scope, &reconciler.spec, &reconciler.name.namespace, &mut parts);
    } else if reconciler.is_kustomization() {
        let (folder, mut paths) = (kustomization::folder(reconciler), Vec::new());
        if unit.rendered.is_none() {
            let components = reconciler.spec.items_at(&["components"]).iter();
            paths.extend(components.map(|component| folder.join(text(component, &[]))));
            paths.push(folder);
        }
        files(&scope, kustomization::source(&scope, reconciler), &paths, &mut parts);
    }
    Digest::of_parts(parts)
}

/// `release` is the spec of a HelmRelease.
fn chart(scope: &Scope, release: &Node, namespace: &str, parts: &mut Vec<String>) {
    let top = Path::new(ROOT);
    let (mut spec, mut namespace) =
        (release.at(&["chart", "spec"]).cloned(), namespace.to_string());
    if let Some(name) = release.get("chartRef").map(|own| Name::referred(own, "", &namespace)) {
        let is_chart = name.kind == "HelmChart" && !scope.trees.is_mapped(scope.cluster, &name);
        let Some(chart) = scope.cluster.get(&name).filter(|_| is_chart) else {
            return files(scope, Some(name), &[top.into()], parts);
        };
        parts.push(chart.yaml().into());
        (spec, namespace) = (Some(spec_of(&chart)), name.namespace);
    }
    let Some((spec, source)) = spec.as_ref().and_then(|spec| Some((spec, spec.get("sourceRef")?)))
    else {
        return;
    };
    let source = Name::referred(source, "", &namespace);
    let named = spec.get("chart").into_iter().chain(spec.items_at(&["valuesFiles"]));
    let paths = match source.kind.as_str() {
        "HelmRepository" => vec![top.into()],
        _ => named.map(|path| top.join(relative(text(path, &[])))).collect(),
    };
    files(scope, Some(source), &paths, parts);
}

/// Adds what decides the files at `paths` of `source`, or of this repository.
fn files(scope: &Scope, source: Option<Name>, paths: &[PathBuf], parts: &mut Vec<String>) {
    let Scope { trees, cluster, .. } = scope;
    if let Some(remote) = source.as_ref().and_then(|name| trees.remote_digest(cluster, name)) {
        return parts.push(remote.hex());
    } else if paths.is_empty() {
        return;
    }
    // A folder that stands for a source is the same at every version of it.
    let mapped = source.as_ref().filter(|name| trees.is_mapped(cluster, name));
    parts.extend(mapped.and_then(|name| Some(cluster.peek(name)?.yaml().into())));
    match source.map_or_else(|| trees.own(cluster), |name| trees.get(cluster, &name)) {
        Ok(tree) => parts.extend(paths.iter().map(|path| trees.contents(&tree, path).hex())),
        Err(error) => parts.push(error.finding().message.clone()),
    }
}
