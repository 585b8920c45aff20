//! What every command is handed: the global options, and what follows from them.
//!
//! The context and the project are made on first use, so a command that needs no workspace runs
//! without one. Whatever changes how they are made has to be set before that. This is also where a
//! library's finding gets the hint that names a flag.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use clap::ColorChoice;
use unitsmith_artifact::{Cosign, Signer};
use unitsmith_kustomize::KUSTOMIZATION_FILES;
use unitsmith_model::{Error, Finding, Fs, Obstacle, Result, Severity};
use unitsmith_ops::{Context, Loader, Project, Shard, Side};
use unitsmith_report::Terminal;
use unitsmith_source::{DiskFs, is_checked_out, repository_root};
use unitsmith_workspace::{Previous, WORKSPACE_FILES};

use crate::exit::Exit;
use crate::progress::StatusLine;
use crate::{environment, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The workspace [default: the one that the current folder is in]
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub(crate) workspace: Option<PathBuf>,
    /// Read only the cache, and mirrors on disk
    #[arg(long, global = true)]
    offline: bool,
    /// Fail on warnings too
    #[arg(long, global = true)]
    pub(crate) strict: bool,
    /// Speak HTTP to the registries of published artifacts, and to those on this machine
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) plain_http: bool,
    /// Trust the certificate authorities in this PEM file too, except for git
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub(crate) ca_file: Option<PathBuf>,
    /// Render every unit afresh. Sources still come from the cache
    #[arg(long, global = true, hide_short_help = true)]
    no_render_cache: bool,
    /// When to colour reports
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

/// The state of one run.
pub(crate) struct App {
    pub(crate) global: Global,
    pub(crate) current_folder: PathBuf,
    shard: OnceLock<Shard>,
    traces_charts: AtomicBool,
    /// A folder that the command line names as a source.
    consented: OnceLock<PathBuf>,
    context: OnceLock<Result<Context>>,
    project: OnceLock<Result<Project>>,
}

impl App {
    pub(crate) fn new(global: Global) -> Self {
        let current_folder = std::env::current_dir().unwrap_or_default();
        Self {
            global,
            current_folder,
            shard: OnceLock::new(),
            traces_charts: AtomicBool::new(false),
            consented: OnceLock::new(),
            context: OnceLock::new(),
            project: OnceLock::new(),
        }
    }

    /// Has charts say where each field is from. It counts only before anything is loaded.
    pub(crate) fn trace_charts(&self) {
        self.traces_charts.store(true, Ordering::Relaxed);
    }

    /// The run's context, from the environment and the global options.
    pub(crate) fn context(&self) -> Result<Context> {
        let make = || {
            let mut settings = environment::settings()?;
            if is_checked_out(&settings.cache) {
                let message =
                    format!("git tracks files in the cache, {}", self.shown(&settings.cache));
                return Err(Error::input(message).hint("remove them: a build would believe them"));
            }
            settings.repository = self.repository();
            settings.consented.extend(self.consented.get().cloned());
            settings.offline = self.global.offline;
            settings.plain_http = self.global.plain_http;
            settings.ca_file = self.global.ca_file.clone();
            if io::stderr().is_terminal() {
                let line = StatusLine::default();
                settings.progress = Arc::new(move |progress| line.update(progress));
            }
            let mut context = Context::new(settings, environment::helm());
            if let Some(program) =
                std::env::current_exe().ok().filter(|_| !self.global.no_render_cache)
            {
                context = context.caching_renders(program);
            }
            if self.traces_charts.load(Ordering::Relaxed) {
                context = context.tracing_charts();
            }
            context.signer = environment::verify_key().map(|key| (self.cosign(), Signer::Key(key)));
            Ok(context)
        };
        self.context.get_or_init(make).clone()
    }

    /// The top of the git repository that the command runs in, or else of its workspace.
    fn repository(&self) -> Option<PathBuf> {
        let folder = self.current_folder.join(self.global.workspace.clone().unwrap_or_default());
        let folder = folder.canonicalize().ok()?;
        let is_workspace =
            |top: &&Path| WORKSPACE_FILES.iter().any(|name| top.join(name).is_file());
        repository_root(&folder)
            .or_else(|| folder.ancestors().find(is_workspace))
            .map(Path::to_owned)
    }

    /// Lets sources be read from `folder`. It comes before the first use of the context.
    pub(crate) fn consent_to(&self, folder: &Path) {
        self.consented.set(folder.canonicalize().unwrap_or_else(|_| folder.into())).ok();
    }

    pub(crate) fn cosign(&self) -> Cosign {
        Cosign { program: environment::program("cosign"), ca_file: self.global.ca_file.clone() }
    }

    /// The workspace's folder, or else the current one.
    pub(crate) fn folder(&self) -> PathBuf {
        self.project()
            .map_or_else(|_| self.current_folder.clone(), |project| project.folder().into())
    }

    /// The workspace that `-C` names, or else the one around the current folder.
    pub(crate) fn project(&self) -> Result<Project> {
        let open = || match &self.global.workspace {
            Some(folder) => Project::open(&self.context()?, folder),
            None => Project::find(&self.context()?, &self.current_folder),
        };
        self.project.get_or_init(open).clone().map(|project| project.sharded(self.shard()))
    }

    pub(crate) fn shard(&self) -> Shard {
        self.shard.get().copied().unwrap_or(Shard::WHOLE)
    }

    /// For a command that writes to the workspace, before it opens that.
    pub(crate) fn lock_workspace(&self) -> Option<std::fs::File> {
        unitsmith_ops::lock_workspace(
            &self.current_folder.join(self.global.workspace.clone().unwrap_or_default()),
        )
    }

    /// A loader that looks for a path in the current folder first, and then in the workspace.
    pub(crate) fn loader(&self) -> Result<Loader> {
        let mut loader = Loader::new(&self.context()?, self.project());
        if let Some(folder) = &self.global.workspace {
            loader = loader.paths_from(&self.current_folder.join(folder));
        }
        Ok(loader.paths_from(&self.current_folder))
    }

    /// The side that is named, or else the default overlay.
    pub(crate) fn side(&self, loader: &Loader, named: Option<&str>) -> Result<Side> {
        match named {
            Some(text) => loader.side(text).inspect(|side| suggest_flux(loader, side)),
            None if loader.reads_flux() => match loader.side("@.") {
                Ok(side @ Side::Flux { .. }) => Ok(side),
                _ => loader.side("."),
            },
            None => loader.side(self.project()?.workspace.default_overlay()?),
        }
    }

    pub(crate) fn colors(&self, stream: &impl IsTerminal) -> bool {
        match self.global.color {
            ColorChoice::Auto => stream.is_terminal() && !environment::forbids_color(),
            choice => choice == ColorChoice::Always,
        }
    }

    /// The text of a file that a finding names, for its excerpt.
    pub(crate) fn source(&self, file: &str) -> Option<String> {
        let workspace =
            self.project.get().and_then(|project| Some(project.as_ref().ok()?.folder()));
        let mut folders = workspace
            .or(self.global.workspace.as_deref())
            .into_iter()
            .chain([&*self.current_folder]);
        // The finding may be of another revision, and the file a link by now.
        let read = |folder: &Path| {
            let path = std::path::absolute(folder.join(file)).ok()?;
            let named = unitsmith_model::normalize(&path);
            let fence = repository_root(&named).or(named.parent())?;
            DiskFs::new(folder).confined_to(fence).read(&path).ok()
        };
        let bytes = folders.find_map(read)?;
        String::from_utf8(bytes).ok()
    }

    /// Shows each finding once on stderr, and says how they end the run.
    pub(crate) fn report<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Exit {
        let mut seen = HashSet::new();
        let findings: Vec<_> = findings
            .into_iter()
            .filter(|finding| seen.insert(*finding))
            .cloned()
            .map(with_flag_hint)
            .collect();
        if !findings.is_empty() {
            let read = |file: &str| self.source(file);
            output::say(
                Terminal::plain()
                    .color(self.colors(&io::stderr()))
                    .sources(&read)
                    .findings(&findings)
                    .trim_end(),
            );
        }
        self.exit(&findings)
    }

    /// [`report`](Self::report) without notes and waived findings, which are for a review.
    pub(crate) fn warn<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Exit {
        self.report(
            findings
                .into_iter()
                .filter(|finding| finding.severity > Severity::Note && finding.waived.is_none()),
        )
    }

    pub(crate) fn exit<'a>(&self, findings: impl IntoIterator<Item = &'a Finding>) -> Exit {
        Exit::of(findings, self.global.strict)
    }

    /// Where a file that a flag names is. A merge request may have put a link on the way to it.
    pub(crate) fn destination(&self, file: &Path) -> Result<PathBuf> {
        let path = unitsmith_model::normalize(&self.current_folder.join(file));
        let top = repository_root(&self.current_folder).filter(|top| path.starts_with(top));
        let Some(top) = top else { return Ok(path) };
        DiskFs::new(top).confined_to(top).destination(&path).map_err(|cause| {
            Error::environment(format!("cannot write {}: {cause}", file.display()))
        })
    }

    /// `path` as the user would type it.
    pub(crate) fn shown<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.current_folder).unwrap_or(path).display()
    }
}

/// Read as plain manifests, a Flux repository gives findings that mean nothing.
pub(crate) fn suggest_flux(loader: &Loader, side: &Side) {
    let Side::Path { path, written } = side else { return };
    let is_plain =
        path.is_dir() && KUSTOMIZATION_FILES.iter().all(|name| !path.join(name).exists());
    if is_plain && !path.join("release.json").exists() {
        let flags: Vec<_> = loader
            .entry_points(side)
            .iter()
            .flatten()
            .map(|entry| format!("`--flux {entry}`"))
            .collect();
        if !flags.is_empty() {
            output::say(format!(
                "note: `{written}` looks like a Flux repository; try {}",
                flags.join(" or ")
            ));
        }
    }
}

/// The libraries know no flags.
pub(crate) fn with_flag_hint(finding: Finding) -> Finding {
    let hint = match finding.obstacle {
        Some(Obstacle::NoTls) => {
            "if it is a registry without TLS, use --plain-http or UNITSMITH_PLAIN_HTTP"
        }
        Some(Obstacle::UnknownAuthority) => "name its certificate authority with --ca-file",
        Some(Obstacle::TagTaken) => "publish under a new tag, or move this one with --moving",
        Some(Obstacle::UnknownPredecessor) => {
            "name the release that this one replaces with --from, or put a version in each tag"
        }
        Some(Obstacle::OutsideRepository) => {
            "to allow it, name its folder in UNITSMITH_ALLOWED_SOURCES, as in `file:///srv/git/,https://`"
        }
        Some(Obstacle::HelmDisabled) => "pass --enable-helm; in a unit, use `chart:`",
        Some(Obstacle::NotEmpty) => "name another with --out DIR",
        Some(Obstacle::NoOneCluster) => {
            "name the folder that the cluster starts from, with --flux PATH"
        }
        _ => return finding,
    };
    finding.hint(hint)
}

/// The option that turns an overlay into an upgrade.
#[derive(clap::Args)]
pub(crate) struct Upgrade {
    /// Treat it as an upgrade from this side: an overlay, OVERLAY@GITREV, an artifact, or oci://REFERENCE
    #[arg(long, value_name = "SIDE")]
    from: Option<String>,
}

impl Upgrade {
    pub(crate) fn is_named(&self) -> bool {
        self.from.is_some()
    }

    /// The side for one of several overlays: `{overlay}` and `@GITREV` stand for that one. None if
    /// the overlay is new since then.
    pub(crate) fn side(&self, loader: &Loader, name: &str) -> Result<Option<Side>> {
        let side = self.from.as_ref().map(|text| loader.side(&text.replace("{overlay}", name)));
        Ok(match side.transpose()? {
            Some(Side::Every { revision }) if !name.is_empty() => {
                let is_known = loader.project(revision.as_deref())?.workspace.has_overlay(name);
                if !is_known {
                    output::say(format!("note: `{name}` is new since that revision"));
                }
                is_known.then(|| Side::Overlay { name: name.into(), revision })
            }
            side => side,
        })
    }

    pub(crate) fn previous(&self, loader: &Loader) -> Result<Option<Previous>> {
        self.from.as_deref().map(|side| loader.previous(&loader.side(side)?)).transpose()
    }
}

/// The option of the commands that work on every overlay.
#[derive(clap::Args)]
pub(crate) struct Sharding {
    /// Take only this share of the overlays, as the Kth of N parallel jobs
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl Sharding {
    pub(crate) fn apply(&self, app: &App) {
        if let Some(shard) = self.shard {
            app.shard.get_or_init(|| shard);
        }
    }
}
