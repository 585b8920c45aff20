//! `plan`, on a Helm repository that each test makes.

use serde_json::{Value, json};
use unitsmith_testkit::{commit, git};

use crate::sandbox::Sandbox;
use crate::upstream::charts;

/// `core` goes up two minors at a time, and each version runs on a few of Kubernetes. `addon` 1
/// needs a core below 1.4.
fn workspace() -> Sandbox {
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        (
            "overlays/prod/overlay.yaml",
            "kubernetes: v1.30.4+rke2r1 # today\nunits:\n  core: {}\n  addon: {}\n  convert: {}\n",
        ),
        (
            "units/core/unit.yaml",
            "version: 1.1.0\nchart: {repo: 'https://charts.example.com', name: core}\nupstream: {step: {minors: 2}}",
        ),
        (
            "units/addon/unit.yaml",
            "version: 1.0.0\nchart: {repo: 'https://charts.example.com', name: addon}\n\
            requires: [{unit: core, version: '<1.4', until: 2.0.0, because: '<b>it</b> uses the old API'}]",
        ),
        ("units/convert/unit.yaml", "migration: {unit: core, crossing: 1.5.0}"),
        (
            "units/convert/note.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: convert, namespace: default}}",
        ),
    ]);
    charts(
        &sandbox,
        &[
            ("core", "1.1.0", "kubeVersion: <1.31.0-0"),
            ("core", "1.2.0", "kubeVersion: <1.31.0-0"),
            ("core", "1.3.0", "kubeVersion: <1.33.0-0"),
            ("core", "1.3.10", "kubeVersion: <1.33.0-0"),
            ("core", "1.5.0", "kubeVersion: '>=1.32.0-0'"),
            ("core", "1.9.0", ""),
            ("addon", "1.0.0", ""),
            ("addon", "2.0.0", ""),
            ("addon", "3.0.0", ""),
        ],
    );
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    sandbox.run("lock").ok();
    sandbox.run("snapshot").ok();
    sandbox
}

/// Each step as `UNIT@VERSION…`.
fn steps(sandbox: &Sandbox, targets: &str) -> Vec<String> {
    let plan = sandbox.run(&format!("plan prod {targets} --format json")).ok().json();
    let step = |step: &Value| {
        assert!(!step["because"].as_array().unwrap().is_empty(), "{step}");
        let moves = step["moves"].as_object().unwrap().iter();
        let mut moves: Vec<_> = moves
            .map(|(unit, change)| format!("{unit}@{}", change["to"].as_str().unwrap()))
            .collect();
        moves.sort();
        moves.join(" ")
    };
    plan["steps"].as_array().unwrap().iter().map(step).collect()
}

const WAY: [&str; 4] = [
    "core@1.3.10",
    "kubernetes@v1.31.0+rke2r1",
    "kubernetes@v1.32.0+rke2r1",
    "addon@2.0.0 core@1.5.0",
];

#[test]
fn others_move_only_when_and_as_far_as_they_must() {
    let sandbox = workspace();
    let before = sandbox.files(".");
    assert_eq!(steps(&sandbox, "core@1.5"), WAY);
    assert_eq!(steps(&sandbox, "core@1.3"), WAY[..1]);
    assert_eq!(steps(&sandbox, "kubernetes@v1.31"), WAY[..2]);
    assert_eq!(steps(&sandbox, "core@1.1.0 kubernetes@v1.30"), [""; 0]);
    let last = &sandbox.run("plan prod core@1.5 --format json").json()["steps"][3];
    assert_eq!((&last["migrations"], &last["verdict"]), (&json!(["convert"]), &json!("routine")));
    assert!(last["because"].to_string().contains("uses the old API"), "{last}");
    assert!(sandbox.files(".") == before);
}

#[test]
fn kubernetes_takes_the_newest_patch_that_its_distribution_has_tagged() {
    let sandbox = workspace();
    sandbox.write("../upstream/github.com/rancher/rke2/README", "");
    let repository = sandbox.path("../upstream/github.com/rancher/rke2");
    commit(&repository);
    for tag in ["v1.31.9+rke2r1", "v1.31.10+rke2r1", "v1.31.11-rc1+rke2r1", "v1.32.2+rke2r2"] {
        git(&repository, &format!("tag {tag}"));
    }
    assert_eq!(
        steps(&sandbox, "kubernetes")[1..],
        ["kubernetes@v1.31.10+rke2r1", "kubernetes@v1.32.2+rke2r2"]
    );
}

#[test]
fn without_a_path_it_names_only_the_rules_that_conflict() {
    let sandbox = workspace();
    let found = sandbox.run("plan prod core@1.5 addon@1.0.0 --format json").exits(1).json();
    assert_eq!((found["findings"].as_array().unwrap().len(), &found["steps"]), (1, &json!([])));
    sandbox
        .run("plan prod core@1.5 addon@1.0.0")
        .exits(1)
        .says("uses the old API")
        .says("`addon` is to stay");
    sandbox.run("plan prod core").exits(1).says("at most 2 minors");
    sandbox.run("plan prod kubernetes@v1.29").exits(1).says("cannot go down");
    sandbox.run("plan prod core core@1.3").exits(2).says("named twice");
    sandbox.run("plan prdo core").exits(2).says("did you mean `prod`");
}

#[test]
fn markdown_has_a_diagram_and_keeps_text_as_text() {
    let text = workspace().run("plan prod core@1.5 --format markdown").ok().stdout;
    assert!(
        text.contains("```mermaid\nflowchart TD\n") && text.contains("step3 -->|4: routine| step4"),
        "{text}"
    );
    assert!(text.contains(r"\<b\>it\</b\> uses"), "{text}");
}

#[test]
fn apply_makes_one_step_and_commit_makes_each_a_commit() {
    let sandbox = workspace();
    sandbox.run("plan prod core@1.5 --apply").ok();
    assert_eq!(steps(&sandbox, "core@1.5"), WAY[1..]);
    commit(&sandbox.path("."));
    sandbox.run("plan prod core@1.5 --apply --commit").ok().says("step 3 of 3: committed");
    assert!(
        sandbox
            .read("overlays/prod/overlay.yaml")
            .starts_with("kubernetes: v1.32.0+rke2r1 # today\n")
    );
    assert_eq!(git(&sandbox.path("."), "status --porcelain").trim(), "");
    sandbox.run("diff prod@HEAD~3 prod@HEAD --per-commit").ok();
    sandbox.run("lock --check").ok();
    sandbox.run("snapshot --check").ok();
}

#[test]
fn bump_refuses_what_a_plan_would_not_do() {
    let sandbox = workspace();
    let before = sandbox.files(".");
    sandbox.run("bump core@1.9").exits(1).says("`unitsmith plan prod core@1.9`");
    sandbox.run("bump kubernetes@v1.31 --overlay prod").exits(1).says("unitsmith plan");
    sandbox.run("bump kubernetes@v1.31").exits(2).says("none is named");
    assert!(sandbox.files(".") == before);
}

#[test]
fn an_overlay_that_is_unsupported_already_can_catch_up() {
    let sandbox = workspace();
    let needs = "{step: {minors: 2}, needs: [{of: kubernetes, version: '>=1.32', level: warning}]}";
    sandbox.replace("units/core/unit.yaml", "{step: {minors: 2}}", needs);
    sandbox.run("bump core@1.3 --force").ok();
    commit(&sandbox.path("."));
    assert_eq!(steps(&sandbox, "kubernetes@v1.32"), WAY[1..3]);
    sandbox.run("plan prod kubernetes@v1.32 --commit").ok();
}

#[test]
fn a_component_may_have_to_leave_a_minor_from_its_newest_patch() {
    let sandbox = workspace();
    sandbox.replace("units/core/unit.yaml", "minors: 2", "minors: 2, fromNewestPatch: true");
    sandbox.run("bump core@1.3.0").ok();
    sandbox.replace("overlays/prod/overlay.yaml", "v1.30.4", "v1.32.4");
    assert_eq!(steps(&sandbox, "core@1.5"), [WAY[0], WAY[3]]);
    sandbox.run("bump core@1.5").exits(1).says("only from the newest patch, 1.3.10");
}

#[test]
fn a_version_that_does_not_build_is_passed_over_if_it_can_be() {
    let sandbox = workspace();
    let broken = "kustomize: {patches: [{path: missing.yaml, when: \"{{ version is version('2.x') }}\"}]}\nrequires:";
    sandbox.replace("units/addon/unit.yaml", "requires:", broken);
    assert_eq!(steps(&sandbox, "core@1.5")[3], "addon@3.0.0 core@1.5.0");
    let plan = sandbox.run("plan prod addon@2.0.0 --format json").ok().json();
    assert_eq!(plan["steps"][0]["verdict"], "blocked");
    sandbox.run("plan prod addon@2.0.0 --apply --force").exits(1).says("step 1 of 1 was not made");
}

#[test]
fn a_unit_that_a_version_enables_is_judged_by_that_steps_review() {
    let sandbox = workspace();
    sandbox.write(
        "units/late/unit.yaml",
        "version: 1.0.0\nupstream: {needs: [{of: core, version: '>=1.9'}]}",
    );
    sandbox.write("units/late/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: late}}");
    let late = "  late: {enabled: \"{{ units.core.version is version('>=1.3') }}\"}\n  addon:";
    sandbox.replace("overlays/prod/overlay.yaml", "  addon:", late);
    assert_eq!(steps(&sandbox, "kubernetes@v1.31"), WAY[..2]);
    sandbox
        .run("plan prod kubernetes@v1.31 --apply")
        .exits(1)
        .says("`late` 1.0.0 needs `core` >=1.9");
}

#[test]
fn a_step_is_not_committed_on_top_of_one_that_is_only_applied() {
    let sandbox = workspace();
    sandbox.run("bump core@1.3.10").ok();
    commit(&sandbox.path("."));
    sandbox.run("plan prod kubernetes@v1.32 --apply").ok();
    sandbox
        .run("plan prod kubernetes@v1.32 --commit")
        .exits(2)
        .says("earlier move of `kubernetes` is not committed");
}

#[test]
fn a_whole_version_of_kubernetes_keeps_its_distribution() {
    assert_eq!(steps(&workspace(), "kubernetes@v1.30.9"), ["kubernetes@v1.30.9+rke2r1"]);
}

#[test]
fn a_new_major_is_no_way_around_the_limit_of_a_step() {
    let sandbox = workspace();
    sandbox.replace(
        "units/addon/unit.yaml",
        "version: 1.0.0",
        "version: 1.0.0\nupstream: {step: {minors: 1}}",
    );
    charts(
        &sandbox,
        &[
            ("core", "1.1.0", "kubeVersion: <1.31.0-0"),
            ("addon", "1.0.0", ""),
            ("addon", "1.1.0", ""),
            ("addon", "2.0.0", ""),
        ],
    );
    sandbox.run("lock").ok();
    assert_eq!(steps(&sandbox, "addon@2.0.0"), ["addon@1.1.0", "addon@2.0.0"]);
    sandbox.run("bump addon@2.0.0").exits(1).says("skips 1");
}

#[test]
fn a_step_that_breaks_an_overlay_which_extends_the_planned_one_is_blocked() {
    let sandbox = workspace();
    sandbox.write("overlays/child/overlay.yaml", "extends: prod\nunits: {core: {version: 1.1.0}}");
    sandbox.run("plan prod kubernetes@v1.31").says("in the overlay `child`").says("blocked");
}
