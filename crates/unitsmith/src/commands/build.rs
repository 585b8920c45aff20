//! `unitsmith build`: renders and checks overlays, and writes their artifacts.
//!
//! All overlays are checked before any is written. Failures are collected and not returned, so that
//! the JSON output is printed for a failed build too.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;
use unitsmith_artifact::{Artifact, OutputFolder, check_destination, folder_name};
use unitsmith_model::{Error, Finding, Release, Result};
use unitsmith_ops::Shard;
use unitsmith_report::findings_json;
use unitsmith_review::{causes, tally};

use crate::app::{App, Sharding, Upgrade};
use crate::exit::Exit;
use crate::formats::TextOrJson;
use crate::output::{count, print_json, say};

/// Build overlays into artifacts for Flux
///
/// Nothing is written unless every overlay builds without an error.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The overlays to build [default: the workspace's `default`]
    #[arg(value_name = "OVERLAY")]
    overlays: Vec<String>,
    /// Build every overlay
    #[arg(long, conflicts_with = "overlays")]
    all: bool,
    /// Build only the overlays whose artifact differs from that at this git revision. It implies
    /// --all unless overlays are named
    #[arg(long, value_name = "GITREV")]
    changed_since: Option<String>,
    /// The folder that gets a folder for each overlay [default: dist in the workspace]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    upgrade: Upgrade,
    /// With `json`, one object is printed, also when the build fails
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    sharding: Sharding,
}

struct BuiltOverlay {
    release: Release,
    findings: Vec<Finding>,
    /// Set once the artifact is there.
    folder: Option<PathBuf>,
}

#[derive(Default)]
struct Outcome {
    built: Vec<BuiltOverlay>,
    /// What went wrong outside any release.
    failures: Vec<Finding>,
}

impl Outcome {
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.failures.iter().chain(self.built.iter().flat_map(|built| &built.findings))
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    args.sharding.apply(app);
    let mut outcome = Outcome::default();
    if let Err(error) = build(app, &args, &mut outcome) {
        outcome.failures.push(error.into_finding());
    }
    match args.format {
        TextOrJson::Text => print_summary(app, &outcome),
        TextOrJson::Json => print_json(&to_json(&outcome))?,
    }
    Ok(app.exit(outcome.findings()))
}

fn build(app: &App, args: &Args, outcome: &mut Outcome) -> Result<()> {
    let (project, loader) = (app.project()?, app.loader()?);
    let mut overlays = match &args.overlays[..] {
        [] if args.all || args.changed_since.is_some() || app.shard() != Shard::WHOLE => {
            project.overlays()?
        }
        [] => vec![project.workspace.default_overlay()?],
        named => named.iter().map(String::as_str).collect(),
    };
    overlays.sort_unstable();
    overlays.dedup();
    overlays.retain(|name| app.shard().has(name));
    let previous = args.upgrade.previous(&loader)?;
    let plan = |overlay| loader.plan(overlay, None, previous.as_ref());
    let mut plans = Vec::new();
    for planned in overlays.into_par_iter().map(plan).collect::<Vec<_>>() {
        let promised =
            planned.as_ref().map_err(Error::clone).and_then(|plan| loader.promised(plan));
        outcome.failures.extend(promised.err().map(Error::into_finding));
        plans.extend(planned);
    }
    if let Some(revision) = &args.changed_since {
        // `@main` is how a side names a revision. To git, `@` and `@~1` stand for HEAD.
        let bare =
            revision.strip_prefix('@').filter(|rest| rest.starts_with(char::is_alphanumeric));
        let (revision, all) = (bare.unwrap_or(revision), plans.len());
        plans = loader.changed_since(revision, plans, previous.as_ref())?;
        say(format!("{} of {} changed since {revision}", plans.len(), count(all, "overlay")));
    } else if plans.is_empty() && outcome.failures.is_empty() {
        say("no overlay falls to this shard");
    }
    let check = |release| BuiltOverlay {
        findings: unitsmith_review::check(&release),
        release,
        folder: None,
    };
    outcome.built = project.renderer()?.releases(&plans).into_par_iter().map(check).collect();
    if app.exit(outcome.findings()) != Exit::Fine {
        return Ok(());
    }

    let dist = || {
        let refuse = |cause| Error::input(format!("cannot write dist: {cause}")).hint("pass --out");
        project.real(&project.folder().join("dist")).map_err(refuse)
    };
    let out = args.out.clone().map_or_else(dist, Ok)?;
    let folder = |built: &BuiltOverlay| out.join(folder_name(&built.release));
    outcome.built.iter().try_for_each(|built| check_destination(&folder(built)))?;
    let output_folder = OutputFolder::open(&out)?;
    outcome.built.par_iter_mut().try_for_each(|built| {
        output_folder.put(&folder_name(&built.release), &Artifact::new(&built.release)?)?;
        built.folder = Some(folder(built));
        Ok(())
    })
}

fn print_summary(app: &App, outcome: &Outcome) {
    app.warn(outcome.findings());
    for BuiltOverlay { release, findings, folder } in &outcome.built {
        let (name, tally) = (folder_name(release), tally(causes(findings)));
        let size = format!(
            "{}, {}",
            count(release.units.len(), "unit"),
            count(release.objects().count(), "object")
        );
        say(match folder {
            Some(folder) => format!("built {} ({size}; {tally})", app.shown(folder)),
            None if app.exit(findings) == Exit::Fine => {
                format!("{name} is fine, but was not written")
            }
            None => format!("{name} was not built: {tally}"),
        });
    }
}

fn to_json(outcome: &Outcome) -> serde_json::Value {
    let mut findings = findings_json(&outcome.failures);
    let mut artifacts = Vec::new();
    for BuiltOverlay { release, findings: own, folder } in &outcome.built {
        findings.extend(findings_json(own).into_iter().map(|mut finding| {
            finding["overlay"] = json!(release.name);
            finding
        }));
        artifacts.extend(folder.iter().map(|folder| {
            json!({
                "overlay": release.name,
                "from": release.from,
                "path": folder.to_string_lossy(),
                "units": release.units.len(),
                "objects": release.objects().count(),
            })
        }));
    }
    json!({"format": 1, "findings": findings, "artifacts": artifacts})
}
