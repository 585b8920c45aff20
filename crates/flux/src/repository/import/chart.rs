//! A HelmRelease as a unit.
//!
//! The unit has the chart at the version that it resolves to now, with the merged values and the
//! post-renderers' patches. What the move changes, such as the namespace of the source's Secrets,
//! is listed as a caveat.

use std::path::Path;

use unitsmith_model::Object;
use unitsmith_yaml::Node;

use super::draft::{Files, common_metadata, literal};
use crate::apply::add_patches_and_images;
use crate::repository::found::WalkedUnit;
use crate::repository::helm::Inputs;
use crate::spec::is_set;

const CARRIED: [&str; 11] = [
    "interval",
    "timeout",
    "install",
    "upgrade",
    "rollback",
    "uninstall",
    "test",
    "driftDetection",
    "maxHistory",
    "serviceAccountName",
    "storageNamespace",
];

const ACCESS: [&str; 6] =
    ["secretRef", "certSecretRef", "proxySecretRef", "passCredentials", "insecure", "provider"];

/// Fills in `unit`, adds the files that it needs, and returns the objects that it must build.
pub(super) fn draft(
    each: &WalkedUnit,
    inputs: &Inputs,
    home: &Path,
    unit: &mut Node,
    files: &mut Files,
) -> Vec<Object> {
    let (spec, mut chart) = (&each.reconciler.spec, Node::empty_map());
    if let Some((repository, name)) = &inputs.chart.published {
        let url = repository.to_string();
        match url.starts_with("oci://") {
            true => unit.set_at(&["track", "oci"], format!("{}/{name}", url.trim_end_matches('/'))),
            false => unit.set_at(&["track", "helm"], url.as_str()),
        }
        chart.set("repo", url);
        chart.set("name", name.as_str());
        // Helm goes on managing the release, and finds it where it was stored.
        chart.set("delivery", "helmRelease");
        for (key, value) in access(inputs) {
            chart.set_at(&["helmSource", key], literal(value));
        }
        let release = chart.entry("helmRelease");
        release.set("storageNamespace", each.reconciler.name.namespace.as_str());
        let carried = spec.entries().filter(|(key, _)| CARRIED.contains(key));
        carried.for_each(|(key, value)| release.set(key, literal(value)));
    } else {
        chart.set("path", "chart");
        let copies = inputs.chart.files().iter();
        files.extend(copies.map(|(path, bytes)| (home.join("chart").join(path), bytes.clone())));
    }
    chart.set("releaseName", inputs.settings.name.as_str());
    chart.set("namespace", inputs.settings.namespace.as_str());
    if !inputs.api_versions.is_empty() {
        chart.set(
            "apiVersions",
            Node::seq(inputs.api_versions.iter().map(|api| api.as_str().into())),
        );
    }
    if !inputs.values.node.pairs().is_empty() {
        // In a file, `{{ … }}` is Helm's to read.
        let text = unitsmith_yaml::emit(&inputs.values.node).unwrap_or_default();
        files.insert(home.join("values.yaml"), text.into());
        chart.set("valuesFiles", Node::seq(["values.yaml".into()]));
    }
    unit.set("chart", chart);

    let mut kustomize = Node::empty_map();
    let renderers =
        spec.items_at(&["postRenderers"]).iter().filter_map(|renderer| renderer.get("kustomize"));
    renderers.for_each(|renderer| add_patches_and_images(&mut kustomize, &literal(renderer)));
    common_metadata(spec, &mut kustomize);
    if !kustomize.pairs().is_empty() {
        unit.set("kustomize", kustomize);
    }
    each.objects().to_vec()
}

/// The fields with which source-controller reaches the chart.
fn access(inputs: &Inputs) -> impl Iterator<Item = (&str, &Node)> {
    let spec = inputs.chart.source.iter().filter_map(|source| source.node().get("spec"));
    spec.flat_map(Node::entries).filter(|(key, _)| ACCESS.contains(key))
}

/// `home` is the namespace that its HelmRelease and its source move to.
pub(super) fn caveats(each: &WalkedUnit, inputs: &Inputs, home: &str) -> Vec<String> {
    let mut all = Vec::new();
    if inputs.chart.published.is_none() {
        all.push(
            "its chart is copied into the unit, and Flux applies its objects without Helm".into(),
        );
        if is_set(&each.reconciler.spec, &["install", "createNamespace"]) {
            all.push(format!("no longer creates the namespace `{}`", inputs.settings.namespace));
        }
    } else if inputs.chart.source.as_ref().is_some_and(|source| source.id().namespace != home) {
        let secrets = access(inputs).filter_map(|(_, reference)| reference.str_at(&["name"]));
        all.extend(secrets.map(|secret| {
            format!("its source moves to `{home}`, which must then have Secret/{secret}")
        }));
    }
    all
}
