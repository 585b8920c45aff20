//! What comes with the binary: completions, man pages, schemas, the hooks, and `doctor`.

use std::collections::BTreeSet;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::{Value, json};
use unitsmith_testkit::{assert_generated, repository, tool};
use unitsmith_yaml::{Origin, parse};

use crate::sandbox::Sandbox;

#[test]
fn bash_completes_a_command_and_an_option() {
    let Some(bash) = tool("bash") else { return };
    let sandbox = Sandbox::new([]);
    sandbox.write("script", sandbox.run("completions bash").ok().stdout);
    let complete = |previous: &str, word: &str| {
        let words = format!(
            "COMP_WORDS=(unitsmith {previous} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))"
        );
        let script = format!(
            ". ./script; {words}; _unitsmith unitsmith {word} '{previous}'; echo ${{COMPREPLY[*]}}"
        );
        sandbox.finish(sandbox.program(&bash).args(["-c", &script])).ok().stdout
    };
    assert_eq!([complete("", "reh"), complete("diff", "--per")], ["rehearse\n", "--per-commit\n"]);
    for shell in ["zsh", "fish"] {
        sandbox.run(&format!("completions {shell}")).ok().says("per-commit");
    }
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new([]);
    sandbox.run("man").ok().says(".TH unitsmith 1").says("UNITSMITH_CACHE");
    sandbox.run("man --out man1").ok();
    assert!(sandbox.read("man1/unitsmith-timeline-record.1").contains(r"\-\-revision"));
}

/// For each map in `schema` that takes no other keys: a document with a wrong key there, and the
/// right keys.
fn closed_maps(schema: &Value) -> Vec<(Value, BTreeSet<String>)> {
    let inside = |schema: &Value, wrap: &dyn Fn(Value) -> Value| {
        let found = if schema.is_object() { closed_maps(schema) } else { Vec::new() };
        found.into_iter().map(|(document, keys)| (wrap(document), keys)).collect::<Vec<_>>()
    };
    let mut all = inside(&schema["items"], &|inner| json!([inner]));
    all.extend(inside(&schema["additionalProperties"], &|inner| json!({"app": inner})));
    if let Some(properties) = schema["properties"].as_object() {
        all.push((json!({"zzzzzzzzzz": 1}), properties.keys().cloned().collect()));
        all.extend(
            properties
                .iter()
                .flat_map(|(key, property)| inside(property, &|inner| json!({key: inner}))),
        );
    }
    all
}

#[test]
fn the_generated_schemas_have_the_keys_that_are_read() {
    let paths = [("unitsmith", ""), ("unit", "units/app/"), ("overlay", "overlays/starter/")];
    for (name, folder) in paths {
        let sandbox = Sandbox::starter();
        let run = sandbox.run(&format!("schema {name}")).ok();
        assert_generated(&format!("schemas/{name}.json"), &run.stdout);
        for (mut document, keys) in closed_maps(&run.json()) {
            let needed = match name {
                "unitsmith" => json!({"format": 1}),
                "overlay" => json!({"units": {"namespace": {}}, "values": {"namespace": "a"}}),
                _ => json!({}),
            };
            for (key, value) in needed.as_object().unwrap() {
                document.as_object_mut().unwrap().entry(key).or_insert(value.clone());
            }
            sandbox.write(&format!("{folder}{name}.yaml"), document.to_string());
            let json = sandbox.run("check --format json").exits(1).json();
            let mut hints = json["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|finding| finding["hint"].as_str());
            let read =
                hints.find_map(|hint| hint.strip_prefix("the keys are: ")).unwrap_or_default();
            assert_eq!(keys, read.split(", ").map(String::from).collect(), "{name}: {document}");
        }
    }
}

#[test]
fn each_pre_commit_hook_passes_and_can_fail() {
    let file = repository().join(".pre-commit-hooks.yaml");
    let hooks = parse(&std::fs::read(file).unwrap(), &Origin::local("hooks")).unwrap().remove(0);
    let sandbox = Sandbox::starter();
    let codes = || {
        let entries = hooks.items().iter().map(|hook| hook.str_at(&["entry"]).unwrap());
        entries
            .map(|entry| sandbox.run(entry.strip_prefix("unitsmith ").unwrap()).code)
            .collect::<Vec<_>>()
    };
    assert_eq!(codes(), [0, 0]);
    sandbox.replace("units/app/app.yaml", "containerPort", "containerPrt");
    assert_eq!(codes(), [1, 1]);
}

#[test]
fn the_release_workflow_is_well_formed() {
    let Some(actionlint) = tool("actionlint") else { return };
    let output = Command::new(actionlint)
        .arg(repository().join(".github/workflows/release.yml"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn doctor_fails_only_for_what_the_workspace_needs() {
    let sandbox = Sandbox::starter();
    assert_snapshot!(sandbox.run("doctor").to_string().replace(env!("CARGO_PKG_VERSION"), "VERSION"), @r"
    exit 0
    --- stdout
    ok      unitsmith       VERSION
    ok      cache           [ROOT]/cache can be written
    ok      sources         any; in CI, set UNITSMITH_ALLOWED_SOURCES
    ok      workspace       [ROOT]/work: 2 units, 1 overlay
    ok      lock            pins 0 sources
    absent  git             no repository; a side such as @HEAD needs one
    ok      helm            built in, as v4.2.0
    absent  etcd            needed only for `rehearse`
    absent  kube-apiserver  needed only for `rehearse`
    absent  cosign          needed only for signing and verifying
    ");
    for (name, value, why) in [
        (
            "UNITSMITH_ALLOWED_SOURCE",
            "https://a.example/",
            "did you mean UNITSMITH_ALLOWED_SOURCES?",
        ),
        ("UNITSMITH_ALLOWED_SOURCES", "a.example/", "admits no URL"),
        ("UNITSMITH_TIMEOUT", "1m", "give whole seconds"),
    ] {
        sandbox
            .finish(sandbox.command("doctor").env(name, value))
            .exits(2)
            .says(why)
            .says("cosign");
    }
    sandbox.write("units/app/unit.yaml", "kustomize: {resources: ['https://a.example/a.yaml']}");
    sandbox.run("doctor").exits(1).says("FAILED  lock");
    sandbox.write("units/app/unit.yaml", "chart: {path: chart}");
    sandbox.run("doctor").ok().says("built in, as v4");
    let sandbox = sandbox.env("UNITSMITH_HELM", "helm");
    sandbox.run("doctor").exits(2).says("`helm` was not found");
    let Some(sandbox) = sandbox.with_tool("helm") else { return };
    sandbox.run("doctor").ok().says("at [ROOT]/bin/helm");
    sandbox.write("unitsmith.lock", "<<<<<<< HEAD");
    sandbox.run("doctor --format json").exits(1).says(r#""state": "failed""#);
    sandbox
        .env("UNITSMITH_CACHE", "unitsmith.yaml/cache")
        .run("doctor")
        .exits(2)
        .says("FAILED  cache");
    Sandbox::new([]).run("doctor").ok().says("`unitsmith init` starts one");
}
