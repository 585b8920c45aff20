//! What upstreams publish, and how it reaches a review: contracts, Rancher's metadata, release notes.

use std::process::Command;

use serde_json::Value;
use unitsmith_testkit::{commit, git};

use crate::sandbox::{Run, Sandbox};

/// Publishes charts at `https://charts.example.com`. Each is a name, a version and more of its
/// `Chart.yaml`, and holds one ConfigMap.
pub(crate) fn charts(sandbox: &Sandbox, all: &[(&str, &str, &str)]) {
    let (home, mut index, mut last) =
        ("../upstream/charts.example.com", String::from("entries:\n"), "");
    for &(name, version, more) in all {
        let metadata = format!("apiVersion: v2\nname: {name}\nversion: {version}\n{more}");
        sandbox.write(&format!("{home}/{name}/Chart.yaml"), &metadata);
        let object = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{at: v{version}}}}}"
        );
        sandbox.write(&format!("{home}/{name}/templates/a.yaml"), object);
        let archive = format!("{name}-{version}.tgz");
        let packed = Command::new("tar")
            .args(["czf", &archive, name])
            .current_dir(sandbox.path(home))
            .status();
        assert!(packed.unwrap().success());
        if std::mem::replace(&mut last, name) != name {
            index += &format!("  {name}:\n");
        }
        index += &format!("  - urls: [{archive}]\n    {}\n", metadata.replace('\n', "\n    "));
    }
    sandbox.write(&format!("{home}/index.yaml"), index);
}

/// The findings with this code, anywhere in a JSON report.
fn findings(run: &Run, code: &str) -> Vec<Value> {
    let all = run.json()["findings"].as_array().cloned().unwrap();
    all.into_iter().filter(|finding| finding["code"] == code).collect()
}

fn controller(image: &str, more: &str) -> String {
    let name = image.split([':', '/']).next().unwrap();
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: default}}, spec: {{selector: {{matchLabels: {{a: {name}}}}}, \
        template: {{metadata: {{labels: {{a: {name}}}}}, spec: {{containers: [{{name: main, image: 'example.com/{image}', {more}}}]}}}}}}}}\n"
    )
}

/// A provider that no table knows, whose v1.0.0 and v2.0.0 both have the label of v1beta1.
fn with_provider() -> Sandbox {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/old/overlay.yaml", "units: {core: {}, ovens: {}}"),
        ("overlays/new/overlay.yaml", "units: {core: {}, ovens: {version: v2.0.0}}"),
        ("units/core/unit.yaml", "version: v1.10.0"),
        (
            "units/ovens/unit.yaml",
            "version: v1.0.0\ntrack: {git: 'https://github.com/bakery/ovens'}\n\
            kustomize: {resources: ['https://github.com/bakery/ovens//config?ref={{ version }}']}",
        ),
    ]);
    sandbox.write("units/core/manager.yaml", controller("cluster-api-controller:v1.10.0", ""));
    let home = "../upstream/github.com/bakery/ovens";
    let write = |path: &str, text: &str| sandbox.write(&format!("{home}/{path}"), text);
    write("config/kustomization.yaml", "resources: [crd.yaml]");
    write(
        "config/crd.yaml",
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ovens.infrastructure.example.com, \
        labels: {cluster.x-k8s.io/v1beta1: v1}}, spec: {group: infrastructure.example.com, scope: Namespaced, \
        names: {kind: Oven, plural: ovens}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
    );
    write(
        "metadata.yaml",
        "releaseSeries:\r\n- {major: 1, minor: 0, contract: v1beta1}\r\n- {major: 2, minor: 0, contract: v1beta2}\r\n",
    );
    write(
        "CHANGELOG.md",
        "## 2.0.0\n- Faster\n## 1.1.0\n### Breaking changes\n- <img src=x> [gas](x) is gone\n## 1.0.0\n- BREAKING: old news\n",
    );
    commit(&sandbox.path(home));
    for tag in ["v1.0.0", "v1.1.0", "v2.0.0"] {
        git(&sandbox.path(home), &format!("tag {tag}"));
    }
    sandbox.run("lock").ok();
    sandbox
}

#[test]
fn a_providers_metadata_is_locked_and_decides_its_contract() {
    let sandbox = with_provider();
    assert_eq!(sandbox.read("unitsmith.lock").matches("path: metadata.yaml").count(), 2);
    sandbox.run("check old").ok();
    sandbox.run("plan old ovens").exits(1).says("has the contract v1beta2");
    std::fs::remove_dir_all(sandbox.path("../upstream")).unwrap();
    sandbox.run("check new --offline").exits(1).says("provider-contract");
}

#[test]
fn a_lock_from_before_these_files_still_builds_and_passes_its_check() {
    let sandbox = with_provider();
    let whole = sandbox.read("unitsmith.lock");
    let older: Vec<_> =
        whole.split("\n- ").filter(|entry| !entry.contains("metadata.yaml")).collect();
    sandbox.write("unitsmith.lock", older.join("\n- ") + "\n");
    sandbox.run("build old --strict").ok();
    sandbox.run("lock --check").ok().says("would add");
    sandbox.run("lock --keep").ok();
    assert_eq!(sandbox.read("unitsmith.lock"), whole);
}

#[test]
fn a_review_links_the_releases_that_it_crosses_and_quotes_their_changelog_as_text() {
    let sandbox = with_provider();
    let run = sandbox.run("diff old new --format json --report html=a.html --report markdown=a.md");
    let [breaking] = &findings(&run, "known-breaking-change")[..] else { panic!("{run}") };
    assert!(breaking.to_string().contains("v1.1.0") && breaking.to_string().contains("is gone"));
    let links = findings(&run, "release-notes")[0].to_string();
    assert!(links.contains("ovens/releases/tag/v1.1.0") && !links.contains("v1.0.0"), "{links}");
    assert!(
        !sandbox.read("a.html").contains("<img src=x>")
            && !sandbox.read("a.md").contains(" [gas](x)")
    );
    assert_eq!(
        findings(&sandbox.run("diff new old --format json"), "known-breaking-change").len(),
        0
    );
}

#[test]
fn notes_that_cannot_be_read_are_never_routine() {
    let sandbox = with_provider();
    sandbox.write("overlays/new/overlay.yaml", "units: {core: {version: v1.11.0}}");
    sandbox.write("overlays/old/overlay.yaml", "units: {core: {}}");
    let images = "images: [{name: example.com/cluster-api-controller, newTag: '{{ version }}'}]";
    sandbox.write(
        "units/core/unit.yaml",
        format!("version: v1.10.0\nkustomize: {{resources: [manager.yaml], {images}}}"),
    );
    let run = sandbox.run("diff old new --format json").ok();
    assert_eq!(run.json()["verdict"], "review");
    assert!(
        findings(&run, "release-notes")[0].to_string().contains("what they break is unknown"),
        "{run}"
    );
}

#[test]
fn a_version_beyond_the_table_is_never_routine() {
    let sandbox = Sandbox::new([]);
    for (version, verdict) in [("v1.14.7", "routine"), ("v1.15.0", "review")] {
        sandbox.write("core.yaml", controller(&format!("cluster-api-controller:{version}"), ""));
        assert_eq!(sandbox.run("check core.yaml --format json").ok().json()["verdict"], verdict);
    }
}

#[test]
fn a_chart_is_held_against_its_ranges_and_the_releases_between_are_read() {
    let unit = "version: 1.0.0\nchart: {repo: 'https://charts.example.com', name: shop}\n";
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/old/overlay.yaml", "kubernetes: v1.30.1\nunits: {shop: {}, rancher: {}}"),
        ("overlays/new/overlay.yaml", "extends: old\nunits: {shop: {version: 3.0.0}}"),
        ("units/shop/unit.yaml", unit),
        ("units/rancher/unit.yaml", "{}"),
    ]);
    sandbox.write("units/rancher/server.yaml", controller("rancher/rancher:v2.9.1", ""));
    charts(
        &sandbox,
        &[
            ("shop", "1.0.0", ""),
            ("shop", "2.0.0", "annotations: {artifacthub.io/changes: '- \"Breaking: no carts\"'}"),
            ("shop", "3.0.0", "annotations: {catalog.cattle.io/rancher-version: '>= 2.10.0-0'}"),
            ("shop", "4.0.0", "kubeVersion: '>=1.31.0-0'"),
        ],
    );
    sandbox.run("lock").ok();
    let run = sandbox.run("diff old new --format json").ok();
    assert!(findings(&run, "known-breaking-change")[0].to_string().contains("no carts"), "{run}");
    assert!(findings(&run, "version-skew")[0].to_string().contains("v2.9.1"), "{run}");
    sandbox.run("bump shop@3.0.0").exits(1).says("unitsmith plan");

    // A waiver must not let a unit through that was never rendered.
    sandbox.replace(
        "overlays/new/overlay.yaml",
        "3.0.0",
        "4.0.0, allow: [{finding: version-skew, because: a}]",
    );
    sandbox.run("lock").exits(1).says("version-skew");
}

#[test]
fn ranchers_metadata_is_read_in_a_flux_repository_and_is_unknown_if_it_cannot_be() {
    let root = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system}, \
        spec: {interval: 1h, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}}";
    let sandbox = Sandbox::new([("clusters/prod/apps.yaml", root)]);
    let setting = r#"env: [{name: CATTLE_RKE_METADATA_CONFIG, value: '{"url": "https://example.com/data.json"}'}]"#;
    sandbox.write("apps/rancher.yaml", controller("rancher/rancher:v2.9.1", setting));
    commit(&sandbox.path("."));
    let check = |version: &str| {
        sandbox
            .run(&format!("check --flux clusters/prod --format json --kube-version {version}"))
            .ok()
    };
    assert_eq!(check("v1.30.4+rke2r1").json()["verdict"], "review");
    let release = r#"{"version": "v1.30.4+rke2r1", "minChannelServerVersion": "v2.9.0-alpha1", "maxChannelServerVersion": "v2.9.99"}"#;
    sandbox.write(
        "../upstream/example.com/data.json",
        format!(r#"{{"rke2": {{"releases": [{release}]}}}}"#),
    );
    assert_eq!(check("v1.30.4+rke2r1").json()["verdict"], "routine");
    assert_eq!(findings(&check("v1.30.5+rke2r1"), "version-skew").len(), 1);
}

/// A source at `url` and a Kustomization or a HelmRelease of it, with these fields.
fn flux_unit(name: &str, source: (&str, &str), spec: &str) -> String {
    let (kind, fields) = source;
    let (group, applier) = match kind {
        "HelmRepository" => ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
        _ => ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    };
    let metadata = format!("metadata: {{name: {name}, namespace: flux-system}}");
    let spec = spec.replace("SOURCE", &format!("sourceRef: {{kind: {kind}, name: {name}}}"));
    format!(
        "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, {metadata}, spec: {{interval: 1h, {fields}}}}}\n\
        ---\n{{apiVersion: {group}, kind: {applier}, {metadata}, spec: {{interval: 1h, {spec}}}}}\n"
    )
}

#[test]
fn a_flux_diff_reads_notes_and_sees_a_core_that_the_change_does_not_reach() {
    let sandbox = with_provider();
    std::fs::remove_file(sandbox.path("unitsmith.yaml")).unwrap();
    let core = "../upstream/example.com/core";
    sandbox.write(
        &format!("{core}/config/manager.yaml"),
        controller("cluster-api-controller:v1.10.0", ""),
    );
    commit(&sandbox.path(core));
    git(&sandbox.path(core), "tag v1.10.0");
    let ovens = "../upstream/github.com/bakery/ovens";
    sandbox.replace(&format!("{ovens}/config/crd.yaml"), "x-k8s.io/v1beta1", "x-k8s.io/v1beta2");
    commit(&sandbox.path(ovens));
    git(&sandbox.path(ovens), "tag v3.0.0");
    let marked = "annotations: {artifacthub.io/changes: '- \"Breaking: no carts\"'}";
    charts(&sandbox, &[("shop", "1.0.0", ""), ("shop", "2.0.0", marked), ("shop", "3.0.0", "")]);
    let built = "prune: true, path: ./config, SOURCE";
    let cluster = flux_unit(
        "core",
        ("GitRepository", "url: 'https://example.com/core', ref: {tag: v1.10.0}"),
        built,
    ) + &flux_unit(
        "ovens",
        ("GitRepository", "url: 'https://github.com/bakery/ovens', ref: {tag: v1.0.0}"),
        built,
    ) + &flux_unit(
        "shop",
        ("HelmRepository", "url: 'https://charts.example.com'"),
        "chart: {spec: {chart: shop, version: 1.0.0, SOURCE}}",
    );
    sandbox.write("clusters/prod/all.yaml", &cluster);
    commit(&sandbox.path("."));
    sandbox.write("clusters/prod/all.yaml", cluster.replace("1.0.0", "3.0.0"));
    let run = sandbox.run("diff @HEAD @. --flux clusters/prod --format json").exits(1);
    assert_eq!(findings(&run, "provider-contract").len(), 1, "{run}");
    run.says("no carts").says("is gone");
}

#[test]
fn ranchers_setting_counts_from_another_unit_and_its_file_is_locked() {
    let setting = r#"{apiVersion: management.cattle.io/v3, kind: Setting, metadata: {name: rke-metadata-config},
      value: '{"url": "https://example.com/data.json"}'}"#;
    let data = |last: &str| {
        format!(
            r#"{{"k3s": {{"releases": [{{"version": "v1.28.1+k3s1", "minChannelServerVersion": "v2.8.0", "maxChannelServerVersion": "{last}"}}]}}}}"#
        )
    };
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        (
            "overlays/prod/overlay.yaml",
            "kubernetes: v1.28.1+k3s1\nunits: {rancher: {}, settings: {}}",
        ),
        ("units/rancher/unit.yaml", "{}"),
        ("units/rancher/server.yaml", &controller("rancher/rancher:v2.9.1", "")),
        ("units/settings/unit.yaml", "dependsOn: [rancher]"),
        ("units/settings/setting.yaml", setting),
        ("../upstream/example.com/data.json", &data("v2.8.99")),
    ]);
    sandbox.run("check prod --details").ok().says("is not in unitsmith.lock");
    sandbox.run("lock").ok();
    sandbox.write("../upstream/example.com/data.json", data("v2.9.99"));
    sandbox.run("check prod").ok().says("is offered no Kubernetes version");
    sandbox.run("lock").ok();
    sandbox.run("check prod --strict").ok();
}
