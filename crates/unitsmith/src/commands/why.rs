//! `unitsmith why`: the chain of dependencies between two units, with the place of each link.

use unitsmith_model::Reason;
use unitsmith_model::Result;
use unitsmith_ops::Side;

use super::graph::Order;
use super::render::require_unit;
use crate::app::{App, Upgrade};
use crate::exit::Exit;
use crate::output::{print, say};
use crate::sides::Sides;

/// Show the chain of dependencies that orders two units
#[derive(clap::Args)]
pub(crate) struct Args {
    /// One unit
    unit: String,
    /// Another, which it waits for or which waits for it
    other: String,
    /// An overlay, or any other side [default: the workspace's `default` if it has both units,
    /// else the first overlay that does]
    #[arg(long, visible_alias = "side", value_name = "OVERLAY")]
    overlay: Option<String>,
    #[command(flatten)]
    upgrade: Upgrade,
    #[command(flatten)]
    sides: Sides,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let order = load(app, &args)?;
    for unit in [&args.unit, &args.other] {
        require_unit(app, &order.side, unit, order.versions.keys().map(String::as_str))?;
    }
    if let (None, Side::Overlay { name, .. }) = (&args.overlay, &order.side) {
        say(format!("in the overlay {name}:"));
    }
    let pairs = [(&args.unit, &args.other), (&args.other, &args.unit)];
    let found = pairs
        .into_iter()
        .find_map(|(later, earlier)| Some((later, earlier, order.graph.chain(later, earlier)?)));
    let Some((mut unit, earlier, chain)) = found else {
        print(format!(
            "{} and {} are independent: neither waits for the other\n",
            args.unit, args.other
        ))?;
        return Ok(app.report(&order.findings));
    };
    let mut text = format!("{unit} waits for {earlier}\n");
    for edge in chain {
        let reason = match edge.reason {
            Reason::Migration => "migration",
            Reason::Conditional => "dependsOn, whose `when` holds",
            Reason::Parent => "it applies this one",
            _ => "dependsOn",
        };
        text += &format!("  {unit} -> {}  ({reason}, {})\n", edge.unit, edge.pos);
        unit = &edge.unit;
    }
    print(text)?;
    Ok(app.report(&order.findings))
}

fn load(app: &App, args: &Args) -> Result<Order> {
    let loader = &args.sides.loader(app)?;
    if args.overlay.is_some() || loader.reads_flux() {
        return Order::load(app, loader, args.overlay.as_deref(), &args.upgrade);
    }
    let workspace = app.project()?.workspace;
    let candidates = workspace.default_overlay().into_iter().chain(workspace.overlays());
    let orders: Vec<_> =
        candidates.map(|name| Order::load(app, loader, Some(name), &args.upgrade)).collect();
    let known = |order: &Order| {
        [&args.unit, &args.other]
            .into_iter()
            .filter(|unit| order.versions.contains_key(*unit))
            .count()
    };
    // `max_by_key` takes the last of equals, so reversing prefers the default overlay.
    let best = orders.into_iter().rev().max_by_key(|order| order.as_ref().ok().map(known));
    best.unwrap_or_else(|| Order::load(app, loader, None, &args.upgrade))
}
