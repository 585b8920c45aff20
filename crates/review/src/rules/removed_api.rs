//! An object in an API version that Kubernetes no longer serves.
//!
//! A table has each removal with its minor version. A kind whose CRD is in the release is passed
//! over, since that CRD says what is served.

use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::among;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::RemovedApi,
        summary: "An object uses an API that the release's Kubernetes version no longer serves.",
        reason: "The API server does not know the kind, and Flux applies nothing of the unit. The \
            version is the overlay's `kubernetes`, or `--kube-version`. With neither, every removed \
            API is a warning. So is an alpha version of a built-in API, which is off unless a cluster switches it on.",
        fix: "Move the object to the API that the message names, or bump the unit that ships it.",
    },
    run: Run::Release(run),
};

/// The API version, its kinds (none for all), the minor version that removed it, and its successor.
#[rustfmt::skip]
const REMOVED: &[(&str, &str, u64, &str)] = &[
    ("extensions/v1beta1", "Deployment DaemonSet ReplicaSet", 16, "apps/v1"),
    ("extensions/v1beta1", "NetworkPolicy", 16, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "PodSecurityPolicy", 16, ""),
    ("extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"),
    ("apps/v1beta1", "", 16, "apps/v1"),
    ("apps/v1beta2", "", 16, "apps/v1"),
    ("batch/v2alpha1", "", 21, "batch/v1"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 22, "admissionregistration.k8s.io/v1"),
    ("apiextensions.k8s.io/v1beta1", "", 22, "apiextensions.k8s.io/v1"),
    ("apiregistration.k8s.io/v1beta1", "", 22, "apiregistration.k8s.io/v1"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 22, "certificates.k8s.io/v1"),
    ("coordination.k8s.io/v1beta1", "Lease", 22, "coordination.k8s.io/v1"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass", 22, "networking.k8s.io/v1"),
    ("rbac.authorization.k8s.io/v1alpha1", "", 23, "rbac.authorization.k8s.io/v1"),
    ("rbac.authorization.k8s.io/v1beta1", "", 22, "rbac.authorization.k8s.io/v1"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 22, "scheduling.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", 22, "storage.k8s.io/v1"),
    ("autoscaling/v2beta1", "", 25, "autoscaling/v2"),
    ("batch/v1beta1", "", 25, "batch/v1"),
    ("discovery.k8s.io/v1beta1", "", 25, "discovery.k8s.io/v1"),
    ("events.k8s.io/v1beta1", "", 25, "events.k8s.io/v1"),
    ("node.k8s.io/v1beta1", "", 25, "node.k8s.io/v1"),
    ("policy/v1beta1", "PodDisruptionBudget", 25, "policy/v1"),
    ("policy/v1beta1", "PodSecurityPolicy", 25, ""),
    ("autoscaling/v2beta2", "", 26, "autoscaling/v2"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "", 26, "flowcontrol.apiserver.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 27, "storage.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", "", 29, "flowcontrol.apiserver.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "", 32, "flowcontrol.apiserver.k8s.io/v1"),
    ("discovery.k8s.io/v1alpha1", "", 21, "discovery.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1alpha1", "", 21, "flowcontrol.apiserver.k8s.io/v1"),
    ("scheduling.k8s.io/v1alpha1", "PriorityClass", 23, "scheduling.k8s.io/v1"),
    ("storage.k8s.io/v1alpha1", "VolumeAttachment CSIStorageCapacity", 24, "storage.k8s.io/v1"),
    ("node.k8s.io/v1alpha1", "", 24, "node.k8s.io/v1"),
    ("resource.k8s.io/v1alpha1", "", 27, "resource.k8s.io/v1"),
    ("resource.k8s.io/v1alpha2", "", 31, "resource.k8s.io/v1"),
    ("admissionregistration.k8s.io/v1alpha1", POLICIES, 32, "admissionregistration.k8s.io/v1"),
    ("admissionregistration.k8s.io/v1beta1", POLICIES, 34, "admissionregistration.k8s.io/v1"),
];

const POLICIES: &str = "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding";

/// Kubernetes' own groups that have alpha versions. Other groups under `k8s.io` are CRDs.
const BUILT_IN: &str = "admissionregistration authentication certificates coordination internal.apiserver \
    networking resource scheduling storage storagemigration";

/// A cluster serves no alpha version unless its API server is told to.
fn alpha(placed: &Placed) -> Option<Finding> {
    let api = placed.object.api_version();
    let is_built_in =
        placed.key.group.strip_suffix(".k8s.io").is_some_and(|group| among(BUILT_IN, group));
    let message =
        format!("{} uses `{api}`, which a cluster serves only if it is switched on", placed.id());
    (is_built_in && api.contains("alpha")).then(|| {
        let finding = placed.finding_at("apiVersion", Code::RemovedApi, Severity::Warning, message);
        finding.hint("check the API server's `--runtime-config`, or use a stable version")
    })
}

fn run(index: &Index) -> Vec<Finding> {
    let check = |placed: &Placed| {
        let (id, api) = (placed.id(), placed.object.api_version());
        let &(.., minor, successor) = REMOVED.iter().find(|(removed, kinds, ..)| {
            *removed == api && (kinds.is_empty() || among(kinds, &id.kind))
        })?;
        let (severity, target) =
            match index.release.kubernetes.as_ref().filter(|version| version.is_ordered()) {
                Some(version) if (version.major(), version.minor()) < (1, minor) => return None,
                Some(version) => (Severity::Error, format!("; this release is for {version}")),
                None => (Severity::Warning, String::new()),
            };
        let message = format!("{id} uses `{api}`, which Kubernetes 1.{minor} removed{target}");
        let hint = match successor {
            "" => "delete it, and label the namespace for Pod Security Admission".into(),
            api => format!("use `{api}`"),
        };
        Some(placed.finding_at("apiVersion", Code::RemovedApi, severity, message).hint(hint))
    };
    let without_crd = index.all.iter().filter(|placed| index.crd(placed.key).is_empty());
    without_crd.filter_map(|placed| check(placed).or_else(|| alpha(placed))).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn goes_by_the_kubernetes_version() {
        let mut release = release(
            &(object("batch/v1beta1", "CronJob", "a", "")
                + &object("batch/v1", "CronJob", "b", "")),
        );
        expect(RULE.on(&release), &["warning: CronJob/a"]);
        release.kubernetes = "1.24.17".parse().ok();
        expect(RULE.on(&release), &[]);
        release.kubernetes = "v1.25.0-rc.1".parse().ok();
        expect(RULE.on(&release), &["error: 1.25 removed"]);
    }
}
