//! A unit that the walk has come to, and what rendering it gave.
//!
//! A unit without objects may have failed, be suspended or skipped, or have been put off by a diff.
//! Its objects are then unknown rather than none, and a review must not take them for deleted.

use std::sync::Arc;

use unitsmith_model::{Finding, Object, Version};

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::Diagnostics;
use super::{helm, kustomization};

pub(super) struct WalkedUnit {
    pub(super) reconciler: Reconciler,
    pub(super) unit: String,
    /// `None` if it failed, or was left out. Its findings say which.
    pub(super) rendered: Option<Rendered>,
    /// What it would apply, were it not suspended.
    pub(super) held_back: Option<Arc<Built>>,
    /// It was put off, since a diff may not need it.
    pub(super) is_deferred: bool,
    pub(super) notes: Diagnostics,
}

impl WalkedUnit {
    pub(super) fn objects(&self) -> &[Object] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.built.objects)
    }

    /// The version that its chart should have, if a folder with another stands for that.
    pub(super) fn missed_version(&self) -> Option<&str> {
        let Inputs::Helm(inputs) = &self.rendered.as_ref()?.inputs else { return None };
        inputs.chart.stands_for.as_deref()
    }

    /// The error that kept it from being rendered.
    pub(super) fn failure(&self) -> Option<&Finding> {
        self.notes.findings.last().filter(|last| self.rendered.is_none() && last.blocks(false))
    }

    /// Its objects, or some of them, are not known, and may define other units and sources.
    pub(super) fn hides_objects(&self) -> bool {
        let is_partial = self.reconciler.is_operated() && !self.notes.missing_values.is_empty();
        !self.reconciler.is_helm() && self.rendered.is_none() || is_partial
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
            Inputs::Operator => None,
        }
    }
}

/// What it was rendered from.
pub(super) enum Inputs {
    Kustomization(kustomization::Inputs),
    Helm(Box<helm::Inputs>),
    Operator,
}
