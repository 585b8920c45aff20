//! `check` and `diff` with no flags.

use unitsmith_testkit::{commit, git};

use super::*;

const NO_ALARM: [&str; 0] = [];

fn bootstrap(path: &str) -> String {
    kustomization("flux-system", &format!("path: ./{path}"))
}

/// Two clusters that apply one folder.
fn fleet() -> Sandbox {
    repository([
        ("clusters/eu/flux-system/gotk-sync.yaml", bootstrap("clusters/eu")),
        ("clusters/eu/apps.yaml", kustomization("apps", "")),
        ("clusters/us/apps.yaml", kustomization("apps", "")),
        ("apps/all.yaml", config("shop", "mode: a") + &claim("data")),
    ])
}

/// The clusters that a JSON report names.
fn clusters(run: &Run) -> Vec<String> {
    let json = run.json();
    let titles = json["reviews"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|review| review["titles"].as_array().unwrap());
    let titles = std::collections::BTreeSet::from_iter(
        titles.map(|title| title.as_str().unwrap().to_string()),
    );
    titles.into_iter().collect()
}

#[test]
fn clusters_are_found_however_flux_was_installed() {
    let apps = || ("apps/a.yaml", config("a", ""));
    let applies = |path| (path, kustomization("apps", ""));
    let lists = |path, entry| (path, format!("resources: [{entry}]"));
    let sync =
        "{kind: GitRepository, url: 'https://example.com/a', ref: refs/heads/main, path: ./prod}";
    let own_source = object("GitRepository", "home", "spec: {url: 'https://example.com/a'}")
        + &kustomization("root", "path: ./prod, sourceRef: {kind: GitRepository, name: home}");
    let by_terraform =
        kustomization("apps", "sourceRef: {kind: GitRepository, name: made-outside}");
    let named = |name: &str| {
        let patch = format!(
            "- {{op: add, path: /spec/postBuild, value: {{substitute: {{NAME: {name}}}}}}}"
        );
        format!(
            "resources: [../../../base]\npatches: [{{target: {{name: flux-system}}, patch: '{patch}'}}]"
        )
    };
    let layouts: Vec<(Vec<_>, &[&str])> = vec![
        (
            vec![
                ("prod/i.yaml", object("FluxInstance", "flux", &format!("spec: {{sync: {sync}}}"))),
                applies("prod/a.yaml"),
                applies("attic/a.yaml"),
                apps(),
            ],
            &["prod"],
        ),
        (
            vec![
                ("setup/values.yaml", format!("instance: {{sync: {sync}}}")),
                applies("prod/a.yaml"),
                applies("attic/a.yaml"),
                apps(),
            ],
            &["prod"],
        ),
        (
            vec![
                ("prod/config/root.yml", own_source.replace('\n', "\r\n")),
                applies("prod/a.yaml"),
                apps(),
            ],
            &["prod"],
        ),
        (vec![("prod/a.yaml", by_terraform), apps()], &["prod"]),
        (
            vec![
                applies("base/a.yaml"),
                lists("base/kustomization.yaml", "a.yaml"),
                lists("eu/kustomization.yaml", "../base"),
                lists("us/kustomization.yaml", "../base"),
                apps(),
            ],
            &["eu", "us"],
        ),
        (
            vec![
                applies("clusters/eu/one/a.yaml"),
                ("clusters/eu/two/b.yaml", kustomization("more", "")),
                apps(),
                ("more/b.yaml", config("b", "")),
            ],
            &["clusters/eu"],
        ),
        (
            vec![applies("clusters/eu/one/a.yaml"), applies("clusters/eu/two/a.yaml"), apps()],
            &["clusters/eu/one", "clusters/eu/two"],
        ),
        // Each cluster patches a shared bootstrap, whose path has a variable.
        (
            vec![
                ("base/sync.yaml", bootstrap("HERE").replace("./HERE", "'./clusters/${NAME}/one'")),
                applies("base/a.yaml"),
                lists("base/kustomization.yaml", "sync.yaml, a.yaml"),
                ("clusters/eu/one/kustomization.yaml", named("eu")),
                ("clusters/us/one/kustomization.yaml", named("us")),
                apps(),
            ],
            &["clusters/eu/one", "clusters/us/one"],
        ),
        (
            vec![
                ("clusters/eu/boot/sync.yaml", bootstrap("clusters/eu/boot")),
                applies("clusters/eu/unused/a.yaml"),
                applies("clusters/us/boot/a.yaml"),
                apps(),
            ],
            &["clusters/eu/boot", "clusters/us/boot"],
        ),
        // The artifact is pushed from `deploy`.
        (
            vec![applies("deploy/prod/a.yaml"), ("deploy/apps/a.yaml", config("a", ""))],
            &["deploy/prod"],
        ),
    ];
    for (files, expected) in layouts {
        let sandbox = Sandbox::new(files.iter().map(|(path, text)| (*path, text.as_str())));
        let run = sandbox.run("check --offline --format json").ok();
        assert_eq!(clusters(&run), expected, "{run}");
        assert_eq!(run.alarms(), NO_ALARM, "{run}");
    }
}

#[test]
fn a_folder_that_only_holds_a_kustomization_stays_plain_manifests() {
    let run = fleet().run("check clusters/us --format json").ok();
    assert_eq!(clusters(&run), ["clusters/us"]);
    repository([("a.yaml", config("a", ""))]).run("diff").exits(2).says("name the two sides");
}

#[test]
fn a_bare_diff_starts_where_the_branch_left_the_default_one() {
    let sandbox = fleet();
    let folder = sandbox.path(".");
    commit(&folder);
    git(&folder, "checkout -b request");
    sandbox.replace("apps/all.yaml", "mode: a", "mode: b");
    commit(&folder);
    git(&folder, "checkout main");
    sandbox.write("apps/later.yaml", claim("later"));
    commit(&folder);
    git(&folder, "checkout request");
    for line in ["unitsmith diff --format json", "cd apps; unitsmith diff --format json"] {
        let run = sandbox.shell(line).ok();
        assert_eq!(
            (run.fate_of("shop"), run.json()["verdict"].as_str()),
            ("update".into(), Some("routine"))
        );
        assert_eq!(clusters(&run), ["clusters/eu", "clusters/us"]);
        assert_eq!(run.stdout.matches("\"fate\"").count(), 1, "the change is shown once: {run}");
    }
    // The remote's own word outranks the usual names.
    git(&folder, "update-ref refs/remotes/origin/live request");
    git(&folder, "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/live");
    assert!(!sandbox.run("diff --format json").ok().stdout.contains("\"fate\""));
}

#[test]
fn a_bare_diff_works_in_a_workspace() {
    let sandbox = Sandbox::starter();
    diff_after(&sandbox, &[("units/app/unit.yaml", "6.7.1", "6.8.0")], "").ok().says("6.8.0");
}

#[test]
fn a_cluster_may_come_go_or_move() {
    let sandbox = fleet();
    commit(&sandbox.path("."));
    sandbox.write("clusters/asia/apps.yaml", kustomization("apps", ""));
    sandbox.run("diff --format json").ok().says("clusters/asia (new entry point)");
    std::fs::remove_dir_all(sandbox.path("clusters/us")).unwrap();
    sandbox.write("clusters/asia/apps.yaml", kustomization("apps", "path: ./other"));
    sandbox.write("other/a.yaml", config("shop", ""));
    let moved = sandbox.run("diff --format json").exits(1).says("clusters/us → clusters/asia");
    assert!(moved.alarms().contains(&"error destructive-prune apps".into()), "{moved}");
    std::fs::remove_dir_all(sandbox.path("clusters/asia")).unwrap();
    sandbox.run("diff --format json").ok().says("clusters/us (entry point removed)");
}

#[test]
fn shards_split_the_clusters() {
    let sandbox = fleet();
    let shard =
        |index| clusters(&sandbox.run(&format!("check --shard {index}/2 --format json")).ok());
    let mut all = [shard(1), shard(2)].concat();
    all.sort();
    assert_eq!(all, ["clusters/eu", "clusters/us"]);
}
