//! The options of every command that takes a side.

use unitsmith_model::{Error, Result, Version};
use unitsmith_ops::Loader;
use unitsmith_source::Revision;

use crate::app::App;
use crate::flux_options::Flux;

pub(crate) const HELP: &str = "\
A side is one of:
  OVERLAY, OVERLAY@GITREV  An overlay, in the working tree or at a git revision
  @GITREV, @.              Every overlay, at a revision or in the working tree
  oci://REFERENCE          A published artifact
  PATH                     An artifact, a kustomization, or a folder or file of manifests
  DIR, DIR@GITREV, @GITREV  With --flux: a Flux repository";

#[derive(clap::Args)]
pub(crate) struct Sides {
    /// Let a kustomization that is named by its path render its `helmCharts`
    #[arg(long)]
    enable_helm: bool,
    /// The Kubernetes version, for `check` or for a Flux repository [default: the overlay's]
    #[arg(long, value_name = "VERSION", value_parser = kubernetes)]
    pub(crate) kube_version: Option<Version>,
    #[command(flatten)]
    flux: Flux,
}

impl Sides {
    pub(crate) fn loader(&self, app: &App) -> Result<Loader> {
        let loader = self.any_loader(app)?;
        if self.kube_version.is_some() && !loader.reads_flux() {
            return Err(Error::environment("here --kube-version goes only with --flux"));
        }
        Ok(loader)
    }

    /// For a command that applies `--kube-version` to every kind of side by itself.
    pub(crate) fn any_loader(&self, app: &App) -> Result<Loader> {
        let loader = app.loader()?.with_charts(self.enable_helm);
        let options = self.flux.options(app, self.kube_version.as_ref())?;
        Ok(options.into_iter().fold(loader, Loader::with_flux))
    }
}

/// `side` with a commit for its revision, since a branch may move between two jobs.
pub(crate) fn pinned(app: &App, side: &str) -> String {
    let (name, revision) = side.split_once('@').unwrap_or((side, "."));
    let revision = Revision::open(&app.folder(), if revision == "." { "HEAD" } else { revision });
    revision.map_or(side.into(), |revision| format!("{name}@{}", &revision.commit()[..12]))
}

pub(crate) fn kubernetes(text: &str) -> Result<Version, &'static str> {
    text.parse().ok().filter(Version::is_ordered).ok_or("it must be a version such as v1.29.8")
}
