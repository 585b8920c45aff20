//! `publish` to a branch, through the real git's server side.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use insta::assert_snapshot;
use unitsmith_testkit::{Server, commit, git};

use crate::sandbox::Sandbox;

/// A committed workspace for a GitRepository, and the bare repository that is its `origin`.
pub(crate) fn workspace() -> Option<(Sandbox, PathBuf)> {
    let sandbox = Sandbox::starter().with_tool("git")?;
    sandbox.replace("overlays/starter/overlay.yaml", "OCIRepository", "GitRepository");
    commit(&sandbox.path("."));
    let remote = sandbox.path("../remote.git");
    git(&sandbox.path("."), "clone --bare . ../remote.git");
    git(&sandbox.path("."), &format!("remote add origin {}", remote.display()));
    Some((sandbox, remote))
}

#[test]
fn each_change_is_one_commit_that_names_its_source_and_its_bumps() {
    let Some((sandbox, remote)) = workspace() else { return };
    sandbox.run("publish starter origin#live").ok();
    sandbox.run("publish starter ../remote.git#live").ok().says("is published already");
    let clone = sandbox.path("../clone");
    git(&remote, "clone --branch live . ../clone");
    sandbox.write("../clone/README.md", "mine");
    commit(&clone);
    git(&clone, "push");

    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    let revision = commit(&sandbox.path("."));
    let printed = sandbox
        .run("publish starter origin#live --source https://me:pw@example.com/platform")
        .ok()
        .stdout;
    assert!(printed.trim().ends_with(&git(&remote, "rev-parse live")));
    assert_snapshot!(git(&remote, "log -1 --format=%B live").replace(&revision, "COMMIT"), @r"
    Release starter: bump app 6.7.1 -> 6.8.0

    - bump app 6.7.1 -> 6.8.0

    Source: https://example.com/platform
    Revision: sha1:COMMIT
    ");
    assert_eq!(git(&remote, "rev-list --count live"), "3");

    sandbox.replace("overlays/starter/overlay.yaml", "values: {replicas: 2}", "enabled: false");
    sandbox.run("publish starter origin#live").ok().says("the working tree differs");
    git(&clone, "fetch");
    git(&clone, "merge origin/live^");
    sandbox.run("build --from ../clone").ok();
    git(&clone, "pull");
    let mut files = sandbox.files("../clone");
    files.retain(|path, _| !path.starts_with(".git/"));
    assert_eq!(files.remove("README.md").unwrap(), b"mine");
    assert!(files == sandbox.files("dist/starter.from-starter"));
}

#[test]
fn a_branch_of_something_else_is_left_alone() {
    let Some((sandbox, _)) = workspace() else { return };
    sandbox.run("publish starter origin#main").exits(1).says("something other than an artifact");
    sandbox.run("publish starter origin").exits(2).says("GIT_URL#BRANCH");
}

#[test]
fn a_rejected_push_says_why_and_leaves_the_branch() {
    let Some((sandbox, remote)) = workspace() else { return };
    let served = remote.clone();
    let server = Server::start(move |request| request.serve_git(&served));
    let over_http = |login: &str| {
        sandbox.run(&format!("publish starter http://{login}@{}/r#live", server.host))
    };
    over_http("me:pw").ok();
    let tip = git(&remote, "rev-parse live");
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    assert!(!over_http("me:hunter2").exits(2).says("accepted none").stderr.contains("hunter2"));

    let hook = remote.join("hooks/pre-receive");
    unitsmith_testkit::write(&hook, "#!/bin/sh\necho the branch is protected; exit 1");
    std::fs::set_permissions(hook, PermissionsExt::from_mode(0o755)).unwrap();
    assert_snapshot!(over_http("me:pw").to_string().replace(&server.host, "HOST"), @r"
    exit 2
    --- stderr
    note: the working tree differs from the revision that is recorded
    error: cannot publish to http://HOST/r#live: the push failed: pre-receive hook declined; the branch is protected
    ");
    sandbox.run("publish starter origin#live").exits(2).says("the branch is protected");
    assert_eq!(git(&remote, "rev-parse live"), tip);
}

#[test]
fn a_commit_that_lands_in_the_meantime_is_never_forced_away() {
    let Some((sandbox, remote)) = workspace() else { return };
    sandbox.run("publish starter origin#live").ok();
    let theirs = git(&remote, "commit-tree -p live -m theirs live^{tree}");
    let (served, moved) = (remote.clone(), theirs.clone());
    let server = Server::start(move |request| {
        if request.target().contains("receive-pack") {
            git(&served, &format!("update-ref refs/heads/live {moved}"));
        }
        request.serve_git(&served)
    });
    sandbox.replace("units/app/unit.yaml", "6.7.1", "6.8.0");
    let publish = format!("publish starter http://me:pw@{}/r#live", server.host);
    sandbox.run(&publish).exits(2).says("the push failed");
    assert_eq!(git(&remote, "rev-parse live"), theirs);
    sandbox.run(&publish).ok();
    assert_eq!(git(&remote, "rev-parse live^"), theirs);
}
