//! What a repository that runs in production must not be blamed for, and what it still must.

use super::*;

const CHECK: &str = "check --offline --format json";
const NO_ALARM: [&str; 0] = [];

#[test]
fn a_fault_that_the_cluster_lives_with_blocks_only_the_change_that_brings_it() {
    let namespace = "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    let cases = [
        (config("a", "").replace("flux-system", "shop"), "missing-dependency first"),
        (config("b", "mode: other"), "duplicate-object second"),
    ];
    for (fault, finding) in cases {
        let sandbox = repository([
            (
                "cluster/all.yaml",
                kustomization("first", "") + &kustomization("second", "dependsOn: [{name: first}]"),
            ),
            ("first/all.yaml", config("own", "mode: a") + "# more"),
            ("second/all.yaml", config("b", "") + namespace),
        ]);
        let brought = diff_after(&sandbox, &[("first/all.yaml", "# more", &fault)], "").exits(1);
        assert_eq!(brought.alarms(), [format!("error {finding}")]);
        assert_eq!(sandbox.run(CHECK).ok().alarms(), [format!("warning {finding}")]);
        let later = diff_after(&sandbox, &[("first/all.yaml", "mode: a", "mode: b")], "").ok();
        assert_eq!(later.alarms(), NO_ALARM);
    }
}

#[test]
fn a_field_that_a_charts_crd_lacks_blocks_only_the_change_that_brings_it() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.example.com}\n\
        spec: {group: example.com, scope: Namespaced, names: {kind: A, plural: as}, versions: [{name: v1, served: true, \
        storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}]}\n";
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/all.yaml", crd.to_string() + &release("web", "web", "")),
    ]);
    chart_of(
        &sandbox,
        "web",
        "{apiVersion: example.com/v1, kind: A, metadata: {name: a}, spec: {size: 1}}",
    );
    let brought = diff_after(&sandbox, &[("charts/web/templates/all.yaml", "size", "colour")], "");
    assert_eq!(brought.alarms(), ["error schema-violation HelmRelease/flux-system/web"]);
    assert_eq!(
        sandbox.run(CHECK).alarms(),
        ["warning schema-violation HelmRelease/flux-system/web"]
    );
}

#[test]
fn a_variable_with_no_value_is_an_error_in_a_setting_and_a_warning_in_a_file() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "postBuild: {substitute: {ZONE: eu}}")),
        ("apps/all.yaml", config("a", r#"dashboard: "one\nsource: fixed", zone: 'in ${ZONE}'"#)),
    ]);
    diff_after(&sandbox, &[("apps/all.yaml", "fixed", "${DS_PROMETHEUS}")], "").exits(1);
    assert_eq!(sandbox.run(CHECK).alarms(), ["warning unresolved-variable apps"]);
    // Each edit of a generated ConfigMap gives it another name.
    sandbox.write(
        "apps/kustomization.yaml",
        "resources: [all.yaml]\nconfigMapGenerator: [{name: b, namespace: a, files: [b.json]}]",
    );
    sandbox.write("apps/b.json", "one\n${DS_PROMETHEUS}");
    diff_after(&sandbox, &[("apps/b.json", "one", "two")], "").ok();
    sandbox.replace("apps/all.yaml", "ZONE", "ZONES");
    sandbox.run(CHECK).exits(1).says("ZONES");
}

#[test]
fn a_components_patch_need_match_in_only_one_unit() {
    let patch = r#"patches: [{target: {kind: ConfigMap, name: a}, patch: '[{"op": "add", "path": "/data/x", "value": "y"}]'}]"#;
    let takes = "components: [../defaults]";
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("one", takes) + &kustomization("two", takes)),
        (
            "defaults/kustomization.yaml",
            format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{patch}"),
        ),
        ("one/all.yaml", config("a", "k: v")),
        ("two/all.yaml", config("b", "k: v")),
    ]);
    assert_eq!(sandbox.run(CHECK).ok().alarms(), NO_ALARM);
    sandbox.replace("one/all.yaml", "name: a", "name: c");
    assert_eq!(
        sandbox.run(CHECK).ok().says("likewise in `two`").alarms(),
        ["warning unmatched-patch one"]
    );
}

#[test]
fn a_chart_that_fails_for_want_of_a_value_is_unknown() {
    let from_cluster = "postBuild: {substituteFrom: [{kind: Secret, name: only-in-the-cluster}]}";
    let template =
        r#"{{ if not (kindIs "float64" .Values.port) }}{{ fail "a port is a number" }}{{ end }}"#;
    for (spec, is_error) in [
        ("values: {port: '${PORT}'}", false),
        ("valuesFrom: [{kind: Secret, name: made-by-an-operator}]", false),
        ("values: {port: http, host: '${HOST}'}", true),
    ] {
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", from_cluster)),
            ("apps/all.yaml", release("web", "web", spec)),
        ]);
        chart_of(&sandbox, "web", &format!("{template}\n{}", config("a", "")));
        let run = sandbox.run(CHECK).says("a port is a number");
        assert_eq!((run.code, run.alarms().len()), (is_error.into(), is_error.into()), "{run}");
    }
}

#[test]
fn a_folder_stands_for_every_source_at_a_url_and_may_hold_another_version() {
    let uses = |name: &str, tag: &str, values: &str| {
        object(
            "OCIRepository",
            name,
            &format!("spec: {{url: 'oci://example.com/web', ref: {{tag: {tag}}}}}"),
        ) + &object(
            "HelmRelease",
            name,
            &format!(
                "spec: {{chartRef: {{kind: OCIRepository, name: {name}}}, values: {{{values}}}}}"
            ),
        )
    };
    let apps = uses("a", "1.0.0", "name: a") + &uses("b", "2.0.0", "newName: b");
    let sandbox =
        repository([("cluster/all.yaml", kustomization("apps", "")), ("apps/all.yaml", apps)]);
    chart_of(&sandbox, "web", &config(r#"{{ required "no name" .Values.name }} "#, ""));
    let check = format!("{CHECK} --source oci://example.com/web=charts/web");
    let run = sandbox.run(&check).ok().says("does not hold version 2.0.0");
    assert_eq!(run.findings(), ["note unknown-value HelmRelease/flux-system/b"]);
    sandbox.replace("apps/all.yaml", "2.0.0", "1.0.0");
    sandbox.run(&check).exits(1);

    // The folder is outside the repository, and so the same for each revision.
    sandbox.copy(&sandbox.path("charts/web"), "../web");
    let outside = format!(
        "--source oci://example.com/web={}",
        sandbox.path("../web").canonicalize().unwrap().display()
    );
    sandbox.replace("apps/all.yaml", "newName", "name");
    let bump = diff_after(&sandbox, &[("apps/all.yaml", "1.0.0", "1.1.0")], &outside).ok();
    assert_eq!(bump.says("now asks for version 1.1.0").json()["verdict"], "review");
}

#[test]
fn what_another_writer_fills_is_unknown_and_no_mistake() {
    let annotated = |annotation: &str| {
        config("vars", "OWN: a")
            .replace("metadata: {", &format!("metadata: {{annotations: {{{annotation}}}, "))
    };
    let external = object("ExternalSecret", "other", "spec: {target: {name: vars}}")
        .replace(": v1", ": external-secrets.io/v1");
    for (kind, holder, is_known) in [
        ("ConfigMap", annotated("kustomize.toolkit.fluxcd.io/ssa: Merge"), false),
        ("ConfigMap", annotated("reflector.v1.k8s.emberstack.com/reflects: shared/vars"), false),
        ("Secret", external + &object("Secret", "vars-2", ""), false),
        ("ConfigMap", annotated("note: plain"), true),
    ] {
        let reads = kustomization(
            "apps",
            &format!("postBuild: {{substituteFrom: [{{kind: {kind}, name: vars}}]}}"),
        );
        let sandbox = repository([
            ("cluster/all.yaml", reads + &holder),
            ("apps/a.yaml", config("a", "zone: 'in ${ZONE}'")),
        ]);
        let expected =
            if is_known { "unresolved-variable apps" } else { "note unknown-value apps" };
        let findings = sandbox.run(CHECK).findings();
        assert!(
            findings.len() == 1 && findings[0].ends_with(expected),
            "{findings:?} for {holder}"
        );
    }
}

#[test]
fn a_chart_sees_the_apis_that_its_cluster_serves() {
    let has = |api: &str| format!("'{{{{ .Capabilities.APIVersions.Has \"{api}\" }}}}'");
    let apis = ["example.com/v1/Used", "example.org/v1", "policy/v1beta1"];
    let data: Vec<_> =
        apis.iter().zip('a'..).map(|(api, key)| format!("{key}: {}", has(api))).collect();
    let used = "---\napiVersion: example.com/v1\nkind: Used\nmetadata: {name: a}\n";
    let sandbox = repository([("cluster/all.yaml", release("web", "web", "") + used)]);
    chart_of(&sandbox, "web", &config("seen", &data.join(", ")));
    let run = sandbox.run(BUILD).ok();
    assert_eq!(["a", "b", "c"].map(|key| run.data("seen", key)), ["true", "false", "false"]);
    let old = sandbox.run(&format!("{BUILD} --kube-version 1.24.0")).ok();
    assert_eq!(old.data("seen", "c"), "true");
}

#[test]
fn a_charts_secret_is_exposed_only_by_the_repositorys_own_values() {
    let secret = object(
        "Secret",
        "login",
        r#"stringData: {password: '{{ .Values.password | default "own-default" }}'}"#,
    );
    for (values, warnings) in [("", 0), ("values: {password: hunter2-hunter2}", 1)] {
        let sandbox = repository([
            ("cluster/all.yaml", kustomization("apps", "")),
            ("apps/all.yaml", release("web", "web", values)),
        ]);
        chart_of(&sandbox, "web", &secret);
        let run = sandbox.run(CHECK).ok();
        assert!(run.alarms().len() == warnings && !run.stdout.contains("hunter2"), "{run}");
    }
}

#[test]
fn every_misspelt_key_of_a_flux_object_is_named() {
    let apps = object(
        "OCIRepository",
        "a",
        "spec: {url: 'oci://example.com/a', ref: {tags: a}, intervall: 1m}",
    ) + &object("ResourceSet", "b", "spec: {resourceTemplate: a}");
    let old = kustomization("apps", "targetnamespace: a, validation: client")
        .replace("io/v1", "io/v1beta2");
    let run = repository([("cluster/all.yaml", old), ("apps/all.yaml", apps)]).run(CHECK).ok();
    assert_eq!(run.alarms().len(), 4, "{run}");
    ["tag", "interval", "resourcesTemplate", "targetNamespace"]
        .iter()
        .fold(run, |run, key| run.says(&format!("did you mean `{key}`")));
}

#[test]
fn a_tenants_branch_of_this_repository_is_not_this_side() {
    let source = |name, branch| {
        object(
            "GitRepository",
            name,
            &format!("spec: {{url: 'https://example.com/fleet', ref: {{branch: {branch}}}}}"),
        )
    };
    let tenant = source("team", "team")
        + &kustomization("team", "path: ./, sourceRef: {kind: GitRepository, name: team}");
    let bootstrap =
        source("flux-system", "main") + &kustomization("flux-system", "path: ./cluster");
    let sandbox =
        repository([("cluster/all.yaml", bootstrap + &tenant.replace("flux-system", "team"))]);
    assert_eq!(
        sandbox.run(CHECK).exits(2).says("cannot fetch").alarms(),
        ["error build-failed team/team"]
    );
}

#[test]
fn variables_that_a_webhook_or_a_policy_may_inject_are_not_missed() {
    let global = |version: &str, kind: &str, rest: &str| {
        format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: inject}}\n{rest}\n")
    };
    let webhook = |group: &str| {
        let rest = format!(
            "webhooks: [{{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], \
             clientConfig: {{url: 'https://example.com'}}, rules: [{{apiGroups: ['{group}']}}]}}]"
        );
        global("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", &rest)
    };
    let policy = |verb: &str| {
        let rule = format!("{{name: a, {verb}: {{pattern: {{spec: {{postBuild: {{}}}}}}}}}}");
        global("kyverno.io/v1", "ClusterPolicy", &format!("spec: {{rules: [{rule}]}}"))
    };
    for (admission, injects) in [
        (webhook("kustomize.toolkit.fluxcd.io"), true),
        (policy("mutate"), true),
        (release("inject", "kustomize-mutating-webhook", "suspend: true"), true),
        (webhook("*"), false),
        (policy("validate"), false),
    ] {
        let units = kustomization("infra", "postBuild: {substitute: {DOMAIN: example.com}}")
            + &kustomization("apps", "");
        let sandbox = repository([
            ("cluster/all.yaml", units),
            ("infra/all.yaml", admission),
            ("apps/all.yaml", config("a", "host: '${DOMAIN}'")),
        ]);
        let expected = (!injects).then_some("warning unresolved-variable apps");
        assert_eq!(sandbox.run(CHECK).alarms(), Vec::from_iter(expected));
    }
}

#[test]
fn an_empty_list_of_resources_is_meant_at_any_depth() {
    let sandbox = repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/kustomization.yaml", "resources: [../base]".into()),
        ("base/kustomization.yaml", "resources: [a.yaml, git]".into()),
        ("base/a.yaml", config("a", "")),
        ("base/git/kustomization.yaml", "resources: []".into()),
    ]);
    assert_eq!(sandbox.run(CHECK).findings(), ["note empty-output apps"]);
}

#[test]
fn a_path_that_takes_in_the_folders_of_other_units_is_one_warning() {
    let units = kustomization("one", "path: ./cluster/one,")
        + &kustomization("two", "path: ./cluster/two,");
    let sandbox = repository([
        ("cluster/all.yaml", units.replace(",}", "}")),
        ("cluster/one/a.yaml", config("a", "")),
        ("cluster/two/b.yaml", config("b", "")),
    ]);
    sandbox.run("check").ok().says("Review: 1 warning").says("likewise in `two`");
}

#[test]
fn a_password_that_is_a_plain_word_leaves_our_own_sentences_whole() {
    for word in ["flux", "files", "cluster"] {
        let sandbox = repository([
            (
                "cluster/all.yaml",
                object("Secret", "a", &format!("stringData: {{password: {word}}}")),
            ),
            ("cluster/flux-system/kustomization.yaml", "resources: [gotk-sync.yaml]".into()),
            ("cluster/flux-system/gotk-sync.yaml", String::new()),
        ]);
        sandbox
            .run("check --details")
            .says("the cluster is not bootstrapped yet: Flux's own files");
    }
}
