//! Reviews of inputs that are large in one way, at one size and at ten times that size.
//!
//! A ratio near ten shows that the work is linear. Each shape is an input on which a careless loop
//! would be quadratic.

use std::path::Path;
use std::process::Command;

use unitsmith_testkit::{TempDir, folder};

use crate::measure::{Table, Target, median, once};

/// The smaller size, at which the work already outweighs the start of the program.
const SIZE: usize = 2_000;

/// What it is called, the command, and the files for a size.
type Shape = (&'static str, &'static str, fn(usize) -> Vec<(&'static str, String)>);

const DIFF: &str = "diff old.yaml new.yaml --full";

const SHAPES: [Shape; 6] = [
    ("Findings in a text report", "check all.yaml", |size| vec![("all.yaml", pods(size))]),
    ("Changed keys in one object", DIFF, keys),
    ("Waivers", "check", waivers),
    ("RBAC rules", DIFF, rules),
    ("Changed fields of a CRD", DIFF, |size| crd(size, "maxLength: 9", "maxLength: 8")),
    ("New defaults of a CRD", DIFF, |size| crd(size, "", "default: a")),
];

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    for (name, arguments, files) in SHAPES {
        let folders = [SIZE * 10, SIZE].map(|size| folder(files(size)));
        let time = |folder: &TempDir| {
            let mut command = Command::new(unitsmith);
            command.current_dir(folder.path()).args(arguments.split(' '));
            // No render comes from an earlier run.
            let cache = TempDir::new().unwrap();
            once(command.env("UNITSMITH_CACHE", cache.path())).0
        };
        let (large, small) = (0..7).map(|_| (time(&folders[0]), time(&folders[1]))).unzip();
        let what = format!("{name}: 20,000 / 2,000");
        table.row(
            &what,
            [large, small].map(|costs| median(costs).seconds),
            "s",
            Target::AtMost(12.0),
        );
    }
    Some(())
}

fn each(size: usize, template: &str) -> String {
    (0..size).map(|number| template.replace('#', &number.to_string())).collect()
}

/// Each has a floating image.
fn pods(size: usize) -> String {
    let pod = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p#, namespace: a}\n\
        spec:\n  containers:\n  - name: a\n    image: example.com/a:latest\n";
    each(size, pod)
}

fn keys(size: usize) -> Vec<(&'static str, String)> {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: a}\ndata:\n";
    let side = |value: &str| head.to_string() + &each(size, &format!("  key#: {value}\n"));
    vec![("old.yaml", side("old")), ("new.yaml", side("new"))]
}

fn waivers(size: usize) -> Vec<(&'static str, String)> {
    let allow = each(size, "- {finding: floating-image, object: Pod/a/p#, because: it is meant}\n");
    vec![
        ("unitsmith.yaml", "format: 1".into()),
        ("overlays/a/overlay.yaml", "units: {a: {}}".into()),
        ("units/a/unit.yaml", format!("allow:\n{allow}")),
        ("units/a/all.yaml", pods(size)),
    ]
}

fn rules(size: usize) -> Vec<(&'static str, String)> {
    let head = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: a}\nrules:\n";
    let rule =
        |verbs| format!("- {{apiGroups: [example.com], resources: [things#], verbs: [{verbs}]}}\n");
    let side = |verbs| head.to_string() + &each(size, &rule(verbs));
    vec![("old.yaml", side("get")), ("new.yaml", side("get, list"))]
}

/// Half of its fields are required. Each has `old` on one side and `new` on the other.
fn crd(size: usize, old: &str, new: &str) -> Vec<(&'static str, String)> {
    let side = |more: &str| {
        let fields = each(size, &format!("          field#: {{type: string, {more}}}\n"));
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
             metadata: {{name: pots.example.com}}\nspec:\n  group: example.com\n  scope: Namespaced\n  \
             names: {{kind: Pot, plural: pots}}\n  versions:\n  - name: v1\n    served: true\n    \
             storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        \
             required: [{}]\n        properties:\n{fields}",
            each(size / 2, "field#, ")
        )
    };
    vec![("old.yaml", side(old)), ("new.yaml", side(new))]
}
