//! `outdated` and `bump`: which versions move, which files change, and what is committed.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, git};

use crate::sandbox::Sandbox;

const CORE: &str = "units/core/unit.yaml";
const PLUGIN: &str = "units/plugin/unit.yaml";

/// A repository of one Deployment. `v3.0.0` changes its selector, and `v3.1.0` does not parse.
fn upstream(sandbox: &Sandbox, name: &str, tags: &[&str]) {
    let folder = format!("../upstream/example.com/{name}");
    for tag in tags {
        let labels =
            if *tag == "v3.0.0" { "{app: other}".into() } else { format!("{{app: {name}}}") };
        let pod = format!(
            "{{metadata: {{labels: {labels}}}, spec: {{containers: [{{name: a, image: '{name}:{tag}'}}]}}}}"
        );
        let spec = format!("{{selector: {{matchLabels: {labels}}}, template: {pod}}}");
        let text = format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec: {spec}"
        );
        sandbox.write(
            &format!("{folder}/config/a.yaml"),
            if *tag == "v3.1.0" { "a: [" } else { &text },
        );
        sandbox.write(&format!("{folder}/config/kustomization.yaml"), "resources: [a.yaml]");
        commit(&sandbox.path(&folder));
        git(&sandbox.path(&folder), &format!("tag {tag}"));
    }
}

pub(crate) fn workspace() -> Sandbox {
    let unit = |name: &str, rest: &str| {
        format!(
            "# Kept.\r\nversion:   'v1.0.0'  # Kept too.\r\ntrack: {{git: 'https://example.com/{name}'}}\r\n{rest}\
             kustomize: {{resources: ['https://example.com/{name}//config?ref={{{{ version }}}}']}}\r\n"
        )
    };
    let requires =
        "requires: [{unit: core, version: '>=1.1', since: v2.0.0, because: a new hook}]\r\n";
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        (CORE, &*unit("core", "")),
        (PLUGIN, &*unit("plugin", requires)),
        ("overlays/edge/overlay.yaml", "units:\n  core: {}\n  plugin: {}\n"),
    ]);
    upstream(&sandbox, "core", &["v1.0.0", "v1.0.1", "v1.1.0", "v1.1.2", "v1.2.0", "v1.3.0-rc.1"]);
    upstream(&sandbox, "plugin", &["v1.0.0", "v2.0.0", "v3.0.0", "v3.1.0"]);
    sandbox.run("lock").ok();
    sandbox.run("snapshot").ok();
    sandbox
}

pub(crate) fn is_consistent(sandbox: &Sandbox) {
    sandbox.run("lock --check").ok();
    sandbox.run("snapshot --check").ok();
}

#[test]
fn outdated_lists_pre_releases_only_on_request() {
    let sandbox = workspace();
    assert_snapshot!(sandbox.run("outdated"), @r"
    exit 0
    --- stdout
    UNIT    CURRENT  PATCH   LATEST
    core    v1.0.0   v1.0.1  v1.2.0
    plugin  v1.0.0   -       v3.1.0
    --- stderr
    2 of 2 tracked units outdated
    ");
    let json = sandbox.run("outdated core --pre --format json").ok().json();
    assert_eq!(json["units"][0]["latest"], "v1.3.0-rc.1");
    sandbox.replace(CORE, "git: 'https://example.com/core'", "git: 'https://example.com/gone'");
    sandbox.run("outdated").exits(2).says("v3.1.0").says("cannot list the tags");
}

#[test]
fn a_coupled_unit_follows_and_the_layout_stays() {
    let sandbox = workspace();
    let before = sandbox.read(CORE);
    assert_snapshot!(sandbox.run("bump plugin@2.0.0"), @r"
    exit 0
    --- stdout
    Routine: nothing to decide

    == edge
    Objects: 2 changed. Not shown: 2 findings that both sides have.

    Versions
      Unit    Before  After   Objects
      core    v1.0.0  v1.1.2  1 changed
      plugin  v1.0.0  v2.0.0  1 changed

    Images
      Unit    Image   Before  After
      core    core    v1.0.0  v1.1.2
      plugin  plugin  v1.0.0  v2.0.0

    Restarts: Deployment/core and Deployment/plugin

    ~ Deployment/core (core)
        spec.template.spec.containers[a].image
          - core:v1.0.0
          + core:v1.1.2
    ~ Deployment/plugin (plugin)
        spec.template.spec.containers[a].image
          - plugin:v1.0.0
          + plugin:v2.0.0

    Once applied, it could be rolled back.
    --- stderr
    plugin: v1.0.0 → v2.0.0
    core: v1.0.0 → v1.1.2, as `plugin` v2.0.0 requires `core` >=1.1, but it is at v1.0.0: a new hook
    wrote 4 files
    ");
    assert_eq!(sandbox.read(CORE), before.replace("v1.0.0", "v1.1.2"));
    is_consistent(&sandbox);
    sandbox.run("bump plugin@v2.0.0").ok().says("already up to date");
}

#[test]
fn with_an_overlay_only_its_pins_move() {
    let sandbox = workspace();
    let units = sandbox.files("units");
    sandbox.run("bump core --overlay edge").ok();
    assert_snapshot!(sandbox.read("overlays/edge/overlay.yaml"), @r"
    units:
      core: {version: v1.2.0}
      plugin: {}
    ");
    assert_eq!(sandbox.files("units"), units);
    is_consistent(&sandbox);
    sandbox.run("bump core --overlay egde").exits(2).says("did you mean `edge`?");
}

#[test]
fn a_bump_that_fails_changes_no_file() {
    let sandbox = workspace();
    let fails = |arguments: &str, code: i32, why: &str| {
        let files = sandbox.files(".");
        sandbox.run(&format!("bump {arguments}")).exits(code).says(why);
        assert!(sandbox.files(".") == files, "{arguments}");
    };
    fails("plugin@v2.0.0 --dry-run", 0, "nothing was written");
    fails("plugin@v9.0.0", 1, "has no version v9.0.0");
    fails("plugin@v3.1.0 --force", 1, "a.yaml");
    fails("plugin@v3.0.0", 1, "immutable-field");
    fails("plugin@v2.0.0 core@v1.0.1", 1, "a new hook");
    fails("plugin@v2.0.0 --commit", 2, "is not in a git repository");
    fails("plugin@v2.0.0 --report json=unitsmith.yaml/a", 2, "cannot write");
    sandbox.write("snapshots/.edge.yaml.unitsmith-new/in-the-way", "");
    fails("plugin@v2.0.0", 2, "cannot write snapshots/edge.yaml");
    sandbox.replace("overlays/edge/overlay.yaml", "core: {}", "core: {version: v1.0.0}");
    fails("plugin@v2.0.0", 1, "other pins never move");
}

#[test]
fn a_bots_edit_is_completed_with_its_hazards() {
    let sandbox = workspace();
    sandbox.replace(PLUGIN, "'v1.0.0'", "'v3.0.0'");
    sandbox.run("bump --force plugin@v3.0.0").ok().says("core: v1.0.0 → v1.1.2");
    is_consistent(&sandbox);
}

#[test]
fn the_commit_holds_only_the_bump() {
    let sandbox = workspace();
    let folder = sandbox.path(".");
    commit(&folder);
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    sandbox.write("notes.txt", "");
    git(&folder, "add notes.txt");
    sandbox.run("bump plugin@v2.0.0 --commit").ok().says("committed 4 files");
    assert_snapshot!(git(&folder, "show --name-only --format=%B"), @r"
    Bump plugin to v2.0.0

    - plugin: v1.0.0 to v2.0.0
    - core: v1.0.0 to v1.1.2, as `plugin` v2.0.0 requires `core` >=1.1, but it is at v1.0.0: a new hook


    snapshots/edge.yaml
    units/core/unit.yaml
    units/plugin/unit.yaml
    unitsmith.lock
    ");
    assert_eq!(git(&folder, "status --short"), "A  notes.txt");
}

#[test]
fn the_commit_carries_the_waiver_that_lets_it_through() {
    const OVERLAY: &str = "overlays/edge/overlay.yaml";
    let sandbox = workspace();
    let folder = sandbox.path(".");
    commit(&folder);
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    sandbox.run("bump plugin@v3.0.0 --commit").exits(1).says("under `allow:` in the overlay");
    let waived = sandbox.read(OVERLAY)
        + "allow: [{finding: immutable-field, object: plugin, because: deleted by hand}]\n";

    sandbox.write(OVERLAY, format!("description: more\n{waived}"));
    sandbox.run("bump plugin@v3.0.0 --commit").exits(2).says("it needs a waiver in overlays/edge");
    assert_eq!(git(&folder, "diff --name-only"), OVERLAY);

    sandbox.write(OVERLAY, waived);
    sandbox.run("bump plugin@v3.0.0 --commit").ok().says("committed 5 files");
    assert_eq!(git(&folder, "status --short"), "");
    sandbox.run("diff @HEAD~1 @HEAD").ok();
}

#[test]
fn the_commit_holds_the_whole_bump_however_it_was_begun_or_is_refused() {
    let sandbox = ["AUTHOR", "COMMITTER"].iter().fold(workspace(), |sandbox, role| {
        sandbox
            .env(&format!("GIT_{role}_NAME"), "bot")
            .env(&format!("GIT_{role}_EMAIL"), "b@example.com")
    });
    let folder = sandbox.path(".");
    commit(&folder);
    git(&folder, "tag start");
    let starts: [(&dyn Fn(), &str); 3] = [
        (&|| sandbox.replace(PLUGIN, "'v1.0.0'", "'v2.0.0'"), ""),
        (&|| drop(sandbox.run("bump plugin@v2.0.0").ok()), ""),
        (&|| drop(sandbox.run("bump plugin@v2.0.0 --overlay edge").ok()), "--overlay edge"),
    ];
    for (begin, scope) in starts {
        begin();
        sandbox.run(&format!("bump plugin@v2.0.0 --commit {scope}")).ok().says("committed");
        assert_eq!(git(&folder, "status --short"), "");
        let subject = git(&folder, "log -1 --format=%an:%s");
        assert!(
            subject.starts_with("bot:Bump") && subject.contains("plugin to v2.0.0"),
            "{subject}"
        );
        git(&folder, "reset --hard start");
    }
    for (file, old, new, why) in [
        (PLUGIN, "a new hook", "another", "units/plugin/unit.yaml has other uncommitted changes"),
        (
            "overlays/edge/overlay.yaml",
            "units",
            "kubernetes: v1.30.0\nunits",
            "among: overlays/edge",
        ),
    ] {
        sandbox.replace(file, old, new);
        sandbox.run("bump plugin@v2.0.0 --commit").exits(2).says(why);
        assert_eq!(git(&folder, "diff --name-only start"), file);
        git(&folder, "reset --hard start");
    }
}

#[test]
fn the_commit_leaves_out_what_only_looks_like_a_bump() {
    let sandbox = workspace();
    let folder = sandbox.path(".");
    sandbox.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    sandbox.write("units/spare/unit.yaml", "version: v1.0.0\n");
    let start = commit(&folder);
    sandbox.write("units/spare/unit.yaml", "version: v9.0.0\n");
    sandbox.write("snapshots/notes.md", "mine");
    sandbox.run("bump core@v1.0.1 --commit").ok().says("committed 3 files");
    assert_eq!(git(&folder, "log -1 --format=%s"), "Bump core to v1.0.1");
    assert_eq!(git(&folder, "status --short"), "M units/spare/unit.yaml\n?? snapshots/notes.md");

    // Another bump shares the lock and the snapshot with this one.
    git(&folder, &format!("reset --hard {start}"));
    sandbox.run("bump core@v1.2.0").ok();
    let files = sandbox.files(".");
    sandbox.run("bump plugin@v2.0.0 --commit").exits(2).says("cannot commit the bump alone");
    assert!(sandbox.files(".") == files);

    git(&folder, &format!("reset --hard {start}"));
    sandbox.write(".git/index.lock", "");
    let files = sandbox.files(".");
    sandbox.run("bump core@v1.0.1 --commit").exits(2).says("another git is at work");
    assert!(sandbox.files(".") == files);
}

#[test]
fn a_merge_conflict_in_the_lock_hides_no_moved_tag() {
    let sandbox = workspace();
    let lock = sandbox.read("unitsmith.lock");
    let (head, entries) = lock.split_at(lock.find("- url").unwrap());
    let conflict = format!("{head}<<<<<<< HEAD\n=======\n{entries}>>>>>>> other\n");
    sandbox.write("unitsmith.lock", &conflict);
    sandbox.run("lock --strict").ok();
    assert_eq!(sandbox.read("unitsmith.lock"), lock);
    git(&sandbox.path("../upstream/example.com/core"), "tag --force v1.0.0 v1.0.1");
    for (text, why) in [(&*conflict, "has changed under the same name"), ("[", "cannot be read")] {
        sandbox.write("unitsmith.lock", text);
        sandbox.run("lock --strict").exits(1).says(why);
    }
}

#[test]
fn the_rke2_provider_takes_cluster_api_and_clusterctl_with_it() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let files = sandbox.files(".");
    sandbox.run("bump cluster-api@v1.7.4 rke2-provider@v0.6.0 --force").ok();
    (sandbox.run("bump rke2-provider@v0.7.1 --details").ok())
        .says("cluster-api: v1.7.4 → v1.8.3")
        .says("+ registry.k8s.io/cluster-api/clusterctl:v1.8.3");
    assert!(sandbox.files(".") == files);
    sandbox.run("outdated rke2-coredns").ok().says("1.33.005");
    sandbox.replace("units/rke2-coredns/unit.yaml", "track:", "# track:");
    sandbox.run("outdated rke2-coredns").ok().says("1.33.005");
}
