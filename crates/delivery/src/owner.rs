//! Who applies an object, and what that applier does to it.
//!
//! These are the facts of kustomize-controller 1.9, helm-controller 1.6, Helm 4 and the Flux
//! Operator that need only one object and one applier. What follows from two releases is in `fates`.

use unitsmith_model::{
    Applier, ClusterId, CrdPolicy, DeletionPolicy, HelmAction, KustomizationSettings, Object,
    ObjectId, OperatorSettings, ReleaseSettings, Role, Unit,
};

use crate::fate::{Annotation, Cause, Fate, ReleaseField};

/// The Flux object that applies an object.
#[derive(Debug, Clone, Copy)]
pub enum Owner<'a> {
    /// The release does not say, so it is taken for a Kustomization that prunes.
    Unstated,
    /// The Kustomization that applies a workspace's `flux/` folder. It prunes.
    Root,
    /// A Kustomization, which kustomize-controller applies.
    Kustomization(&'a KustomizationSettings),
    /// A HelmRelease, which helm-controller installs.
    Helm(&'a ReleaseSettings),
    /// A ResourceSet or a FluxInstance. It heeds none of a Kustomization's annotations.
    Operator(&'a OperatorSettings),
}

impl<'a> Owner<'a> {
    /// The owner of one of `unit`'s objects, and the cluster that it applies it to.
    pub fn of(unit: &'a Unit, object: &Object) -> (Self, &'a ClusterId) {
        let carrier = unit.applier.helm_release().and_then(|release| release.carrier.as_ref());
        match carrier.filter(|_| object.role() == Role::Beside) {
            Some(carrier) => (Self::Kustomization(&carrier.settings), &carrier.cluster),
            None => (Self::of_applier(&unit.applier), &unit.cluster),
        }
    }

    /// A unit's own applier, or what a Flux object defines.
    pub fn of_applier(applier: &'a Applier) -> Self {
        match applier {
            Applier::None => Self::Unstated,
            Applier::Kustomization(settings) => Self::Kustomization(settings),
            Applier::HelmRelease(settings) => Self::Helm(settings),
            Applier::Operator(settings) => Self::Operator(settings),
        }
    }

    /// The Kustomization or the HelmRelease, if the release has it.
    pub fn id(self) -> Option<&'a ObjectId> {
        match self {
            Self::Unstated | Self::Root => None,
            Self::Kustomization(settings) => Some(&settings.id),
            Self::Helm(settings) => Some(&settings.id),
            Self::Operator(settings) => Some(&settings.id),
        }
    }

    /// The account whose rights it has, unless those are Flux's own.
    pub fn service_account(self) -> Option<&'a str> {
        match self {
            Self::Unstated | Self::Root => None,
            Self::Kustomization(settings) => settings.service_account.as_deref(),
            Self::Helm(settings) => settings.service_account.as_deref(),
            Self::Operator(settings) => settings.service_account.as_deref(),
        }
    }

    /// Helm applies the object, so hooks and `crds/` count, and a Kustomization's annotations do
    /// not.
    pub fn is_helm(self) -> bool {
        matches!(self, Self::Helm(_))
    }

    /// The annotation with which an object asks this owner not to delete it.
    pub fn keeping_annotation(self) -> Annotation {
        match self {
            Self::Helm(_) => Annotation::HelmKeep,
            Self::Operator(_) => Annotation::OperatorPruneDisabled,
            _ => Annotation::PruneDisabled,
        }
    }

    fn is_kustomization(self) -> bool {
        !matches!(self, Self::Helm(_) | Self::Operator(_))
    }

    /// Why it does not apply `wanted`, if it does not. `exists` says that the cluster has the
    /// object, and `is_upgrade` that it has the Helm release.
    pub fn skips(self, wanted: &Object, exists: bool, is_upgrade: bool) -> Option<Cause> {
        let Self::Helm(release) = self else {
            let once = exists && wanted.has_flux_setting("ssa", "IfNotPresent");
            return unmanaged(wanted)
                .or(once.then_some(Annotation::IfNotPresent))
                .filter(|_| self.is_kustomization())
                .map(Cause::Annotation);
        };
        let (name, HelmAction { crds, runs_hooks }) = match is_upgrade {
            true => ("upgrade", release.upgrade),
            false => ("install", release.install),
        };
        match wanted.role() {
            Role::Hook if !runs_hooks || !wanted.runs_on(name) => Some(Cause::HookIdle),
            Role::CrdFolder if crds == CrdPolicy::Skip || crds == CrdPolicy::Create && exists => {
                Some(Cause::CrdPolicy)
            }
            _ => None,
        }
    }

    /// Why it leaves the `live` object alone, whatever the release says.
    pub fn leaves_alone(self, live: &Object) -> Option<Cause> {
        unmanaged(live).filter(|_| self.is_kustomization()).map(Cause::Annotation)
    }

    /// It deletes the `live` object before it applies `wanted`, whether or not they differ.
    pub fn replaces(self, wanted: &Object) -> bool {
        // Without a delete policy, Helm takes `before-hook-creation`.
        let policy =
            wanted.annotation("helm.sh/hook-delete-policy").unwrap_or("before-hook-creation");
        // Helm never deletes a hook that is a CRD.
        self.is_helm()
            && wanted.role() == Role::Hook
            && !wanted.is_crd()
            && policy.contains("before-hook-creation")
    }

    /// It deletes `live` and creates `wanted` if the API server refuses the update. Neither Flux's
    /// `force` nor a HelmRelease's own does that for what Helm applies.
    pub fn forces(self, live: &Object, wanted: &Object) -> bool {
        let is_asked =
            [live, wanted].iter().any(|object| object.has_flux_setting("force", "enabled"));
        match self {
            Self::Helm(_) => false,
            Self::Operator(settings) => {
                settings.force
                    || [live, wanted].iter().any(|object| object.tells_operator("force", "enabled"))
            }
            Self::Kustomization(settings) => settings.force || is_asked,
            Self::Unstated | Self::Root => is_asked,
        }
    }

    /// The annotation by which `object` asks a Kustomization not to delete it, if it has one.
    pub fn asked_to_keep(self, object: &Object) -> Option<Annotation> {
        let asks =
            object.has_flux_setting("prune", "disabled").then_some(Annotation::PruneDisabled);
        asks.or(unmanaged(object)).filter(|_| self.is_kustomization())
    }

    /// It deletes `live` once it no longer has that object.
    pub fn prunes(self, live: &Object) -> bool {
        self.drops(live).deletes()
    }

    /// What it does with `live` once it no longer has that object.
    pub(crate) fn drops(self, live: &Object) -> Fate {
        match self {
            // Only an uninstall forgives the annotation's case.
            Self::Helm(_)
                if live.role() == Role::Kept
                    && !is_exactly_kept(live)
                    && !live.marks().protected =>
            {
                Fate::Prune(Cause::LeftChart)
            }
            Self::Helm(_) => helm_keeps(live).map_or(Fate::Prune(Cause::LeftChart), Fate::Keep),
            Self::Operator(_) => {
                operator_keeps(live).map_or(Fate::Prune(Cause::LeftOperator), Fate::Keep)
            }
            Self::Kustomization(settings) if !settings.prune => Fate::Keep(Cause::PruneOff),
            _ => flux_keeps(live).map_or(Fate::Prune(Cause::LeftKustomization), Fate::Keep),
        }
    }

    /// Why it leaves all its objects behind when it is deleted itself, if it does.
    pub fn orphans(self) -> Option<Cause> {
        match self {
            Self::Helm(settings) => settings.suspended.then_some(Cause::Suspended),
            Self::Operator(settings) if settings.suspended => Some(Cause::Suspended),
            Self::Operator(settings) => {
                (settings.id.kind == "FluxInstance").then_some(Cause::FluxUninstalled)
            }
            Self::Kustomization(settings) if settings.suspended => Some(Cause::Suspended),
            Self::Kustomization(settings) => match settings.deletion_policy {
                DeletionPolicy::MirrorPrune => (!settings.prune).then_some(Cause::PruneOff),
                DeletionPolicy::Orphan => Some(Cause::Orphan),
                DeletionPolicy::Delete => None,
            },
            Self::Unstated | Self::Root => None,
        }
    }

    /// What becomes of `live` when this owner goes, for the reason `cause`.
    pub(crate) fn fate_on_deletion(self, live: &Object, cause: Cause) -> Fate {
        match self {
            Self::Helm(_) => helm_keeps(live).map_or(Fate::Uninstall(cause), Fate::Keep),
            Self::Operator(_) => operator_keeps(live).map_or(Fate::Prune(cause), Fate::Keep),
            _ => flux_keeps(live).map_or(Fate::Prune(cause), Fate::Keep),
        }
    }
}

/// The first field by which helm-controller takes `new` for another release than `old`.
pub(crate) fn reinstall(old: &ReleaseSettings, new: &ReleaseSettings) -> Option<ReleaseField> {
    let is_other_chart =
        old.chart.as_ref().zip(new.chart.as_ref()).is_some_and(|(old, new)| old != new);
    let changes = [
        (old.namespace != new.namespace, ReleaseField::TargetNamespace),
        (old.storage_namespace != new.storage_namespace, ReleaseField::StorageNamespace),
        (old.name != new.name, ReleaseField::ReleaseName),
        (is_other_chart && !new.renames_chart_in_place, ReleaseField::ChartName),
    ];
    changes.into_iter().find_map(|(differs, field)| differs.then_some(field))
}

/// The annotation for which kustomize-controller neither applies nor prunes the object.
fn unmanaged(object: &Object) -> Option<Annotation> {
    let ignored = object.has_flux_setting("ssa", "Ignore").then_some(Annotation::Ignore);
    ignored.or(object
        .has_flux_setting("reconcile", "disabled")
        .then_some(Annotation::ReconcileDisabled))
}

fn flux_keeps(live: &Object) -> Option<Cause> {
    let asked = Owner::Unstated.asked_to_keep(live).map(Cause::Annotation);
    live.marks().protected.then_some(Cause::Protected).or(asked)
}

fn operator_keeps(live: &Object) -> Option<Cause> {
    let asks = live.tells_operator("prune", "disabled");
    asks.then_some(Cause::Annotation(Annotation::OperatorPruneDisabled))
}

fn helm_keeps(live: &Object) -> Option<Cause> {
    match live.role() {
        Role::Hook => Some(Cause::Hook),
        Role::CrdFolder => Some(Cause::CrdFolder),
        _ if live.marks().protected => Some(Cause::Protected),
        Role::Kept => Some(Cause::Annotation(Annotation::HelmKeep)),
        Role::Plain | Role::Beside => None,
    }
}

/// Helm's upgrade compares the annotation exactly, unlike its uninstall.
fn is_exactly_kept(object: &Object) -> bool {
    object.annotation("helm.sh/resource-policy") == Some("keep")
}
