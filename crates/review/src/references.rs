//! The objects that an object names, and does not work without.
//!
//! The rules on deletion and on order share these lists. A reference is returned as a key whether
//! or not the release has the object, and one that is marked `optional` is left out.

use unitsmith_model::ClusterId;
use unitsmith_model::kube::is_flux_toolkit;
use unitsmith_yaml::Node;

use crate::index::{Key, Placed};
use crate::kube::{RBAC, at, client_configs, containers, is_true, pod_template, text};

const SOURCES: &str = "source.toolkit.fluxcd.io";

/// Below each of [`holders`]: the kind that is named, the reference, and its field for the name.
pub(crate) const POD_REFERENCES: &[(&str, [&str; 2])] = &[
    ("Secret", ["secret", "secretName"]),
    ("Secret", ["secret", "name"]),
    ("Secret", ["secretRef", "name"]),
    ("Secret", ["secretKeyRef", "name"]),
    ("ConfigMap", ["configMap", "name"]),
    ("ConfigMap", ["configMapRef", "name"]),
    ("ConfigMap", ["configMapKeyRef", "name"]),
    ("PersistentVolumeClaim", ["persistentVolumeClaim", "claimName"]),
];

/// The volumes of a pod template, their projected sources, and each source of its environment.
pub(crate) fn holders(template: &Node) -> impl Iterator<Item = &Node> {
    let volumes = template.items_at(&["spec", "volumes"]);
    let projected = volumes.iter().flat_map(|volume| volume.items_at(&["projected", "sources"]));
    let env = containers(template).flat_map(|container| container.items_at(&["env"]));
    let env_from = containers(template).flat_map(|container| container.items_at(&["envFrom"]));
    volumes
        .iter()
        .chain(projected)
        .chain(env.filter_map(|variable| variable.get("valueFrom")))
        .chain(env_from)
}

/// The `service` of each backend of an Ingress.
pub(crate) fn backends<'a>(placed: &Placed<'a>) -> Vec<&'a Node> {
    if !placed.object.is("networking.k8s.io", "Ingress") {
        return Vec::new();
    }
    let rules = placed.node().items_at(&["spec", "rules"]).iter();
    let paths = rules.flat_map(|rule| rule.items_at(&["http", "paths"]));
    let named = paths.filter_map(|path| at(path, "backend.service"));
    named.chain(at(placed.node(), "spec.defaultBackend.service")).collect()
}

/// An object of the core group, in the cluster and the namespace of `user`.
fn core<'a>(user: &Placed<'a>, kind: &'a str, name: &'a str) -> Key<'a> {
    Key { group: "", kind, name, ..user.key }
}

/// What the pods of a workload cannot start without.
pub(crate) fn of_pods<'a>(placed: &Placed<'a>) -> Vec<Key<'a>> {
    let Some(template) = pod_template(placed.object) else { return Vec::new() };
    let named = |holder: &'a Node| {
        POD_REFERENCES.iter().filter_map(move |(kind, [field, name])| {
            let reference =
                holder.get(field).filter(|reference| !is_true(reference, "optional"))?;
            Some(core(placed, kind, text(reference, name)))
        })
    };
    let mut keys: Vec<_> = holders(template).flat_map(named).collect();
    // The cluster makes `default` again.
    let account = Some(text(template, "spec.serviceAccountName")).filter(|name| *name != "default");
    keys.extend(account.map(|name| core(placed, "ServiceAccount", name)));
    let name = text(template, "spec.priorityClassName");
    keys.push(Key {
        group: "scheduling.k8s.io",
        kind: "PriorityClass",
        namespace: "",
        name,
        ..placed.key
    });
    keys
}

/// The classes that an Ingress, new pods or their new claims cannot do without.
fn classes<'a>(placed: &Placed<'a>) -> impl Iterator<Item = Key<'a>> {
    let (node, cluster) = (placed.node(), placed.key.cluster);
    let runtime =
        pod_template(placed.object).map_or("", |template| text(template, "spec.runtimeClassName"));
    let claims = node.items_at(&["spec", "volumeClaimTemplates"]).iter();
    let named = claims
        .map(|claim| ("storage.k8s.io", "StorageClass", text(claim, "spec.storageClassName")));
    let named = named.chain([
        ("node.k8s.io", "RuntimeClass", runtime),
        ("networking.k8s.io", "IngressClass", text(node, "spec.ingressClassName")),
    ]);
    named.map(move |(group, kind, name)| Key { cluster, group, kind, namespace: "", name })
}

/// What Flux does not reconcile a Kustomization or a HelmRelease without.
pub(crate) fn of_flux<'a>(placed: &Placed<'a>) -> Vec<Key<'a>> {
    if !is_flux_toolkit(placed.key.group) {
        return Vec::new();
    }
    let (node, own) = (placed.node(), placed.key.namespace);
    let named = |group, reference: &'a Node| Key {
        cluster: placed.key.cluster,
        group,
        kind: text(reference, "kind"),
        namespace: reference.str_at(&["namespace"]).filter(|_| group == SOURCES).unwrap_or(own),
        name: text(reference, "name"),
    };
    let sources = ["spec.sourceRef", "spec.chartRef", "spec.chart.spec.sourceRef"];
    let sources = sources.into_iter().filter_map(|path| Some(named(SOURCES, at(node, path)?)));
    let values = ["spec.valuesFrom", "spec.postBuild.substituteFrom"].into_iter();
    let values = values.filter_map(|path| at(node, path)).flat_map(Node::items);
    sources
        .chain(
            values
                .filter(|reference| !is_true(reference, "optional"))
                .map(|reference| named("", reference)),
        )
        .collect()
}

/// The issuer of a cert-manager Certificate.
pub(crate) fn issuer<'a>(placed: &Placed<'a>) -> Option<Key<'a>> {
    let is_certificate = placed.object.is("cert-manager.io", "Certificate");
    let reference = is_certificate.then(|| at(placed.node(), "spec.issuerRef"))??;
    let name = text(reference, "name");
    ["", placed.key.group].contains(&text(reference, "group")).then(|| {
        match text(reference, "kind") {
            kind @ "ClusterIssuer" => Key { kind, name, namespace: "", ..placed.key },
            _ => Key { kind: "Issuer", name, ..placed.key },
        }
    })
}

/// The Secret that a controller makes for this object.
pub(crate) fn made_secret<'a>(placed: &Placed<'a>) -> Option<Key<'a>> {
    let path = match placed.key.kind {
        "Certificate" => "spec.secretName",
        "ExternalSecret" => "spec.target.name",
        "SealedSecret" => "spec.template.metadata.name",
        _ => return None,
    };
    let name =
        Some(text(placed.node(), path)).filter(|name| !name.is_empty()).unwrap_or(placed.key.name);
    Some(core(placed, "Secret", name))
}

/// The Service that a `clientConfig` names.
pub(crate) fn called_service<'a>(cluster: &'a ClusterId, config: &'a Node) -> Key<'a> {
    let [namespace, name] = ["service.namespace", "service.name"].map(|path| text(config, path));
    Key { cluster, group: "", kind: "Service", namespace, name }
}

/// The Services that the API server calls for a webhook or an APIService.
pub(crate) fn called_services<'a>(placed: &Placed<'a>) -> Vec<Key<'a>> {
    client_configs(placed.object)
        .into_iter()
        .map(|(_, config)| called_service(placed.key.cluster, config))
        .collect()
}

/// The Services that a route of the Gateway API sends to, each with its reference.
pub(crate) fn route_backends<'a>(placed: &Placed<'a>) -> Vec<(Key<'a>, &'a Node)> {
    let rules = placed
        .node()
        .items_at(&["spec", "rules"])
        .iter()
        .filter(|_| placed.key.group == "gateway.networking.k8s.io");
    let backends = rules.flat_map(|rule| rule.items_at(&["backendRefs"]));
    let service = |backend: &'a Node| {
        let namespace = backend.str_at(&["namespace"]).unwrap_or(placed.key.namespace);
        (Key { namespace, ..core(placed, "Service", text(backend, "name")) }, backend)
    };
    backends
        .filter(|backend| ["", "Service"].contains(&text(backend, "kind")))
        .map(service)
        .collect()
}

/// What an object goes on without, and then fails at its one job: what an autoscaler scales, the
/// Service that names a StatefulSet's pods, an Ingress's certificates, and logins for pulling images.
fn soft_references<'a>(placed: &Placed<'a>) -> impl Iterator<Item = Key<'a>> {
    let node = placed.node();
    let scaled = at(node, "spec.scaleTargetRef").map(|target| {
        let kind = target.str_at(&["kind"]).unwrap_or("Deployment");
        Key { group: "apps", kind, name: text(target, "name"), ..placed.key }
    });
    let governing = (placed.key.kind == "StatefulSet")
        .then(|| core(placed, "Service", text(node, "spec.serviceName")));
    // cert-manager makes those of an Ingress that names an issuer.
    let is_issued = ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer"]
        .iter()
        .any(|key| placed.object.annotation(key).is_some());
    let certificates = node
        .items_at(&["spec", "tls"])
        .iter()
        .filter(move |_| !is_issued)
        .map(|entry| text(entry, "secretName"));
    let logins = pod_template(placed.object)
        .into_iter()
        .flat_map(|template| template.items_at(&["spec", "imagePullSecrets"]));
    let secrets = certificates.chain(logins.map(|login| text(login, "name")));
    secrets.map(|name| core(placed, "Secret", name)).chain(scaled).chain(governing)
}

/// The templates from which Cluster API makes machines.
fn of_machines<'a>(placed: &Placed<'a>) -> impl Iterator<Item = Key<'a>> {
    const PATHS: [&str; 5] = [
        "spec.template.spec.infrastructureRef",
        "spec.template.spec.bootstrap.configRef",
        "spec.machineTemplate.infrastructureRef",
        "spec.machineTemplate.spec.infrastructureRef",
        "spec.infrastructureRef",
    ];
    PATHS.into_iter().filter_map(|path| at(placed.node(), path)).map(|reference| {
        let in_version = || text(reference, "apiVersion").split('/').next().unwrap_or_default();
        Key {
            cluster: placed.key.cluster,
            group: reference.str_at(&["apiGroup"]).unwrap_or_else(in_version),
            kind: text(reference, "kind"),
            namespace: reference.str_at(&["namespace"]).unwrap_or(placed.key.namespace),
            name: text(reference, "name"),
        }
    })
}

/// The role of a RoleBinding or a ClusterRoleBinding.
pub(crate) fn role<'a>(binding: &Placed<'a>) -> Key<'a> {
    let [kind, name] = ["roleRef.kind", "roleRef.name"].map(|path| text(binding.node(), path));
    let namespace = if kind == "Role" { binding.key.namespace } else { "" };
    Key { group: RBAC, kind, namespace, name, ..binding.key }
}

/// Some of these have no name, and so match no object.
pub(crate) fn all<'a>(placed: &Placed<'a>) -> impl Iterator<Item = Key<'a>> {
    let service = |backend| core(placed, "Service", text(backend, "name"));
    let listed = [of_pods(placed), of_flux(placed), called_services(placed)].into_iter().flatten();
    let backends = backends(placed).into_iter().map(service);
    listed
        .chain(classes(placed))
        .chain(backends)
        .chain(route_backends(placed).into_iter().map(|(service, _)| service))
        .chain(soft_references(placed))
        .chain(of_machines(placed))
        .chain(issuer(placed))
        .chain([role(placed)])
}
