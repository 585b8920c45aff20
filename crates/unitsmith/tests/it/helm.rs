//! `unitsmith helm template`, with no helm on its `PATH`.

use unitsmith_testkit::{shared, tool};

use crate::sandbox::Sandbox;

const VALUES: &str = "\
kind: ConfigMap
data:
  values: {{ toJson .Values | quote }}
  release: {{ toJson .Release | quote }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has \"a.io/v1\" }}
  files: {{ range $name, $_ := .Files }}{{ $name }},{{ end }}
";

const HOOKS: &str = "\
kind: Job
metadata: {annotations: {helm.sh/hook: pre-install}}
---
kind: Pod
metadata: {annotations: {helm.sh/hook: test}}
";

fn sandbox() -> Sandbox {
    Sandbox::new([
        ("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"),
        ("app/.helmignore", "*.bak\nnotes/\n"),
        ("app/a.bak", ""),
        ("app/notes/a.txt", ""),
        ("app/values.yaml", "size: 1\nimage: {tag: old}\n"),
        ("app/values.schema.json", r#"{"properties": {"size": {"type": "integer"}}}"#),
        ("app/crds/a.yaml", "---\nkind: CustomResourceDefinition\n---\nkind: Other\n"),
        ("app/templates/.swap", "{{"),
        ("app/templates/map.yaml", VALUES),
        ("app/templates/hooks.yaml", HOOKS),
        ("app/templates/space.yaml", "kind: Namespace\n\n---\n---\n# nothing\n"),
        ("one.yaml", "size: 2\nimage: {tag: one}\n"),
        ("two.yaml", "size: 3\n---\ntext: |\n  a"),
    ])
}

#[test]
fn helms_flags_give_helms_bytes() {
    let Some(helm) = tool("helm") else { return };
    let sandbox = sandbox();
    sandbox.finish(sandbox.program(&helm).args(["package", "app"])).ok();
    for arguments in [
        "app",
        "demo app-1.0.0.tgz -n apps --is-upgrade --include-crds",
        "demo app -f one.yaml,two.yaml --kube-version v1.29.8+rke2r1 -a a.io/v1,b.io/v1",
        "demo app --set-string a=1 --set a=2,size=4 -f one.yaml --set-json b=[1] --set-literal c=x,y",
        "demo app --set-file a=one.yaml --set image=null --no-hooks",
        "demo app --skip-tests --skip-schema-validation --set size=x",
        "demo app -s templates/hooks.yaml --show-only templates/*.yaml",
        "demo app --include-crds -s crds/a.yaml",
        "demo app -s templates/absent.yaml",
        "demo app --set size=x",
        "demo app --set size",
        "demo app --kube-version 1",
        "demo app -f absent.yaml",
        "Demo app",
    ] {
        let theirs =
            sandbox.finish(sandbox.program(&helm).arg("template").args(arguments.split(' ')));
        let ours = sandbox.run(&format!("helm template {arguments}"));
        assert_eq!((ours.code, &ours.stdout), (theirs.code, &theirs.stdout), "{arguments}: {ours}");
    }
}

#[test]
fn published_charts_succeed_and_fail_as_under_helm() {
    let Some(folder) = shared("data/charts") else { return };
    let cases: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new([]);
    // The engine's own tests compare the bytes of them all.
    for case in cases.as_array().unwrap().iter().step_by(11) {
        let arguments = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let run =
            sandbox.finish(sandbox.command("helm template").args(arguments).current_dir(&folder));
        run.exits(if case["succeeds"] == true { 0 } else { 1 });
    }
}

#[test]
fn an_error_shows_the_templates_line() {
    let sandbox = sandbox();
    sandbox.write("app/templates/bad.yaml", "kind: A\nname: {{ .Values.a.b }}\n");
    sandbox
        .run("helm template demo app")
        .exits(1)
        .says("`.Values.a.b` reads a field of nil")
        .says("app/templates/bad.yaml:2");
    sandbox.write("app/templates/bad.yaml", "{{/*\n*/ -}}\nkind: A\nname: a: b\n");
    sandbox.run("helm template demo app").exits(1).says("app/templates/bad.yaml:4");
    sandbox.write("app/templates/bad.yaml", "a: {{ genPrivateKey \"dsa\" }}");
    sandbox.run("helm template demo app").exits(1).says("lacks DSA keys").says("UNITSMITH_HELM");
}

#[test]
fn a_repeated_key_and_an_unread_value_are_warnings() {
    let sandbox = Sandbox::new([
        ("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"),
        ("app/templates/a.yaml", "kind: A\nsize: 1\nsize: {{ .Values.size }}\n"),
        ("mine.yaml", "size: 2\nsise: 3\n"),
    ]);
    let run = sandbox.run("helm template demo app -f mine.yaml --unused-values").ok();
    assert!(run.stdout.ends_with("size: 1\nsize: 2\n"), "{run}");
    let run = run.says("warning[duplicate-key]").says("app/templates/a.yaml:3");
    run.says("warning[unused-value]: no template reads `sise`")
        .says("mine.yaml:2")
        .says("has `size`");
    sandbox.run("helm template demo app --strict").exits(1);
}

#[test]
fn links_in_a_chart_are_followed_unless_they_form_a_circle() {
    let sandbox = sandbox();
    sandbox.write("common/shared.txt", "");
    std::os::unix::fs::symlink("../common", sandbox.path("app/linked")).unwrap();
    sandbox.run("helm template demo app").ok().says("linked/shared.txt");
    std::os::unix::fs::symlink(".", sandbox.path("app/circle")).unwrap();
    sandbox.run("helm template demo app").exits(1).says("links to a folder that holds it");
    sandbox.write("app/.helmignore", "circle/\n");
    sandbox.run("helm template demo app").ok();
}
