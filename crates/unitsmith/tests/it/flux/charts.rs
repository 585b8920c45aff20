//! HelmReleases: where their charts and values come from, and what they install.

use unitsmith_testkit::Registry;

use super::{BUILD, chart, config, kustomization, object, repository};
use crate::sandbox::{Sandbox, mirror};

pub(super) const LOCAL: &str =
    "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}";

pub(super) fn release(name: &str, spec: &str) -> String {
    object("HelmRelease", name, &format!("spec: {{interval: 1m, {spec}}}"))
}

fn with_chart(cluster: String) -> Sandbox {
    let sandbox = repository([("cluster/all.yaml", cluster)]);
    chart(&sandbox, "chart", "1.0.0");
    sandbox
}

#[test]
fn values_merge_in_fluxs_order() {
    let from = "valuesFrom: [{kind: ConfigMap, name: v}, {kind: Secret, name: s, valuesKey: port, targetPath: 'a.list[1].port'}, \
        {kind: ConfigMap, name: v, valuesKey: later}, {kind: ConfigMap, name: v, valuesKey: text, targetPath: 'a.b\\.c'}, \
        {kind: ConfigMap, name: gone, optional: true}], values: {a: {inline: 3, b.c: lost}}";
    let all = release("web", &format!("{LOCAL}, {from}"))
        + &config(
            "v",
            "values.yaml: 'a: {first: 1, later: 1, inline: 1}', later: 'a: {later: 2}', text: '\"5\"'",
        )
        + &object("Secret", "s", "data: {port: ODA4MA==}");
    let sandbox = with_chart(all);
    let expected =
        r#"{"a":{"b.c":"5","first":1,"inline":3,"later":2,"list":[null,{"port":8080}]},"own":1}"#;
    assert_eq!(sandbox.run(BUILD).ok().data("web", "values"), expected);
}

#[test]
fn values_that_are_unknown_are_marked() {
    let from = "valuesFrom: [{kind: Secret, name: gone, valuesKey: k, targetPath: db.password}, {kind: Secret, name: sops}]";
    let sops = object("Secret", "sops", "stringData: {values.yaml: 'ENC[AES256_GCM,data:x]'}");
    let sandbox = with_chart(release("web", &format!("{LOCAL}, {from}")) + &sops);
    let run = sandbox
        .run(BUILD)
        .ok()
        .says("`db.password` is a placeholder")
        .says("Secret/flux-system/sops is encrypted");
    assert_eq!(run.data("web", "values"), r#"{"db":{"password":"${DB_PASSWORD}"},"own":1}"#);
    assert!(
        sandbox
            .run(&format!("{BUILD} --var db.password=x"))
            .data("web", "values")
            .contains(r#""x""#)
    );
}

#[test]
fn names_namespaces_and_post_renderers() {
    let post = "postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data/p, value: a}'}]}}, \
        {kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: copy, from: /data/p, path: /data/q}'}]}}]";
    let long = "with-a-nice-object-name";
    let all = release(
        "web",
        &format!("{LOCAL}, targetNamespace: shop, {post}, commonMetadata: {{labels: {{a: b}}}}"),
    ) + &release("other", &format!("{LOCAL}, releaseName: named"))
        + &release(long, &format!("{LOCAL}, targetNamespace: a-very-lengthy-target-namespace"));
    let sandbox = with_chart(all);
    let run = sandbox.run(BUILD).ok();
    assert_eq!(run.config("shop-web").str_at(&["metadata", "namespace"]), Some("shop"));
    assert_eq!(run.config("shop-web").str_at(&["metadata", "labels", "a"]), Some("b"));
    assert_eq!(run.data("shop-web", "q"), "a");
    assert_eq!(run.config("named").str_at(&["metadata", "namespace"]), Some("flux-system"));
    // The example in helm-controller's documentation.
    run.config("a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3");
}

#[test]
fn values_files_replace_the_charts_defaults() {
    let spec = "spec: {chart: chart, valuesFiles: [prod.yaml], sourceRef: {kind: GitRepository, name: flux-system}}";
    let all =
        object("HelmChart", "c", spec) + &release("web", "chartRef: {kind: HelmChart, name: c}");
    let sandbox = with_chart(all);
    sandbox.write("prod.yaml", "prod: true");
    assert_eq!(sandbox.run(BUILD).ok().data("web", "values"), r#"{"prod":true}"#);
}

#[test]
fn a_helm_repository_serves_a_range() {
    let Some(mirror) = mirror(false) else { return };
    let spec = "chart: {spec: {chart: rke2-metrics-server, version: '3.x', sourceRef: {kind: HelmRepository, name: r}}}";
    let all = object("HelmRepository", "r", "spec: {url: 'https://rke2-charts.rancher.io'}")
        + &release("m", spec);
    let sandbox = with_chart(all.replace("'3.x'", "'>=3.12.0 <3.12.4'"));
    let sandbox = sandbox.env("UNITSMITH_MIRROR", mirror);
    sandbox.run(BUILD).ok().says("kind: Deployment").says("rke2-metrics-server-3.12.003");
    chart(&sandbox, "../charts/rke2-metrics-server", "9.9.9");
    assert_eq!(
        sandbox
            .run(&format!("{BUILD} --source HelmRepository/r=../charts"))
            .ok()
            .data("m", "version"),
        "9.9.9"
    );
}

#[test]
fn charts_come_from_a_registry_by_either_reference() {
    let Some(registry) = Registry::open() else { return };
    let url = format!("oci://{}/charts", registry.host);
    let all = object("HelmRepository", "r", &format!("spec: {{type: oci, url: '{url}'}}"))
        + &object(
            "OCIRepository",
            "o",
            &format!("spec: {{url: '{url}/app', ref: {{semver: '<1.1'}}}}"),
        )
        + &release(
            "a",
            "chart: {spec: {chart: app, version: 1.x, sourceRef: {kind: HelmRepository, name: r}}}",
        )
        + &release("b", "chartRef: {kind: OCIRepository, name: o}");
    let Some(sandbox) = with_chart(all).with_tool("helm") else { return };
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        chart(&sandbox, "chart", version);
        for line in
            ["package chart -d ..".into(), format!("push ../app-{version}.tgz {url} --plain-http")]
        {
            sandbox.finish(sandbox.program("helm").args(line.split(' '))).ok();
        }
    }
    let run = sandbox.run(&format!("{BUILD} --plain-http")).ok();
    assert_eq!([run.data("a", "version"), run.data("b", "version")], ["1.1.0", "1.0.0"]);
}

pub(super) const CRD: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ovens.example.com}\n\
    spec: {group: example.com, scope: Namespaced, names: {kind: Oven, plural: ovens}, versions: [{name: v1, served: true, storage: true}]}\n";

#[test]
fn a_chart_sees_the_crds_of_other_units() {
    let other = LOCAL.replace("./chart", "./operator");
    let sandbox = with_chart(release("web", LOCAL) + &release("operator", &other));
    chart(&sandbox, "operator", "1.0.0");
    sandbox.write("operator/crds/oven.yaml", CRD);
    let asks = "{{ if .Capabilities.APIVersions.Has \"example.com/v1/Oven\" }}\n{apiVersion: example.com/v1, kind: Oven, metadata: {name: o}}\n{{ end }}";
    sandbox.write("chart/templates/oven.yaml", asks);
    sandbox.run(BUILD).ok().says("\nkind: Oven");
}

#[test]
fn a_kustomization_waits_for_a_chart_only_if_its_dependency_does() {
    let all = kustomization("infra", "wait: false")
        + &kustomization("apps", "dependsOn: [{name: infra}]");
    let sandbox = with_chart(all);
    sandbox.write("chart/crds/oven.yaml", CRD);
    sandbox.write("infra/release.yaml", release("operator", LOCAL));
    sandbox.write(
        "apps/oven.yaml",
        "{apiVersion: example.com/v1, kind: Oven, metadata: {name: o, namespace: default}}",
    );
    sandbox
        .run("check --flux cluster")
        .says("missing-dependency")
        .says("give `infra` `wait: true`");
    sandbox.replace("cluster/all.yaml", "wait: false", "wait: true");
    assert_eq!(sandbox.run("check --flux cluster --format json").ok().findings(), [""; 0]);
}
