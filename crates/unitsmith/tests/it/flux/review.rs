//! The findings, waivers and baselines of `check` and `diff` in a Flux repository.

use unitsmith_testkit::{commit, shared};

use super::charts::{CRD, LOCAL, release};
use super::{chart, config, kustomization, object, repository};
use crate::sandbox::{Sandbox, mirror};

const DIFF: &str = "diff @HEAD @. --flux cluster --format json";
const CLAIM: &str = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

/// `apps` applies `store`, which has a claim.
fn committed() -> Sandbox {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/kustomization.yaml", "resources: [a.yaml, store.yaml]".into()),
        ("apps/a.yaml", config("a", "k: v")),
        ("apps/store.yaml", kustomization("store", "")),
        ("store/claim.yaml", object("PersistentVolumeClaim", "data", CLAIM)),
    ]);
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn what_could_not_be_rendered_is_not_shown_as_deleted() {
    let sandbox = committed();
    sandbox.write("apps/a.yaml", "broken: [");
    assert_eq!(sandbox.run(DIFF).exits(1).findings(), ["error build-failed apps"]);
    assert!(!sandbox.run("diff @HEAD @. --flux cluster").stdout.contains("PersistentVolumeClaim"));
    sandbox.write("apps/a.yaml", config("a", "k: v"));
    sandbox.write("cluster/all.yaml", kustomization("apps", "suspend: true"));
    assert_eq!(sandbox.run(DIFF).ok().findings(), ["note unknown-value apps"]);
}

#[test]
fn a_unit_that_leaves_takes_its_objects_only_if_it_is_pruned() {
    let sandbox = committed();
    sandbox.write("apps/kustomization.yaml", "resources: [a.yaml]");
    assert!(
        sandbox.run(DIFF).exits(1).findings().contains(&"error destructive-prune store".into())
    );
    sandbox.write("cluster/all.yaml", kustomization("apps", "prune: false"));
    sandbox.run(DIFF).ok();
}

#[test]
fn an_empty_list_of_resources_is_a_note_unless_the_unit_had_objects() {
    let sandbox = committed();
    sandbox.write("store/kustomization.yaml", "resources: []");
    assert_eq!(
        sandbox.run("check --flux cluster --format json").ok().findings(),
        ["note empty-output store"]
    );
    assert!(sandbox.run(DIFF).exits(1).findings().contains(&"error empty-output store".into()));
    sandbox.write("store/kustomization.yaml", "resources:\n# - claim.yaml");
    sandbox.run("check --flux cluster").ok().says("warning[empty-output]");
    assert!(sandbox.run(DIFF).exits(1).findings().contains(&"error empty-output store".into()));
    sandbox.write("store/kustomization.yaml", "namespace: store");
    sandbox.run("check --flux cluster").exits(1).says("empty-output");
}

#[test]
fn helm_keeps_crds_and_recreates_hooks() {
    let job = |image: &str| {
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: j, annotations: {{helm.sh/hook: pre-upgrade}}}}, \
             spec: {{template: {{spec: {{containers: [{{name: c, image: '{image}'}}]}}}}}}}}"
        )
    };
    let files = [
        ("cluster/all.yaml", release("web", LOCAL)),
        ("chart/crds/oven.yaml", CRD.into()),
        ("chart/templates/job.yaml", job("a:1")),
    ];
    let sandbox = repository(files);
    chart(&sandbox, "chart", "1.0.0");
    commit(&sandbox.path("."));
    sandbox.write("chart/templates/job.yaml", job("a:2"));
    sandbox.write("chart/crds/oven.yaml", "");
    sandbox.run(DIFF).ok();
}

#[test]
fn each_commit_can_be_reviewed_by_itself() {
    let sandbox = committed();
    for value in ["first", "second"] {
        sandbox.write("apps/a.yaml", config("a", &format!("k: {value}")));
        commit(&sandbox.path("."));
    }
    let text = sandbox.run("diff @HEAD~2 @HEAD --flux cluster --per-commit").ok().stdout;
    assert_eq!([text.matches("first").count(), text.matches("second").count()], [2, 1], "{text}");
}

#[test]
fn a_value_from_a_secret_reaches_no_report() {
    let secret = |value: &str| {
        object(
            "Secret",
            "s",
            &format!("stringData: {{DSN: {value}-var, values.yaml: 'dsn: {value}-value'}}"),
        )
    };
    let all = kustomization("apps", "postBuild: {substituteFrom: [{kind: Secret, name: v}]}")
        + &release("web", &format!("{LOCAL}, valuesFrom: [{{kind: Secret, name: s}}]"));
    let both = |value: &str| {
        secret(value) + &object("Secret", "v", &format!("stringData: {{DSN: {value}-var}}"))
    };
    let files = [
        ("cluster/all.yaml", all),
        ("cluster/s.yaml", both("hunter1")),
        ("apps/a.yaml", config("a", "url: 'db/${DSN}'")),
    ];
    let sandbox = repository(files);
    chart(&sandbox, "chart", "1.0.0");
    commit(&sandbox.path("."));
    sandbox.write("cluster/s.yaml", both("hunter2"));
    sandbox
        .write("apps/b.yaml", config("b", "url: '${DSN}', loud: '${DSN^^}', part: '${DSN:0:7}'"));
    let changed = "{{ .Values.dsn | b64enc }} {{ .Values.dsn | upper }}";
    sandbox.write("chart/templates/c.yaml", config("c", &format!("a: '{changed}'")));
    for command in [
        "diff @HEAD @. --full",
        "diff @HEAD @. --format json",
        "blame . ConfigMap/a",
        "blame . ConfigMap/web",
    ] {
        let run = sandbox.run(&format!("{command} --flux cluster")).ok();
        assert!(
            ["hunter", "HUNTER", "aHVudGVy"]
                .iter()
                .all(|spelling| !run.to_string().contains(spelling)),
            "{run}"
        );
    }
    assert_eq!(sandbox.run(super::BUILD).data("a", "url"), "db/hunter2-var");
}

fn floating() -> Sandbox {
    let pod = |name| object("Pod", name, "spec: {containers: [{name: c, image: 'nginx:latest'}]}");
    repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/a.yaml", pod("a")),
        ("apps/b.yaml", pod("b")),
    ])
}

#[test]
fn a_waiver_is_an_annotation_or_an_entry_in_a_file() {
    let findings = |sandbox: &Sandbox| sandbox.run("check --flux cluster --format json").findings();
    let annotation = "flux-system, annotations: {unitsmith/allow: '{finding: floating-image, because: a test}'}}";
    let (open, waived) = ("warning floating-image apps", "waived floating-image apps");
    let sandbox = floating();
    sandbox.replace("apps/a.yaml", "flux-system}", annotation);
    assert_eq!(findings(&sandbox), [open, waived]);
    let sandbox = floating();
    sandbox.replace(
        "cluster/all.yaml",
        "namespace: flux-system}",
        &format!("namespace: {annotation}"),
    );
    assert_eq!(findings(&sandbox), [waived]);

    let sandbox = floating();
    let file = "format: 1\nentryPoints:\n  other: [{finding: removed-api, because: not here}]\n  \
                ./cluster: [{finding: floating-image, unit: apps, object: Pod/b, because: a test}]";
    sandbox.write(".unitsmith-allow", file);
    assert_eq!(findings(&sandbox), [open, waived]);
    sandbox.write(".unitsmith-allow", "format: 1\nallow: [{finding: floating-image}]");
    sandbox.run("check --flux cluster").exits(1).says(".unitsmith-allow:2").says("because");
}

#[test]
fn a_baseline_waives_the_past_and_nothing_new() {
    let (sandbox, check) = (floating(), "check --flux cluster --strict --baseline known.json");
    sandbox.run(check).exits(2).says("--update-baseline");
    sandbox.run(&format!("{check} --update-baseline")).ok();
    sandbox.write("apps/a.yaml", format!("# It moves down.\n{}", sandbox.read("apps/a.yaml")));
    sandbox.run(check).ok();
    sandbox.write("apps/c.yaml", sandbox.read("apps/a.yaml").replace("name: a,", "name: new,"));
    sandbox.run(check).exits(1).says("Pod/flux-system/new");
    sandbox.write("apps/c.yaml", "broken: [");
    sandbox.run(&format!("{check} --update-baseline")).exits(1);
}

#[test]
fn sylvas_merge_request() {
    let (Some(trees), Some(mirror)) = (shared("data/trees"), mirror(true)) else { return };
    let sandbox = Sandbox::new([]).env("UNITSMITH_MIRROR", mirror);
    ["sylva-before", "sylva-after"].iter().for_each(|tree| sandbox.copy(&trees.join(tree), tree));
    let run = sandbox.run("diff sylva-before sylva-after --flux flux --source GitRepository/sylva-core=. --format markdown");
    let has_line = |words: &[&str]| {
        run.stdout.lines().any(|line| words.iter().all(|word| line.contains(word)))
    };
    for words in [
        &["capi", "v1.7.4", "v1.8.3"][..],
        &["capd", "v1.7.4", "v1.8.3"],
        &["cabpr", "v0.6.0", "v0.7.1"],
        &["0.6.0-keep-etcd-member-with-logs", "0.7.1-skip-etcd-membership-removal-3"],
        &["kube-job", "v1.0.15", "v1.0.17"],
        &["Not looked at"],
    ] {
        assert!(has_line(words), "{words:?} in {run}");
    }
    assert!(!run.stdout.contains("destructive-prune"));
    let check = "check sylva-after --flux flux --source GitRepository/sylva-core=. --format json";
    let mut errors = sandbox.run(check).findings();
    errors.retain(|finding| finding.starts_with("error") && !finding.contains("build-failed"));
    // Nothing gives its `KIND_POD_SUBNET` and `KIND_SVC_SUBNET`.
    assert_eq!(errors, ["error unresolved-variable capd"; 2]);
}

/// `apps` applies a HelmRelease whose chart has a claim, if its values say so.
fn helm_claim(annotation: &str) -> Sandbox {
    let claim = format!(
        "{{{{ if .Values.persist }}}}\napiVersion: v1\nkind: PersistentVolumeClaim\n\
         metadata: {{name: data, annotations: {{{annotation}}}}}\n{CLAIM}\n{{{{ end }}}}"
    );
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "") + &kustomization("other", "")),
        ("apps/a.yaml", config("a", "")),
        ("other/b.yaml", config("b", "")),
        ("apps/web.yaml", release("web", &format!("{LOCAL}, values: {{persist: true}}"))),
        ("chart/templates/claim.yaml", claim),
    ]);
    chart(&sandbox, "chart", "1.0.0");
    commit(&sandbox.path("."));
    sandbox
}

#[test]
fn a_charts_claim_goes_with_its_release_unless_helm_is_told_to_keep_it() {
    let changes: [fn(&Sandbox); 4] = [
        |sandbox| sandbox.write("apps/web.yaml", ""),
        |sandbox| {
            sandbox.replace("apps/web.yaml", "values:", "storageNamespace: elsewhere, values:")
        },
        |sandbox| sandbox.replace("apps/web.yaml", "values:", "releaseName: renamed, values:"),
        |sandbox| {
            std::fs::rename(sandbox.path("apps/web.yaml"), sandbox.path("other/web.yaml")).unwrap()
        },
    ];
    for change in changes {
        let ignored = helm_claim("kustomize.toolkit.fluxcd.io/prune: disabled");
        change(&ignored);
        ignored.run(DIFF).exits(1).says("the data in its volume");
        let kept = helm_claim("helm.sh/resource-policy: keep");
        change(&kept);
        kept.run(DIFF).ok();
    }
}

#[test]
fn a_claim_that_an_unknown_value_may_keep_is_only_a_warning() {
    let sandbox = helm_claim("");
    sandbox.replace(
        "apps/web.yaml",
        "values: {persist: true}",
        "valuesFrom: [{kind: Secret, name: gone}]",
    );
    sandbox.run(DIFF).ok().says("unless a value that is now unknown keeps it");
}

#[test]
fn an_immutable_value_may_move_to_a_variable_of_the_cluster() {
    let from = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let service = object("Service", "a", "spec: {clusterIP: 10.96.0.10, ports: [{port: 53}]}");
    let sandbox =
        repository([("cluster/all.yaml", kustomization("apps", from)), ("apps/a.yaml", service)]);
    commit(&sandbox.path("."));
    sandbox.replace("apps/a.yaml", "10.96.0.10", "'${IP}'");
    sandbox.run(DIFF).ok();
    sandbox.replace("apps/a.yaml", "'${IP}'", "10.96.0.11");
    sandbox.run(DIFF).exits(1).says("immutable-field");
}

#[test]
fn losing_substitution_or_its_values_is_an_error() {
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", from)),
        ("cluster/vars.yaml", config("vars", "V: '1.27'")),
        ("apps/a.yaml", object("Pod", "a", "spec: {containers: [{name: c, image: 'nginx:${V}'}]}")),
    ]);
    commit(&sandbox.path("."));
    sandbox.write("cluster/vars.yaml", "");
    assert_eq!(sandbox.run(DIFF).exits(1).findings(), ["error dangling-reference apps"]);
    sandbox.write("cluster/all.yaml", kustomization("apps", ""));
    assert_eq!(sandbox.run(DIFF).exits(1).findings(), ["error unresolved-variable apps"]);
}

#[test]
fn a_resumed_unit_is_a_warning_and_a_new_cluster_is_checked_alone() {
    let sandbox = committed();
    sandbox.write("cluster/all.yaml", kustomization("apps", "suspend: true"));
    commit(&sandbox.path("."));
    sandbox.write("cluster/all.yaml", kustomization("apps", ""));
    assert_eq!(sandbox.run(DIFF).ok().findings(), ["warning unknown-value apps"]);
    sandbox.write("second/all.yaml", kustomization("apps", ""));
    sandbox.run("diff @HEAD @. --flux second --format json").ok().says("new entry point");
}
