//! A fleet of 200 overlays beside kustomize and helm for each unit, and beside a fleet of 2,000.
//!
//! It measures a cold build, and the check of snapshots after a change that every overlay has.
//! Sources come from a mirror on disk, so the network is no part of the times.

mod generate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use unitsmith_testkit::{TempDir, shared, tool, write};

pub(crate) use self::generate::write_fleet;
use self::generate::{CATALOG, DNS, UNITS, Upstream, original};
use crate::measure::{Cost, Table, Target, median, once, two_at_a_time};

const OVERLAYS: usize = 200;
/// The peers are timed on this many overlays, and the time is scaled up.
const SAMPLE: usize = 4;

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let (scratch, upstream) = (TempDir::new().unwrap(), shared("data/upstream")?);
    let mirror = scratch.path().join("mirror");
    once(Command::new("bash").arg(shared("data/make-mirror")?).arg(&mirror));
    let peers = peers(&upstream, scratch.path())?.seconds * (OVERLAYS / SAMPLE) as f64;
    let fleet = Fleet::new(unitsmith, &mirror, OVERLAYS);
    let [cold, warm] = fleet.measure(3);
    let [versions, graphs] = fleet.measure_listing();
    drop(fleet);
    let [large_cold, large_warm] = Fleet::new(unitsmith, &mirror, OVERLAYS * 10).measure(1);

    let what = "200 overlays of 50 units, cold `build --all`: kustomize and helm (from a sample of 4) / unitsmith";
    table.row(what, [peers, cold.seconds], "s", Target::AtLeast(50.0));
    table.row(
        "200 overlays, cold build, peak memory: unitsmith / the budget",
        [cold.mebibytes, 1024.0],
        "MiB",
        Target::AtMost(1.0),
    );
    let what =
        "Warm `snapshot --check` after a change to a unit that all overlays have / cold build";
    table.row(what, [warm.seconds, cold.seconds], "s", Target::AtMost(0.1));
    table.row(
        "Warm check: 2,000 overlays / 200",
        [large_warm.seconds, warm.seconds],
        "s",
        Target::AtMost(12.0),
    );
    table.row(
        "Cold build: 2,000 overlays / 200",
        [large_cold.seconds, cold.seconds],
        "s",
        Target::AtMost(12.0),
    );
    let what = "200 overlays: `versions` / `graph` on each";
    table.row(what, [versions.seconds, graphs.seconds], "s", Target::AtMost(1.0));
    Some(())
}

/// One process for each unit, on upstreams that are on the disk already. It leaves out the units'
/// own patches, the kustomize that follows helm, and substitution.
fn peers(upstream: &Path, scratch: &Path) -> Option<Cost> {
    let (kustomize, helm) = (tool("kustomize")?, tool("helm")?);
    write(scratch.join("values.yaml"), DNS);
    let wrapped = |name: &str, file: PathBuf| {
        write(scratch.join(name).join("all.yaml"), fs::read(file).unwrap());
        write(scratch.join(name).join("kustomization.yaml"), "resources: [all.yaml]");
        scratch.join(name)
    };
    let input = |(name, version, source): &(&str, &str, Upstream)| match source {
        Upstream::Git(repository, path) => {
            upstream.join(format!("git/github.com/{repository}/{version}/{path}"))
        }
        Upstream::CertManager => {
            let file =
                format!("http/github.com/{name}/{name}/releases/download/{version}/{name}.yaml");
            wrapped(name, upstream.join(file))
        }
        Upstream::Chart => {
            upstream.join(format!("http/rke2-charts.rancher.io/assets/{name}/{name}-{version}.tgz"))
        }
        Upstream::Local => {
            wrapped(name, unitsmith_testkit::repository().join("units/podinfo/service.yaml"))
        }
    };
    let inputs: Vec<_> = CATALOG.iter().map(input).collect();
    Some(two_at_a_time(SAMPLE * UNITS, |number| {
        let unit = original(number % UNITS);
        let is_chart = matches!(CATALOG[unit].2, Upstream::Chart);
        let mut command = Command::new(if is_chart { &helm } else { &kustomize });
        command.args(if is_chart {
            &["template", "--values=values.yaml", "release"][..]
        } else {
            &["build"]
        });
        command.arg(&inputs[unit]).current_dir(scratch);
        command
    }))
}

struct Fleet<'a> {
    unitsmith: &'a Path,
    mirror: &'a Path,
    folder: TempDir,
}

impl<'a> Fleet<'a> {
    fn new(unitsmith: &'a Path, mirror: &'a Path, overlays: usize) -> Self {
        let this = Self { unitsmith, mirror, folder: TempDir::new().unwrap() };
        // Twelve overlays have every ring and region, and so every source.
        write_fleet(&this.folder.path().join("fleet"), 12);
        this.run("lock", "author");
        write_fleet(&this.folder.path().join("fleet"), overlays);
        this
    }

    fn command(&self, arguments: &str, cache: &str) -> Command {
        let mut command = Command::new(self.unitsmith);
        command.args(arguments.split(' ')).current_dir(self.folder.path().join("fleet"));
        command.env("UNITSMITH_MIRROR", format!("https://=file://{}/", self.mirror.display()));
        command.env("UNITSMITH_CACHE", self.folder.path().join(cache));
        command
    }

    fn run(&self, arguments: &str, cache: &str) -> Cost {
        once(&mut self.command(arguments, cache)).0
    }

    /// One `versions` for the fleet, and one `graph` for each overlay.
    fn measure_listing(&self) -> [Cost; 2] {
        let overlays = fs::read_dir(self.folder.path().join("fleet/overlays")).unwrap();
        let names: Vec<_> = overlays.map(|entry| entry.unwrap().file_name()).collect();
        let graph = |at: usize| self.command(&format!("graph {}", names[at].display()), "ci");
        let versions = median((0..5).map(|_| self.run("versions", "ci")).collect());
        [versions, two_at_a_time(names.len(), graph)]
    }

    /// The cold build, and the warm check. The author's cache writes the snapshots, so the one that
    /// checks them has never seen the change.
    fn measure(&self, rounds: usize) -> [Cost; 2] {
        let path = |name: &str| self.folder.path().join(name);
        let cold = |_| {
            ["ci", "fleet/dist"].iter().for_each(|name| drop(fs::remove_dir_all(path(name))));
            once(&mut Command::new("sync"));
            self.run("build --all", "ci")
        };
        let cold = median((0..rounds).map(cold).collect());
        fs::remove_dir_all(path("fleet/dist")).unwrap();
        once(Command::new("cp").arg("-R").arg(path("ci/.")).arg(path("author")));
        let unit = fs::read_to_string(path("fleet/units/cluster-api/unit.yaml")).unwrap();
        let warm = |round: usize| {
            let changed = unit.replace(
                "substitute:\n",
                &format!("substitute:\n  CAPI_DIAGNOSTICS_ADDRESS: ':900{round}'\n"),
            );
            assert_ne!(changed, unit);
            write(path("fleet/units/cluster-api/unit.yaml"), changed);
            self.run("snapshot", "author");
            once(&mut Command::new("sync"));
            self.run("snapshot --check", "ci")
        };
        [cold, median((0..5).map(warm).collect())]
    }
}
