//! `status`: finding what holds a rollout up, and what a dump may contain.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::flux_cluster::*;
use crate::sandbox::Sandbox;

#[test]
fn the_one_failing_condition_behind_thirty_waiting_units_is_named() {
    let Some(cluster) = FluxCluster::start(Sandbox::new([])) else { return };
    let inventory =
        ["default_manager_apps_Deployment", "default_key__Secret", "_default__Namespace"];
    let blocker = owning(unit("capi", &["base"], "HealthCheckFailed", OLD), &inventory);
    let mut objects = vec![source(NEW), ready("base", &[], NEW), blocker];
    for at in 0..30 {
        let before = if at < 10 { "capi".into() } else { format!("app-{:02}", at - 10) };
        objects.push(unit(&format!("app-{at:02}"), &[&before], "DependencyNotReady", OLD));
    }
    let env = json!([{"name": "DB_PASSWORD", "value": "hunter2"}]);
    let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "main", "image": "a:1", "env": env}]}});
    let spec = json!({"selector": {"matchLabels": {"a": "b"}}, "template": pod});
    let late = condition("Progressing", "False", "ProgressDeadlineExceeded", "it has timed out");
    let deployment = json!({"spec": spec, "status": {"conditions": [late]}});
    objects.push(object("apps/v1/Deployment", "default/manager", deployment));
    objects.push(object("v1/Secret", "default/key", json!({"stringData": {"a": "hunter2"}})));
    cluster.put(&objects);

    let put_owned = |mut object: Value, kind: &str, name: &str| {
        let uid =
            cluster.server.kubectl(&["get", kind, name, "-o", "jsonpath={.metadata.uid}"], "");
        let owner =
            json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid.unwrap()});
        object["metadata"]["ownerReferences"] = json!([owner]);
        cluster.put(&[object]);
    };
    put_owned(
        object("apps/v1/ReplicaSet", "default/manager-1", json!({"spec": spec})),
        "Deployment",
        "manager",
    );
    let mut pod = object("v1/Pod", "default/manager-1-a", pod);
    let waiting = json!({"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image \"a:1\""}});
    let mut main = json!({"name": "main", "image": "a:1", "imageID": "", "state": waiting});
    (main["ready"], main["restartCount"]) = (false.into(), 0.into());
    pod["status"] = json!({"containerStatuses": [main]});
    put_owned(pod, "ReplicaSet", "manager-1");
    // The event that matters is on the second page of the list.
    let event = |name: String, about: &str| {
        let about = json!({"kind": "Pod", "namespace": "default", "name": about});
        let event = json!({"involvedObject": about, "type": "Warning", "reason": "Failed", "message": "manifest unknown"});
        object("v1/Event", &format!("default/{name}"), event)
    };
    let others = (0..250).map(|at| event(format!("e{at}"), "other"));
    cluster.put(&others.chain([event("z".into(), "manager-1-a")]).collect::<Vec<_>>());

    let live = cluster.sandbox.run("status --dump dump.yaml");
    assert_snapshot!(live, @r#"
    exit 1
    --- stdout
    1 of 32 units ready: 1 failed, 30 waiting
      wave 1      1/1 ready
      wave 2      0/1 ready: capi failed
      waves 3-5   0/30 ready: 30 waiting

    capi: failed since 2025-01-01T10:00:00Z, holding 30 units
      Ready=False: HealthCheckFailed: what Flux says of capi
      Deployment/default/manager → ReplicaSet/default/manager-1 → Pod/default/manager-1-a
        cause: container main: ImagePullBackOff: Back-off pulling image "a:1"
        event: Failed: manifest unknown

    30 units only wait: app-00, app-01, app-02 and 27 more
    "#);
    assert_eq!(cluster.sandbox.run("status --from dump.yaml").to_string(), live.to_string());
    let kinds = "kustomizations,ocirepositories,deployments,replicasets,pods,events,secrets";
    cluster.sandbox.write(
        "all.yaml",
        cluster.server.kubectl(&["get", kinds, "-A", "-o", "yaml"], "").unwrap(),
    );
    assert_eq!(cluster.sandbox.run("status --from all.yaml --dump safe.yaml").stdout, live.stdout);
    for dump in ["dump.yaml", "safe.yaml"].map(|file| cluster.sandbox.read(file)) {
        assert!(
            !dump.contains("hunter2")
                && !dump.contains("aHVudGVyMg")
                && dump.contains("manager-1-a")
        );
    }

    // A user who may read nothing, and then only Flux's objects.
    let config = std::fs::read_to_string(cluster.server.kubeconfig()).unwrap();
    let path = cluster.server.kubeconfig().with_file_name("as-jo");
    std::fs::write(&path, config.replace("user: {token", "user: {as: jo, token")).unwrap();
    let as_jo = |arguments: &str| {
        cluster.sandbox.run(&format!("status {arguments} --kubeconfig {}", path.display()))
    };
    as_jo("")
        .exits(2)
        .says(r#"a permission is missing: User "jo" cannot list resource "kustomizations""#);
    let groups =
        ["kustomize", "helm", "source"].map(|controller| format!("{controller}.toolkit.fluxcd.io"));
    let rules =
        json!({"rules": [{"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]}]});
    cluster.put(&[object("rbac.authorization.k8s.io/v1/ClusterRole", "/flux", rules)]);
    cluster
        .server
        .kubectl(&["create", "clusterrolebinding", "jo", "--clusterrole=flux", "--user=jo"], "")
        .unwrap();
    as_jo("").exits(1).says("capi: failed").says(r#"cannot get resource "deployments""#);
    as_jo("--wait").exits(2).says(r#"cannot watch resource "kustomizations""#);
}

#[test]
fn a_dump_has_no_field_that_a_diagnosis_does_not_read() {
    let mut source = source(OLD);
    source["spec"]["url"] = "oci://jo:hunter2@example.com/platform".into();
    let mut app = ready("app", &[], OLD);
    app["spec"]["postBuild"] = json!({"substitute": {"LICENCE": "hunter2"}});
    app["metadata"]["annotations"] = json!({"note": "hunter2"});
    let claim = json!({"persistentVolumeClaim": {"claimName": "data"}});
    let pod = json!({"containers": [{"args": ["hunter2"]}], "volumes": [claim, {"csi": {"a": "hunter2"}}]});
    let objects = [
        source,
        app,
        object(
            "helm.toolkit.fluxcd.io/v2/HelmRelease",
            "a/b",
            json!({"spec": {"values": {"tls": {"key": "hunter2"}}}}),
        ),
        object(
            "bootstrap.cluster.x-k8s.io/v1beta1/RKE2Config",
            "a/b",
            json!({"spec": {"files": [{"content": "hunter2"}]}}),
        ),
        object("v1/ConfigMap", "a/b", json!({"data": {"a": "hunter2"}})),
        object("v1/Pod", "a/b", json!({"spec": pod})),
    ];
    let sandbox = Sandbox::new([("all.yaml", &*json!({"items": objects}).to_string())]);
    sandbox.run("status --from all.yaml --dump dump.yaml").ok();
    let dump = sandbox.read("dump.yaml");
    assert!(!dump.contains("hunter2") && dump.contains("claimName: data"), "{dump}");
}

#[test]
fn what_a_unit_cannot_be_held_to_is_said() {
    of_dump(&[ready("app", &[], OLD)], "")
        .ok()
        .says("the dump lacks OCIRepository/flux-system/platform");

    let mut remote = owning(unit("app", &[], "HealthCheckFailed", OLD), &["a_b_apps_Deployment"]);
    remote["spec"]["kubeConfig"] = json!({"secretRef": {"name": "edge"}});
    of_dump(&[source(OLD), remote], "").exits(1).says("the objects of app are in another cluster");

    let mut leaving = ready("app", &[], OLD);
    leaving["metadata"]["deletionTimestamp"] = TIME.into();
    leaving["metadata"]["finalizers"] = json!(["finalizers.fluxcd.io"]);
    of_dump(&[source(OLD), leaving], "")
        .says("0 of 1 unit ready")
        .says("it is being deleted, and waits for the finalizer finalizers.fluxcd.io");
}

#[test]
fn faults_of_the_order_and_of_a_source_are_named() {
    let waiting = |name, depends_on| unit(name, depends_on, "DependencyNotReady", OLD);
    let mut suspended = ready("paused", &[], OLD);
    suspended["spec"]["suspend"] = true.into();
    let release = json!({"status": {"conditions": [condition("Ready", "False", "InstallFailed", "a \u{1b}[2J hook failed")]}});
    let objects = [
        source(NEW),
        owning(
            unit("root", &[], "Progressing", OLD),
            &["flux-system_child_kustomize.toolkit.fluxcd.io_Kustomization"],
        ),
        waiting("child", &["root"]),
        waiting("orphan", &["gone"]),
        suspended,
        waiting("behind-paused", &["paused"]),
        owning(
            unit("wrapper", &[], "HealthCheckFailed", OLD),
            &["apps_chart_helm.toolkit.fluxcd.io_HelmRelease"],
        ),
        object("helm.toolkit.fluxcd.io/v2/HelmRelease", "apps/chart", release),
    ];
    assert_snapshot!(of_dump(&objects, ""), @r"
    exit 1
    --- stdout
    0 of 7 units ready: 1 failed, 1 suspended, 1 pending, 4 waiting
      wave 1      0/5 ready: chart failed, paused suspended, orphan pending, 2 waiting
      wave 2      0/2 ready: 2 waiting

    chart: failed since 2025-01-01T10:00:00Z, holding 1 unit
      Ready=False: InstallFailed: a \u{1b}[2J hook failed

    child and root: waiting since 2025-01-01T10:00:00Z
      these wait for each other: child, root

    orphan: pending since 2025-01-01T10:00:00Z
      it depends on `gone`, which does not exist

    paused: suspended, holding 1 unit
      it has applied v1@sha256:1111111111, and not yet v2@sha256:2222222222; `flux resume` lets it go on

    2 units only wait: wrapper and behind-paused
    ");
    assert_eq!(of_dump(&objects, "paused --skip-suspended --format json").json()["done"], true);

    let mut failing = source(OLD);
    failing["status"]["conditions"] =
        json!([condition("Ready", "False", "OCIArtifactPullFailed", "denied")]);
    assert_snapshot!(of_dump(&[failing, ready("a", &[], OLD), ready("b", &[], OLD)], ""), @r"
    exit 1
    --- stdout
    0 of 2 units ready: 2 pending
      wave 1      0/2 ready: a and b pending

    a and b: pending
      its source, OCIRepository/flux-system/platform, is failing
      OCIRepository/flux-system/platform
        cause: Ready=False: OCIArtifactPullFailed: denied
    ");
    of_dump(&[], "").exits(1).says("the dump has no Flux Kustomization");
}

#[test]
fn without_a_kubeconfig_nothing_is_tried() {
    let sandbox = Sandbox::new([]);
    sandbox.run("status").exits(2).says("there is no kubeconfig");
    sandbox.env("KUBECONFIG", "gone").run("status").exits(2).says("names no file that exists");
}
