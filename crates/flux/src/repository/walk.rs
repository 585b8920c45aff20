//! Finds and renders every Kustomization and HelmRelease that the entry point leads to.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use unitsmith_model::{Code, EntryKind, Error, Finding, Object, Result, Severity};
use unitsmith_yaml::{Node, Pos};

use super::builds::Builds;
use super::cluster::Cluster;
use super::entry_points::flux_entry_points;
use super::found::{Found, Inputs, Rendered};
use super::options::{FluxOptions, FluxRepository};
use super::reconciler::Reconciler;
use super::scope::{Notes, Scope};
use super::source::Trees;
use super::{helm, kustomization};
use crate::schema;
use crate::spec::{
    FLUX_SYSTEM, KUSTOMIZE_GROUP, Name, is_helm_release, is_kustomization, is_set, relative, text,
};

/// A Kustomization that renames and applies itself would go on for ever.
const MAX_UNITS: usize = 10_000;
const MAX_WALKS: usize = 6;

/// How far a walk goes below a suspended Kustomization.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Not at all: it applies nothing.
    Applied,
    /// To the Kustomizations and HelmReleases that it has applied before, as those run on.
    Running,
}

/// Each comes after the one that applies it.
pub(super) fn walk(
    builds: &Builds,
    repository: &FluxRepository,
    options: &FluxOptions,
    reach: Reach,
) -> Result<Vec<Found>> {
    let mut trees = Trees::new(&builds.sources, repository, options);
    let root = root(builds, repository, options, &mut trees)?;
    let home = root.name.namespace.clone();
    let mut cluster = Cluster::default();
    for _ in 0..MAX_WALKS {
        options.assumed.iter().for_each(|object| cluster.add(object, &home));
        let (mut found, mut pending) = (Vec::<Found>::new(), vec![root.clone()]);
        let mut seen = HashSet::from([root.name.clone()]);
        while !pending.is_empty() {
            let scope = Scope { builds, options, cluster: &cluster, trees: &trees };
            let batch = next_batch(&scope, &mut pending).into_par_iter().with_max_len(1);
            let batch: Vec<_> = batch.map(|it| render(&scope, unit_name(&it, &home), it)).collect();
            for done in batch {
                let namespace = &done.reconciler.name.namespace;
                let held_back = done.held_back.iter().filter(|_| reach == Reach::Running);
                let objects = done.objects().iter().chain(held_back.flat_map(|it| &it.objects));
                for object in objects.filter(|_| !done.reconciler.is_remote()) {
                    cluster.add(object, namespace);
                    if is_kustomization(object) || is_helm_release(object) {
                        let mut child = Reconciler::new(object, namespace, Some(found.len()));
                        if child.is_helm() {
                            child.secrets = done.notes.secrets.clone();
                        }
                        pending.extend(seen.insert(child.name.clone()).then_some(child));
                    }
                }
                found.push(done);
            }
            for object in options.orphans.iter().filter(|_| found.len() == 1) {
                let orphan = Reconciler::new(object, &home, None);
                pending.extend(seen.insert(orphan.name.clone()).then_some(orphan));
            }
            if seen.len() > MAX_UNITS {
                let message = format!("there are more than {MAX_UNITS} units");
                return Err(Error::input(message).hint("a Kustomization may be applying itself"));
            }
        }
        let Some(next) = cluster.unsettled() else { return Ok(found) };
        cluster = next;
    }
    Err(Error::input("the repository's ConfigMaps and Secrets keep changing each other")
        .hint("look for one that is substituted into itself"))
}

/// The Kustomization in the entry point that applies the entry point, or else one that stands for
/// it. In its namespace, units go by their bare names.
fn root(
    builds: &Builds,
    repository: &FluxRepository,
    options: &FluxOptions,
    trees: &mut Trees,
) -> Result<Reconciler> {
    let entry = relative(&options.entry);
    let folder = repository.root.join(&entry);
    let whole = Pos::new(&repository.fs.origin(&folder), 0, 0);
    if repository.fs.kind(&folder) != Some(EntryKind::Folder) {
        let error = Error::input(format!("there is no folder `{whole}`"));
        let known = flux_entry_points(repository);
        return Err(match known.is_empty() {
            true => error,
            false => error.hint(format!("the entry points are: {}", known.join(", "))),
        });
    }
    let name = format!("./{entry}");
    let node = Node::map([
        ("apiVersion", format!("{KUSTOMIZE_GROUP}/v1").into()),
        ("kind", "Kustomization".into()),
        ("metadata", Node::map([("name", name.as_str().into())])),
        ("spec", Node::map([("path", name.as_str().into()), ("prune", true.into())])),
    ]);
    let stand_in = Reconciler::new(&Object::new(&node.placed(&whole))?, FLUX_SYSTEM, None);
    let scope = Scope { builds, options, cluster: &Cluster::default(), trees };
    let first = render(&scope, name, stand_in.clone());
    let all = first.objects().iter().filter(|object| is_kustomization(object));
    let all: Vec<_> = all.map(|object| Reconciler::new(object, FLUX_SYSTEM, None)).collect();
    let source = |it: &Reconciler| Some(it.refers(it.spec.get("sourceRef")?));
    let applies_entry = |it: &&Reconciler| {
        let is_likely = |source: Name| !entry.is_empty() || source.name == FLUX_SYSTEM;
        relative(text(&it.spec, &["path"])) == entry && source(it).is_some_and(is_likely)
    };
    let own = all.iter().filter(applies_entry).min_by_key(|it| it.name.name != FLUX_SYSTEM);
    if let Some((own, source)) = own.and_then(|own| Some((own, source(own)?))) {
        let definition = first.objects().iter().find(|it| Name::of(it, FLUX_SYSTEM) == source);
        trees.adopt(source, definition);
        return Ok(own.clone());
    }
    // A bootstrap that has been pointed at another folder still reads this repository.
    let bootstrap = all.iter().filter(|it| it.name.name == FLUX_SYSTEM).filter_map(source);
    for source in bootstrap.filter(|source| source.name == FLUX_SYSTEM) {
        trees.adopt(source, None);
    }
    let mut counts = BTreeMap::<&str, usize>::new();
    all.iter().for_each(|it| *counts.entry(&it.name.namespace).or_default() += 1);
    let home = counts.into_iter().max_by_key(|&(name, count)| (name == FLUX_SYSTEM, count));
    Ok(Reconciler::new(&stand_in.object, home.map_or(FLUX_SYSTEM, |(name, _)| name), None))
}

fn unit_name(reconciler: &Reconciler, home: &str) -> String {
    let Name { namespace, name, .. } = &reconciler.name;
    match reconciler.is_helm() {
        true => reconciler.name.to_string(),
        false if namespace == home => name.clone(),
        false => format!("{namespace}/{name}"),
    }
}

/// Those whose inputs are there. Charts come last, since they cost the most to render again.
fn next_batch(scope: &Scope, pending: &mut Vec<Reconciler>) -> Vec<Reconciler> {
    let is_known = |name: &Name| scope.cluster.peek(name).is_some() || scope.trees.is_local(name);
    let turn = |it: &Reconciler| (it.is_helm(), !it.inputs().iter().all(is_known));
    let first = pending.iter().map(turn).min();
    pending.extract_if(.., |it| Some(turn(it)) == first).collect()
}

fn render(scope: &Scope, unit: String, reconciler: Reconciler) -> Found {
    let (mut notes, mut held_back) = (Notes::default(), None);
    notes.findings.extend(wrong_field(&reconciler));
    let left_out = |why: &str, pos: &Pos| {
        let message = format!("`{unit}` is {why}, so its objects are unknown");
        Finding::note(Code::UnknownValue, message).about(why).at(pos)
    };
    let outcome = if scope.options.skipped.contains(&unit) {
        Err(left_out("skipped", reconciler.pos(&[])))
    } else if is_set(&reconciler.spec, &["suspend"]) && reconciler.parent.is_some() {
        let render = || kustomization::render(scope, &reconciler, &mut Notes::default()).ok();
        held_back = (!reconciler.is_helm()).then(render).flatten().map(|(built, _)| built);
        Err(left_out("suspended", reconciler.pos(&["suspend"])))
    } else if reconciler.is_helm() {
        let rendered = helm::render(scope, &reconciler, &mut notes).map_err(Error::into_finding);
        rendered.map(|(built, inputs)| Rendered { built, inputs: Inputs::Helm(inputs.into()) })
    } else {
        let rendered =
            kustomization::render(scope, &reconciler, &mut notes).map_err(Error::into_finding);
        rendered.map(|(built, inputs)| Rendered { built, inputs: Inputs::Kustomization(inputs) })
    };
    let rendered = outcome.map_err(|finding| notes.findings.push(finding)).ok();
    if let Some(rendered) = &rendered {
        notes.findings.extend_from_slice(&rendered.built.findings);
        notes.secrets.extend_from_slice(&rendered.built.secrets);
    }
    Found { reconciler, unit, rendered, held_back, notes }
}

/// It is only a warning, since the cluster may run a later Flux than the schemas are of.
fn wrong_field(reconciler: &Reconciler) -> Option<Finding> {
    let object = &reconciler.object;
    let version = if reconciler.is_helm() { "/v2" } else { "/v1" };
    if !object.api_version().ends_with(version) || !object.marks().unknown.is_empty() {
        return None;
    }
    let mut finding =
        schema::check_given(&object.id().kind, &reconciler.spec).err()?.into_finding();
    finding.message = format!("Flux 2.9 refuses {}: {}", object.id(), finding.message);
    (finding.code, finding.severity) = (Code::SchemaViolation, Severity::Warning);
    Some(finding.on(object.id()))
}
