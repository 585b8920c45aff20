//! Flux repositories as sides, and their import.
//!
//! The `flux` crate reads one cluster from one tree of files. This module finds that tree, in the
//! working tree or at a git revision, picks the cluster, and opens each repository only once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use unitsmith_delivery::{OwnerFate, fates};
use unitsmith_flux::{
    FluxOptions, FluxRenderer, FluxRepository, Imported, Proof, flux_entry_points,
};
use unitsmith_model::{Error, Finding, MemoryFs, Object, Obstacle, Release, Result};
use unitsmith_render::Renderer;
use unitsmith_source::{
    DiskFs, Lock, LockMode, Revision, Sources, remote_url, repository_root, write_atomically,
};
use unitsmith_workspace::{WORKSPACE_FILES, Workspace};

use crate::loader::{Flux, Opened};
use crate::{Context, Loader, Shard, Side};

/// Which clusters of a Flux repository are meant.
#[derive(Debug, Clone, Copy)]
pub enum Clusters {
    /// The one whose entry point the options name.
    Named,
    /// This share of those that are found.
    Found(Shard),
}

impl Loader {
    /// A folder, `FOLDER@GITREV` and `@GITREV` then name a Flux repository.
    pub fn with_flux(mut self, options: FluxOptions, clusters: Clusters) -> Self {
        let renderer = FluxRenderer::new(
            Sources::unlocked(&self.context.fetcher),
            &self.context.tools.engines,
        );
        let clusters = if let Clusters::Found(shard) = clusters { Some(shard) } else { None };
        self.flux = Some(Flux { options, renderer, clusters, renders_all: false });
        self
    }

    /// The diff of a Flux repository renders every unit, and not only those that it needs.
    pub fn rendering_all(mut self, renders_all: bool) -> Self {
        self.flux.iter_mut().for_each(|flux| flux.renders_all = renders_all);
        self
    }

    /// Whether folders are read as Flux repositories, as they are after
    /// [`with_flux`](Self::with_flux).
    pub fn reads_flux(&self) -> bool {
        self.flux.is_some()
    }

    /// What the user says the cluster has, and the repository lacks.
    pub(crate) fn assumed(&self) -> &[Object] {
        self.flux.as_ref().map_or(&[], |flux| &flux.options.assumed)
    }

    /// `None` for an artifact, and for what is no folder.
    pub(crate) fn flux_side(&self, text: &str) -> Option<Side> {
        let folder = |name: &str| match name {
            "" => {
                self.folders.iter().find_map(|start| repository_root(start)).map(Path::to_path_buf)
            }
            _ => self.folders.iter().find_map(|start| {
                start.join(name).canonicalize().ok().filter(|path| path.is_dir())
            }),
        };
        let (folder, name, revision) = match text.split_once('@') {
            Some((name, revision)) if folder(text).is_none() => {
                (folder(name)?, name, Some(revision.into()).filter(|revision| revision != "."))
            }
            _ => (folder(text)?, text, None),
        };
        let is_artifact = unitsmith_artifact::is_artifact(&DiskFs::new(&folder), &folder);
        (!is_artifact).then(|| Side::Flux { folder, written: name.into(), revision, entry: None })
    }

    fn opened(&self, side: &Side) -> Result<Opened> {
        let Side::Flux { folder, revision, .. } = side else {
            return Err(Error::environment(format!("`{side}` is no Flux repository")));
        };
        let open = || Ok((self.open_repository(folder, revision.as_deref())?, Arc::default()));
        self.repositories.get((folder.clone(), revision.clone()), open)
    }

    fn open_repository(&self, folder: &Path, revision: Option<&str>) -> Result<FluxRepository> {
        let mut repository = match revision {
            Some(revision) => {
                let tree = Revision::open(folder, revision)?;
                let root = tree.folder().to_owned();
                FluxRepository::new(Arc::new(tree), &root)
            }
            None => {
                let fs = DiskFs::new(self.folders.first().map_or(folder, |start| start));
                FluxRepository::new(Arc::new(fs.confined_to(folder)), folder)
            }
        };
        repository.on_disk = Some(folder.into());
        repository.url =
            remote_url(folder, "origin").filter(|_| repository_root(folder) == Some(folder));
        Ok(repository)
    }

    fn flux(&self) -> Result<&Flux> {
        self.flux
            .as_ref()
            .ok_or_else(|| Error::environment("a Flux repository needs an entry point"))
    }

    /// The repository of `side`, and the options for its one cluster.
    fn cluster(&self, side: &Side) -> Result<(FluxRepository, FluxOptions)> {
        let (flux, repository) = (self.flux()?, self.opened(side)?.0);
        let mut options = flux.options.clone();
        if flux.clusters.is_some() {
            let found = self.entry_points(side)?;
            options.is_one_of_many = found.len() > 1;
            options.entry = match (side, &found[..]) {
                (Side::Flux { entry: Some(entry), .. }, _) | (_, [entry]) => entry.clone(),
                _ => return Err(no_one_cluster(side, &found)),
            };
        }
        Ok((repository, options))
    }

    pub(crate) fn load_flux(&self, side: &Side) -> Result<Release> {
        let (repository, options) = self.cluster(side)?;
        self.flux()?.renderer.release(&repository, &options)
    }

    /// Both sides, as far as the change reaches. `None` unless both are Flux repositories whose
    /// entry points can be walked.
    pub(crate) fn load_change(&self, before: &Side, after: &Side) -> Option<(Release, Release)> {
        let flux = self.flux.as_ref().filter(|flux| !flux.renders_all)?;
        let ((was, old_options), (now, options)) =
            (self.cluster(before).ok()?, self.cluster(after).ok()?);
        let load = |options: &FluxOptions| {
            let (mut old, mut new) =
                flux.renderer.change((&was, &old_options), (&now, options)).ok()?;
            (old.name, new.name) = (before.to_string(), after.to_string());
            Some((old, new))
        };
        let sides = load(&options)?;
        Some(with_orphans(sides, options, load))
    }

    /// [`with_orphans`], for two sides that are rendered whole.
    pub(crate) fn with_orphans(
        &self,
        side: &Side,
        sides: (Release, Release),
    ) -> (Release, Release) {
        let (Ok((repository, options)), Some(flux)) = (self.cluster(side), &self.flux) else {
            return sides;
        };
        let old = sides.0.clone();
        let load = |options: &FluxOptions| {
            let mut new = flux.renderer.release(&repository, options).ok()?;
            new.name = side.to_string();
            Some((old, new))
        };
        with_orphans(sides, options, load)
    }

    pub(crate) fn lacks_entry_point(&self, side: &Side) -> bool {
        self.cluster(side).is_ok_and(|(repository, options)| {
            repository
                .fs
                .kind(&repository.root.join(options.entry.trim_start_matches('/')))
                .is_none()
        })
    }

    /// The folders of a repository that clusters seem to be bootstrapped from.
    pub fn entry_points(&self, side: &Side) -> Result<Vec<String>> {
        let (repository, found) = match side {
            Side::Path { path, written } => {
                let (folder, written) = (path.clone(), written.clone());
                self.opened(&Side::Flux { folder, written, revision: None, entry: None })?
            }
            _ => self.opened(side)?,
        };
        // The search runs on all cores, so no lock may be held during it.
        let known = found.get().cloned().unwrap_or_else(|| flux_entry_points(&repository));
        Ok(found.get_or_init(|| known).clone())
    }

    /// Writes the workspace that `side` turns into. `out` must be new or empty.
    pub fn import(&self, side: &Side, out: &Path) -> Result<Imported> {
        let (repository, options) = self.cluster(side)?;
        let check = || match fs::read_dir(out).map(|mut entries| {
            entries.any(|entry| entry.is_ok_and(|entry| entry.file_name() != ".git"))
        }) {
            Ok(false) => Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            _ => Err(Error::environment(format!("{} is not an empty folder", out.display()))
                .obstacle(Obstacle::NotEmpty)),
        };
        check()?;
        let imported = self.flux()?.renderer.import(&repository, &options, &self.context)?;
        // The file that marks a workspace comes last, so that an interrupted run leaves none.
        let mut files: Vec<_> = imported.files.iter().collect();
        files.sort_by_key(|(path, _)| *path == Path::new(WORKSPACE_FILES[0]));
        for (path, bytes) in files.into_iter().map(|(path, bytes)| (out.join(path), bytes)) {
            write_atomically(&path, bytes).map_err(|cause| {
                Error::environment(format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        Ok(imported)
    }
}

/// The error for a side in which no cluster, or several, were `found` where one is needed.
pub(crate) fn no_one_cluster(side: &Side, found: &[String]) -> Error {
    let message = match found {
        [] => format!("no Flux cluster was found in `{side}`"),
        _ => format!("`{side}` has several clusters, and one is needed here: {}", found.join(", ")),
    };
    Error::environment(message).obstacle(Obstacle::NoOneCluster)
}

/// A Kustomization that leaves the old side and is not pruned runs on, and reads the new files. If
/// one then deletes something, this gives the sides that `load` makes with those in the new one.
fn with_orphans(
    (old, new): (Release, Release),
    mut options: FluxOptions,
    load: impl FnOnce(&FluxOptions) -> Option<(Release, Release)>,
) -> (Release, Release) {
    let names: BTreeSet<_> = new.units.iter().map(|unit| &unit.name).collect();
    if old.units.iter().all(|unit| names.contains(&unit.name)) {
        return (old, new);
    }
    let deletions =
        |old, new| fates(old, new).removed.iter().filter(|gone| gone.fate.deletes()).count();
    let abandoned = fates(&old, &new).owners.into_iter().filter(|owner| {
        let runs = owner
            .before
            .unit
            .applier
            .kustomization()
            .is_some_and(|kustomization| !kustomization.suspended);
        owner.fate == OwnerFate::Abandoned && runs
    });
    options.orphans =
        abandoned.filter_map(|owner| Some(owner.before.definition?.object.clone())).collect();
    match (!options.orphans.is_empty()).then(|| load(&options)).flatten() {
        Some((was, mut running)) if deletions(&was, &running) > deletions(&old, &new) => {
            // One whose folder is gone fails, and so deletes nothing. That is no fault of the change.
            let is_own = |unit: &String| names.contains(unit);
            running.findings.retain(|finding| finding.unit.as_ref().is_none_or(is_own));
            (was, running)
        }
        _ => (old, new),
    }
}

impl Proof for Context {
    fn build(&self, files: &BTreeMap<PathBuf, Vec<u8>>, overlay: &str) -> Result<(Release, Lock)> {
        let fs = Arc::new(MemoryFs::from_iter(files.clone()));
        let plan = Workspace::load(fs.clone(), Path::new("/"))?.plan(overlay, None)?;
        let sources = Sources::new(&self.fetcher, Lock::default(), LockMode::Extend);
        let release = Renderer::new(fs, sources.clone(), &self.tools).release(&plan);
        Ok((release, sources.used()))
    }

    fn check(&self, release: &Release) -> Vec<Finding> {
        unitsmith_review::check(release)
    }
}
