//! A workspace's charts, through the built-in engine and through a real helm.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, git};

use crate::sandbox::Sandbox;

const TEMPLATES: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {kubernetes: {{ .Capabilities.KubeVersion.Minor | quote }}, word: {{ .Values.word | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
---
apiVersion: v1
kind: Pod
metadata: {name: probe, annotations: {helm.sh/hook: test}}
"#;

pub(crate) const HOOK: &str = "
apiVersion: batch/v1
kind: Job
metadata: {name: seed, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: 'example.com/seed:1'}]}}}
";

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cart, plural: carts}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

/// A workspace whose one unit is the chart in `units/shop/chart`.
pub(crate) fn workspace() -> Sandbox {
    Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/edge/overlay.yaml", "kubernetes: v1.29.8+rke2r1\nunits: {shop: {}}"),
        ("units/shop/unit.yaml", "chart: {path: chart, namespace: web, values: {word: mine}}"),
        ("units/shop/chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
        ("units/shop/chart/values.yaml", "word: theirs"),
        ("units/shop/chart/templates/all.yaml", TEMPLATES),
        ("units/shop/chart/crds/cart.yaml", CRD),
    ])
}

#[test]
fn the_engine_and_helm_3_and_4_give_what_an_installation_would_leave() {
    let sandbox = workspace();
    let rendered = sandbox.run("render").ok();
    assert_snapshot!(rendered, @r#"
    exit 0
    --- stdout
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: carts.example.com
    spec:
      group: example.com
      names:
        kind: Cart
        plural: carts
      scope: Namespaced
      versions:
      - name: v1
        schema:
          openAPIV3Schema:
            type: object
        served: true
        storage: true
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: reader
    ---
    apiVersion: v1
    data:
      kubernetes: "29"
      word: mine
    kind: ConfigMap
    metadata:
      name: shop
      namespace: web
    "#);
    for name in ["helm", "helm3"] {
        let Some(sandbox) = workspace().with_tool(name) else { return };
        assert_eq!(sandbox.env("UNITSMITH_HELM", name).run("render").ok().stdout, rendered.stdout);
    }
}

#[test]
fn a_hook_is_a_warning_and_its_job_is_forced() {
    let sandbox = workspace();
    sandbox.write("units/shop/chart/templates/hook.yaml", HOOK);
    sandbox.run("render").ok().says("warning[chart-hook]").says("fluxcd.io/force: enabled");
    sandbox.run("build --strict").exits(1);
}

#[test]
fn a_render_is_cached_until_its_input_changes() {
    let sandbox = workspace();
    let random =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: r}, data: {a: a{{ randAlpha 20 }} }}";
    sandbox.write("units/shop/chart/templates/random.yaml", random);
    let first = sandbox.run("render").ok().says("warning[nondeterministic-render]").stdout;
    assert_eq!(sandbox.run("render").stdout, first);
    sandbox.replace("units/shop/unit.yaml", "mine", "other");
    assert_ne!(sandbox.run("render").says("word: other").stdout.replace("other", "mine"), first);
}

#[test]
fn a_helm_is_needed_only_if_one_is_named() {
    let sandbox = workspace();
    sandbox.run("build").ok();
    // What the engine has left in the cache does not stand for what helm would print.
    let sandbox = sandbox.env("UNITSMITH_HELM", "helm");
    sandbox.run("build").exits(2).says("`helm` was not found");
    sandbox.run("helm template units/shop/chart").exits(2).says("`helm` was not found");
}

/// The workspace with one more template, a ConfigMap `a` whose `data` has these lines.
fn with_data(lines: &str) -> Sandbox {
    let sandbox = workspace();
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n";
    sandbox.write("units/shop/chart/templates/a.yaml", format!("{head}{lines}"));
    sandbox
}

#[test]
fn an_error_points_at_the_templates_line() {
    let run = with_data("  a: {{ required \"give a size\" .Values.size }}").run("build").exits(1);
    run.says("give a size").says("units/shop/chart/templates/a.yaml:6");
    with_data("  a: b\n  c: {{ .Values.word }}: d").run("build").exits(1).says("a.yaml:7");
}

#[test]
fn what_the_engine_lacks_is_left_to_a_real_helm() {
    let sandbox = with_data("  a: {{ printf \"%b\" 1.5 }}");
    sandbox.run("render").exits(1).says("a.yaml:6").says("UNITSMITH_HELM");
    let Some(sandbox) = sandbox.env("UNITSMITH_HELM", "helm").with_tool("helm") else { return };
    sandbox.run("render").ok().says("p-52");
    let template = "helm template demo units/shop/chart --set word=flag";
    sandbox.run(template).ok().says("p-52").says("word: \"flag\"");
}

#[test]
fn a_helmignore_leaves_files_out() {
    let sandbox = workspace();
    sandbox.write("units/shop/chart/.helmignore", "drafts/");
    sandbox.write("units/shop/chart/templates/drafts/a.yaml", "{{ fail \"a draft\" }}");
    sandbox.run("render").ok();
}

#[test]
fn a_value_that_two_renders_would_agree_on_is_still_found_to_vary() {
    let sandbox =
        with_data("  year: y{{ now | date \"2006\" }}\n  one: \"{{ randInt 0 1 }}\"\n  fixed: x\n");
    sandbox.run("build").exits(1).says("changes with every render, in `data.one`, `data.year`\n");

    // It is followed through kustomize: to where it is copied, and not to where it is replaced.
    let patches = "
kustomize:
  patches:
  - target: {name: a}
    patch: |
      - {op: copy, from: /data/year, path: /data/copy}
      - {op: remove, path: /data/one}
      - {op: replace, path: /data/year, value: fixed}
";
    sandbox.write("units/shop/unit.yaml", sandbox.read("units/shop/unit.yaml") + patches);
    sandbox.run("build").exits(1).says("changes with every render, in `data.copy`\n");
}

#[test]
fn helm_charts_of_a_kustomization_are_traced_too() {
    let sandbox = with_data("  year: y{{ now | date \"2006\" }}\n");
    sandbox.write("units/shop/chart/values.yaml", "{word: theirs, spare: 1}");
    let unit = "kustomize:\n  helmGlobals: {chartHome: .}\n  helmCharts:\n  - name: chart\n    \
        nameTemplate: '{{ \"{{ lower `SHOP` }}\" }}'\n    valuesInline:\n      wrod: mine\n";
    sandbox.write("units/shop/unit.yaml", unit);
    let run = sandbox.run("render").says("in `data.year`").says("no template reads `wrod`");
    assert!(!run.says("unit.yaml:7").stderr.contains("spare"));
    sandbox.write("units/shop/chart/templates/a.yaml", "");
    sandbox.run("render").ok().says("name: shop");
}

#[test]
fn a_value_that_no_template_reads_is_reported_at_its_line() {
    let sandbox = workspace();
    sandbox.write("units/shop/mine.yaml", "word: mine\nwrod: typo\n");
    let unit = "chart:\n  path: chart\n  valuesFiles: [mine.yaml]\n  values:\n    size: 3\n";
    sandbox.write("units/shop/unit.yaml", unit);
    for _cold_and_warm in 0..2 {
        let run = sandbox.run("check").ok().says("no template reads `wrod`").says("mine.yaml:2");
        run.says("the chart has `word`").says("no template reads `size`").says("unit.yaml:5");
    }
}

#[test]
fn blame_follows_a_field_to_its_template_and_its_values() {
    let sandbox = with_data("  plain: x\n  both: \"{{ .Values.word }}-{{ .Values.size }}\"\n");
    sandbox.write("units/shop/chart/values.yaml", "word: theirs\nsize: 1\n");
    sandbox.run("render").ok();
    assert_snapshot!(sandbox.run("blame edge ConfigMap/a data").ok(), @r"
    exit 0
    --- stdout
    ConfigMap/web/a, in the unit shop

    units/shop/chart/templates/a.yaml
         7  data.both: mine-1
              from `word`, set in units/shop/unit.yaml:1
              from `size`, set in units/shop/chart/values.yaml:2
         6  data.plain: x
    ");
    let json = sandbox.run("blame edge carts.example.com spec.group --format json").ok().json();
    assert_eq!(json["fields"][0]["file"], "units/shop/chart/crds/cart.yaml");
    assert_eq!(json["fields"][0]["line"], 6);
}

#[test]
fn of_a_key_that_a_chart_prints_twice_the_last_wins() {
    let sandbox = with_data("  size: first\n  size: last\n");
    let ours = sandbox.run("render").ok().says("warning[duplicate-key]").says("a.yaml:7");
    assert!(ours.stdout.contains("size: last") && !ours.stdout.contains("first"), "{ours}");
    let Some(sandbox) = sandbox.env("UNITSMITH_HELM", "helm").with_tool("helm") else { return };
    assert_eq!(sandbox.run("render").ok().says("warning[duplicate-key]").stdout, ours.stdout);
}

#[test]
fn a_flattened_chart_is_told_that_lookup_finds_nothing() {
    let sandbox = with_data("  a: {{ lookup \"v1\" \"Secret\" \"web\" \"db\" | len | quote }}");
    sandbox.run("check --details").ok().says("note[chart-lookup]").says("`lookup` of Secret/db");
    assert!(!workspace().run("check --details").ok().to_string().contains("lookup"));
}

#[test]
fn what_a_chart_makes_of_a_value_that_goes_into_a_secret_is_hidden() {
    let sandbox = with_data("  mark: {{ .Values.phrase | sha1sum }}\n  word: {{ .Values.word }}");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata:\n  \
        a: {{ printf \"say %s to %s\" .Values.phrase .Values.word | b64enc }}";
    sandbox.write("units/shop/chart/templates/s.yaml", secret);
    sandbox.replace("units/shop/unit.yaml", "word: mine", "word: gatekeeper, phrase: opensesame");
    let mark = sandbox.run("render").ok().stdout.split_once("mark: ").unwrap().1[..40].to_string();
    let blamed = sandbox.run("blame edge ConfigMap/a").ok().says("data.mark: (hidden)");
    assert!(!blamed.says("data.word: gatekeeper").stdout.contains(&mark));
}

/// Makes a password once, finds it again in an upgrade, and fails there if it is gone.
pub(crate) const KEEPS_PASSWORD: &str = r#"
{{- $running := dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "db") }}
{{- if and .Release.IsUpgrade (not $running) }}{{ fail "give the password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ $running | default (randAlphaNum 16 | b64enc) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: state}
data:
  phase: {{ ternary "upgrade" "install" .Release.IsUpgrade }}
  size: "{{ .Values.size }}"
"#;

#[test]
fn a_chart_that_flux_installs_is_reviewed_as_an_upgrade() {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/old/overlay.yaml", "units: {shop: {version: v1}}"),
        ("overlays/new/overlay.yaml", "units: {shop: {version: v2}}"),
        ("overlays/bad/overlay.yaml", "upgradesFrom: [old]\nunits: {shop: {version: v3}}"),
        (
            "units/shop/unit.yaml",
            "version: v1\nchart: {git: 'https://example.com/shop.git', path: chart, delivery: helmRelease, values: {size: 3}}",
        ),
    ]);
    let upstream = "../upstream/example.com/shop.git";
    sandbox.write(
        &format!("{upstream}/chart/Chart.yaml"),
        "{apiVersion: v2, name: shop, version: 1.0.0}",
    );
    for (name, text) in [
        ("v1", KEEPS_PASSWORD.into()),
        ("v2", KEEPS_PASSWORD.replace(".Values.size", ".Values.sizes | default 1")),
        ("v3", KEEPS_PASSWORD.replace(r#""data" "password""#, r#""data" "other""#)),
    ] {
        sandbox.write(&format!("{upstream}/chart/templates/all.yaml"), text);
        commit(&sandbox.path(upstream));
        git(&sandbox.path(upstream), &format!("tag {name}"));
    }
    sandbox.run("lock").ok();
    assert!(sandbox.run("render old").ok().stdout.contains("password: \"\""));
    for _cold_and_warm in 0..2 {
        sandbox.run("diff old old").ok().says("No change");
        let bump = sandbox.run("diff old new").ok().says("the release loses `size: 3`").to_string();
        assert_eq!(bump.matches("[unused-value]").count(), 1, "{bump}");
        assert!(!["phase", "Secret", "lookup"].iter().any(|noise| bump.contains(noise)), "{bump}");
        sandbox.run("bump shop@v3 --overlay old --dry-run").says("error[upgrade-render-failed]");
        for command in ["diff old bad", "check bad"] {
            let run = sandbox.run(command).exits(1).says("error[upgrade-render-failed]");
            run.says("give the password").says("all.yaml:3");
        }
    }
}
