//! What becomes of an object, and the setting that decides it.
//!
//! These types are the vocabulary of the crate, and hold no logic. A [`Cause`] displays as the
//! clause that reports print, so each explanation is worded once.

use std::fmt;

/// What an upgrade does to one object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// The cluster lacks it, and the applier creates it.
    Create,
    /// It stays as it is.
    Unchanged,
    /// It is changed in place.
    Update,
    /// The API server refuses its update, and that stops its unit.
    Refuse,
    /// It is deleted, or may be, and is created anew.
    Recreate(Cause),
    /// The release has it, and the applier leaves the cluster as it is.
    Skip(Cause),
    /// It is deleted by the applier that had it.
    Prune(Cause),
    /// It leaves the release, and stays in the cluster.
    Keep(Cause),
    /// It is deleted with its whole Helm release.
    Uninstall(Cause),
}

impl Fate {
    /// The running object is deleted, for good or for a while.
    pub fn deletes(self) -> bool {
        matches!(self, Self::Recreate(_) | Self::Prune(_) | Self::Uninstall(_))
    }

    /// The setting or behaviour behind it. A creation, an update and a refusal have none.
    pub fn cause(self) -> Option<Cause> {
        match self {
            Self::Create | Self::Unchanged | Self::Update | Self::Refuse => None,
            Self::Recreate(cause)
            | Self::Skip(cause)
            | Self::Prune(cause)
            | Self::Keep(cause)
            | Self::Uninstall(cause) => Some(cause),
        }
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Unchanged => "unchanged",
            Self::Update => "update",
            Self::Refuse => "refuse",
            Self::Recreate(_) => "recreate",
            Self::Skip(_) => "skip",
            Self::Prune(_) => "prune",
            Self::Keep(_) => "keep",
            Self::Uninstall(_) => "uninstall",
        }
    }
}

/// The setting or the behaviour that decides a fate. It displays as a clause for a reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// It leaves a Kustomization that prunes.
    LeftKustomization,
    /// It leaves in the change that sets `prune: false`, and its Kustomization may act on that
    /// change before it has the setting.
    PruneOffTooLate,
    /// The API server deletes it with its namespace.
    NamespaceDeleted,
    /// The API server deletes it with its CRD.
    CrdDeleted,
    /// It becomes a hook that Helm deletes once it has run.
    HookSucceeds,
    /// Its ResourceSet or FluxInstance no longer makes it.
    LeftOperator,
    /// Its FluxInstance is deleted, and the operator takes Flux away before that can prune.
    FluxUninstalled,
    /// The chart no longer renders it.
    LeftChart,
    /// It becomes a hook or moves to `crds/`, so Helm finds it gone from the templates.
    LeftTemplates,
    /// Its Kustomization or HelmRelease is deleted.
    OwnerDeleted,
    /// Its Kustomization or HelmRelease moves to another owner, and may be deleted on the way.
    OwnerMoves,
    /// This field of the HelmRelease changes, so helm-controller uninstalls the release first.
    Reinstall(ReleaseField),
    /// The API server refuses the update, and the Kustomization or the object has `force`.
    Force,
    /// It moves to another owner, and the old one may prune it before the new one has it.
    Race,
    /// It moves to an owner that leaves the old one's labels on it, so the old one prunes it.
    OldLabelsStay,
    /// It moves out of a Helm release, which deletes it whoever has applied it since.
    LeftRelease,
    /// Helm deletes a hook before it runs it again.
    HookRuns,
    /// Helm does not track a hook.
    Hook,
    /// It is a hook that this action of Helm does not run.
    HookIdle,
    /// Helm never deletes what is in `crds/`.
    CrdFolder,
    /// The HelmRelease's `crds` policy does not apply it.
    CrdPolicy,
    /// Its Kustomization has `prune: false`.
    PruneOff,
    /// Its Kustomization is deleted, and has `deletionPolicy: Orphan`.
    Orphan,
    /// Its Kustomization or HelmRelease is deleted while it is suspended.
    Suspended,
    /// Its Kustomization or HelmRelease leaves the release, and is not pruned itself.
    OwnerStays,
    /// Its applier's `kubeConfig` now leads to another cluster.
    OtherCluster,
    /// The overlay's `protect`.
    Protected,
    /// It has this annotation or label.
    Annotation(Annotation),
    /// Its Kustomization's `ignore` covers every field that changes.
    IgnoredFields,
}

/// What an object can tell its applier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Annotation {
    /// `kustomize.toolkit.fluxcd.io/prune: disabled`: a Kustomization never deletes it.
    PruneDisabled,
    /// `kustomize.toolkit.fluxcd.io/reconcile: disabled`: it is neither applied nor pruned.
    ReconcileDisabled,
    /// `kustomize.toolkit.fluxcd.io/ssa: Ignore`: it is neither applied nor pruned.
    Ignore,
    /// `kustomize.toolkit.fluxcd.io/ssa: IfNotPresent`: it is created, and never updated.
    IfNotPresent,
    /// `helm.sh/resource-policy: keep`: Helm leaves it when it leaves the release.
    HelmKeep,
    /// `fluxcd.controlplane.io/prune: disabled`: the Flux Operator never deletes it.
    OperatorPruneDisabled,
}

impl fmt::Display for Annotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PruneDisabled => "kustomize.toolkit.fluxcd.io/prune: disabled",
            Self::ReconcileDisabled => "kustomize.toolkit.fluxcd.io/reconcile: disabled",
            Self::Ignore => "kustomize.toolkit.fluxcd.io/ssa: Ignore",
            Self::IfNotPresent => "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent",
            Self::HelmKeep => "helm.sh/resource-policy: keep",
            Self::OperatorPruneDisabled => "fluxcd.controlplane.io/prune: disabled",
        })
    }
}

/// What makes a Helm release the one that it is, to helm-controller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReleaseField {
    /// The namespace that the release is installed in.
    TargetNamespace,
    /// The namespace in which Helm keeps the release's record.
    StorageNamespace,
    /// The name of the Helm release, stated or derived.
    ReleaseName,
    /// The name in `Chart.yaml`, unless `upgrade.chartNameChangeStrategy` is `InPlaceUpdate`.
    ChartName,
}

impl fmt::Display for ReleaseField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TargetNamespace => "`spec.targetNamespace`",
            Self::StorageNamespace => "`spec.storageNamespace`",
            Self::ReleaseName => "`spec.releaseName`",
            Self::ChartName => "the chart's name",
        })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reinstall(field) => {
                return write!(f, "{field} changes, so Helm reinstalls the release");
            }
            Self::Annotation(annotation) => return write!(f, "it has `{annotation}`"),
            Self::LeftKustomization => "it leaves a Kustomization that prunes",
            Self::PruneOffTooLate => {
                "`prune: false` is new, and Flux may act on this change before it has that"
            }
            Self::NamespaceDeleted => "its namespace is deleted",
            Self::CrdDeleted => "its CRD is deleted",
            Self::HookSucceeds => "it becomes a hook that Helm deletes once it has run",
            Self::LeftOperator => "the Flux Operator no longer makes it, and always prunes",
            Self::FluxUninstalled => {
                "the operator uninstalls Flux, and leaves what that has applied"
            }
            Self::LeftChart => "the chart no longer has it",
            Self::LeftTemplates => "it leaves the templates that Helm tracks",
            Self::OwnerDeleted => "the Flux object that applies it is deleted",
            Self::OwnerMoves => {
                "the Flux object that applies it moves, and may be pruned on the way"
            }
            Self::Force => "the API server refuses the update, and `force` is set",
            Self::Race => "it moves, and its old owner may prune it first",
            Self::OldLabelsStay => {
                "it moves, but keeps the labels by which its old owner prunes it"
            }
            Self::LeftRelease => "it moves, and Helm deletes what leaves a release",
            Self::HookRuns => "Helm deletes a hook before it runs it again",
            Self::Hook => "Helm does not track a hook",
            Self::HookIdle => "it is a hook that does not run now",
            Self::CrdFolder => "Helm never deletes what is in `crds/`",
            Self::CrdPolicy => "it is in `crds/`, and the HelmRelease lacks `crds: CreateReplace`",
            Self::PruneOff => "its Kustomization has `prune: false`",
            Self::Orphan => "its Kustomization has `deletionPolicy: Orphan`",
            Self::Suspended => "the Flux object that applies it is suspended",
            Self::OwnerStays => "the Flux object that applies it is not pruned",
            Self::OtherCluster => "`kubeConfig` now leads to another cluster",
            Self::Protected => "the overlay has `protect`",
            Self::IgnoredFields => "its Kustomization's `ignore` covers what changes",
        })
    }
}

/// Why an API server refuses an update.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// The field at this path cannot change.
    Immutable(String),
    /// A rule of its CRD forbids this change of the field, though it allows others.
    Transition {
        /// The dotted path of the field.
        path: String,
        /// The rule's CEL expression.
        rule: String,
    },
    /// A Cluster API provider's webhook freezes `spec.template.spec`.
    MachineTemplate,
    /// A webhook of Cluster API forbids this `change` of the field, such as "is removed".
    Webhook {
        /// The dotted path of the field.
        path: String,
        /// What happens to the field, as words that follow its path in a sentence.
        change: &'static str,
    },
    /// The strategy at this path stops rolling, while the server keeps the `rollingUpdate` that it
    /// filled in.
    StrandedStrategy(&'static str),
    /// A CRD drops this version, in which its objects are stored.
    StoredVersion(String),
}
