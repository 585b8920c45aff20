//! The catalog's longest upgrade plan, with a warm cache. It has no peer, so it is held against a budget.

use std::path::Path;
use std::process::Command;

use unitsmith_testkit::{TempDir, repository, shared};

use crate::measure::{Table, Target, median, once};

const BUDGET_SECONDS: f64 = 2.0;

pub(crate) fn run(unitsmith: &Path, table: &mut Table) -> Option<()> {
    let scratch = TempDir::new().unwrap();
    let mirror = scratch.path().join("mirror");
    once(Command::new("bash").arg(shared("data/make-mirror")?).arg(&mirror).arg("--history"));
    let plan = |_| {
        let mut command = Command::new(unitsmith);
        command.args(["plan", "management-legacy", "cluster-api", "rke2-provider", "metallb"]);
        command.env("UNITSMITH_MIRROR", format!("https://=file://{}/", mirror.display()));
        command.env("UNITSMITH_CACHE", scratch.path().join("cache"));
        once(command.current_dir(repository())).0
    };
    // The first run fills the cache.
    let warm = median((0..8).map(plan).collect::<Vec<_>>().split_off(1));
    let what = "Warm `plan` across two years of the catalog: unitsmith / the budget";
    table.row(what, [warm.seconds, BUDGET_SECONDS], "s", Target::AtMost(1.0));
    Some(())
}
