//! Where a unit's objects go, and who applies them there.
//!
//! These are Flux's settings with its defaults filled in, and only those that bear on what
//! happens to an object. The `flux` crate reads them from a Kustomization or a HelmRelease, and
//! the `delivery` crate says what they lead to.

use std::collections::BTreeSet;
use std::fmt;

use crate::ObjectId;

/// A cluster, as far as a release can tell one from another.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ClusterId {
    /// The cluster that Flux runs in.
    #[default]
    Home,
    /// The cluster that a `kubeConfig` leads to.
    Remote {
        /// The Secret or the ConfigMap that says how to reach it.
        access: ObjectId,
        /// The key in that Secret, unless it is one that Flux looks under by itself.
        key: Option<String>,
    },
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Home => f.write_str("Flux's own cluster"),
            Self::Remote { access, key: None } => write!(f, "the cluster of {access}"),
            Self::Remote { access, key: Some(key) } => {
                write!(f, "the cluster of `{key}` in {access}")
            }
        }
    }
}

/// Who applies a unit's objects.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Applier {
    /// Nobody that the release knows of, as for a folder of manifests.
    #[default]
    None,
    /// kustomize-controller.
    Kustomization(Box<KustomizationSettings>),
    /// helm-controller.
    HelmRelease(Box<ReleaseSettings>),
    /// The Flux Operator, for a ResourceSet or a FluxInstance.
    Operator(Box<OperatorSettings>),
}

impl Applier {
    /// The Kustomization that applies the objects, or that carries the HelmRelease which does.
    pub fn kustomization(&self) -> Option<&KustomizationSettings> {
        match self {
            Self::None | Self::Operator(_) => None,
            Self::Kustomization(settings) => Some(settings),
            Self::HelmRelease(release) => Some(&release.carrier.as_ref()?.settings),
        }
    }

    /// The Helm release that installs the objects.
    pub fn helm_release(&self) -> Option<&ReleaseSettings> {
        if let Self::HelmRelease(settings) = self { Some(settings) } else { None }
    }

    /// Flux does not reconcile the objects for now.
    pub fn is_suspended(&self) -> bool {
        self.kustomization().is_some_and(|settings| settings.suspended)
            || self.helm_release().is_some_and(|settings| settings.suspended)
            || matches!(self, Self::Operator(settings) if settings.suspended)
    }
}

/// How the Flux Operator applies the objects of a ResourceSet or of a FluxInstance. It always
/// prunes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OperatorSettings {
    /// The ResourceSet or the FluxInstance itself.
    pub id: ObjectId,
    /// It deletes and recreates an object whose update the API server refuses.
    pub force: bool,
    /// Its reconciliation is disabled.
    pub suspended: bool,
    /// The account, in its own namespace, that it applies as.
    pub service_account: Option<String>,
}

/// How a Flux Kustomization applies its objects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KustomizationSettings {
    /// The Kustomization itself. Its namespace and name are in the labels of all that it owns.
    pub id: ObjectId,
    /// The source that it reads.
    pub source: ObjectId,
    /// It deletes the objects that leave it.
    pub prune: bool,
    /// It deletes and recreates an object whose update the API server refuses.
    pub force: bool,
    /// What becomes of its objects when the Kustomization itself is deleted.
    pub deletion_policy: DeletionPolicy,
    /// It has `suspend: true`, so Flux neither applies nor prunes.
    pub suspended: bool,
    /// What must be healthy before it is ready, from `wait` and `healthChecks`.
    pub wait: Wait,
    /// Its `dependsOn`, less the entries with a `readyExpr`, for which Flux compares no revisions.
    pub waits_for: Vec<ObjectId>,
    /// The account, in its own namespace, that it applies as.
    pub service_account: Option<String>,
    /// It has `decryption`.
    pub decrypts: bool,
    /// The variables that it is known to have, or `None` if it does not substitute at all.
    pub variables: Option<BTreeSet<String>>,
}

/// What becomes of a Kustomization's objects when it is deleted itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeletionPolicy {
    /// They are deleted if it prunes.
    MirrorPrune,
    /// They are deleted. Flux's `WaitForTermination` does that too.
    Delete,
    /// They stay.
    Orphan,
}

/// Whose health a Kustomization waits for before it is ready.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wait {
    /// All that it applies.
    Everything,
    /// The objects in its `healthChecks`, of which there may be none.
    Only(Vec<ObjectId>),
}

/// How a HelmRelease installs its chart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReleaseSettings {
    /// The HelmRelease itself.
    pub id: ObjectId,
    /// The name of the Helm release.
    pub name: String,
    /// The namespace that it is installed in.
    pub namespace: String,
    /// The namespace in which Helm keeps its record.
    pub storage_namespace: String,
    /// The name in the chart's `Chart.yaml`, if the chart was read.
    pub chart: Option<String>,
    /// A chart with another name is an upgrade, and not a new release.
    pub renames_chart_in_place: bool,
    /// The settings under `spec.install`, for a release that the cluster lacks.
    pub install: HelmAction,
    /// The settings under `spec.upgrade`, for a release that the cluster has.
    pub upgrade: HelmAction,
    /// An upgrade is sure to apply on the server. Otherwise the release's history decides.
    pub server_side: bool,
    /// It has `suspend: true`, so Flux neither installs, upgrades nor uninstalls.
    pub suspended: bool,
    /// The account, in its own namespace, that it applies as.
    pub service_account: Option<String>,
    /// In a workspace, the unit's own Kustomization, which applies this HelmRelease.
    pub carrier: Option<Carrier>,
}

/// What an install or an upgrade does besides applying the templates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HelmAction {
    /// What happens to the chart's `crds/` folder.
    pub crds: CrdPolicy,
    /// Helm runs the chart's hooks: `disableHooks` is not set.
    pub runs_hooks: bool,
}

/// What helm-controller does with a chart's `crds/` folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CrdPolicy {
    /// It neither creates nor updates them.
    Skip,
    /// It creates the CRDs that are missing, and promises nothing for the others.
    Create,
    /// It creates the CRDs that are missing, and replaces the others.
    CreateReplace,
}

/// The Kustomization that applies a unit's HelmRelease, its source, and the objects beside them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Carrier {
    /// How it applies them.
    pub settings: KustomizationSettings,
    /// Where it applies them. A HelmRelease with a `kubeConfig` installs its chart elsewhere.
    pub cluster: ClusterId,
}
