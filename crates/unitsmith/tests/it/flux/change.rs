//! A diff renders what its change can reach, and no more.

use super::*;

const SKIPPED: &str = "Not looked at";
const NO_ALARM: [&str; 0] = [];

fn far_release(name: &str) -> String {
    object(
        "HelmRelease",
        name,
        "spec: {chartRef: {kind: OCIRepository, name: far}, targetNamespace: far}",
    )
}

/// Besides `apps`, it has a chart, a tenant and a remote base that cannot be fetched.
fn with_far_units(apps: String) -> Sandbox {
    let far =
        object("OCIRepository", "far", "spec: {url: 'oci://example.com/far', ref: {tag: 1.0.0}}")
            + &far_release("one")
            + &far_release("two")
            + &object(
                "GitRepository",
                "team",
                "spec: {url: 'https://example.com/team', ref: {tag: v1}}",
            )
            + &kustomization(
                "team",
                "sourceRef: {kind: GitRepository, name: team}, targetNamespace: team",
            );
    repository([
        ("cluster/all.yaml", kustomization("apps", "") + &kustomization("based", "") + &far),
        ("based/kustomization.yaml", "resources: ['https://example.com/a.yaml', ../shared]".into()),
        ("shared/kustomization.yaml", "resources: [claim.yaml]".into()),
        ("shared/claim.yaml", claim("kept")),
        ("apps/all.yaml", apps),
    ])
}

#[test]
fn what_is_out_of_reach_matters_only_to_a_change_that_reaches_it() {
    let sandbox = with_far_units(config("shop", "mode: a"));
    let run = diff_after(&sandbox, &[("apps/all.yaml", "mode: a", "mode: b")], "--offline").ok();
    assert_eq!((run.alarms(), run.json()["verdict"].as_str()), (vec![], Some("routine")));
    run.says(SKIPPED).says("HelmRelease/flux-system/two");
    assert_eq!(sandbox.run("diff --offline --render-all --format json").exits(2).alarms().len(), 3);

    for (edit, unit) in [
        (("cluster/all.yaml", "tag: 1.0.0", "tag: 1.1.0"), "HelmRelease/flux-system/one"),
        (("cluster/all.yaml", "tag: v1", "tag: v2"), "team"),
        (("shared/claim.yaml", "name: kept", "name: other"), "based"),
    ] {
        let run = diff_after(&sandbox, &[edit], "--offline");
        assert_eq!(run.alarms(), [format!("error build-failed {unit}")], "{run}");
    }
}

#[test]
fn only_the_source_that_changes_is_fetched() {
    let sandbox = repository([("apps/a.yaml", config("a", "mode: a"))]);
    let upstream = sandbox.path("../upstream");
    sandbox.write("../upstream/team/b.yaml", config("b", ""));
    unitsmith_testkit::commit(&upstream);
    let server = unitsmith_testkit::Server::start(move |request| request.serve_git(&upstream));
    let source =
        format!("spec: {{url: 'http://me:pw@{}/team.git', ref: {{branch: main}}}}", server.host);
    let team = kustomization(
        "team",
        "sourceRef: {kind: GitRepository, name: team}, targetNamespace: team",
    );
    let apps = kustomization("apps", "targetNamespace: shop");
    sandbox.write("cluster/all.yaml", apps + &team + &object("GitRepository", "team", &source));
    diff_after(&sandbox, &[("apps/a.yaml", "mode: a", "mode: b")], "").ok().says(SKIPPED);
    assert_eq!(server.heads().len(), 0);
    diff_after(
        &sandbox,
        &[("cluster/all.yaml", "targetNamespace: team", "targetNamespace: crew")],
        "",
    )
    .ok();
    assert_ne!(server.heads().len(), 0);
}

/// A change that reaches a chart by any of its inputs deletes that chart's claim.
#[test]
fn every_input_of_a_chart_reaches_it() {
    let template = format!(
        "{}{{{{- if and .Values.keep (include \"keep\" .) }}}}\n{}{{{{- end }}}}",
        config("own", ""),
        claim("data")
    );
    let sources = [
        ("apps/all.yaml", ": true", ": false"),
        ("charts/db/templates/all.yaml", "if and", "if and false"),
        ("charts/lib/templates/_keep.tpl", "yes", ""),
        ("cluster/all.yaml", "KEY: keep", "KEY: other"),
    ];
    for edit in sources {
        let values = release("db", "db", "valuesFrom: [{kind: ConfigMap, name: values}]");
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", "postBuild: {substitute: {KEY: keep}}")),
            ("apps/all.yaml", config("values", "values.yaml: '${KEY}: true'") + &values),
            (
                "charts/lib/Chart.yaml",
                "{apiVersion: v2, name: lib, version: 1.0.0, type: library}".into(),
            ),
            ("charts/lib/templates/_keep.tpl", r#"{{ define "keep" }}yes{{ end }}"#.into()),
        ]);
        chart_of(&sandbox, "db", &template);
        let dependency = "dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]";
        sandbox.write(
            "charts/db/Chart.yaml",
            format!("{{apiVersion: v2, name: db, version: 1.0.0, {dependency}}}"),
        );
        let run = diff_after(&sandbox, &[edit], "").exits(1);
        assert_eq!(run.fate_of("data"), "prune", "{edit:?}");
    }
}

#[test]
fn an_unchanged_release_that_moves_is_rendered() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/all.yaml", release("db", "db", "")),
    ]);
    chart_of(&sandbox, "db", &claim("data"));
    let run =
        diff_after(&sandbox, &[("cluster/all.yaml", "name: apps", "name: renamed")], "").exits(1);
    assert_eq!(run.fate_of("data"), "recreate");
}

#[test]
fn a_neighbour_that_uses_what_is_deleted_is_rendered() {
    let pod = "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: \
        [{name: a, image: 'a:1.0.0', envFrom: [{configMapRef: {name: settings}}]}]}}}";
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/all.yaml", release("web", "web", "") + &config("settings", "")),
    ]);
    chart_of(&sandbox, "web", &object("Deployment", "web", pod));
    let run = diff_after(&sandbox, &[("apps/all.yaml", "name: settings", "name: renamed")], "");
    assert_eq!(run.alarms(), ["warning still-referenced HelmRelease/flux-system/web"]);

    // One that cannot be rendered keeps the change from being routine.
    let sandbox =
        with_far_units(config("a", "") + &config("settings", "").replace("flux-system", "far"));
    let run =
        diff_after(&sandbox, &[("apps/all.yaml", "name: settings", "name: renamed")], "--offline")
            .ok();
    assert_eq!((run.alarms(), run.json()["verdict"].as_str()), (vec![], Some("review")));
}

#[test]
fn a_chart_still_sees_the_crds_of_an_unchanged_one() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.example.com}\n\
        spec: {group: example.com, scope: Namespaced, names: {kind: A, plural: as}, \
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}";
    let asks = r#"{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "no CRD" }}{{ end }}"#;
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        (
            "apps/all.yaml",
            release("crds", "crds", "") + &release("web", "web", "values: {mode: a}"),
        ),
    ]);
    chart_of(&sandbox, "crds", crd);
    chart_of(&sandbox, "web", &format!("{asks}\n{}", config("web", "mode: {{ .Values.mode }} ")));
    let run = diff_after(&sandbox, &[("apps/all.yaml", "mode: a", "mode: b")], "").ok();
    assert_eq!(run.alarms(), NO_ALARM);
}

#[test]
fn a_tenant_that_reads_this_repository_is_followed() {
    let source = object(
        "GitRepository",
        "team",
        "spec: {url: 'https://example.com/team', ref: {branch: main}}",
    );
    let sandbox = repository([
        (
            "cluster/all.yaml",
            source + &kustomization("team", "sourceRef: {kind: GitRepository, name: team}"),
        ),
        ("../upstream/example.com/team/team/all.yaml", kustomization("data", "")),
        ("data/all.yaml", claim("data")),
    ]);
    unitsmith_testkit::commit(&sandbox.path("../upstream/example.com/team"));
    let run =
        diff_after(&sandbox, &[("data/all.yaml", "name: data", "name: other")], "--flux cluster")
            .exits(1);
    assert_eq!(run.fate_of("data"), "prune");
}

#[test]
fn a_broken_unit_blocks_neither_its_repair_nor_another_change() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "") + &kustomization("broken", "")),
        ("apps/all.yaml", config("a", "mode: a")),
        ("broken/kustomization.yaml", "resources: [missing.yaml]".into()),
        ("broken/b.yaml", config("b", "")),
    ]);
    let other = diff_after(&sandbox, &[("apps/all.yaml", "mode: a", "mode: b")], "").ok();
    assert_eq!(other.says(SKIPPED).alarms(), NO_ALARM);
    diff_after(&sandbox, &[("broken/b.yaml", "name: b", "name: c")], "").exits(1);
    let repair = diff_after(&sandbox, &[("broken/kustomization.yaml", "missing", "b")], "").ok();
    assert_eq!(repair.alarms(), ["warning unknown-value broken"]);
}

#[test]
fn a_claim_that_leaves_a_suspended_release_is_lost_all_the_same() {
    let template =
        format!("{}{{{{- if .Values.keep }}}}\n{}{{{{- end }}}}", config("own", ""), claim("data"));
    let db = |suspend: bool, keep: bool| {
        release("db", "db", &format!("suspend: {suspend}, values: {{keep: {keep}}}"))
    };
    for (was, is) in [(true, true), (true, false), (false, true)] {
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", "")),
            ("apps/all.yaml", db(was, true)),
        ]);
        chart_of(&sandbox, "db", &template);
        unitsmith_testkit::commit(&sandbox.path("."));
        sandbox.write("apps/all.yaml", db(is, false));
        for command in ["diff", "diff --render-all"] {
            sandbox.run(command).exits(1).says("error[destructive-prune]: PersistentVolumeClaim");
        }
        sandbox.write("apps/all.yaml", db(is, true));
        sandbox.run("diff").ok();
    }
}

fn workload(label: &str, port: &str) -> String {
    let container =
        format!("{{name: a, image: 'a:1.0.0', ports: [{{name: {port}, containerPort: 80}}]}}");
    let pod = format!(
        "{{metadata: {{labels: {{a: b, tier: {label}}}}}, spec: {{containers: [{container}]}}}}"
    );
    object(
        "Deployment",
        "web",
        &format!("spec: {{selector: {{matchLabels: {{a: b}}}}, template: {pod}}}"),
    )
}

/// The chart's inputs never change here, and it is installed into `namespace`.
#[test]
fn what_a_change_does_to_an_unchanged_chart_is_found_as_if_all_were_rendered() {
    let global = |version: &str, kind: &str, name: &str, rest: &str| {
        format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n")
    };
    let crd = global(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "as.example.com",
        "spec: {group: example.com, scope: Namespaced, names: {kind: A, plural: as}, versions: \
         [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}",
    );
    let fallback = format!(
        "{}{{{{- if not (.Capabilities.APIVersions.Has \"example.com/v1\") }}}}\n{}{{{{- end }}}}",
        config("own", ""),
        claim("data")
    );
    let service = object(
        "Service",
        "web",
        "spec: {selector: {tier: front}, ports: [{port: 80, targetPort: web}]}",
    );
    let webhook = global(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        "guard",
        "webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], \
         clientConfig: {service: {name: web, namespace: flux-system}}}]",
    );
    let rbac = "rbac.authorization.k8s.io/v1";
    let role = global(rbac, "ClusterRole", "reader", "rules: []");
    let binding = global(
        rbac,
        "ClusterRoleBinding",
        "readers",
        "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}",
    );
    let user = workload("front", "web")
        .replace("name: a,", "name: a, envFrom: [{configMapRef: {name: env}}],");
    let reader = user.replace("configMapRef", "secretRef");
    let maker = |target: &str| {
        let spec = format!("spec: {{target: {{name: {target}}}}}");
        global("external-secrets.io/v1", "ExternalSecret", "env, namespace: flux-system", &spec)
    };
    let (front, none) = (workload("front", "web"), String::new);
    let cases = [
        ("flux-system", fallback, none(), crd, "destructive-prune"),
        ("flux-system", service.clone(), front.clone(), workload("back", "web"), "selector-gap"),
        ("flux-system", service.clone(), front, workload("front", "http"), "selector-gap"),
        ("flux-system", claim("data"), none(), claim("data"), "duplicate-object"),
        ("flux-system", reader, maker("env"), maker("new"), "still-referenced"),
        ("elsewhere", webhook, service, none(), "still-referenced"),
        ("elsewhere", binding, role, none(), "still-referenced"),
        (
            "elsewhere, values: {global: {home: flux-system}}",
            user,
            config("env", ""),
            none(),
            "still-referenced",
        ),
    ];
    for (namespace, template, before, after, code) in cases {
        let chart = release("chart", "chart", &format!("targetNamespace: {namespace}"));
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", "")),
            ("apps/all.yaml", chart.clone() + &before),
        ]);
        chart_of(&sandbox, "chart", &template);
        unitsmith_testkit::commit(&sandbox.path("."));
        sandbox.write("apps/all.yaml", chart + &after);
        let [needed, all] = ["diff --format json", "diff --format json --render-all"]
            .map(|command| sandbox.run(command).alarms());
        assert!(needed.iter().any(|alarm| alarm.contains(code)), "{template}: {needed:?}");
        assert_eq!(needed, all, "{template}");
    }
}
