//! One definition for many versions and many clusters: `when`, version tests, `from` and
//! `hashTemplates`.

use unitsmith_testkit::repository;

use crate::sandbox::Sandbox;

fn map(name: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: default}}}}")
}

#[test]
fn an_entry_counts_only_when_its_condition_holds() {
    let unit = r#"
version: v1.9.0
kustomize:
  resources:
    - {path: old.yaml, when: "{{ version is version('<1.10') }}"}
    - {path: new.yaml, when: "{{ version is version('>=1.10') }}"}
  patches:
    - when: "{{ version is not version('<1.10') }}"
      target: {name: new}
      patch: "[{op: add, path: /data, value: {minor: '{{ version | minor }}', size: '{{ values.size }}'}}]"
"#;
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("units/app/unit.yaml", unit),
        ("units/app/old.yaml", &map("old")),
        ("units/app/new.yaml", &map("new")),
        (
            "overlays/old/overlay.yaml",
            "units: {app: {images: [{name: none, newTag: '1', when: false}]}}",
        ),
        ("overlays/new/overlay.yaml", "units: {app: {version: v1.10.0-rc.1, values: {size: big}}}"),
    ]);
    sandbox.run("build --all --strict").ok();
    assert!(sandbox.read("dist/old/units/app/resources.yaml").contains("name: old"));
    let new = sandbox.read("dist/new/units/app/resources.yaml");
    assert!(new.contains("minor: \"1.10\"") && !new.contains("name: old"), "{new}");

    for (right, wrong, said) in [
        ("version is version('>=1.10')", "version >= 'v1.10'", "compares a version as text"),
        ("version('>=1.10')", "version('newest')", "not a version range"),
        ("{path: old.yaml", "{paht: old.yaml", "did you mean `path`"),
        ("is version('<1.10') }}", "}}", "must be true or false"),
    ] {
        sandbox.write("units/app/unit.yaml", unit.replacen(right, wrong, 1));
        sandbox.run("check new --strict").exits(1).says(said).says("units/app/unit.yaml:");
    }
}

/// Ten clusters from the catalog's definition, without the providers that it waits for.
fn fleet() -> Sandbox {
    let sandbox = Sandbox::new([("unitsmith.yaml", "format: 1")]);
    sandbox.copy(&repository().join("units/rke2-cluster"), "units/rke2-cluster");
    let unit = sandbox.read("units/rke2-cluster/unit.yaml");
    let own = unit.split_once("hashTemplates").unwrap().1;
    sandbox.write(
        "units/rke2-cluster/unit.yaml",
        format!("version: v1.29.8+rke2r1\nhashTemplates{own}"),
    );
    let cluster =
        |at| format!("  edge-{at}: {{from: rke2-cluster, values: {{workers: {}}}}}\n", at + 1);
    sandbox.write(
        "overlays/old/overlay.yaml",
        format!("units:\n{}", String::from_iter((0..10).map(cluster))),
    );
    sandbox
}

#[test]
fn each_use_of_a_definition_has_its_own_name_values_and_version() {
    let sandbox = fleet();
    sandbox.run("build old --strict").ok().says("10 units");
    let last = sandbox.read("dist/old/units/edge-9/resources.yaml");
    assert!(last.contains("namespace: edge-9") && last.contains("replicas: 10"), "{last}");
    sandbox.run("bump edge-3@v1.31.1+rke2r1 --overlay old").exits(1).says("version-skipped");
    sandbox.run("bump edge-3@v1.30.4+rke2r1 --overlay old").ok();
    sandbox.run("bump rke2-cluster@v1.29.9+rke2r1").ok();
    let versions = sandbox.read("snapshots/old.yaml");
    assert!(
        versions.contains("v1.30.4+rke2r1")
            && versions.contains("v1.29.9+rke2r1")
            && !versions.contains("v1.29.8+")
    );
    for (units, said) in [
        ("a: {from: rke2-clustr}", "did you mean"),
        ("rke2-cluster: {from: rke2-cluster}", "cannot take `from`"),
    ] {
        sandbox.write("overlays/old/overlay.yaml", format!("units: {{{units}}}"));
        sandbox.run("check old").exits(1).says(said);
    }
}

#[test]
fn an_edit_of_a_hashed_template_rolls_and_is_not_refused() {
    let sandbox = fleet();
    sandbox.write(
        "overlays/new/overlay.yaml",
        "extends: old\nunits: {edge-1: {values: {nodeImage: 'kindest/node:v1.29.9'}}}",
    );
    let report = sandbox.run("diff old new --format json").ok().json();
    let grave = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["severity"] != "note");
    let messages: Vec<_> = grave.map(|finding| finding["message"].as_str().unwrap()).collect();
    assert!(
        messages.len() == 2 && messages.iter().all(|message| message.contains("will replace")),
        "{messages:#?}"
    );
    sandbox.replace("units/rke2-cluster/unit.yaml", "hashTemplates: true", "");
    sandbox.run("diff old new").exits(1).says("immutable-field");
}

#[test]
fn a_template_that_nothing_refers_to_is_not_renamed_in_silence() {
    let sandbox = fleet();
    sandbox.replace(
        "units/rke2-cluster/workers.yaml",
        "        kind: DockerMachineTemplate",
        "        kind: Other",
    );
    sandbox.run("build old").exits(1).says("nothing in the unit refers to").says("workers.yaml:");
}
