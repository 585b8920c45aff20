//! Objects that make a controller install further objects, which the release does not have.
//!
//! A bump of such an object is one line, and all that it does is out of sight. So it is never routine.

use rustc_hash::FxHashMap;
use unitsmith_model::{Object, Release};
use unitsmith_yaml::Node;

use crate::kube::among;
use crate::text::list;

/// Groups and kinds, and whether a Flux repository's render follows them.
const INSTALLERS: [(&str, &str, bool); 8] = [
    ("helm.toolkit.fluxcd.io", "HelmRelease", true),
    ("kustomize.toolkit.fluxcd.io", "Kustomization", true),
    ("source.toolkit.fluxcd.io", "GitRepository OCIRepository HelmChart Bucket", true),
    ("helm.cattle.io", "HelmChart HelmChartConfig", false),
    ("argoproj.io", "Application ApplicationSet", false),
    ("addons.cluster.x-k8s.io", "HelmChartProxy", false),
    (
        "operator.cluster.x-k8s.io",
        "CoreProvider BootstrapProvider ControlPlaneProvider InfrastructureProvider IPAMProvider AddonProvider",
        false,
    ),
    ("turtles-capi.cattle.io", "CAPIProvider", false),
];

/// These say when it is installed, and not what.
const TIMING: [&str; 6] =
    ["interval", "retryInterval", "timeout", "dependsOn", "wait", "healthChecks"];

/// A sentence on those of `release` that are not rendered, and that `before` does not have as they are.
pub(crate) fn not_followed(before: Option<&Release>, release: &Release) -> Option<String> {
    let olds = before.into_iter().flat_map(installers).map(|object| (object.id(), content(object)));
    let olds: FxHashMap<_, _> = olds.collect();
    let changed =
        installers(release).filter(|object| olds.get(object.id()) != Some(&content(object)));
    let names = list(changed.map(Object::id), 3);
    (!names.is_empty()).then(|| format!("not rendered: what is installed by {names}"))
}

fn installers(release: &Release) -> impl Iterator<Item = &Object> {
    let is_installer = |object: &&Object| {
        let id = object.id();
        INSTALLERS.iter().any(|(group, kinds, is_flux)| {
            *group == id.group && among(kinds, &id.kind) && !(*is_flux && release.follows_flux)
        })
    };
    release.objects().map(|(_, object)| object).filter(is_installer)
}

fn content(object: &Object) -> Node {
    let mut spec = object.node().get("spec").cloned().unwrap_or_default();
    TIMING.iter().for_each(|key| drop(spec.remove(key)));
    spec
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn only_a_change_of_what_is_installed_is_a_gap() {
        let side = |spec: &str| {
            release(&object(
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "shop/db",
                &format!("spec: {{{spec}}}"),
            ))
        };
        let old = side("chart: 1, interval: 1h");
        assert!(
            not_followed(Some(&old), &side("chart: 2, interval: 1h"))
                .unwrap()
                .contains("HelmRelease/shop/db")
        );
        assert_eq!(not_followed(Some(&old), &side("chart: 1, interval: 2h")), None);
    }
}
