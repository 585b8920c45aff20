//! A release on its way through a fleet: `versions`, `promote` and `rollback`, with real git and a
//! real registry.

use insta::assert_snapshot;
use unitsmith_testkit::{Registry, commit, git};

use crate::sandbox::Sandbox;
use crate::tutorial::{follow, part, reader};

const UPSTREAM: &str = "../upstream/example.com/ovens";

/// The operator's release: its CRD has these versions, and stores the last.
fn release(tag: &str, versions: &[&str]) -> String {
    let version = |name: &&str| {
        format!(
            "{{name: {name}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object}}}}}}, ",
            Some(name) == versions.last()
        )
    };
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: ovens.example.com}}, spec: {{group: example.com, \
         scope: Cluster, names: {{kind: Oven, plural: ovens}}, versions: [{}]}}}}\n---\n\
         {{apiVersion: v1, kind: ConfigMap, metadata: {{name: ovens, namespace: default}}, data: {{release: {tag}, size: '${{SIZE}}'}}}}\n",
        String::from_iter(versions.iter().map(version))
    )
}

/// `ovens` has the releases v1.0.0, v1.0.1 and v1.1.0, of which the last stores a new version.
/// From v1.0.1 it needs `trays` v2, and `tool` follows its version.
pub(crate) fn fleet() -> Sandbox {
    let config = |name| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: default}}}}"
        )
    };
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1\nname: platform"),
        (
            "units/ovens/unit.yaml",
            "version: v1.0.0\ntrack: {git: 'https://example.com/ovens'}\nrequires: [{unit: trays, version: '>=2', since: v1.0.1}]\n\
             kustomize: {resources: ['https://example.com/ovens.git//deploy?ref={{ version }}']}\nsubstitute: {SIZE: '{{ values.size }}'}\n",
        ),
        ("units/trays/unit.yaml", "version: v1.0.0\n"),
        ("units/trays/all.yaml", &*config("trays")),
        ("units/tool/unit.yaml", "version: \"{{ units['ovens'].version }}\"\n"),
        ("units/tool/all.yaml", &*config("tool")),
        (
            "overlays/staging/overlay.yaml",
            "values: {size: small}\nunits: {ovens: {}, trays: {}, tool: {}}\n",
        ),
        (
            "overlays/production/overlay.yaml",
            "values: {size: large}\nunits:\n  ovens: {version: v1.0.0} # careful\n  trays: {version: v1.0.0}\n  tool: {}\n",
        ),
        ("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n"),
    ]);
    for (tag, versions) in [("v1.0.0", &["v1"][..]), ("v1.0.1", &["v1"]), ("v1.1.0", &["v1", "v2"])]
    {
        sandbox.write(&format!("{UPSTREAM}/deploy/all.yaml"), release(tag, versions));
        sandbox.write(&format!("{UPSTREAM}/deploy/kustomization.yaml"), "resources: [all.yaml]");
        commit(&sandbox.path(UPSTREAM));
        git(&sandbox.path(UPSTREAM), &format!("tag {tag}"));
    }
    sandbox.shell("unitsmith lock; unitsmith snapshot").ok();
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn a_release_goes_from_staging_to_production_and_back_only_where_that_is_safe() {
    let Some(registry) = Registry::open() else { return };
    let sandbox = fleet().env("UNITSMITH_PLAIN_HTTP", &registry.host);
    let published = |overlay: &str, tag: &str| format!("oci://{}/{overlay}:{tag}", registry.host);
    let publish =
        |overlay, tag| sandbox.run(&format!("publish {overlay} {}", published(overlay, tag))).ok();
    let first = sandbox.run("render production").ok().stdout;
    publish("production", "1.0.0");

    sandbox
        .run("bump ovens@v1.0.1 trays@v2.0.0 --commit")
        .ok()
        .says("Once applied, it could be rolled back.");
    publish("staging", "1.1.0");
    assert_snapshot!(sandbox.run("versions").ok().stdout, @r"
       Unit   production  staging
    ≠  ovens  v1.0.0      v1.0.1
    ≠  tool   v1.0.0      v1.0.1
    ≠  trays  v1.0.0      v2.0.0

    ≠ marks what differs: 3 units, in 2 sides.
    ");
    let files = sandbox.files(".");
    sandbox.run("promote staging production --dry-run").ok().says("nothing was written");
    assert!(sandbox.files(".") == files);
    (sandbox.run("promote staging production ovens --commit").ok())
        .says("trays: v1.0.0 → v2.0.0, as ");
    let pinned = "values: {size: large}\nunits:\n  ovens: {version: v1.0.1} # careful\n  trays: {version: v2.0.0}\n  tool: {}\n";
    assert_eq!(sandbox.read("overlays/production/overlay.yaml"), pinned);
    assert_eq!(git(&sandbox.path("."), "log -1 --format=%s"), "Promote staging to production");
    sandbox.shell("unitsmith lock --check; unitsmith snapshot --check").ok();
    sandbox.run("promote staging production").ok().says("already up to date");
    publish("production", "1.1.0");

    let back =
        sandbox.run(&format!("rollback production {} --commit", published("production", "1.0.0")));
    back.ok().says("Routine").says("have the objects that they had");
    assert_eq!(sandbox.run("render production").ok().stdout, first);
    publish("production", "1.1.1");

    sandbox
        .run("bump ovens@v1.1.0 --commit")
        .ok()
        .says("It could not be rolled back: the old release lacks");
    publish("staging", "1.2.0");
    sandbox.run(&format!("promote {} production --commit", published("staging", "1.2.0"))).ok();
    publish("production", "1.2.0");
    let files = sandbox.files(".");
    for side in [published("production", "1.1.0"), "@HEAD~1".into()] {
        sandbox
            .run(&format!("rollback production {side} --commit"))
            .exits(1)
            .says("error[crd-version-removed]")
            .says("not safe");
    }
    assert!(sandbox.files(".") == files);
    let json = sandbox
        .run(&format!("versions production {} --format json", published("production", "1.0.0")))
        .ok()
        .json();
    assert_eq!(json["versions"]["production"]["tool"], "v1.1.0");
    assert_eq!(json["versions"][published("production", "1.0.0")]["ovens"], "v1.0.0");
}

#[test]
fn a_migration_that_has_run_stops_a_rollback() {
    let sandbox = fleet();
    sandbox.write("units/move/unit.yaml", "migration: {unit: trays, crossing: v2.0.0}");
    sandbox.write(
        "units/move/job.yaml",
        sandbox.read("units/trays/all.yaml").replace("trays", "move"),
    );
    sandbox.replace("overlays/production/overlay.yaml", "  tool: {}", "  tool: {}\n  move: {}");
    sandbox.run("snapshot").ok();
    commit(&sandbox.path("."));
    sandbox.run("bump trays@v2.0.0").ok();
    sandbox
        .run("promote staging production")
        .ok()
        .says("will run the migration `move`")
        .says("could not be rolled back");
    sandbox.run("rollback production @HEAD").exits(1).says("error[migration-undone]");
    sandbox.replace("overlays/production/overlay.yaml", "\n  move: {}", "");
    sandbox.run("rollback production @HEAD").exits(1).says("error[migration-undone]");
    sandbox.run("rollback production @HEAD --force").ok();
    assert!(sandbox.read("overlays/production/overlay.yaml").contains("trays: {version: v1.0.0}"));

    sandbox.replace("overlays/staging/overlay.yaml", "tool: {}", "tool: {}, move: {}");
    sandbox.run("promote staging production").exits(1).says("enable `move` in this overlay too");
}

#[test]
fn a_branch_that_has_moved_on_stops_no_rollback_of_another_unit() {
    let sandbox = fleet();
    sandbox.write(
        "units/tool/unit.yaml",
        "kustomize: {resources: ['https://example.com/tools.git?ref=main']}",
    );
    let publish = |text: &str| {
        sandbox.write(
            "../upstream/example.com/tools/kustomization.yaml",
            format!("configMapGenerator: [{{name: t, namespace: default, literals: [a={text}]}}]"),
        );
        commit(&sandbox.path("../upstream/example.com/tools"));
        sandbox.shell("unitsmith lock; unitsmith snapshot").ok();
    };
    std::fs::remove_file(sandbox.path("units/tool/all.yaml")).unwrap();
    publish("old");
    commit(&sandbox.path("."));
    publish("new");
    sandbox.run("bump trays@v1.1.0").ok();
    sandbox
        .run("rollback staging @HEAD")
        .ok()
        .says("the objects of `tool` still differ")
        .says("now pins `trays`");
}

#[test]
fn a_waiver_of_the_other_overlay_is_shown_and_not_copied() {
    let sandbox = fleet();
    sandbox.run("bump trays@v0.9.0").ok();
    let waiver = "allow: [{finding: version-downgrade, object: trays, because: v1 leaks}]\n";
    sandbox.write(
        "overlays/staging/overlay.yaml",
        sandbox.read("overlays/staging/overlay.yaml") + waiver,
    );
    sandbox
        .run("promote staging production --strict")
        .exits(1)
        .says("`staging` waives this at overlays/staging/overlay.yaml:3")
        .says("v1 leaks");
    sandbox.run("promote staging production").ok().says("Review: 1 warning");
    assert!(!sandbox.read("overlays/production/overlay.yaml").contains("allow"));
    sandbox.run("promote staging production nothing").exits(1);
    sandbox.run("promote staging nowhere").exits(2);
}

#[test]
fn a_rollback_refuses_a_tag_that_has_moved_since() {
    let sandbox = fleet();
    sandbox
        .shell("unitsmith bump ovens@v1.0.1 trays@v2.0.0; unitsmith promote staging production")
        .ok();
    git(&sandbox.path(UPSTREAM), "tag -f v1.0.0 v1.0.1");
    let run = sandbox.run("rollback production @HEAD --force");
    // With the old content in the cache, the rollback may also get exactly that.
    let is_exact = || sandbox.run("render production").ok().stdout.contains("release: v1.0.0");
    assert!(
        if run.code == 0 { is_exact() } else { run.to_string().contains("other content") },
        "{run}"
    );
}

#[test]
fn overlays_that_agree_share_a_column_and_many_columns_become_a_list() {
    let sandbox = fleet();
    let add = |name: String, version: usize| {
        sandbox.write(
            &format!("overlays/{name}/overlay.yaml"),
            format!("extends: staging\nunits: {{trays: {{version: v1.{version}.0}}}}"),
        )
    };
    (0..200).for_each(|at| add(format!("edge-{at:03}"), at % 2));
    assert_snapshot!(sandbox.run("versions --format markdown").ok().stdout, @r"
    |  | Unit | edge-000 +101 | edge-001 +99 |
    |---|---|---|---|
    |  | ovens | v1.0.0 | v1.0.0 |
    |  | tool | v1.0.0 | v1.0.0 |
    | ≠ | trays | v1.0.0 | v1.1.0 |

    edge-000 +101: edge-000, edge-002, edge-004, edge-006, edge-008, edge-010, edge-012, edge-014 and 94 more

    edge-001 +99: edge-001, edge-003, edge-005, edge-007, edge-009, edge-011, edge-013, edge-015 and 92 more

    ≠ marks what differs: 1 unit, in 202 sides.
    ");
    (2..9).for_each(|at| add(format!("lab-{at}"), at));
    let text = sandbox.run("versions").ok().says("all 209").stdout;
    assert!(text.lines().count() < 20, "{text}");
}

#[test]
fn the_journeys_commands_do_what_its_page_says() {
    let (Some(sandbox), Some(registry)) = (reader(Sandbox::new([])), Registry::open()) else {
        return;
    };
    let text = part("docs/journey.md", "# From staging", "## In CI");
    let sandbox = sandbox.env("UNITSMITH_PLAIN_HTTP", &registry.host);
    follow(&sandbox, &text.replace("registry.example.com", &registry.host));
}
