//! Charts, through the real helm.

use insta::assert_snapshot;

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
fn helm_3_and_4_give_what_an_installation_would_leave() {
    let Some(sandbox) = workspace().with_tool("helm").and_then(|it| it.with_tool("helm3")) else {
        return;
    };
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
    assert_eq!(sandbox.env("UNITSMITH_HELM", "helm3").run("render").ok().stdout, rendered.stdout);
}

#[test]
fn a_hook_is_a_warning_and_its_job_is_forced() {
    let Some(sandbox) = workspace().with_tool("helm") else { return };
    sandbox.write("units/shop/chart/templates/hook.yaml", HOOK);
    sandbox.run("render").ok().says("warning[chart-hook]").says("fluxcd.io/force: enabled");
    sandbox.run("build --strict").exits(1);
}

#[test]
fn a_render_is_cached_until_its_input_changes() {
    let Some(sandbox) = workspace().with_tool("helm") else { return };
    let random =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: r}, data: {a: a{{ randAlpha 20 }} }}";
    sandbox.write("units/shop/chart/templates/random.yaml", random);
    let first = sandbox.run("render").ok().says("warning[nondeterministic-render]").stdout;
    assert_eq!(sandbox.run("render").stdout, first);
    sandbox.replace("units/shop/unit.yaml", "mine", "other");
    assert_ne!(sandbox.run("render").says("word: other").stdout.replace("other", "mine"), first);
}

#[test]
fn a_missing_helm_is_not_the_inputs_fault_and_a_broken_template_is() {
    let sandbox = workspace();
    sandbox.run("build").exits(2).says("charts need helm");
    let Some(sandbox) = sandbox.with_tool("helm") else { return };
    sandbox.write(
        "units/shop/chart/templates/bad.yaml",
        "{{ required \"give a size\" .Values.size }}",
    );
    sandbox.run("build").exits(1).says("give a size").says("templates/bad.yaml");
}
