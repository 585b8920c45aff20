//! The repository's own units and overlays, built from a mirror of their upstreams.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use unitsmith_model::{Object, Release};
use unitsmith_ops::{Context, Loader, Project};
use unitsmith_review::Review;
use unitsmith_source::Settings;
use unitsmith_testkit::{ApiServer, shared, tool};
use unitsmith_workspace::ChartLocation;
use unitsmith_yaml::{Node, Origin, emit_in_order, parse};

use crate::sandbox::{Sandbox, mirror};

fn loader(sandbox: &Sandbox) -> Loader {
    let mut settings = Settings::new(sandbox.path("../cache"));
    settings.mirrors = mirror(false).unwrap().parse().unwrap();
    let context = Context::new(settings, None);
    Loader::new(&context, Project::open(&context, &sandbox.path(".")))
}

/// The two releases of an upgrade.
fn upgrade(loader: &Loader, from: &str, to: &str) -> [Release; 2] {
    let [from, to] = [from, to].map(|side| loader.side(side).unwrap());
    let previous = loader.previous(&from).unwrap();
    [loader.load(&from, None).unwrap(), loader.load(&to, Some(&previous)).unwrap()]
}

#[test]
fn the_lock_and_the_snapshots_are_up_to_date() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    sandbox.run("lock --check").ok();
    sandbox.run("snapshot --check").ok();
}

#[test]
fn starter_needs_neither_helm_nor_a_network() {
    let sandbox = Sandbox::new([]);
    for part in ["unitsmith.yaml", "unitsmith.lock", "units", "overlays"] {
        sandbox.copy(&unitsmith_testkit::repository().join(part), part);
    }
    assert_snapshot!(sandbox.run("build --offline --strict"), @r"
    exit 0
    --- stderr
    built dist/starter (2 units, 4 objects; no findings)
    ");
}

#[test]
fn kustomize_and_flux_accept_every_unit_of_every_artifact() {
    let Some(sandbox) =
        Sandbox::catalog().and_then(|sandbox| sandbox.with_tool("kustomize")?.with_tool("flux"))
    else {
        return;
    };
    assert_snapshot!(sandbox.run("build --all"), @r"
    exit 0
    --- stderr
    built dist/development (7 units, 139 objects; no findings)
    built dist/management (12 units, 200 objects; 1 waived)
    built dist/management-legacy (12 units, 200 objects; 1 waived)
    built dist/management-previous (12 units, 200 objects; 1 waived)
    built dist/starter (2 units, 4 objects; no findings)
    ");
    sandbox.run("build management --from management-legacy").ok();
    let (files, mut seen) = (sandbox.files("dist"), BTreeSet::new());
    for (path, resources) in &files {
        let Some(folder) = path.strip_suffix("/resources.yaml") else { continue };
        let (overlay, unit) = folder.split_once("/units/").unwrap();
        let resources = str::from_utf8(resources).unwrap();
        assert!(!resources.contains("caBundle: Cg==") && !resources.contains(":main\n"), "{path}");
        if !seen.insert(resources) {
            continue;
        }
        let folder = format!("dist/{folder}");
        let built = sandbox.finish(sandbox.program("kustomize").args(["build", &folder])).ok();
        assert!(built.stdout == resources, "kustomize changes {path}");
        let mut flux = sandbox.program("flux");
        flux.args(["build", "kustomization", unit, "--dry-run", "--path", &folder]);
        flux.args(["--kustomization-file", &format!("dist/{overlay}/flux/{unit}.yaml")]);
        let kinds = |yaml: &str| yaml.lines().filter(|line| line.starts_with("kind: ")).count();
        assert_eq!(kinds(&sandbox.finish(&mut flux).ok().stdout), kinds(resources), "{path}");
    }
    assert!(seen.len() > 20);
}

/// Where the outside data keeps what a unit names by URL.
fn local_copy(url: &str) -> Option<String> {
    let address = url.strip_prefix("https://")?;
    let path = match address.split_once("?ref=") {
        Some((path, tag)) => format!("git/{}", path.replacen("//", &format!("/{tag}/"), 1)),
        None => format!("http/{address}"),
    };
    Some(shared(&format!("data/upstream/{path}"))?.to_str()?.into())
}

#[test]
fn the_kustomize_stage_of_every_unit_is_what_kustomize_prints() {
    let Some(sandbox) = Sandbox::catalog().and_then(|sandbox| sandbox.with_tool("kustomize"))
    else {
        return;
    };
    let project = loader(&sandbox).project(None).unwrap();
    let (mut plans, mut seen) = (project.plans().0, BTreeSet::new());
    let recipes =
        plans.iter_mut().flat_map(|plan| &mut plan.units).flat_map(|unit| &mut unit.recipe);
    recipes.for_each(|recipe| (recipe.substitute, recipe.hashes_templates) = (None, false));
    let releases = project.renderer().unwrap().releases(&plans);
    for (planned, unit) in
        plans.iter().zip(&releases).flat_map(|(p, r)| p.units.iter().zip(&r.units))
    {
        let recipe = planned.recipe.as_ref().unwrap();
        if !seen.insert(recipe.digest("/".as_ref(), &Node::null())) {
            continue;
        }
        let folder = format!("../oracle/{}", seen.len());
        sandbox.copy(&recipe.folder, &folder);
        let mut kustomization = recipe.kustomize.clone().unwrap_or_else(|| {
            let names = sandbox.files(&folder).into_keys().filter(|name| name != "unit.yaml");
            Node::map([("resources", Node::seq(names.map(Node::from)))])
        });
        for (index, entry) in kustomization.entry("resources").items_mut().iter_mut().enumerate() {
            let Some(path) = local_copy(entry.as_str().unwrap()) else { continue };
            // kustomize takes no folder by an absolute path.
            std::os::unix::fs::symlink(path, sandbox.path(&format!("{folder}/{index}"))).unwrap();
            *entry = index.to_string().into();
        }
        let mut ours = Object::stream(&unit.objects);
        if let Some(chart) = &recipe.chart {
            let ChartLocation::Repository { name, version, .. } = &chart.location else { panic!() };
            let archives = local_copy("https://rke2-charts.rancher.io/assets").unwrap();
            sandbox.write("values.yaml", emit_in_order(&chart.values).unwrap());
            let Some(helm) = tool("helm") else { return };
            let mut helm = sandbox.program(helm);
            helm.args(["template", name, &format!("{archives}/{name}/{name}-{version}.tgz")]);
            helm.args(["-nkube-system", "-fvalues.yaml", "--include-crds", "--skip-tests"]);
            helm.args(["--kube-version", chart.kubernetes.as_ref().unwrap().as_str()]);
            sandbox.write(&format!("{folder}/chart.yaml"), sandbox.finish(&mut helm).ok().stdout);
            let resources = Node::seq(["chart.yaml".into()]);
            kustomization =
                Node::map([("resources", resources), ("namespace", "kube-system".into())]);
            ours = ours.replace("    kustomize.toolkit.fluxcd.io/force: enabled\n", "");
        } else if unit.migration {
            ours = ours.replace("    kustomize.toolkit.fluxcd.io/ssa: IfNotPresent\n", "");
        }
        sandbox
            .write(&format!("{folder}/kustomization.yaml"), emit_in_order(&kustomization).unwrap());
        let mut oracle = sandbox.program("kustomize");
        oracle.args(["build", "--load-restrictor=LoadRestrictionsNone", &folder]);
        let theirs = sandbox.finish(&mut oracle).ok().stdout;
        let diff = similar::TextDiff::from_lines(&theirs, &ours);
        assert!(ours == theirs, "{}:\n{}", unit.name, diff.unified_diff());
    }
    assert!(seen.len() > 20);
}

#[test]
fn the_bytes_depend_on_neither_the_path_nor_the_cache() {
    let (Some(one), Some(other)) = (Sandbox::catalog(), Sandbox::catalog()) else { return };
    one.run("build --all").ok();
    let cold = one.files("dist");
    let one = one.env("UNITSMITH_MIRROR", "");
    one.run("build --all --offline --out warm").ok();
    assert!(one.files("warm") == cold);
    other.copy(&other.path("."), "../some/other place");
    other.finish(other.command("build --all --out elsewhere -C").arg("../some/other place")).ok();
    assert!(other.files("elsewhere") == cold);
}

#[test]
fn the_rke2_provider_cannot_run_ahead_of_cluster_api() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    sandbox.replace("overlays/management-previous/overlay.yaml", "v0.6.0", "v0.7.1");
    assert_snapshot!(sandbox.run("build management-previous"), @r#"
    exit 1
    --- stderr
    error[version-requirement]: `rke2-provider` v0.7.1 requires `cluster-api` >=1.8, <1.9, but it is at v1.7.4: uses the pre-terminate hook
      --> units/rke2-provider/unit.yaml:10:5
       |
    10 |   - {unit: cluster-api, version: ">=1.8, <1.9", since: v0.7.1, until: v0.9.0, because: uses the pre-terminate hook}
       |     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
       |
       = help: move `cluster-api` (set in overlays/management-previous/overlay.yaml:7) into that range, or change `rke2-provider`
    management-previous was not built: 1 error, 1 waived
    "#);
    assert!(!sandbox.path("dist").exists());
}

#[test]
fn the_migration_runs_first_and_only_when_its_version_is_crossed() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let units = |from: &str| {
        sandbox.run(&format!("build management --from {from}")).ok();
        let manifest = sandbox.read(&format!("dist/management.from-{from}/release.json"));
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
        let units = manifest["units"].as_array().unwrap().iter();
        units.map(|unit| unit["name"].as_str().unwrap().to_string()).collect::<Vec<_>>()
    };
    let crossing = units("management-legacy");
    let place = |name| crossing.iter().position(|unit| unit == name).unwrap();
    assert!(place("rke2-etcd-migration") < place("rke2-provider"));
    assert_snapshot!(sandbox.read("dist/management.from-management-legacy/flux/rke2-provider.yaml"), @r"
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: rke2-provider
      namespace: flux-system
    spec:
      dependsOn:
      - name: platform
      - name: cert-manager
      - name: cluster-api
      - name: metallb
      - name: rke2-etcd-migration
      interval: 10m
      patches:
      - patch: |
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata:
            annotations:
              kustomize.toolkit.fluxcd.io/prune: disabled
            name: any
        target:
          annotationSelector: '!kustomize.toolkit.fluxcd.io/prune'
          kind: CustomResourceDefinition
      - patch: |
          apiVersion: v1
          kind: Namespace
          metadata:
            annotations:
              kustomize.toolkit.fluxcd.io/prune: disabled
            name: any
        target:
          annotationSelector: '!kustomize.toolkit.fluxcd.io/prune'
          kind: Namespace
      path: ./units/rke2-provider
      prune: true
      retryInterval: 1m
      sourceRef:
        kind: OCIRepository
        name: platform
      timeout: 5m
      wait: true
    ");
    assert!(!units("management-previous").contains(&"rke2-etcd-migration".into()));
}

#[test]
fn each_bump_between_the_overlays_changes_what_is_pinned_here() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let loader = loader(&sandbox);
    for (from, to) in [
        ("management-previous", "management"),
        ("management-legacy", "management"),
        ("management-legacy", "management-previous"),
    ] {
        let [before, after] = upgrade(&loader, from, to);
        let review = Review::between(&before, &after);
        let (changes, mut lines) = (review.changes.unwrap(), Vec::new());
        for unit in
            changes.units.iter().filter(|unit| unit.action != unitsmith_review::Action::Unchanged)
        {
            let [old, new] =
                [&unit.before, &unit.after].map(|version| version.as_deref().unwrap_or("-"));
            lines.push(format!("{} {old} -> {new}", unit.name));
            let images = changes.images.iter().filter(|image| image.unit == unit.name);
            lines.extend(images.map(|image| format!("  {:?} -> {:?}", image.before, image.after)));
            let objects = changes.objects.iter().filter(|object| object.unit == unit.name);
            lines.extend(objects.map(|object| format!("  {:?} {}", object.action, object.object)));
        }
        assert_snapshot!(format!("{from}-to-{to}"), lines.join("\n"));
    }
}

#[test]
fn an_api_server_takes_each_overlay_and_rejects_only_the_known_hazard() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let loader = loader(&sandbox);
    // No pod runs, so no webhook could answer.
    let apply = |server: &ApiServer, release: &Release| {
        let mut rejected = Vec::new();
        for unit in &release.units {
            let objects =
                unit.objects.iter().filter(|object| !object.id().kind.contains("Webhook"));
            let objects = objects.filter(|object| {
                !unitsmith_delivery::Owner::of(unit, object).0.forces(object, object)
                    && object.id().kind != "APIService"
            });
            let mut nodes = parse(Object::stream(objects).as_bytes(), &Origin::local("")).unwrap();
            nodes
                .iter_mut()
                .filter_map(|node| node.get_mut("spec"))
                .for_each(|spec| drop(spec.remove("conversion")));
            let documents: Vec<_> = nodes.iter().map(|node| emit_in_order(node).unwrap()).collect();
            rejected.extend(server.apply(&documents.join("---\n")).err());
        }
        rejected
    };
    for (from, expected) in [("management-legacy", 0), ("management-previous", 1)] {
        let Some(server) = ApiServer::start() else { return };
        let [before, after] = upgrade(&loader, from, "management");
        assert_eq!(apply(&server, &before), [""; 0]);
        let rejected = apply(&server, &after);
        assert_eq!(rejected.len(), expected, "{rejected:?}");
        assert!(rejected.iter().all(
            |message| message.contains("rke2-metrics-server") && message.contains("immutable")
        ));
    }
}

#[test]
fn the_documented_way_past_the_hazard_works() {
    let Some(sandbox) = Sandbox::catalog() else { return };
    let doc =
        include_str!("../../../../docs/catalog.md").split_once("## The metrics-server hazard");
    let example = doc.unwrap().1.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    sandbox.write("overlays/forced/overlay.yaml", format!("extends: management{example}"));
    sandbox.run("diff management-previous management").exits(1);
    sandbox.run("diff management-previous forced").ok();
}

#[test]
fn the_engine_and_a_real_helm_build_the_same_artifacts() {
    let (Some(sandbox), Some(helm)) = (Sandbox::catalog(), tool("helm")) else { return };
    sandbox.run("build --all").ok();
    let ours = sandbox.files("dist");
    std::fs::remove_dir_all(sandbox.path("dist")).unwrap();
    let sandbox = sandbox.env("UNITSMITH_HELM", helm);
    sandbox.run("build --all").ok();
    let theirs = sandbox.files("dist");
    let differing: Vec<_> =
        ours.keys().filter(|path| ours.get(*path) != theirs.get(*path)).collect();
    assert!(differing.is_empty() && ours.len() == theirs.len(), "{differing:?}");
    assert!(ours.values().any(|file| String::from_utf8_lossy(file).contains("helm.sh/chart")));
}
