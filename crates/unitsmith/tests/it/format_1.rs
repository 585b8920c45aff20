//! What the first release wrote opens whole. The files are in `tests/format-1`.

use std::path::Path;

use serde_json::Value;
use unitsmith_testkit::Registry;

use crate::migrations::cluster::Cluster;
use crate::sandbox::Sandbox;

const ARTIFACTS: [(&str, &str); 2] =
    [("../artifacts/old", "old"), ("../artifacts/new.from-old", "new --from old")];

fn sandbox() -> Sandbox {
    let (sandbox, stored) = (Sandbox::new([]), Path::new(env!("CARGO_MANIFEST_DIR")));
    sandbox.copy(&stored.join("tests/format-1/workspace"), ".");
    for part in ["upstream", "artifacts", "bootstrap.yaml"] {
        sandbox.copy(&stored.join("tests/format-1").join(part), &format!("../{part}"));
    }
    sandbox
}

/// The codes of the errors and warnings that are waived, or of those that are not.
fn codes(report: &Value, waived: bool) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    let chosen = findings
        .filter(|finding| finding["severity"] != "note" && finding["waived"].is_string() == waived);
    let mut codes: Vec<_> = chosen.map(|finding| finding["code"].as_str().unwrap()).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}

#[test]
fn the_workspace_and_its_lock_hold_and_its_snapshots_differ_in_two_digests() {
    let sandbox = sandbox();
    let files = sandbox.files(".");
    // A Secret's digest no longer covers its values, and a HelmRelease has a strategy for retries.
    let stale = sandbox.run("snapshot --check").exits(1).stdout;
    let lines: Vec<_> = stale.lines().collect();
    let changed = lines.windows(3).filter(|lines| lines[2].starts_with("- "));
    let objects: Vec<_> = changed.map(|lines| lines[0].trim()).collect();
    let each = ["- object: Secret/shop/login", "- object: HelmRelease/flux-system/web"];
    assert_eq!(objects, each.repeat(3), "{stale}");
    assert_eq!(lines.iter().filter(|line| line.starts_with("+ ")).count(), 6, "{stale}");
    sandbox.run("lock").ok();
    assert!(sandbox.files(".") == files);
    sandbox.write("../upstream/example.com/shop/settings.yaml", "{}");
    std::fs::remove_dir_all(sandbox.path("../cache")).unwrap();
    sandbox.run("build").exits(1).says("differs from unitsmith.lock");
}

#[test]
fn the_baseline_and_the_waivers_cover_what_they_did() {
    let sandbox = sandbox();
    let bare = sandbox.run("check @. --format json").json();
    assert_eq!(codes(&bare, true), ["floating-image"]);
    let stored: Value = serde_json::from_str(&sandbox.read("baseline.json")).unwrap();
    assert_eq!(codes(&bare, false), codes(&stored, false));
    assert!(codes(&stored, false).len() > 2);
    sandbox.run("check @. --baseline baseline.json --strict").ok();
    sandbox.replace("units/base/namespace.yaml", "name: shop}", "name: shop}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: new, namespace: shop}, stringData: {a: b}}");
    sandbox.run("check @. --baseline baseline.json --strict").exits(1);
}

#[test]
fn each_artifact_reads_as_the_overlay_that_it_was_built_from() {
    let sandbox = sandbox();
    for (artifact, overlay) in ARTIFACTS {
        for unit in ["app", "base", "tools", "web"] {
            let [stored, built] =
                [artifact, overlay].map(|side| sandbox.run(&format!("render {side} {unit}")).ok());
            assert_eq!(stored.stdout, built.stdout, "{artifact} {unit}");
        }
        let report = sandbox.run(&format!("check {artifact} --format json")).ok().json();
        assert_eq!(codes(&report, true), ["floating-image"]);
    }
    sandbox.run("render ../artifacts/old web").ok().says("kind: Deployment");
    sandbox.run("render ../artifacts/new.from-old convert").ok().says("kind: Job");
    let review = sandbox.run("diff ../artifacts/old old --format json").ok().json();
    // Only a render finds this, so the artifact cannot have it too.
    assert_eq!(codes(&review, false), ["unused-value"]);
    let changed = review["reviews"][0]["changes"]["objects"].as_array().unwrap();
    assert!(changed.iter().all(|object| object.to_string().contains("RetryOnFailure")), "{review}");
}

#[test]
fn an_overlay_without_migrations_keeps_its_bytes() {
    let sandbox = sandbox();
    sandbox.replace("overlays/new/overlay.yaml", "  convert: {}\n", "");
    sandbox.run("build old").ok();
    let [built, stored] = ["dist/old", "../artifacts/old"].map(|folder| sandbox.files(folder));
    assert!(built.keys().eq(stored.keys()));
    // The manifest has since come to say who applies a unit, and a HelmRelease how to retry.
    for (path, bytes) in stored.iter().filter(|(path, _)| *path != "release.json") {
        let text = String::from_utf8_lossy(&built[path]);
        let text = text.replace("    strategy:\n      name: RetryOnFailure\n", "");
        assert_eq!(text, String::from_utf8_lossy(bytes), "{path}");
    }
    assert!(!sandbox.read("dist/old/release.json").contains("migration"));
    let printed = sandbox.run("bootstrap old oci://example.com/platform:1").ok().stdout;
    assert_eq!(printed, sandbox.read("../bootstrap.yaml"));
}

#[test]
fn clusters_without_a_record_run_the_migration_once() {
    let (Some(sandbox), Some(registry)) = (sandbox().with_tool("flux"), Registry::open()) else {
        return;
    };
    let sandbox = sandbox.env("UNITSMITH_PLAIN_HTTP", &registry.host);
    let tag = |tag: &str| format!("oci://{}/platform:{tag}", registry.host);
    sandbox.run(&format!("publish ../artifacts/old {}", tag("1"))).ok();
    sandbox.run(&format!("publish ../artifacts/new.from-old {}", tag("2"))).ok();
    sandbox.replace("units/app/unit.yaml", "v2.0.0", "v3.0.0");
    sandbox.replace("units/convert/job.yaml", "convert:1.0.0", "convert:1.1.0");
    sandbox.run(&format!("publish new {}", tag("3"))).ok().says("as an upgrade from");

    let old = sandbox.read("../bootstrap.yaml");
    let young = sandbox.run(&format!("bootstrap new {}", tag("2"))).ok().stdout;
    for (root, tags, events) in [
        (&old, &["1", "2", "3"][..], "v1.0.0 convert v2.0.0 v3.0.0"),
        (&old, &["1", "3"], "v1.0.0 convert v3.0.0"),
        (&young, &["2", "3"], "v2.0.0 v3.0.0"),
    ] {
        let mut cluster = Cluster::new(root);
        tags.iter().for_each(|name| cluster.take(&sandbox, &tag(name)));
        assert_eq!(cluster.events.join(" "), events);
    }
}
