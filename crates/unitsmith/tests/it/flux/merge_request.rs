//! The GitHub Action and the GitLab component: their own scripts, run as the CI system would.

use std::sync::Mutex;

use serde_json::Value as Json;
use unitsmith_testkit::{commit, tool};

use super::*;
use crate::ci::forge;

fn definition(path: &str) -> String {
    std::fs::read_to_string(unitsmith_testkit::repository().join(path)).unwrap()
}

fn flux_repository() -> Sandbox {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/all.yaml", config("shop", "mode: first") + &claim("data")),
    ]);
    sandbox.env("PATH", {
        let own = std::path::Path::new(env!("CARGO_BIN_EXE_unitsmith")).parent().unwrap();
        format!("{}:{}", own.display(), std::env::var("PATH").unwrap())
    })
}

/// Pushes a routine change and then one that loses data. `job` takes the base, and gives the exit code.
fn push_twice(sandbox: &Sandbox, comments: &Mutex<Vec<Json>>, job: impl Fn(&str) -> i32) {
    for (old, new, code, said) in
        [("first", "second", 0, "second"), ("name: data", "name: other", 1, "destructive-prune")]
    {
        let base = commit(&sandbox.path("."));
        sandbox.replace("apps/all.yaml", old, new);
        commit(&sandbox.path("."));
        assert_eq!(job(&base), code);
        let comments = comments.lock().unwrap();
        assert!(
            comments.len() == 2 && comments[1]["body"].as_str().unwrap().contains(said),
            "{comments:?}"
        );
    }
}

#[test]
fn the_action_installs_reviews_and_keeps_one_comment() {
    let (Some(bash), Some(_)) = (tool("bash"), tool("curl")) else { return };
    let action = documents(&definition("action.yml")).remove(0);
    let (server, comments) = forge("repos/Team/a/issues/7/comments", false);
    let sandbox = flux_repository();
    let temp = sandbox.path("../runner");
    sandbox.write("../release/unitsmith", "the binary");
    sandbox.shell("tar -czf ../release.tar.gz -C ../release unitsmith").ok();
    let archive =
        format!("file://{}", sandbox.path("../release.tar.gz").canonicalize().unwrap().display());
    let job = |_: &str| {
        sandbox.write("../runner/output", "");
        let mut code = 0;
        for step in action.items_at(&["runs", "steps"]) {
            let Some(script) = step.str_at(&["run"]) else { continue };
            let output = sandbox.read("../runner/output");
            let value = |expression: &str| match expression.trim_matches(['$', '{', '}', ' ']) {
                "inputs.url" => archive.clone(),
                "inputs.args" => "--var 'UNUSED=two words' --offline".into(),
                "inputs.token" => "s3cret".into(),
                "inputs.name" => action.str_at(&["inputs", "name", "default"]).unwrap().into(),
                "github.action_repository" => "Team/unitsmith".into(),
                "steps.review.outputs.status" => {
                    output.split_once("status=").unwrap().1.trim().into()
                }
                other => panic!("the test has no value for {other}"),
            };
            let mut command = sandbox.program(&bash);
            command.args(["-eo", "pipefail", "-c", script]).env("RUNNER_TEMP", &temp);
            command.env("GITHUB_ACTION_PATH", unitsmith_testkit::repository());
            for (name, file) in
                [("OUTPUT", "output"), ("PATH", "path"), ("STEP_SUMMARY", "summary")]
            {
                command.env(format!("GITHUB_{name}"), temp.join(file));
            }
            command.env("GITHUB_API_URL", format!("http://{}/api", server.host));
            command.envs([
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_REF", "refs/pull/7/merge"),
                ("GITHUB_REPOSITORY", "Team/a"),
            ]);
            let given = step.get("env").into_iter().flat_map(Node::entries);
            command.envs(given.map(|(name, expression)| (name, value(expression.text().unwrap()))));
            assert_eq!(code, 0, "only the last step may fail");
            code = sandbox.finish(&mut command).code;
        }
        code
    };
    push_twice(&sandbox, &comments, job);
    assert!(sandbox.read("../runner/output").contains("verdict=blocked"));
    assert_eq!(sandbox.read("../runner/unitsmith/bin/unitsmith"), "the binary");
}

#[test]
fn the_gitlab_component_reviews_and_keeps_one_comment() {
    let written = definition("templates/review.yml");
    let inputs = documents(&written)[0].at(&["spec", "inputs"]).unwrap().clone();
    let filled = inputs.entries().fold(written, |text, (name, input)| {
        text.replace(&format!("$[[ inputs.{name} ]]"), input.str_at(&["default"]).unwrap())
    });
    assert!(!filled.contains("$[["), "each input is declared");
    let job = documents(&filled)[1].get("unitsmith-review").unwrap().clone();
    let (server, comments) = forge("projects/5/merge_requests/7/notes", true);
    let sandbox = (flux_repository()
        .env("CI_MERGE_REQUEST_IID", "7")
        .env("CI_MERGE_REQUEST_PROJECT_ID", "5"))
    .env("CI_API_V4_URL", format!("http://{}/api", server.host))
    .env("UNITSMITH_COMMENT_TOKEN", "s3cret");
    push_twice(&sandbox, &comments, |base| {
        let run = |key| {
            let lines: Vec<_> = job.items_at(&[key]).iter().filter_map(Node::as_str).collect();
            sandbox.shell(&format!(
                "set -e; CI_PROJECT_DIR=$PWD CI_MERGE_REQUEST_DIFF_BASE_SHA={base}\n{}",
                lines.join("\n")
            ))
        };
        let code = run("script").code;
        run("after_script").ok();
        code
    });
}

/// actionlint holds a workflow against the inputs and outputs of a local action.
#[test]
fn the_documented_workflow_and_the_actions_scripts_pass_the_linters() {
    let (Some(actionlint), Some(shellcheck)) = (tool("actionlint"), tool("shellcheck")) else {
        return;
    };
    let (docs, action) = (definition("docs/flux.md"), definition("action.yml"));
    let workflow =
        docs.split("```yaml\n").find(|block| block.starts_with("on: pull_request")).unwrap();
    let workflow = workflow.split("```").next().unwrap();
    assert!(workflow.lines().count() <= 5);
    let workflow = workflow.replace("OWNER/unitsmith@VERSION", "./");
    let sandbox =
        Sandbox::new([("action.yml", &*action), (".github/workflows/review.yml", &workflow)]);
    commit(&sandbox.path("."));
    sandbox.finish(&mut sandbox.program(actionlint)).ok();
    for script in documents(&action)[0]
        .items_at(&["runs", "steps"])
        .iter()
        .filter_map(|step| step.str_at(&["run"]))
    {
        sandbox.write("step.sh", format!("#!/bin/bash\nset -e\n{script}"));
        sandbox.finish(sandbox.program(&shellcheck).arg("step.sh")).ok();
    }
}
