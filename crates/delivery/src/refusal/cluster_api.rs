//! The updates that the webhooks of Cluster API and of its providers refuse, in v1beta1 and v1beta2.
//!
//! Only those are here that one object and its old self decide. The review has the ones that
//! depend on a ClusterClass, and the changes of version.

use unitsmith_model::kube::{at, text};
use unitsmith_yaml::Node;

use super::builtin;
use crate::fate::Refusal;
use crate::index::Placed;

/// With this annotation, Cluster API lets an existing Cluster gain a topology.
const ADOPTS: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";
const KUBEADM: &str = "spec.kubeadmConfigSpec.clusterConfiguration";

/// The fields there that a KubeadmControlPlane's webhook does not list as free. v1beta2 lacks the
/// last three.
const FROZEN: [&str; 6] = [
    "controlPlaneEndpoint",
    "certificatesDir",
    "caCertificateValidityPeriodDays",
    "networking",
    "clusterName",
    "kubernetesVersion",
];

/// The webhook of this kind of Cluster API freezes `spec.template.spec`. Unlike other providers',
/// Metal3's never compares the old template with the new.
pub fn is_frozen_template(kind: &str) -> bool {
    kind.ends_with("MachineTemplate") && kind != "Metal3MachineTemplate"
        || kind == "KubeadmControlPlaneTemplate"
}

pub(super) fn refused(was: &Node, new: &Placed) -> Vec<Refusal> {
    let now = new.node();
    let differs = |path: &str| !builtin::same("", at(was, path), at(now, path));
    let frozen = |path: &str| differs(path).then(|| Refusal::Immutable(path.into()));
    let has = |path: &str| [was, now].map(|side| !builtin::same("", at(side, path), None));
    let refusal = |path: &str, change| Refusal::Webhook { path: path.into(), change };
    let is_converted = text(was, "apiVersion") != new.object.api_version();
    let mut found = Vec::new();
    match (new.key.group, new.key.kind) {
        ("cluster.x-k8s.io", "Cluster") => match has("spec.topology") {
            [true, false] => found.push(refusal("spec.topology", "is removed")),
            [false, true] if new.object.annotation(ADOPTS).is_none() => {
                found.push(refusal("spec.topology", "is added"));
            }
            // In a topology, the controller sets the references, and they stay.
            [_, true] => {}
            [false, false] => {
                let paths = ["spec.infrastructureRef", "spec.controlPlaneRef"].into_iter();
                let removed = paths.filter(|path| has(path) == [true, false]);
                found.extend(removed.map(|path| refusal(path, "is removed")));
            }
        },
        ("cluster.x-k8s.io", "MachineDeployment" | "MachineSet") => {
            found.extend(frozen("spec.clusterName"));
        }
        (_, "KubeadmControlPlane") => {
            let fields = &FROZEN[..if is_converted { 3 } else { FROZEN.len() }];
            found.extend(fields.iter().filter_map(|field| frozen(&format!("{KUBEADM}.{field}"))));
            let [was_external, is_external] = has(&format!("{KUBEADM}.etcd.external"));
            if was_external != is_external {
                found.push(refusal(
                    &format!("{KUBEADM}.etcd"),
                    "switches between local and external",
                ));
            }
        }
        (_, "RKE2ControlPlane") if has("spec.registrationMethod")[0] => {
            found.extend(frozen("spec.registrationMethod"));
        }
        (_, "Metal3DataTemplate") => {
            found.extend(["spec.metaData", "spec.networkData"].into_iter().filter_map(frozen));
        }
        // Across versions, only the conversion webhook knows which fields correspond.
        (_, kind) if is_frozen_template(kind) && !is_converted && differs("spec.template.spec") => {
            found.push(Refusal::MachineTemplate);
        }
        _ => {}
    }
    found
}
