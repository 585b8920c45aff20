//! The inventory of a release: small enough to read in a merge request, and free of upstream text.
//!
//! A snapshot is committed beside the overlay, so its layout is chosen for diffs: units are sorted
//! by name, and empty fields are left out.

use unitsmith_model::{Release, Result, Unit};
use unitsmith_yaml::{Node, emit_in_order};

const HEADER: &str = "# Written by `unitsmith snapshot`.\n";
const FORMAT: i64 = 1;

/// `text` was written by [`snapshot`].
pub fn is_snapshot(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').starts_with(HEADER.trim_end())
}

/// `inventories` has each unit's list of objects, so its objects need not be there.
pub fn snapshot(release: &Release, inventories: &[impl AsRef<str>]) -> Result<String> {
    let head = present([
        ("format", FORMAT.into()),
        ("overlay", release.name.as_str().into()),
        ("from", text(&release.from)),
        ("kubernetes", text(&release.kubernetes)),
    ]);
    let mut snapshot = format!("{HEADER}{}units:\n", emit_in_order(&head)?);
    let mut add = |margin: &str, lines: &str| {
        lines.split_inclusive('\n').for_each(|line| snapshot.extend([margin, line]))
    };
    // By name, so that a new dependency shows as one line and not as a move.
    let mut units: Vec<_> = release.units.iter().zip(inventories).collect();
    units.sort_by_key(|(unit, _)| &unit.name);
    for (unit, inventory) in units {
        let described = emit_in_order(&Node::map([(unit.name.as_str(), describe(unit))]))?;
        if inventory.as_ref().is_empty() {
            add("  ", &described);
            continue;
        }
        add("  ", &described.replace(": {}\n", ":\n"));
        add("    ", "objects:\n");
        add("    ", inventory.as_ref());
    }
    Ok(snapshot)
}

fn describe(unit: &Unit) -> Node {
    let list = |names: &[String]| Node::seq(names.iter().map(|name| name.as_str().into()));
    present([
        ("version", text(&unit.version)),
        ("previousVersion", text(&unit.previous_version)),
        ("dependsOn", list(&unit.depends_on)),
        ("flux", text(&unit.settings_digest.map(|digest| digest.short()))),
        ("extraImages", list(&unit.extra_images)),
    ])
}

fn text(value: &Option<impl ToString>) -> Node {
    value.as_ref().map_or_else(Node::null, |value| value.to_string().into())
}

/// A map without its null and empty fields.
fn present<const N: usize>(fields: [(&str, Node); N]) -> Node {
    Node::map(fields.into_iter().filter(|(_, value)| !value.is_null() && *value != Node::seq([])))
}
