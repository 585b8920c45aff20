//! Applies a release one unit at a time, as Flux would. Unlike Flux it goes on after a rejection,
//! so that one run shows them all.

use std::collections::HashSet;
use std::thread::sleep;

use rayon::prelude::*;
use unitsmith_delivery::{Cause, Fate, Owner, fates};
use unitsmith_model::{Code, Finding, Object, Release, Result, Severity, Unit};
use unitsmith_yaml::Node;

use super::controllers::{self, SETTLING};
use super::policies::{Probes, is_policy};
use crate::Client;
use crate::apply::{Target, no_namespace, rejection, unfinished, unknown_kind};
use crate::client::{Answer, Failure, Refusal};
use crate::fields::Fields;

const CLAIM: (&str, &str) = ("", "PersistentVolumeClaim");

#[derive(Debug)]
pub(super) enum Outcome {
    Applied,
    /// The server refused its update, and `force` is set.
    Recreated,
    /// It was deleted before it was applied, by a move, a hook or a reinstall.
    Replaced,
    Pruned,
    /// Its applier would not apply it.
    LeftAlone,
    Skipped(&'static str),
    Failed(Box<Finding>),
}

impl Outcome {
    pub(super) fn is_accepted(&self) -> bool {
        matches!(self, Self::Applied | Self::Recreated | Self::Replaced)
    }
}

/// What became of one object.
pub(super) struct Step<'a> {
    pub unit: &'a Unit,
    pub object: &'a Object,
    /// None if the server lacks its kind.
    pub target: Option<Target<'a>>,
    pub outcome: Outcome,
}

impl Step<'_> {
    pub(super) fn finding(&self) -> Option<&Finding> {
        if let Outcome::Failed(finding) = &self.outcome { Some(finding) } else { None }
    }
}

pub(super) struct Applier<'a> {
    client: &'a Client,
    /// The group and kind of each CRD in the releases, and of each of their objects.
    defined: HashSet<(&'a str, &'a str)>,
    used: HashSet<(&'a str, &'a str)>,
    probes: Probes,
}

/// The group and the kind that a CRD defines.
pub(super) fn defines(crd: &Object) -> (&str, &str) {
    (crd.string("spec.group"), crd.string("spec.names.kind"))
}

pub(super) fn kind(object: &Object) -> (&str, &str) {
    (&object.id().group, &object.id().kind)
}

/// Flux applies a unit's definitions first, then its classes, then the rest. It tries them all
/// before it applies one, so a unit meets the admission policies that were there before it.
fn stage(object: &Object) -> u8 {
    match object.id().kind.as_str() {
        "CustomResourceDefinition" | "Namespace" => 0,
        kind if kind.ends_with("Class") => 1,
        _ if is_policy(object) => 3,
        _ => 2,
    }
}

impl<'a> Applier<'a> {
    pub(super) fn new(client: &'a Client, sides: impl Iterator<Item = &'a Release>) -> Self {
        let objects: Vec<_> =
            sides.flat_map(|release| release.objects()).map(|(_, object)| object).collect();
        let defined =
            objects.iter().filter(|object| object.is_crd()).map(|crd| defines(crd)).collect();
        Self {
            client,
            defined,
            used: objects.into_iter().map(kind).collect(),
            probes: Probes::default(),
        }
    }

    /// Applies `release` over `before`, which must be installed already, and prunes what it drops.
    pub(super) fn release(
        &self,
        before: Option<&'a Release>,
        release: &'a Release,
    ) -> Result<Vec<Step<'a>>> {
        let fates = before.map(|before| fates(before, release));
        let removed =
            fates.iter().flat_map(|fates| &fates.removed).map(|old| (old.placed, old.fate));
        let kept = fates.iter().flat_map(|fates| &fates.kept).map(|pair| (pair.old, pair.fate));
        // Whether `force` comes into play is for the server to say.
        let is_deleted = |fate: &Fate| fate.deletes() && *fate != Fate::Recreate(Cause::Force);
        let deleted =
            removed.chain(kept).filter(|(old, fate)| !old.is_definition && is_deleted(fate));
        let (replaced, stale): (Vec<_>, Vec<_>) =
            deleted.partition(|(_, fate)| matches!(fate, Fate::Recreate(_)));
        let prune = |wanted: &dyn Fn(&Unit) -> bool| {
            let stale = stale.iter().filter(|(old, _)| wanted(old.unit));
            self.settled(
                stale.map(|(old, _)| self.prune(old.unit, old.object)).collect::<Result<_>>()?,
            )
        };
        // The root Kustomization deletes the units that are gone before any other starts.
        let mut all = prune(&|old| release.unit(&old.name).is_none())?;
        // A namespace would stay terminating, with no controller to empty it.
        let gone = replaced.iter().filter(|(old, _)| !old.object.is("", "Namespace"));
        self.settled(
            gone.map(|(old, _)| self.prune(old.unit, old.object)).collect::<Result<_>>()?,
        )?;
        let replaced: HashSet<_> = replaced.iter().map(|(old, _)| old.id()).collect();
        for unit in &release.units {
            let is_upgrade = before.is_some_and(|before| before.unit(&unit.name).is_some());
            let first = all.len();
            for wanted in 0..4 {
                let objects: Vec<_> =
                    unit.objects.iter().filter(|object| stage(object) == wanted).collect();
                let step = |object: &&'a Object| {
                    let mut step = self.apply(release, unit, object, is_upgrade)?;
                    if matches!(step.outcome, Outcome::Applied) && replaced.contains(object.id()) {
                        step.outcome = Outcome::Replaced;
                    }
                    Ok(step)
                };
                all.extend(self.settled(objects.par_iter().map(step).collect::<Result<_>>()?)?);
            }
            if all[first..].iter().all(|step| step.finding().is_none()) {
                all.extend(prune(&|old| old.name == unit.name)?);
            }
        }
        // Flux tries again, and by then a later unit may have brought what was missing.
        for Step { unit, object, outcome, .. } in &mut all {
            if let Outcome::Failed(finding) = outcome
                && !object.is_crd()
                && let Outcome::Applied =
                    self.apply(release, unit, object, before.is_some())?.outcome
            {
                (finding.code, finding.severity) = (Code::MissingDependency, Severity::Warning);
                finding.message += "; it is accepted once the later units are in";
            }
        }
        Ok(all)
    }

    /// Returns `steps` once the server judges other objects by what they have changed.
    fn settled(&self, steps: Vec<Step<'a>>) -> Result<Vec<Step<'a>>> {
        let is_consulted = |object: &Object| {
            object.is_crd() && self.used.contains(&defines(object))
                || object.id().kind == "StorageClass" && self.used.contains(&CLAIM)
        };
        if steps.iter().any(|step| is_consulted(step.object)) {
            sleep(SETTLING);
            self.client.resources.lock().unwrap().clear();
        }
        if steps.iter().any(|step| is_policy(step.object)) {
            self.probes.wait(self.client)?;
        }
        Ok(steps)
    }

    /// `is_upgrade` says that the unit was installed before.
    fn apply(
        &self,
        release: &Release,
        unit: &'a Unit,
        object: &'a Object,
        is_upgrade: bool,
    ) -> Result<Step<'a>> {
        let target = Target::new(self.client, unit, object)?;
        let skips = |exists| Owner::of(unit, object).0.skips(object, exists, is_upgrade).is_some();
        let exists = || {
            Ok::<_, Failure>(
                target
                    .as_ref()
                    .map(|target| target.live(self.client))
                    .transpose()?
                    .flatten()
                    .is_some(),
            )
        };
        let outcome = match skips(false) || skips(true) && exists()? {
            true => Outcome::LeftAlone,
            false => self.outcome(release, unit, object, target.as_ref())?,
        };
        Ok(Step { unit, object, target, outcome })
    }

    fn outcome(
        &self,
        release: &Release,
        unit: &Unit,
        object: &Object,
        target: Option<&Target>,
    ) -> Result<Outcome> {
        let failed = |refusal: &Refusal| Outcome::Failed(rejection(unit, object, refusal).into());
        let Some(target) = target else {
            let group = &object.id().group;
            let is_ours = self.defined.iter().any(|(defined, _)| defined == group);
            let is_built_in =
                !group.contains('.') || !is_ours && !self.client.versions(group)?.is_empty();
            return Ok(match is_built_in || self.defined.contains(&kind(object)) {
                true => failed(&unknown_kind(object)),
                false => Outcome::Skipped("whose CRD is not in the release"),
            });
        };
        // Plain manifests may be meant for a Kustomization with a `targetNamespace`.
        if target.lacks_namespace() && !release.plain {
            return Ok(failed(&no_namespace()));
        }
        match (self.send(target), unfinished(object)) {
            (Err(Failure::Refused(_)), Some(why)) => Ok(Outcome::Skipped(why)),
            (Err(Failure::Refused(refusal)), None) if self.lacks_class(object, &refusal)? => {
                Ok(Outcome::Skipped("that grow, and whose StorageClass is not in the release"))
            }
            (Err(Failure::Refused(refusal)), None) => Ok(failed(&refusal)),
            (outcome, _) => Ok(outcome?),
        }
    }

    /// Whether a claim may grow is up to its class, which a real cluster would have.
    fn lacks_class(&self, object: &Object, refusal: &Refusal) -> Answer<bool> {
        if kind(object) != CLAIM || !refusal.message.contains("must support resize") {
            return Ok(false);
        }
        let name = object.string("spec.storageClassName");
        let classes =
            self.client.kind("storage.k8s.io", "StorageClass")?.filter(|_| !name.is_empty());
        Ok(classes
            .map(|resource| self.client.read(&resource, "", name))
            .transpose()?
            .flatten()
            .is_none())
    }

    fn send(&self, target: &Target) -> Answer<Outcome> {
        let (client, object) = (self.client, target.object);
        // These are checked but not stored, or the server would call pods that do not run.
        let calls_out = object.id().kind.ends_with("WebhookConfiguration")
            || object.is("apiregistration.k8s.io", "APIService");
        let outcome = match target.apply(client, &target.body(), calls_out) {
            Err(Failure::Refused(refusal))
                if target.live(client)?.is_some_and(|live| target.is_forced(&live, &refusal)) =>
            {
                controllers::delete(client, target)?;
                target.apply(client, &target.body(), calls_out).map(|_| Outcome::Recreated)
            }
            applied => applied.map(|_| Outcome::Applied),
        }?;
        if kind(object) == CLAIM {
            controllers::bind(client, target)?;
        }
        if !object.is_crd() {
            return Ok(outcome);
        }
        let failure = controllers::establish(client, target)?;
        // Without its webhook the CRD can be established, and its objects stored in any version.
        if object.string("spec.conversion.strategy") == "Webhook"
            && (failure.is_some() || self.used.contains(&defines(object)))
        {
            let mut body = target.body();
            body.set_at(&["spec", "conversion"], Node::map([("strategy", "None".into())]));
            target.apply(client, &body, false)?;
            if failure.is_some() {
                sleep(SETTLING);
            }
        }
        Ok(failure.map_or(outcome, |finding| Outcome::Failed(finding.into())))
    }

    fn prune(&self, unit: &'a Unit, object: &'a Object) -> Result<Step<'a>> {
        let target = Target::new(self.client, unit, object)?;
        let outcome =
            match target.iter().try_for_each(|target| controllers::delete(self.client, target)) {
                // Such as the namespace `default`, which the server never lets go.
                Err(Failure::Refused(_)) => Outcome::LeftAlone,
                deleted => deleted.map(|()| Outcome::Pruned)?,
            };
        Ok(Step { unit, object, target, outcome })
    }
}
