//! `flatten`: what becomes local, what stays, and which folders may be replaced.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, git, shared};

use crate::sandbox::{Sandbox, mirror};

const REPOSITORY: &str = "../upstream/example.com/org/repo.git";

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{a: '${{A}}'}}\n")
}

/// A remote base with a local base, a remote file and a plugin; and a remote component.
fn tree() -> Sandbox {
    let sandbox = Sandbox::new([
        (
            "tree/app/kustomization.yaml",
            "\u{feff}# Kept.\r\nresources:\r\n- 'https://example.com/org/repo.git//default?ref=v1' # also kept\r\n\
             configMapGenerator: [{name: g, files: ['k=https://example.com/a.txt', 'https://example.com/b.txt']}]\r\n",
        ),
        (
            "tree/part/kustomization.yml",
            "kind: Component\npatches: [{path: 'https://example.com/patch.yaml'}]",
        ),
        ("tree/notes.md", "notes"),
        ("../upstream/example.com/a.txt", "a"),
        ("../upstream/example.com/b.txt", "b"),
    ]);
    sandbox.write("../upstream/example.com/far.yaml", config_map("far"));
    sandbox.write("../upstream/example.com/patch.yaml", config_map("far"));
    let default =
        "resources: [../base, 'https://example.com/far.yaml']\ntransformers: [plugin.yaml]";
    let plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: p.yaml}";
    for (path, text) in [
        ("default/kustomization.yaml", default),
        ("default/plugin.yaml", plugin),
        ("default/p.yaml", &config_map("near").replace("{a:", "{b:")),
        ("base/kustomization.yaml", "resources: [near.yaml]"),
        ("base/near.yaml", &config_map("near")),
        ("unused.go", "package main"),
    ] {
        sandbox.write(&format!("{REPOSITORY}/{path}"), text);
    }
    let repository = sandbox.path(REPOSITORY);
    commit(&repository);
    git(&repository, "tag v1");
    sandbox
}

#[test]
fn remote_resources_at_any_depth_become_local_and_the_rest_stays() {
    let sandbox = tree();
    sandbox.run("flatten tree --out out").ok().says("2 folders, 5 remote sources");
    assert_snapshot!(sandbox.files("out").into_keys().collect::<Vec<_>>().join("\n"), @r"
    .flattened.json
    app/kustomization.yaml
    app/vendored/example.com/a.txt
    app/vendored/example.com/b.txt
    app/vendored/example.com/org/repo/v1/base/kustomization.yaml
    app/vendored/example.com/org/repo/v1/base/near.yaml
    app/vendored/example.com/org/repo/v1/default/kustomization.yaml
    app/vendored/example.com/org/repo/v1/default/p.yaml
    app/vendored/example.com/org/repo/v1/default/plugin.yaml
    app/vendored/example.com/org/repo/v1/default/vendored/example.com/far.yaml
    notes.md
    part/kustomization.yml
    part/vendored/example.com/patch.yaml
    ");
    let expected = sandbox
        .read("tree/app/kustomization.yaml")
        .replace("repo.git//default?ref=v1", "repo/v1/default")
        .replace("https://", "vendored/");
    assert_eq!(sandbox.read("out/app/kustomization.yaml"), expected);
    let before = sandbox.run("kustomize tree/app").ok().says("${A}").stdout;
    let Some(sandbox) = sandbox.with_tool("kustomize") else { return };
    let after = sandbox.finish(sandbox.program("kustomize").args(["build", "out/app"])).ok();
    assert_eq!(after.stdout, before);
}

#[test]
fn every_folder_that_fails_is_reported_and_nothing_is_written() {
    let sandbox = tree();
    sandbox.run("flatten tree --out out").ok();
    let good = sandbox.files("out");
    sandbox.write("tree/broken/kustomization.yaml", "resources: [gone.yaml]");
    sandbox.write("tree/empty/kustomization.yaml", "resources: ['https://example.com/empty.yaml']");
    sandbox.write("../upstream/example.com/empty.yaml", "");
    sandbox.write("tree/outside/kustomization.yaml", "resources: [../../beside]");
    sandbox.write("beside/kustomization.yaml", "configMapGenerator: [{name: a}]");
    assert_snapshot!(sandbox.run("flatten tree --out out"), @r"
    exit 1
    --- stderr
    error[build-failed]: cannot flatten `tree/broken`: cannot read `gone.yaml`: No such file or directory (os error 2)
     --> tree/broken/kustomization.yaml:1:13
      |
    1 | resources: [gone.yaml]
      |             ^^^^^^^^^^

    error[empty-output]: cannot flatten `tree/empty`: `https://example.com/empty.yaml` contributes no objects
     --> tree/empty/kustomization.yaml:1:13
      |
    1 | resources: ['https://example.com/empty.yaml']
      |             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

    error[build-failed]: cannot flatten `tree/outside`: its copy does not build: cannot read `../../beside`: entity not found
    --> tree/outside/kustomization.yaml
     = help: flatten a folder that holds all the files that this one uses
    nothing was written
    ");
    assert_eq!(sandbox.files("out"), good);
}

#[test]
fn a_link_to_a_folder_stays_one_and_a_dead_link_is_left_out() {
    let sandbox = tree();
    sandbox.write("tree/deep/prod/kustomization.yaml", "resources: [../../app]");
    sandbox.write("tree/top/kustomization.yaml", "resources: [../current]");
    for (target, link) in [("deep/prod", "tree/current"), ("gone", "tree/dead")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    sandbox.run("flatten tree --out out").ok();
    let before = sandbox.run("kustomize tree/top").ok().stdout;
    assert_eq!(sandbox.run("kustomize out/top").ok().stdout, before);
}

#[test]
fn only_its_own_output_is_replaced() {
    let sandbox = tree();
    sandbox.run("flatten tree --out tree/flat").ok();
    let first = sandbox.files("tree/flat");
    sandbox.write("tree/flat/stale.yaml", "");
    sandbox.run("flatten tree --out tree/flat").ok();
    assert_eq!(sandbox.files("tree/flat"), first);
    sandbox.run("flatten tree --out tree/app").exits(2).says("is left as it is");
    sandbox.run("flatten tree --out .").exits(2).says("holds the tree itself");
}

#[test]
fn a_chart_from_a_repository_is_unpacked_where_kustomize_looks_for_it() {
    let Some(mirror) = mirror(false) else { return };
    let chart = "helmCharts:\n- {name: rke2-metrics-server, version: 3.12.003, releaseName: m, \
                 repo: 'https://rke2-charts.rancher.io'}";
    let sandbox =
        Sandbox::new([("tree/kustomization.yaml", chart)]).env("UNITSMITH_MIRROR", mirror);
    let Some(sandbox) =
        sandbox.with_tool("helm").and_then(|sandbox| sandbox.with_tool("kustomize"))
    else {
        return;
    };
    sandbox.run("flatten tree --out out").exits(1).says("--enable-helm");
    sandbox.run("flatten tree --out out --enable-helm").ok();
    let theirs =
        sandbox.finish(sandbox.program("kustomize").args(["build", "--enable-helm", "out"]));
    assert_eq!(theirs.ok().stdout, sandbox.run("kustomize tree --enable-helm").ok().stdout);
}

#[test]
fn sylvas_units_build_with_no_network_once_flattened() {
    let (Some(units), Some(mirror)) =
        (shared("data/trees/sylva-after/kustomize-units"), mirror(true))
    else {
        return;
    };
    let sandbox = Sandbox::new([]).env("UNITSMITH_MIRROR", mirror);
    let Some(sandbox) = sandbox.with_tool("kustomize") else { return };
    for unit in ["capi", "cabpk", "cabpr", "capd", "capm3", "common-kustomize-components"] {
        sandbox.copy(&units.join(unit), &format!("tree/{unit}"));
    }
    sandbox.run("flatten tree --out out").ok();
    for unit in ["capi", "cabpk", "cabpr", "capd", "capm3"] {
        let theirs =
            sandbox.finish(sandbox.program("kustomize").args(["build", &format!("out/{unit}")]));
        assert_eq!(theirs.ok().stdout, sandbox.run(&format!("kustomize tree/{unit}")).ok().stdout);
    }
}
