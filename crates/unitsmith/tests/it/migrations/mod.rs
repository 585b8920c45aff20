//! A migration runs exactly once on each cluster that needs it, through published releases.

pub(crate) mod cluster;

use unitsmith_testkit::{Registry, commit};

use self::cluster::Cluster;
use crate::flux_cluster::FluxCluster;
use crate::sandbox::{Run, Sandbox};

const OVERLAY: &str = "overlays/o/overlay.yaml";

struct Team {
    sandbox: Sandbox,
    registry: Registry,
}

impl Team {
    /// `first` comes at `app` v2.0.0, and `second` at v3.0.0.
    fn new() -> Option<Self> {
        let registry = Registry::open()?;
        let sandbox = Sandbox::new([
            ("unitsmith.yaml", "format: 1"),
            (
                OVERLAY,
                "flux: {root: root, prefix: o-}\nunits:\n  app: {}\n  first: {}\n  second: {}\n",
            ),
        ]);
        let sandbox = sandbox.with_tool("flux")?.env("UNITSMITH_PLAIN_HTTP", &registry.host);
        let team = Self { sandbox, registry };
        team.migration("first", "app", "v2.0.0");
        team.migration("second", "app", "v3.0.0");
        Some(team)
    }

    /// Its Job has all that would make Flux run it again.
    fn migration(&self, name: &str, unit: &str, crossing: &str) {
        let rule = format!("migration: {{unit: {unit}, crossing: {crossing}}}\n");
        self.sandbox.write(&format!("units/{name}/unit.yaml"), rule);
        let force = "kustomize.toolkit.fluxcd.io/force: enabled";
        let pod =
            "{restartPolicy: Never, containers: [{name: a, image: 'tool:1.0', args: ['${HOME}']}]}";
        let job = format!(
            "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: {name}, namespace: default, annotations: {{{force}}}}}\n\
             spec: {{ttlSecondsAfterFinished: 60, template: {{spec: {pod}}}}}\n"
        );
        self.sandbox.write(&format!("units/{name}/job.yaml"), job);
    }

    fn at(&self, version: &str) -> &Self {
        let generator = "{name: app, literals: ['version={{ version }}'], options: {disableNameSuffixHash: true}}";
        let unit = format!(
            "version: {version}\nkustomize: {{namespace: default, configMapGenerator: [{generator}]}}"
        );
        self.sandbox.write("units/app/unit.yaml", unit);
        self
    }

    fn tag(&self, tag: &str) -> String {
        format!("oci://{}/platform:{tag}", self.registry.host)
    }

    fn publish(&self, side: &str, rest: &str) -> Run {
        self.sandbox.run(&format!("publish {side} {}", self.tag(rest)))
    }

    #[track_caller]
    fn release(&self, version: &str) {
        self.at(version).publish("o", version).ok();
    }

    fn bootstrap(&self, rest: &str) -> String {
        self.sandbox.run(&format!("bootstrap o {}", self.tag(rest))).ok().stdout
    }

    /// A cluster that starts at the first of `tags`, and takes the others.
    fn cluster(&self, tags: &[&str]) -> Cluster {
        let mut cluster = Cluster::new(&self.bootstrap(tags[0]));
        tags.iter().for_each(|tag| cluster.take(&self.sandbox, &self.tag(tag)));
        cluster
    }
}

#[test]
fn three_clusters_through_three_releases() {
    let Some(team) = Team::new() else { return };
    team.release("v1.0.0");
    team.release("v2.0.0");
    team.sandbox.replace("units/first/job.yaml", "tool:1.0", "tool:1.1");
    team.release("v3.0.0");
    team.publish("o", "v3.0.0").ok().says("is published already");
    // The working tree is at v3.0.0 by now, so each record has to come from the registry.
    for (tags, events) in [
        (&["v1.0.0", "v2.0.0", "v3.0.0"][..], "v1.0.0 first v2.0.0 second v3.0.0"),
        (&["v1.0.0", "v3.0.0"], "v1.0.0 first second v3.0.0"),
        (&["v3.0.0"], "v3.0.0"),
        (&["v2.0.0", "v3.0.0"], "v2.0.0 second v3.0.0"),
    ] {
        assert_eq!(team.cluster(tags).events.join(" "), events);
    }
    assert_eq!(team.bootstrap("v1.0.0 --semver <3").matches("annotationSelector").count(), 1);

    let mut stuck = team.cluster(&["v1.0.0"]);
    stuck.failing.insert("first".into());
    stuck.take(&team.sandbox, &team.tag("v3.0.0"));
    assert_eq!(stuck.events.join(" "), "v1.0.0 first");
}

#[test]
fn migrations_of_different_units_keep_the_order_of_their_releases() {
    let Some(team) = Team::new() else { return };
    let store = |version: &str| {
        let unit =
            format!("version: {version}\nkustomize: {{configMapGenerator: [{{name: store}}]}}");
        team.sandbox.write("units/store/unit.yaml", unit);
    };
    team.sandbox.replace(OVERLAY, "  app: {}", "  app: {}\n  store: {}");
    team.migration("second", "store", "2.0");
    store("1.0");
    team.release("v1.0.0");
    team.release("v2.0.0");
    store("2.0");
    team.release("v2.1.0");
    team.release("v2.2.0");
    assert_eq!(team.cluster(&["v1.0.0", "v2.2.0"]).events.join(" "), "v1.0.0 first second v2.2.0");
}

#[test]
fn a_migration_is_carried_until_it_is_retired() {
    let Some(team) = Team::new() else { return };
    team.release("v1.0.0");
    team.release("v2.0.0");
    commit(&team.sandbox.path("."));
    // An overlay at a revision does not know what was published.
    team.at("v2.1.0").publish("o", "v2.1.0 --from @HEAD").ok();
    let mut slow = team.cluster(&["v1.0.0", "v2.1.0"]);
    let mut young = team.cluster(&["v2.1.0"]);
    team.sandbox.replace(OVERLAY, "first: {}", "first: {enabled: false}");
    team.at("v2.2.0").publish("o", "v2.2.0").ok().says("retired the migration `first`");
    slow.take(&team.sandbox, &team.tag("v2.2.0"));
    assert_eq!(slow.events.join(" "), "v1.0.0 first v2.1.0 v2.2.0");

    // The name is free again, and no old record covers its new use.
    team.sandbox.replace(OVERLAY, "first: {enabled: false}", "first: {}");
    team.migration("first", "app", "v2.3.0");
    team.release("v2.3.0");
    young.take(&team.sandbox, &team.tag("v2.3.0"));
    assert_eq!(young.events.join(" "), "v2.1.0 first v2.3.0");
}

#[test]
fn what_would_skip_or_repeat_a_migration_is_refused() {
    let Some(team) = Team::new() else { return };
    team.release("v1.0.0");
    team.at("v2.0.0").sandbox.run("build").ok();
    team.publish("dist/o", "v2.0.0").exits(1).says("lacks the migration `first`");
    team.sandbox.run(&format!("build --from {}", team.tag("v1.0.0"))).ok();
    team.publish("dist/o.from-o@v1.0.0", "v2.0.0").ok();
    team.publish("dist/o", "v2.0.1").exits(1).says("drops the migration `first`");

    team.sandbox.copy(&team.sandbox.path("units/first"), "units/other");
    team.sandbox.replace("overlays/o/overlay.yaml", "first", "other");
    team.publish("o", "v2.0.1").exits(1).says("`other` takes the place of the migration `first`");
    team.sandbox.replace("overlays/o/overlay.yaml", "other", "first");

    team.sandbox.replace("units/first/job.yaml", "name: first", "name: renamed");
    team.publish("o", "v2.0.1").exits(1).says("Job/default/renamed would run again");
    team.migration("first", "app", "v2.0.1");
    team.at("v2.0.1").publish("o", "v2.0.1").exits(1).says("another unit or crossing");

    team.migration("first", "app", "v2.0.0");
    let after = team.sandbox.read("units/first/unit.yaml") + "dependsOn: [app]";
    team.sandbox.write("units/first/unit.yaml", after);
    team.at("v3.0.0").publish("o", "v3.0.0").exits(1).says("`second` before the older `first`");

    team.at("v2.0.1").publish("o", "v2.0.1 --reinstall").ok();
    team.publish("dist/o.from-o@v1.0.0", "v2.0.2").exits(1).says("clusters that are past");
}

#[test]
fn a_chart_that_flux_installs_may_not_change_once_it_is_a_published_migration() {
    let Some(Team { sandbox, registry }) = Team::new() else { return };
    let Some(sandbox) = sandbox.with_tool("helm") else { return };
    std::fs::remove_dir_all(sandbox.path("units/second")).unwrap();
    sandbox.replace(OVERLAY, "  second: {}\n", "");
    sandbox.write("../chart/Chart.yaml", "{apiVersion: v2, name: first, version: 1.0.0}");
    sandbox.write("../chart/templates/job.yaml", sandbox.read("units/first/job.yaml"));
    std::fs::remove_file(sandbox.path("units/first/job.yaml")).unwrap();
    let charts = "../upstream/example.com/charts";
    sandbox.shell(&format!("helm package ../chart -d {charts}; helm repo index {charts}")).ok();
    let chart = "chart: {repo: 'https://example.com/charts', name: first, version: 1.0.0, \
                 delivery: helmRelease, values: {batch: 1}}";
    sandbox.write("units/first/unit.yaml", sandbox.read("units/first/unit.yaml") + chart);
    let team = Team { sandbox, registry };
    team.at("v1.0.0").sandbox.run("lock").ok();
    ["v1.0.0", "v2.0.0", "v2.1.0"].into_iter().for_each(|version| team.release(version));
    team.sandbox.replace("units/first/unit.yaml", "batch: 1", "batch: 2");
    team.publish("o", "v2.2.0").exits(1).says("Job/default/first would run again");
}

#[test]
fn a_running_cluster_cannot_be_given_a_new_clusters_record() {
    let Some(team) = Team::new() else { return };
    let Some(FluxCluster { server, .. }) = &FluxCluster::start(Sandbox::new([])) else { return };
    ["v1.0.0", "v2.0.0", "v3.0.0"].into_iter().for_each(|version| team.release(version));
    let get = |kind: &str, field: &str| {
        let output = format!("--output=jsonpath={{.items[0].spec.{field}}}");
        server.kubectl(&["get", kind, "--namespace=flux-system", &output], "").unwrap()
    };
    let client_side = &["apply", "--filename=-"][..];
    for apply in [client_side, &["apply", "--server-side", "--force-conflicts", "--filename=-"]] {
        // As in format 1, this root has no record.
        server.kubectl(apply, &team.bootstrap("v1.0.0")).unwrap();
        let refusal = server.kubectl(apply, &team.bootstrap("v2.0.0")).unwrap_err();
        assert!(refusal.contains("the object has been modified"), "{refusal}");
        server.kubectl(apply, &team.bootstrap("v3.0.0 --running")).unwrap();
        assert_eq!(
            [get("kustomizations", "patches"), get("ocirepositories", "ref.tag")],
            ["", "v3.0.0"]
        );

        server.kubectl(&["delete", "--filename=-"], &team.bootstrap("v1.0.0")).unwrap();
        server.kubectl(apply, &team.bootstrap("v2.0.0")).unwrap();
        assert!(get("kustomizations", "patches").contains("o-first"));
        server.kubectl(&["delete", "--filename=-"], &team.bootstrap("v1.0.0")).unwrap();
    }
    team.sandbox.run(&format!("build --from {}", team.tag("v1.0.0"))).ok();
    server.apply(&team.sandbox.read("dist/o.from-o@v1.0.0/flux/second.yaml")).unwrap();
    // A migration that the cluster has been given is no drift, also where it has no Job.
    let mut drift = team.sandbox.command("drift dist/o.from-o@v1.0.0");
    let drift = team.sandbox.finish(drift.env("KUBECONFIG", server.kubeconfig())).ok();
    assert!(!drift.says("Job/default/first").stdout.contains("Job/default/second"));
}
