//! `unitsmith helm template` beside `helm template` on published charts, and a Flux repository of
//! HelmReleases beside helm run for each. Every run is a new process with an empty cache.

use std::path::{Path, PathBuf};
use std::process::Command;

use unitsmith_testkit::{TempDir, shared, tool, write};
use walkdir::WalkDir;

use crate::measure::{Cost, Table, Target, median, once, two_at_a_time};

/// From small to huge, with the arguments after the release's name. None makes an RSA key, whose
/// cost is luck and the same for both.
pub(crate) const CHARTS: [&str; 8] = [
    "helm-cmd/alpine",
    "prometheus/prometheus-node-exporter",
    "ingress-nginx/ingress-nginx",
    "grafana-community/grafana",
    "bitnami/redis",
    "bitnami/thanos",
    "prometheus/kube-prometheus-stack",
    "sylva/sylva-units -n sylva-system -f sylva/sylva-units/test-values/workload-cluster/shared-settings-mock.values.yaml -f sylva/sylva-units/test-values/workload-cluster/workload-cluster.values.yaml -f sylva/sylva-units/test-values/workload-cluster/zz-sriov-values.yaml",
];

pub(crate) const RELEASES: usize = 130;
/// The releases take these of `CHARTS` in turn.
pub(crate) const RELEASED: std::ops::Range<usize> = 1..6;

fn template(program: &Path, before: &[&str], folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(before).arg("template").args(arguments.split(' '));
    command
}

fn documents(printed: &[u8]) -> usize {
    String::from_utf8_lossy(printed).matches("\nkind: ").count()
}

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let (helm, folder) = (tool("helm")?, shared("data/charts")?);
    let mut logarithms = [0.0; 2];
    for chart in CHARTS {
        let (arguments, mut costs) = (format!("demo {chart}"), [Vec::new(), Vec::new()]);
        for _ in 0..7 {
            let theirs = once(&mut template(&helm, &[], &folder, &arguments));
            let ours = once(&mut template(unitsmith, &["helm"], &folder, &arguments));
            assert_eq!(documents(&ours.1), documents(&theirs.1), "{chart}");
            costs[0].push(theirs.0);
            costs[1].push(ours.0);
        }
        let [theirs, ours]: [Cost; 2] = costs.map(median);
        let name = chart.split([' ', '/']).nth(1)?;
        let times = [theirs.seconds, ours.seconds].map(|seconds| seconds * 1000.0);
        table.row(&format!("{name}: helm / unitsmith"), times, "ms", Target::AtLeast(5.0));
        let memory = [ours.mebibytes, theirs.mebibytes];
        table.row(&format!("{name}, memory: unitsmith / helm"), memory, "MiB", Target::AtMost(1.0));
        logarithms = [0, 1].map(|side| logarithms[side] + times[side].ln());
    }
    let means = logarithms.map(|sum| (sum / CHARTS.len() as f64).exp());
    table.row("Eight charts, geometric mean: helm / unitsmith", means, "ms", Target::AtLeast(10.0));
    Some(())
}

fn copy(from: &Path, to: &Path) {
    for entry in WalkDir::new(from).follow_links(true).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let inside = entry.path().components().skip(from.components().count());
            write(
                to.components().chain(inside).collect::<PathBuf>(),
                std::fs::read(entry.path()).unwrap(),
            );
        }
    }
}

/// `unitsmith flux build` on a repository that holds its charts.
pub(crate) fn run_releases(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let (helm, folder, repository) =
        (tool("helm")?, shared("data/charts")?, TempDir::new().unwrap());
    let (root, charts) = (repository.path(), &CHARTS[RELEASED]);
    charts.iter().for_each(|chart| copy(&folder.join(chart), &root.join(chart)));
    let chart = |number: usize| charts[number % charts.len()];
    for number in 0..RELEASES {
        let release = RELEASE.replace('#', &number.to_string()).replace("CHART", chart(number));
        write(root.join(format!("cluster/{number}.yaml")), release);
    }
    let theirs = |number: usize| {
        let arguments =
            format!("app-{number} {} -n app-{number} --set nameOverride=n{number}", chart(number));
        template(&helm, &[], root, &arguments)
    };
    let (mut ours, mut peers) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        peers.push(two_at_a_time(RELEASES, theirs));
        let (cache, mut command) = (TempDir::new().unwrap(), Command::new(unitsmith));
        command.current_dir(root).env("UNITSMITH_CACHE", cache.path());
        let (cost, printed) = once(command.args(["flux", "build", ".", "--flux", "cluster"]));
        assert!(documents(&printed) > 4 * RELEASES, "each release has several objects");
        ours.push(cost);
    }
    let times = [peers, ours].map(|costs| median(costs).seconds);
    table.row("130 HelmReleases, cold: helm / unitsmith", times, "s", Target::AtLeast(15.0));
    Some(())
}

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-#, namespace: app-#}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./CHART
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values: {nameOverride: n#}
";
