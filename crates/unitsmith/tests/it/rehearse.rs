//! `rehearse`: what a real API server rejects, and whether `diff` predicts it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use insta::assert_snapshot;

use crate::cases::cases;
use crate::sandbox::{Run, Sandbox};

fn with_servers(sandbox: Sandbox) -> Option<Sandbox> {
    sandbox.write("../tmp/.keep", "");
    let temporary = sandbox.path("../tmp");
    sandbox.env("TMPDIR", temporary).with_tool("etcd")?.with_tool("kube-apiserver")
}

/// The objects that have an error with one of `codes`.
fn objects_with(run: &Run, codes: &[&str]) -> BTreeSet<String> {
    let json = run.json();
    let errors = json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["severity"] == "error");
    let errors = errors.filter(|finding| codes.iter().any(|code| finding["code"] == *code));
    errors.map(|finding| finding["object"].as_str().unwrap().into()).collect()
}

#[test]
fn the_catalogs_only_rejection_is_the_metrics_server_selector() {
    let Some(sandbox) = Sandbox::catalog().and_then(with_servers) else { return };
    assert_snapshot!(sandbox.run("rehearse management-previous management"), @r#"
    exit 1
    --- stdout
    Blocked: 1 error

    error[server-rejected]: the API server rejects Deployment/kube-system/rke2-metrics-server: spec.selector: Invalid value: {"matchLabels":{"app":"rke2-metrics-server","app.kubernetes.io/instance":"rke2-metrics-server","app.kubernetes.io/name":"rke2-metrics-server"}}: field is immutable
    --> rke2-metrics-server/templates/deployment.yaml
     = unit: rke2-metrics-server
     = waiver: - {finding: server-rejected, unit: rke2-metrics-server, object: Deployment/kube-system/rke2-metrics-server, field: spec.selector, because: SAY WHY}

    kube-apiserver v1.34.3 accepted 199 objects. The release is for v1.29.8+rke2r1, which may answer otherwise.
    Deleted and created anew by `force`: Job/kube-system/rke2-ingress-nginx-admission-create, Job/kube-system/rke2-ingress-nginx-admission-patch and Job/capi-system/clusterctl-describe.
    Not exercised: admission webhooks, CRD conversion, pods, and all that controllers do, such as emptying a pruned namespace.
    Of the rules of `diff`, only `destructive-prune`, `ownership-moved` and `missing-dependency` are run.

    To accept a finding, put its waiver under `allow:` in the overlay.
    --- stderr
    starting etcd and kube-apiserver
    installing management-previous
    applying management
    "#);
}

#[test]
fn the_server_rejects_what_diff_predicts_in_each_upgrade_case() {
    let Some(cases) = cases(&["diff"]) else { return };
    let mut rejections = 0;
    for case in cases {
        let Some(sandbox) = with_servers(Sandbox::new([])) else { return };
        sandbox.copy(&case.folder, ".");
        let arguments = format!("{} --format json", case.arguments);
        let (diff, rehearsal) =
            (sandbox.run(&arguments), sandbox.run(&arguments.replacen("diff", "rehearse", 1)));
        let predicted =
            objects_with(&diff, &["immutable-field", "crd-version-removed", "schema-violation"]);
        let rejected = objects_with(&rehearsal, &["server-rejected", "crd-not-established"]);
        assert_eq!(rejected, predicted, "{}: {rehearsal}", case.folder.display());
        // Whatever else it finds, `diff` finds in the same words.
        let [all, mut others] =
            [&diff, &rehearsal].map(|run| run.json()["findings"].as_array().unwrap().clone());
        others.retain(|finding| !all.contains(finding));
        assert_eq!(others.len(), rejected.len(), "{}: {rehearsal}", case.folder.display());
        let [foreseen, lost] =
            [&diff, &rehearsal].map(|run| objects_with(run, &["destructive-prune"]));
        assert_eq!(lost, foreseen, "{}: {rehearsal}", case.folder.display());
        rejections += rejected.len();
    }
    assert!(rejections >= 2);
}

#[test]
fn force_pruning_addresses_and_definitions_go_as_in_flux() {
    let object = |kind: &str, name: &str, rest: &str| {
        let (version, kind) = kind.rsplit_once('/').unwrap();
        format!("---\napiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\n{rest}\n")
    };
    let service = |name: &str, address: &str| {
        object(
            "v1/Service",
            name,
            &format!("spec: {{clusterIP: {address}, ports: [{{port: 80}}]}}"),
        )
    };
    let frozen = |name: &str, annotation: &str, value: &str| {
        let annotation = format!("  annotations: {{kustomize.toolkit.fluxcd.io/{annotation}}}");
        object(
            "v1/ConfigMap",
            name,
            &format!("  namespace: shop\n{annotation}\nimmutable: true\ndata: {{a: {value}}}"),
        )
    };
    let crd = |name: &str, bundle: &str| {
        let version = |name, storage| {
            format!(
                "{{name: {name}, served: true, storage: {storage}, schema: {{openAPIV3Schema: {{type: object}}}}}}"
            )
        };
        let client = format!("{{{bundle} service: {{name: a, namespace: shop}}}}");
        let spec = format!(
            "spec:\n  group: example.com\n  scope: Cluster\n  names: {{kind: {name}, plural: {0}s}}\n  versions: [{1}, {2}]\n  \
             conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {client}}}}}",
            name.to_lowercase(),
            version("v1", false),
            version("v2", true),
        );
        object(
            "apiextensions.k8s.io/v1/CustomResourceDefinition",
            &format!("{}s.example.com", name.to_lowercase()),
            &spec,
        ) + &object(&format!("example.com/v1/{name}"), "a", "")
    };
    let before = [
        service("old", "10.43.0.10"),
        frozen("forced", "force: enabled", "x"),
        frozen("once", "ssa: IfNotPresent", "x"),
        frozen("refused", "force: disabled", "x"),
        crd("Oven", ""),
    ];
    let after = [
        service("dns", "172.20.0.10"),
        service("six", "'fd12::10'"),
        frozen("forced", "force: enabled", "z"),
        frozen("once", "ssa: IfNotPresent", "z"),
        frozen("refused", "force: disabled", "z"),
        crd("Oven", ""),
        crd("Till", "caBundle: Cg==,"),
        object("v1/Secret", "bad", "data: {key: hunter2!}"),
        object("policy/v1beta1/PodSecurityPolicy", "gone", ""),
        object("monitoring.coreos.com/v1/ServiceMonitor", "foreign", ""),
    ];
    let sandbox =
        Sandbox::new([("before.yaml", &*before.concat()), ("after.yaml", &*after.concat())]);
    let Some(sandbox) = with_servers(sandbox) else { return };
    assert_snapshot!(sandbox.run("rehearse before.yaml after.yaml --format markdown"), @r"
    exit 1
    --- stdout
    ## Blocked: 4 errors

    **before.yaml → after.yaml**

    ### To decide

    - **error** `server-rejected` in after: the API server rejects ConfigMap/shop/refused: data: Forbidden: field is immutable when `immutable` is set (`after.yaml:39`)
      ```yaml
      - {finding: server-rejected, unit: after, object: ConfigMap/shop/refused, field: data, because: SAY WHY}
      ```
    - **error** `server-rejected` in after: the API server rejects Secret/bad: it cannot be decoded; each value must be a string, and in `data` base64 (`after.yaml:75`)
      ```yaml
      - {finding: server-rejected, unit: after, object: Secret/bad, because: SAY WHY}
      ```
    - **error** `server-rejected` in after: the API server rejects PodSecurityPolicy/gone: it serves no kind PodSecurityPolicy in policy/v1beta1 (`after.yaml:81`)
      ```yaml
      - {finding: server-rejected, unit: after, object: PodSecurityPolicy/gone, because: SAY WHY}
      ```
    - **error** `crd-not-established` in after: CustomResourceDefinition/tills.example.com does not become established: InvalidCABundle: The conversion webhook CABundle is invalid (`after.yaml:58`)
      ```yaml
      - {finding: crd-not-established, unit: after, object: tills.example.com, because: SAY WHY}
      ```

    kube-apiserver v1.34.3 accepted 6 objects.

    Deleted and created anew by `force`: ConfigMap/shop/forced.

    Namespaces that are taken to exist: shop.

    Put in `default`, for which Flux needs `targetNamespace`: Service/dns and Service/six.

    Not exercised, objects whose CRD is not in the release: ServiceMonitor/foreign.

    Not exercised: admission webhooks, CRD conversion, pods, and all that controllers do, such as emptying a pruned namespace.

    Of the rules of `diff`, only `destructive-prune`, `ownership-moved` and `missing-dependency` are run.

    To accept a finding, put its waiver in `.unitsmith-allow`, below the lines `format: 1` and `allow:`.
    --- stderr
    starting etcd and kube-apiserver
    installing before.yaml
    applying after.yaml
    ");
    sandbox.write("after.yaml", before[1..].concat());
    sandbox.run("rehearse before.yaml after.yaml").ok().says("Pruned: Service/old.");
}

#[test]
fn an_install_shows_a_unit_that_comes_too_early() {
    let Some(sandbox) = with_servers(Sandbox::starter()) else { return };
    sandbox.replace("units/app/unit.yaml", "dependsOn:\n  - namespace\n", "");
    assert_snapshot!(sandbox.run("rehearse starter --format markdown"), @r#"
    exit 0
    --- stdout
    ## Review: 1 warning

    **starter (install)**

    ### To decide

    - **warning** `missing-dependency` in app: the API server rejects Service/demo/app: namespaces "demo" not found; it is accepted once the later units are in; likewise Deployment/demo/app (`units/app/app.yaml:21`)
      ```yaml
      - {finding: missing-dependency, unit: app, object: [Deployment/demo/app, Service/demo/app], because: SAY WHY}
      ```

    kube-apiserver v1.34.3 accepted 1 object. The release is for v1.31.0, which may answer otherwise.

    Not exercised: admission webhooks, CRD conversion, pods, and all that controllers do, such as emptying a pruned namespace.

    Of the rules of `diff`, only `destructive-prune`, `ownership-moved` and `missing-dependency` are run.

    To accept a finding, put its waiver under `allow:` in the overlay.
    --- stderr
    starting etcd and kube-apiserver
    applying starter
    "#);
}

#[test]
fn an_order_that_works_by_luck_and_an_object_without_a_namespace_are_findings() {
    let Some(sandbox) = with_servers(Sandbox::starter()) else { return };
    let config = |name| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{{name}}}}}");
    sandbox.write("units/namespace/bare.yaml", config("name: bare"));
    sandbox.write("units/tail/unit.yaml", "{}");
    sandbox.write("units/tail/a.yaml", config("name: a, namespace: demo"));
    sandbox.replace("overlays/starter/overlay.yaml", "\nunits:\n", "\nunits:\n  tail: {}\n");
    let run =
        sandbox.run("rehearse starter").exits(1).says("`tail` does not depend on `namespace`");
    run.says("rejects ConfigMap/bare: it has no namespace");
    // Plain manifests do not tell whether their Kustomization has a `targetNamespace`.
    sandbox
        .run("rehearse units/namespace/bare.yaml")
        .ok()
        .says("needs `targetNamespace`: ConfigMap/bare.");
}

/// Each finding's code and object, with `waived` if it is.
fn findings(run: &Run) -> Vec<String> {
    let line = |finding: &serde_json::Value| {
        let waived = if finding["waived"].is_string() { " waived" } else { "" };
        format!(
            "{} {}{waived}",
            finding["code"].as_str().unwrap(),
            finding["object"].as_str().unwrap()
        )
    };
    run.json()["findings"].as_array().unwrap().iter().map(line).collect()
}

const FORCED: &str = "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}";

fn claim(metadata: &str, class: &str, size: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{namespace: default, {metadata}}}, spec: \
         {{accessModes: [ReadWriteOnce], storageClassName: {class}, resources: {{requests: {{storage: {size}}}}}}}}}\n"
    )
}

#[test]
fn a_deletion_that_loses_data_is_a_finding_unless_it_is_waived() {
    let crd = |name: &str, version: &str| {
        format!(
            "---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
             metadata: {{name: {0}s.example.com, {FORCED}}}, spec: {{group: example.com, scope: Cluster, \
             names: {{kind: {name}, plural: {0}s}}, versions: [{{name: {version}, served: true, storage: true, \
             schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}\n",
            name.to_lowercase()
        )
    };
    let staying = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: web}}\n\
        ---\n{apiVersion: example.com/v1, kind: Oven, metadata: {name: a}}\n";
    let forced = |class| claim(&format!("name: forced, {FORCED}"), class, "1Gi");
    let before = [
        "{apiVersion: v1, kind: Namespace, metadata: {name: web}}\n".into(),
        crd("Oven", "v1"),
        crd("Till", "v1"),
        forced("a"),
        claim("name: gone", "a", "1Gi"),
        claim("name: scratch", "a", "1Gi"),
    ];
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "{format: 1, name: a}"),
        ("units/a/unit.yaml", "{version: v1.0.0, kustomize: {resources: ['{{ version }}.yaml']}}"),
        ("units/a/v1.0.0.yaml", &*(before.concat() + staying)),
        ("units/a/v2.0.0.yaml", &*(crd("Till", "v2") + &forced("b") + staying)),
        ("overlays/old/overlay.yaml", "{flux: {protect: false}, units: {a: {}}}"),
        (
            "overlays/new/overlay.yaml",
            "{extends: old, units: {a: {version: v2.0.0}}, \
             allow: [{finding: destructive-prune, object: scratch, because: it is a cache}]}",
        ),
    ]);
    let Some(sandbox) = with_servers(sandbox) else { return };
    let run = sandbox.run("rehearse old new --format json").exits(1);
    assert_snapshot!(findings(&run).join("\n"), @r"
    missing-dependency ConfigMap/web/a
    missing-dependency Oven/a
    destructive-prune CustomResourceDefinition/tills.example.com
    destructive-prune PersistentVolumeClaim/default/forced
    destructive-prune Namespace/web
    destructive-prune CustomResourceDefinition/ovens.example.com
    destructive-prune PersistentVolumeClaim/default/gone
    destructive-prune PersistentVolumeClaim/default/scratch waived
    ");
    assert!(!run.says("Pruned: ").stdout.contains("taken to exist"));
}

#[test]
fn a_claim_may_grow_if_its_class_allows() {
    let class = |name: &str, grows: bool| {
        format!(
            "---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}, \
             provisioner: example.com/a, allowVolumeExpansion: {grows}}}\n"
        )
    };
    let side = |size, other_class| {
        let claims = ["elastic", "rigid", "foreign"]
            .map(|class| claim(&format!("name: {class}"), class, size));
        class("elastic", true)
            + &class("rigid", false)
            + &claims.concat()
            + &claim("name: moved", other_class, "1Gi")
    };
    let sandbox =
        Sandbox::new([("a.yaml", &*side("1Gi", "elastic")), ("b.yaml", &*side("2Gi", "rigid"))]);
    let Some(sandbox) = with_servers(sandbox) else { return };
    let run = sandbox.run("rehearse a.yaml b.yaml --format json").exits(1);
    let rejected = ["rigid", "moved"]
        .map(|name| format!("server-rejected PersistentVolumeClaim/default/{name}"));
    assert_eq!(findings(&run), rejected);
    run.says("spec: Forbidden: spec is immutable after creation")
        .says("whose StorageClass is not in the release: PersistentVolumeClaim/default/foreign.");
}

#[test]
fn an_admission_policy_is_in_force_for_all_that_comes_after_its_unit() {
    let policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, \
        spec: {validations: [{expression: 'false', message: no maps}], matchConstraints: {resourceRules: \
        [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}}}\n---\n\
        {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p}, \
        spec: {policyName: p, validationActions: [Deny]}}\n";
    let with = |name| {
        format!("{policy}---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}")
    };
    let sandbox = Sandbox::new([("a.yaml", &*with("early")), ("b.yaml", &*with("late"))]);
    let Some(sandbox) = with_servers(sandbox) else { return };
    let run = sandbox.run("rehearse a.yaml b.yaml --format json").exits(1).says("no maps");
    assert_eq!(findings(&run), ["server-rejected ConfigMap/late"]);
}

#[test]
fn nothing_is_left_behind_after_an_interrupt_or_a_kill() {
    let Some(perl) = unitsmith_testkit::tool("perl") else { return };
    let Some(sandbox) = with_servers(Sandbox::starter()) else { return };
    let running = || {
        let output = Command::new("ps").args(["-e", "-ww", "-o", "args="]).output().unwrap();
        let programs = sandbox.path("../bin").display().to_string();
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter(|line| line.starts_with(&programs))
            .count()
    };
    for signal in ["INT", "KILL"] {
        // Tests that a script starts with `&` inherit an ignored SIGINT, which no shell can undo.
        let mut command = sandbox.program(&perl);
        command.args(["-e", "$SIG{INT} = 'DEFAULT'; exec @ARGV", env!("CARGO_BIN_EXE_unitsmith")]);
        command.args(["rehearse", "starter"]);
        let mut child = command.process_group(0).stderr(Stdio::piped()).spawn().unwrap();
        while running() < 2 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        // To its whole group, as a terminal does.
        let kill = format!("kill -s {signal} -- -{}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        BufReader::new(child.stderr.take().unwrap()).lines().for_each(drop);
        assert!(!child.wait().unwrap().success());
        assert_eq!((running(), sandbox.files("../tmp").len()), (0, 1), "{signal}");
    }
}

#[test]
fn missing_programs_and_broken_sides_are_named_before_a_server_starts() {
    let sandbox = Sandbox::starter();
    assert_snapshot!(sandbox.run("rehearse starter"), @r"
    exit 2
    --- stderr
    error: `etcd` is neither in KUBEBUILDER_ASSETS nor on PATH
     = help: run `export KUBEBUILDER_ASSETS=$(setup-envtest use -p path)`, or `conda install -c conda-forge etcd kubernetes-server`
    ");
    let Some(sandbox) = with_servers(sandbox.env("KUBEBUILDER_ASSETS", "/gone")) else { return };
    sandbox
        .run("rehearse starter")
        .exits(2)
        .says("KUBEBUILDER_ASSETS is /gone, which has no `etcd`");
    sandbox.replace("units/app/unit.yaml", "app.yaml", "gone.yaml");
    sandbox.run("rehearse starter").exits(1).says("gone.yaml");
}
