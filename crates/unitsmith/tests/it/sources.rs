//! Remote sources and the lock, through the binary.

use insta::assert_snapshot;
use unitsmith_testkit::{Process, commit, git, tool};

use crate::sandbox::Sandbox;

pub(crate) fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\n")
}

/// A workspace whose one unit is a folder of a git repository and a file.
pub(crate) fn workspace() -> Sandbox {
    let unit = "version: v1\nkustomize:\n  resources:\n    \
                - 'https://example.com/team/repo//base?ref={{ version }}'\n    \
                - https://example.com/b.yaml\n";
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/edge/overlay.yaml", "units: {app: {}}"),
        ("units/app/unit.yaml", unit),
        ("../upstream/example.com/team/repo/base/kustomization.yaml", "resources: [a.yaml]"),
        ("../upstream/example.com/team/repo/base/a.yaml", &config_map("a")),
        ("../upstream/example.com/b.yaml", &config_map("b")),
    ]);
    let repository = sandbox.path("../upstream/example.com/team/repo");
    commit(&repository);
    git(&repository, "tag v1");
    sandbox
}

#[test]
fn only_lock_writes_the_lock_and_a_build_needs_it() {
    let sandbox = workspace();
    sandbox.run("build").exits(1).says("is not in unitsmith.lock");
    sandbox.run("lock --check").exits(1);
    assert!(!sandbox.path("unitsmith.lock").exists());
    assert_snapshot!(sandbox.run("lock"), @r"
    exit 0
    --- stderr
    added https://example.com/b.yaml
    added https://example.com/team/repo//base at v1
    unitsmith.lock pins 2 sources
    ");
    assert_snapshot!(sandbox.read("unitsmith.lock"), @r"
    format: 1
    sources:
    - url: https://example.com/b.yaml
      kind: http
      digest: sha256:5701187751d4fd09ce60d43845b5dd551019aa6881d9b2e6e47414d70d515fbb
    - url: https://example.com/team/repo
      ref: v1
      path: base
      kind: git
      digest: sha256:e5f47766fdcc94d7936b76c3f5fde55879126f57520627ecb506f9be12862be4
    ");
    sandbox.run("build").ok();
}

#[test]
fn content_that_differs_from_the_lock_stops_the_build() {
    let sandbox = workspace();
    sandbox.run("lock").ok();
    let repository = sandbox.path("../upstream/example.com/team/repo");
    sandbox.write("../upstream/example.com/team/repo/base/a.yaml", config_map("swapped"));
    commit(&repository);
    git(&repository, "tag --force v1");
    assert!(!sandbox.run("render").ok().stdout.contains("swapped"));
    sandbox.run("lock --check").exits(1).says("differs from unitsmith.lock");
    sandbox.run("lock --keep").exits(1).says("differs from unitsmith.lock");
    sandbox.run("lock --strict").exits(1).says("is left as it was");
    std::fs::remove_dir_all(sandbox.path("../cache")).unwrap();
    sandbox.run("build").exits(1).says("differs from unitsmith.lock").says("unit.yaml:4");
    sandbox.run("lock").ok().says("has changed under the same name");
    sandbox.run("render").ok().says("swapped");
}

#[test]
fn offline_needs_a_warm_cache() {
    let sandbox = workspace();
    sandbox.run("lock").ok();
    let sandbox = sandbox.env("UNITSMITH_MIRROR", "");
    sandbox.run("build --offline").ok();
    std::fs::remove_dir_all(sandbox.path("../cache")).unwrap();
    sandbox.run("build --offline").exits(2).says("is not in the cache, and this run is offline");
}

#[test]
fn git_is_fetched_over_ssh_from_a_known_host_only() {
    let (Some(sshd), Some(keygen)) = (tool("sshd"), tool("ssh-keygen")) else { return };
    let sandbox = workspace();
    for key in ["../host", "../user"] {
        sandbox.finish(sandbox.program(&keygen).args(["-qted25519", "-N", "", "-f", key])).ok();
    }
    let root = sandbox.path("..").display().to_string();
    // As root, sshd wants this folder, which a container may lack.
    std::fs::create_dir_all("/run/sshd").ok();
    let server = Process::listening(|port| {
        let settings = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\n\
             StrictModes no\nPidFile none\nPasswordAuthentication no\n"
        );
        sandbox.write("../sshd_config", settings);
        let mut command = sandbox.program(&sshd);
        command.args(["-D", "-e", "-f", &format!("{root}/sshd_config")]);
        command
    });
    let port = server.port;

    let user = sandbox.finish(sandbox.program(tool("id").unwrap()).arg("-un")).stdout;
    let url =
        format!("ssh://{}@127.0.0.1:{port}{root}/upstream/example.com/team/repo", user.trim());
    sandbox.replace("units/app/unit.yaml", "https://example.com/team/repo", &url);
    let sandbox = sandbox.env("UNITSMITH_SSH_KEY", format!("{root}/user"));
    sandbox.run("lock").exits(2).says("hostkey");
    sandbox.write(
        "../home/.ssh/known_hosts",
        format!("[127.0.0.1]:{port} {}", sandbox.read("../host.pub")),
    );
    sandbox.run("lock").ok();
    sandbox.run("render").ok().says("name: a");
    sandbox
        .env("UNITSMITH_SSH_KEY", format!("{root}/host"))
        .run("lock")
        .exits(2)
        .says("accepted none");
}

#[test]
fn a_misspelt_ref_does_not_become_the_default_branch() {
    let sandbox = workspace();
    sandbox.replace("units/app/unit.yaml", "?ref=", "?tag=");
    sandbox.run("lock").exits(1).says("`?tag=` names no ref");
}
