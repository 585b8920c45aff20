//! `.Capabilities`: what a chart can ask about the cluster and about Helm.

use crate::error::{Error, ErrorKind, Result};
use crate::value::{Field, ListKind, Value};

pub(crate) const HELM_VERSION: &str = "v4.2.0";

/// The Kubernetes release whose client that Helm is built with.
const KUBERNETES: &str = "v1.36";

/// The groups and versions that the client knows, in its order.
const BUILT_IN: [(&str, &str); 22] = [
    ("", "v1"),
    ("admissionregistration.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("internal.apiserver.k8s.io/", "v1alpha1"),
    ("apps/", "v1 v1beta1 v1beta2"),
    ("authentication.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("authorization.k8s.io/", "v1 v1beta1"),
    ("autoscaling/", "v1 v2"),
    ("batch/", "v1 v1beta1"),
    ("certificates.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("coordination.k8s.io/", "v1alpha2 v1beta1 v1"),
    ("discovery.k8s.io/", "v1 v1beta1"),
    ("events.k8s.io/", "v1 v1beta1"),
    ("extensions/", "v1beta1"),
    ("flowcontrol.apiserver.k8s.io/", "v1 v1beta1 v1beta2 v1beta3"),
    ("networking.k8s.io/", "v1 v1beta1"),
    ("node.k8s.io/", "v1 v1alpha1 v1beta1"),
    ("policy/", "v1 v1beta1"),
    ("rbac.authorization.k8s.io/", "v1 v1beta1 v1alpha1"),
    ("resource.k8s.io/", "v1 v1beta2 v1beta1 v1alpha3"),
    ("scheduling.k8s.io/", "v1alpha2 v1beta1 v1"),
    ("storage.k8s.io/", "v1beta1 v1 v1alpha1"),
    ("storagemigration.k8s.io/", "v1beta1"),
];

/// The cluster that a chart is rendered for. The default is what `helm template` assumes.
#[derive(Debug, Clone)]
pub struct Capabilities {
    /// Such as `1.31.0` or `v1.29.8+rke2r1`.
    pub kube_version: String,
    /// Such as `apps/v1`. `--api-versions` adds to the default list. A live cluster's has the kinds
    /// too, such as `apps/v1/Deployment`.
    pub api_versions: Vec<String>,
}

impl Default for Capabilities {
    fn default() -> Self {
        let groups = BUILT_IN.into_iter().chain([("apiextensions.k8s.io/", "v1beta1 v1")]);
        let all = groups.flat_map(|(group, versions)| {
            versions.split(' ').map(move |own| [group, own].concat())
        });
        Self { kube_version: format!("{KUBERNETES}.0"), api_versions: all.collect() }
    }
}

fn record(name: &'static str, fields: Vec<(&'static str, &'static str, Value)>) -> Value {
    let field = |(name, json_name, value)| Field { name, json_name, value };
    Value::record(name, move || fields.into_iter().map(field).collect())
}

impl Capabilities {
    fn numbers(&self) -> Result<Vec<u64>> {
        let text = self.kube_version.trim_start();
        let text = text.strip_prefix('v').unwrap_or(text);
        let text =
            &text[..text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len())];
        let numbers: Vec<_> = text.split('.').map_while(|number| number.parse().ok()).collect();
        if numbers.len() < 2 || (text.starts_with('0') && !text.starts_with("0.")) {
            let message =
                format!("`{}` is no Kubernetes version, such as 1.31.0", self.kube_version);
            return Err(Error::new(ErrorKind::Input, message));
        }
        Ok(numbers)
    }

    /// The version without a vendor's suffix, which is what `kubeVersion` is held against.
    pub(super) fn plain_version(&self) -> Result<String> {
        Ok(format!("v{}", self.numbers()?.iter().map(u64::to_string).collect::<Vec<_>>().join(".")))
    }

    pub(super) fn value(&self) -> Result<Value> {
        let numbers = self.numbers()?;
        let full =
            format!("v{}", self.kube_version.strip_prefix('v').unwrap_or(&self.kube_version));
        let kubernetes = vec![
            ("Version", "Version", full.into()),
            ("normalizedVersion", "", self.plain_version()?.into()),
            ("Major", "Major", numbers[0].to_string().into()),
            ("Minor", "Minor", numbers[1].to_string().into()),
        ];
        // The commit and the compiler belong to a build of helm, and this is none.
        let helm = vec![
            ("Version", "version", HELM_VERSION.into()),
            ("GitCommit", "", "".into()),
            ("GitTreeState", "git_tree_state", "clean".into()),
            ("GoVersion", "go_version", "go1.26".into()),
            ("KubeClientVersion", "kube_client_version", KUBERNETES.into()),
        ];
        let apis = self.api_versions.iter().map(|own| own.as_str().into());
        let all = vec![
            ("KubeVersion", "KubeVersion", record("common.KubeVersion", kubernetes)),
            ("APIVersions", "APIVersions", Value::list_of(ListKind::ApiVersions, apis)),
            ("HelmVersion", "HelmVersion", record("version.BuildInfo", helm)),
        ];
        Ok(record("*common.Capabilities", all))
    }
}
