use std::sync::Arc;

use unitsmith_model::MemoryFs;
use unitsmith_workspace::Workspace;

use crate::{assert_reports, names, plan_one, workspace};

#[test]
fn a_broken_unit_is_reported_with_its_place() {
    for (unit, report) in [
        ("dependson: []", "1: unknown key `dependson` in a unit [did you mean `dependsOn`?]"),
        ("dependsOn: b", "1: `dependsOn` must be a list, not a string"),
        ("version: 1\n---\nversion: 2", "3: this file may hold only one document"),
        ("flux: [prune]", "1: `flux` must be a map"),
        ("flux: {path: x}", "1: `flux.path` cannot be set"),
        ("substitute: {}\nflux: {postBuild: {}}", "2: the unit has both"),
        ("substitute: {a-b: 1}", "1: `a-b` cannot name a variable"),
        ("allow: [{finding: floating-image}]", "1: a waiver needs `because`"),
        (
            "allow: [{finding: selector-gap, because: x}]",
            "1: a waiver of `selector-gap` needs `object`",
        ),
        ("chart: {repo: 'https://example.com', name: c}", "1: a chart from a repository needs"),
    ] {
        let plan = plan_one(unit, "{}");
        assert_reports(&plan, &format!("error build-failed units/a/unit.yaml:{report}"));
        assert!(plan.units[0].recipe.is_none());
    }
}

#[test]
fn a_child_overlay_lies_over_its_parents() {
    let workspace = workspace(&[
        (
            "units/a",
            "values: {x: unit, y: unit, z: unit}\nsubstitute: {V: '{{ values.x }} {{ values.y }} {{ values.z }}'}",
        ),
        ("units/b", ""),
        (
            "overlays/root",
            "{kubernetes: 1.30, values: {y: root, z: root}, flux: {defaults: {wait: false}}}",
        ),
        ("overlays/base", "{extends: root, units: {a: {version: 1, images: [{name: i}]}, b: }}"),
        (
            "overlays/o",
            "{extends: [root, base], units: {a: {values: {z: own}, patches: [{path: p}]}, b: {enabled: false}}}",
        ),
    ]);
    assert_eq!(workspace.overlays(), ["base", "o"]);
    let plan = workspace.plan("o", None).unwrap();
    assert_eq!((names(&plan), plan.findings.len()), (vec!["a"], 0));
    assert_eq!(plan.kubernetes.as_ref().unwrap().as_str(), "1.30");
    let (unit, recipe) = (&plan.units[0], plan.units[0].recipe.as_ref().unwrap());
    assert_eq!(unit.version_origin.as_ref().unwrap().overlay.as_deref(), Some("base"));
    assert_eq!(unit.flux.get("wait").unwrap().as_bool(), Some(false));
    assert_eq!(recipe.substitute.as_ref().unwrap()["V"], "unit root own");
    let folders: Vec<_> =
        recipe.layers.iter().map(|layer| layer.folder.to_str().unwrap()).collect();
    assert_eq!(folders, ["/overlays/base", "/overlays/o"]);
}

#[test]
fn overlays_may_not_extend_each_other() {
    let workspace = workspace(&[("overlays/a", "extends: b"), ("overlays/b", "extends: a")]);
    let error = workspace.plan("a", None).unwrap_err();
    assert_eq!(
        error.to_string(),
        "overlays/b/overlay.yaml:1: overlays extend each other: a -> b -> a"
    );
}

#[test]
fn files_may_be_saved_as_people_save_them() {
    let files = MemoryFs::from_iter([
        ("unitsmith.yml", "\u{feff}format: 1\r\n"),
        ("units/a/unit.yml", "---\r\n# nothing\r\n---\r\nversion: 1.10\r\n"),
        ("overlays/o/overlay.yml", "units:\r\n  a:\r\n"),
    ]);
    let workspace = Workspace::load(Arc::new(files), "/".as_ref()).unwrap();
    let plan = workspace.plan(workspace.default_overlay().unwrap(), None).unwrap();
    assert_eq!(plan.units[0].version.as_ref().unwrap().as_str(), "1.10");
}

#[test]
fn a_newer_format_is_refused_before_its_keys() {
    let files = MemoryFs::from_iter([("unitsmith.yaml", "{format: 2, novelty: 1}")]);
    let error = Workspace::load(Arc::new(files), "/".as_ref()).err().unwrap();
    assert!(error.to_string().contains("has format 2"), "{error}");
}
