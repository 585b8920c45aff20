//! A workspace as operations see it, and what a run shares between workspaces.
//!
//! A [`Project`] ties a workspace's files to its lock and to a renderer. One run may have several,
//! such as the working tree, a git revision and a bump that is not yet written. They share one
//! [`Context`], so that a source is fetched only once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use unitsmith_artifact::{Cosign, Signer};
use unitsmith_model::{Error, Fs, Obstacle, Result};
use unitsmith_render::{Renderer, Tools};
use unitsmith_source::{
    DiskFs, Fetcher, Lock, LockMode, Revision, Settings, Sources, repository_root,
};
use unitsmith_workspace::{WORKSPACE_FILES, Workspace};

use crate::Shard;

/// What all the work of one run shares: what was fetched, parsed, and rendered by helm.
#[derive(Clone)]
pub struct Context {
    /// Reaches remote sources, through the cache.
    pub fetcher: Fetcher,
    /// Who must have signed each published artifact that is read.
    pub signer: Option<(Cosign, Signer)>,
    pub(crate) tools: Tools,
}

impl Context {
    /// A context that keeps no renders between runs. `helm` is a program that renders charts in the
    /// place of the built-in engine.
    pub fn new(settings: Settings, helm: Option<PathBuf>) -> Self {
        Self { fetcher: Fetcher::new(settings), signer: None, tools: Tools::new(helm) }
    }

    /// Keeps renders in the cache. `program` is the running binary: no other may use them.
    pub fn caching_renders(self, program: PathBuf) -> Self {
        Self { tools: self.tools.caching(program), ..self }
    }

    /// Follows each field of a chart to its template's line and to its values, for `blame`.
    pub fn tracing_charts(self) -> Self {
        Self { tools: self.tools.tracing(), ..self }
    }

    /// Renders charts with another program, or with the built-in engine. The tools start anew,
    /// without the render cache and without tracing.
    pub fn with_helm(self, helm: Option<PathBuf>) -> Self {
        Self { tools: Tools::new(helm), ..self }
    }

    /// The same context with nothing in memory, and a cache that lists what is used.
    pub(crate) fn watched(&self) -> Self {
        Self { fetcher: self.fetcher.watched(), signer: None, tools: self.tools.afresh() }
    }

    /// A renderer for files that no lock covers.
    pub fn unlocked(&self, fs: Arc<dyn Fs>) -> Renderer {
        Renderer::new(fs, Sources::unlocked(&self.fetcher), &self.tools)
    }
}

/// A workspace with its lock: on disk, at a git revision, or as an edit would leave it.
#[derive(Clone)]
pub struct Project {
    /// Its units and overlays.
    pub workspace: Workspace,
    pub(crate) context: Context,
    /// Where the workspace is on disk, whatever its files are read from.
    folder: PathBuf,
    pub(crate) mode: LockMode,
    /// A broken lock stops only what needs it.
    pub(crate) lock: Arc<Result<Lock>>,
    renderer: Arc<Renderer>,
    pub(crate) shard: Shard,
}

impl Project {
    /// The workspace that `folder` is in.
    pub fn find(context: &Context, folder: &Path) -> Result<Self> {
        Self::open(
            context,
            folder.ancestors().find(|folder| is_workspace(folder)).unwrap_or(folder),
        )
    }

    /// The workspace in `folder`. It can read its git repository's files, and no others.
    pub fn open(context: &Context, folder: &Path) -> Result<Self> {
        let root =
            folder.canonicalize().ok().filter(|root| is_workspace(root)).ok_or_else(|| {
                Error::environment(format!(
                    "{} is not a workspace: it has no unitsmith.yaml",
                    folder.display()
                ))
                .hint("`unitsmith init` starts one")
            })?;
        let fs = DiskFs::new(&root).confined_to(repository_root(&root).unwrap_or(&root));
        Self::load(context, Arc::new(fs), &root, &root)
    }

    /// The same workspace at a git revision, with the lock that it had there.
    pub fn at(&self, revision: &str) -> Result<Self> {
        let tree = Revision::open(&self.folder, revision)?;
        let root = tree.folder().to_owned();
        if !WORKSPACE_FILES.iter().any(|name| tree.kind(&root.join(name)).is_some()) {
            return Err(Error::input(format!("there is no workspace at `{revision}`")));
        }
        Ok(Self::load(&self.context, Arc::new(tree), &root, &self.folder)?.sharded(self.shard))
    }

    pub(crate) fn exists_at(&self, revision: &str) -> Result<bool> {
        let tree = Revision::open(&self.folder, revision)?;
        Ok(WORKSPACE_FILES.iter().any(|name| tree.kind(&tree.folder().join(name)).is_some()))
    }

    /// The same workspace, read from `fs`, in which it has the same root.
    pub(crate) fn with_files(&self, fs: Arc<dyn Fs>) -> Result<Self> {
        Self::load(&self.context, fs, self.workspace.root(), &self.folder)
    }

    fn load(context: &Context, fs: Arc<dyn Fs>, root: &Path, folder: &Path) -> Result<Self> {
        let lock = Arc::new(Lock::read(&*fs, root));
        let workspace = Workspace::load(fs, root)?;
        let mode = LockMode::Enforce;
        let renderer = renderer(context, &workspace, &lock, mode);
        Ok(Self {
            workspace,
            context: context.clone(),
            folder: folder.into(),
            mode,
            lock,
            renderer,
            shard: Shard::WHOLE,
        })
    }

    /// The same project under another reading of its lock, with nothing rendered yet.
    pub(crate) fn with_mode(&self, mode: LockMode) -> Self {
        Self {
            mode,
            renderer: renderer(&self.context, &self.workspace, &self.lock, mode),
            ..self.clone()
        }
    }

    pub(crate) fn in_context(&self, context: &Context) -> Self {
        Self { context: context.clone(), ..self.clone() }.with_mode(self.mode)
    }

    /// The overlays that can be built. Having none is an error, so that no run passes on nothing.
    pub fn overlays(&self) -> Result<Vec<&str>> {
        let all =
            Some(self.workspace.overlays()).filter(|all| !all.is_empty()).ok_or_else(|| {
                Error::input("the workspace has no overlays").hint("add overlays/NAME/overlay.yaml")
            })?;
        Ok(all.into_iter().filter(|name| self.shard.has(name)).collect())
    }

    /// Work on every overlay is then done on this shard's only. Locking is not.
    pub fn sharded(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// The overlays of this shard. Unlike for [`overlays`](Self::overlays), having none is no
    /// error.
    pub(crate) fn own_overlays(&self) -> Vec<&str> {
        self.workspace.overlays().into_iter().filter(|name| self.shard.has(name)).collect()
    }

    /// Renders these overlays' units side by side, so that no two tasks later do the same one.
    pub(crate) fn warm(&self, overlays: &[&str]) {
        let plans: Vec<_> =
            overlays.par_iter().filter_map(|name| self.workspace.plan(name, None).ok()).collect();
        drop(self.renderer().map(|renderer| renderer.releases(&plans)));
    }

    /// Where the workspace is on disk, even if its files are read from a git revision.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The lock as it was read. Fails if the file is broken, or of a newer format.
    pub fn lock(&self) -> Result<&Lock> {
        Result::as_ref(&self.lock).map_err(|error| {
            match error.finding().obstacle == Some(Obstacle::NewerFormat) {
                true => error.clone(),
                false => error.clone().hint("`unitsmith lock` writes it anew"),
            }
        })
    }

    /// The renderer for this project's plans. Fails if the lock is needed, and broken.
    pub fn renderer(&self) -> Result<&Renderer> {
        if self.mode != LockMode::Update {
            self.lock()?;
        }
        Ok(&self.renderer)
    }
}

pub(crate) fn is_workspace(folder: &Path) -> bool {
    WORKSPACE_FILES.iter().any(|name| folder.join(name).is_file())
}

fn renderer(
    context: &Context,
    workspace: &Workspace,
    lock: &Result<Lock>,
    mode: LockMode,
) -> Arc<Renderer> {
    let sources = Sources::new(&context.fetcher, lock.clone().unwrap_or_default(), mode);
    Arc::new(
        Renderer::new(
            workspace.fs().clone(),
            sources.limited_to(workspace.allowed_sources()),
            &context.tools,
        )
        .in_workspace(workspace.root()),
    )
}
