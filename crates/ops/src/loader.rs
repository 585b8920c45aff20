//! From the name of a side to its release.
//!
//! [`Loader::side`] decides what a name means, and [`Loader::load`] renders or reads it. Every kind
//! of side ends as a [`Release`], so nothing after this point needs to know where one came from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use unitsmith_flux::{FluxOptions, FluxRenderer, FluxRepository};
use unitsmith_model::{Error, Release, Result, read_allow_file};
use unitsmith_source::{DiskFs, Memo, repository_root};
use unitsmith_workspace::{Plan, Previous};

use crate::images::ImageVerifier;
use crate::tarball::{is_tarball, read_tarball};
use crate::{Context, Project, Shard, Side};

/// How folders are read as Flux repositories.
pub(crate) struct Flux {
    pub(crate) options: FluxOptions,
    pub(crate) renderer: FluxRenderer,
    /// `None` if the options name the one entry point.
    pub(crate) clusters: Option<Shard>,
    /// A diff renders also the units that its change does not reach.
    pub(crate) renders_all: bool,
}

/// A Flux repository, and its entry points once they have been looked for.
pub(crate) type Opened = (FluxRepository, Arc<OnceLock<Vec<String>>>);

/// Resolves the names of sides, and loads them. It keeps each git revision and Flux repository that
/// it has opened, so one loader should serve a whole command.
pub struct Loader {
    pub(crate) context: Context,
    /// Paths need no workspace, so the lack of one is an error only when an overlay is named.
    project: Result<Project>,
    revisions: Memo<String, Result<Project>>,
    /// A relative path is looked for in each. Messages name files from the first.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) flux: Option<Flux>,
    /// By their folder and their revision.
    pub(crate) repositories: Memo<(PathBuf, Option<String>), Result<Opened>>,
    charts: bool,
    images: Option<ImageVerifier>,
}

impl Loader {
    /// A loader for the overlays of `project`. If that is an error, it is returned only once a side
    /// needs the workspace.
    pub fn new(context: &Context, project: Result<Project>) -> Self {
        let folders = project.iter().map(|project| project.folder().into()).collect();
        Self {
            context: context.clone(),
            project,
            revisions: Memo::default(),
            folders,
            flux: None,
            repositories: Memo::default(),
            charts: false,
            images: None,
        }
    }

    /// Relative paths start in `folder` first, and in the workspace otherwise.
    pub fn paths_from(mut self, folder: &Path) -> Self {
        self.folders.insert(0, folder.into());
        self
    }

    /// A kustomization that is named by its path may run helm. A workspace's units always may.
    pub fn with_charts(self, charts: bool) -> Self {
        Self { charts, ..self }
    }

    /// Reviews ask the registries for the images that are new.
    pub fn verifying_images(self, verifies: bool) -> Self {
        Self { images: verifies.then(|| ImageVerifier::new(&self.context.fetcher)), ..self }
    }

    /// `release`, with the findings about the images that `before` lacks, if those are asked for.
    pub(crate) fn verified(&self, before: Option<&Release>, mut release: Release) -> Release {
        self.images.iter().for_each(|images| images.verify(before, &mut release));
        release
    }

    /// The workspace in the working tree, or at a git revision.
    pub fn project(&self, revision: Option<&str>) -> Result<Project> {
        let project = self.project.clone()?;
        revision.map_or(Ok(project.clone()), |revision| {
            self.revisions.get(revision.into(), || project.at(revision))
        })
    }

    /// A bare name is an overlay if the workspace has one, else a path.
    pub fn side(&self, text: &str) -> Result<Side> {
        if self.project.as_ref().is_ok_and(|project| project.workspace.has_overlay(text)) {
            return Ok(Side::Overlay { name: text.into(), revision: None });
        }
        if let Some(side) = self.flux.as_ref().and_then(|_| self.flux_side(text)) {
            return Ok(side);
        }
        let mut paths = self
            .folders
            .iter()
            .map(|folder| folder.join(text))
            .chain(Path::new(text).is_absolute().then(|| text.into()));
        if let Some(path) =
            paths.find_map(|path| path.canonicalize().ok()).filter(|_| !text.is_empty())
        {
            return Ok(Side::Path { path, written: text.into() });
        }
        if text.starts_with("oci://") {
            return text.parse().map(Side::Published).map_err(Error::of_usage);
        }
        if let Some((name, revision)) = text
            .split_once('@')
            .filter(|(name, revision)| !name.contains('/') && !revision.is_empty())
        {
            let revision = (revision != ".").then(|| revision.into());
            return Ok(if name.is_empty() {
                Side::Every { revision }
            } else {
                Side::Overlay { name: name.into(), revision }
            });
        }
        let error = Error::environment(format!("`{text}` is neither an overlay nor a path"));
        Err(match &self.project {
            Ok(project) if !text.is_empty() && project.exists_at(text).is_ok() => {
                error.hint(format!("for the git revision, write `@{text}`"))
            }
            Ok(project) => error.suggest(text, project.workspace.overlays()),
            // It may be an overlay of a workspace that does not load.
            Err(broken) if broken.finding().pos.file().is_some() && !text.contains('/') => {
                broken.clone()
            }
            Err(_) => error,
        })
    }

    /// The release that `side` names; for an overlay, as an upgrade from `previous` if one is given.
    /// What is wrong with its units is in its findings.
    pub fn load(&self, side: &Side, previous: Option<&Previous>) -> Result<Release> {
        match side {
            Side::Overlay { name, revision } => {
                let plan = self.plan(name, revision.as_deref(), previous)?;
                Ok(self.project(revision.as_deref())?.renderer()?.release(&plan))
            }
            Side::Every { .. } => Err(Error::environment(format!(
                "`{side}` names every overlay, and one is needed here"
            ))
            .hint(format!("write `OVERLAY{side}`"))),
            Side::Path { path, written } if is_tarball(path) => {
                read_tarball(path)?.release(written)
            }
            Side::Path { path, .. } => self.load_path(path),
            Side::Flux { .. } => self.load_flux(side).map(|release| self.with_published(release)),
            Side::Published(reference) => self.load_published(reference),
        }
    }

    /// The plan of `overlay`, in the working tree or at `revision`; as an upgrade from `previous`
    /// if one is given. An unknown overlay is a fault of the caller, and not of the workspace.
    pub fn plan(
        &self,
        overlay: &str,
        revision: Option<&str>,
        previous: Option<&Previous>,
    ) -> Result<Plan> {
        let workspace = self.project(revision)?.workspace;
        if !workspace.has_overlay(overlay) {
            let at = revision.map(|revision| format!(" at `{revision}`")).unwrap_or_default();
            let unknown = workspace.unknown_overlay(overlay).into_finding();
            let error = Error::environment(format!("{}{at}", unknown.message));
            return Err(unknown.hint.into_iter().fold(error, Error::hint));
        }
        workspace.plan(overlay, previous)
    }

    /// What an upgrade needs to know of `side`. An overlay is only planned, not rendered.
    pub fn previous(&self, side: &Side) -> Result<Previous> {
        let Side::Overlay { name, revision } = side else {
            let tag =
                if let Side::Published(reference) = side { reference.tag.clone() } else { None };
            return self.load(side, None).map(|release| Previous::from(&release).edition(tag));
        };
        let plan = self.plan(name, revision.as_deref(), None)?;
        // A version that is unknown would leave a migration out unseen.
        let is_broken = |unit: &Option<String>| {
            unit.as_ref().and_then(|unit| plan.unit(unit)).is_none_or(|unit| unit.recipe.is_none())
        };
        match plan.findings.iter().find(|finding| {
            finding.code == unitsmith_model::Code::BuildFailed && is_broken(&finding.unit)
        }) {
            Some(finding) => {
                Err(Error::from(finding.clone()).context(format!("cannot upgrade from `{side}`")))
            }
            None => Ok(Previous::from(&plan).named(side.to_string())),
        }
    }

    /// The sides in `plan`'s `upgradesFrom`.
    pub fn promised(&self, plan: &Plan) -> Result<Vec<Side>> {
        let own = Self::new(&self.context, self.project(None));
        let side = |(text, pos): &(String, _)| {
            // The name is in a file here, not on the command line.
            let inside = |side: Side| match &side {
                Side::Path { path, .. } if self.project(None)?.real(path).is_err() => {
                    Err(Error::input(format!("`{text}` is outside the repository")))
                }
                _ => Ok(side),
            };
            own.side(text).and_then(inside).map_err(|error| {
                let finding = error.into_finding();
                finding.hint.into_iter().fold(Error::input(finding.message), Error::hint).at(pos)
            })
        };
        plan.upgrades_from.iter().map(side).collect()
    }

    /// `plan`'s overlay as an upgrade from each side in its `upgradesFrom`, with that side.
    pub fn upgrades(&self, plan: &Plan) -> Result<Vec<(Side, Plan)>> {
        let project = self.project(None)?;
        let upgrade = |(side, (_, pos)): (Side, &(String, _))| {
            // By its spelling, since several artifacts may be of one overlay.
            let previous =
                self.previous(&side).map_err(|error| error.at(pos))?.named(side.to_string());
            Ok((side, project.workspace.plan(&plan.overlay, Some(&previous))?))
        };
        self.promised(plan)?.into_iter().zip(&plan.upgrades_from).map(upgrade).collect()
    }

    fn load_path(&self, path: &Path) -> Result<Release> {
        let mut fs = DiskFs::new(self.folders.first().map_or(path, PathBuf::as_path));
        if let Some(root) = repository_root(path) {
            fs = fs.confined_to(root);
        }
        if unitsmith_artifact::is_artifact(&fs, path) {
            return unitsmith_artifact::read(&fs, path);
        }
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let name = name.map_or("root".into(), |name| name.to_string_lossy());
        let waivers = read_allow_file(&fs, path, |_| false)?;
        let mut release = self.context.unlocked(Arc::new(fs)).path(path, &name, self.charts);
        release.waivers = waivers;
        Ok(release)
    }
}
