//! From a unit that is not ready, down through what it owns, to the deepest symptom.
//!
//! Flux says only that a health check failed. The reason is usually further down, as in a container
//! of a pod of a Deployment. The search starts at the unit's health checks or its inventory, and
//! follows `ownerReferences` and Cluster API's references. What may not be read is noted as a gap,
//! and the search goes on.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;
use unitsmith_model::{Object, ObjectId};
use unitsmith_yaml::Node;

use super::health::{Symptom, symptom};
use super::reader::Reader;
use super::units::{UnitStatus, checked, is_unit};
use super::{HELM_RELEASE, id, inventory, referenced};
use crate::fields::{Fields, or};

const WORKLOADS: [(&str, &str); 4] =
    [("apps", "Deployment"), ("apps", "StatefulSet"), ("apps", "DaemonSet"), ("batch", "Job")];
const POD: (&str, &str) = ("", "Pod");

/// These have no health, so they are not read. Secrets above all.
const PASSIVE: &str = "Secret ConfigMap ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding \
    Service NetworkPolicy PodDisruptionBudget MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/// How Cluster API's objects name the objects that do their work.
const REFERENCES: [&str; 3] =
    ["spec.controlPlaneRef", "spec.infrastructureRef", "spec.bootstrap.configRef"];

const MACHINE_GROUPS: [&str; 2] = ["cluster.x-k8s.io", "controlplane.cluster.x-k8s.io"];

/// The reasons for which Flux has applied a unit, and blames its objects.
const UNHEALTHY: &str = "HealthCheckFailed Progressing ProgressingWithRetry InstallFailed UpgradeFailed \
    RollbackFailed RollbackSucceeded TestFailed";

/// Real chains have up to six objects.
const DEEPEST: usize = 12;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) struct Cause {
    /// From the object in the unit to the one that has the symptom. Empty for the unit itself.
    pub path: Vec<ObjectId>,
    #[serde(flatten)]
    pub symptom: Symptom,
    /// The latest warnings about the deepest object that has any.
    pub events: Vec<String>,
    /// How many more objects of the kind have the same reason.
    pub alike: usize,
}

impl Cause {
    fn new(path: Vec<ObjectId>, symptom: Symptom) -> Self {
        Self { path, symptom, events: Vec::new(), alike: 0 }
    }
}

/// The gravest and deepest first. Empty if the unit's own condition is all that there is to say.
pub(super) fn of_unit(reader: &Reader, unit: &UnitStatus) -> Vec<Cause> {
    let mut search = Search { reader, seen: HashMap::new(), families: HashMap::new() };
    let is_applied = UNHEALTHY.split_whitespace().any(|reason| reason == unit.ready("reason"))
        || unit.object.is_deleted();
    let mut causes = Vec::new();
    if is_applied && unit.object.field("spec.kubeConfig").is_some() {
        reader.note(format!(
            "the objects of {} are in another cluster, by its `kubeConfig`",
            unit.name
        ));
    } else if is_applied {
        causes = search.contents(&unit.object);
    }
    if causes.is_empty() {
        // A chart fails when its repository does, so the farthest source comes first.
        let mut found =
            unit.sources.found.iter().rev().flat_map(|source| search.descend(source, &[]));
        causes.extend(found.find(|cause| cause.symptom.failing));
    }
    if causes.iter().any(|cause| cause.symptom.failing) {
        causes.retain(|cause| cause.symptom.failing);
    }
    causes.sort_by_key(|cause| Reverse(cause.path.len()));
    let mut folded = Vec::<Cause>::new();
    for cause in causes {
        let likeness = |cause: &Cause| {
            let words = or(&cause.symptom.reason, &cause.symptom.message).to_string();
            (
                cause.path[0].clone(),
                cause.path.last().map(|id| id.kind.clone()),
                cause.symptom.condition.clone(),
                words,
            )
        };
        match folded.iter_mut().find(|earlier| likeness(earlier) == likeness(&cause)) {
            Some(first) => first.alike += 1,
            None => folded.push(Cause { events: search.events(&cause.path), ..cause }),
        }
    }
    folded
}

struct Search<'a> {
    reader: &'a Reader,
    /// Whether a cause was found in each object, or under it.
    seen: HashMap<ObjectId, bool>,
    /// The kinds of each domain, such as `cluster.x-k8s.io`.
    families: HashMap<String, Vec<(String, String)>>,
}

impl Search<'_> {
    fn contents(&mut self, unit: &Object) -> Vec<Cause> {
        let mut ids: Vec<_> = Some(checked(unit))
            .filter(|checks| !checks.is_empty())
            .unwrap_or_else(|| inventory(unit).collect());
        if ids.is_empty() && unit.id().kind == HELM_RELEASE.1 {
            let namespace = or(unit.string("spec.targetNamespace"), &unit.id().namespace);
            let all = WORKLOADS.iter().flat_map(|kind| self.list(*kind, namespace));
            let own = all.filter(|workload| {
                workload.label("helm.toolkit.fluxcd.io/name") == Some(&unit.id().name)
            });
            ids = own.map(|workload| workload.id().clone()).collect();
        }
        // Another unit has its own place in the status.
        ids.retain(|id| !is_unit(id));
        ids.retain(|id| !PASSIVE.split_whitespace().any(|kind| kind == id.kind));
        let reader = self.reader;
        let objects: Vec<_> = ids.par_iter().map(|id| reader.tolerate(reader.find(id))).collect();
        let mut causes = Vec::new();
        for (id, object) in ids.into_iter().zip(objects) {
            match object {
                Some(Some(object)) => causes.extend(self.descend(&object, &[])),
                Some(None) if reader.is_live() && !unit.is_deleted() => {
                    causes.push(Cause::new(vec![id], Symptom::new("it does not exist", false)))
                }
                _ => {}
            }
        }
        causes
    }

    fn descend(&mut self, object: &Object, above: &[ObjectId]) -> Vec<Cause> {
        let own = symptom(object);
        // In Cluster API, a group of machines may call itself ready while one of them hangs.
        if own.is_none() && (above.is_empty() || !MACHINE_GROUPS.contains(&&*object.id().group)) {
            return Vec::new();
        }
        let path = [above, std::slice::from_ref(object.id())].concat();
        self.seen.insert(object.id().clone(), false);
        let (mut causes, mut is_explained) = (Vec::new(), false);
        for child in self.children(object).iter().filter(|_| path.len() < DEEPEST) {
            match self.seen.get(child.id()) {
                // An object may have two owners, and is told of under the first.
                Some(has_cause) => is_explained |= has_cause,
                None => causes.extend(self.descend(child, &path)),
            }
        }
        match own {
            Some(own) if causes.is_empty() && !is_explained => causes.push(Cause::new(path, own)),
            // What was work in progress has taken too long.
            Some(own) if own.failing && !causes.iter().any(|cause| cause.symptom.failing) => {
                causes.iter_mut().for_each(|cause| cause.symptom.failing = true);
            }
            _ => {}
        }
        self.seen.insert(object.id().clone(), is_explained || !causes.is_empty());
        causes
    }

    fn list(&self, kind: (&str, &str), namespace: &str) -> Vec<Object> {
        self.reader.tolerate(self.reader.list(kind, namespace)).unwrap_or_default()
    }

    fn owned(&self, owner: &Object, kind: (&str, &str)) -> Vec<Object> {
        let names_owner = |reference: &Node| {
            let uids = [reference.string("uid"), owner.string("metadata.uid")];
            (reference.string("kind"), reference.string("name"))
                == (&owner.id().kind, &owner.id().name)
                && (uids.contains(&"") || uids[0] == uids[1])
        };
        let mut all = self.list(kind, &owner.id().namespace);
        all.retain(|object| object.list("metadata.ownerReferences").iter().any(names_owner));
        all
    }

    fn children(&mut self, object: &Object) -> Vec<Object> {
        let (own, reader) = (object.id(), self.reader);
        let find = |id: ObjectId| reader.tolerate(reader.find(&id)).flatten();
        let mut children = match (&*own.group, &*own.kind) {
            ("apps", "Deployment") => {
                let sets = self.owned(object, ("apps", "ReplicaSet"));
                // A dump may have the pods, but not the ReplicaSets.
                if sets.is_empty() { self.selected(object) } else { sets }
            }
            ("apps", _) | ("batch", "Job") => self.owned(object, POD),
            ("", "Pod") => {
                let names = object
                    .list("spec.volumes")
                    .iter()
                    .map(|volume| volume.string("persistentVolumeClaim.claimName"));
                let is_blamed =
                    object.condition_if("PodScheduled", "False").is_some_and(|condition| {
                        condition.string("message").contains("PersistentVolumeClaim")
                    });
                names
                    .filter(|_| is_blamed)
                    .filter_map(|name| {
                        find(id(("", "PersistentVolumeClaim"), &own.namespace, name))
                    })
                    .collect()
            }
            (group, _)
                if !group.contains('.')
                    || group.ends_with(".k8s.io")
                    || own.namespace.is_empty() =>
            {
                Vec::new()
            }
            (group, _) => {
                let references = REFERENCES.iter().filter_map(|path| object.field(path));
                let mut children: Vec<_> = references
                    .filter_map(|reference| find(referenced(object, reference, ("", ""))))
                    .collect();
                for (group, kind) in self.family(group) {
                    children.extend(self.owned(object, (&group, &kind)));
                }
                children.extend(
                    WORKLOADS.iter().chain([&POD]).flat_map(|kind| self.owned(object, *kind)),
                );
                children
            }
        };
        // A pod that has been replaced is no reason for anything, except in a Job.
        let is_past = |child: &Object| {
            own.kind != "Job" && child.is("", "Pod") && child.string("status.phase") == "Failed"
        };
        children.retain(|child| !is_past(child));
        children
    }

    fn selected(&self, workload: &Object) -> Vec<Object> {
        let Some(labels) = workload.field("spec.selector.matchLabels") else { return Vec::new() };
        let mut pods = self.list(POD, &workload.id().namespace);
        pods.retain(|pod| labels.entries().all(|(key, value)| pod.label(key) == value.text()));
        pods
    }

    /// The kinds that a controller of `group` is likely to make: those of its own domain.
    fn family(&mut self, group: &str) -> Vec<(String, String)> {
        let labels = if group.ends_with(".x-k8s.io") { 3 } else { 2 };
        let domain =
            group.rmatch_indices('.').nth(labels - 1).map_or(group, |(at, _)| &group[at + 1..]);
        // Metal3's provider keeps its hosts in a group of their own.
        let is_related = |other: &str| {
            other.ends_with(domain) || (domain, other) == ("cluster.x-k8s.io", "metal3.io")
        };
        let reader = self.reader;
        let kinds =
            || if domain == "fluxcd.io" { None } else { reader.tolerate(reader.kinds(is_related)) };
        self.families.entry(domain.into()).or_insert_with(|| kinds().unwrap_or_default()).clone()
    }

    fn events(&self, path: &[ObjectId]) -> Vec<String> {
        let of = |id: &ObjectId| {
            let mut events = self.list(("", "Event"), or(&id.namespace, "default"));
            let is_about = |involved: &Node| {
                (involved.string("kind"), involved.string("name")) == (&id.kind, &id.name)
            };
            events.retain(|event| {
                event.string("type") == "Warning"
                    && event.field("involvedObject").is_some_and(is_about)
            });
            events.sort_by_key(|event| {
                Reverse(or(event.string("lastTimestamp"), event.string("eventTime")).to_string())
            });
            let mut lines: Vec<_> = events
                .iter()
                .map(|event| format!("{}: {}", event.string("reason"), event.string("message")))
                .collect();
            lines.dedup();
            lines.truncate(3);
            Some(lines).filter(|lines| !lines.is_empty())
        };
        path.iter().rev().find_map(of).unwrap_or_default()
    }
}
