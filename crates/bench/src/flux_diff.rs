//! A bare `unitsmith diff` of one chart's bump in a Flux repository, beside what a script would do:
//! render both sides with `flux build kustomization` and `helm template`.

use std::path::Path;
use std::process::Command;

use unitsmith_testkit::{TempDir, commit, shared, tool, write};

use crate::charts::{CHARTS, RELEASED, RELEASES};
use crate::measure::{Table, Target, median, once, two_at_a_time};

/// The release that is bumped. It has Grafana's chart.
const BUMPED: usize = 2;

fn chart(number: usize) -> &'static str {
    CHARTS[RELEASED][number % RELEASED.len()].rsplit('/').next().expect("a chart has a name")
}

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let (helm, flux, charts) = (tool("helm")?, tool("flux")?, shared("data/charts")?);
    let scratch = TempDir::new().unwrap();
    let [mirror, cache, before, after] =
        ["mirror", "cache", "before", "after"].map(|name| scratch.path().join(name));
    let published = mirror.join("charts.example.com");
    let run_in = |folder: &Path, program: &Path, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(folder).args(arguments.split(' '));
        command
    };
    for (path, version) in
        CHARTS[RELEASED].iter().flat_map(|path| [(path, "1.0.0"), (path, "1.0.1")])
    {
        once(
            run_in(&charts, &helm, &format!("package {path} --version {version} -d"))
                .arg(&published),
        );
    }
    once(&mut run_in(&published, &helm, "repo index ."));
    for root in [&before, &after] {
        write(root.join("clusters/prod/apps.yaml"), CLUSTER);
        (0..RELEASES).for_each(|number| write_app(root, number, "1.0.0"));
    }
    commit(&after);
    write_app(&after, BUMPED, "1.0.1");

    // Two commands for each application, on each side.
    let theirs = |index: usize| {
        let (is_new, is_chart, number) = (index % 2 == 1, index / 2 % 2 == 1, index / 4);
        let version = if is_new && number == BUMPED { "1.0.1" } else { "1.0.0" };
        let (app, chart) = (format!("app-{number}"), chart(number));
        if is_chart {
            let arguments = format!(
                "template {app} {chart}-{version}.tgz -n {app} --set nameOverride=n{number}"
            );
            return run_in(&published, &helm, &arguments);
        }
        let files = format!("--kustomization-file apps/{app}/ks.yaml --path apps/{app}/app");
        run_in(
            if is_new { &after } else { &before },
            &flux,
            &format!("build kustomization {app} --dry-run {files}"),
        )
    };
    let diff = || {
        let mut command = run_in(&after, unitsmith, "diff --format json");
        command.env("UNITSMITH_CACHE", &cache);
        let (cost, printed) =
            once(command.env("UNITSMITH_MIRROR", format!("https://=file://{}/", mirror.display())));
        let shown = format!("Deployment/app-{BUMPED}/");
        assert!(
            String::from_utf8_lossy(&printed).contains(&shown),
            "the diff shows the chart's own objects"
        );
        cost
    };
    diff();
    let (mut ours, mut peers) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        ours.extend((0..5).map(|_| diff()));
        peers.push(two_at_a_time(4 * RELEASES, theirs));
    }
    let what = "130 HelmReleases, warm diff of one bump: flux and helm / unitsmith";
    table.row(what, [peers, ours].map(|costs| median(costs).seconds), "s", Target::AtLeast(100.0));
    Some(())
}

/// Each application has a Kustomization of its own, as in the repositories that people run.
fn write_app(root: &Path, number: usize, version: &str) {
    for (path, text) in APP {
        let text = text.replace('#', &number.to_string()).replace("CHART", chart(number));
        write(root.join(format!("apps/app-{number}/{path}")), text.replace("VERSION", version));
    }
}

const CLUSTER: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: 'https://charts.example.com'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 10m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
";

const APP: [(&str, &str); 4] = [
    ("kustomization.yaml", "resources: [ks.yaml]\n"),
    ("app/kustomization.yaml", "resources: [release.yaml]\n"),
    (
        "ks.yaml",
        "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-#, namespace: flux-system}
spec:
  interval: 10m
  path: ./apps/app-#/app
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  targetNamespace: app-#
",
    ),
    (
        "app/release.yaml",
        "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-#}
spec:
  interval: 10m
  chart:
    spec:
      chart: CHART
      version: VERSION
      sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}
  values: {nameOverride: n#}
",
    ),
];
