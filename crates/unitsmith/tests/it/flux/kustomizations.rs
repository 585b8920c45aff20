//! Kustomizations: how they are found, built and put in order.

use insta::assert_snapshot;

use super::{BUILD, config, kustomization, object, repository};

const CHECK: &str = "check . --flux cluster --format json";

#[test]
fn the_bootstrap_kustomization_is_the_root_and_patches_its_children() {
    let patch = "path: ./cluster, sourceRef: {kind: GitRepository, name: fleet}, patches: [{target: {name: apps}, \
        patch: '- {op: add, path: /spec/postBuild, value: {substituteFrom: [{kind: ConfigMap, name: vars}]}}'}]";
    let source = object(
        "GitRepository",
        "fleet",
        "spec: {url: 'ssh://git@example.com/me/fleet', ref: {branch: main}}",
    );
    let again = object("GitRepository", "again", "spec: {url: 'https://example.com/me/fleet.git'}");
    let sandbox = repository([
        ("cluster/flux-system/sync.yaml", source + &kustomization("flux-system", patch)),
        (
            "cluster/apps.yaml",
            again + &kustomization("apps", "sourceRef: {kind: GitRepository, name: again}"),
        ),
        ("cluster/vars.yaml", config("vars", "ZONE: eu")),
        ("apps/a.yaml", config("a", "zone: '${ZONE}'") + &kustomization("deep", "")),
        ("deep/b.yaml", config("b", "zone: '${ZONE}'")),
    ]);
    let run = sandbox.run(BUILD).ok();
    assert_eq!([run.data("a", "zone"), run.data("b", "zone")], ["eu", "${ZONE}"]);
    assert_snapshot!(sandbox.run("graph --flux cluster"), @r"
    exit 0
    --- stdout
    wave 1
      flux-system
    wave 2
      apps         after flux-system
    wave 3
      deep         after apps
    ");
    assert_snapshot!(sandbox.run("why deep flux-system --flux cluster"), @r"
    exit 0
    --- stdout
    deep waits for flux-system
      deep -> apps  (it applies this one, apps/a.yaml:7)
      apps -> flux-system  (it applies this one, cluster/apps.yaml:7)
    ");
    assert_snapshot!(sandbox.run("blame . ConfigMap/a data --flux cluster"), @r"
    exit 0
    --- stdout
    ConfigMap/flux-system/a, in the unit apps

    apps/a.yaml (postBuild)
         5  data.zone: eu
    ");
}

#[test]
fn variables_are_found_whichever_unit_applies_them() {
    let from = |name| {
        format!(
            "postBuild: {{substituteFrom: [{{kind: ConfigMap, name: {name}}}, {{kind: Secret, name: gone, optional: true}}]}}"
        )
    };
    let sandbox = repository([
        (
            "cluster/all.yaml",
            kustomization("apps", &from("late")) + &kustomization("settings", &from("own")),
        ),
        (
            "settings/all.yaml",
            config("own", "BASE: example.com") + &config("late", "HOST: 'shop.${BASE}'"),
        ),
        ("apps/a.yaml", config("a", "host: '${HOST}'")),
    ]);
    assert_eq!(sandbox.run(BUILD).ok().data("a", "host"), "shop.example.com");
    assert_eq!(sandbox.run(CHECK).ok().findings(), [""; 0]);
}

#[test]
fn a_value_from_sops_or_the_cluster_is_a_placeholder_unless_it_is_given() {
    let from = "postBuild: {substituteFrom: [{kind: Secret, name: sops}, {kind: ConfigMap, name: made-in-cluster}]}";
    let sops = object(
        "Secret",
        "sops",
        "stringData: {TOKEN: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}",
    );
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", from) + &sops),
        ("apps/a.yaml", config("a", "token: '${TOKEN}', ip: '${IP}', size: 'x${SIZE:=1}'")),
        ("../more.yaml", config("made-in-cluster", "IP: 10.0.0.1, SIZE: '2'")),
    ]);
    let values = |flags: &str| {
        let run = sandbox.run(&format!("{BUILD} {flags}")).ok();
        ["token", "ip", "size"].map(|key| run.data("a", key))
    };
    assert_eq!(values(""), ["${TOKEN}", "${IP}", "x1"]);
    assert_eq!(values("--var TOKEN=t --var IP=i"), ["t", "i", "x1"]);
    assert_eq!(values("--assume ../more.yaml"), ["${TOKEN}", "10.0.0.1", "x2"]);
    assert_eq!(sandbox.run(CHECK).ok().findings(), ["note unknown-value apps"; 2]);
}

#[test]
fn a_generated_name_that_substitute_from_does_not_follow_is_a_warning() {
    let sandbox = repository([
        (
            "cluster/kustomization.yaml",
            "resources: [all.yaml]\nconfigMapGenerator: [{name: vars, namespace: flux-system}]"
                .into(),
        ),
        (
            "cluster/all.yaml",
            kustomization("apps", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"),
        ),
        ("apps/a.yaml", config("a", "")),
    ]);
    assert!(sandbox.run(CHECK).findings().contains(&"warning dangling-reference apps".into()));
}

#[test]
fn a_unit_that_fails_leaves_the_rest_rendered() {
    let all = [
        kustomization("good", "dependsOn: [{name: far}, {name: in-far}]"),
        kustomization("typo", "path: ./god"),
        kustomization("far", "sourceRef: {kind: GitRepository, name: far}"),
        object(
            "GitRepository",
            "far",
            "spec: {url: 'https://example.com/far.git', ref: {tag: v1}}",
        ),
        kustomization("paused", "suspend: true, path: ./good"),
    ];
    let sandbox =
        repository([("cluster/all.yaml", all.concat()), ("good/a.yaml", config("a", "k: v"))]);
    let run =
        sandbox.run(BUILD).exits(2).says("did you mean `good`?").says("not rendered, 3 of 5 units");
    assert_eq!(run.data("a", "k"), "v");
    let expected =
        ["error build-failed far", "error build-failed typo", "note unknown-value paused"];
    assert_eq!(sandbox.run(CHECK).findings(), expected);
    sandbox.run(&format!("{BUILD} --skip far --skip typo")).ok();
    sandbox.run(&format!("{BUILD} --unit good")).ok();
    sandbox.run(&format!("{BUILD} --skip fat")).exits(2).says("did you mean `far`?");
}

#[test]
fn an_order_that_cannot_hold_is_reported() {
    let all = [
        kustomization("alpha", "dependsOn: [{name: beta}]"),
        kustomization("beta", "dependsOn: [{name: alpha}]"),
        kustomization("gamma", "dependsOn: [{name: alpah}]"),
    ];
    let sandbox = repository([("cluster/all.yaml", all.concat())]);
    ["alpha", "beta", "gamma"]
        .iter()
        .for_each(|folder| sandbox.write(&format!("{folder}/a.yaml"), config(folder, "")));
    let expected = ["error missing-dependency gamma", "error dependency-cycle alpha"];
    assert_eq!(sandbox.run(CHECK).exits(1).findings(), expected);
}

#[test]
fn kustomizations_that_apply_each_other_are_each_rendered_once() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("a", "")),
        ("a/all.yaml", kustomization("b", "")),
        ("b/all.yaml", kustomization("a", "")),
    ]);
    assert_eq!(sandbox.run(BUILD).ok().stdout.matches("# unit: ").count(), 3);
}

#[test]
fn entry_points_are_suggested() {
    let sync = |name| kustomization("flux-system", &format!("path: ./clusters/{name}"));
    let sandbox = repository([
        ("clusters/edge/flux-system/gotk-sync.yaml", sync("edge")),
        ("clusters/edge/apps.yaml", kustomization("apps", "")),
        ("clusters/lab/flux-system/gotk-sync.yaml", sync("lab")),
        ("apps/more.yaml", kustomization("more", "")),
    ]);
    assert_snapshot!(sandbox.run("flux build ."), @r"
    exit 2
    --- stderr
    error: name the folder that the cluster starts from, with --flux PATH
     = help: this repository has `--flux clusters/edge`, `--flux clusters/lab`
    ");
    sandbox.run("graph .").says("try `--flux clusters/edge` or `--flux clusters/lab`");
    sandbox
        .run("flux build . --flux clusters/egde")
        .exits(1)
        .says("are: clusters/edge, clusters/lab");
    ["edge", "lab"].iter().for_each(|cluster| {
        sandbox.write(&format!("clusters/{cluster}/flux-system/gotk-sync.yaml"), "")
    });
    sandbox.run("flux build").exits(2).says("has `--flux clusters/edge`, `--flux clusters/lab`\n");
}

#[test]
fn what_builds_and_would_then_fail_in_flux_is_reported() {
    let sops =
        object("Secret", "s", "stringData: {A: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}");
    for (spec, objects, expected) in [
        ("", sops, "has no `decryption`"),
        ("", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}".into(), "has no namespace"),
        (
            "wait: true",
            kustomization("child", "dependsOn: [{name: apps}]"),
            "which applies it and waits",
        ),
    ] {
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", spec)),
            ("apps/a.yaml", objects),
            ("child/a.yaml", config("b", "")),
        ]);
        sandbox.run("check --flux cluster --strict").exits(1).says(expected);
    }
}

#[test]
fn the_source_that_a_flux_instance_syncs_is_this_repository() {
    let instance = "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n\
                    spec: {sync: {kind: GitRepository, name: fleet, url: 'https://example.com/fleet', path: cluster}}\n";
    let apps = kustomization("apps", "sourceRef: {kind: GitRepository, name: fleet}");
    let sandbox = repository([
        ("cluster/all.yaml", format!("{instance}{apps}")),
        ("apps/a.yaml", config("a", "k: v")),
    ]);
    assert_eq!(sandbox.run(BUILD).ok().data("a", "k"), "v");
}
