//! The identity of a Kubernetes object, and how users write it.
//!
//! An identity is what the object's YAML states. The `delivery` crate's `Key` adds what the YAML
//! does not say: the cluster, and whether a custom kind has a namespace at all.

use std::fmt;

/// Kubernetes' own kinds that have no namespace. A custom kind's scope is in its CRD.
const CLUSTER_SCOPED: &str = "APIService CSIDriver CSINode CertificateSigningRequest ClusterRole \
    ClusterRoleBinding ClusterTrustBundle CustomResourceDefinition DeviceClass FlowSchema IPAddress \
    IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass \
    PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass \
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration \
    VolumeAttachment VolumeAttributesClass";

/// What makes two objects the same one to an API server. The API version is no part of it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// As the object spells it, such as `Deployment`.
    pub kind: String,
    /// Empty for the core group.
    pub group: String,
    /// Empty if the object states none.
    pub namespace: String,
    /// Its `metadata.name`, or empty if it states none.
    pub name: String,
}

/// `Kind/namespace/name`, or `Kind/name`.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

impl ObjectId {
    /// `group` is empty for the core group, and `namespace` for an object that states none.
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            kind: kind.into(),
            group: group.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// It is of one of Kubernetes' own kinds that have no namespace.
    pub fn is_cluster_scoped(&self) -> bool {
        (!self.group.contains('.') || self.group.ends_with(".k8s.io"))
            && CLUSTER_SCOPED.split_ascii_whitespace().any(|kind| kind == self.kind)
    }

    /// A user's `Kind/namespace/name`, `Kind/name` or `name` means this object. The kind may be
    /// in any case, and may carry its group as `Kind.group`.
    pub fn matches(&self, pattern: &str) -> bool {
        let is_kind = |kind: &str| {
            let (kind, group) = kind.split_once('.').unwrap_or((kind, &self.group));
            kind.eq_ignore_ascii_case(&self.kind) && group == self.group
        };
        match pattern.splitn(3, '/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] => {
                is_kind(kind) && namespace == self.namespace && name == self.name
            }
            [kind, name] => is_kind(kind) && name == self.name,
            _ => pattern == self.name,
        }
    }
}

impl serde::Serialize for ObjectId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// From its [`Display`](fmt::Display), which leaves the group out.
impl<'de> serde::Deserialize<'de> for ObjectId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (kind, rest) = text.split_once('/').unwrap_or((&text, ""));
        let (namespace, name) = rest.split_once('/').unwrap_or(("", rest));
        Ok(Self {
            kind: kind.into(),
            group: String::new(),
            namespace: namespace.into(),
            name: name.into(),
        })
    }
}
