//! Reads a Kustomization or a HelmRelease into the model's types, with Flux's defaults.
//!
//! Every kind of side goes through here, so a workspace, its artifact and a Flux repository cannot
//! disagree on what a setting means. The defaults are those of Flux 2.9.

use unitsmith_model::{
    Applier, ClusterId, CrdPolicy, DeletionPolicy, Digest, HelmAction, KustomizationSettings,
    Object, ObjectId, OperatorSettings, ReleaseSettings, Wait,
};
use unitsmith_yaml::Node;

use crate::spec::{
    SOURCE_GROUP, is_helm_release, is_instance, is_kustomization, is_resource_set, is_set, spec_of,
    text,
};

/// Helm takes no longer name for a release.
const MAX_RELEASE_NAME: usize = 53;

/// The object's identity. `namespace` is for one that states none.
fn identity(object: &Object, namespace: &str) -> ObjectId {
    let mut id = object.id().clone();
    id.namespace = or(&id.namespace, namespace);
    id
}

fn or(given: &str, default: &str) -> String {
    if given.is_empty() { default } else { given }.into()
}

/// Marks each Kustomization, HelmRelease, ResourceSet and FluxInstance among `objects` with its settings.
pub fn mark_appliers(objects: &mut [Object]) {
    for object in objects {
        if is_kustomization(object) {
            object.marks_mut().defines =
                Some(Applier::Kustomization(kustomization(object, "").into()));
        } else if is_helm_release(object) {
            object.marks_mut().defines =
                Some(Applier::HelmRelease(helm_release(object, "").into()));
        } else if is_resource_set(object) || is_instance(object) {
            object.marks_mut().defines = Some(Applier::Operator(operator(object, "").into()));
        }
    }
}

/// The cluster that a Kustomization's or a HelmRelease's `kubeConfig` leads to.
pub(crate) fn remote_cluster(object: &Object, namespace: &str) -> Option<ClusterId> {
    let config = object.node().at(&["spec", "kubeConfig"])?;
    let named =
        |(kind, field)| Some((kind, config.get(field).filter(|reference| reference.is_map())?));
    let (kind, reference) =
        [("Secret", "secretRef"), ("ConfigMap", "configMapRef")].into_iter().find_map(named)?;
    let namespace = identity(object, namespace).namespace;
    let key =
        Some(text(reference, &["key"])).filter(|key| !["", "value", "value.yaml"].contains(key));
    Some(ClusterId::Remote {
        access: ObjectId::new("", kind, &namespace, text(reference, &["name"])),
        key: key.map(String::from),
    })
}

/// A Kustomization with this spec substitutes in its objects. Without a variable it leaves even the defaults alone, unless
/// it is told otherwise.
pub fn substitutes(spec: &Node) -> bool {
    inline_variables(spec).next().is_some()
        || !spec.items_at(&["postBuild", "substituteFrom"]).is_empty()
        || always_substitutes(spec)
}

pub(crate) fn always_substitutes(spec: &Node) -> bool {
    text(spec, &["postBuild", "substituteStrategy"]) == "Always"
}

/// The entries of `postBuild.substitute`, less the nulls, which the API server drops.
pub(crate) fn inline_variables(spec: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let entries = spec.at(&["postBuild", "substitute"]).into_iter().flat_map(Node::entries);
    entries.filter(|(_, value)| !value.is_null())
}

pub(crate) fn kustomization(object: &Object, namespace: &str) -> KustomizationSettings {
    let spec = &spec_of(object);
    let checked = |check: &Node| {
        let group = text(check, &["apiVersion"]).split_once('/').unwrap_or_default().0;
        let [kind, namespace, name] = ["kind", "namespace", "name"].map(|key| text(check, &[key]));
        ObjectId::new(group, kind, namespace, name)
    };
    let (id, source) = (identity(object, namespace), |key| text(spec, &["sourceRef", key]));
    let entries = spec.items_at(&["dependsOn"]).iter();
    let waits_for = entries.filter(|entry| text(entry, &["readyExpr"]).is_empty()).map(|entry| {
        let namespace = or(text(entry, &["namespace"]), &id.namespace);
        ObjectId::new(&id.group, &id.kind, &namespace, text(entry, &["name"]))
    });
    KustomizationSettings {
        waits_for: waits_for.collect(),
        source: ObjectId::new(
            SOURCE_GROUP,
            source("kind"),
            &or(source("namespace"), &id.namespace),
            source("name"),
        ),
        id,
        prune: is_set(spec, &["prune"]),
        force: is_set(spec, &["force"]),
        deletion_policy: match text(spec, &["deletionPolicy"]) {
            "Orphan" => DeletionPolicy::Orphan,
            "Delete" | "WaitForTermination" => DeletionPolicy::Delete,
            _ => DeletionPolicy::MirrorPrune,
        },
        suspended: is_set(spec, &["suspend"]),
        // With `wait`, Flux ignores `healthChecks`.
        wait: match is_set(spec, &["wait"]) {
            true => Wait::Everything,
            false => Wait::Only(spec.items_at(&["healthChecks"]).iter().map(checked).collect()),
        },
        service_account: service_account(spec),
        decrypts: spec.get("decryption").is_some_and(Node::is_map),
        variables: substitutes(spec)
            .then(|| inline_variables(spec).map(|(name, _)| name.into()).collect()),
    }
}

/// The settings, as yet without the chart's name and without a carrier.
pub(crate) fn helm_release(object: &Object, namespace: &str) -> ReleaseSettings {
    let (spec, id) = (&spec_of(object), identity(object, namespace));
    let action = |name| HelmAction {
        crds: match text(spec, &[name, "crds"]) {
            "Skip" => CrdPolicy::Skip,
            "CreateReplace" => CrdPolicy::CreateReplace,
            "" if is_set(spec, &[name, "skipCRDs"]) => CrdPolicy::Skip,
            _ => CrdPolicy::Create,
        },
        runs_hooks: !is_set(spec, &[name, "disableHooks"]),
    };
    ReleaseSettings {
        name: release_name(spec, &id.name),
        namespace: or(text(spec, &["targetNamespace"]), &id.namespace),
        storage_namespace: or(text(spec, &["storageNamespace"]), &id.namespace),
        chart: None,
        renames_chart_in_place: text(spec, &["upgrade", "chartNameChangeStrategy"])
            == "InPlaceUpdate",
        install: action("install"),
        upgrade: action("upgrade"),
        server_side: text(spec, &["upgrade", "serverSideApply"]) == "enabled",
        suspended: is_set(spec, &["suspend"]),
        service_account: service_account(spec),
        carrier: None,
        id,
    }
}

/// The settings of a ResourceSet or a FluxInstance.
pub(crate) fn operator(object: &Object, namespace: &str) -> OperatorSettings {
    // The operator reads these two from annotations alone.
    let has =
        |key, value| object.annotation(key).is_some_and(|set| set.eq_ignore_ascii_case(value));
    OperatorSettings {
        id: identity(object, namespace),
        force: has("fluxcd.controlplane.io/force", "enabled"),
        suspended: has("fluxcd.controlplane.io/reconcile", "disabled"),
        service_account: service_account(&spec_of(object)),
    }
}

fn service_account(spec: &Node) -> Option<String> {
    spec.str_at(&["serviceAccountName"]).filter(|name| !name.is_empty()).map(String::from)
}

fn release_name(spec: &Node, own: &str) -> String {
    let name = match (text(spec, &["releaseName"]), text(spec, &["targetNamespace"])) {
        ("", "") => own.into(),
        ("", namespace) => format!("{namespace}-{own}"),
        (given, _) => given.to_string(),
    };
    // helm-controller cuts a long name, and keeps it distinct with a hash.
    match name.get(..MAX_RELEASE_NAME - 13).filter(|_| name.len() > MAX_RELEASE_NAME) {
        Some(start) => format!("{start}-{}", &Digest::of(&name).hex()[..12]),
        None => name,
    }
}
