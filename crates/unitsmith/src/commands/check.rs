//! `unitsmith check`: runs the rules on one side, and on the upgrades that it promises.

use unitsmith_model::Result;
use unitsmith_report::Masked;

use crate::app::{App, Sharding};
use crate::exit::Exit;
use crate::reports::Reports;
use crate::sides::{Sides, pinned};

/// Report what is wrong with one release, and with each upgrade in its `upgradesFrom`
#[derive(clap::Args)]
#[command(after_help = crate::sides::HELP)]
pub(crate) struct Args {
    /// What to check [default: the workspace's `default`, or every cluster of the Flux repository]
    side: Option<String>,
    /// Ask the registries whether they have the images
    #[arg(long)]
    verify_images: bool,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.sharding.apply(app);
    let reviews = args.sides.finding_flux(app, args.side.as_deref().as_slice()).and_then(
        |(loader, around)| {
            let loader = loader.verifying_images(args.verify_images);
            let side = app.side(&loader, args.side.as_deref().or(around.as_deref()))?;
            loader.check(&side, args.sides.kube_version.as_ref())
        },
    );
    let side = args.side.as_deref().unwrap_or(".");
    args.reports.write_shard(
        app,
        side,
        || format!("check {}", pinned(app, side)),
        reviews.map(Masked::new),
    )
}
