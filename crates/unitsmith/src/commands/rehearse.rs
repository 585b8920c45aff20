//! `unitsmith rehearse`: applies one side, or an upgrade between two, to a throwaway API server.
//!
//! The servers are looked for only once both sides have built.

use unitsmith_cluster::{Programs, rehearse};
use unitsmith_model::{Error, Result};
use unitsmith_ops::BuildMode;
use unitsmith_review::Review;

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::output::say;
use crate::reports::Reports;
use crate::sides::Sides;

/// Apply an upgrade, or an install, to a throwaway API server, and report what it rejects
///
/// It starts etcd and kube-apiserver, from KUBEBUILDER_ASSETS or else PATH, and reads no kubeconfig.
/// It also reports the deletions that lose data, but does not replace `diff`.
#[derive(clap::Args)]
#[command(after_help = crate::sides::HELP)]
pub(crate) struct Args {
    /// The side that is installed first; alone, the side whose install is rehearsed
    before: String,
    /// The side to upgrade to. An overlay is built as an upgrade from BEFORE
    after: Option<String>,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.reports.write(app, args.after.as_ref().unwrap_or(&args.before), reviews(app, &args))
}

fn reviews(app: &App, args: &Args) -> Result<Vec<Review>> {
    let loader = args.sides.loader(app)?;
    let first = loader.side(&args.before)?;
    let (before, after) = match &args.after {
        Some(after) => loader
            .pair(&first, &loader.side(after)?, BuildMode::AsUpgrade)
            .map(|(old, new)| (Some(old), new))?,
        None => (None, loader.load(&first, None)?),
    };
    let broken: Vec<_> = before.iter().chain([&after]).filter_map(Review::of_broken).collect();
    if !broken.is_empty() {
        return Ok(broken);
    }
    let programs = Programs { etcd: program("etcd")?, kube_apiserver: program("kube-apiserver")? };
    Ok(vec![rehearse(programs, before.as_ref(), &after, &|step| say(step))?])
}

fn program(name: &str) -> Result<std::path::PathBuf> {
    environment::server_program(name).ok_or_else(|| {
        let message = match environment::server_folder() {
            Some(folder) => {
                format!("KUBEBUILDER_ASSETS is {}, which has no `{name}`", folder.display())
            }
            None => format!("`{name}` is neither in KUBEBUILDER_ASSETS nor on PATH"),
        };
        Error::environment(message).hint(
            "run `export KUBEBUILDER_ASSETS=$(setup-envtest use -p path)`, \
             or `conda install -c conda-forge etcd kubernetes-server`",
        )
    })
}
