//! `init`: the starter workspace builds, and overwrites nothing.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn a_new_workspace_builds_with_no_tool_and_no_network() {
    let sandbox = Sandbox::starter();
    assert_snapshot!(sandbox.run("build --offline --strict"), @r"
    exit 0
    --- stderr
    built dist/starter (2 units, 3 objects; no findings)
    ");
    sandbox.run("snapshot --check").ok();
    assert_eq!(sandbox.run("build --format json").json()["artifacts"][0]["units"], 2);
    assert_eq!(sandbox.read("dist/starter/images.txt"), "ghcr.io/stefanprodan/podinfo:6.7.1\n");
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::starter();
    sandbox.replace("unitsmith.yaml", "platform", "mine");
    let before = sandbox.files(".");
    sandbox.run("init").exits(2).says("is a workspace already");
    assert_eq!(sandbox.files("."), before);
    Sandbox::new([("units/app/unit.yaml", "mine")]).run("init").exits(2).says("is in the way");
}
