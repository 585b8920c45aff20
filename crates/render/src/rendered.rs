//! What the render of one unit gives. Overlays share it, and the cache keeps it.
//!
//! It therefore holds only what follows from the job. The unit's version, its dependencies and its
//! Flux Kustomization are added when a release is assembled.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unitsmith_model::{ChartFacts, Digest, Error, Finding, Object, Unit};
use unitsmith_source::LockEntry;
use unitsmith_upstream::Wanted;

/// The objects and the findings of one job.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rendered {
    #[serde(skip)]
    pub(crate) objects: Vec<Object>,
    /// What is shipped, if that is not `objects`.
    #[serde(skip)]
    pub(crate) delivered: Vec<Object>,
    /// The source and the HelmRelease as they reach the cluster, if Flux installs the chart.
    #[serde(skip)]
    pub(crate) installers: Vec<Object>,
    /// The name of that chart.
    pub(crate) chart: Option<String>,
    /// What the built-in engine knows of its chart. Of several, the first has its say.
    pub(crate) facts: Option<Arc<ChartFacts>>,
    pub(crate) extra_images: Vec<String>,
    pub(crate) image_origins: BTreeMap<String, String>,
    /// The remote sources that it read.
    pub(crate) entries: Vec<LockEntry>,
    pub(crate) findings: Vec<Finding>,
    /// Its objects are unknown, and the findings say why.
    pub(crate) failed: bool,
    pub(crate) ran_helm: bool,
    /// What its Secrets hold and what its charts made of that, so that a snapshot need not load the objects to know.
    pub(crate) secrets: Vec<String>,
    /// A digest of `objects` and `delivered`. `None` if it has failed.
    pub(crate) content: Option<Digest>,
    /// The files of its upstream that the version rules read.
    pub(crate) wanted: Wanted,
}

/// The objects of a render, which the cache keeps apart from the rest.
pub(crate) type ObjectLists = [Vec<Object>; 3];

impl Rendered {
    pub(crate) fn lists(&self) -> ObjectLists {
        [&self.objects, &self.delivered, &self.installers].map(Vec::clone)
    }

    pub(crate) fn set_lists(&mut self, lists: ObjectLists) {
        [self.objects, self.delivered, self.installers] = lists;
    }

    /// Copies its objects and facts into `unit`, but not its findings.
    pub(crate) fn fill(&self, unit: &mut Unit) {
        (unit.objects, unit.delivered) = (self.objects.clone(), self.delivered.clone());
        (unit.extra_images, unit.image_origins) =
            (self.extra_images.clone(), self.image_origins.clone());
        (unit.failed, unit.chart) = (self.failed, self.facts.clone());
        unit.secrets = self.secrets.iter().cloned().collect();
        unit.sources = self.entries.iter().map(|entry| entry.source.clone()).collect();
    }
}

impl From<Error> for Rendered {
    fn from(error: Error) -> Self {
        Self { findings: vec![error.into_finding()], failed: true, ..Self::default() }
    }
}
