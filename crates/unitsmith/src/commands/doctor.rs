//! `unitsmith doctor`: checks the environment, the workspace and the outside tools.
//!
//! Each check is one row. Only a broken one fails the run; a tool that is absent does not.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;
use unitsmith_model::{Error, Obstacle, Result};
use unitsmith_ops::{Context, Project};
use unitsmith_review::text::columns;
use unitsmith_source::{Revision, repository_root};

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::formats::TextOrJson;
use crate::output::{count, print, print_json};

/// Check that this machine has what the workspace needs
///
/// It reaches no network and no cluster. A tool that only some commands use may be missing.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// With `json`, one object is printed
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

enum Health {
    Fine(String),
    /// Some commands will not work, and this says which.
    Lacking(String),
    Broken(Error),
}

impl From<Result<String>> for Health {
    fn from(result: Result<String>) -> Self {
        result.map_or_else(Self::Broken, Self::Fine)
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let checks = checks(app);
    let rows = checks.iter().map(|(name, health)| {
        let (state, detail) = match health {
            Health::Fine(detail) => ("ok", detail.clone()),
            Health::Lacking(detail) => ("absent", detail.clone()),
            Health::Broken(error) => {
                let hint = error.finding().hint.iter().map(|hint| format!("; {hint}"));
                ("FAILED", error.to_string().replace('\n', " ") + &hint.collect::<String>())
            }
        };
        [state.into(), name.to_string(), detail]
    });
    let rows: Vec<_> = rows.collect();
    match args.format {
        TextOrJson::Text => print(columns(&rows))?,
        TextOrJson::Json => {
            let check = |[state, name, detail]: &[String; 3]| {
                let state = state.to_lowercase();
                json!({"name": name, "state": state, "detail": detail})
            };
            print_json(&json!({"format": 1, "checks": rows.iter().map(check).collect::<Vec<_>>()}))?
        }
    }
    Ok(app.exit(checks.iter().filter_map(|(_, health)| match health {
        Health::Broken(error) => Some(error.finding()),
        _ => None,
    })))
}

fn checks(app: &App) -> Vec<(&'static str, Health)> {
    let mut checks = vec![("unitsmith", Health::Fine(env!("CARGO_PKG_VERSION").into()))];
    if let Err(error) = environment::check_names().and(app.context()) {
        checks.push(("environment", Health::Broken(error)));
    } else {
        checks.extend([("cache", cache(app).into()), ("sources", sources())]);
        workspace(app, &mut checks);
    }
    checks.push(("helm", helm()));
    let servers = ["etcd", "kube-apiserver"]
        .map(|name| (name, tool(environment::server_program(name), "--version", "`rehearse`")));
    checks.extend(servers);
    checks
        .push(("cosign", tool(environment::program("cosign"), "version", "signing and verifying")));
    checks
}

/// Adds the checks of the workspace.
fn workspace(app: &App, checks: &mut Vec<(&'static str, Health)>) {
    match app.project() {
        Ok(project) => {
            let (plans, mut failures) = project.plans();
            failures.extend(
                plans
                    .iter()
                    .flat_map(|plan| &plan.findings)
                    .filter(|finding| finding.code == unitsmith_model::Code::BuildFailed)
                    .cloned(),
            );
            let [units, overlays] = [
                (project.workspace.units().count(), "unit"),
                (project.workspace.overlays().len(), "overlay"),
            ]
            .map(|(number, noun)| count(number, noun));
            let summary = format!("{}: {units}, {overlays}", project.folder().display());
            checks.push((
                "workspace",
                failures
                    .into_iter()
                    .next()
                    .map_or(Ok(summary), |failure| Err(failure.into()))
                    .into(),
            ));
            checks.push(("lock", lock(&project).into()));
            checks.push(("git", git(&project)));
        }
        // Only a workspace that is there has a file to blame.
        Err(error) if error.finding().pos.file().is_some() || app.global.workspace.is_some() => {
            checks.push(("workspace", Health::Broken(error)))
        }
        Err(_) => checks.push(("workspace", Health::Lacking("`unitsmith init` starts one".into()))),
    }
}

fn sources() -> Health {
    let Some(allowed) = environment::settings().ok().and_then(|settings| settings.allowed) else {
        return Health::Fine("any; in CI, set UNITSMITH_ALLOWED_SOURCES".into());
    };
    if allowed.iter().any(|prefix| !prefix.contains(':')) {
        let error = Error::environment("a prefix in UNITSMITH_ALLOWED_SOURCES admits no URL");
        return Health::Broken(error.hint("start each with its scheme, such as https://"));
    }
    Health::Fine(format!("limited to {}", count(allowed.len(), "place")))
}

/// What is not in the cache cannot be rendered here, and so passes.
fn lock(project: &Project) -> Result<String> {
    let pinned = count(project.lock()?.entries().len(), "source");
    let mut settings = environment::settings()?;
    settings.offline = true;
    let offline = Project::open(&Context::new(settings, None), project.folder())?;
    let findings = offline.snapshots()?.findings.into_iter();
    let mut gaps = findings.filter(|finding| finding.obstacle == Some(Obstacle::NotLocked));
    gaps.next().map_or(Ok(format!("pins {pinned}")), |finding| Err(finding.into()))
}

fn cache(app: &App) -> Result<String> {
    app.context()?.fetcher.cache().scratch()?;
    Ok(format!("{} can be written", environment::settings()?.cache.display()))
}

fn git(project: &Project) -> Health {
    let Some(top) = repository_root(project.folder()) else {
        return Health::Lacking("no repository; a side such as @HEAD needs one".into());
    };
    match Revision::open(project.folder(), "HEAD") {
        Err(error) => Health::Lacking(error.to_string()),
        Ok(_) if top.join(".git/shallow").exists() => {
            Health::Fine("a shallow clone: `diff` may need more history".into())
        }
        Ok(head) => Health::Fine(format!("at {}", &head.commit()[..7])),
    }
}

fn helm() -> Health {
    let unusable = |why: String| {
        Health::Broken(
            Error::environment(why).hint("name helm 3 or 4 in UNITSMITH_HELM, or unset it"),
        )
    };
    let Some(program) = environment::helm() else {
        return Health::Fine(format!("built in, as {}", unitsmith_helm::HELM_VERSION));
    };
    if !program.is_absolute() {
        return unusable(format!("`{}` was not found", program.display()));
    }
    match version(&program, "version --short").into() {
        Health::Fine(version) if !version.starts_with("v3") && !version.starts_with("v4") => {
            unusable(version)
        }
        health => health,
    }
}

fn tool(program: Option<PathBuf>, arguments: &str, purpose: &str) -> Health {
    program.map_or(Health::Lacking(format!("needed only for {purpose}")), |program| {
        version(&program, arguments).into()
    })
}

/// The first word that looks like a version, and where the program is.
fn version(program: &Path, arguments: &str) -> Result<String> {
    let broken = |why: String| Error::environment(format!("{} {why}", program.display()));
    let output = Command::new(program).args(arguments.split(' ')).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| broken(format!("cannot be run: {cause}")))?;
    if !output.status.success() {
        return Err(broken(format!("failed: {}", output.status)));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let is_version = |word: &&str| {
        word.contains('.') && word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
    };
    Ok(format!(
        "{} at {}",
        text.split_whitespace().find(is_version).unwrap_or("a version"),
        program.display()
    ))
}
