//! `unitsmith graph`: the order of a side's units, as text, a diagram or JSON.
//!
//! `why` loads the same [`Order`].

use std::collections::BTreeMap;

use serde_json::json;
use unitsmith_model::{Code, Finding, Result, Version};
use unitsmith_model::{Graph, Reason};
use unitsmith_ops::{Loader, Side};

use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::output::print;
use crate::sides::Sides;

/// Show the order in which an overlay's units are applied
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An overlay, or any other side [default: the workspace's `default`]
    #[arg(value_name = "OVERLAY")]
    side: Option<String>,
    #[command(flatten)]
    upgrade: Upgrade,
    #[command(flatten)]
    sides: Sides,
    /// In the diagrams, an arrow points from a unit to one that waits for it
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Dot,
    Json,
}

/// A side's units, without their objects.
pub(super) struct Order {
    pub(super) side: Side,
    pub(super) graph: Graph,
    pub(super) versions: BTreeMap<String, Option<Version>>,
    /// What makes the graph wrong or incomplete.
    pub(super) findings: Vec<Finding>,
}

impl Order {
    /// An overlay is only planned, so this needs no source.
    pub(super) fn load(
        app: &App,
        loader: &Loader,
        side: Option<&str>,
        upgrade: &Upgrade,
    ) -> Result<Self> {
        let (side, previous) = (app.side(loader, side)?, upgrade.previous(loader)?);
        let (graph, versions, mut findings, waivers) = if let Side::Overlay { name, revision } =
            &side
        {
            let plan = loader.plan(name, revision.as_deref(), previous.as_ref())?;
            let versions = plan.units.iter().map(|unit| (unit.name.clone(), unit.version.clone()));
            (plan.graph(), versions.collect::<BTreeMap<_, _>>(), plan.findings, plan.waivers)
        } else {
            let release = loader.load(&side, None)?;
            let versions =
                release.units.iter().map(|unit| (unit.name.clone(), unit.version.clone()));
            (Graph::from(&release), versions.collect(), release.findings, release.waivers)
        };
        findings.retain(|finding| {
            let version = finding.unit.as_ref().and_then(|unit| versions.get(unit)?.as_ref());
            let codes = [
                Code::BuildFailed,
                Code::DuplicateKey,
                Code::DependencyCycle,
                Code::MissingDependency,
            ];
            finding.blocks(false)
                && codes.contains(&finding.code)
                && !waivers.iter().any(|waiver| waiver.covers(finding, version))
        });
        Ok(Self { side, graph, versions, findings })
    }

    fn label(&self, unit: &str) -> String {
        self.versions[unit]
            .as_ref()
            .map_or_else(|| unit.into(), |version| format!("{unit} {version}"))
    }

    fn text(&self) -> String {
        let width = self.versions.keys().map(|unit| self.label(unit).len()).max().unwrap_or(0);
        let mut text = String::new();
        for (index, wave) in self.graph.waves().iter().enumerate() {
            text += &format!("wave {}\n", index + 1);
            for unit in wave {
                let names: Vec<_> =
                    self.graph.dependencies(unit).iter().map(|edge| edge.unit.as_str()).collect();
                let after = if names.is_empty() {
                    String::new()
                } else {
                    format!("after {}", names.join(", "))
                };
                text += format!("  {:width$}  {after}", self.label(unit)).trim_end();
                text.push('\n');
            }
        }
        text
    }

    /// Each edge as the unit that comes first, the one that waits, and whether it always does.
    fn edges(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        self.graph.waves().into_iter().flatten().flat_map(|unit| {
            self.graph
                .dependencies(unit)
                .iter()
                .map(move |edge| (edge.unit.as_str(), unit, edge.reason == Reason::Declared))
        })
    }

    fn mermaid(&self) -> String {
        // A name such as `end` is a keyword there, so nodes are numbered.
        let ids: BTreeMap<_, _> = self.graph.waves().into_iter().flatten().zip(1..).collect();
        let escape = |letter: char| {
            if "\"#<>&`".contains(letter) {
                format!("#{};", u32::from(letter))
            } else {
                letter.into()
            }
        };
        let mut text = "flowchart LR\n".to_string();
        for unit in self.graph.waves().into_iter().flatten() {
            text += &format!(
                "  u{}[\"{}\"]\n",
                ids[unit],
                self.label(unit).chars().map(escape).collect::<String>()
            );
        }
        for (first, then, always) in self.edges() {
            text += &format!(
                "  u{} {} u{}\n",
                ids[first],
                if always { "-->" } else { "-.->" },
                ids[then]
            );
        }
        text
    }

    fn dot(&self) -> String {
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut text = format!(
            "digraph {} {{\n  rankdir=LR;\n  node [shape=box];\n",
            quoted(&self.side.to_string())
        );
        for unit in self.graph.waves().into_iter().flatten() {
            text += &format!("  {} [label={}];\n", quoted(unit), quoted(&self.label(unit)));
        }
        for (first, then, always) in self.edges() {
            text += &format!(
                "  {} -> {}{};\n",
                quoted(first),
                quoted(then),
                if always { "" } else { " [style=dashed]" }
            );
        }
        text + "}\n"
    }

    fn json(&self) -> String {
        let waves = self.graph.waves();
        let units = waves.iter().zip(1..).flat_map(|(units, wave)| {
            units.iter().map(move |unit| {
                let names: Vec<_> = self.graph.dependencies(unit).iter().map(|edge| &edge.unit).collect();
                json!({"name": unit, "version": self.versions[*unit], "wave": wave, "dependsOn": names})
            })
        });
        let (overlay, units) = (self.side.to_string(), units.collect::<Vec<_>>());
        format!(
            "{:#}\n",
            json!({"format": 1, "overlay": overlay, "units": units, "waves": waves, "findings": unitsmith_report::findings_json(&self.findings)})
        )
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let order = Order::load(app, &args.sides.loader(app)?, args.side.as_deref(), &args.upgrade)?;
    print(match args.format {
        Format::Text => order.text(),
        Format::Mermaid => order.mermaid(),
        Format::Dot => order.dot(),
        Format::Json => order.json(),
    })?;
    Ok(app.report(&order.findings))
}
