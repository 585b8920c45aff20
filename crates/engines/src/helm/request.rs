//! What Helm is asked to render.
//!
//! One request serves the built-in engine and a real helm. Its digest is the key under which a
//! render is reused, so it has to cover all that can change the output or the findings.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use unitsmith_kustomize::ValuesFile;
use unitsmith_model::{Digest, LiveObjects};
use unitsmith_yaml::Node;

use super::files::Package;

/// The arguments of one `helm template`.
#[derive(Clone)]
pub struct HelmRequest {
    /// The chart, which must already hold its dependencies.
    pub chart: Arc<Package>,
    /// `.Release.Name`. Without it, the name comes from `name_template` or is generated.
    pub release_name: Option<String>,
    /// `.Release.Namespace`. Helm does not write it into the objects that it prints.
    pub namespace: Option<String>,
    /// A template that gives the release's name, as kustomize's `nameTemplate` does.
    pub name_template: Option<String>,
    /// A later one wins.
    pub values: Vec<ValuesFile>,
    /// Those among the values that have come from a Secret.
    pub secrets: Vec<String>,
    /// Added to `.Capabilities.APIVersions`, as `group/version` or `group/version/Kind`.
    pub api_versions: Vec<String>,
    /// `.Capabilities.KubeVersion`, which the chart's own `kubeVersion` must allow.
    pub kube_version: Option<String>,
    /// The files in `crds/` are printed too.
    pub include_crds: bool,
    /// Objects that are `test` hooks are left out.
    pub skip_tests: bool,
    /// Every object that is a hook is left out.
    pub skip_hooks: bool,
    /// What `lookup` finds. A real helm is not told.
    pub cluster: Option<Arc<dyn LiveObjects>>,
    /// The release is running already. A real helm is not told.
    pub is_upgrade: bool,
    /// The chart is not told of the alpha and beta APIs that only Helm's client still lists. A real
    /// helm tells it all the same.
    pub hides_retired_apis: bool,
}

impl HelmRequest {
    /// With CRDs and without tests, as an installation has them.
    pub fn new(chart: Arc<Package>) -> Self {
        Self {
            chart,
            release_name: None,
            namespace: None,
            name_template: None,
            values: Vec::new(),
            secrets: Vec::new(),
            api_versions: Vec::new(),
            kube_version: None,
            include_crds: true,
            skip_tests: true,
            skip_hooks: false,
            cluster: None,
            is_upgrade: false,
            hides_retired_apis: false,
        }
    }

    /// Of the chart and the text of its values.
    pub(super) fn inputs(&self) -> Digest {
        let chart = self.chart.digest().hex();
        let values = self.values.iter().map(|values| &values.text[..]);
        Digest::of_parts([chart.as_bytes()].into_iter().chain(values))
    }

    /// Of all but the cluster. Findings point at the values, so their places count too.
    pub fn digest(&self) -> Digest {
        // Every field is named, so that a new one cannot be left out unseen.
        let Self {
            chart,
            release_name,
            namespace,
            name_template,
            values,
            secrets,
            api_versions,
            kube_version,
            include_crds,
            skip_tests,
            skip_hooks,
            cluster: _,
            is_upgrade,
            hides_retired_apis,
        } = self;
        let mut places = DefaultHasher::new();
        chart.home().hash(&mut places);
        for file in values {
            file.origin.hash(&mut places);
            file.written.iter().for_each(|tree| hash_places(tree, &mut places));
        }
        let names = (release_name, namespace, name_template, secrets, api_versions, kube_version);
        let switches = [include_crds, skip_tests, skip_hooks, is_upgrade, hides_retired_apis];
        Digest::of(format!("{} {names:?} {switches:?} {}", self.inputs(), places.finish()))
    }
}

fn hash_places(node: &Node, hasher: &mut DefaultHasher) {
    node.pos().hash(hasher);
    let pairs = node.pairs().iter().flat_map(|(key, value)| [key, value]);
    pairs.chain(node.items()).for_each(|inner| hash_places(inner, hasher));
}
