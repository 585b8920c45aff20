//! What the API server asks of a built-in type beyond its fields and their types. A test holds
//! this table against a real one.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use unitsmith_yaml::Node;

use super::{Fault, Validator, is_unknowable, kinds, pods};
use crate::kube::{among, at, join};
use crate::text::quoted;

/// Given the path of a value, and the value.
type Check = for<'a> fn(&mut Validator<'a>, &str, &'a Node);

/// What the API server asks of one field.
#[derive(Clone, Copy)]
enum Constraint {
    Required,
    OneOf(&'static str),
    /// An optional field that Go holds by pointer, so that an empty text is not the same as none.
    NotEmpty,
    Between(i64, i64),
    /// The keys by which a server-side apply tells the items of a list apart.
    KeyedBy(&'static [&'static str]),
    /// The other field, which cannot be set as well.
    Excludes(&'static str),
    Passes(Check),
}
use Constraint::*;

const PORT: Constraint = Between(1, 65535);
const NOT_NEGATIVE: Constraint = Between(0, i64::MAX);
const WORKLOADS: &str = "Deployment DaemonSet ReplicaSet StatefulSet";

/// The types, without their API version, and the fields. `.` is the value of that type itself.
#[rustfmt::skip]
const TABLE: &[(&str, &str, Constraint)] = &[
    (WORKLOADS, "spec.selector spec.template.spec", Required),
    (WORKLOADS, "spec.template.spec.restartPolicy", OneOf("Always")),
    (WORKLOADS, "spec.replicas", NOT_NEGATIVE),
    ("DeploymentStrategy", "type", OneOf("RollingUpdate Recreate")),
    ("DaemonSetUpdateStrategy StatefulSetUpdateStrategy", "type", OneOf("RollingUpdate OnDelete")),
    ("DeploymentStrategy StatefulSetUpdateStrategy", ".", Passes(kinds::strategy)),
    ("StatefulSetSpec", "podManagementPolicy", OneOf("OrderedReady Parallel")),
    ("Job Pod", "spec", Required),
    ("JobSpec", "template.spec.restartPolicy", Required),
    ("JobSpec", "template.spec.restartPolicy", OneOf("Never OnFailure")),
    ("CronJob", "spec.schedule spec.jobTemplate.spec", Required),
    ("CronJobSpec", "schedule", Passes(kinds::schedule)),
    ("CronJobSpec", "concurrencyPolicy", OneOf("Allow Forbid Replace")),
    ("PodSpec", "containers", Required),
    ("PodSpec", "containers initContainers volumes imagePullSecrets", KeyedBy(&["name"])),
    ("PodSpec", "hostAliases", KeyedBy(&["ip"])),
    ("ServiceAccount", "secrets", KeyedBy(&["name"])),
    ("PodSpec", "dnsPolicy", OneOf("ClusterFirst ClusterFirstWithHostNet Default None")),
    ("Container", "name", Required),
    ("Container", ".", Passes(pods::container)),
    ("Container", "imagePullPolicy", OneOf("Always IfNotPresent Never")),
    ("Container", "env", KeyedBy(&["name"])),
    ("Container", "ports", KeyedBy(&["containerPort", "protocol"])),
    ("Container", "volumeMounts", KeyedBy(&["mountPath"])),
    ("Container Volume ServicePort", "name", Passes(pods::dns_label)),
    ("ContainerPort", "containerPort", Required),
    ("ContainerPort", "containerPort", PORT),
    ("ContainerPort", "name", Passes(pods::port_name)),
    ("ContainerPort ServicePort NetworkPolicyPort", "protocol", OneOf("TCP UDP SCTP")),
    ("EnvVar Volume", "name", Required),
    ("EnvVar", "value", Excludes("valueFrom")),
    ("SecretKeySelector ConfigMapKeySelector", "key", Required),
    ("VolumeMount", "name mountPath", Required),
    ("HTTPGetAction TCPSocketAction", "port", Required),
    ("HTTPGetAction TCPSocketAction", "port", Passes(pods::port_name)),
    ("SeccompProfile", "type", Required),
    ("Probe", ".", Passes(pods::probe)),
    ("ResourceRequirements", ".", Passes(pods::resources)),
    ("Toleration", "operator", OneOf("Exists Equal Lt Gt")),
    ("Toleration", "effect", OneOf("NoSchedule PreferNoSchedule NoExecute")),
    ("LabelSelectorRequirement", "operator", OneOf("In NotIn Exists DoesNotExist")),
    ("Service", ".", Passes(kinds::service)),
    ("ServiceSpec", "type", OneOf("ClusterIP NodePort LoadBalancer ExternalName")),
    ("ServiceSpec", "ports", KeyedBy(&["port", "protocol"])),
    ("ServicePort", "port", Required),
    ("ServicePort", "port", PORT),
    ("ServicePort", "targetPort", Passes(pods::port_name)),
    ("ConfigMap Secret", ".", Passes(kinds::data)),
    ("PersistentVolumeClaim", "spec.accessModes spec.resources.requests.storage", Required),
    ("PersistentVolume", "spec.accessModes spec.capacity.storage", Required),
    ("HTTPIngressPath", "pathType backend", Required),
    ("HTTPIngressPath", "pathType", OneOf("Exact Prefix ImplementationSpecific")),
    ("IngressServiceBackend", "name port", Required),
    ("PodDisruptionBudgetSpec", "minAvailable", Excludes("maxUnavailable")),
    ("HorizontalPodAutoscaler", "spec.maxReplicas spec.scaleTargetRef.name", Required),
    ("HorizontalPodAutoscalerSpec", ".", Passes(kinds::autoscaler)),
    ("RoleBinding ClusterRoleBinding", "roleRef.kind roleRef.name", Required),
    ("RoleBinding", "roleRef.kind", OneOf("Role ClusterRole")),
    ("ClusterRoleBinding", "roleRef.kind", OneOf("ClusterRole")),
    ("PolicyRule", "verbs", Required),
    ("StorageClass", "provisioner", Required),
    ("StorageClass", "reclaimPolicy", OneOf("Delete Retain")),
    ("StorageClass", "volumeBindingMode", OneOf("Immediate WaitForFirstConsumer")),
    ("MutatingWebhook ValidatingWebhook", "name clientConfig sideEffects admissionReviewVersions", Required),
    ("MutatingWebhook ValidatingWebhook", "failurePolicy", OneOf("Fail Ignore")),
    ("MutatingWebhook ValidatingWebhook", "timeoutSeconds", Between(1, 30)),
    ("CronJobSpec", "timeZone", Passes(kinds::time_zone)),
    ("Secret", ".", Passes(kinds::secret)),
    ("CustomResourceConversion", "strategy", Required),
    ("CustomResourceConversion", "strategy", OneOf("None Webhook")),
    ("PersistentVolumeClaimSpec PersistentVolumeSpec", "volumeMode", OneOf("Block Filesystem")),
    ("ServiceSpec", "internalTrafficPolicy", OneOf("Cluster Local")),
    ("ServiceSpec", "ipFamilyPolicy", OneOf("SingleStack PreferDualStack RequireDualStack")),
    ("VolumeMount", "mountPropagation", OneOf("None HostToContainer Bidirectional")),
    ("CronJobSpec", "timeZone", NotEmpty),
    ("HTTPIngressPath", "pathType", NotEmpty),
    ("IngressSpec", "ingressClassName", NotEmpty),
    ("MutatingWebhook ValidatingWebhook", "failurePolicy sideEffects matchPolicy", NotEmpty),
    ("NetworkPolicyPort", "protocol", NotEmpty),
    ("PersistentVolumeClaimSpec PersistentVolumeSpec", "volumeMode", NotEmpty),
    ("PodSpec", "runtimeClassName preemptionPolicy", NotEmpty),
    ("PodSecurityContext", "fsGroupChangePolicy", NotEmpty),
    ("ServiceSpec", "internalTrafficPolicy ipFamilyPolicy", NotEmpty),
    ("StorageClass", "volumeBindingMode", NotEmpty),
    ("VolumeMount", "mountPropagation", NotEmpty),
    ("CustomResourceDefinition", ".", Passes(kinds::crd)),
];

static BY_TYPE: LazyLock<FxHashMap<&str, Vec<(&str, Constraint)>>> = LazyLock::new(|| {
    let mut by_type = FxHashMap::<_, Vec<_>>::default();
    for (types, fields, constraint) in TABLE {
        for name in types.split(' ') {
            by_type
                .entry(name)
                .or_default()
                .extend(fields.split(' ').map(|field| (field, *constraint)));
        }
    }
    by_type
});

impl<'a> Validator<'a> {
    /// `node` is a map of the type `name`, such as `core.v1.Container`.
    pub(super) fn constrain(&mut self, path: &str, node: &'a Node, name: &str) {
        let constraints = name.rsplit('.').next().and_then(|name| BY_TYPE.get(name));
        for &(field, constraint) in constraints.into_iter().flatten() {
            let path = || if field == "." { path.into() } else { join(path, field) };
            let value = if field == "." { Some(node) } else { at(node, field) };
            if let Some(empty) =
                value.filter(|value| matches!(constraint, NotEmpty) && value.as_str() == Some(""))
            {
                self.refuse(&path(), empty, "is empty", "give it a value, or leave it out");
            }
            // For other fields, the server takes an empty text for one that is left out.
            let value = value.filter(|value| value.as_str() != Some(""));
            match (constraint, value) {
                (Required, _) if is_left_out(node, field) => self.require(&path(), node),
                (_, None) => {}
                (_, Some(value)) if is_unknowable(value) => {}
                (OneOf(words), Some(value))
                    if value.as_str().is_some_and(|word| !among(words, word)) =>
                {
                    let problem = format!("can only be {}", alternatives(words));
                    self.refuse(&path(), value, problem, "mind the case of its letters");
                }
                (Between(least, most), Some(value))
                    if value.as_i64().is_some_and(|number| !(least..=most).contains(&number)) =>
                {
                    let problem = match most {
                        i64::MAX => format!("is less than {least}"),
                        _ => format!("is not between {least} and {most}"),
                    };
                    self.refuse(&path(), value, problem, "correct the value");
                }
                (KeyedBy(keys), Some(list)) if list.items().len() > 1 => {
                    self.distinct(&path(), list, |item| {
                        let part = |key: &&str| match (*key, item.str_at(&[key])) {
                            // The API server's default counts as part of the key.
                            ("protocol", None) => Some("TCP"),
                            _ => item.get(key)?.text(),
                        };
                        Some(keys.iter().map(part).collect::<Option<Vec<_>>>()?.join("/"))
                    });
                }
                (Excludes(other), Some(value)) if at(node, other).is_some() => {
                    let problem = format!("cannot be set together with `{other}`");
                    self.refuse(&path(), value, problem, "remove one; a patch does so with `null`");
                }
                (Passes(check), Some(value)) => check(self, &path(), value),
                _ => {}
            }
        }
    }

    pub(super) fn require(&mut self, path: &str, holder: &'a Node) {
        self.report(Fault::Incomplete, path, holder, "is required".into(), "add it".into());
    }
}

/// No step of `path` is a placeholder, which may stand for the rest.
fn is_left_out(node: &Node, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match at(node, first) {
        None => true,
        Some(value) if rest.is_empty() => value.is_seq() && value.items().is_empty(),
        Some(value) => value.is_map() && is_left_out(value, rest),
    }
}

fn alternatives(words: &str) -> String {
    quoted(words.split(' '), 8).replace(" and ", " or ")
}
