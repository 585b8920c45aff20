//! What Flux is given: the bootstrap objects, protection, decryption, and charts that it installs.

use insta::assert_snapshot;
use unitsmith_model::Object;
use unitsmith_testkit::{ApiServer, Registry, commit, git};
use unitsmith_yaml::{Node, Origin, emit, parse};

use crate::charts::{self, HOOK};
use crate::sandbox::Sandbox;

const SOPS: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: demo}\n\
    stringData:\n  password: ENC[AES256_GCM,data:aGk=,iv:aXY=,tag:dA==,type:str]\n\
    sops:\n  lastmodified: \"2024-01-01T00:00:00Z\"\n  mac: ENC[AES256_GCM,data:bQ==,iv:aXY=,tag:dA==,type:str]\n  \
    encrypted_regex: ^(data|stringData)$\n  version: 3.9.0\n";

fn documents(yaml: &str) -> Vec<Node> {
    parse(yaml.as_bytes(), &Origin::local("")).unwrap()
}

fn with_secret() -> Sandbox {
    let sandbox = Sandbox::starter();
    sandbox.write("units/secrets/unit.yaml", "dependsOn: [namespace]\nflux: {timeout: 20m, healthChecks: [{kind: Secret, name: db, namespace: demo}]}");
    sandbox.write("units/secrets/db.yaml", SOPS);
    sandbox.replace("overlays/starter/overlay.yaml", "units:\n", "units:\n  secrets: {}\n");
    sandbox.replace("overlays/starter/overlay.yaml", "flux:\n", "flux:\n  sopsSecret: sops-age\n");
    sandbox
}

/// One chart, as the units `repo`, `oci` and `git`, which Flux is to install.
pub(crate) fn chart_sources(registry: &Registry) -> Option<Sandbox> {
    let sandbox =
        charts::workspace().with_tool("helm")?.env("UNITSMITH_PLAIN_HTTP", &registry.host);
    let host = &registry.host;
    sandbox.write("units/shop/chart/templates/hook.yaml", HOOK);
    let random =
        "{apiVersion: v1, kind: Secret, metadata: {name: r}, stringData: {a: {{ randAlpha 9 }} }}";
    sandbox.write("units/shop/chart/templates/random.yaml", random);
    sandbox.shell(&format!(
        "r=../upstream/example.com/charts; for v in 1.0.0 1.1.0+b; do helm package units/shop/chart -d $r --version $v; \
         helm push --plain-http $r/shop-$v.tgz oci://{host}/charts; done; helm repo index $r"
    )).ok();
    sandbox.copy(&sandbox.path("units/shop/chart"), "../upstream/example.com/team/shop/deploy");
    let repository = sandbox.path("../upstream/example.com/team/shop");
    commit(&repository);
    git(&repository, "tag 1.0.0");
    for (unit, source) in [
        ("repo", "repo: 'https://example.com/charts', name: shop, version: 1.0.x"),
        ("oci", &format!("repo: 'oci://{host}/charts', name: shop")),
        ("git", "git: 'https://example.com/team/shop', path: deploy"),
    ] {
        let chart = format!(
            "{{{source}, releaseName: shop, namespace: web, values: {{word: mine}}, delivery: helmRelease}}"
        );
        sandbox
            .write(&format!("units/{unit}/unit.yaml"), format!("version: 1.0.0\nchart: {chart}\n"));
        sandbox.write(&format!("overlays/{unit}/overlay.yaml"), format!("units: {{{unit}: {{}}}}"));
    }
    std::fs::remove_dir_all(sandbox.path("overlays/edge")).unwrap();
    sandbox.run("lock").ok();
    Some(sandbox)
}

#[test]
fn bootstrap_prints_the_source_and_a_root_that_does_not_wait() {
    let sandbox = Sandbox::starter();
    assert_snapshot!(sandbox.run("bootstrap starter oci://example.com/a:1.0.0 --secret pull"), @r"
    exit 0
    --- stdout
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: OCIRepository
    metadata:
      name: platform
      namespace: flux-system
    spec:
      interval: 1m
      ref:
        tag: 1.0.0
      secretRef:
        name: pull
      url: oci://example.com/a
    ---
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: platform
      namespace: flux-system
    spec:
      interval: 10m
      path: ./flux
      prune: true
      retryInterval: 1m
      sourceRef:
        kind: OCIRepository
        name: platform
      timeout: 5m
      wait: false
    ");
    sandbox.run("bootstrap starter git@example.com:a/b.git#live").exits(1).says("does not fit");
    sandbox.write("k", "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----");
    sandbox
        .run("bootstrap starter oci://example.com/a:1 --verify-key k")
        .exits(2)
        .says("no private key");
    sandbox.replace("overlays/starter/overlay.yaml", "root: platform", "");
    sandbox.run("bootstrap starter oci://example.com/a:1").exits(1).says("has no `flux.root`");
}

#[test]
fn flux_is_told_to_keep_namespaces_unless_they_or_the_overlay_say_otherwise() {
    let Some(sandbox) = Sandbox::starter().with_tool("flux") else { return };
    let own = "{apiVersion: v1, kind: Namespace, metadata: {name: b, annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}}}";
    sandbox.write("units/namespace/own.yaml", own);
    let pruning = || {
        let flux = "unitsmith build; cd dist/starter; flux build kustomization namespace --dry-run \
                    --path units/namespace --kustomization-file flux/namespace.yaml";
        let setting = |node: &Node| {
            Object::new(node)
                .unwrap()
                .annotation("kustomize.toolkit.fluxcd.io/prune")
                .unwrap_or("-")
                .to_string()
        };
        documents(&sandbox.shell(flux).ok().stdout).iter().map(setting).collect::<Vec<_>>()
    };
    assert_eq!(pruning(), ["disabled", "enabled"]);
    sandbox.replace("overlays/starter/overlay.yaml", "flux:\n", "flux:\n  protect: false\n");
    assert_eq!(pruning(), ["-", "enabled"]);
}

#[test]
fn a_sops_secret_passes_through_and_only_its_unit_decrypts() {
    let sandbox = with_secret();
    sandbox.run("build --strict").ok();
    assert_eq!(
        documents(&sandbox.read("dist/starter/units/secrets/resources.yaml")),
        documents(SOPS)
    );
    assert_snapshot!(sandbox.read("dist/starter/flux/secrets.yaml"), @r"
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: secrets
      namespace: flux-system
    spec:
      decryption:
        provider: sops
        secretRef:
          name: sops-age
      dependsOn:
      - name: platform
      - name: namespace
      healthChecks:
      - kind: Secret
        name: db
        namespace: demo
      interval: 10m
      path: ./units/secrets
      prune: true
      retryInterval: 1m
      sourceRef:
        kind: OCIRepository
        name: platform
      timeout: 20m
      wait: false
    ");
    assert!(!sandbox.read("dist/starter/flux/app.yaml").contains("decryption"));

    sandbox.write(
        "units/secrets/unit.yaml",
        "kustomize: {namespace: demo, secretGenerator: [{name: a, files: [db.yaml]}]}",
    );
    sandbox.run("build").ok();
    assert!(sandbox.read("dist/starter/flux/secrets.yaml").contains("provider: sops"));
    sandbox.write(
        "units/secrets/db.yaml",
        "A=ENC[AES256_GCM,data:a]\nsops_mac=ENC[AES256_GCM,data:b]\n",
    );
    sandbox.replace("units/secrets/unit.yaml", "files", "envs");
    sandbox.run("build").exits(1).says("Flux could not decrypt it");
}

#[test]
fn a_helm_release_is_pinned_to_the_locked_chart_and_reviews_see_its_objects() {
    let Some(registry) = Registry::open() else { return };
    let Some(sandbox) = chart_sources(&registry).and_then(|sandbox| sandbox.with_tool("crane"))
    else {
        return;
    };
    sandbox.run("build --all --strict").ok();
    let read =
        |unit: &str, file: &str| sandbox.read(&format!("dist/{unit}/units/{unit}/{file}.yaml"));
    assert_snapshot!(read("repo", "resources"), @r"
    apiVersion: source.toolkit.fluxcd.io/v1
    kind: HelmRepository
    metadata:
      name: repo-chart
      namespace: flux-system
    spec:
      interval: 1h
      url: https://example.com/charts
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: repo
      namespace: flux-system
    spec:
      chart:
        spec:
          chart: shop
          sourceRef:
            kind: HelmRepository
            name: repo-chart
          version: 1.0.0
      install:
        crds: CreateReplace
        strategy:
          name: RetryOnFailure
      interval: 10m
      postRenderers:
      - kustomize:
          patches:
          - patch: |
              apiVersion: v1
              kind: CustomResourceDefinition
              metadata:
                annotations:
                  helm.sh/resource-policy: keep
                name: any
            target:
              kind: CustomResourceDefinition
      releaseName: shop
      storageNamespace: web
      targetNamespace: web
      upgrade:
        crds: CreateReplace
        strategy:
          name: RetryOnFailure
      values:
        word: mine
    ");
    let digest =
        sandbox.shell(&format!("crane digest {}/charts/shop:1.0.0", registry.host)).ok().stdout;
    assert_eq!(
        documents(&read("oci", "resources"))[0].str_at(&["spec", "ref", "digest"]),
        Some(digest.trim())
    );
    assert_eq!(
        documents(&read("git", "resources"))[0].str_at(&["spec", "ref", "tag"]),
        Some("1.0.0")
    );
    assert!(
        read("oci", "rendered") == read("repo", "rendered")
            && read("git", "rendered") == read("repo", "rendered")
    );
    assert_eq!(sandbox.read("dist/oci/images.txt"), "example.com/seed:1\n");

    let before = sandbox.files("dist");
    std::fs::remove_dir_all(sandbox.path("../cache")).unwrap();
    sandbox.run("build --all").ok();
    assert!(sandbox.files("dist") == before);
    sandbox.replace("units/oci/unit.yaml", "mine", "other");
    sandbox.run("diff dist/oci oci").ok().says("ConfigMap/web/shop");
    sandbox.replace(
        "units/oci/unit.yaml",
        "\nchart",
        &format!("\ntrack: {{oci: 'oci://{}/charts/shop'}}\nchart", registry.host),
    );
    sandbox.run("outdated oci").says("1.1.0+b");
    sandbox.run("bump oci").ok();
    sandbox.run("build oci").ok();
    assert!(read("oci", "resources").contains("tag: 1.1.0_b"));
}

#[test]
fn the_post_render_patches_give_the_objects_that_were_reviewed() {
    let Some(registry) = Registry::open() else { return };
    let Some(sandbox) = chart_sources(&registry).and_then(|sandbox| sandbox.with_tool("kustomize"))
    else {
        return;
    };
    let overlay = r#"
registries: {example.com: mirror.example.com}
units:
  repo:
    patches:
      - patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: web, labels: {a/b: c}}, data: {word: null}}'
      - patch: '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, $patch: delete}'
"#;
    sandbox.write("overlays/repo/overlay.yaml", overlay);
    sandbox.run("build repo").ok().says("Job/web/seed is changed after rendering");
    let release = documents(&sandbox.read("dist/repo/units/repo/resources.yaml")).remove(1);
    let mut kustomization =
        release.items_at(&["spec", "postRenderers"])[0].get("kustomize").unwrap().clone();
    kustomization.set("resources", Node::seq(["chart.yaml".into()]));
    sandbox.write("post/kustomization.yaml", emit(&kustomization).unwrap());
    sandbox.write("values.yaml", emit(release.at(&["spec", "values"]).unwrap()).unwrap());
    let helm = "helm template shop units/shop/chart -n web -f values.yaml --skip-tests --kube-version 1.31.0";
    let theirs = documents(
        &sandbox.shell(&format!("{helm} > post/chart.yaml; kustomize build post")).ok().stdout,
    );
    let ours = documents(&sandbox.read("dist/repo/units/repo/rendered.yaml"));
    let view = |nodes: &[Node]| {
        let nodes =
            nodes.iter().filter(|node| node.str_at(&["kind"]) != Some("CustomResourceDefinition"));
        let paths: [&[&str]; 4] = [&["kind"], &["metadata", "labels"], &["data"], &["spec"]];
        nodes.map(|node| paths.map(|path| node.at(path).cloned())).collect::<Vec<_>>()
    };
    assert_eq!(view(&ours), view(&theirs));
    assert_eq!(theirs.len(), 3);

    sandbox.write(
        "units/repo/unit.yaml",
        sandbox.read("units/repo/unit.yaml") + "kustomize: {namePrefix: my-}",
    );
    sandbox.run("build repo").exits(1).says("which Helm would not follow");
}

#[test]
fn a_chart_in_a_folder_gets_its_dependencies_under_the_lock() {
    let Some(registry) = Registry::open() else { return };
    let Some(sandbox) = chart_sources(&registry) else { return };
    let chart = "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [\
        {name: shop, version: 1.0.x, repository: 'https://example.com/charts'}, \
        {name: near, version: 1.0.0, repository: 'file://../near'}]}";
    sandbox.write("units/top/top/Chart.yaml", chart);
    sandbox.write("units/top/near/Chart.yaml", "{apiVersion: v2, name: near, version: 1.0.0}");
    sandbox.write("units/top/near/templates/a.yaml", crate::sources::config_map("near"));
    sandbox.write("units/top/unit.yaml", "chart: {path: top}");
    sandbox.write("overlays/top/overlay.yaml", "units: {top: {}}");
    sandbox.run("render top").ok().says("name: near").says("word: theirs");
}

#[test]
fn an_api_server_accepts_every_flux_object() {
    let (Some(registry), Some(catalog)) = (Registry::open(), Sandbox::catalog()) else { return };
    let (Some(charts), Some(secret)) = (chart_sources(&registry), with_secret().with_tool("flux"))
    else {
        return;
    };
    let Some(server) = ApiServer::start() else { return };
    server.apply(&secret.shell("flux install --export").ok().stdout).unwrap();
    server.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").unwrap();

    catalog.run("build management --from management-legacy").ok();
    charts.write("units/branch/unit.yaml", "chart: {git: 'https://example.com/team/shop', ref: main, path: deploy, delivery: helmRelease}");
    charts.write("overlays/branch/overlay.yaml", "units: {branch: {}}");
    charts.shell("unitsmith lock; unitsmith build --all").ok();
    secret.write("pem", "-----BEGIN PUBLIC KEY-----\n");
    secret.write(
        "overlays/git/overlay.yaml",
        "extends: starter\nflux: {source: {kind: GitRepository}}",
    );
    secret.run("build --all").ok();
    let is_for_flux = |text: &String| {
        text.starts_with("apiVersion: kustomize.toolkit")
            || text.starts_with("apiVersion: source.toolkit")
    };
    let files = [&catalog, &charts, &secret]
        .into_iter()
        .flat_map(|sandbox| sandbox.files("dist").into_values());
    let mut streams: Vec<_> =
        files.map(|bytes| String::from_utf8(bytes).unwrap()).filter(is_for_flux).collect();
    assert_eq!(streams.len(), 13 + 2 * 4 + 2 * 3);
    for arguments in [
        "starter oci://example.com/a:1 --plain-http --secret pull",
        "starter oci://example.com/a --semver 1.x --verify-key pem --ca-file pem",
        &format!("starter oci://example.com/a@{}", unitsmith_model::Digest::of("")),
        "git git@example.com:a/b.git#live --secret key",
        "git https://example.com/a/b#live",
    ] {
        streams.push(secret.run(&format!("bootstrap {arguments}")).ok().stdout);
    }
    // kubectl refuses a field that the schema lacks.
    server.apply(&streams.join("---\n")).unwrap();
    assert!(server.apply(&streams[0].replace("retryInterval", "retry")).is_err());
}

#[test]
fn a_review_shows_a_helm_releases_own_settings_and_refuses_a_change_of_delivery() {
    let Some(registry) = Registry::open() else { return };
    let Some(sandbox) = chart_sources(&registry) else { return };
    sandbox.run("build repo").ok();
    let edit = |old, new| sandbox.replace("units/repo/unit.yaml", old, new);
    edit(
        "delivery:",
        "helmSource: {url: 'https://example.org'}, helmRelease: {timout: 9m}, delivery:",
    );
    sandbox.run("build repo").exits(1).says("did you mean `timeout`?");
    edit("timout", "timeout");
    sandbox.run("diff dist/repo repo").ok().says("helmSource.url").says("flux.timeout");
    edit(
        "helmSource: {url: 'https://example.org'}, helmRelease: {timeout: 9m}, delivery: helmRelease",
        "",
    );
    sandbox.run("diff dist/repo repo").exits(1).says("Helm will uninstall");
    sandbox.run("diff repo dist/repo").exits(1).says("while Helm installs them");

    let hook = HOOK.replace("pre-install,pre-upgrade", "pre-delete").replace("seed", "sweep");
    sandbox.write("../upstream/example.com/team/shop/deploy/templates/sweep.yaml", hook);
    commit(&sandbox.path("../upstream/example.com/team/shop"));
    sandbox.replace("units/git/unit.yaml", "path:", "ref: main, path:");
    sandbox.shell("unitsmith lock; unitsmith build git").ok();
    assert!(sandbox.read("dist/git/images.txt").contains("example.com/sweep:1"));
}
