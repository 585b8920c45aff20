//! `unitsmith flux build` and `unitsmith flux import`, for a repository that is no workspace.
//!
//! Both work on one cluster, and need its entry point named. Without it, the error lists those that
//! were found.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;
use unitsmith_model::{Error, Finding, Object, Release, Result, Version};
use unitsmith_ops::{Loader, Side, mark_repeats};
use unitsmith_report::findings_json;
use unitsmith_review::{Cause, causes};

use super::render::require_unit;
use crate::app::App;
use crate::exit::Exit;
use crate::flux_options::Flux;
use crate::output::{count, print, print_json, say};
use crate::sides::kubernetes;

/// Render an existing Flux repository, or turn it into a workspace
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the objects that Flux would apply, down to each chart's workloads
    ///
    /// A unit that fails is reported, and the others are still printed. Without --flux, it lists
    /// the entry points that it finds.
    Build {
        /// Only this unit; may be repeated
        #[arg(long)]
        unit: Vec<String>,
        /// The objects as YAML, or the units and findings as JSON
        #[arg(long, default_value = "yaml")]
        format: Format,
        #[command(flatten)]
        repository: Repository,
    },
    /// Write a workspace that builds the same objects in the same order
    Import {
        /// A new or empty folder [default: that of -C; else the current one if it is empty; else `workspace`]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        repository: Repository,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
}

#[derive(clap::Args)]
struct Repository {
    /// The root of the repository, `DIR@GITREV`, or `@GITREV`
    #[arg(value_name = "REPO", default_value = ".")]
    side: String,
    /// The Kubernetes version that charts see [default: v1.31.0]
    #[arg(long, value_name = "VERSION", value_parser = kubernetes)]
    kube_version: Option<Version>,
    #[command(flatten)]
    flux: Flux,
}

impl Repository {
    fn open(&self, app: &App) -> Result<(Loader, Side)> {
        let loader = app.loader()?;
        if !self.flux.names_entry() {
            let error = Error::environment(
                "name the folder that the cluster starts from, with --flux PATH",
            );
            let found = match loader.side(&self.side)? {
                side @ Side::Path { .. } => loader.entry_points(&side)?,
                _ => Vec::new(),
            };
            let flags: Vec<_> = found.iter().map(|entry| format!("`--flux {entry}`")).collect();
            return Err(error.hint(match flags.is_empty() {
                true => format!("no Flux Kustomization was found in `{}`", self.side),
                false => format!("this repository has {}", flags.join(", ")),
            }));
        }
        // What is printed here is for a cluster, and is no report.
        let loader = self.flux.apply(app, loader, self.kube_version.as_ref())?;
        let side = loader.side(&self.side)?;
        Ok((loader, side))
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    match args.command {
        Command::Build { unit, format, repository } => match load(app, &repository, &unit) {
            // The process is about to end, so the objects need not be freed.
            Ok(release) => build(app, &std::mem::ManuallyDrop::new(release), format),
            Err(error) if format == Format::Json => {
                print_json(
                    &json!({"format": 1, "units": [], "findings": findings_json([error.finding()])}),
                )?;
                Ok(app.exit([error.finding()]))
            }
            Err(error) => Err(error),
        },
        Command::Import { out, repository } => import(app, &repository, out),
    }
}

fn load(app: &App, repository: &Repository, units: &[String]) -> Result<Release> {
    let (loader, side) = repository.open(app)?;
    let mut release = loader.load(&side, None)?;
    release.findings = unitsmith_review::render_findings(&release);
    for unit in units {
        require_unit(app, &side, unit, release.units.iter().map(|unit| unit.name.as_str()))?;
    }
    if !units.is_empty() {
        release.units.retain(|unit| units.contains(&unit.name));
        release
            .findings
            .retain(|finding| finding.unit.as_ref().is_none_or(|unit| units.contains(unit)));
    }
    mark_repeats(&mut release.findings);
    let once = |cause: &Cause| match cause.first.spans_units {
        true => vec![cause.summary()],
        false => cause.all().cloned().collect(),
    };
    release.findings = causes(&release.findings).iter().flat_map(once).collect();
    Ok(release)
}

fn build(app: &App, release: &Release, format: Format) -> Result<Exit> {
    if format == Format::Json {
        let units = release.units.iter().map(|unit| {
            let objects: Vec<_> = unit.objects.iter().map(Object::id).collect();
            json!({
                "name": unit.name, "version": unit.version, "dependsOn": unit.depends_on,
                "rendered": !unit.failed, "objects": objects,
            })
        });
        let units: Vec<_> = units.collect();
        print_json(
            &json!({"format": 1, "units": units, "findings": findings_json(&release.findings)}),
        )?;
        return Ok(app.exit(&release.findings));
    }
    let units = release.units.par_iter().filter(|unit| !unit.objects.is_empty());
    let text = |unit: &unitsmith_model::Unit| {
        format!("# unit: {}\n{}", unit.name.escape_debug(), Object::stream(&unit.objects))
    };
    print(units.map(text).collect::<Vec<_>>().join("---\n"))?;
    let exit =
        app.report(release.findings.iter().filter(|finding: &&Finding| finding.waived.is_none()));
    let missing: Vec<_> =
        release.units.iter().filter(|unit| unit.failed).map(|unit| unit.name.as_str()).collect();
    if !missing.is_empty() {
        let all = count(release.units.len(), "unit");
        say(format!("not rendered, {} of {all}: {}", missing.len(), missing.join(", ")));
    }
    Ok(exit)
}

fn import(app: &App, repository: &Repository, out: Option<PathBuf>) -> Result<Exit> {
    let is_empty =
        std::fs::read_dir(&app.current_folder).is_ok_and(|mut entries| entries.next().is_none());
    let usual = || if is_empty { "." } else { "workspace" }.into();
    let out = out.or(app.global.workspace.clone()).unwrap_or_else(usual);
    let (loader, side) = repository.open(app)?;
    let imported = loader.import(&side, &app.current_folder.join(&out))?;
    let (units, objects) = (imported.release.units.len(), imported.release.objects().count());
    let mut text = format!(
        "wrote {}: the overlay `{}` builds {} with the same {}, in the same order\n",
        out.display(),
        imported.overlay,
        count(units, "unit"),
        count(objects, "object"),
    );
    if !imported.left_out.is_empty() {
        text += "\nNot carried over as it was:\n";
    }
    for omission in &imported.left_out {
        text +=
            &format!("  {}: {}\n", omission.unit, omission.what.lines().next().unwrap_or_default());
    }
    print(text)?;
    say("\nNext: `unitsmith snapshot` there, and read \"Moving a cluster over\" in docs/flux.md.");
    Ok(Exit::Fine)
}
