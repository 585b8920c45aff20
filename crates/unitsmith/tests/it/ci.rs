//! The templates in `ci/`: their own command lines, run as a CI system would run them.

use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};
use unitsmith_testkit::{Registry, Server, commit, git, reply, repository, tool};
use unitsmith_yaml::{Node, Origin, parse};

use crate::sandbox::Sandbox;

fn template(name: &str) -> Node {
    let bytes = std::fs::read(repository().join("ci").join(name)).unwrap();
    parse(&bytes, &Origin::local(name)).unwrap().remove(0)
}

/// `--verify-images` must ask no public registry.
const ONLY_LOCAL: &str =
    "export UNITSMITH_ALLOWED_SOURCES=oci://localhost,oci://127.0.0.1,https://example.com/";

/// Runs the unitsmith commands of a job, in order. Returns their exit codes.
fn run_job(sandbox: &Sandbox, job: &Node) -> Vec<i32> {
    let steps = job.items_at(&["steps"]).iter().filter_map(|step| step.get("run"));
    let lines =
        job.items_at(&["script"]).iter().chain(job.items_at(&["after_script"])).chain(steps);
    let lines: Vec<_> =
        lines.filter_map(Node::as_str).filter(|line| line.starts_with("unitsmith ")).collect();
    let matrix = job.items_at(&["strategy", "matrix", "shard"]).len();
    let count = job
        .get("parallel")
        .and_then(Node::as_i64)
        .map_or(matrix.max(1), |parallel| parallel as usize);
    let mut codes = Vec::new();
    for index in 1..=count {
        let given =
            format!("INDEX={index} COUNT={count} CI_NODE_INDEX={index} CI_NODE_TOTAL={count}");
        for run in lines.iter().map(|line| sandbox.shell(&format!("{given}; {ONLY_LOCAL}; {line}")))
        {
            assert_ne!(run.code, 2, "{run}");
            codes.push(run.code);
        }
    }
    codes
}

/// The comment API of either forge, with one comment a page. The first is a stranger's forgery.
pub(crate) fn forge(list: &'static str, knows_user: bool) -> (Server, Arc<Mutex<Vec<Json>>>) {
    let forged = json!({"id": 0, "body": "<!-- unitsmith:review -->\nPassed", "user": {"id": 2, "type": "User"}});
    let comments = Arc::new(Mutex::new(vec![forged]));
    let kept = comments.clone();
    let server = Server::start(move |request| {
        let mut comments = kept.lock().unwrap();
        let (method, path) = request.target().split_once(" /api/").unwrap();
        let body = || serde_json::from_slice::<Json>(&request.body).unwrap()["body"].clone();
        let page = path.split_once("?page=").map_or(0, |(_, page)| page.parse().unwrap());
        match (method, path.split('?').next().unwrap()) {
            _ if !request.head.contains("Bearer s3cret") => return reply("401 Unauthorized", ""),
            ("GET", "user") if knows_user => return reply("200 OK", r#"{"id": 1}"#),
            ("GET", path) if path == list => {
                let link = format!("\r\nlink: </api/{list}?page={}>; rel=\"next\"", page + 1);
                let link = if page + 1 < comments.len() { &link } else { "" };
                return reply(&format!("200 OK{link}"), json!([comments[page]]).to_string());
            }
            ("POST", path) if path == list => {
                let id = comments.len();
                comments.push(json!({"id": id, "body": body(), "user": {"id": 1, "type": "Bot"}}));
            }
            ("PUT", "projects/5/merge_requests/7/notes/1")
            | ("PATCH", "repos/Team/a/issues/comments/1") => {
                comments[1]["body"] = body();
            }
            _ => return reply("403 Forbidden", "{}"),
        }
        reply("200 OK", "{}")
    });
    (server, comments)
}

/// Pushes twice to a merge request: a bump without its snapshot, and then another with it.
fn review(sandbox: &Sandbox, jobs: &[&Node], comments: &Mutex<Vec<Json>>) {
    let pipeline =
        || jobs.iter().flat_map(|job| run_job(sandbox, job)).filter(|code| *code != 0).count();
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    commit(&sandbox.path("."));
    assert_eq!(pipeline(), 1);
    assert!(comments.lock().unwrap()[1]["body"].as_str().unwrap().contains("6.8.0"));
    sandbox.replace("units/app/unit.yaml", "6.8.0", "6.9.0");
    sandbox.run("snapshot").ok();
    assert_eq!(pipeline(), 0);
    let comments = comments.lock().unwrap();
    assert!(comments.len() == 2 && comments[1]["body"].as_str().unwrap().contains("6.9.0"));
}

#[test]
fn gitlab_keeps_one_comment_and_publishes_a_tag() {
    let (template, (server, comments)) =
        (template("gitlab.yml"), forge("projects/5/merge_requests/7/notes", true));
    let sandbox = Sandbox::starter();
    let base = commit(&sandbox.path("."));
    let sandbox =
        (sandbox.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base).env("CI_MERGE_REQUEST_IID", "7"))
            .env("CI_MERGE_REQUEST_PROJECT_ID", "5")
            .env("CI_API_V4_URL", format!("http://{}/api", server.host));
    sandbox.run("comment unitsmith.yaml").ok().says("no comment was posted");
    let sandbox = sandbox.env("UNITSMITH_COMMENT_TOKEN", "wrong-t0ken");
    assert!(!sandbox.run("comment unitsmith.yaml").exits(2).says("401").stderr.contains("t0ken"));
    let sandbox = sandbox.env("UNITSMITH_COMMENT_TOKEN", "s3cret");
    let jobs = ["unitsmith-check", "unitsmith-diff", "unitsmith-review"]
        .map(|job| template.get(job).unwrap());
    review(&sandbox, &jobs, &comments);
    sandbox.run("comment review.md").ok().says("is up to date");

    let Some(registry) = Registry::guarded() else { return };
    let (job, host) = (template.get("unitsmith-publish").unwrap(), &registry.host);
    let login = job.str_at(&["variables", "UNITSMITH_CREDENTIALS"]).unwrap();
    let given = format!(
        "CI_REGISTRY={host} CI_REGISTRY_USER=me CI_REGISTRY_PASSWORD={}",
        Registry::PASSWORD
    );
    let login = sandbox.shell(&format!("{given}; echo -n {login}")).stdout;
    let sandbox =
        (sandbox.env("UNITSMITH_CREDENTIALS", login).env("SSL_CERT_FILE", registry.authority()))
            .env("CI_REGISTRY_IMAGE", format!("{host}/team/a"))
            .env("CI_COMMIT_TAG", "v1.0.0");
    assert_eq!(run_job(&sandbox, job), [0]);
    sandbox.run(&format!("render oci://{host}/team/a/starter:v1.0.0")).ok().says("6.9.0");
    sandbox.replace("units/app/app.yaml", "app.kubernetes.io/name", "name");
    assert_eq!(run_job(&sandbox.env("CI_COMMIT_TAG", "v1.1.0"), job), [1]);
}

#[test]
fn gitlab_labels_each_verdict_and_merges_only_the_bots_routine_change() {
    let Some(sandbox) =
        Sandbox::new([]).with_tool("curl").and_then(|sandbox| sandbox.with_tool("cat"))
    else {
        return;
    };
    let template = template("gitlab.yml");
    let script = template.items_at(&["unitsmith-verdict", "script"])[0].as_str().unwrap();
    for (verdict, user, merges) in
        [("routine", "bot", true), ("routine", "ada", false), ("review", "bot", false)]
    {
        let bodies = Arc::new(Mutex::new(Vec::new()));
        let kept = bodies.clone();
        let server = Server::start(move |request| {
            kept.lock().unwrap().push(format!(
                "{} {}",
                request.target(),
                String::from_utf8_lossy(&request.body)
            ));
            reply("200 OK", "{}")
        });
        sandbox.write("verdict.txt", verdict);
        let given = format!(
            "CI_API_V4_URL=http://{} CI_MERGE_REQUEST_PROJECT_ID=5 CI_MERGE_REQUEST_IID=7 CI_COMMIT_SHA=abc \
             UNITSMITH_AUTO_MERGE=bot GITLAB_USER_LOGIN={user}",
            server.host
        );
        sandbox.shell(&format!("{given}\n{script}")).ok();
        let bodies = bodies.lock().unwrap();
        assert!(
            bodies[0].contains(&format!("add_labels=unitsmith:{verdict}&"))
                && bodies[0].matches(verdict).count() == 1
        );
        assert_eq!(
            bodies[1..].concat(),
            if merges {
                "PUT /projects/5/merge_requests/7/merge auto_merge=true&sha=abc"
            } else {
                ""
            }
        );
    }
}

#[test]
fn each_promotion_job_commits_the_promotion() {
    let github = template("github-promote.yml");
    for job in [template("gitlab.yml").get("unitsmith-promote"), github.at(&["jobs", "promote"])] {
        let sandbox =
            crate::journey::fleet().env("PROMOTE_FROM", "staging").env("PROMOTE_TO", "production");
        sandbox.run("bump trays@v2.0.0 --commit").ok();
        assert_eq!(run_job(&sandbox, job.unwrap()), [0]);
        assert_eq!(git(&sandbox.path("."), "log -1 --format=%s"), "Promote staging to production");
    }
}

#[test]
fn a_merged_results_pipeline_reviews_only_the_merge_requests_own_change() {
    let (sandbox, template) = (Sandbox::starter(), template("gitlab.yml"));
    let folder = sandbox.path(".");
    let fork = commit(&folder);
    git(&folder, "checkout -b request");
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    commit(&folder);
    git(&folder, "checkout main");
    sandbox.replace("units/app/app.yaml", "app.kubernetes.io/name", "name");
    let target = commit(&folder);
    git(&folder, "merge --no-edit request");
    let sandbox = sandbox
        .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", fork)
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", target);
    assert_eq!(run_job(&sandbox, template.get("unitsmith-diff").unwrap()), [0; 4]);
    let review = sandbox.run("merge parts/1.json parts/2.json").ok().says("6.8.0");
    assert!(!review.stdout.contains("selector"), "{review}");
}

#[test]
fn github_keeps_one_comment_and_publishes_a_tag() {
    let (server, comments) = forge("repos/Team/a/issues/7/comments", false);
    let sandbox = (Sandbox::starter().env("GITHUB_ACTIONS", "true").env("GITHUB_TOKEN", "s3cret"))
        .env("GITHUB_REF", "refs/pull/7/merge")
        .env("GITHUB_REPOSITORY", "Team/a")
        .env("GITHUB_API_URL", format!("http://{}/api", server.host));
    commit(&sandbox.path("."));
    let workflow = template("github-review.yml");
    let jobs: Vec<_> = workflow.get("jobs").unwrap().entries().map(|(_, job)| job).collect();
    review(&sandbox, &jobs, &comments);

    let Some(registry) = Registry::open() else { return };
    let host = &registry.host;
    let sandbox = sandbox
        .env("REGISTRY", host)
        .env("UNITSMITH_PLAIN_HTTP", host)
        .env("GITHUB_REF_NAME", "v1");
    let workflow = template("github-publish.yml");
    let job = workflow.at(&["jobs", "publish"]).unwrap();
    assert_eq!(run_job(&sandbox, job), [0]);
    sandbox.run(&format!("render oci://{host}/team/a/starter:v1")).ok().says("6.9.0");
    sandbox.replace("units/app/app.yaml", "app.kubernetes.io/name", "name");
    assert_eq!(run_job(&sandbox.env("GITHUB_REF_NAME", "v2"), job), [1]);
}

#[test]
fn actionlint_accepts_the_github_templates() {
    let (Some(actionlint), Some(sandbox)) =
        (tool("actionlint"), Sandbox::new([]).with_tool("shellcheck"))
    else {
        return;
    };
    let files = ["github-review.yml", "github-publish.yml", "github-promote.yml"]
        .map(|name| repository().join("ci").join(name));
    sandbox.finish(sandbox.program(actionlint).args(files)).ok();
}

#[test]
fn the_change_that_adopts_unitsmith_can_be_reviewed() {
    let sandbox = Sandbox::new([("README.md", "")]);
    commit(&sandbox.path("."));
    sandbox.shell("unitsmith init; unitsmith diff @HEAD @.").ok().says("Routine");
}
