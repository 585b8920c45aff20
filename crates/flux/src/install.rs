//! What helm-controller installs of a chart's objects, given a HelmRelease's spec.
//!
//! `helm template` prints more than an installation has: hooks that the spec switches off, and CRDs
//! that its policy skips. This runs after the post-renderers, for a repository's HelmRelease and
//! for one that a workspace ships.

use unitsmith_model::{Code, CrdPolicy, Finding, Object, ReleaseSettings, Result, Role};
use unitsmith_yaml::Node;

use crate::apply::add_common_metadata;
use crate::protection::Pruner;

/// Drops what helm-controller never applies, and adds the common metadata. The objects have their
/// roles, and have been through the post-renderers.
pub(crate) fn select(
    spec: &Node,
    settings: &ReleaseSettings,
    objects: &mut Vec<Object>,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    // Whoever skips the CRDs at the install has them from elsewhere.
    let applies_crds = settings.install.crds != CrdPolicy::Skip
        || settings.upgrade.crds == CrdPolicy::CreateReplace;
    objects.retain(|object| match object.role() {
        Role::Hook => settings.install.runs_hooks || settings.upgrade.runs_hooks,
        Role::CrdFolder if applies_crds && !object.is_crd() => {
            let message =
                format!("{} is left out: Flux takes only CRDs from a chart's `crds/`", object.id());
            findings
                .push(Finding::note(Code::IgnoredFile, message).on(object.id()).at(object.pos()));
            false
        }
        Role::CrdFolder => applies_crds,
        _ => true,
    });
    add_common_metadata(spec, objects.iter_mut().filter(is_post_rendered))
}

/// Marks the objects that stay only by the overlay's protection.
pub(crate) fn mark_protected(spec: &Node, objects: &mut [Object]) {
    for renderer in spec.items_at(&["postRenderers"]) {
        let patches = renderer.items_at(&["kustomize", "patches"]);
        Pruner::Helm.mark(patches, objects.iter_mut().filter(is_post_rendered));
    }
}

fn is_post_rendered(object: &&mut Object) -> bool {
    !matches!(object.role(), Role::CrdFolder | Role::Beside)
}
