//! How Flux comes to run a migration exactly once, though every later release carries it.
//!
//! Flux keeps no history, so the cluster holds two records. A cluster that has run a migration has
//! its finished Job, which nothing expires and Flux never replaces. A cluster that never needed it
//! has a patch in its root Kustomization, which empties the migration. One with neither runs it,
//! which is the safe reading for a cluster that was started before there were records.
//!
//! The second record is a patch and not a `postBuild` variable, as substitution in the root would
//! also expand each `${VAR}` in the other units' Kustomizations.

use unitsmith_model::{Migration, Object, Result, Unit};
use unitsmith_yaml::{Node, emit};

const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";
/// On a migration's Kustomization, so that a record does not empty a later one of the same name.
const CROSSING: &str = "unitsmith.dev/crossing";

/// Creating the object runs it, to an end.
pub fn is_run(object: &Object) -> bool {
    object.is("batch", "Job") || object.is("", "Pod")
}

/// Flux leaves the object as it is, once it exists.
pub fn is_created_once(object: &Object) -> bool {
    object.has_flux_setting("ssa", "IfNotPresent")
}

/// Makes `unit`, which has its Kustomization, leave a lasting record of its run.
pub fn run_once(unit: &mut Unit, migration: &Migration) -> Result<()> {
    let mut kustomization = unit.definitions[0].node().clone();
    kustomization.set_at(&["metadata", "annotations", CROSSING], label_value(migration));
    // Helm does not create a Job again, and does not read Flux's annotation.
    let is_chart = unit.definitions.len() > 1;
    if !is_chart && unit.objects.iter().any(is_run) {
        // A health check cannot name an object whose name only the cluster knows.
        let are_named = unit.objects.iter().all(|object| !object.id().to_string().contains("${"));
        for run in unit.objects.iter_mut().chain(&mut unit.delivered).filter(|run| is_run(run)) {
            let mut node = run.node().clone();
            node.get_mut("spec").map(|spec| spec.remove("ttlSecondsAfterFinished"));
            if are_named {
                node.set_at(&["metadata", "annotations", SSA], "IfNotPresent");
            }
            *run = run.with_node(&node)?;
        }
        if are_named {
            check_by_name(kustomization.entry("spec"), &unit.objects);
        }
    }
    unit.definitions[0] = unit.definitions[0].with_node(&kustomization)?;
    Ok(())
}

/// `wait` passes over an object that Flux has left as it is, so from the second try on a running or
/// failed Job would hold nothing back. `healthChecks` look at it all the same.
fn check_by_name(spec: &mut Node, objects: &[Object]) {
    let waits = spec.get("wait") == Some(&true.into());
    let mut checks = if waits { Vec::new() } else { spec.items_at(&["healthChecks"]).to_vec() };
    for object in objects.iter().filter(|object| waits || is_run(object)) {
        let id = object.id();
        let mut check = Node::map([
            ("apiVersion", object.api_version().into()),
            ("kind", id.kind.as_str().into()),
            ("name", id.name.as_str().into()),
        ]);
        if !id.namespace.is_empty() {
            check.set("namespace", id.namespace.as_str());
        }
        checks.push(check);
    }
    spec.set("wait", false);
    spec.set("healthChecks", Node::seq(checks));
}

/// The crossing, in the letters that a selector takes.
fn label_value(migration: &Migration) -> String {
    migration.crossing.as_str().replace(|letter: char| !letter.is_ascii_alphanumeric(), ".")
}

/// The root's patch that empties the migration whose Kustomization is `name`. That stays, and is
/// ready at once, since other units depend on it. Without `migration`, the patch is for an artifact
/// that does not mark its migrations.
pub(crate) fn waiving(name: &str, migration: Option<&Migration>) -> Result<Node> {
    let selector = match migration {
        Some(migration) => format!("{CROSSING}={}", label_value(migration)),
        None => format!("!{CROSSING}"),
    };
    let target = Node::map([
        ("kind", "Kustomization".into()),
        ("name", name.replace('.', "\\.").into()),
        ("annotationSelector", selector.into()),
    ]);
    let delete_all = Node::map([
        ("target", Node::map([("name", ".*".into())])),
        ("patch", "{apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}".into()),
    ]);
    let set = |path: &str, value: Node| {
        Node::map([("op", "add".into()), ("path", path.into()), ("value", value)])
    };
    let steps =
        [set("/spec/patches", Node::seq([delete_all])), set("/spec/healthChecks", Node::seq([]))];
    Ok(Node::map([("target", target), ("patch", emit(&Node::seq(steps))?.into())]))
}
