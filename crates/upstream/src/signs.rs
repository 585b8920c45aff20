//! What one object gives away of the component that it belongs to.
//!
//! These are the single observations: an image's name, a provider's label, a CRD's contract labels,
//! Rancher's setting. Recognising a release's components and choosing the files to fetch both build
//! on them.

use std::sync::Arc;

use serde::Deserialize;
use unitsmith_model::kube::text;
use unitsmith_model::{Image, Object, Version};
use unitsmith_yaml::Node;

use crate::component::Component;

const CONTRACT_LABEL: &str = "cluster.x-k8s.io/";

/// A commit's id may be all digits, and is no release.
pub(crate) fn release_version(text: &str) -> Option<Version> {
    text.parse().ok().filter(|version: &Version| version.is_ordered() && text.contains('.'))
}

/// The components whose controller the object runs, each with the version in its image's tag.
pub(crate) fn controllers(object: &Object) -> Vec<(&'static Arc<Component>, Option<Version>)> {
    if !object.is("apps", "Deployment") {
        return Vec::new();
    }
    let known = |reference| {
        let Image { name, tag, .. } = Image::parse(reference);
        let ends = |end: &String| {
            name.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let component = Component::table().iter().find(|entry| entry.images.iter().any(ends))?;
        Some((component, tag.and_then(release_version)))
    };
    let containers = object.node().items_at(&["spec", "template", "spec", "containers"]);
    let images = || containers.iter().filter_map(|container| container.str_at(&["image"]));
    // A vendor's build has another name, and upstream's label.
    let labelled = || {
        let name = object.label("cluster.x-k8s.io/provider")?;
        let is_own = |provider: &String| provider.trim_start_matches("core-") == name;
        let component =
            Component::table().iter().find(|entry| entry.providers.iter().any(is_own))?;
        let tag = Image::parse(images().next()?).tag.filter(|tag| tag.starts_with('v'));
        Some((component, tag.and_then(release_version)))
    };
    let found: Vec<_> = images().filter_map(known).collect();
    if found.is_empty() { labelled().into_iter().collect() } else { found }
}

/// A provider's CRD, with the contracts in its labels. The core looks up none of its own so.
pub(crate) fn contract_labels(object: &Object) -> Option<(String, Vec<String>)> {
    let is_cores = || {
        let group = text(object.node(), "spec.group").trim_end_matches("cluster.x-k8s.io");
        matches!(group, "" | "addons." | "runtime." | "ipam.")
    };
    let labels =
        object.node().at(&["metadata", "labels"]).filter(|_| object.is_crd() && !is_cores())?;
    let is_contract = |name: &&str| {
        name.strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
    };
    let names = labels.entries().filter_map(|(key, _)| key.strip_prefix(CONTRACT_LABEL));
    let names: Vec<_> = names.filter(is_contract).map(String::from).collect();
    (!names.is_empty()).then(|| (object.id().name.clone(), names))
}

/// Where a variable of Rancher's Deployment points `rke-metadata-config`. It outranks the Setting.
pub(crate) fn metadata_variable(rancher: &Object) -> Option<String> {
    let containers = rancher.node().items_at(&["spec", "template", "spec", "containers"]);
    let mut variables = containers.iter().flat_map(|container| container.items_at(&["env"]));
    metadata_url(variables.find(|variable| text(variable, "name") == "CATTLE_RKE_METADATA_CONFIG")?)
}

/// `holder` has the setting as JSON in its `value`.
pub(crate) fn metadata_url(holder: &Node) -> Option<String> {
    #[derive(Deserialize)]
    struct Setting {
        url: String,
    }
    serde_json::from_str::<Setting>(text(holder, "value")).ok().map(|setting| setting.url)
}
