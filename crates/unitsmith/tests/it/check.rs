//! `check`: findings, waivers, promised upgrades and the formats of the report.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, shared};

use crate::sandbox::Sandbox;

const OVERLAY: &str = "overlays/starter/overlay.yaml";

#[test]
fn a_finding_is_shown_at_its_line_and_can_be_waived() {
    let sandbox = Sandbox::starter();
    sandbox.replace("units/app/unit.yaml", "version: 6.7.1", "version: main");
    assert_snapshot!(sandbox.run("check --strict"), @r#"
    exit 1
    --- stdout
    Blocked: 1 warning

    warning[floating-image]: Deployment/demo/app runs `ghcr.io/stefanprodan/podinfo:main`, whose tag moves
      --> units/app/unit.yaml:10:7
       |
    10 |     - name: ghcr.io/stefanprodan/podinfo
       |       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
       |
       = unit: app
       = help: pin it: `images: [{name: ghcr.io/stefanprodan/podinfo, newTag: VERSION}]`
       = waiver: - {finding: floating-image, unit: app, object: Deployment/demo/app, field: "spec.template.spec.containers[app].image", about: "ghcr.io/stefanprodan/podinfo:main", because: SAY WHY}

    To accept a finding, put its waiver under `allow:` in the overlay.
    "#);
    let waiver = "allow: [{finding: floating-image, because: a preview}]\nvalues:";
    sandbox.replace("units/app/unit.yaml", "values:", waiver);
    let json = sandbox.run("check --strict --format json").ok().json();
    assert_eq!(json["findings"][0]["waived"], "a preview");
    sandbox.replace("units/app/unit.yaml", "version: main", "version: 6.7.1");
    sandbox.run("check --strict").exits(1).says("warning[unused-waiver]");
}

#[test]
fn each_promised_upgrade_is_verified_at_the_overlays_own_revision() {
    let sandbox = Sandbox::starter();
    sandbox.write(
        "overlays/old/overlay.yaml",
        "{extends: starter, flux: {protect: false}, values: {namespace: shop}}",
    );
    sandbox.replace(OVERLAY, "flux:", "upgradesFrom: [old]\nflux:");
    commit(&sandbox.path("."));
    assert_snapshot!(sandbox.run("check --format markdown"), @r"
    exit 1
    --- stdout
    ## Blocked: 1 error, 1 note

    **starter**: no findings.

    ---

    **old → starter**

    ### To decide

    - **error** `destructive-prune` in namespace: Namespace/shop leaves the release, so Flux will delete it and all that is in it (`units/namespace/unit.yaml:2`). *Fix:* to keep it, first ship it with the annotation `kustomize.toolkit.fluxcd.io/prune: disabled`
      ```yaml
      - {finding: destructive-prune, unit: namespace, object: Namespace/shop, because: SAY WHY}
      ```

    <details><summary>1 note</summary>

    - **note** `new-workload` in app: Deployment/demo/app is new, and runs `ghcr.io/stefanprodan/podinfo:6.7.1` (`units/app/app.yaml:1`)

    </details>

    To accept a finding, put its waiver under `allow:` in the overlay.
    ");
    sandbox.write("overlays/old/overlay.yaml", "extends: starter");
    sandbox.run("check @.").ok();
    sandbox.run("check starter@HEAD").exits(1).says("destructive-prune");
    sandbox.replace(OVERLAY, "[old]", "[older]");
    sandbox.run("check").exits(1).says("`older` is neither an overlay nor a path");
}

#[test]
fn the_kubernetes_version_reaches_the_rules_and_the_templates() {
    let sandbox = Sandbox::starter();
    let job = "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a, namespace: demo}}";
    sandbox.write("units/namespace/job.yaml", job);
    sandbox.run("check").exits(1).says("removed-api");
    assert!(!sandbox.run("check --kube-version 1.20.0").stdout.contains("removed-api"));
    sandbox.replace(
        OVERLAY,
        "  namespace: {}",
        "  namespace: {enabled: \"{{ kubernetes == 'v1.31.0' }}\"}",
    );
    sandbox.run("check --kube-version 1.30.0").exits(1).says("which this overlay does not enable");
    sandbox.run("check --kube-version latest").exits(2);
}

#[test]
fn a_failure_is_reported_in_the_format_that_was_asked_for() {
    let sandbox = Sandbox::new([]);
    assert_snapshot!(sandbox.run("check nowhere"), @r"
    exit 2
    --- stderr
    error: `nowhere` is neither an overlay nor a path
    ");
    let json = sandbox.run("check nowhere --format json --report html=out/a.html").exits(2).json();
    assert_eq!(json["findings"][0]["code"], "build-failed");
    assert!(sandbox.read("out/a.html").contains("neither an overlay nor a path"));
}

#[test]
fn code_hosts_get_paths_from_the_top_of_the_repository() {
    let sandbox = Sandbox::new([]);
    sandbox.run("init platform").ok();
    sandbox.replace(
        "platform/units/app/app.yaml",
        "  ports:\n    - name: http\n      port",
        "  prots:\n    - name: http\n      port",
    );
    commit(&sandbox.path("."));
    let run = sandbox.run("-C platform check --format sarif --report gitlab=quality.json").exits(1);
    let place = &run.json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "platform/units/app/app.yaml");
    assert!(sandbox.read("quality.json").contains(r#""path": "platform/units/app/app.yaml""#));
}

#[test]
fn kubeflow_has_no_error_and_equals_itself() {
    let Some(tree) = shared("data/trees/kubeflow/example") else { return };
    let (sandbox, tree) = (Sandbox::new([]), tree.display());
    sandbox.run(&format!("check {tree}")).ok();
    sandbox.run(&format!("diff {tree} {tree} --strict")).ok().says("No change.").says("Routine");
}

#[test]
fn explain_gives_the_reason_the_fix_and_a_waiver() {
    let sandbox = Sandbox::new([]);
    assert_snapshot!(sandbox.run("explain selector-gap"), @r"
    exit 0
    --- stdout
    selector-gap: A Service stops selecting the pods that serve it.

    A new selector takes effect at once, while pods get new labels only as they are
    replaced. Until then the Service has no endpoints, which is a warning. It is an error if
    the new pods do not match either, or if the API server itself calls the Service, for a
    webhook or an APIService. It is reported too when the Service stays and its workload
    goes, or the pods lose a port that it sends to.

    Fix: Take two releases: add the labels to the pods in the first, and select on them in
    the second. Or keep the old selector with a patch.

    To accept one, add this to the unit, the overlay or .unitsmith-allow:

      allow:
        - finding: selector-gap
          object: KIND/NAMESPACE/NAME
          because: THE REASON
    ");
    assert!(!sandbox.run("explain dependency-cycle").ok().stdout.contains("allow:"));
    sandbox.run("explain").ok().says("node-rollout");
    sandbox.run("explain selector-gab").exits(2).says("did you mean `selector-gap`?");
}

#[test]
fn a_unit_that_no_overlay_names_is_noted() {
    let sandbox = Sandbox::starter();
    sandbox.write("units/dns/unit.yaml", "");
    sandbox.run("check @. --details").ok().says("no overlay names the unit `dns`");
    sandbox.run("lock").ok().says("add `dns: {}` under an overlay's `units`");
    sandbox.replace("overlays/starter/overlay.yaml", "units:", "units:\n  dns: {enabled: false}");
    sandbox.run("check @.").ok().says("Routine");
}

#[test]
fn a_mistake_in_the_arguments_is_json_too() {
    let json = Sandbox::starter().run("check --format json --kube-version banana").exits(2).json();
    assert!(json["findings"][0]["message"].as_str().unwrap().contains("banana"));
}
