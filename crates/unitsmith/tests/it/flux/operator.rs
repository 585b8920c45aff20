//! The Flux Operator. It cannot run in a test, so the answers are from its source.

use super::*;

const NO_ALARM: [&str; 0] = [];
const SET: &str = "ResourceSet/flux-system/set";

/// A ResourceSet whose `resourcesTemplate` is `template`. `spec` is more lines of its spec.
fn set(spec: &str, template: &str) -> String {
    let template: String = template.lines().map(|line| format!("    {line}\n")).collect();
    object("ResourceSet", "set", &format!("spec:\n  {spec}\n  resourcesTemplate: |\n{template}"))
}

fn provider(name: &str, spec: &str) -> String {
    object("ResourceSetInputProvider", name, &format!("spec: {spec}"))
        .replace("metadata: {", "metadata: {labels: {team: a}, ")
}

fn cluster(objects: String) -> Sandbox {
    repository([
        ("cluster/all.yaml", kustomization("apps", "")),
        ("apps/all.yaml", config("other", "") + &objects),
    ])
}

fn claims() -> String {
    claim("<< inputs.app >>")
}

#[test]
fn resources_are_templates_over_each_input() {
    let spec = "
spec:
  commonMetadata: {labels: {by: set}}
  inputs: [{app: A B, count: 3, skip: false}, {app: c, count: 4, skip: true}, {app: a-b, count: 5, skip: false}]
  resources:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: << inputs.app | slugify >>
      namespace: flux-system
      annotations:
        fluxcd.controlplane.io/reconcile: << if inputs.skip >>disabled<< else >>enabled<< end >>
    data:
      count: << inputs.count | quote >>
      from: << inputs.provider.kind >>";
    let run =
        cluster(object("ResourceSet", "set", spec)).run(&format!("{BUILD} --unit {SET}")).ok();
    assert_eq!(documents(&run.stdout).len(), 1, "one input opts out, and one repeats a name");
    assert_eq!([run.data("a-b", "count"), run.data("a-b", "from")], ["3", "ResourceSet"]);
    assert_eq!(run.config("a-b").str_at(&["metadata", "labels", "by"]), Some("set"));
}

#[test]
fn permutations_name_each_provider() {
    let spec = "inputStrategy: {name: Permute}\n  inputs: [{app: a}, {app: b}]\n  inputsFrom: [{selector: {matchLabels: {team: a}}}]";
    let objects = set(
        spec,
        &config("<< inputs.set.app >>-<< inputs.the_zone.zone >>", "id: '<< inputs.id >>'"),
    );
    let sandbox = cluster(objects + &kustomization("later", ""));
    // A unit that is rendered after the ResourceSet has the provider.
    sandbox.write("later/kustomization.yaml", "resources: [a.yaml]");
    sandbox
        .write("later/a.yaml", provider("the-zone", "{type: Static, defaultValues: {zone: eu}}"));
    let run = sandbox.run(BUILD).ok();
    // The Adler-32 of `set=1/the_zone=0`.
    assert_eq!(run.data("b-eu", "id"), "829818291");
    run.config("a-eu");
}

#[test]
fn a_template_that_fails_names_its_line() {
    let sandbox = cluster(set("inputs: [{app: a}]", &config("<< inputs.ap >>", "")));
    sandbox.run(BUILD).exits(1).says("there is no key `ap`").says("apps/all.yaml:16");
}

#[test]
fn what_it_makes_may_be_units_and_copies() {
    let copy = config("vars", "").replace(
        "metadata: {",
        "metadata: {annotations: {fluxcd.controlplane.io/copyFrom: shared/vars}, ",
    );
    let child = kustomization(
        "<< inputs.app >>",
        "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}",
    );
    let original = config("vars", "ZONE: eu").replace("flux-system", "shared");
    let login = object("Secret", "login", "type: kubernetes.io/dockerconfigjson").replace(
        "metadata: {",
        "metadata: {annotations: {fluxcd.controlplane.io/copyFrom: shared/login}, ",
    );
    let sandbox = cluster(set("inputs: [{app: shop}]", &(copy + &login + &child)) + &original);
    sandbox.write("shop/all.yaml", config("shop", "zone: '${ZONE}'") + &claim("data"));
    assert_eq!(sandbox.run(BUILD).ok().data("shop", "zone"), "eu");
    assert_eq!(sandbox.run("check --format json").ok().alarms(), NO_ALARM);
    let run = diff_after(
        &sandbox,
        &[("apps/all.yaml", "[{app: shop}]", "[]\n  inputsFrom: [{selector: {}}]")],
        "",
    );
    assert_eq!(run.exits(1).fate_of("data"), "prune");
}

#[test]
fn only_the_operators_own_annotations_count() {
    let annotated = |annotation: &str, object: String| {
        object.replacen("metadata: {", &format!("metadata: {{annotations: {{{annotation}}}, "), 1)
    };
    let inputs = "inputs: [{app: one}, {app: two}]";
    let (drop_input, drop_set) = ((", {app: two}", ""), ("kind: ResourceSet", "kind: Other"));
    let paused = annotated("fluxcd.controlplane.io/reconcile: disabled", set(inputs, &claims()));
    for (objects, (old, new), fate) in [
        (set(inputs, &claims()), drop_set, Some("prune")),
        (
            set(inputs, &annotated("kustomize.toolkit.fluxcd.io/prune: disabled", claims())),
            drop_input,
            Some("prune"),
        ),
        (
            set(inputs, &annotated("fluxcd.controlplane.io/prune: disabled", claims())),
            drop_set,
            Some("keep"),
        ),
        (
            annotated("kustomize.toolkit.fluxcd.io/prune: disabled", set(inputs, &claims())),
            drop_set,
            Some("keep"),
        ),
        (
            annotated("fluxcd.controlplane.io/force: enabled", set(inputs, &claims())),
            ("ReadWriteOnce", "ReadWriteMany"),
            Some("recreate"),
        ),
        (set(inputs, &claims()), ("ReadWriteOnce", "ReadWriteMany"), Some("refuse")),
        (paused, drop_set, None),
    ] {
        let run = diff_after(&cluster(objects), &[("apps/all.yaml", old, new)], "");
        assert_eq!(fate.map(|_| run.fate_of("two")).as_deref(), fate, "{run}");
        assert_eq!(run.code, i32::from(!matches!(fate, None | Some("keep"))), "{run}");
    }
}

#[test]
fn a_claim_that_moves_to_or_from_a_resource_set_is_at_risk() {
    let (plain, made) = (claim("one"), set("inputs: [{app: one}]", &claims()));
    for (from, to) in [(&plain, &made), (&made, &plain)] {
        let run = diff_after(&cluster(from.clone()), &[("apps/all.yaml", from, to)], "").exits(1);
        assert!(run.alarms()[0].starts_with("error ownership-moved"), "{run}");
    }
}

#[test]
fn a_live_services_inputs_are_unknown_until_they_are_given() {
    let live = provider(
        "pulls",
        "{type: GitHubPullRequest, url: 'https://example.com/a', defaultValues: {app: pr}}",
    );
    let template = claim("<< inputs.app >>-<< inputs.id >>");
    let first = set("inputsFrom: [{name: pulls}]", &template);
    let second = set(
        "inputsFrom: [{name: pulls}]\n  inputs: [{app: own, id: x}]",
        &config("<< inputs.app >>-<< inputs.id >>", ""),
    )
    .replace("name: set", "name: more");
    let sandbox = cluster(live + &first + &second);
    assert_eq!(sandbox.run("check --format json").ok().findings().len(), 1, "it is said once");
    sandbox.run(BUILD).ok().config("own-x");

    sandbox.write("../pulls.yaml", "[{id: '7'}]");
    sandbox.write(
        "../copy.yaml",
        provider("pulls", "{}") + "status: {exportedInputs: [{id: '8', app: pr}]}",
    );
    sandbox.run(&format!("{BUILD} --assume ../copy.yaml")).ok().config("pr-8");
    let edit = ("apps/all.yaml", "kind: PersistentVolumeClaim", "kind: Other");
    let unknown = diff_after(&sandbox, &[edit], "").ok();
    assert_eq!(unknown.alarms(), [format!("warning unknown-value {SET}")]);
    assert!(
        sandbox
            .run("diff --format json --inputs pulls=../pulls.yaml")
            .exits(1)
            .alarms()
            .contains(&format!("error destructive-prune {SET}"))
    );
}

#[test]
fn a_flux_instance_makes_the_root() {
    let patch = r#"{target: {kind: Kustomization}, patch: '[{"op": "add", "path": "/spec/postBuild", "value": {"substitute": {"ZONE": "eu"}}}]'}"#;
    let sync = "sync: {kind: OCIRepository, name: fleet, url: 'oci://example.com/fleet', ref: latest, path: cluster}, ";
    let instance = object(
        "FluxInstance",
        "flux",
        &format!(
            "spec: {{{sync}kustomize: {{patches: [{patch}, {{target: {{kind: Deployment}}, patch: '[]'}}]}}}}"
        ),
    );
    let apps = kustomization(
        "apps",
        "sourceRef: {kind: OCIRepository, name: fleet}, dependsOn: [{name: fleet}]",
    );
    let sandbox = repository([
        ("cluster/all.yaml", instance.clone() + &apps + &config("top", "zone: '${ZONE}'")),
        ("apps/all.yaml", claim("data")),
    ]);
    assert_eq!(sandbox.run("check --offline --format json").ok().alarms(), NO_ALARM);
    assert_eq!(sandbox.run(BUILD).ok().data("top", "zone"), "eu");
    let unsynced = diff_after(&sandbox, &[("cluster/all.yaml", sync, "")], "--offline").exits(1);
    assert!(
        unsynced.alarms().contains(&"error destructive-prune FluxInstance/flux-system/flux".into()),
        "{unsynced}"
    );
}

#[test]
fn an_artifact_generator_makes_one_artifact_for_each_folder() {
    let generator = object(
        "ArtifactGenerator",
        "split",
        "spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], pathPattern: '@repo/teams/{team}/{env}', \
         artifacts: [{name: '{team}-{env}', copy: [{from: '@repo/teams/{team}/{env}/**', to: '@artifact/'}]}]}",
    );
    let reads = |name: &str| {
        kustomization(
            name,
            &format!("path: ./, sourceRef: {{kind: ExternalArtifact, name: {name}}}"),
        )
    };
    let sandbox = cluster(generator + &reads("web-shop-prod"));
    sandbox.write("teams/Web-Shop/prod/a.yaml", config("a", "env: prod"));
    sandbox.write("teams/Web-Shop/test/a.yaml", config("a", "env: test"));
    assert_eq!(sandbox.run(BUILD).ok().data("a", "env"), "prod");
    sandbox.write("apps/more.yaml", reads("web-shop-dev"));
    sandbox.run(BUILD).exits(1).says("no folder that fits `pathPattern` gives `web-shop-dev`");
}
