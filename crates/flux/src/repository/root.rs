//! The Kustomization that applies the entry point, from which a walk starts.
//!
//! `flux bootstrap` leaves it among the entry point's own objects, and a FluxInstance there says
//! what it will be. Otherwise one stands in for it, of which only the path is known.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use unitsmith_model::{EntryKind, Error, Object, Result};
use unitsmith_yaml::{Node, Pos};

use super::builds::Builds;
use super::cluster::Cluster;
use super::entry_points::flux_entry_points;
use super::kustomization;
use super::operator::instance::sync_objects;
use super::options::{FluxOptions, FluxRepository};
use super::reconciler::Reconciler;
use super::scope::{Diagnostics, Scope};
use super::source::Trees;
use crate::spec::{
    FLUX_SYSTEM, KUSTOMIZE_GROUP, Name, is_instance, is_kustomization, relative, text,
};
use crate::substitute::{Unset, expand};

pub(super) struct Root {
    /// In its namespace, Kustomizations go by their bare names.
    pub(super) reconciler: Reconciler,
    pub(super) unit: String,
    /// The Kustomization is one of the repository's own objects.
    pub(super) is_written: bool,
}

impl Root {
    /// Also tells `trees` which source is this repository.
    pub(super) fn find(
        builds: &Builds,
        repository: &FluxRepository,
        options: &FluxOptions,
        trees: &mut Trees,
    ) -> Result<Self> {
        let mut entry = relative(&options.entry);
        let (unit, whole) = (format!("./{entry}"), open(repository, &entry)?);
        let build = |trees: &Trees, entry: &str| {
            let scope = Scope { builds, options, cluster: &Cluster::default(), trees };
            let stand_in = Reconciler::new(&stand_in(&unit, entry, &whole)?, FLUX_SYSTEM, None);
            let built = kustomization::render(&scope, &stand_in, &mut Diagnostics::default());
            Ok::<_, Error>(built.map(|(built, _)| built.objects.clone()).unwrap_or_default())
        };
        let mut objects = build(trees, &entry)?;
        if let Some((top, rest)) = artifact_top(repository, &entry, &objects) {
            (trees.top, entry) = (top, rest);
            objects = build(trees, &entry)?;
        }
        let instances = objects.iter().filter(|object| is_instance(object));
        let synced =
            instances.flat_map(|own| sync_objects(&Reconciler::new(own, FLUX_SYSTEM, None)));
        let synced: Vec<_> = synced.flatten().collect();
        for (candidates, is_written) in [(&objects, true), (&synced, false)] {
            if let Some((reconciler, source)) = applying(&entry, candidates) {
                let definition = candidates.iter().find(|own| Name::of(own, FLUX_SYSTEM) == source);
                trees.adopt(source, definition);
                let unit = if is_written { reconciler.name.name.clone() } else { unit };
                return Ok(Self { reconciler, unit, is_written });
            }
        }
        let all = kustomizations(&objects);
        // A bootstrap that has been pointed at another folder still reads this repository.
        let bootstraps = all.iter().filter(|own| own.name.name == FLUX_SYSTEM);
        for source in
            bootstraps.filter_map(Reconciler::source).filter(|own| own.name == FLUX_SYSTEM)
        {
            trees.adopt(source, None);
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        all.iter().for_each(|own| *counts.entry(&own.name.namespace).or_default() += 1);
        let home = counts.into_iter().max_by_key(|&(name, count)| (name == FLUX_SYSTEM, count));
        let home = home.map_or(FLUX_SYSTEM, |(name, _)| name);
        let reconciler = Reconciler::new(&stand_in(&unit, &entry, &whole)?, home, None);
        Ok(Self { reconciler, unit, is_written: false })
    }
}

/// The place of the folder `entry`.
fn open(repository: &FluxRepository, entry: &str) -> Result<Pos> {
    let folder = repository.root.join(entry);
    let whole = Pos::new(&repository.fs.origin(&folder), 0, 0);
    if repository.fs.kind(&folder) == Some(EntryKind::Folder) {
        return Ok(whole);
    }
    let error = Error::input(format!("there is no folder `{whole}`"));
    let known = flux_entry_points(repository);
    Err(match known.is_empty() {
        true => error,
        false => error.hint(format!("the entry points are: {}", known.join(", "))),
    })
}

fn stand_in(name: &str, entry: &str, pos: &Pos) -> Result<Object> {
    let node = Node::map([
        ("apiVersion", format!("{KUSTOMIZE_GROUP}/v1").into()),
        ("kind", "Kustomization".into()),
        ("metadata", Node::map([("name", name.into())])),
        ("spec", Node::map([("path", format!("./{entry}").into()), ("prune", true.into())])),
    ]);
    Object::new(&node.placed(pos))
}

fn kustomizations(objects: &[Object]) -> Vec<Reconciler> {
    let all = objects.iter().filter(|object| is_kustomization(object));
    all.map(|object| Reconciler::new(object, FLUX_SYSTEM, None)).collect()
}

/// The Kustomization among `objects` that applies `entry`, and its source.
fn applying(entry: &str, objects: &[Object]) -> Option<(Reconciler, Name)> {
    let with_source = |own: Reconciler| own.source().map(|source| (own, source));
    let all = kustomizations(objects).into_iter().map(with_own_variables).filter_map(with_source);
    all.filter(|(own, source)| {
        relative(text(&own.spec, &["path"])) == entry
            && (!entry.is_empty() || source.name == FLUX_SYSTEM)
    })
    .min_by_key(|(own, _)| own.name.name != FLUX_SYSTEM)
}

/// A Kustomization that applies itself fills its own variables into its path.
fn with_own_variables(mut reconciler: Reconciler) -> Reconciler {
    let spec = &reconciler.spec;
    let lookup = |name: &str| spec.str_at(&["postBuild", "substitute", name]);
    if let Ok(path) = expand(text(spec, &["path"]), &lookup, Unset::Keep)
        && path.text != text(spec, &["path"])
    {
        reconciler.spec.set("path", path.text);
    }
    reconciler
}

/// An artifact may be pushed from a folder above the entry point. Its Kustomizations then have
/// paths that start there, and none that starts at the root. This gives that folder, and the entry
/// point from it.
fn artifact_top(
    repository: &FluxRepository,
    entry: &str,
    objects: &[Object],
) -> Option<(PathBuf, String)> {
    // A git repository is served whole, and a generated artifact has paths of its own.
    let may_start_below = |own: &Reconciler| {
        own.source()
            .is_some_and(|source| source.name == FLUX_SYSTEM || source.kind == "OCIRepository")
    };
    let all = kustomizations(objects).into_iter().filter(may_start_below);
    let paths = all.map(|own| relative(text(&own.spec, &["path"])));
    let paths: Vec<_> = paths.filter(|path| !path.is_empty()).collect();
    let is_top = |top: &&Path| {
        paths.iter().any(|path| repository.fs.kind(&repository.root.join(top).join(path)).is_some())
    };
    let top = Path::new(entry).ancestors().skip(1).filter(is_top).last()?;
    let rest = Path::new(entry).strip_prefix(top).ok()?.to_string_lossy().into();
    (top != Path::new("")).then(|| (top.into(), rest))
}
