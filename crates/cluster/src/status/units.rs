//! The state of each Kustomization and HelmRelease. A `Ready` that is about an older generation or
//! revision does not count.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use unitsmith_model::{Object, ObjectId};
use unitsmith_review::text::list;
use unitsmith_yaml::Node;

use super::reader::Reader;
use super::revision::{self, Reach};
use super::sources::{REVISION, Sources};
use super::{HELM_RELEASE, KUSTOMIZATION, Selection, inventory, referenced};
use crate::client::Answer;
use crate::fields::Fields;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Failed,
    /// Suspended, and behind.
    Suspended,
    /// Flux is applying it, checking its health, or deleting it.
    Working,
    /// It waits for no other unit, but Flux has not started on it.
    Pending,
    /// For other units.
    Waiting,
    Ready,
}

impl State {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Suspended => "suspended",
            Self::Working => "working",
            Self::Pending => "pending",
            Self::Waiting => "waiting",
            Self::Ready => "ready",
        }
    }
}

pub(crate) struct UnitStatus {
    pub object: Object,
    /// Just its name, if no other unit has that.
    pub name: String,
    pub state: State,
    /// Counted from 0.
    pub wave: usize,
    /// The units in its `dependsOn`, and those among the objects whose health it checks.
    pub after: Vec<usize>,
    /// Those of them that hold it now.
    pub waits_for: Vec<usize>,
    /// The entries of its `dependsOn` that no object has.
    pub missing: Vec<ObjectId>,
    pub(super) sources: Sources,
    /// Flux has applied it, so its objects may be what holds it.
    pub has_started: bool,
    /// Why its conditions are not about what it is asked for now.
    pub behind: Option<String>,
}

impl UnitStatus {
    pub(crate) fn ready(&self, key: &str) -> &str {
        self.object.condition("Ready").map_or("", |condition| condition.string(key))
    }

    /// It changes when the unit has something new to apply.
    pub(crate) fn goal(&self) -> String {
        let mut parts = vec![self.object.string("metadata.generation")];
        match &self.sources.found[..] {
            [] => parts.push(self.object.string("status.lastAttemptedRevision")),
            sources => parts.extend(sources.iter().map(|source| source.string(REVISION))),
        }
        parts.join(" ")
    }

    /// Flux's health check has failed, and names an object that is no unit.
    fn blames_own_object(&self) -> bool {
        let named: Vec<_> = self.ready("message").split([' ', ',', '[', ']']).collect();
        checked(&self.object).iter().any(|id| !is_unit(id) && named.contains(&&*id.to_string()))
    }
}

pub(super) fn is_unit(id: &ObjectId) -> bool {
    [KUSTOMIZATION, HELM_RELEASE].contains(&(&id.group, &id.kind))
}

fn dependencies(unit: &Object) -> Vec<ObjectId> {
    let own = (&*unit.id().group, &*unit.id().kind);
    unit.list("spec.dependsOn").iter().map(|dependency| referenced(unit, dependency, own)).collect()
}

/// The objects that have to be healthy before the unit is ready.
pub(super) fn checked(unit: &Object) -> Vec<ObjectId> {
    match unit.is_true("spec.wait") {
        true => inventory(unit).collect(),
        false => {
            let group = |check: &Node| {
                if check.string("kind") == HELM_RELEASE.1 { HELM_RELEASE.0 } else { "apps" }
            };
            unit.list("spec.healthChecks")
                .iter()
                .map(|check| referenced(unit, check, (group(check), "")))
                .collect()
        }
    }
}

/// The units among them. With a `kubeConfig` they are in another cluster.
fn checked_units(unit: &Object) -> Vec<ObjectId> {
    let is_local = unit.field("spec.kubeConfig").is_none();
    checked(unit).into_iter().filter(|id| is_local && is_unit(id) && id != unit.id()).collect()
}

/// The units that were asked for, and all that they wait for.
fn selected(reader: &Reader, selection: &Selection) -> Answer<BTreeMap<ObjectId, Object>> {
    let mut pending = reader.list(KUSTOMIZATION, &selection.namespace)?;
    pending.extend(reader.list(HELM_RELEASE, &selection.namespace)?);
    let names = &selection.names;
    pending.retain(|unit| names.is_empty() || names.iter().any(|name| unit.id().matches(name)));
    let mut objects = BTreeMap::new();
    while let Some(unit) = pending.pop() {
        if objects.insert(unit.id().clone(), unit.clone()).is_none() {
            for other in dependencies(&unit).iter().chain(&checked_units(&unit)) {
                pending.extend(reader.find(other)?);
            }
        }
    }
    Ok(objects)
}

pub(super) fn read(reader: &Reader, selection: &Selection) -> Answer<(Vec<UnitStatus>, Reach)> {
    let objects = selected(reader, selection)?;
    let places: HashMap<_, _> = objects.keys().zip(0..).collect();
    let indices = |ids: &[ObjectId]| {
        ids.iter().filter_map(|id| places.get(id).copied()).collect::<Vec<usize>>()
    };
    let ids: Vec<_> = objects.keys().map(ToString::to_string).collect();

    let mut units = Vec::new();
    for (object, name) in objects.values().zip(short_names(&ids)) {
        let sources = Sources::of(reader, object)?;
        let mut missing = dependencies(object);
        let after = [indices(&missing), indices(&checked_units(object))].concat();
        missing.retain(|id| !places.contains_key(id));
        let gone = sources.absent.as_ref().filter(|_| reader.is_live());
        let gone = gone.map(|id| format!("its source, {id}, does not exist"));
        let behind = gone.or_else(|| sources.behind(object));
        units.push(UnitStatus {
            object: object.clone(),
            name,
            state: State::Pending,
            wave: 0,
            after,
            waits_for: Vec::new(),
            missing,
            sources,
            has_started: false,
            behind,
        });
    }
    let lacking = units.iter().filter_map(|unit| unit.sources.absent.as_ref());
    let lacking: BTreeSet<_> = lacking.filter(|_| !reader.is_live()).collect();
    if !lacking.is_empty() {
        reader.note(format!("the dump lacks {}, so a stale `Ready` may pass", list(lacking, 3)));
    }
    let reach = match &selection.revision {
        Some(wanted) => revision::require(reader, &mut units, wanted)?,
        None => Reach::default(),
    };
    units.iter_mut().for_each(|unit| unit.state = own_state(unit));

    let depends_on: Vec<_> =
        units.iter().map(|unit| indices(&dependencies(&unit.object))).collect();
    let is_ready: Vec<_> = units.iter().map(|unit| unit.state == State::Ready).collect();
    for ((unit, depends_on), wave) in units.iter_mut().zip(&depends_on).zip(waves(&depends_on)) {
        let is_unhealthy =
            unit.state == State::Failed && unit.ready("reason") == "HealthCheckFailed";
        unit.has_started = unit.state == State::Working || is_unhealthy;
        // `after` has the units of `dependsOn` first, which hold a unit before it starts. The rest
        // are its health checks, which hold it afterwards.
        let held_by = match unit.state {
            State::Pending => &depends_on[..],
            _ if unit.has_started && !unit.object.is_deleted() => &unit.after[depends_on.len()..],
            _ => &[],
        };
        unit.waits_for = held_by.iter().copied().filter(|&other| !is_ready[other]).collect();
        let is_at_fault = is_unhealthy && unit.blames_own_object();
        if !unit.waits_for.is_empty() && !is_at_fault {
            unit.state = State::Waiting;
        }
        unit.wave = wave;
    }
    Ok((units, reach))
}

fn own_state(unit: &UnitStatus) -> State {
    let seen =
        unit.object.condition("Ready").and_then(|condition| condition.number("observedGeneration"));
    let is_old = seen.is_some_and(|seen| Some(seen) < unit.object.number("metadata.generation"));
    match (unit.ready("status"), unit.ready("reason")) {
        ("False", "PruneFailed") if unit.object.is_deleted() => State::Failed,
        _ if unit.object.is_deleted() => State::Working,
        ("True", _) if unit.behind.is_none() && !is_old => State::Ready,
        _ if unit.object.is_true("spec.suspend") => State::Suspended,
        ("True" | "", _) | (_, "DependencyNotReady") => State::Pending,
        _ if is_old => State::Pending,
        ("Unknown", _) | (_, "Progressing") => State::Working,
        _ => State::Failed,
    }
}

/// The length of the longest chain of dependencies of each. Those in or behind a cycle come last.
fn waves(depends_on: &[Vec<usize>]) -> Vec<usize> {
    let mut waves = vec![None; depends_on.len()];
    for wave in 0.. {
        let can_start = |at: &usize| {
            waves[*at].is_none()
                && depends_on[*at].iter().all(|&dependency| waves[dependency].is_some())
        };
        let starting: Vec<_> = (0..waves.len()).filter(can_start).collect();
        if starting.is_empty() {
            return waves.into_iter().map(|assigned| assigned.unwrap_or(wave)).collect();
        }
        starting.into_iter().for_each(|at| waves[at] = Some(wave));
    }
    unreachable!("each wave takes a unit")
}

/// The last part of each `Kind/namespace/name`, unless another has it too.
pub(crate) fn short_names(ids: &[String]) -> Vec<String> {
    let name = |id: &str| id.rsplit('/').next().unwrap_or_default().to_string();
    let mut uses = HashMap::<_, usize>::new();
    ids.iter().for_each(|id| *uses.entry(name(id)).or_default() += 1);
    ids.iter().map(|id| if uses[&name(id)] == 1 { name(id) } else { id.clone() }).collect()
}
