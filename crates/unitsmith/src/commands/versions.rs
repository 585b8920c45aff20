//! `unitsmith versions`: which side has which version of each unit.

use std::collections::BTreeMap;

use serde_json::json;
use unitsmith_model::{Result, Version};
use unitsmith_ops::VersionSet;
use unitsmith_report::{VersionTable, findings_json};
use unitsmith_upstream::KUBERNETES;

use crate::app::App;
use crate::exit::Exit;
use crate::formats::DocumentFormat;
use crate::output::{print, print_json};

/// Show the version of each unit in overlays, git revisions or published releases
///
/// Sides that agree share a column. It fetches no source, and differences alone exit 0.
#[derive(clap::Args)]
#[command(after_help = crate::sides::HELP)]
pub(crate) struct Args {
    /// What to compare
    #[arg(value_name = "SIDE", default_value = "@.")]
    sides: Vec<String>,
    /// What to print
    #[arg(long, default_value = "text")]
    format: DocumentFormat,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let sets = match sets(app, &args.sides) {
        Err(error) if args.format == DocumentFormat::Json => {
            let finding = error.into_finding();
            print_json(
                &json!({"format": 1, "versions": {}, "findings": findings_json([&finding])}),
            )?;
            return Ok(app.exit([&finding]));
        }
        sets => sets?,
    };
    let spelt = |set: &VersionSet| {
        let cluster = set.kubernetes.iter().map(|version| (KUBERNETES, version));
        let all = cluster.chain(set.units.iter().map(|(unit, version)| (unit.as_str(), version)));
        (set.side.clone(), all.map(|(unit, version)| (unit.into(), version.to_string())).collect())
    };
    let table = VersionTable::new(sets.iter().map(spelt));
    match args.format {
        DocumentFormat::Text => print(table.text())?,
        DocumentFormat::Markdown => print(table.markdown())?,
        DocumentFormat::Json => {
            let versions: BTreeMap<_, _> = sets.iter().map(|set| (&set.side, &set.units)).collect();
            let kubernetes: BTreeMap<_, &Option<Version>> =
                sets.iter().map(|set| (&set.side, &set.kubernetes)).collect();
            let (differing, groups) =
                (Vec::from_iter(table.differing()), Vec::from_iter(table.groups()));
            print_json(
                &json!({"format": 1, "versions": versions, "kubernetes": kubernetes, "differing": differing, "groups": groups, "findings": []}),
            )?;
        }
    }
    Ok(Exit::Fine)
}

fn sets(app: &App, sides: &[String]) -> Result<Vec<VersionSet>> {
    let loader = app.loader()?;
    let each = sides.iter().map(|side| loader.version_sets(&loader.side(side)?));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}
