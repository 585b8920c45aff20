//! The verdict that leads each report, and the waivers that a report offers.

use crate::sandbox::Sandbox;

fn deployments(labels: &str, image: &str) -> String {
    let one = |name| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: shop}}, spec: {{selector: {{matchLabels: {{{labels}}}}}, \
             template: {{metadata: {{labels: {{{labels}}}}}, spec: {{containers: [{{name: main, image: '{image}'}}]}}}}}}}}\n"
        )
    };
    ["a", "b", "c", "d", "e"].map(one).concat()
}

#[test]
fn every_format_leads_with_the_same_verdict() {
    let sandbox = Sandbox::new([("old/a.yaml", &*deployments("app: a", "a:1"))]);
    for (labels, image, word, headline) in [
        ("app: a", "a:2", "routine", "Routine: nothing to decide"),
        ("app: a", "a:latest", "review", "Review: 1 warning"),
        ("app: b", "a:2", "blocked", "Blocked: 1 error"),
    ] {
        sandbox.write("new/a.yaml", deployments(labels, image));
        let run = sandbox.run("diff old new --report md=md --report html=html --report json=json --report verdict=word");
        assert!(
            run.stdout.starts_with(headline) && (run.code == 1) == (word == "blocked"),
            "{run}"
        );
        assert!(
            run.stdout.lines().count() <= 60
                && sandbox.read("md").starts_with(&format!("## {headline}"))
        );
        assert!(sandbox.read("html").contains(&format!("{headline}</h1>")));
        assert!(sandbox.read("json").contains(&format!(r#""verdict": "{word}""#)));
        assert_eq!(sandbox.read("word").trim(), word);
        assert_eq!(run.stdout.contains("Restarts: Deployment/shop/a"), word != "blocked", "{run}");
    }
}

#[test]
fn the_offered_waivers_cover_every_place_of_their_causes_and_no_other() {
    let (old, new) = (deployments("app: a", "a:1"), deployments("app: b", "a:latest"));
    let sandbox = Sandbox::new([("old/a.yaml", &*old), ("new/a.yaml", &*new)]);
    let text = sandbox.run("diff old new").exits(1).says("Blocked: 1 error, 1 warning").stdout;
    let waivers =
        text.lines().filter_map(|line| Some(format!("{}\n", line.split_once("waiver: ")?.1)));
    sandbox.write(
        "new/.unitsmith-allow",
        format!("format: 1\nallow:\n{}", String::from_iter(waivers)),
    );
    sandbox.run("diff old new").ok().says("Review:").says("it still reads `SAY WHY`");
    sandbox.write(
        "new/.unitsmith-allow",
        sandbox.read("new/.unitsmith-allow").replace("SAY WHY", "planned"),
    );
    sandbox.run("diff old new").ok().says("Routine: nothing to decide (2 waived)");

    sandbox.write("old/more.yaml", old.replace("shop", "other"));
    sandbox.write("new/more.yaml", new.replace("shop", "other"));
    let json = sandbox.run("diff old new --format json").exits(1).json();
    assert_eq!(json["findings"][0]["object"], "Deployment/other/a");
    assert_eq!(json["findings"][0]["likewise"].as_array().unwrap().len(), 4);
}

#[test]
fn a_waiver_that_outlives_its_deletion_is_reported_when_the_claim_comes_back() {
    let config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}\n";
    let claim = "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, \
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n";
    let waiver = "format: 1\nallow: [{finding: destructive-prune, object: data, because: unused}]";
    let sandbox = Sandbox::new([
        ("with/a.yaml", &*format!("{config}{claim}")),
        ("with/.unitsmith-allow", waiver),
        ("without/a.yaml", config),
        ("without/.unitsmith-allow", waiver),
    ]);
    sandbox.run("diff with without").ok().says("Routine: nothing to decide (1 waived)");
    sandbox.run("diff with with").ok().says("Routine");
    sandbox
        .run("diff without with")
        .ok()
        .says("warning[unused-waiver]: PersistentVolumeClaim/shop/data");
}

#[test]
fn a_flag_that_an_overlay_pins_is_reported_when_the_unit_drops_it() {
    let base = |flag: &str| {
        deployments("app: a", "a:1").replace("name: main", &format!("name: main, args: [{flag}]"))
    };
    let patch = "- {op: replace, path: /spec/template/spec/containers/0/args, value: [--port=2]}";
    let pinned =
        format!("units: {{shop: {{patches: [{{target: {{name: a}}, patch: '{patch}'}}]}}}}");
    let sandbox = Sandbox::starter();
    sandbox.write("units/shop/unit.yaml", "flux: {postBuild: {substitute: {A: b}}}");
    sandbox.write("units/shop/all.yaml", base("--port=1"));
    sandbox.write("overlays/shop/overlay.yaml", pinned);
    unitsmith_testkit::commit(&sandbox.path("."));
    sandbox.write("units/shop/all.yaml", base("--listen=1"));
    sandbox.run("diff shop@HEAD shop").ok().says("warning[removed-flag]").says("`--port`");
}
