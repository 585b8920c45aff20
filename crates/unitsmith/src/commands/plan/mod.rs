//! `unitsmith plan`: shows a route, and makes its steps as bumps.

mod view;

use unitsmith_model::{Error, Result, Version};
use unitsmith_ops::{Project, RouteStep, VersionScope};
use unitsmith_upstream::KUBERNETES;

use self::view::View;
use crate::app::App;
use crate::exit::Exit;
use crate::formats::DocumentFormat;
use crate::output::{count, print, print_json, say};

/// Find the fewest steps to other versions that upstream's rules allow, and review each
///
/// Every state on the way is supported. Other units and the overlay's Kubernetes move too where they must. It exits 1 if there is no way, and names the rules that conflict.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The overlay to start from. The steps pin their versions in it
    overlay: String,
    /// A unit, or `kubernetes`. Without a version it goes to its newest, and `UNIT@v1.12` to that minor's newest patch
    #[arg(value_name = "UNIT[@VERSION]", required = true, value_parser = super::bump::request)]
    targets: Vec<(String, Option<Version>)>,
    /// Make the next step, as `bump --overlay` does
    #[arg(long)]
    apply: bool,
    /// Make every step, with one commit for each
    #[arg(long)]
    commit: bool,
    /// Make a step even if its review has errors, so that a merge request can show them
    #[arg(long)]
    force: bool,
    /// Consider pre-releases too
    #[arg(long, alias = "prerelease")]
    pre: bool,
    /// What to print
    #[arg(long, default_value = "text")]
    format: DocumentFormat,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let writes = args.apply || args.commit;
    let _lock = writes.then(|| app.lock_workspace());
    let route = app.loader().and_then(|loader| {
        loader.plan(&args.overlay, None, None)?;
        app.project()?.route(&args.overlay, &args.targets, args.pre)
    });
    let (steps, conflicts) = match route {
        Ok(route) => (route.steps, route.conflicts),
        Err(error) if args.format == DocumentFormat::Text => return Err(error),
        Err(error) => (Vec::new(), vec![error.into_finding()]),
    };
    let view = View::new(&args.overlay, &steps, &conflicts, app.global.strict);
    match args.format {
        DocumentFormat::Json => print_json(&view.json())?,
        DocumentFormat::Markdown => print(view.markdown())?,
        DocumentFormat::Text if conflicts.is_empty() => print(view.text())?,
        DocumentFormat::Text => {
            app.report(&conflicts);
            say(format!("there is no path for `{}`", args.overlay));
        }
    }
    if !conflicts.is_empty() {
        return Ok(app.exit(&conflicts).max(Exit::InputAtFault));
    }
    let wanted = if args.commit { steps.len() } else { usize::from(args.apply) };
    for (at, step) in steps.iter().enumerate().take(wanted) {
        let place = format!("step {} of {}", at + 1, steps.len());
        let made = make(app, &args, step, &place);
        let exit = made.map_err(|error| error.context(format!("{place} was not made")))?;
        if exit != Exit::Fine {
            return Ok(exit);
        }
    }
    Ok(Exit::Fine)
}

/// A step is a bump: it is made whole or not at all, and the steps before it stay.
fn make(app: &App, args: &Args, step: &RouteStep, place: &str) -> Result<Exit> {
    let project = Project::open(&app.context()?, app.project()?.folder())?;
    let (requests, mut scope) = (step.requests(), VersionScope::default());
    (scope.overlay, scope.prereleases) = (Some(args.overlay.clone()), args.pre);
    let bump = project.bump(&requests, &scope)?;
    let findings = bump.reviews.iter().flat_map(|review| &review.findings).filter(|_| !args.force);
    let stoppers: Vec<_> = findings.filter(|finding| finding.blocks(app.global.strict)).collect();
    if !bump.failures.is_empty() || !stoppers.is_empty() {
        let exit = app.report(bump.failures.iter().chain(stoppers));
        let way = if bump.failures.is_empty() {
            ": fix or waive the findings, or pass --force"
        } else {
            ""
        };
        say(format!("{place} was not made{way}"));
        return Ok(exit);
    }
    let reasons: String = step.because.iter().map(|reason| format!("- {reason}\n")).collect();
    let why = format!("This is {place} of a plan for `{}`:\n\n{reasons}", args.overlay);
    let commit = args
        .commit
        .then(|| project.bump_commit(&bump, &requests, &scope)?.reviewed_as(&bump.moves))
        .transpose()?;
    let made = project.write_together(&bump.files, |files| -> Result<_, Error> {
        commit.map_or(Ok(None), |commit| commit.explained(&why).make(project.folder(), files))
    })?;
    say(match made {
        Some(made) => {
            format!("{place}: committed {} as {}", count(made.files, "file"), &made.id[..7])
        }
        None => format!("{place}: wrote {}", count(bump.files.len(), "file")),
    });
    if let Some(own) = step.moves.iter().find(|step| step.unit == KUBERNETES) {
        say(format!(
            "  it says that the cluster runs {}: upgrade the cluster before it takes the next step",
            own.to
        ));
    }
    Ok(Exit::Fine)
}
