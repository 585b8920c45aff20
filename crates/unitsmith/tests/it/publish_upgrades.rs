//! `publish` finds what it replaces, and holds the new release against that.

use std::sync::Mutex;

use unitsmith_testkit::{Registry, Server, git};

use crate::sandbox::{Run, Sandbox};

/// The starter workspace, with a registry's repository in `$R`.
fn start() -> Option<(Sandbox, Registry)> {
    let registry = Registry::open()?;
    let sandbox = Sandbox::starter().with_tool("crane")?;
    let sandbox = sandbox.env("UNITSMITH_PLAIN_HTTP", &registry.host).env("H", &registry.host);
    Some((sandbox.env("R", format!("oci://{}/app", registry.host)), registry))
}

fn publish(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.shell(&format!("unitsmith publish {arguments}"))
}

fn set_version(sandbox: &Sandbox, version: &str) {
    let text = sandbox.read("units/app/unit.yaml");
    let line = text.lines().find(|line| line.starts_with("version:")).unwrap();
    sandbox.replace("units/app/unit.yaml", line, &format!("version: {version}"));
}

fn change_the_selector(sandbox: &Sandbox) {
    sandbox.replace("units/app/app.yaml", "app.kubernetes.io/name", "name");
}

/// Publishes under `tag`, and returns the tag that it was an upgrade from.
#[track_caller]
fn replaced(sandbox: &Sandbox, tag: &str) -> Option<String> {
    let said = publish(sandbox, &format!("starter $R:{tag}")).ok().stderr;
    Some(said.split_once("as an upgrade from")?.1.trim().rsplit(':').next()?.into())
}

#[test]
fn a_hazard_is_refused_at_a_new_tag_at_a_moving_one_and_in_a_copy() {
    let Some((sandbox, _registry)) = start() else { return };
    publish(&sandbox, "starter $R:1.0.0").ok().says("as an install");
    publish(&sandbox, "$R:1.0.0 $R:live").ok();
    change_the_selector(&sandbox);
    sandbox.shell("unitsmith build; unitsmith export starter --tarball a.tar.gz").ok();
    publish(&sandbox, "starter $R-staging:1.1.0").ok();
    let state = || sandbox.shell("crane ls $H/app; crane digest $H/app:live").ok().stdout;
    let before = state();
    for side in ["starter", "dist/starter", "a.tar.gz", "$R-staging:1.1.0"] {
        for target in ["$R:1.1.0", "$R:live --moving"] {
            publish(&sandbox, &format!("{side} {target}")).exits(1).says("immutable-field");
        }
    }
    // What the tag holds is replaced, whatever else is named.
    publish(&sandbox, "starter $R:live --moving --from starter").exits(1).says("immutable-field");
    assert_eq!(state(), before);
    publish(&sandbox, "starter $R:live --moving --reinstall").ok().says("as an install");

    let waivers = "allow:\n- {finding: immutable-field, object: app, because: deleted first}\n\
                   - {finding: selector-gap, object: app, because: at night}\n";
    sandbox.write("units/app/unit.yaml", sandbox.read("units/app/unit.yaml") + waivers);
    assert_eq!(replaced(&sandbox, "1.1.0").unwrap(), "1.0.0");
}

#[test]
fn a_hazard_is_refused_at_a_branch() {
    let Some((sandbox, remote)) = crate::publish_git::workspace() else { return };
    sandbox.run("publish starter origin#live").ok().says("as an install");
    set_version(&sandbox, "6.8.0");
    sandbox.run("publish starter origin#live").ok().says("as an upgrade from");
    assert!(git(&remote, "show live:release.json").contains(r#""previousVersion": "6.7.1""#));
    let tip = git(&remote, "rev-parse live");
    sandbox.run("publish starter origin#live").ok().says("is published already");
    change_the_selector(&sandbox);
    sandbox.run("build").ok();
    for side in ["starter", "dist/starter"] {
        sandbox.run(&format!("publish {side} origin#live")).exits(1).says("immutable-field");
    }
    assert_eq!(git(&remote, "rev-parse live"), tip);
    sandbox.run("publish starter origin#live --reinstall").ok();
    assert_eq!(git(&remote, "rev-parse live^"), tip);
}

#[test]
fn the_earlier_release_goes_by_version_and_by_overlay() {
    let Some((sandbox, _registry)) = start() else { return };
    sandbox.write("overlays/other/overlay.yaml", "extends: starter");
    assert_eq!(replaced(&sandbox, "v1.9.0"), None);
    set_version(&sandbox, "6.8.0");
    assert_eq!(replaced(&sandbox, "v1.10.0").unwrap(), "v1.9.0");
    publish(&sandbox, "other $R:v1.11.0").ok().says("as an install");
    set_version(&sandbox, "6.9.0");
    assert_eq!(replaced(&sandbox, "v2.0.0").unwrap(), "v1.10.0");
    publish(&sandbox, "starter $R:v2.0.0").ok().says("is published already");
    assert_eq!(replaced(&sandbox, "live").unwrap(), "v2.0.0");
    // A fix to an old line follows that line.
    set_version(&sandbox, "6.7.2");
    assert_eq!(replaced(&sandbox, "v1.9.1").unwrap(), "v1.9.0");
}

#[test]
fn a_tag_that_sorts_lowest_is_no_install() {
    let Some((sandbox, _registry)) = start() else { return };
    publish(&sandbox, "starter $R:8123456").ok();
    change_the_selector(&sandbox);
    publish(&sandbox, "starter $R:4815162")
        .exits(1)
        .says("`8123456` comes after it")
        .says("--from");
    publish(&sandbox, "starter $R:4815162 --reinstall").ok();
}

#[test]
fn tags_without_versions_go_by_what_each_release_was_built_from() {
    let Some((sandbox, _registry)) = start() else { return };
    let mut last = None;
    for (minor, tag) in ["f00dcaf", "9999999", "0123abc", "1111111", "abcdef0"].iter().enumerate() {
        set_version(&sandbox, &format!("7.{minor}.0"));
        assert_eq!(replaced(&sandbox, tag), last.replace(tag.to_string()));
    }
    set_version(&sandbox, "8.0.0");
    publish(&sandbox, "starter $R:bbbbbbb --reinstall").ok();
    publish(&sandbox, "starter $R:ccccccc").exits(1).says("abcdef0, bbbbbbb").says("--from");
    publish(&sandbox, "starter $R:ccccccc --from $R:bbbbbbb").ok();
}

#[test]
fn a_release_that_lands_after_the_review_is_not_replaced_unseen() {
    let Some((sandbox, registry)) = start() else { return };
    publish(&sandbox, "starter $R:live").ok();
    set_version(&sandbox, "7.0.0");
    publish(&sandbox, "starter $R:theirs").ok();
    set_version(&sandbox, "6.8.0");
    let mut retag = sandbox.program("crane");
    retag.args(["tag", &format!("{}/app:theirs", registry.host), "live"]);
    let (retag, inner) = (Mutex::new(Some(retag)), registry.host.clone());
    let front = Server::start(move |request| {
        let answer = request.forward(&inner);
        if let Some(mut retag) = retag.lock().unwrap().take() {
            assert!(retag.output().unwrap().status.success());
        }
        answer
    });
    let through = format!("publish starter oci://{}/app:live --moving --plain-http", front.host);
    sandbox.run(&through).exits(2).says("in the meantime");
    sandbox.shell("unitsmith render $R:live").ok().says("7.0.0");
}
