//! `vendor`, rewritten registries, and `export`.

use insta::assert_snapshot;
use unitsmith_testkit::{Registry, Server, git, reply};

use crate::sandbox::Sandbox;
use crate::{flux_objects, sources};

/// Builds, then builds again from a vendored mirror that has been moved, with nothing else.
fn builds_alike_from_a_mirror(sandbox: Sandbox) {
    sandbox.run("build --all").ok();
    let setting = sandbox.run("vendor ../vendor").ok().stdout;
    sandbox.run("vendor ../vendor").ok();
    std::fs::rename(sandbox.path("../vendor"), sandbox.path("../moved")).unwrap();
    let rules = setting.trim().strip_prefix("UNITSMITH_MIRROR=").unwrap();
    let rules = rules.replace("[ROOT]/vendor", sandbox.path("../moved").to_str().unwrap());
    let empty = sandbox.path("../empty");
    let sandbox = sandbox.env("UNITSMITH_MIRROR", rules).env("UNITSMITH_CACHE", empty);
    sandbox.run("build --all --offline --out again").ok();
    assert!(sandbox.files("again") == sandbox.files("dist"));
    sandbox.run("lock --check --offline").ok();
}

#[test]
fn the_catalog_builds_from_its_vendored_mirror() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    builds_alike_from_a_mirror(sandbox);
}

#[test]
fn charts_from_a_registry_and_from_git_are_vendored() {
    let Some(sandbox) =
        Registry::open().and_then(|registry| flux_objects::chart_sources(&registry))
    else {
        return;
    };
    builds_alike_from_a_mirror(sandbox);
}

#[test]
fn what_flux_is_told_to_pull_is_in_the_vendored_mirror() {
    let Some(registry) = Registry::open() else { return };
    let Some(sandbox) = flux_objects::chart_sources(&registry) else { return };
    let folder = sandbox.path("../vendor");
    let server = Server::start(move |request| {
        match std::fs::read(folder.join(request.target().trim_start_matches("GET /"))) {
            Ok(bytes) => reply("200 OK", bytes),
            Err(_) => reply("404 Not Found", ""),
        }
    });
    let mirror = format!("http://{}", server.host);
    sandbox.run("vendor ../vendor").ok();
    // The source and the HelmRelease that the unit of that overlay ships.
    let shipped = |name: &str| {
        let overlay =
            format!("chartMirror: {{url: '{mirror}/', secret: login}}\nunits: {{{name}: {{}}}}");
        sandbox.write(&format!("overlays/{name}/overlay.yaml"), overlay);
        sandbox.run(&format!("build {name}")).ok();
        let yaml = sandbox.read(&format!("dist/{name}/units/{name}/resources.yaml"));
        let objects =
            unitsmith_yaml::parse(yaml.as_bytes(), &unitsmith_yaml::Origin::local("")).unwrap();
        let text = |at: usize, path| unitsmith_model::kube::text(&objects[at], path).to_string();
        assert_eq!(text(0, "spec.secretRef.name"), "login");
        assert_eq!(text(0, "metadata.name"), text(1, "spec.chart.spec.sourceRef.name"));
        [text(0, "spec.url"), text(0, "spec.ref.tag"), text(1, "spec.chart.spec.version")]
    };
    for name in ["repo", "oci"] {
        let [url, _, version] = shipped(name);
        sandbox
            .shell(&format!("helm show chart shop --repo {url} --version {version}"))
            .ok()
            .says("name: shop");
    }
    let [url, tag, _] = shipped("git");
    let repository = sandbox.path(&url.replace(&mirror, "../vendor"));
    assert!(git(&repository, &format!("show refs/tags/{tag}:deploy/Chart.yaml")).contains("shop"));

    // A cluster that runs the old release still finds its chart.
    let [url, ..] = shipped("repo");
    std::fs::rename(sandbox.path("dist/repo"), sandbox.path("old")).unwrap();
    sandbox.replace("units/repo/unit.yaml", "1.0.x", "1.1.0+b");
    sandbox.shell("unitsmith lock; unitsmith vendor ../vendor").ok();
    sandbox.shell(&format!("helm show chart shop --repo {url} --version 1.0.0")).ok();
    let new = sandbox.run("export repo --from old --carry -").ok().json();
    assert_eq!(
        (new["charts"].as_array().unwrap().len(), &new["charts"][0]["ref"]),
        (1, &"1.1.0+b".into())
    );
    assert!(
        sandbox.path("../vendor").join(new["charts"][0]["files"][1].as_str().unwrap()).is_file()
    );
}

#[test]
fn only_the_images_that_an_upgrade_brings_are_to_be_carried() {
    let sandbox = Sandbox::starter();
    sandbox.write(
        "overlays/starter/overlay.yaml",
        sandbox.read("overlays/starter/overlay.yaml") + "registries: {'*': m.example.com}\n",
    );
    sandbox.shell("unitsmith export starter --tarball old.tgz").ok();
    let carried =
        || sandbox.run("export starter --from old.tgz --carry -").ok().json()["images"].clone();
    assert_eq!(carried(), serde_json::json!([]));
    sandbox.run("bump app@6.8.0").ok();
    let origin = "ghcr.io/stefanprodan/podinfo:6.8.0";
    assert_eq!(
        carried(),
        serde_json::json!([{"image": format!("m.example.com/{origin}"), "origin": origin}])
    );
}

#[test]
fn branches_commits_and_ssh_addresses_are_vendored() {
    let sandbox = sources::workspace();
    let upstream = sandbox.path("../upstream/example.com");
    let commit = git(&upstream.join("team/repo"), "rev-parse HEAD");
    for (name, url) in [
        ("branch", "https://example.com/team/repo.git//base?ref=main"),
        ("commit", &format!("ssh://git@example.com/team/repo//base?ref={commit}")),
        ("head", "git@example.com:team/repo//base"),
    ] {
        sandbox.write(
            &format!("units/{name}/unit.yaml"),
            format!("kustomize: {{resources: ['{url}']}}"),
        );
        sandbox.write(&format!("overlays/{name}/overlay.yaml"), format!("units: {{{name}: {{}}}}"));
    }
    let prefixes = ["https://example.com/", "ssh://git@example.com/", "git@example.com:"];
    let sandbox = sandbox.env(
        "UNITSMITH_MIRROR",
        prefixes.map(|prefix| format!("{prefix}={}/", upstream.display())).join(","),
    );
    sandbox.run("vendor ../vendor").exits(1).says("is not in unitsmith.lock");
    sandbox.run("lock").ok();
    builds_alike_from_a_mirror(sandbox);
}

#[test]
fn an_overlay_moves_every_image_of_the_catalog() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    sandbox.write(
        "overlays/gapped/overlay.yaml",
        "extends: management\nregistries: {'*': mirror.example.com}",
    );
    sandbox.run("build management gapped").ok();
    assert_snapshot!(sandbox.read("dist/gapped/images.txt"), @r"
    mirror.example.com/docker.io/rancher/hardened-cluster-autoscaler:v1.8.11-build20241014
    mirror.example.com/docker.io/rancher/hardened-coredns:v1.11.3-build20241018
    mirror.example.com/docker.io/rancher/hardened-k8s-metrics-server:v0.7.1-build20240910
    mirror.example.com/docker.io/rancher/mirrored-ingress-nginx-kube-webhook-certgen:v1.4.1
    mirror.example.com/docker.io/rancher/nginx-ingress-controller:v1.10.4-hardened3
    mirror.example.com/ghcr.io/rancher/cluster-api-provider-rke2-bootstrap:v0.7.1
    mirror.example.com/ghcr.io/rancher/cluster-api-provider-rke2-controlplane:v0.7.1
    mirror.example.com/quay.io/jetstack/cert-manager-acmesolver:v1.16.1
    mirror.example.com/quay.io/jetstack/cert-manager-cainjector:v1.16.1
    mirror.example.com/quay.io/jetstack/cert-manager-controller:v1.16.1
    mirror.example.com/quay.io/jetstack/cert-manager-webhook:v1.16.1
    mirror.example.com/quay.io/metallb/controller:v0.14.8
    mirror.example.com/quay.io/metallb/speaker:v0.14.8
    mirror.example.com/registry.k8s.io/cluster-api/cluster-api-controller:v1.8.3
    mirror.example.com/registry.k8s.io/cluster-api/clusterctl:v1.8.3
    mirror.example.com/registry.k8s.io/cluster-api/kubeadm-bootstrap-controller:v1.8.3
    mirror.example.com/registry.k8s.io/cluster-api/kubeadm-control-plane-controller:v1.8.3
    ");
    let units = sandbox
        .files("dist/gapped/units")
        .into_values()
        .map(|bytes| String::from_utf8(bytes).unwrap());
    let text: String = units.collect();
    for image in sandbox.read("dist/management/images.txt").lines() {
        assert_eq!(
            text.matches(image).count(),
            text.matches(&format!("/{image}")).count(),
            "{image}"
        );
    }
}

#[test]
fn a_declared_image_is_listed_moved_and_in_the_bill_of_materials() {
    let sandbox = sources::workspace();
    let unit = sandbox.read("units/app/unit.yaml")
        + "  configMapGenerator: [{name: c, namespace: default, literals: ['c={\"helper\": \"busybox:1.36\"}']}]\n\
           extraImages: ['busybox:1.36']";
    sandbox.write("units/app/unit.yaml", unit);
    sandbox.write(
        "overlays/edge/overlay.yaml",
        "registries: {docker.io: m.example.com}\nunits: {app: {}}",
    );
    sandbox
        .shell(
            "unitsmith lock; unitsmith build; unitsmith export edge --tarball a.tgz --sbom a.json",
        )
        .ok();
    assert_eq!(sandbox.read("dist/edge/images.txt"), "m.example.com/library/busybox:1.36\n");
    sandbox.run("render a.tgz").ok().says(r#"{"helper": "m.example.com/library/busybox:1.36"}"#);
    sandbox.run("export a.tgz --tarball b.tgz --sbom b.json").ok();
    let files = sandbox.files(".");
    assert!(files["a.tgz"] == files["b.tgz"] && files["a.json"] == files["b.json"]);
    let bill: serde_json::Value = serde_json::from_slice(&files["a.json"]).unwrap();
    let lines =
        bill["components"].as_array().unwrap().iter().map(|component| format!("{component}\n"));
    assert_snapshot!(lines.collect::<String>(), @r#"
    {"bom-ref":"image:m.example.com/library/busybox:1.36","name":"m.example.com/library/busybox","properties":[{"name":"unitsmith:origin","value":"busybox:1.36"}],"purl":"pkg:oci/busybox?repository_url=m.example.com/library/busybox&tag=1.36","type":"container","version":"1.36"}
    {"bom-ref":"source:https://example.com/b.yaml@sha256:5701187751d4fd09ce60d43845b5dd551019aa6881d9b2e6e47414d70d515fbb","externalReferences":[{"type":"distribution","url":"https://example.com/b.yaml"}],"hashes":[{"alg":"SHA-256","content":"5701187751d4fd09ce60d43845b5dd551019aa6881d9b2e6e47414d70d515fbb"}],"name":"https://example.com/b.yaml","type":"file"}
    {"bom-ref":"source:https://example.com/team/repo//base@sha256:e5f47766fdcc94d7936b76c3f5fde55879126f57520627ecb506f9be12862be4","externalReferences":[{"type":"vcs","url":"https://example.com/team/repo"}],"hashes":[{"alg":"SHA-256","content":"e5f47766fdcc94d7936b76c3f5fde55879126f57520627ecb506f9be12862be4"}],"name":"https://example.com/team/repo//base","type":"library","version":"v1"}
    {"bom-ref":"unit:app","name":"app","type":"application","version":"v1"}
    "#);
    assert_eq!(bill["dependencies"][1]["dependsOn"].as_array().unwrap().len(), 3);
}
