//! Flux repositories as sides, and their import.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use unitsmith_delivery::{OwnerFate, fates};
use unitsmith_flux::{
    FluxOptions, FluxRenderer, FluxRepository, Imported, Proof, flux_entry_points,
};
use unitsmith_model::{Error, Finding, MemoryFs, Object, Release, Result};
use unitsmith_render::Renderer;
use unitsmith_source::{
    DiskFs, Lock, LockMode, Revision, Sources, remote_url, repository_root, write_atomically,
};
use unitsmith_workspace::{WORKSPACE_FILES, Workspace};

use crate::loader::Flux;
use crate::{Context, Loader, Side};

impl Loader {
    /// A folder, `FOLDER@GITREV` and `@GITREV` then name a Flux repository.
    pub fn with_flux(mut self, options: FluxOptions) -> Self {
        let renderer = FluxRenderer::new(
            Sources::unlocked(&self.context.fetcher),
            &self.context.tools.engines,
        );
        self.flux = Some(Flux { options, renderer });
        self
    }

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
            "" => self.folders.iter().find_map(|it| repository_root(it)).map(Path::to_path_buf),
            _ => self
                .folders
                .iter()
                .find_map(|it| it.join(name).canonicalize().ok().filter(|it| it.is_dir())),
        };
        let (folder, name, revision) = match text.split_once('@') {
            Some((name, revision)) if folder(text).is_none() => {
                (folder(name)?, name, Some(revision.into()).filter(|it| it != "."))
            }
            _ => (folder(text)?, text, None),
        };
        let is_artifact = unitsmith_artifact::is_artifact(&DiskFs::new(&folder), &folder);
        (!is_artifact).then(|| Side::Flux { folder, written: name.into(), revision })
    }

    fn repository(&self, folder: &Path, revision: Option<&str>) -> Result<FluxRepository> {
        let mut repository = match revision {
            Some(revision) => {
                let tree = Revision::open(folder, revision)?;
                let root = tree.folder().to_owned();
                FluxRepository::new(Arc::new(tree), &root)
            }
            None => {
                let fs = DiskFs::new(self.folders.first().map_or(folder, |it| it));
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

    pub(crate) fn load_flux(&self, folder: &Path, revision: Option<&str>) -> Result<Release> {
        let Flux { options, renderer } = self.flux()?;
        renderer.release(&self.repository(folder, revision)?, options)
    }

    /// A Kustomization that leaves `old` and is not pruned runs on, and reads the new files. If one
    /// then deletes something, this gives `new` with those Kustomizations in it.
    pub(crate) fn with_orphans(&self, side: &Side, old: &Release, new: Release) -> Release {
        let (Side::Flux { folder, revision, .. }, Some(flux)) = (side, &self.flux) else {
            return new;
        };
        let names: BTreeSet<_> = new.units.iter().map(|unit| &unit.name).collect();
        if old.units.iter().all(|unit| names.contains(&unit.name)) {
            return new;
        }
        let deletions = |new| fates(old, new).removed.iter().filter(|it| it.fate.deletes()).count();
        let mut options = flux.options.clone();
        let abandoned = fates(old, &new).owners.into_iter().filter(|owner| {
            let runs = owner.before.unit.applier.kustomization().is_some_and(|it| !it.suspended);
            owner.fate == OwnerFate::Abandoned && runs
        });
        options.orphans =
            abandoned.filter_map(|owner| Some(owner.before.definition?.object.clone())).collect();
        let render = || {
            let repository = self.repository(folder, revision.as_deref()).ok()?;
            let mut running = flux.renderer.release(&repository, &options).ok()?;
            // One whose folder is gone fails, and so deletes nothing. That is no fault of the change.
            let is_own = |unit: &String| names.contains(unit);
            running.findings.retain(|finding| finding.unit.as_ref().is_none_or(is_own));
            running.name = new.name.clone();
            Some(running)
        };
        let running = (!options.orphans.is_empty()).then(render).flatten();
        match running {
            Some(running) if deletions(&running) > deletions(&new) => running,
            _ => new,
        }
    }

    pub(crate) fn lacks_entry_point(&self, side: &Side) -> bool {
        let (Side::Flux { folder, revision, .. }, Some(flux)) = (side, &self.flux) else {
            return false;
        };
        let entry = flux.options.entry.trim_start_matches('/');
        let repository = self.repository(folder, revision.as_deref());
        repository.is_ok_and(|it| it.fs.kind(&it.root.join(entry)).is_none())
    }

    /// The folders of a repository that clusters seem to be bootstrapped from.
    pub fn entry_points(&self, folder: &Path) -> Vec<String> {
        self.repository(folder, None).map(|it| flux_entry_points(&it)).unwrap_or_default()
    }

    /// Writes the workspace that `side` turns into. `out` must be new or empty.
    pub fn import(&self, side: &Side, out: &Path) -> Result<Imported> {
        let (Side::Flux { folder, revision, .. }, Flux { options, renderer }) =
            (side, self.flux()?)
        else {
            return Err(Error::environment(format!("`{side}` is no Flux repository")));
        };
        let check = || match fs::read_dir(out)
            .map(|mut it| it.any(|it| it.is_ok_and(|it| it.file_name() != ".git")))
        {
            Ok(false) => Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            _ => Err(Error::environment(format!("{} is not an empty folder", out.display()))
                .hint("name another with --out DIR")),
        };
        check()?;
        let repository = self.repository(folder, revision.as_deref())?;
        let imported = renderer.import(&repository, options, &self.context)?;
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
