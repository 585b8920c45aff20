//! `flux import`: the workspace that it writes builds what the repository did.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use unitsmith_testkit::shared;
use unitsmith_yaml::emit;

use super::charts::{LOCAL, release};
use super::{chart, config, documents, kustomization, object, repository};
use crate::sandbox::{Sandbox, mirror};

/// Without the Kustomizations and HelmReleases, which units take the place of.
fn objects(text: &str) -> BTreeSet<String> {
    let all = documents(text).into_iter();
    let others = all.filter(|document| {
        !matches!(document.str_at(&["kind"]), Some("Kustomization" | "HelmRelease"))
    });
    others.map(|document| emit(&document).unwrap()).collect()
}

#[track_caller]
fn assert_same_objects(sandbox: &Sandbox, side: &str) {
    let (old, new) =
        (sandbox.run(&format!("flux build {side}")), sandbox.run("-C ../out render").ok());
    assert_eq!(objects(&old.stdout), objects(&new.stdout));
    sandbox.run("-C ../out build").ok();
    sandbox.run("-C ../out lock --check").ok();
}

#[test]
fn the_workspace_builds_the_same_objects_in_the_same_order() {
    let all = [
        kustomization(
            "infra",
            "wait: true, timeout: 3m, commonMetadata: {labels: {a: b}, annotations: {c: '{{ d }}'}}",
        ),
        kustomization("gate", "dependsOn: [{name: infra}]"),
        kustomization(
            "apps",
            "dependsOn: [{name: gate}], targetNamespace: shop, components: [../part], \
            postBuild: {substitute: {A: '{% x %}'}, substituteFrom: [{kind: ConfigMap, name: vars}]}",
        ),
        kustomization("renamed", "path: ./apps, targetNamespace: other, namePrefix: flux-"),
    ];
    let sandbox = repository([
        ("cluster/all.yaml", all.concat()),
        (
            "infra/all.yaml",
            config("vars", "B: b")
                + &release("web", &format!("{LOCAL}, values: {{a: '{{{{ b }}}}'}}")),
        ),
        ("gate/kustomization.yaml", "resources: []".into()),
        (
            "apps/kustomization.yaml",
            "resources: [a.yaml]\nnamePrefix: own-\nimages: [{name: nothing, newTag: x}]".into(),
        ),
        ("apps/a.yaml", config("a", "k: 'x ${A} ${B}'")),
        ("apps/unused.md", String::new()),
        ("part/kustomization.yaml", "kind: Component\ncommonAnnotations: {part: x}".into()),
    ]);
    chart(&sandbox, "chart", "1.0.0");
    assert_snapshot!(sandbox.run("flux import . --flux cluster --out ../out").ok().stdout, @r"
    wrote ../out: the overlay `cluster` builds 4 units with the same 4 objects, in the same order

    Not carried over as it was:
      gate: has no objects, so only its place in the order is kept
      renamed: is kept as rendered manifests: ConfigMap/other/flux-a would differ
      apps: has today's values of its `substituteFrom`, and no longer follows them
      apps: `unmatched-image` is waived in the overlay: the image override `nothing` matches nothing
      HelmRelease/flux-system/web: its chart is copied into the unit, and Flux applies its objects without Helm
    ");
    assert_snapshot!(sandbox.files("../out").into_keys().collect::<Vec<_>>().join("\n"), @r"
    .gitignore
    overlays/cluster/overlay.yaml
    sources/flux-system/apps/a.yaml
    sources/flux-system/apps/kustomization.yaml
    sources/flux-system/infra/all.yaml
    sources/flux-system/infra/kustomization.yaml
    sources/flux-system/part/kustomization.yaml
    units/apps/unit.yaml
    units/infra/unit.yaml
    units/renamed/resources.yaml
    units/renamed/unit.yaml
    units/web/chart/Chart.yaml
    units/web/chart/templates/all.yaml
    units/web/chart/values.yaml
    units/web/unit.yaml
    units/web/values.yaml
    unitsmith.lock
    unitsmith.yaml
    ");
    assert_snapshot!(sandbox.read("../out/units/apps/unit.yaml"), @r"
    dependsOn:
    - infra
    - web
    kustomize:
      resources:
      - ../../sources/flux-system/apps
      namespace: shop
      components:
      - ../../sources/flux-system/part
    substitute:
      A: '{% raw %}{{% endraw %}%{% raw %} x %}{% endraw %}'
      B: b
    flux:
      prune: true
      wait: false
      interval: 1m
    ");
    assert_snapshot!(sandbox.run("-C ../out graph").stdout, @r"
    wave 1
      infra
      renamed
    wave 2
      web 1.0.0  after infra
    wave 3
      apps       after infra, web
    ");
    assert_same_objects(&sandbox, ". --flux cluster");
    sandbox.run("flux import . --flux cluster --out ../out").exits(2).says("not an empty folder");
}

#[test]
fn what_only_the_cluster_knows_is_left_to_flux() {
    let secret = "valuesFrom: [{kind: Secret, name: gone}]";
    let all = kustomization("apps", "postBuild: {substituteFrom: [{kind: Secret, name: s}]}")
        + &kustomization("paused", "suspend: true")
        + &object("Secret", "s", "stringData: {A: 'ENC[AES256_GCM,data:x]'}")
        + &release("web", &format!("{LOCAL}, {secret}"));
    let sandbox =
        repository([("cluster/all.yaml", all), ("apps/a.yaml", config("a", "k: '${A}'"))]);
    chart(&sandbox, "chart", "1.0.0");
    assert_snapshot!(sandbox.run("flux import . --flux cluster --out ../out").ok().stdout, @r"
    wrote ../out: the overlay `cluster` builds 2 units with the same 4 objects, in the same order

    Not carried over as it was:
      apps: its variables are left to Flux: some come from a Secret or from the cluster
      paused: stays an object for Flux to reconcile: `paused` is suspended, so its objects are unknown
      HelmRelease/flux-system/web: stays an object for Flux to reconcile: some of its values come from a Secret or from the cluster
    ");
    sandbox.run("-C ../out build").ok();
    assert!(sandbox.read("../out/units/apps/unit.yaml").contains("substituteFrom"));
    sandbox.run("-C ../out render").says("kind: HelmRelease").says("name: paused");
}

#[test]
fn a_published_chart_stays_with_helm_at_its_locked_version() {
    let Some(mirror) = mirror(false) else { return };
    let spec = "targetNamespace: kube-system, values: {replicas: 2}, \
        chart: {spec: {chart: rke2-metrics-server, version: 3.12.003, sourceRef: {kind: HelmRepository, name: r}}}";
    let all = object("HelmRepository", "r", "spec: {url: 'https://rke2-charts.rancher.io'}")
        + &release("metrics", spec);
    let sandbox = repository([("cluster/all.yaml", all)]).env("UNITSMITH_MIRROR", mirror);
    sandbox.run("flux import . --flux cluster --out ../out").ok();
    assert_snapshot!(sandbox.read("../out/units/metrics/unit.yaml"), @r"
    version: 3.12.003
    dependsOn:
    - cluster
    track:
      helm: https://rke2-charts.rancher.io
    chart:
      repo: https://rke2-charts.rancher.io
      name: rke2-metrics-server
      delivery: helmRelease
      helmRelease:
        storageNamespace: flux-system
        interval: 1m
      releaseName: kube-system-metrics
      namespace: kube-system
      valuesFiles:
      - values.yaml
    ");
    assert_same_objects(&sandbox, ". --flux cluster");
}

#[test]
fn real_repositories() {
    let (Some(trees), Some(mirror)) = (shared("data/trees"), mirror(true)) else { return };
    let sandbox = Sandbox::new([]).env("UNITSMITH_MIRROR", mirror);
    ["flux-example", "sylva-after"].iter().for_each(|tree| sandbox.copy(&trees.join(tree), tree));
    let example = "flux-example --flux clusters/staging --offline";
    sandbox.run(&format!("flux import {example} --out ../out")).ok().says("builds 4 units");
    assert_same_objects(&sandbox, example);
    sandbox.run("flux import sylva-after --flux flux --source GitRepository/sylva-core=. --out ../sylva").ok();
    sandbox.run("-C ../sylva build").ok();
    sandbox.run("-C ../sylva why capi root-dependency-1").ok().says("capi waits for");
}

#[test]
fn what_a_unit_needs_from_its_own_namespace_is_listed_or_left() {
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    let team = |name, spec| {
        kustomization(name, &format!("{spec}, {source}")).replacen(
            "namespace: flux-system",
            "namespace: team",
            1,
        )
    };
    let all = kustomization("base", "")
        + &team("tenant", "serviceAccountName: tenant")
        + &team("media", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}");
    let sandbox = repository([("cluster/all.yaml", all)]);
    ["base", "tenant", "media"]
        .iter()
        .for_each(|folder| sandbox.write(&format!("{folder}/a.yaml"), config(folder, "")));
    let run = sandbox.run("flux import . --flux cluster --out ../out").ok();
    run.says("it runs as a service account")
        .says("moves to `flux-system`, which must then have Secret/vars");
}
