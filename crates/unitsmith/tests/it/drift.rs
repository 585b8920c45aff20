//! `drift`, against a real API server.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::flux_cluster::*;
use crate::sandbox::Sandbox;

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Oven, plural: ovens}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
";

#[test]
fn a_release_is_compared_with_what_the_cluster_really_has() {
    let Some(cluster) = FluxCluster::start(Sandbox::starter()) else { return };
    let FluxCluster { server, sandbox } = &cluster;
    let kubectl = |arguments: &str, input: &str| {
        server.kubectl(&arguments.split(' ').collect::<Vec<_>>(), input).unwrap()
    };
    let as_flux = |yaml: &str| {
        kubectl(
            "apply --server-side --force-conflicts --field-manager=kustomize-controller -f -",
            yaml,
        )
    };
    sandbox.write("units/namespace/crd.yaml", CRD);
    sandbox.write("units/namespace/key.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: demo}, stringData: {a: hunter1}}");
    sandbox
        .run("drift")
        .ok()
        .says("Objects: 5 added")
        .says("Not validated")
        .says("Compared 2 of 5 objects");
    assert!(!kubectl("get namespaces,crds", "").contains("demo"));

    // Objects were once stored in a version that no release at hand has.
    let alpha = "    - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}\n";
    as_flux(&CRD.replace("name: v1,", "name: v1alpha1,"));
    sandbox.write("units/namespace/crd.yaml", format!("{CRD}{alpha}"));
    let label = "labels: [{pairs: {kustomize.toolkit.fluxcd.io/name: app}}]\nresources: [all.yaml]";
    sandbox.write("flux/all.yaml", sandbox.run("render starter").ok().stdout);
    sandbox.write("flux/kustomization.yaml", label);
    as_flux(&sandbox.run("kustomize flux").ok().stdout);
    sandbox.run("drift --exit-code").ok().says("No change.");

    kubectl("-n demo scale deployment/app --replicas=5", "");
    sandbox.replace("units/namespace/key.yaml", "hunter1", "hunter2");
    assert!(
        !sandbox
            .run("drift --exit-code --full")
            .exits(1)
            .says("data.a")
            .stdout
            .contains("aHVudGVy")
    );
    sandbox.replace("units/namespace/key.yaml", "hunter2", "hunter1");

    kubectl("create namespace left-over", "");
    cluster.put(&[owning(
        ready("app", &[], OLD),
        &["_left-over__Namespace", "demo_app_apps_Deployment"],
    )]);
    sandbox.write("units/namespace/crd.yaml", CRD);
    let everything = || {
        kubectl(
            "get namespaces,crds,deployments,services,secrets -A -o jsonpath={.items[*].metadata.resourceVersion}",
            "",
        )
    };
    let before = everything();
    assert_snapshot!(sandbox.run("drift"), @r#"
    exit 1
    --- stdout
    Blocked: 3 errors

    == the cluster → starter
    Objects: 1 removed, 2 changed.

    Versions
      Unit       Before  After  Objects
      namespace  –       –      1 changed
      app        6.7.1   6.7.1  1 removed, 1 changed

    Deletions
      Unit  Object               Fate    Why
      app   Namespace/left-over  pruned  it leaves a Kustomization that prunes

    error[crd-version-removed]: ovens.example.com drops `v1alpha1`, in which its objects are stored
     --> units/namespace/crd.yaml:9:5
      |
    9 |     - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
      |     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = unit: namespace
      = help: keep the version until the objects are migrated and `status.storedVersions` no longer lists it
      = waiver: - {finding: crd-version-removed, unit: namespace, object: ovens.example.com, field: "spec.versions[v1alpha1]", about: v1alpha1, because: SAY WHY}

    error[destructive-prune]: Namespace/left-over leaves the release, so Flux will delete it and all that is in it
     --> units/app/unit.yaml:1:1
      |
    1 | version: 6.7.1
      | ^^^^^^^^^^^^^^
      |
      = unit: app
      = help: to keep it, first ship it with the annotation `kustomize.toolkit.fluxcd.io/prune: disabled`
      = waiver: - {finding: destructive-prune, unit: app, object: Namespace/left-over, toVersion: "6.7.1", because: SAY WHY}

    error[server-rejected]: the API server rejects CustomResourceDefinition/ovens.example.com: status.storedVersions[0]: Invalid value: "v1alpha1": missing from spec.versions; v1alpha1 was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in v1alpha1 and removes v1alpha1 from status.storedVersions
     --> units/namespace/crd.yaml:1:1
      |
    1 | apiVersion: apiextensions.k8s.io/v1
      | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = unit: namespace
      = waiver: - {finding: server-rejected, unit: namespace, object: ovens.example.com, field: "status.storedVersions[0]", because: SAY WHY}

    - Namespace/left-over (app)
    ~ Deployment/demo/app (app)
        spec.replicas
          - 5
          + 2
    ~ CustomResourceDefinition/ovens.example.com (namespace; 1 schema change)

    Compared 5 objects by server-side dry run.

    To accept a finding, put its waiver under `allow:` in the overlay.
    Blocked: 3 errors
    "#);
    assert_eq!(everything(), before);

    let config = std::fs::read_to_string(server.kubeconfig()).unwrap();
    std::fs::write(server.kubeconfig(), config.replace("user: {token", "user: {as: jo, token"))
        .unwrap();
    let denied =
        sandbox.run("drift").exits(2).says(r#"User "jo" cannot get resource "deployments""#);
    assert!(!denied.says("Compared 0 of 5 objects").stdout.contains("No change"));
}

#[test]
fn what_was_added_with_kubectl_goes_as_it_does_when_flux_takes_it_over() {
    let Some(cluster) = FluxCluster::start(Sandbox::starter()) else { return };
    let FluxCluster { server, sandbox } = &cluster;
    let kubectl = |arguments: &str, input: &str| {
        server.kubectl(&arguments.split(' ').collect::<Vec<_>>(), input).unwrap()
    };
    let config = |name: &str, annotations: &str| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: demo, annotations: {{{annotations}}}}}\ndata: {{a: b}}\n"
        )
    };
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: demo}, data: {a: aHVudGVyMg==}}";
    let merged = config("merged", "kustomize.toolkit.fluxcd.io/ssa: merge");
    sandbox.write("units/namespace/more.yaml", config("plain", "") + &merged + secret);
    let release = sandbox.run("render starter").ok().stdout;
    // kubectl then owns every default too, and each of them comes back.
    kubectl("apply -f -", &release);
    sandbox.run("drift --exit-code").ok().says("No change.");

    for edit in [
        r#"patch configmap plain -p {"data":{"by-hand":"1"}}"#,
        r#"patch configmap merged -p {"data":{"by-hand":"1"}}"#,
        r#"patch configmap plain --field-manager=operator -p {"data":{"by-operator":"1"}}"#,
        r#"patch deployment app -p {"spec":{"revisionHistoryLimit":3}}"#,
        "set env deployment/app DEBUG=1",
        "label service app team=a",
    ] {
        kubectl(&format!("-n demo {edit}"), "");
    }
    let kinds = "get -n demo configmaps,deployments,services,secrets --show-managed-fields -o json";
    let before = kubectl(kinds, "");
    let predicted = sandbox.run("drift --exit-code --format json").exits(1).json();
    assert_eq!(kubectl(kinds, ""), before);
    assert_snapshot!(sandbox.run("drift").stdout, @r#"
    Routine: nothing to decide

    == the cluster → starter
    Objects: 3 changed.

    Versions
      Unit       Before  After  Objects
      namespace  –       –      1 changed
      app        6.7.1   6.7.1  2 changed

    Restarts: Deployment/demo/app

    ~ Deployment/demo/app (app)
        spec.revisionHistoryLimit
          - 3
          + 10
        spec.template.spec.containers[app].env
          - - name: DEBUG
          -   value: "1"
    ~ Service/demo/app (app)
        metadata.labels
          - team: a
    ~ ConfigMap/demo/plain (namespace)
        data.by-hand
          - "1"

    Compared 6 objects by server-side dry run.

    Routine: nothing to decide
    "#);

    // The server's own answer: with kubectl's fields made Flux's, one dry run takes them off.
    let all: Value = serde_json::from_str(&before).unwrap();
    for object in all["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|object| object["metadata"]["name"] != "merged")
    {
        let entries = object["metadata"]["managedFields"].as_array().unwrap().iter().cloned();
        let (taken, mut kept): (Vec<_>, Vec<_>) =
            entries.partition(|entry| entry["manager"].as_str().unwrap().starts_with("kubectl"));
        let mut fields = json!({});
        taken.iter().for_each(|entry| unite(&mut fields, &entry["fieldsV1"]));
        kept.push(json!({"manager": "kustomize-controller", "operation": "Apply",
            "apiVersion": object["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": fields}));
        let patch = json!({"metadata": {"managedFields": kept}}).to_string();
        server
            .kubectl(&["patch", "--type=merge", "-p", &patch, "-f", "-"], &object.to_string())
            .unwrap();
    }
    assert!(
        !kubectl("get -n demo deployments --show-managed-fields -o json", "").contains("kubectl-")
    );
    assert_eq!(sandbox.run("drift --format json").json(), predicted);
}

fn unite(fields: &mut Value, more: &Value) {
    for (key, value) in more.as_object().unwrap() {
        unite(fields.as_object_mut().unwrap().entry(key).or_insert(json!({})), value);
    }
}
