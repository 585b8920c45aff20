//! What only the upgrade of a chart that Flux installs can get wrong.

use crate::sandbox::Sandbox;

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: db, namespace: shop}\n\
    spec: {interval: 1h, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}\n";

fn review(before: &str, after: &str) -> String {
    let sandbox = Sandbox::new([]);
    for (side, version, templates) in [("before", "1.0.0", before), ("after", "1.0.1", after)] {
        sandbox.write(&format!("{side}/cluster/db.yaml"), RELEASE);
        sandbox.write(
            &format!("{side}/chart/Chart.yaml"),
            format!("{{apiVersion: v2, name: db, version: {version}}}"),
        );
        sandbox.write(&format!("{side}/chart/templates/all.yaml"), templates);
    }
    sandbox.run("diff before after --flux cluster --offline").ok().stdout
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
