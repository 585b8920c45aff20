//! `backport`, with real git.

use unitsmith_testkit::{commit, git};

use crate::journey::fleet;
use crate::sandbox::Sandbox;

/// Makes a branch at `HEAD`, and one commit on it.
fn branch(sandbox: &Sandbox, name: &str, change: impl FnOnce()) {
    let folder = sandbox.path(".");
    git(&folder, &format!("checkout -b {name}"));
    change();
    sandbox.shell("unitsmith lock; unitsmith snapshot").ok();
    commit(&folder);
    git(&folder, "checkout main");
}

fn is_in_step(sandbox: &Sandbox, branch: &str) {
    git(&sandbox.path("."), &format!("checkout {branch}"));
    sandbox.shell("unitsmith lock --check; unitsmith snapshot --check").ok();
}

#[test]
fn the_catalogs_bump_goes_onto_a_branch_whose_lock_has_diverged() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    sandbox.run("bump cluster-api@v1.7.4 rke2-provider@v0.6.0 --force").ok();
    commit(&sandbox.path("."));
    branch(&sandbox, "release-1", || drop(sandbox.run("bump metallb@v0.14.9 --force").ok()));
    sandbox.run("bump rke2-provider@v0.7.1 --commit").ok();
    let run = sandbox
        .run("backport HEAD --onto release-1")
        .ok()
        .says("release-1: cluster-api: v1.7.4 → v1.8.3");
    assert!(!run.to_string().contains("conflicts"), "{run}");
    is_in_step(&sandbox, "release-1");
    let json = sandbox.run("versions management --format json").ok().json();
    let versions = ["cluster-api", "rke2-provider", "metallb"]
        .map(|unit| json["versions"]["management"][unit].clone());
    assert_eq!(versions, ["v1.8.3", "v0.7.1", "v0.14.9"]);
}

#[test]
fn other_changes_are_merged_or_named_and_the_working_tree_is_left_alone() {
    let (sandbox, notes) = (fleet(), "../work/NOTES.md");
    let folder = sandbox.path(".");
    branch(&sandbox, "old", || sandbox.replace("units/trays/unit.yaml", "v1.0.0", "v1.5.0 # held"));
    branch(&sandbox, "ahead", || {
        sandbox.write(notes, "ours");
        sandbox.replace("units/trays/unit.yaml", "v1.0.0", "v3.0.0");
    });
    sandbox.run("bump ovens@v1.0.1 trays@v2.0.0").ok();
    sandbox.write(notes, "theirs");
    commit(&folder);
    sandbox.write("draft.txt", "uncommitted");
    let (heads, status) = (git(&folder, "branch -v"), git(&folder, "status --porcelain"));
    sandbox.run("backport HEAD --onto old ahead --dry-run").ok();
    sandbox.run("backport HEAD --onto old main").exits(2).says("`main` is checked out");
    sandbox.run("backport HEAD --onto old nowhere").exits(2).says("no branch `nowhere`");
    sandbox
        .run("backport old --onto ahead --format verdict")
        .ok()
        .says("trays: stays at v3.0.0")
        .says("already up to date");
    assert_eq!(git(&folder, "branch -v"), heads);

    (sandbox.run("backport HEAD --onto old ahead").ok())
        .says("ahead: trays: stays at v3.0.0")
        .says("on `ahead`, the change to NOTES.md conflicts")
        .says("staging on old");
    assert_eq!(git(&folder, "status --porcelain"), status);
    for (branch, trays, notes) in
        [("old", "version: v2.0.0 # held", "theirs"), ("ahead", "version: v3.0.0", "ours")]
    {
        assert_eq!(git(&folder, &format!("show {branch}:units/trays/unit.yaml")), trays);
        assert_eq!(git(&folder, &format!("show {branch}:NOTES.md")), notes);
        assert_eq!(git(&folder, &format!("rev-list --count main..{branch}")), "2");
    }
    sandbox.run("backport HEAD --onto old").ok().says("old is already up to date");
    ["old", "ahead"].into_iter().for_each(|branch| is_in_step(&sandbox, branch));
}

#[test]
fn a_branch_that_forbids_the_version_gets_the_reason_and_a_patch_and_no_branch_moves() {
    let sandbox = fleet();
    let folder = sandbox.path(".");
    git(&folder, "branch free");
    let limit = "version: v1.0.0\nrequires: [{unit: ovens, version: '<1.1', because: this series is frozen}]\n";
    branch(&sandbox, "frozen", || sandbox.write("units/trays/unit.yaml", limit));
    sandbox.run("bump ovens@v1.1.0 trays@v2.0.0 --commit").ok();
    let heads = git(&folder, "branch -v");
    sandbox
        .run("backport HEAD --onto free frozen")
        .exits(1)
        .says("this series is frozen")
        .says("can take `ovens@v1.0.1`");
    assert_eq!(git(&folder, "branch -v"), heads);
}

#[test]
fn a_revert_spares_a_branch_that_is_further_on_and_a_rebase_counts_as_a_checkout() {
    let sandbox = fleet();
    let folder = sandbox.path(".");
    branch(&sandbox, "ahead", || sandbox.replace("units/trays/unit.yaml", "v1.0.0", "v3.0.0"));
    sandbox.run("bump trays@v0.9.0 --commit").ok();
    sandbox.run("backport main --onto ahead").ok().says("stays at v3.0.0");
    git(&folder, "checkout ahead");
    let Some(sandbox) = sandbox.with_tool("git") else { return };
    sandbox.shell("! git rebase main").ok();
    sandbox.run("backport main --onto ahead").exits(2).says("checked out");
}

#[test]
fn a_clone_gets_the_branch_that_only_its_origin_has() {
    let sandbox = fleet();
    git(&sandbox.path("."), "branch release-1");
    sandbox.run("bump trays@v2.0.0 --overlay staging --commit").ok();
    git(&sandbox.path(".."), "clone work clone");
    sandbox
        .run("-C ../clone backport HEAD --onto release-1")
        .ok()
        .says("trays in staging: v1.0.0 → v2.0.0");
    assert_eq!(
        git(&sandbox.path("../clone"), "rev-list --count release-1@{upstream}..release-1"),
        "1"
    );
    assert_eq!(git(&sandbox.path("."), "rev-list --count main..release-1"), "0");
}
