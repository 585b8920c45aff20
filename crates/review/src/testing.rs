//! Releases from YAML text, for the tests of this crate.
//!
//! Objects are written in YAML's flow style, so that a test can vary one with `str::replace`.

use unitsmith_model::{Finding, Object, Release, Unit};
use unitsmith_yaml::{Node, Origin, parse};

pub(crate) fn node(yaml: &str) -> Node {
    parse(yaml.as_bytes(), &Origin::local("test.yaml")).unwrap().remove(0)
}

/// One object. `name` may be `namespace/name`, and `body` is the inside of a flow map.
pub(crate) fn object(api_version: &str, kind: &str, name: &str, body: &str) -> String {
    let metadata = match name.split_once('/') {
        Some((namespace, name)) => format!("name: {name}, namespace: {namespace}"),
        None => format!("name: {name}"),
    };
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {body}}}\n")
}

/// `object` with one of Flux's annotations, such as `prune: disabled`.
pub(crate) fn with_flux_setting(object: &str, setting: &str) -> String {
    object.replacen(
        "metadata: {",
        &format!("metadata: {{annotations: {{kustomize.toolkit.fluxcd.io/{setting}}}, "),
        1,
    )
}

/// A Deployment in `shop` that selects `app: NAME`, and whose pods have `labels` too.
pub(crate) fn deployment(name: &str, labels: &str, image: &str) -> String {
    let template = format!(
        "metadata: {{labels: {{app: {name}, {labels}}}}}, spec: {{containers: [{{name: main, image: '{image}'}}]}}"
    );
    let spec =
        format!("spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{{template}}}}}");
    object("apps/v1", "Deployment", &format!("shop/{name}"), &spec)
}

/// For [`pods`]: a volume of the claim `data`, and its mount.
pub(crate) const CLAIMED: &str = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}],";
pub(crate) const MOUNTED: &str = "volumeMounts: [{name: v, mountPath: /data}]";

/// The Deployment `app`, with more fields in its pods' `spec`, each with a comma after it, and in
/// their container.
pub(crate) fn pods(spec: &str, container: &str) -> String {
    deployment("app", "", "app:1").replace(
        "containers: [{name: main, image: 'app:1'",
        &format!("{spec} containers: [{{name: main, image: 'app:1', {container}"),
    )
}

/// A ClusterRole on resources of `bakery.example.com`, which is bound to an account in `shop`.
pub(crate) fn bound(account: &str, role: &str, resources: &str, verbs: &str) -> String {
    let rules = format!(
        "rules: [{{apiGroups: [bakery.example.com], resources: [{resources}], verbs: [{verbs}]}}]"
    );
    let binding = format!(
        "roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{{kind: ServiceAccount, namespace: shop, name: {account}}}]"
    );
    let api = "rbac.authorization.k8s.io/v1";
    object(api, "ClusterRole", role, &rules) + &object(api, "ClusterRoleBinding", role, &binding)
}

/// The CRD of `bakery.example.com`'s Oven, with these versions.
pub(crate) fn crd_with(versions: &str) -> String {
    let spec = format!(
        "spec: {{group: bakery.example.com, scope: Namespaced, names: {{kind: Oven, plural: ovens}}, versions: [{versions}]}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ovens.bakery.example.com", &spec)
}

/// That CRD in `v1` alone. `spec` is the inside of the schema of an Oven's `spec`.
pub(crate) fn crd(spec: &str) -> String {
    let schema = format!("{{type: object, properties: {{spec: {{type: object, {spec}}}}}}}");
    crd_with(&format!(
        "{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}"
    ))
}

pub(crate) fn oven(spec: &str) -> String {
    object("bakery.example.com/v1", "Oven", "shop/deck", &format!("spec: {{{spec}}}"))
}

/// Each unit is `NAME`, or `NAME DEPENDENCY…`, with its objects.
pub(crate) fn units(units: &[(&str, &str)]) -> Release {
    let mut release = Release::new("test");
    for (names, yaml) in units {
        let mut names = names.split(' ').map(String::from);
        let mut unit = Unit::new(names.next().unwrap());
        unit.depends_on = names.collect();
        let nodes = parse(yaml.as_bytes(), &Origin::local("test.yaml")).unwrap();
        unit.objects = nodes.iter().map(|node| Object::new(node).unwrap()).collect();
        unitsmith_flux::mark_appliers(&mut unit.objects);
        release.units.push(unit);
    }
    release
}

/// A release of one unit, `app`.
pub(crate) fn release(yaml: &str) -> Release {
    units(&[("app", yaml)])
}

/// Gives the release's first unit the Kustomization that a workspace would, with these fields.
pub(crate) fn set_flux(release: &mut Release, fields: &str) {
    let unit = &mut release.units[0];
    unit.definitions =
        vec![unitsmith_flux::unit_kustomization(&release.flux, unit, &node(fields)).unwrap()];
    unitsmith_flux::describe(unit, None);
}

pub(crate) fn versioned(version: &str, yaml: &str) -> Release {
    let mut release = release(yaml);
    release.units[0].version = Some(version.parse().unwrap());
    release
}

/// There is one finding for each of `wanted`, which reads `SEVERITY: PART OF THE MESSAGE`.
#[track_caller]
pub(crate) fn expect(findings: Vec<Finding>, wanted: &[&str]) {
    let is = |(finding, wanted): (&Finding, &&str)| {
        let (severity, part) = wanted.split_once(": ").unwrap();
        finding.severity.as_str() == severity && finding.message.contains(part)
    };
    let found: Vec<_> = findings
        .iter()
        .map(|finding| format!("{}: {}", finding.severity, finding.message))
        .collect();
    assert!(
        findings.len() == wanted.len() && findings.iter().zip(wanted).all(is),
        "wanted {wanted:#?}, found {found:#?}"
    );
}
