//! One component at one version, with what is known of it there.
//!
//! The rules are asked of this type. One that was recognised in a release also has what only a
//! render shows, such as its CRDs' contract labels; one that [`Installed::at`] supposes has only
//! the rules of its component.

use std::sync::Arc;

use unitsmith_model::{ChartMetadata, ClusterId, ObjectId, Offers, Severity, Version};
use unitsmith_yaml::Pos;

use crate::component::{CORE, Component, KUBERNETES, RANCHER, Requirement, VersionSpan, WORKLOAD};

/// A component in a release, or in a state that a plan considers.
#[derive(Debug, Clone)]
pub struct Installed {
    /// Its rules: the table's, under those of its unit.
    pub component: Arc<Component>,
    /// A provider whose version cannot be told has one without numbers.
    pub version: Version,
    /// The unit that has it. The cluster's Kubernetes has the unit `kubernetes`.
    pub unit: String,
    /// The object that stands for it, if its unit does not.
    pub object: Option<ObjectId>,
    /// Where a finding about it points: at its object, or at its unit.
    pub pos: Pos,
    /// None for what is in every cluster, as the overlay's Kubernetes may be.
    pub(crate) cluster: Option<ClusterId>,
    /// The contract in its `metadata.yaml`.
    pub(crate) declared: Option<String>,
    /// Its CRDs that have contract labels, each with those contracts.
    pub(crate) labelled: Vec<(String, Vec<String>)>,
    /// What its chart says that it needs.
    pub(crate) chart_needs: Vec<Requirement>,
    pub(crate) offers: Option<Arc<Offers>>,
}

impl Installed {
    pub(crate) fn new(component: Arc<Component>, version: Version, unit: &str) -> Self {
        Self {
            component,
            version,
            unit: unit.into(),
            object: None,
            pos: Pos::default(),
            cluster: None,
            declared: None,
            labelled: Vec::new(),
            chart_needs: Vec::new(),
            offers: None,
        }
    }

    /// The Kubernetes that the release runs on.
    pub fn kubernetes(version: Version) -> Self {
        let component = Component::known(KUBERNETES).expect("the table has Kubernetes");
        Self::new(component.clone(), version, KUBERNETES)
    }

    /// The chart of `unit`, if it says what it needs. A render has held its `kubeVersion` against
    /// the cluster already, so that counts only `with_kube_version`.
    pub fn chart(unit: &str, chart: &ChartMetadata, with_kube_version: bool) -> Option<Self> {
        let annotation = |key| chart.annotations.get(key);
        let hidden = "Rancher does not offer the chart otherwise";
        let ranges = [
            (KUBERNETES, with_kube_version.then_some(&chart.kube_version), Severity::Error),
            (KUBERNETES, annotation(ChartMetadata::KUBE_VERSION), Severity::Warning),
            (RANCHER, annotation(ChartMetadata::RANCHER_VERSION), Severity::Warning),
        ];
        let need = |(of, range, severity): (&str, Option<&String>, _)| {
            let because =
                if severity == Severity::Error { "that is its `kubeVersion`" } else { hidden };
            Some(Requirement {
                of: of.into(),
                version: range?.parse().ok()?,
                span: VersionSpan::default(),
                severity,
                because: Some(because.into()),
            })
        };
        let chart_needs: Vec<_> = ranges.into_iter().filter_map(need).collect();
        let component = Component::named(&format!("the chart {}", chart.name));
        let own = Self::new(component.into(), chart.version.parse().ok()?, unit);
        (!chart_needs.is_empty()).then_some(Self { chart_needs, ..own })
    }

    /// It stands for a chart's own statements, and not for a component.
    pub fn is_chart(&self) -> bool {
        !self.chart_needs.is_empty()
    }

    /// The same component at `version`, as far as that is known without rendering it.
    pub fn at(&self, version: &Version) -> Self {
        let Self { object, pos, cluster, .. } = self.clone();
        let bare = Self::new(self.component.clone(), version.clone(), &self.unit);
        Self { object, pos, cluster, ..bare }
    }

    /// What stays the same when its version changes.
    pub fn identity(&self) -> (&str, &str, Option<&ObjectId>) {
        (&self.unit, &self.component.name, self.object.as_ref())
    }

    /// A rule relates it to another component, apart from the cluster's own Kubernetes.
    pub fn involves_others(&self) -> bool {
        let Component { name, contracts, same_minor_as, .. } = &*self.component;
        let needs = self.component.needs_at(&self.version);
        matches!(name.as_str(), CORE | RANCHER | WORKLOAD)
            || !(self.labelled.is_empty() && contracts.is_empty() && same_minor_as.is_none())
            || needs.iter().chain(&self.chart_needs).any(|need| need.of != KUBERNETES)
    }

    /// The two are in one cluster.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.cluster.as_ref().zip(other.cluster.as_ref()).is_none_or(|(ours, other)| ours == other)
    }

    /// How messages name it, without its version.
    pub(crate) fn name(&self) -> String {
        match (self.component.name.as_str(), &self.object) {
            (KUBERNETES, _) => "Kubernetes".into(),
            (WORKLOAD, Some(object)) => object.to_string(),
            (name, _) if self.is_chart() => name.into(),
            (name, _) if self.unit.contains(name) => format!("`{}`", self.unit),
            (name, _) => format!("`{name}`"),
        }
    }

    /// How messages name it.
    pub(crate) fn label(&self) -> String {
        match self.version.is_ordered() {
            true => format!("{} {}", self.name(), self.version),
            false => self.name(),
        }
    }
}
