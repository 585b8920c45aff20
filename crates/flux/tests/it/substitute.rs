//! Substitution, held against Flux's own.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use unitsmith_flux::{Unset, expand, substitute};
use unitsmith_model::{Code, Object};
use unitsmith_testkit::{folder, tool};
use unitsmith_yaml::{Origin, parse};

const VARIABLES: [(&str, &str); 4] =
    [("A", "ab/cd.ab"), ("EMPTY", ""), ("PORT", "8443"), ("GATE", "true")];

fn expression() -> impl Strategy<Value = String> {
    let name = select(&["A", "EMPTY", "UNSET", "PORT"][..]);
    let function = select(
        &[
            "",
            ":=x",
            ":-x y",
            "=x",
            ":=",
            ":=${A}",
            ":-${UNSET:=z}",
            "^",
            "^^",
            ",,",
            "#a",
            "#*b",
            "##*b",
            "%b",
            "%.*",
            "%%/*",
            "/ab/x",
            "//ab/x",
            "/#ab/x",
            "/%ab/x",
            ":1",
            ":1:3",
            ":20",
        ][..],
    );
    let around = || select(&["", "a", " ", "$", "$$", "$A ", "}", "é"][..]);
    (around(), name, function, around()).prop_map(|(a, name, f, b)| format!("{a}${{{name}{f}}}{b}"))
}

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn text_expands_as_in_flux(lines in prop::collection::vec(expression(), 400)) {
        let Some(flux) = tool("flux") else { return Ok(()) };
        let input = folder([("in", lines.join("\n") + "\n")]);
        let stdin = File::open(input.path().join("in")).unwrap();
        let output = Command::new(flux).arg("envsubst").env_clear().envs(VARIABLES).stdin(stdin).output().unwrap();
        let theirs = String::from_utf8(output.stdout).unwrap();
        prop_assert_eq!(theirs.lines().count(), lines.len());
        let lookup = |name: &str| VARIABLES.iter().find(|variable| variable.0 == name).map(|variable| variable.1);
        for (line, theirs) in lines.iter().zip(theirs.lines()) {
            prop_assert_eq!(expand(line, &lookup, Unset::Blank).unwrap().text, theirs, "{}", line);
        }
    }
}

fn objects(yaml: &str) -> Vec<Object> {
    let documents = parse(yaml.as_bytes(), &Origin::local("a.yaml")).unwrap();
    documents.iter().map(|document| Object::new(document).unwrap()).collect()
}

fn variables() -> BTreeMap<String, String> {
    VARIABLES.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn objects_get_the_values_and_types_that_flux_gives() {
    let Some(flux) = tool("flux") else { return };
    let manifest = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nspec:\n  \
                    port: ${PORT}\n  quoted: '${PORT}'\n  flag: ${GATE}\n  arg: --on=${GATE:=false}\n  \
                    fallback: ${UNSET:=1.5}\n  kept: $${A}\n  script: |\n    echo ${A}\n    echo $1\n";
    let given = VARIABLES.map(|(name, value)| format!("{name}: '{value}'")).join(", ");
    let kustomization = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: a, namespace: flux-system}}\n\
         spec: {{path: ., postBuild: {{substitute: {{{given}}}}}}}\n"
    );
    let files = folder([("unit/a.yaml", manifest), ("flux.yaml", &kustomization)]);
    let arguments = "build kustomization a --dry-run --path unit --kustomization-file flux.yaml";
    let mut command = Command::new(flux);
    let output =
        command.args(arguments.split(' ')).current_dir(&files).env_clear().output().unwrap();
    let theirs = objects(&String::from_utf8(output.stdout).unwrap());
    let mut ours = objects(manifest);
    substitute(&mut ours, &variables()).unwrap();
    assert_eq!(ours[0].node().get("spec").unwrap(), theirs[0].node().get("spec").unwrap());
}

#[test]
fn descriptions_of_a_crd_and_objects_that_opt_out_are_left_alone() {
    let yaml = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
                spec: {description: 'use $$(X) or ${X}'}\n---\nkind: ConfigMap\ndata: {a: '${A}'}\n\
                metadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\n";
    let mut ours = objects(yaml);
    assert_eq!(substitute(&mut ours, &variables()).unwrap(), []);
    assert_eq!(Object::stream(&ours), Object::stream(&objects(yaml)));
}

#[test]
fn what_would_be_blanked_or_retyped_is_reported() {
    let mut ours = objects("kind: ConfigMap\ndata: {a: 'x${UNSET}', b: 'x${EMPTY}', c: '${PORT}'}");
    let codes: Vec<_> =
        substitute(&mut ours, &variables()).unwrap().iter().map(|finding| finding.code).collect();
    assert_eq!(codes, [Code::UnresolvedVariable, Code::EmptyValue, Code::SubstitutionRetyped]);
}
