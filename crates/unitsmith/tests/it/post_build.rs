//! What a unit's `flux` has Flux do to its objects is seen by the rules, and is not shipped.

use unitsmith_testkit::commit;

use crate::sandbox::Sandbox;

const UNIT: &str = "units/a/unit.yaml";
const OBJECTS: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, namespace: default}
spec:
  selector: {matchLabels: {app: '${APP}'}}
  template:
    metadata: {labels: {app: '${APP}'}}
    spec: {containers: [{name: a, image: 'nginx:${TAG:=1.26}'}]}
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: default}
stringData: {dsn: '${DSN}'}
";

fn sandbox(unit: &str) -> Sandbox {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/o/overlay.yaml", "units: {a: {}}"),
        ("units/a/a.yaml", OBJECTS),
        (UNIT, unit),
    ]);
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn the_rules_and_the_images_go_by_the_values_that_flux_will_substitute() {
    let sandbox = sandbox("flux: {postBuild: {substitute: {APP: one, DSN: hunter1}}}");
    sandbox.replace(UNIT, "one, DSN: hunter1", "two, DSN: hunter2, TAG: latest");
    let run = sandbox.run("diff o@HEAD o").exits(1).says("immutable-field").says("floating-image");
    assert!(run.stdout.contains("stringData.dsn") && !run.to_string().contains("hunter"), "{run}");
    sandbox.run("build").ok();
    assert_eq!(sandbox.read("dist/o/images.txt"), "nginx:latest\n");
    assert!(sandbox.read("dist/o/units/a/resources.yaml").contains("${TAG:=1.26}"));
    assert_eq!(sandbox.run("render").ok().stdout, sandbox.read("dist/o/units/a/resources.yaml"));
    sandbox.run("diff dist/o o").ok().says("No change");
}

#[test]
fn a_variable_that_the_cluster_may_set_stays_open() {
    let from = "substituteFrom: [{kind: ConfigMap, name: a}]";
    let sandbox = sandbox(&format!("flux: {{postBuild: {{substitute: {{APP: one}}, {from}}}}}"));
    sandbox.run("build").ok();
    assert!(sandbox.read("dist/o/units/a/rendered.yaml").contains("nginx:${TAG:=1.26}"));
    sandbox.replace(UNIT, "one", "two");
    sandbox.run("diff o@HEAD o").exits(1).says("immutable-field");
}

#[test]
fn a_patch_by_flux_is_no_change_of_delivery() {
    let sandbox = sandbox("substitute: {APP: one, DSN: hunter2, IDLE: a}\n");
    let patch = "flux: {commonMetadata: {labels: {a: b}}}";
    sandbox.write(UNIT, sandbox.read(UNIT) + patch);
    sandbox.run("diff o@HEAD o").ok().says("Objects: 2 changed");
    assert!(!sandbox.run("check").says("IDLE").to_string().contains("hunter2"));
}

#[test]
fn a_variable_reaches_a_chart_that_flux_installs_only_through_its_values() {
    let sandbox = sandbox("");
    let chart = |path: &str| format!("../upstream/example.com/r/c/{path}");
    sandbox.write(&chart("Chart.yaml"), "{apiVersion: v2, name: c, version: 1.0.0}");
    let data = "data:\n  given: {{ .Values.given }}\n  own: ${OWN:=d}";
    let template = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\n{data}");
    sandbox.write(&chart("templates/a.yaml"), template);
    commit(&sandbox.path("../upstream/example.com/r"));
    unitsmith_testkit::git(&sandbox.path("../upstream/example.com/r"), "tag v1");
    sandbox.write(
        UNIT,
        "chart: {git: 'https://example.com/r', ref: v1, path: c, delivery: helmRelease, \
         values: {given: '${GIVEN:=d}'}}\nflux: {postBuild: {substitute: {GIVEN: a, OWN: b}}}",
    );
    sandbox.run("lock").ok();
    let run = sandbox.run("check").exits(1).says("nothing will expand `${OWN:=…}`");
    assert!(!run.stdout.contains("${GIVEN:=…}"), "{run}");
}
