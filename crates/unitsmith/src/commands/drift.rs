//! `unitsmith drift`: compares a release with a live cluster.
//!
//! A release that does not build is reported without asking the cluster.

use unitsmith_model::Result;
use unitsmith_review::Review;

use crate::app::{App, Upgrade};
use crate::cluster::Cluster;
use crate::exit::Exit;
use crate::reports::Reports;
use crate::sides::Sides;

/// Show what applying a release would change in a live cluster, by server-side dry run
///
/// It changes nothing. Differences alone exit 0, unless --exit-code is given.
#[derive(clap::Args)]
#[command(after_help = crate::sides::HELP)]
pub(crate) struct Args {
    /// The release [default: the workspace's `default`]
    side: Option<String>,
    #[command(flatten)]
    upgrade: Upgrade,
    /// Exit 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let review = review(app, &args);
    let differs =
        review.iter().flat_map(|review| &review.changes).any(|changes| !changes.is_empty());
    let reports = args.reports.in_detail();
    let exit = reports.write(
        app,
        args.side.as_deref().unwrap_or("."),
        review.map(|review| vec![review]),
    )?;
    Ok(if differs && args.exit_code { exit.max(Exit::InputAtFault) } else { exit })
}

fn review(app: &App, args: &Args) -> Result<Review> {
    let loader = args.sides.loader(app)?;
    let side = app.side(&loader, args.side.as_deref())?;
    let release = loader.load(&side, args.upgrade.previous(&loader)?.as_ref())?;
    match Review::of_broken(&release) {
        Some(broken) => Ok(broken),
        None => unitsmith_cluster::drift(
            &args.cluster.client()?,
            &release,
            unitsmith_flux::mark_appliers,
        ),
    }
}
