//! The options of every command that takes a side.
//!
//! They decide how the loader reads a folder: as a kustomization or plain manifests, or as a Flux
//! repository.

use std::path::Path;

use unitsmith_model::{Error, Result, Version, normalize};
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
  DIR, DIR@GITREV, @GITREV  A Flux repository. Only `check` and `diff` know one without --flux";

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
        self.checked(self.open(app, app.loader()?, false)?)
    }

    /// Refuses `--kube-version` for a side that it does not apply to.
    pub(crate) fn checked(&self, loader: Loader) -> Result<Loader> {
        if self.kube_version.is_some() && !loader.reads_flux() {
            return Err(Error::environment("here --kube-version goes only with --flux"));
        }
        Ok(loader)
    }

    /// For `check` and `diff`, which know a Flux repository when they are `given` one. If they are
    /// given none and run in one, this also says how that is written.
    pub(crate) fn finding_flux(
        &self,
        app: &App,
        given: &[&str],
    ) -> Result<(Loader, Option<String>)> {
        let loader = app.loader()?;
        let named = app.global.workspace.as_deref().map_or(".".into(), Path::to_string_lossy);
        let here = normalize(&app.current_folder.join(&*named));
        let is_open = given.is_empty() && !self.flux.names_entry();
        let around = is_open.then(|| loader.flux_repository_around(&here, &named)).flatten();
        // The new side comes last, and is the likelier to be one.
        let is_flux = around.is_some()
            || !self.flux.is_given()
                && given.iter().rev().any(|side| loader.is_flux_repository(side));
        Ok((self.open(app, loader, is_flux)?, around))
    }

    fn open(&self, app: &App, loader: Loader, is_flux: bool) -> Result<Loader> {
        let loader = loader.with_charts(self.enable_helm);
        match is_flux || self.flux.is_given() {
            true => self.flux.apply(app, loader, self.kube_version.as_ref()),
            false => Ok(loader),
        }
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
