//! Inputs at the edge of what kustomize takes. Both tools must refuse each one, or print the same.
//!
//! In `odd.txt`, `== TITLE` starts a case with the text of its kustomization, and `-- NAME` another
//! file. `a.yaml` is a Deployment unless the case has its own. `⇥` is a tab, `␤` is U+2028, and `∎`
//! ends a file with no line end.

use std::collections::BTreeMap;

use rayon::prelude::*;
use unitsmith_testkit::{folder, tool};

use crate::oracle::{assert_none, difference, ours, theirs};

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: a\n\
    spec:\n  template:\n    spec:\n      containers:\n      - name: c\n        image: i\n";

#[test]
fn each_is_refused_or_printed_as_kustomize_does() {
    let Some(kustomize) = tool("kustomize") else { return };
    let cases: Vec<_> = include_str!("odd.txt").split("== ").skip(1).collect();
    let differs = |case: &&str| {
        let (title, body) = case.split_once('\n').unwrap();
        let body =
            format!("kustomization.yaml\n{body}").replace('⇥', "\t").replace('␤', "\u{2028}");
        let mut files = BTreeMap::from([("top/a.yaml".to_string(), DEPLOYMENT.to_string())]);
        for file in body.replace("\n-- ", "\n\0").split('\0') {
            let (name, text) = file.split_once('\n').unwrap();
            files.insert(format!("top/{name}"), text.replace("∎\n", ""));
        }
        let input = folder(files);
        let top = input.path().join("top");
        let outcome = ours(&top, &[]);
        let unplaced = outcome.as_ref().err().filter(|error| !error.contains(".yaml:"));
        let unplaced = unplaced.map(|error| format!("the error names no file: {error}"));
        let what = difference(&outcome, &theirs(&kustomize, &top, &[])).or(unplaced);
        what.map(|what| format!("{title}: {what}"))
    };
    assert_none(cases.par_iter().filter_map(differs).collect(), cases.len());
}
