//! What the Flux Operator applies for a ResourceSet and for a FluxInstance.
//!
//! Both are units like any other, and their objects may be further units and sources. Neither reads
//! a file: all that they make follows from their own spec and from their input providers.

mod inputs;
pub(super) mod instance;
mod resource_set;

use unitsmith_model::Result;

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::{Diagnostics, Scope};
use crate::spec::is_instance;

pub(super) fn render(
    scope: &Scope,
    reconciler: &Reconciler,
    notes: &mut Diagnostics,
) -> Result<Built> {
    notes.secrets.clone_from(&reconciler.secrets);
    let objects = match is_instance(&reconciler.object) {
        true => instance::sync_objects(reconciler)?,
        false => resource_set::objects(scope, reconciler, notes)?,
    };
    Ok(Built { objects, ..Built::default() })
}
