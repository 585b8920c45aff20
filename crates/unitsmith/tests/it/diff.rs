//! `diff`, between each kind of side and over a range of commits.

use insta::assert_snapshot;
use unitsmith_testkit::{commit, git};

use crate::sandbox::Sandbox;

const UNIT: &str = "units/app/unit.yaml";
const MANIFEST: &str = "units/app/app.yaml";

fn commit_as(sandbox: &Sandbox, subject: &str) -> String {
    git(&sandbox.path("."), "add --all");
    git(&sandbox.path("."), &format!("commit --allow-empty --message {subject}"));
    git(&sandbox.path("."), "rev-parse --short=7 HEAD")
}

fn committed() -> Sandbox {
    let sandbox = Sandbox::starter();
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn a_revision_is_compared_with_the_working_tree() {
    let sandbox = committed();
    sandbox.replace(UNIT, "6.7.1", "6.8.0");
    assert_snapshot!(sandbox.run("diff starter@HEAD starter"), @r"
    exit 0
    --- stdout
    Routine: nothing to decide

    == starter@HEAD → starter
    Objects: 1 changed.

    Versions
      Unit  Before  After  Objects
      app   6.7.1   6.8.0  1 changed

    Images
      Unit  Image                         Before  After
      app   ghcr.io/stefanprodan/podinfo  6.7.1   6.8.0

    Restarts: Deployment/demo/app

    ~ Deployment/demo/app (app)
        spec.template.spec.containers[app].image
          - ghcr.io/stefanprodan/podinfo:6.7.1
          + ghcr.io/stefanprodan/podinfo:6.8.0

    Once applied, it could be rolled back.
    ");
    sandbox.replace(MANIFEST, "app.kubernetes.io/name: app", "app: shop");
    assert_snapshot!(sandbox.run("diff @HEAD starter --format markdown --max-bytes 1200"), @r"
    exit 1
    --- stdout
    ## Blocked: 1 error, 1 warning

    **starter@HEAD → starter**: Objects: 2 changed.

    ### Versions

    | Unit | Before | After | Objects |
    |---|---|---|---|
    | app | 6.7.1 | 6.8.0 | 2 changed |

    ### To decide

    - **error** `immutable-field` in app: `spec.selector` of Deployment/demo/app is immutable, but changes in `matchLabels.app` and `matchLabels.app.kubernetes.io/name` (`units/app/app.yaml:7`)
    - **warning** `selector-gap` in app: Service/demo/app now selects on `app=shop`, which the running pods of Deployment/demo/app lack, so it has no endpoints until new pods are ready (`units/app/app.yaml:27`)

    Once applied, it could be rolled back, by recreating Deployment/demo/app again.

    Images: 1 (not shown).

    <details><summary>Changes to 2 objects</summary>

    `Service/demo/app` (changed in app)

    ```diff
    @@ spec.selector.app @@
    + shop
    @@ spec.selector.app.kubernetes.io/name @@
    - app
    ```

    1 more did not fit; the HTML report has them all.

    </details>
    ");
}

#[test]
fn overlays_with_the_same_change_share_a_review() {
    let sandbox = Sandbox::starter();
    for name in ["east", "gone"] {
        sandbox.write(&format!("overlays/{name}/overlay.yaml"), "extends: starter");
    }
    commit(&sandbox.path("."));
    git(&sandbox.path("."), "mv overlays/gone overlays/new");
    sandbox.replace(UNIT, "6.7.1", "6.8.0");
    let json = sandbox.run("diff @HEAD @. --format json").ok().json();
    let titles: Vec<_> = json["reviews"]
        .as_array()
        .unwrap()
        .iter()
        .map(|review| review["titles"].to_string())
        .collect();
    assert_snapshot!(titles.join(" "), @r#"["east","starter"] ["gone (overlay removed)"] ["new (new overlay)"]"#);
}

#[test]
fn every_kind_of_side_equals_the_same_objects_in_another() {
    let sandbox = committed();
    sandbox.run("build").ok();
    sandbox.write("all.yaml", sandbox.run("render starter").ok().stdout);
    sandbox.write("folder/a.yml", sandbox.read("all.yaml"));
    sandbox.write("base/a.yaml", sandbox.read("all.yaml"));
    sandbox.write("base/kustomization.yaml", "resources: [a.yaml]");
    let sides = ["starter", "starter@HEAD", "dist/starter", "all.yaml", "folder", "base"];
    for (before, after) in sides.iter().flat_map(|before| sides.map(|after| (before, after))) {
        let json = sandbox.run(&format!("diff {before} {after} --format json")).ok().json();
        let empty = &serde_json::json!([]);
        let found = (&json["findings"], &json["reviews"][0]["changes"]["objects"]);
        assert_eq!(found, (empty, empty), "{before} {after}");
    }
}

#[test]
fn a_side_that_does_not_build_deletes_nothing() {
    let sandbox = committed();
    sandbox.write("overlays/starter/overlay.yaml", "units: [");
    assert_snapshot!(sandbox.run("diff @HEAD @. --format markdown"), @r"
    exit 1
    --- stdout
    ## Blocked: 1 error

    **starter**: Not compared in full.

    ### Versions

    | Unit | Before | After | Objects |
    |---|---|---|---|
    | namespace | – | – | unknown: it was not rendered |
    | app | 6.7.1 | – | unknown: it was not rendered |

    ### To decide

    - **error** `build-failed`: the closing `]` is missing (`overlays/starter/overlay.yaml:1`)
    ");
}

/// The Markdown less what is behind a click.
fn in_view(markdown: &str) -> String {
    let parts = markdown.split("\n<details>");
    parts.map(|part| part.split_once("</details>\n").map_or(part, |(_, after)| after)).collect()
}

#[test]
fn a_range_is_reviewed_one_commit_at_a_time() {
    let sandbox = committed();
    git(&sandbox.path("."), "tag base");
    sandbox.replace(UNIT, "6.7.1", "6.8.0");
    let bump = commit_as(&sandbox, "Bump");
    sandbox.replace(UNIT, "app.yaml", "missing.yaml");
    let broken = commit_as(&sandbox, "Break");
    sandbox.replace(UNIT, "missing.yaml", "app.yaml");
    let repair = commit_as(&sandbox, "Repair");
    let summary = |arguments: &str| {
        let text =
            sandbox.run(&format!("diff {arguments} --per-commit --format md")).exits(1).stdout;
        let text = in_view(&text);
        text.replace(&bump, "ONE").replace(&broken, "TWO").replace(&repair, "THREE")
    };
    assert_snapshot!(summary("@base @HEAD"), @r"
    ## Blocked: 1 error

    Not known:

    - not rendered: `app`

    **commit ONE: Bump (starter)**: Objects: 1 changed.

    ### Versions

    | Unit | Before | After | Objects |
    |---|---|---|---|
    | app | 6.7.1 | 6.8.0 | 1 changed |

    Restarts: `Deployment/demo/app`

    Once applied, it could be rolled back.

    ---

    **commit TWO: Break (starter)**: Not compared in full.

    ### Versions

    | Unit | Before | After | Objects |
    |---|---|---|---|
    | app | 6.8.0 | 6.8.0 | unknown: it was not rendered |

    ### To decide

    - **error** `build-failed` in app: commit TWO does not build: cannot read `missing.yaml`: the commit has no such file or folder (`units/app/unit.yaml:8`)

    ---

    **commit THREE: Repair, against ONE**: No change.
    ");
    assert!(!summary("starter@base starter").contains("the working tree"));
    sandbox.replace(UNIT, "6.8.0", "6.9.0");
    assert!(summary("starter@base starter").contains("**the working tree**: Objects: 1 changed"));
    sandbox.run("diff starter starter --per-commit").exits(2).says("at two revisions");
    sandbox.run("diff @HEAD @HEAD --per-commit").ok().says("No change.");
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch() {
    let sandbox = committed();
    git(&sandbox.path("."), "checkout -b topic");
    commit(&sandbox.path("."));
    let url = format!("file://{}", sandbox.path(".").display());
    git(&sandbox.path(".."), &format!("clone --depth=1 {url} clone"));
    let run = sandbox.run("-C ../clone diff @origin/main @.").exits(2);
    let advice = run.stderr.split("run `git ").nth(1).unwrap().split('`').next().unwrap();
    git(&sandbox.path("../clone"), advice);
    sandbox.run("-C ../clone diff @origin/main @.").ok();
    sandbox
        .run("-C ../clone diff @origin/main @. --per-commit")
        .exits(2)
        .says("git fetch --unshallow");
}

#[test]
fn no_report_shows_a_secret() {
    let secret = |value: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData: {{key: {value}}}")
    };
    let sandbox = Sandbox::new([("a.yaml", &*secret("hunter1")), ("b.yaml", &*secret("hunter2"))]);
    for format in ["text --full", "markdown", "json", "html"] {
        let run =
            sandbox.run(&format!("diff a.yaml b.yaml --format {format}")).says("stringData.key");
        assert!(!run.to_string().contains("hunter"), "{run}");
    }
}

#[test]
fn the_catalogs_upgrades_are_summed_up_in_two_screens() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let run = sandbox.run("diff management-previous management --format markdown").exits(1);
    assert_snapshot!(in_view(&run.stdout), @r#"
    ## Blocked: 2 errors, 9 notes

    **management-previous → management**: Objects: 62 changed. Hidden as noise: 16 CRD descriptions, 68 version labels, 64 repeated labels and 2 checksums.

    ### Versions

    | Unit | Before | After | Objects |
    |---|---|---|---|
    | rke2-coredns | 1.29.006 | 1.33.002 | 11 changed |
    | rke2-ingress-nginx | 4.10.104 | 4.10.402 | 17 changed |
    | rke2-metrics-server | 2.11.100-build2023051513 | 3.12.003 | 9 changed |
    | cluster-api | v1.7.4 | v1.8.3 | 14 changed |
    | clusterctl | v1.7.4 | v1.8.3 | 1 changed |
    | kubeadm-bootstrap-provider | v1.7.4 | v1.8.3 | 4 changed |
    | rke2-provider | v0.6.0 | v0.7.1 | 1 changed |
    | kubeadm-control-plane-provider | v1.7.4 | v1.8.3 | 4 changed |
    | rke2-bootstrap-provider | v0.6.0 | v0.7.1 | 1 changed |

    Restarts: `Deployment/capi-system/capi-controller-manager`, `Deployment/capi-kubeadm-bootstrap-system/capi-kubeadm-bootstrap-controller-manager`, `Deployment/capi-kubeadm-control-plane-system/capi-kubeadm-control-plane-controller-manager`, `Deployment/rke2-bootstrap-system/rke2-bootstrap-controller-manager`, `Deployment/kube-system/rke2-coredns-rke2-coredns`, `Deployment/kube-system/rke2-coredns-rke2-coredns-autoscaler`, `DaemonSet/kube-system/rke2-ingress-nginx-controller` and `Deployment/rke2-control-plane-system/rke2-control-plane-controller-manager`

    ### Deletions

    | Unit | Object | Fate | Why |
    |---|---|---|---|
    | clusterctl | `Job/capi-system/clusterctl-describe` | deleted and created anew | the API server refuses the update, and `force` is set |
    | rke2-ingress-nginx | `Job/kube-system/rke2-ingress-nginx-admission-create` | deleted and created anew | the API server refuses the update, and `force` is set |
    | rke2-ingress-nginx | `Job/kube-system/rke2-ingress-nginx-admission-patch` | deleted and created anew | the API server refuses the update, and `force` is set |

    ### To decide

    - **error** `immutable-field` in rke2-metrics-server: `spec.selector` of Deployment/kube-system/rke2-metrics-server is immutable, but changes in `matchLabels.app.kubernetes.io/instance`, `matchLabels.app.kubernetes.io/name` and `matchLabels.release`. *Fix:* keep the old value with a patch, or let Flux recreate the object: annotate it with `kustomize.toolkit.fluxcd.io/force: enabled`
      ```yaml
      - {finding: immutable-field, unit: rke2-metrics-server, object: Deployment/kube-system/rke2-metrics-server, field: spec.selector, toVersion: "3.12.003", because: SAY WHY}
      ```
    - **error** `selector-gap` in rke2-metrics-server: Service/kube-system/rke2-metrics-server now selects on `app.kubernetes.io/instance=rke2-metrics-server` and `app.kubernetes.io/name=rke2-metrics-server`, which the running pods of Deployment/kube-system/rke2-metrics-server lack, so it has no endpoints until new pods are ready, and the API server calls it. *Fix:* add the labels to the pods in one release, and select on them in the next
      ```yaml
      - {finding: selector-gap, unit: rke2-metrics-server, object: Service/kube-system/rke2-metrics-server, field: spec.selector, toVersion: "3.12.003", because: SAY WHY}
      ```

    It could not be rolled back: upstream supports no way down for `cluster-api`.

    To accept a finding, put its waiver under `allow:` in the overlay.
    "#);
    (sandbox.run("diff management-legacy management --details").ok())
        .says("rke2configs.bootstrap.cluster.x-k8s.io")
        .says("storage moves from v1alpha1 to v1beta1")
        .says("also runs the migration `rke2-etcd-migration`");
    (sandbox.run("diff management-legacy management --as-upgrade --details").ok())
        .says("+ Job/kube-system/rke2-etcd-migration");
    sandbox.run("check @. --strict").ok();
}

#[test]
fn three_dots_name_the_commit_at_which_a_branch_parted() {
    let sandbox = committed();
    sandbox.replace(UNIT, "6.7.1", "6.8.0");
    commit(&sandbox.path("."));
    git(&sandbox.path("."), "checkout -b topic HEAD~1");
    sandbox.run("diff @main @.").says("version-downgrade");
    sandbox.run("diff @main... @.").ok().says("No change.");
}

#[test]
fn the_rules_see_what_flux_does_to_the_objects() {
    let sandbox = Sandbox::starter();
    let spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    let claim = format!(
        "---\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: data}}\n{spec}\n"
    );
    sandbox.write(MANIFEST, sandbox.read(MANIFEST) + &claim);
    commit(&sandbox.path("."));
    let unit = sandbox.read(UNIT);
    let with = |flux: &str| {
        sandbox.write(UNIT, format!("{unit}flux: {flux}"));
        sandbox.run("diff @HEAD @.")
    };
    with("{images: [{name: ghcr.io/stefanprodan/podinfo, newTag: latest}]}").says("floating-image");
    with("{namePrefix: x-}").exits(1).says("PersistentVolumeClaim/demo/data leaves the release");
    sandbox.run("build").ok();
    assert!(!sandbox.read("dist/starter/units/app/resources.yaml").contains("x-data"));
    sandbox.run("diff dist/starter starter").ok().says("No change.");

    with("{commonMetadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}").ok();
    commit(&sandbox.path("."));
    sandbox.replace(MANIFEST, &claim, "");
    sandbox.run("diff @HEAD @.").ok().says("left in the cluster");
}

#[test]
fn a_time_in_a_chart_is_noticed() {
    let stamp = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {at: '{{ now | unixEpoch }}'}}";
    let files = [
        ("kustomization.yaml", "helmCharts: [{name: a}]"),
        ("charts/a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("charts/a/values.yaml", "{}"),
        ("charts/a/templates/a.yaml", stamp),
    ];
    let sandbox = Sandbox::new(files);
    sandbox.run("check . --enable-helm").says("nondeterministic-render");
}
