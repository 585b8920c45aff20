//! `unitsmith outdated`: asks each unit's upstream for newer versions.
//!
//! `bump` takes the same [`Scope`] options.

use serde_json::json;
use unitsmith_model::{Finding, Result, Version};
use unitsmith_ops::{AvailableVersions, VersionScope};

use crate::app::App;
use crate::exit::Exit;
use crate::formats::TextOrJson;
use crate::output::{count, print, print_json, say};

/// List the units whose upstream has a newer version
///
/// It looks at each unit that has `track` or a remote chart, and is enabled in an overlay. Newer versions alone exit 0.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The units to look at [default: all]
    #[arg(value_name = "UNIT")]
    units: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    /// With `json`, one object lists every unit, outdated or not
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

#[derive(clap::Args)]
pub(super) struct Scope {
    /// Go by this overlay's pins, and not by each unit.yaml
    #[arg(long, value_name = "OVERLAY")]
    overlay: Option<String>,
    /// Consider pre-releases too
    #[arg(long, alias = "prerelease")]
    pre: bool,
}

impl Scope {
    pub(super) fn resolve(&self, app: &App) -> Result<VersionScope> {
        if let Some(overlay) = &self.overlay {
            app.loader()?.plan(overlay, None, None)?;
        }
        let overlay = self.overlay.clone();
        Ok(VersionScope { overlay, prereleases: self.pre, is_exact: false })
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let asked = || app.project()?.outdated(&args.units, &args.scope.resolve(app)?);
    let (mut units, mut failures) = (Vec::new(), Vec::<Finding>::new());
    for result in asked().unwrap_or_else(|error| vec![Err(error)]) {
        match result {
            Ok(unit) => units.push(unit),
            Err(error) => failures.push(error.into_finding()),
        }
    }
    if let TextOrJson::Json = args.format {
        let unit = |AvailableVersions { unit, current, patch, latest, .. }: &AvailableVersions| {
            let [patch, latest] =
                [patch, latest].map(|version| version.as_ref().map(Version::as_str));
            json!({"unit": unit, "current": current.as_str(), "patch": patch, "latest": latest})
        };
        let units: Vec<_> = units.iter().map(unit).collect();
        print_json(
            &json!({"format": 1, "findings": unitsmith_report::findings_json(&failures), "units": units}),
        )?;
        return Ok(app.exit(&failures));
    }
    let outdated: Vec<_> = units.iter().filter(|unit| unit.latest.is_some()).collect();
    if !outdated.is_empty() {
        print(table(&outdated))?;
    }
    if !units.is_empty() || failures.is_empty() {
        say(format!("{} of {} outdated", outdated.len(), count(units.len(), "tracked unit")));
    }
    Ok(app.report(&failures))
}

fn table(units: &[&AvailableVersions]) -> String {
    let row = |newer: &&AvailableVersions| {
        let [patch, latest] = [&newer.patch, &newer.latest]
            .map(|version| version.as_ref().map_or("-", Version::as_str));
        [&newer.unit, newer.current.as_str(), patch, latest].map(String::from)
    };
    let head = ["UNIT", "CURRENT", "PATCH", "LATEST"].map(String::from);
    unitsmith_review::text::columns(
        &[head].into_iter().chain(units.iter().map(row)).collect::<Vec<_>>(),
    )
}
