//! Times the release binary beside its peers, in one run, and prints the ratios as Markdown.
//! `ci/bench [SUITE…]` builds both and runs this. `ci/bench write-fleet DIR OVERLAYS` only writes
//! the generated fleet, for a profiler.

mod charts;
mod fleet;
mod flux;
mod flux_diff;
mod kustomize;
mod linear;
mod measure;
mod plan;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::measure::Table;

/// It is given the unitsmith binary, and returns `None` if a tool or the data is missing.
type Suite = fn(&Path, &mut Table) -> Option<()>;

/// `charts` is first because Linux counts this process's own peak memory towards that of each child,
/// and later suites make it larger than a small chart's render.
const SUITES: &[(&str, Suite)] = &[
    ("charts", charts::run),
    ("kustomize", kustomize::run),
    ("flux", flux::run),
    ("flux-diff", flux_diff::run),
    ("linear", linear::run),
    ("releases", charts::run_releases),
    ("plan", plan::run),
    ("fleet", fleet::run),
];

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let unitsmith = PathBuf::from(arguments.next().expect("usage: UNITSMITH [SUITE…]"));
    let unitsmith = unitsmith.canonicalize().expect("the unitsmith binary exists");
    let wanted: Vec<_> = arguments.collect();
    if let [word, folder, overlays] = &wanted[..]
        && word == "write-fleet"
    {
        fleet::write_fleet(Path::new(folder), overlays.parse().expect("a number of overlays"));
        return ExitCode::SUCCESS;
    }
    let names: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no suite `{unknown}`; there are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut table = Table::start();
    let chosen =
        SUITES.iter().filter(|suite| wanted.is_empty() || wanted.contains(&suite.0.into()));
    let skipped = chosen.filter(|(_, run)| run(&unitsmith, &mut table).is_none()).count();
    if skipped + table.misses > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
