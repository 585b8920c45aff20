//! `unitsmith render`: prints the objects of a side, or of one unit.
//!
//! Unlike `build`, it runs no rules and writes no artifact.

use unitsmith_model::{Code, Error, Finding, Object, Result, Severity, Unit};
use unitsmith_ops::Side;

use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::output::print;

/// Print the objects of an overlay, or of one of its units, as YAML
///
/// Nothing is printed if rendering gives an error. The rules of `check` are not run.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An overlay, or any other side [default: the workspace's `default`]
    #[arg(value_name = "OVERLAY")]
    side: Option<String>,
    /// Only this unit
    unit: Option<String>,
    #[command(flatten)]
    upgrade: Upgrade,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let loader = app.loader()?;
    let (side, previous) =
        (app.side(&loader, args.side.as_deref())?, args.upgrade.previous(&loader)?);
    let mut release = match (&side, &args.unit) {
        // The other units, and their sources, are not needed.
        (Side::Overlay { name, revision }, Some(unit)) => {
            let mut plan = loader.plan(name, revision.as_deref(), previous.as_ref())?;
            require_unit(app, &side, unit, plan.units.iter().map(|unit| unit.name.as_str()))?;
            plan.units.retain(|planned| planned.name == *unit);
            loader.project(revision.as_deref())?.renderer()?.release(&plan)
        }
        _ => loader.load(&side, previous.as_ref())?,
    };
    if let Some(unit) = &args.unit {
        require_unit(app, &side, unit, release.units.iter().map(|unit| unit.name.as_str()))?;
        release.units.retain(|rendered| rendered.name == *unit);
        release.findings.retain(|finding| finding.unit.as_ref() == Some(unit));
    }
    let is_waived = |finding: &Finding| {
        let version = finding.unit.as_deref().and_then(|name| release.unit(name)?.version.as_ref());
        let failed = finding
            .unit
            .as_deref()
            .and_then(|name| release.unit(name))
            .is_some_and(|unit| unit.failed);
        !failed
            && finding.code != Code::BuildFailed
            && release.waivers.iter().any(|waiver| waiver.covers(finding, version))
    };
    let exit = app.report(
        release
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note && !is_waived(finding)),
    );
    if exit == Exit::Fine {
        print(Object::stream(release.units.iter().flat_map(shown)))?;
    }
    Ok(exit)
}

/// What is in the unit's `resources.yaml`; or, for a HelmRelease, what its chart gives.
fn shown(unit: &Unit) -> &[Object] {
    if unit.delivered.is_empty() || unit.applier.helm_release().is_some() {
        &unit.objects
    } else {
        &unit.delivered
    }
}

pub(super) fn require_unit<'a>(
    app: &App,
    side: &Side,
    unit: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<()> {
    match known.clone().any(|name| name == unit) {
        true => Ok(()),
        false if app.project().is_ok_and(|project| project.workspace.has_unit(unit)) => {
            Err(Error::environment(format!("`{unit}` is no part of `{side}`"))
                .hint("the overlay does not enable it; or it is a migration, which needs a --from that crosses its version"))
        }
        false => {
            Err(Error::environment(format!("`{side}` has no unit `{unit}`")).suggest(unit, known))
        }
    }
}
