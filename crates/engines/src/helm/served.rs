//! What a real cluster tells a chart, and `helm template` does not.
//!
//! Without a cluster, Helm lists only the API versions of its own client, and no kinds. A chart that
//! asks for `policy/v1/PodDisruptionBudget` then falls back to an API that is long gone.

use unitsmith_model::Version;

/// From this release on, a cluster serves none of the alpha and beta APIs that charts ask for.
const ONLY_STABLE_FROM: &str = "v1.26.0-0";

/// Stable since Kubernetes 1.23 at the latest, and served by every cluster.
const SERVED: [(&str, &str); 13] = [
    ("v1", "ConfigMap Endpoints Namespace PersistentVolumeClaim Pod Secret Service ServiceAccount"),
    (
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", "APIService"),
    ("apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("batch/v1", "CronJob Job"),
    ("discovery.k8s.io/v1", "EndpointSlice"),
    ("networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"),
    ("policy/v1", "PodDisruptionBudget"),
    ("rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("storage.k8s.io/v1", "CSIDriver StorageClass"),
];

/// Takes those out of Helm's own list that a cluster of version `kubernetes` no longer serves.
pub(super) fn drop_retired(api_versions: &mut Vec<String>, kubernetes: &str) {
    let [own, least] = [kubernetes, ONLY_STABLE_FROM].map(|text| text.parse::<Version>().ok());
    if own >= least {
        api_versions.retain(|api| !api.contains("alpha") && !api.contains("beta"));
    }
}

impl super::HelmRequest {
    /// Sets the API versions of a chart that is meant for a cluster: `own`, and what each one serves.
    pub fn set_cluster_apis(&mut self, own: &[String]) {
        let kinds = SERVED
            .iter()
            .flat_map(|(api, kinds)| kinds.split(' ').map(move |kind| format!("{api}/{kind}")));
        let served = kinds.chain(["apiregistration.k8s.io/v1".into()]);
        self.api_versions = own.iter().cloned().chain(served).collect();
    }
}
