//! What is lost for good when an object is deleted.
//!
//! Most objects can be applied again, and deleting one costs only downtime. The kinds here take
//! data or machines with them, which makes a deletion an error.

use unitsmith_model::Object;
use unitsmith_model::kube::is_permanent_namespace;

use crate::index::Placed;
use crate::kube::{is_cluster_api, text};
use crate::text::list;

/// Those of `objects` that have a [`loss`], each with it, as a phrase; or `None` if none has.
pub(crate) fn losses<'a>(objects: impl IntoIterator<Item = Placed<'a>>) -> Option<String> {
    let lost = objects
        .into_iter()
        .filter_map(|placed| Some(format!("{} with {}", placed.id(), loss(placed.object)?)));
    Some(list(lost, 8)).filter(|phrase| !phrase.is_empty())
}

/// What goes with the object when it is deleted, if that cannot be applied again.
pub fn loss(object: &Object) -> Option<String> {
    let field = |path| text(object.node(), path);
    Some(match (&*object.id().group, &*object.id().kind) {
        _ if object.is_crd() => format!("every {}", field("spec.names.kind")),
        ("", "Namespace") if is_permanent_namespace(&object.id().name) => {
            return None;
        }
        ("", "Namespace") => "all that is in it".into(),
        ("", "PersistentVolumeClaim") => "the data in its volume".into(),
        ("", "PersistentVolume") if field("spec.persistentVolumeReclaimPolicy") == "Delete" => {
            "its data".into()
        }
        ("apps", "StatefulSet")
            if field("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete" =>
        {
            "its volume claims".into()
        }
        ("cluster.x-k8s.io", "Cluster" | "MachineDeployment" | "MachinePool" | "MachineSet") => {
            "all its machines".into()
        }
        ("metal3.io", "BareMetalHost") => "what is installed on that host".into(),
        ("postgresql.cnpg.io", "Cluster")
        | ("acid.zalan.do", "postgresql")
        | ("elasticsearch.k8s.elastic.co", "Elasticsearch")
        | ("kafka.strimzi.io", "KafkaTopic")
        | ("longhorn.io", "Volume")
        | ("objectbucket.io", "ObjectBucketClaim")
        | (
            "ceph.rook.io",
            "CephCluster" | "CephBlockPool" | "CephFilesystem" | "CephObjectStore",
        ) => "the data that it manages".into(),
        ("cluster.x-k8s.io", "Machine") => "its node".into(),
        (group, kind) if is_cluster_api(group) && kind.ends_with("ControlPlane") => {
            "all its machines".into()
        }
        (group, kind) if is_cluster_api(group) && kind.ends_with("Cluster") => {
            "the cluster's infrastructure".into()
        }
        _ => return None,
    })
}
