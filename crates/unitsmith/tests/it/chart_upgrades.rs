//! What only the upgrade of a chart that Flux installs can get wrong.

use unitsmith_model::Digest;
use unitsmith_testkit::ApiServer;

use crate::sandbox::Sandbox;

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: db, namespace: shop}\n\
    spec: {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}\n";

const DIFF: &str = "diff before after --flux cluster --offline --kube-version 1.34.0";

fn review(before: &str, after: &str) -> String {
    sides(before, after).run(DIFF).ok().stdout
}

fn sides(before: &str, after: &str) -> Sandbox {
    let sandbox = Sandbox::new([]);
    for (side, version, templates) in [("before", "1.0.0", before), ("after", "1.0.1", after)] {
        sandbox.write(&format!("{side}/cluster/db.yaml"), RELEASE);
        sandbox.write(
            &format!("{side}/chart/Chart.yaml"),
            format!("{{apiVersion: v2, name: db, version: {version}}}"),
        );
        sandbox.write(&format!("{side}/chart/templates/all.yaml"), templates);
    }
    sandbox
}

#[test]
fn a_chart_is_told_the_kinds_that_every_cluster_serves() {
    let budget = "apiVersion: policy/v1{{ if not (.Capabilities.APIVersions.Has \"policy/v1/PodDisruptionBudget\") }}beta1{{ end }}\n\
        kind: PodDisruptionBudget\nmetadata: {name: a}\n";
    sides(budget, budget).run("check after --flux cluster --offline --kube-version 1.34.0").ok();
}

#[test]
fn helm_cannot_store_a_release_exactly_if_it_is_said_to_be_too_large() {
    let Some(server) = ApiServer::start() else { return };
    // Digests compress to no less than half.
    let chart = |kibibytes: usize| {
        let part = |name: &str| {
            let digests = (0..kibibytes * 8).map(|at| Digest::of(format!("{name}{at}")).hex());
            format!(
                "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{a: x{}}} }}\n",
                String::from_iter(digests)
            )
        };
        part("a") + &part("b")
    };
    for (kibibytes, fits) in [(300, true), (1600, false)] {
        let Some(sandbox) = sides(&chart(1), &chart(kibibytes)).with_tool("helm") else { return };
        let sandbox = sandbox.env("KUBECONFIG", server.kubeconfig());
        let namespace = format!("size-{kibibytes}");
        let real = sandbox.finish(sandbox.program("helm").args([
            "install",
            "db",
            "after/chart",
            "--create-namespace",
            "-n",
            &namespace,
        ]));
        assert_eq!((real.code == 0, !real.stderr.contains("Too long")), (fits, fits), "{real}");
        assert_eq!(!sandbox.run(DIFF).stdout.contains("error[object-too-large]: Helm"), fits);
    }
}

#[test]
fn a_password_is_drawn_anew_unless_the_chart_looks_it_up() {
    let chart = |password: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\ndata:\n  password: {password}\n---\n\
             {{apiVersion: v1, kind: Pod, metadata: {{name: db}}, spec: {{volumes: [{{name: v, persistentVolumeClaim: {{claimName: data}}}}], \
             containers: [{{name: db, image: 'db:1', envFrom: [{{secretRef: {{name: db}} }}], volumeMounts: [{{name: v, mountPath: /v}}]}}]}} }}"
        )
    };
    let drawn = chart("{{ randAlphaNum 16 | b64enc }}");
    assert!(review(&drawn, &drawn).contains("warning[secret-regenerated]"));
    let kept = chart(
        r#"{{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" "shop" "db") }}"#,
    );
    assert!(!review(&kept, &kept).contains("secret-regenerated"));
}

#[test]
fn a_hook_needs_its_account_to_be_there_already_or_to_be_an_earlier_hook() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {helm.sh/hook: pre-upgrade}}, spec: {template: \
        {spec: {serviceAccountName: a, restartPolicy: Never, containers: [{name: j, image: 'j:1'}]} } } }\n---\n";
    let account = |annotations: &str| {
        format!(
            "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: a, annotations: {{ {annotations} }} }} }}"
        )
    };
    let (plain, early) =
        (account(""), account("helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '-1'"));
    let other = plain.replace("name: a", "name: other");
    assert!(review(&other, &format!("{job}{plain}")).contains("warning[hook-too-early]"));
    assert!(!review(&other, &format!("{job}{early}")).contains("hook-too-early"));
    assert!(!review(&plain, &format!("{job}{plain}")).contains("hook-too-early"));
}
