//! Renders the charts that Flux installs as Helm will when it upgrades them.
//!
//! A release that has run for a while was last rendered as an upgrade too. So where the old side
//! can be rendered again, it is, in the same cluster. What a chart does on every upgrade is then
//! on both sides, and only what this change does is left to review.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use unitsmith_model::{
    Error, Finding, LiveObjects, Object, ObjectId, Release, Role, Secrets, Severity, Unit,
    Upgrader, field_at, field_at_mut,
};

/// Stands for a random value that a workspace has blanked. A chart would take an empty password
/// for a missing one.
const RANDOM: &str = "cmFuZG9tLXZhbHVlLTAw";

/// The two releases, with each changed Helm release rendered as an upgrade. `assumed` are objects
/// that the cluster has besides those of `before`.
pub(crate) fn render(
    (mut before, mut after): (Release, Release),
    assumed: &[Object],
) -> (Release, Release) {
    let is_sensitive = |new: &&Unit| new.applier.helm_release().is_some() && !new.failed;
    let pairs = after.units.iter().enumerate().filter(|(_, new)| is_sensitive(new));
    let pairs = pairs.filter_map(|(at, new)| {
        let old = before.units.iter().position(|old| is_same_release(old, new))?;
        let tells =
            new.upgrader.is_some() || new.chart.is_some() && before.units[old].upgrader.is_some();
        (tells && is_changed(&before.units[old], new)).then_some((old, at))
    });
    let done: Vec<_> = Vec::from_iter(pairs)
        .into_par_iter()
        .map(|(old, new)| {
            let (was, now) = (&before.units[old], &after.units[new]);
            let beside = before.units.iter().filter(|unit| unit.cluster == was.cluster);
            let objects =
                beside.flat_map(|unit| &unit.objects).filter(|object| stays_in_cluster(object));
            (
                old,
                new,
                upgrade(was, now, Arc::new(assumed.iter().chain(objects).cloned().collect())),
            )
        })
        .collect();
    for (old, new, (was, now)) in done {
        (before.units[old], after.units[new]) = (was, now);
    }
    (before, after)
}

/// Helm knows a release by its name and its namespace, whichever unit has it.
fn is_same_release(old: &Unit, new: &Unit) -> bool {
    let both = old.applier.helm_release().zip(new.applier.helm_release());
    let is_named =
        both.is_some_and(|(was, now)| (&was.name, &was.namespace) == (&now.name, &now.namespace));
    is_named && old.cluster == new.cluster && !old.failed
}

/// Flux leaves a release alone unless its chart, its values or its post-renderers change.
fn is_changed(old: &Unit, new: &Unit) -> bool {
    let inputs = old.chart.as_ref().zip(new.chart.as_ref());
    let steady = |unit: &Unit| {
        let objects = unit
            .objects
            .iter()
            .flat_map(|object| object.with_fixed_words(&object.marks().varying, |_| ""));
        objects.map(|object| object.yaml().to_string()).collect::<BTreeSet<_>>()
    };
    let is_same_list =
        old.objects.iter().map(Object::node).eq(new.objects.iter().map(Object::node));
    inputs.map_or(old.version != new.version, |(was, now)| was.inputs != now.inputs)
        || !is_same_list && steady(old) != steady(new)
}

/// A hook may have asked to be deleted once it has run.
fn stays_in_cluster(object: &Object) -> bool {
    let policy = object.annotation("helm.sh/hook-delete-policy").unwrap_or_default();
    object.role() != Role::Hook || !policy.contains("hook-succeeded")
}

/// The two units, with the objects of an upgrade or else with its failure.
fn upgrade(old: &Unit, new: &Unit, objects: Arc<Vec<Object>>) -> (Unit, Unit) {
    let (mut was, mut now) = (old.clone(), new.clone());
    let run = |unit: &mut Unit| {
        let cluster =
            Arc::new(RecordingCluster { objects: objects.clone(), asked: Mutex::default() });
        let render = |upgrader: &Upgrader| upgrader.render(cluster.clone());
        let upgraded = unit.upgrader.as_ref().map(render).map(|upgraded| {
            let made: Secrets = upgraded.secrets.into_iter().collect();
            // What the install's Secrets hold may have been looked up.
            let held = Secrets::of_objects(unit.objects.iter());
            unit.secrets = Secrets::union([&unit.secrets, &made, &held]);
            upgraded.objects
        });
        (upgraded, std::mem::take(&mut *cluster.asked.lock().unwrap()))
    };
    let ((earlier, asked_before), (later, asked)) = (run(&mut was), run(&mut now));
    match later {
        Some(Err(error)) => {
            let is_known = old.chart.is_some();
            now.upgrade_failure =
                Some(failure(error, earlier.and_then(Result::err), is_known, &asked));
            return (was, now);
        }
        Some(Ok(objects)) => now.objects = objects,
        None => {}
    }
    if let Some(Ok(mut objects)) = earlier {
        // A chart that makes an object only while `lookup` misses it has Helm delete that object.
        let is_dropped = |object: &&Object| {
            asked_before.found.contains(object.id())
                && objects.iter().all(|remade| remade.id() != object.id())
        };
        let dropped: Vec<_> = old.objects.iter().filter(is_dropped).cloned().collect();
        objects.extend(dropped);
        was.objects = objects;
    }
    (was, now)
}

/// `earlier` is how the old chart fails as an upgrade, if that `is_known` and it does.
fn failure(error: Error, earlier: Option<Error>, is_known: bool, asked: &Lookups) -> Finding {
    let fails_alike =
        earlier.is_some_and(|earlier| earlier.finding().message == error.finding().message);
    let mut finding = error.into_finding();
    if let Some(doubt) = &asked.doubt {
        finding.hint = Some(doubt.clone());
        // The running release may well have been upgraded, so the cluster likely has more.
        if fails_alike {
            finding.severity = Severity::Note;
        } else if !is_known {
            finding.severity = Severity::Warning;
        }
    }
    finding
}

/// Answers `lookup`, and keeps what came of that.
struct RecordingCluster {
    objects: Arc<Vec<Object>>,
    asked: Mutex<Lookups>,
}

/// What a chart's calls of `lookup` have found and missed.
#[derive(Default)]
struct Lookups {
    found: BTreeSet<ObjectId>,
    /// Why the last answer that the real cluster may give otherwise is in doubt.
    doubt: Option<String>,
}

impl LiveObjects for RecordingCluster {
    fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Vec<Object> {
        let mut found = self.objects.find(group, kind, namespace, name);
        let mut asked = self.asked.lock().unwrap();
        if found.is_empty() {
            let what = if name.is_empty() { kind.into() } else { format!("{kind}/{name}") };
            asked.doubt =
                Some(format!("`lookup` found no {what}, which the cluster may still have"));
        }
        for object in &mut found {
            asked.found.insert(object.id().clone());
            if let Some(filled) = filled(object) {
                asked.doubt =
                    Some(format!("only the cluster has the random values of {}", object.id()));
                *object = filled;
            }
        }
        found
    }
}

/// The object with a word in each field that was blanked, if it has any.
fn filled(object: &Object) -> Option<Object> {
    let mut node = object.node().clone();
    for field in &object.marks().varying {
        let is_blank = field_at(object.node(), &field.path)
            .is_some_and(|value| *value == field.fixed(value, ""));
        if let Some(value) = field_at_mut(&mut node, &field.path).filter(|_| is_blank) {
            // The word is base64 too, for a Secret's data that was blanked as a whole.
            *value = field.fixed(value, RANDOM);
        }
    }
    (node != *object.node()).then(|| object.with_node(&node).ok()).flatten()
}
