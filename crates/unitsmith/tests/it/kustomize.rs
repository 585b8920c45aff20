//! `unitsmith kustomize`, with the real one as the oracle for its flags.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, git};

use crate::sandbox::{Run, Sandbox};

const OBJECTS: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: Web, namespace: shop}
spec: {template: {spec: {containers: [{name: web, image: 'example.com/web:1'}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
";

fn app(kustomization: &str) -> Sandbox {
    Sandbox::new([("app/objects.yaml", OBJECTS), ("app/kustomization.yaml", kustomization)])
}

fn real(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.finish(sandbox.program("kustomize").args(arguments.split_whitespace()))
}

#[track_caller]
fn agree(sandbox: &Sandbox, arguments: &str) -> Run {
    let (ours, theirs) = (sandbox.run(&format!("kustomize {arguments}")), real(sandbox, arguments));
    assert_eq!((ours.code, &ours.stdout), (theirs.code, &theirs.stdout), "{ours}\n{theirs}");
    ours
}

#[test]
fn flags_do_what_kustomizes_do() {
    let Some(sandbox) = app("resources: [objects.yaml]").with_tool("kustomize") else { return };
    sandbox.write("outer/kustomization.yaml", "resources: [../app/objects.yaml]");
    for flags in ["", "--reorder none", "--reorder=legacy", "--enable-managedby-label"] {
        agree(&sandbox, &format!("build app {flags}")).ok();
    }
    agree(&sandbox, "build app --enable-alpha-plugins --enable-exec --enable-helm=false").ok();
    let repeated = "--enable-exec=true --enable-helm --enable-helm --reorder none --reorder legacy";
    agree(&sandbox, &format!("build app {repeated} --output=")).ok();
    agree(&sandbox, "build outer").exits(1);
    agree(&sandbox, "build --load-restrictor LoadRestrictionsNone outer").ok();
    agree(&sandbox, "version").ok();
    agree(&sandbox.env("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL", "on"), "build app").says("managed-by");
}

#[test]
fn files_and_paths_as_other_tools_write_them() {
    let target =
        r"patches: [{target: {name: '\QWeb\E'}, patch: '- {op: add, path: /a, value: 1}'}]";
    let sandbox = app(&format!("resources: [gone/../objects.yaml/, wide.yaml]\n{target}"));
    let Some(sandbox) = sandbox.with_tool("kustomize") else { return };
    sandbox.replace("app/objects.yaml", "---\n", "---\r\n\u{feff}");
    let wide = "\u{feff}kind: Wide\r\nmetadata: {name: é}\r\n".encode_utf16();
    sandbox.write("app/wide.yaml", wide.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    agree(&sandbox, "build app").ok().says("a: 1").says("name: é");
}

#[test]
fn each_silent_loss_is_reported() {
    let patch = |spec: &str| {
        format!(
            "patches: [{{target: {{name: Web}}, patch: '{{kind: A, metadata: {{name: a}}, {spec}}}'}}]"
        )
    };
    let generated = "secretGenerator: [{name: tls}]";
    let route = |spec: &str| format!("kind: Route\nmetadata: {{name: r}}\nspec: {spec}");
    let twins = "apiVersion: v1\nkind: Pod\nmetadata: {name: Web}\n\
                 spec: {containers: [{name: a, env: [{name: A, value: a}, {name: A, value: b}]}]}";
    for (fields, more, expected) in [
        (
            patch("spec: {strategy: {$retainKeys: [type]}}"),
            String::new(),
            "`$retainKeys` is copied",
        ),
        (patch("spec: {a: 1}, spec: {b: 2}"), String::new(), "the later value is ignored"),
        (patch("$patch: replace"), String::new(), "changes nothing"),
        (patch("a: 1"), twins.into(), "of two entries `name: A`"),
        ("namePrefix: a\nnameprefix: b".into(), String::new(), "are one key"),
        ("---\nnamePrefix: a".into(), String::new(), "only the first document"),
        (generated.into(), route("{certificateRefs: [{name: tls}]}"), "dangling-reference"),
        (generated.into(), route("{credentialName: tls}"), "dangling-reference"),
        (generated.into(), route("{secrets: [tls]}"), "dangling-reference"),
    ] {
        let sandbox = app(&format!("resources: [objects.yaml, more.yaml]\n{fields}"));
        sandbox.write("app/more.yaml", more);
        sandbox.run("kustomize app").ok().says(expected);
    }
}

#[test]
fn output_goes_to_a_file_or_a_folder() {
    let Some(sandbox) = app("resources: [objects.yaml]").with_tool("kustomize") else { return };
    sandbox.write("one/kustomization.yaml", "resources: [../app]\nnamespace: shop");
    for input in ["app", "one"] {
        let [ours, theirs] = ["ours", "theirs"].map(|who| format!("{who}-{input}"));
        for folder in [&ours, &theirs] {
            sandbox.write(&format!("{folder}/kept"), "");
        }
        for output in ["", "/all.yaml"] {
            sandbox.run(&format!("kustomize {input} -o {ours}{output}")).ok();
            real(&sandbox, &format!("build {input} -o {theirs}{output}")).ok();
        }
        assert_eq!(sandbox.files(&ours), sandbox.files(&theirs));
        assert_eq!(sandbox.files(&ours).len(), 5);
    }
}

#[test]
fn a_name_cannot_lead_out_of_the_output_folder() {
    let sandbox = app("resources: [objects.yaml]\nnameSuffix: /../../x");
    sandbox.write("out/kept", "");
    sandbox.run("kustomize app -o out").exits(1).says("cannot be named");
    assert_eq!(sandbox.files("out").len(), 1);
}

#[test]
fn charts_get_the_flags_and_values_that_kustomize_gives_them() {
    let sandbox = Sandbox::new([
        ("charts/c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}"),
        ("charts/c/values.yaml", "{a: own, b: own, list: [1, 2]}"),
        (
            "charts/c/templates/c.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata:\n  \
             values: {{ toJson .Values | quote }}\n  namespace: {{ .Release.Namespace }}\n  \
             kube: {{ .Capabilities.KubeVersion.Version }}\n  \
             apis: '{{ .Capabilities.APIVersions.Has \"a/v1\" }} {{ .Capabilities.APIVersions.Has \"b/v1\" }}'",
        ),
        ("more.yaml", "c: more"),
    ]);
    let Some(sandbox) =
        sandbox.with_tool("kustomize").and_then(|sandbox| sandbox.with_tool("helm"))
    else {
        return;
    };
    for mode in ["override", "merge", "replace"] {
        let chart = format!(
            "{{name: c, releaseName: r, kubeVersion: v1.29.0, apiVersions: [a/v1], valuesMerge: {mode}, \
             valuesInline: {{a: inline, list: [3]}}, additionalValuesFiles: [more.yaml]}}"
        );
        sandbox.write("kustomization.yaml", format!("namespace: shop\nhelmCharts: [{chart}]"));
        agree(&sandbox, "build --enable-helm").ok();
    }
    let flags = "--helm-kube-version v1.30.1 --helm-api-versions b/v1 --helm-command helm";
    agree(&sandbox, &format!("build --enable-helm {flags}")).ok().says("v1.29.0");
    sandbox.replace("kustomization.yaml", "kubeVersion: v1.29.0, apiVersions: [a/v1], ", "");
    agree(&sandbox, &format!("build --enable-helm {flags}")).ok().says("v1.30.1");
    agree(&sandbox, "build").exits(1).says("--enable-helm");
    sandbox.run("kustomize --enable-helm --helm-command nothing").exits(2);
}

#[test]
fn a_git_url_is_built_as_a_target_or_as_a_base() {
    let sandbox = app("resources: [objects.yaml]\nnamePrefix: old-");
    commit(&sandbox.path("."));
    git(&sandbox.path("."), "tag v1");
    sandbox.replace("app/kustomization.yaml", "old-", "new-");
    let Some(sandbox) = sandbox.with_tool("kustomize").and_then(|sandbox| sandbox.with_tool("git"))
    else {
        return;
    };
    let url = format!("file://{}//app?ref=v1&submodules=false", sandbox.path(".").display());
    agree(&sandbox, &format!("build {url}")).ok().says("old-Web");
    let kustomization = format!("resources: ['{url}']\nbuildMetadata: [originAnnotations]");
    sandbox.write("top/kustomization.yaml", kustomization);
    agree(&sandbox, "build top").ok().says("ref: v1");
}

#[test]
fn a_link_named_kustomize_answers_build_and_version() {
    let sandbox = app("resources: [objects.yaml]");
    let link = sandbox.path("../bin/kustomize");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_unitsmith"), link).unwrap();
    assert_eq!(real(&sandbox, "build app").ok().stdout, sandbox.run("kustomize app").stdout);
    assert_eq!(real(&sandbox, "version --short").ok().stdout, "v5.8.1\n");
    assert_eq!(real(&sandbox, "version -o json").ok().json()["version"], "v5.8.1");
    real(&sandbox, "edit set image a=b").exits(2).says("has no `kustomize edit`");
}

#[test]
fn what_kustomize_keeps_quiet_about_goes_to_stderr() {
    let sandbox = app("\
resources: [objects.yaml, job.yaml]
namePrefix: a-
namePrefix: b-
configMapGenerator: [{name: script, literals: [a=b]}]
images: [{name: example.com/webb, newTag: '2'}]
patches:
- target: {kind: Deployment, name: web}
  patch: '[{\"op\": \"remove\", \"path\": \"/spec\"}]'
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: Web, namespace: shop}
    spec:
      template:
        spec:
          containers:
          - {name: web, image: other, $patch: replace}
");
    let job = "apiVersion: example.com/v1\nkind: Task\nmetadata: {name: t}\nspec:\n  configMapRef: {name: script}";
    sandbox.write("app/job.yaml", job);
    let run = sandbox.run("kustomize app").ok();
    assert_snapshot!(run.stderr, @r"
    warning[dangling-reference]: Task/b-t refers to ConfigMap `script`, which is generated as ConfigMap/b-script-4h2mbtbbt6
     --> app/job.yaml:5:24
      |
    5 |   configMapRef: {name: script}
      |                        ^^^^^^^
      |
      = help: name the field under `nameReference` in `configurations`, or set `disableNameSuffixHash`

    warning[duplicate-key]: the key `namePrefix` is repeated (first on line 2); the earlier value is ignored
     --> app/kustomization.yaml:3:1
      |
    3 | namePrefix: b-
      | ^^^^^^^^^^^^^^
      |
      = help: join the two into one

    warning[unmatched-image]: the image override `example.com/webb` matches nothing
     --> app/kustomization.yaml:5:17
      |
    5 | images: [{name: example.com/webb, newTag: '2'}]
      |                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: did you mean `example.com/web`?

    warning[unmatched-patch]: the patch's target matches nothing: kind `Deployment`, name `web`
     --> app/kustomization.yaml:7:11
      |
    7 | - target: {kind: Deployment, name: web}
      |           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: the nearest is Deployment/shop/Web (apps/v1)

    warning[patch-entry-dropped]: the patch's entry `name: web` is ignored, in Deployment/shop/Web
      --> app/kustomization.yaml:17:11
       |
    17 |           - {name: web, image: other, $patch: replace}
       |           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
       |
       = help: `$patch: replace` does not work on one entry; use a JSON patch
    ");
    assert_eq!(sandbox.run("kustomize app --strict").exits(1).stdout, run.stdout);
    if let Some(sandbox) = sandbox.with_tool("kustomize") {
        agree(&sandbox, "build app");
    }
}

#[test]
fn an_unmatched_entry_is_an_error_in_a_unit_and_a_note_upstream() {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/edge/overlay.yaml", "units: {app: {}}"),
        (
            "units/app/unit.yaml",
            "kustomize:\n  resources: ['https://example.com/o/r.git//a?ref=v1']\n",
        ),
        ("../upstream/example.com/o/r.git/a/objects.yaml", OBJECTS),
        (
            "../upstream/example.com/o/r.git/a/kustomization.yaml",
            "resources: [objects.yaml]\nimages: [{name: theirs, newTag: '2'}]",
        ),
    ]);
    let upstream = sandbox.path("../upstream/example.com/o/r.git");
    commit(&upstream);
    git(&upstream, "tag v1");
    sandbox.run("lock").ok();
    let severities = |run: Run| {
        let findings = run.json()["findings"].as_array().unwrap().clone();
        let unmatched = findings.into_iter().filter(|finding| finding["code"] == "unmatched-image");
        unmatched
            .map(|finding| finding["severity"].as_str().unwrap().to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(severities(sandbox.run("build edge --format json")), ["note"]);
    sandbox.replace("units/app/unit.yaml", "  resources", "  images: [{name: ours}]\n  resources");
    assert_eq!(severities(sandbox.run("build edge --format json").exits(1)), ["error", "note"]);
}

#[test]
fn an_empty_result_fails_unless_it_is_allowed() {
    let sandbox = app("resources: []");
    sandbox.run("kustomize app").exits(1).says("empty-output");
    assert_eq!(sandbox.run("kustomize app --allow-empty").ok().stdout, "");
}

#[test]
fn a_plugin_is_refused_by_name() {
    let sandbox = app("generators: [sops.yaml]");
    sandbox.write("app/sops.yaml", "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: s}");
    assert_snapshot!(sandbox.run("kustomize app --enable-alpha-plugins --enable-exec"), @r"
    exit 1
    --- stderr
    error[build-failed]: the plugin `ksops` (viaduct.ai/v1) is not built in
     --> app/sops.yaml:1:1
      |
    1 | apiVersion: viaduct.ai/v1
      | ^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: exec and container plugins are never run; commit their output instead
    ");
}

#[test]
fn bases_that_loop_or_multiply_are_refused() {
    let sandbox = app("resources: [../other]");
    sandbox.write("other/kustomization.yaml", "resources: [../app]");
    sandbox.run("kustomize app").exits(1).says("cycle");
    for level in 0..120 {
        let next = format!("resources: [../{}]", level + 1);
        sandbox.write(&format!("{level}/kustomization.yaml"), next);
    }
    sandbox.run("kustomize 0").exits(1).says("deeper than 100");
}
