//! The labelled cases of the outside test data, each of which was made from a public bug report.

use std::fs;
use std::path::PathBuf;

use unitsmith_testkit::shared;
use unitsmith_yaml::{Node, Origin, parse};

use crate::sandbox::Sandbox;

pub(crate) struct Case {
    pub(crate) folder: PathBuf,
    pub(crate) arguments: String,
    answer: Node,
}

/// The cases whose command is one of `commands`.
pub(crate) fn cases(commands: &[&str]) -> Option<Vec<Case>> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let folder = entry.unwrap().path();
        let bytes = fs::read(folder.join("case.yaml")).unwrap();
        let answer = parse(&bytes, &Origin::local("case.yaml")).unwrap().remove(0);
        let words = words(&answer, "run");
        commands.contains(&words[0]).then(|| words.join(" ")).map(|arguments| Case {
            folder,
            arguments,
            answer,
        })
    };
    Some(fs::read_dir(shared("cases")?).unwrap().filter_map(read).collect())
}

fn words<'a>(answer: &'a Node, key: &str) -> Vec<&'a str> {
    answer.items_at(&[key]).iter().filter_map(Node::text).collect()
}

#[test]
fn each_case_gives_its_answer() {
    let Some(cases) = cases(&["check", "diff"]) else { return };
    assert!(cases.len() >= 20);
    for Case { folder, arguments, answer } in cases {
        let sandbox = Sandbox::new([]);
        sandbox.copy(&folder, ".");
        let run = sandbox.run(&format!("{arguments} --format json"));
        let json = run.json();
        let with_code = |code: &str| {
            let findings = json["findings"].as_array().unwrap().iter();
            findings
                .filter(|finding| finding["code"] == code)
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        let is_right = match answer.str_at(&["finding"]) {
            Some(code) => {
                let mentions = words(&answer, "mentions");
                with_code(code)
                    .iter()
                    .any(|finding| mentions.iter().all(|word| finding.contains(word)))
            }
            None => {
                run.code == 0
                    && words(&answer, "absent").iter().all(|absent| with_code(absent).is_empty())
            }
        };
        assert!(is_right && run.code < 2, "{}: {run}", folder.display());
    }
}

#[test]
fn each_kustomize_case_prints_what_kustomize_does() {
    let Some(cases) = cases(&["kustomize"]) else { return };
    assert!(!cases.is_empty());
    for Case { folder, arguments, .. } in cases {
        let Some(sandbox) = Sandbox::new([]).with_tool("kustomize") else { return };
        sandbox.copy(&folder, ".");
        let theirs = sandbox.finish(sandbox.program("kustomize").args(["build", "input"])).ok();
        assert_eq!(sandbox.run(&arguments).ok().stdout, theirs.stdout);
    }
}
