//! `unitsmith merge`: joins the parts that sharded jobs have written into one report.

use std::path::PathBuf;

use unitsmith_model::{Error, Result};
use unitsmith_report::Part;

use crate::app::App;
use crate::exit::Exit;
use crate::reports::Reports;

/// Join the reviews of all shards into the one that a single job would have given
#[derive(clap::Args)]
pub(crate) struct Args {
    /// One file from each shard, as `--shard K/N --report part=FILE` writes it
    #[arg(required = true, value_name = "FILE")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let read = |file: &PathBuf| {
        let bytes = std::fs::read(file).map_err(|cause| Error::environment(cause.to_string()));
        bytes
            .and_then(|bytes| Part::parse(&bytes))
            .map_err(|error| error.context(format!("cannot read {}", file.display())))
    };
    args.reports.write_shard(
        app,
        "@.",
        || "@.".into(),
        args.parts.iter().map(read).collect::<Result<_>>().and_then(Part::merge),
    )
}
