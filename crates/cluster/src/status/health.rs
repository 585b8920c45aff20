//! What one object's status says is wrong with it.
//!
//! Kubernetes' workloads each have a rule of their own, and other kinds are judged by their
//! conditions. A symptom tells a fault from work in progress, since only a fault needs a person.

use serde::Serialize;
use unitsmith_model::Object;
use unitsmith_review::text::list;
use unitsmith_yaml::Node;

use crate::fields::{Fields, or};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(super) struct Symptom {
    /// Such as `Ready=False` or `container manager`.
    pub condition: String,
    pub reason: String,
    pub message: String,
    /// It is a fault, and not just work in progress.
    pub failing: bool,
}

/// The endings of the conditions that are bad when they are true.
const BAD_IF_TRUE: [&str; 7] =
    ["Failed", "Failure", "Error", "Degraded", "Stalled", "Pressure", "Unavailable"];

/// Conditions that are no fault, whether true or false.
const ACTIVITIES: &str = "Reconciling Issuing Paused Suspended Deleting Terminating Remediating RollingOut ScalingUp ScalingDown Updating Drifted UpToDate";

/// Cluster API gives these reasons in every rollout, some of them as warnings.
const UNDER_WAY: &str = "RollingUpdateInProgress ScalingUp ScalingDown WaitingForNodeRef NodeProvisioning \
    Draining WaitingExternalHook WaitingForVolumeDetach Deleting";

/// The steps of a Machine's deletion, in their order.
const DELETION_STEPS: [&str; 4] = [
    "PreDrainDeleteHookSucceeded",
    "DrainingSucceeded",
    "VolumeDetachSucceeded",
    "PreTerminateDeleteHookSucceeded",
];

/// Conditions that only sum up others.
const SUMMARIES: [&str; 2] = ["Ready", "Available"];

impl Symptom {
    pub(super) fn new(message: impl Into<String>, failing: bool) -> Self {
        Self { message: message.into(), failing, ..Self::default() }
    }

    pub(super) fn of(condition: &Node, failing: bool) -> Self {
        let [kind, status, reason, message] =
            ["type", "status", "reason", "message"].map(|key| condition.string(key));
        Self {
            condition: format!("{kind}={status}"),
            reason: reason.into(),
            message: message.into(),
            failing,
        }
    }
}

/// `None` if it is healthy.
pub(super) fn symptom(object: &Object) -> Option<Symptom> {
    let id = object.id();
    if object.is_deleted() && id.kind != "Pod" {
        return Some(of_deleted(object));
    }
    let failed = |kind, status| {
        object.condition_if(kind, status).map(|condition| Symptom::of(condition, true))
    };
    let wanted = object.number("spec.replicas").unwrap_or(1);
    let lack = |wanted: i64, fields: &[(&str, &str)]| {
        fields.iter().find_map(|(field, what)| {
            let number = object.number(&format!("status.{field}")).unwrap_or(0);
            (number < wanted)
                .then(|| Symptom::new(format!("{number} of {wanted} pods are {what}"), false))
        })
    };
    let own = match (&*id.group, &*id.kind) {
        ("", "Pod") => pod(object),
        ("", "PersistentVolumeClaim") => {
            let phase = or(object.string("status.phase"), "Pending");
            (phase != "Bound")
                .then(|| Symptom::new(format!("it is {phase}, and not bound"), phase == "Lost"))
        }
        ("apps", "Deployment") => (failed("ReplicaFailure", "True")
            .or(failed("Progressing", "False")))
        .or(lack(wanted, &[("availableReplicas", "available"), ("updatedReplicas", "updated")]))
        .or_else(|| {
            let old = object.number("status.replicas").filter(|all| *all > wanted)? - wanted;
            Some(Symptom::new(format!("{old} old pods have yet to go"), false))
        }),
        ("apps", "ReplicaSet") => {
            failed("ReplicaFailure", "True").or(lack(wanted, &[("readyReplicas", "ready")]))
        }
        ("apps", "StatefulSet") => {
            // Kubernetes updates no pod by itself under `OnDelete`, and none below a partition.
            let is_held = object.string("spec.updateStrategy.type") == "OnDelete";
            let updated =
                wanted - object.number("spec.updateStrategy.rollingUpdate.partition").unwrap_or(0);
            lack(wanted, &[("readyReplicas", "ready")])
                .or(lack(if is_held { 0 } else { updated }, &[("updatedReplicas", "updated")]))
        }
        ("apps", "DaemonSet") => {
            let nodes = object.number("status.desiredNumberScheduled").unwrap_or(0);
            lack(nodes, &[("numberAvailable", "available"), ("updatedNumberScheduled", "updated")])
        }
        ("batch", "Job") if object.condition_if("Complete", "True").is_some() => None,
        ("batch", "Job") => {
            failed("Failed", "True").or(Some(Symptom::new("it has not completed", false)))
        }
        ("apiextensions.k8s.io", _) => {
            failed("NamesAccepted", "False").or(failed("Established", "False"))
        }
        _ => conditions(object),
    };
    own.or_else(|| {
        let generation = object.number("metadata.generation")?;
        (object.number("status.observedGeneration")? < generation).then(|| {
            Symptom::new(format!("its controller has not seen generation {generation}"), false)
        })
    })
}

/// The annotation holds a Machine's deletion until a controller takes it off.
pub(super) fn is_hook(annotation: &str) -> bool {
    annotation.contains(".delete.hook.machine.cluster.x-k8s.io")
}

/// What an object that is being deleted waits for.
pub(super) fn deletion(object: &Object) -> String {
    let annotations = object.field("metadata.annotations").into_iter().flat_map(Node::entries);
    let hooks = annotations
        .filter(|annotation| is_hook(annotation.0))
        .map(|annotation| format!("the hook {}", annotation.0));
    let finalizers = object.list("metadata.finalizers").iter().filter_map(Node::text);
    let holders =
        list(hooks.chain(finalizers.map(|finalizer| format!("the finalizer {finalizer}"))), 5);
    format!("it is being deleted, and waits for {}", or(&holders, "its contents"))
}

fn of_deleted(object: &Object) -> Symptom {
    let step = DELETION_STEPS.iter().find_map(|kind| object.condition_if(kind, "False"));
    let step = step.map(|condition| Symptom::of(condition, is_fault(condition)));
    let step = step
        .or(object.condition_if("Deleting", "True").map(|condition| Symptom::of(condition, false)));
    let mut symptom =
        step.or_else(|| conditions(object).filter(|symptom| symptom.failing)).unwrap_or_default();
    let separator = if symptom.message.is_empty() { "" } else { "; " };
    symptom.message += &format!("{separator}{}", deletion(object));
    symptom
}

/// For a condition that should be true, and is not.
fn is_fault(condition: &Node) -> bool {
    condition.string("status") == "False"
        && condition.string("severity") != "Info"
        && !UNDER_WAY.split_whitespace().any(|reason| reason == condition.string("reason"))
}

fn pod(pod: &Object) -> Option<Symptom> {
    if pod.string("status.phase") == "Succeeded" || pod.condition_if("Ready", "True").is_some() {
        return None;
    }
    let statuses =
        pod.list("status.initContainerStatuses").iter().chain(pod.list("status.containerStatuses"));
    // The first of the gravest: the containers after a failing init container merely wait.
    let container = statuses.filter_map(container).min_by_key(|symptom| !symptom.failing);
    let scheduling =
        pod.condition_if("PodScheduled", "False").map(|condition| Symptom::of(condition, true));
    scheduling.or(container).or_else(|| conditions(pod)).or_else(|| {
        let phase = or(pod.string("status.phase"), "Pending");
        let message = or(pod.string("status.message"), &format!("it is {phase}")).to_string();
        Some(Symptom {
            reason: pod.string("status.reason").into(),
            ..Symptom::new(message, phase == "Failed")
        })
    })
}

fn container(status: &Node) -> Option<Symptom> {
    let ended =
        status.field("state.terminated").filter(|state| state.number("exitCode") != Some(0));
    let state = status.field("state.waiting").or(ended)?;
    let mut message = state.string("message").to_string();
    if let Some(end) = ended.or(status.field("lastState.terminated")) {
        let last_words = if ended.is_some() { "" } else { end.string("message") };
        let parts = [
            &message,
            &format!("exit code {} ({})", end.string("exitCode"), end.string("reason")),
            last_words,
        ];
        message = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
    }
    let reason = state.string("reason");
    Some(Symptom {
        condition: format!("container {}", status.string("name")),
        reason: reason.into(),
        message,
        failing: !matches!(reason, "ContainerCreating" | "PodInitializing"),
    })
}

/// Of an object that is not ready, the condition that says the most.
fn conditions(object: &Object) -> Option<Symptom> {
    if let Some(message) =
        object.field("status.failureMessage").or(object.field("status.errorMessage"))
    {
        let reason =
            or(object.string("status.failureReason"), object.string("status.errorType")).into();
        let message = message.text().filter(|text| !text.is_empty());
        if let Some(message) = message {
            return Some(Symptom { reason, ..Symptom::new(message, true) });
        }
    }
    let summary = SUMMARIES.iter().find_map(|kind| object.condition(kind));
    if summary.is_some_and(|condition| condition.string("status") == "True") {
        // Before v1beta2, a Machine's `Ready` leaves its node out.
        let node = object
            .condition("NodeHealthy")
            .filter(|condition| condition.string("status") != "True");
        return node.map(|condition| Symptom::of(condition, is_fault(condition)));
    }
    let weigh = |condition: &Node| {
        let (kind, status) = (condition.string("type"), condition.string("status"));
        let is_failing = match BAD_IF_TRUE.iter().any(|end| kind.ends_with(end)) {
            true => (status == "True").then_some(true)?,
            false if status == "True" || ACTIVITIES.split(' ').any(|activity| activity == kind) => {
                return None;
            }
            false => is_fault(condition),
        };
        let is_error = condition.string("severity") == "Error";
        // The most telling is a fault, then an error, then one with a message, then one that is no
        // summary.
        let weight = (
            is_failing,
            is_error,
            !condition.string("message").is_empty(),
            !SUMMARIES.contains(&kind),
        );
        Some((weight, Symptom::of(condition, is_failing)))
    };
    let all = object.list("status.conditions").iter().rev().filter_map(weigh);
    all.max_by_key(|(weight, _)| *weight).map(|(_, symptom)| symptom)
}
