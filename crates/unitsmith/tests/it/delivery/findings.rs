//! The findings that follow from fates, and what a workspace gives Flux.

use insta::assert_snapshot;
use serde_json::json;
use unitsmith_yaml::{Origin, parse};

use crate::sandbox::{Run, Sandbox};

const CLAIM: &str = "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: shop}\n\
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";
const SETTINGS: &str =
    "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME, namespace: shop}\n";

fn settings(name: &str) -> String {
    SETTINGS.replace("NAME", name)
}

fn annotated(object: &str, annotation: &str) -> String {
    object.replace("metadata: {", &format!("metadata: {{annotations: {{{annotation}}}, "))
}

fn kustomization(name: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{path: {name}, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, {fields}}}\n"
    )
}

fn helm_release(name: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{chart: {{spec: {{chart: chart, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}, {fields}}}\n"
    )
}

/// The errors and warnings of a change in a Flux repository, each as `SEVERITY CODE OBJECT`. A side
/// has the cluster's Flux objects, and then the objects of the folders `a`, `b` and the chart.
fn review(sides: [[&str; 4]; 2]) -> Vec<String> {
    let sandbox = Sandbox::new([]);
    for (side, [cluster, a, b, chart]) in ["before", "after"].into_iter().zip(sides) {
        sandbox.write(&format!("{side}/cluster/all.yaml"), settings("cluster") + cluster);
        sandbox.write(
            &format!("{side}/chart/Chart.yaml"),
            "{apiVersion: v2, name: app, version: 1.0.0}",
        );
        for (folder, objects) in [("a", a), ("b", b), ("chart/templates", chart)] {
            sandbox.write(&format!("{side}/{folder}/all.yaml"), settings(&folder[..1]) + objects);
        }
    }
    loud(&sandbox.run("diff before after --flux cluster --format json"))
}

fn loud(run: &Run) -> Vec<String> {
    let findings = run.json()["findings"].as_array().unwrap().clone();
    let loud = findings
        .iter()
        .filter(|finding| finding["severity"] != "note" && finding["code"] != "output-shrunk");
    loud.map(|finding| {
        format!("{} {} {}", finding["severity"], finding["code"], finding["object"])
            .replace('"', "")
    })
    .collect()
}

#[test]
fn a_claim_is_lost_in_each_move_that_no_order_makes_safe() {
    const MOVED: &str = "error ownership-moved PersistentVolumeClaim/shop/data";
    let (a, b, chart) = (kustomization("a", ""), kustomization("b", ""), helm_release("chart", ""));
    let waits = kustomization("a", "dependsOn: [{name: b}]") + &b;
    let other_source = waits.replacen("GitRepository", "OCIRepository", 1);
    let once = annotated(CLAIM, "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent");
    let (both, helm_and_a) = (a.clone() + &b, a.clone() + &chart);
    let named = |name| helm_release(name, "releaseName: shop");
    let cases: [([[&str; 4]; 2], &[&str]); 8] = [
        ([[&waits, CLAIM, "", ""], [&waits, "", CLAIM, ""]], &[]),
        ([[&waits, &once, "", ""], [&waits, "", &once, ""]], &[MOVED]),
        ([[&other_source, CLAIM, "", ""], [&other_source, "", CLAIM, ""]], &[MOVED]),
        // Helm adopts it, and leaves the Kustomization's labels on it.
        ([[&waits, CLAIM, &chart, ""], [&waits, "", &chart, CLAIM]], &[MOVED]),
        ([[&helm_and_a, "", "", CLAIM], [&helm_and_a, CLAIM, "", ""]], &[MOVED]),
        // One of two owners drops it.
        ([[&both, CLAIM, CLAIM, ""], [&both, "", CLAIM, ""]], &[MOVED]),
        (
            [[&named("old"), "", "", CLAIM], [&named("new"), "", "", CLAIM]],
            &[MOVED, "warning ownership-moved ConfigMap/shop/c"],
        ),
        (
            [[&both, &chart, "", CLAIM], [&both, "", &chart, CLAIM]],
            &["error ownership-moved HelmRelease/flux-system/chart"],
        ),
    ];
    for (sides, wanted) in cases {
        let found = review(sides);
        assert_eq!(found, wanted, "{sides:#?}");
    }
}

#[test]
fn only_the_settings_of_whoever_deletes_a_claim_can_keep_it() {
    const LOST: &[&str] = &["error destructive-prune PersistentVolumeClaim/shop/data"];
    let (a, chart) = (kustomization("a", ""), helm_release("chart", ""));
    let gentle = a.replace("prune: true", "prune: false");
    let [orphans, deletes] = [(&a, "Orphan"), (&gentle, "Delete")]
        .map(|(a, policy)| a.replace("path:", &format!("deletionPolicy: {policy}, path:")));
    let [kept, disabled, hook] = [
        "helm.sh/resource-policy: keep",
        "kustomize.toolkit.fluxcd.io/prune: disabled",
        "helm.sh/hook: pre-upgrade",
    ]
    .map(|annotation| annotated(CLAIM, annotation));
    let (grown, moved) =
        (hook.clone() + &settings("new"), helm_release("chart", "storageNamespace: shop"));
    let cases: [([[&str; 4]; 2], &[&str]); 12] = [
        ([[&a, CLAIM, "", ""], ["", "", "", ""]], LOST),
        ([[&orphans, CLAIM, "", ""], ["", "", "", ""]], &[]),
        ([[&deletes, CLAIM, "", ""], ["", "", "", ""]], LOST),
        ([[&a, &kept, "", ""], [&a, "", "", ""]], LOST),
        ([[&gentle, &chart, "", CLAIM], [&gentle, &chart, "", ""]], LOST),
        // The HelmRelease is not pruned, and so nothing is uninstalled.
        ([[&gentle, &chart, "", CLAIM], [&gentle, "", "", ""]], &[]),
        ([[&chart, "", "", &disabled], [&chart, "", "", ""]], LOST),
        ([[&chart, "", "", &kept], ["", "", "", ""]], &[]),
        ([[&chart, "", "", CLAIM], [&chart, "", "", &hook]], LOST),
        ([[&chart, "", "", &hook], [&chart, "", "", &grown]], LOST),
        ([[&chart, "", "", &hook], [&chart, "", "", &hook]], &[]),
        (
            [[&chart, "", "", &kept], [&moved, "", "", &kept]],
            &["warning destructive-prune HelmRelease/flux-system/chart"],
        ),
    ];
    for (sides, wanted) in cases {
        let found = review(sides);
        assert_eq!(found, wanted, "{sides:#?}");
    }
}

#[test]
fn a_safeguard_counts_only_once_flux_is_sure_to_have_it() {
    const LOST: &[&str] = &["error destructive-prune PersistentVolumeClaim/shop/data"];
    const AT_RISK: &[&str] = &["warning destructive-prune PersistentVolumeClaim/shop/data"];
    const MOVED: &[&str] = &["error ownership-moved PersistentVolumeClaim/shop/data"];
    let (a, b) = (kustomization("a", ""), kustomization("b", ""));
    let gentle = |manifest: &str| manifest.replace("prune: true", "prune: false");
    let rooted = kustomization("b", "dependsOn: [{name: a}]");
    let frozen = annotated(&rooted, "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent");
    let waits = kustomization("a", "dependsOn: [{name: b}]") + &b;
    let loosely = kustomization("a", "dependsOn: [{name: b, readyExpr: 'true'}]") + &b;
    let (both, paused) = (a.clone() + &b, kustomization("a", "suspend: true"));
    let once = annotated(CLAIM, "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent");
    let unheard =
        once.replace("IfNotPresent", "IfNotPresent, kustomize.toolkit.fluxcd.io/prune: disabled");
    let cases: [([[&str; 4]; 2], &[&str]); 12] = [
        ([[&a, CLAIM, "", ""], [&gentle(&a), "", "", ""]], AT_RISK),
        ([[&a, &b, CLAIM, ""], [&gentle(&a), "", CLAIM, ""]], AT_RISK),
        ([[&a, &rooted, CLAIM, ""], [&a, &gentle(&rooted), "", ""]], &[]),
        ([[&a, &frozen, CLAIM, ""], [&a, &gentle(&frozen), "", ""]], LOST),
        ([[&a, CLAIM, "", ""], [&paused, "", "", ""]], LOST),
        ([[&a, CLAIM, "", ""], [&paused, CLAIM, "", ""]], &[]),
        ([[&both, CLAIM, "", ""], [&waits, "", CLAIM, ""]], MOVED),
        ([[&loosely, CLAIM, "", ""], [&loosely, "", CLAIM, ""]], MOVED),
        // What a suspended Kustomization has applied runs on, and so does what is not pruned.
        ([[&paused, &b, CLAIM, ""], [&paused, &b, "", ""]], LOST),
        ([[&gentle(&a), &b, CLAIM, ""], [&gentle(&a), "", "", ""]], LOST),
        ([[&gentle(&a), &b, CLAIM, ""], [&gentle(&a), "", CLAIM, ""]], &[]),
        ([[&a, &once, "", ""], [&a, &unheard, "", ""]], AT_RISK),
    ];
    for (sides, wanted) in cases {
        let found = review(sides);
        assert_eq!(found, wanted, "{sides:#?}");
    }
}

#[test]
fn what_kubernetes_or_a_hook_deletes_is_found_too() {
    let (a, chart) = (kustomization("a", ""), helm_release("chart", ""));
    let set = |name: &str, replicas: u8, when_scaled: &str| {
        format!(
            "---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: {name}, namespace: shop}}\n\
             spec: {{replicas: {replicas}, selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, \
             spec: {{containers: [{{name: db, image: 'db:1'}}]}}}}, volumeClaimTemplates: [{{metadata: {{name: data}}, \
             spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}], \
             persistentVolumeClaimRetentionPolicy: {{whenScaled: {when_scaled}}}}}\n"
        )
    };
    let hook = annotated(CLAIM, "helm.sh/hook: pre-upgrade");
    let kept = annotated(CLAIM, "helm.sh/resource-policy: keep");
    let passing =
        hook.replace("pre-upgrade", "pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded");
    let [hourly, wrong] =
        ["interval: 1h", "upgrade: {crd: Create}"].map(|spec| helm_release("chart", spec));
    let cases: [([[&str; 4]; 2], &[&str]); 6] = [
        (
            [[&a, &set("db", 3, "Delete"), "", ""], [&a, &set("db", 1, "Delete"), "", ""]],
            &["error destructive-prune StatefulSet/shop/db"],
        ),
        ([[&a, &set("db", 3, "Retain"), "", ""], [&a, &set("db", 1, "Retain"), "", ""]], &[]),
        (
            [[&a, &set("db", 1, "Retain"), "", ""], [&a, &set("store", 1, "Retain"), "", ""]],
            &["warning destructive-prune StatefulSet/shop/store"],
        ),
        (
            [[&chart, "", "", &kept], [&chart, "", "", &passing]],
            &["error destructive-prune PersistentVolumeClaim/shop/data"],
        ),
        ([[&chart, "", "", &hook], [&hourly, "", "", &hook]], &[]),
        (
            [[&chart, "", "", ""], [&wrong, "", "", ""]],
            &["warning schema-violation HelmRelease/flux-system/chart"],
        ),
    ];
    for (sides, wanted) in cases {
        let found = review(sides);
        assert_eq!(found, wanted, "{sides:#?}");
    }
}

#[test]
fn a_claim_goes_with_its_namespace_whatever_its_annotations_say() {
    let claim = annotated(CLAIM, "kustomize.toolkit.fluxcd.io/prune: disabled");
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n";
    let sandbox = Sandbox::new([]);
    sandbox.write("old.yaml", claim.clone() + namespace);
    sandbox.write("new.yaml", claim);
    let run = sandbox.run("diff old.yaml new.yaml").exits(1);
    run.says("PersistentVolumeClaim/shop/data  pruned  its namespace is deleted");
}

#[test]
fn a_field_that_flux_ignores_is_not_refused() {
    let slow = CLAIM.replace("ReadWriteOnce", "ReadWriteMany");
    for (kind, wanted) in [("PersistentVolumeClaim", 0), ("Secret", 1)] {
        let a = kustomization(
            "a",
            &format!("ignore: [{{paths: [/spec/accessModes], target: {{kind: {kind}}}}}]"),
        );
        let found = review([[&a, CLAIM, "", ""], [&a, &slow, "", ""]]);
        assert_eq!(found.len(), wanted, "{found:?}");
    }
}

fn workspace(unit: &str, objects: &str) -> Sandbox {
    Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/old/overlay.yaml", "flux: {root: root}\nunits: {shop: {}}"),
        ("units/shop/unit.yaml", unit),
        ("units/shop/all.yaml", objects),
    ])
}

#[test]
fn the_review_shows_what_becomes_of_fluxs_own_objects() {
    let sandbox = workspace("{}", CLAIM);
    sandbox.write("overlays/new/overlay.yaml", "extends: old\nflux: {prefix: eu-}");
    assert_snapshot!(sandbox.run("diff old new"), @r"
    exit 1
    --- stdout
    Blocked: 1 error

    == old → new
    Objects: 1 changed.

    Versions
      Unit  Before  After  Objects
      shop  –       –      1 changed; its Flux settings change

    Deletions
      Unit  Object                           Fate                      Why
      shop  Kustomization/flux-system/shop   pruned                    it leaves a Kustomization that prunes
      shop  PersistentVolumeClaim/shop/data  deleted and created anew  it moves, and its old owner may prune it first

    error[ownership-moved]: PersistentVolumeClaim/shop/data moves from `flux-system/shop` to `flux-system/eu-shop`; if `flux-system/shop` reconciles first, Flux deletes it and the data in its volume
     --> units/shop/all.yaml:2:1
      |
    2 | apiVersion: v1
      | ^^^^^^^^^^^^^^
      |
      = unit: shop
      = help: first ship the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` in `shop`
      = waiver: - {finding: ownership-moved, unit: shop, object: PersistentVolumeClaim/shop/data, because: SAY WHY}

    ~ unit shop
        flux.name
          - flux-system/shop
          + flux-system/eu-shop
    ~ PersistentVolumeClaim/shop/data (shop)

    It could not be rolled back: what is lost with PersistentVolumeClaim/shop/data does not come back.

    To accept a finding, put its waiver under `allow:` in the overlay.
    ");
    sandbox.write("overlays/new/overlay.yaml", "extends: old\nflux: {namespace: gitops}");
    let run = sandbox.run("diff old new --format json").exits(1).says("Kustomization/gitops/root");
    assert_eq!(loud(&run)[0], "error ownership-moved PersistentVolumeClaim/shop/data");
    sandbox.write(
        "overlays/new/overlay.yaml",
        "extends: old\nunits: {shop: {flux: {kubeConfig: {secretRef: {name: edge}}}}}",
    );
    sandbox
        .run("diff old new")
        .ok()
        .says("left in the cluster  kubeConfig now leads to another cluster");
}

#[test]
fn a_wrong_flux_field_fails_the_build_at_its_line() {
    for (fields, message) in [
        ("timeuot: 1m", "did you mean `timeout`?"),
        (
            "postBuild: {substituteFrom: [{kind: Configmap, name: a}]}",
            "`flux.postBuild.substituteFrom[0].kind` must be one of Secret, ConfigMap",
        ),
        ("healthChecks: [{kind: Job}]", "`flux.healthChecks[0]` needs `name`"),
        ("components: [../extra]", "the artifact holds no component"),
    ] {
        let sandbox = workspace(&format!("flux:\n  {fields}"), CLAIM);
        sandbox.run("build").exits(1).says(message).says("units/shop/unit.yaml:2");
    }
}

#[test]
fn one_variable_that_retypes_many_fields_is_one_finding() {
    let objects = ["a", "b", "c"]
        .map(|name| settings(name) + "data: {port: '${PORT}', on: '${FLAG}'}\n")
        .concat();
    for unit in [
        "substitute: {PORT: 80, FLAG: 'true'}",
        "flux: {postBuild: {substitute: {PORT: '80', FLAG: 'true'}}}",
    ] {
        let run = workspace(unit, &objects).run("check --format json").exits(1);
        assert_eq!(loud(&run), ["error substitution-retyped ConfigMap/shop/a"; 2]);
        run.says("from `${PORT}`; likewise in 2 more fields").says("from `${FLAG}`");
    }
}

#[test]
fn a_helm_release_has_the_values_that_helm_reads_in_the_files() {
    let values = "flag: yes\nmode: 0755\nday: 2024-01-02\n1: one\nbig: 1_000\nbase: &base {a: 1}\nown: {<<: *base, b: off}\n---\nown: {c: 1e3}\n";
    let unit = "version: 1.0.0\nchart: {repo: 'https://example.com/charts', name: app, namespace: shop, valuesFiles: [values.yaml], delivery: helmRelease}";
    let Some(sandbox) = workspace(unit, "").with_tool("helm") else { return };
    sandbox.write("units/shop/values.yaml", format!("\u{feff}{}", values.replace('\n', "\r\n")));
    sandbox.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    sandbox.write(
        "app/templates/a.yaml",
        settings("a") + "data: {values: {{ toJson .Values | quote }} }",
    );
    let theirs = "r=../upstream/example.com/charts; helm package app -d $r >&2; helm repo index $r; helm template app -f units/shop/values.yaml";
    let read = |yaml: &str| parse(yaml.as_bytes(), &Origin::local("")).unwrap().pop().unwrap();
    let theirs = read(&sandbox.shell(theirs).ok().stdout);
    sandbox.shell("unitsmith lock && unitsmith build").ok();
    let ours = read(&sandbox.read("dist/old/units/shop/resources.yaml"));
    assert_eq!(
        json!(ours.at(&["spec", "values"])),
        json!(read(theirs.str_at(&["data", "values"]).unwrap()))
    );
}
