//! A Kustomization or a HelmRelease that the walk has come to, and what rendering it gave.

use std::sync::Arc;

use unitsmith_model::{Object, Version};

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::Notes;
use super::{helm, kustomization};

pub(super) struct Found {
    pub(super) reconciler: Reconciler,
    pub(super) unit: String,
    /// `None` if it failed, or was left out. Its findings say which.
    pub(super) rendered: Option<Rendered>,
    pub(super) notes: Notes,
}

impl Found {
    pub(super) fn objects(&self) -> &[Object] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.built.objects)
    }
}

pub(super) struct Rendered {
    pub(super) built: Arc<Built>,
    pub(super) inputs: Inputs,
}

impl Rendered {
    pub(super) fn version(&self) -> Option<Version> {
        match &self.inputs {
            Inputs::Kustomization(inputs) => inputs.version.clone(),
            Inputs::Helm(inputs) => inputs.chart.version.clone(),
        }
    }
}

/// What it was rendered from.
pub(super) enum Inputs {
    Kustomization(kustomization::Inputs),
    Helm(Box<helm::Inputs>),
}
