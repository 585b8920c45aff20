//! The units as an SVG: one column for each wave, and a curve for each dependency that no
//! other implies.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::Finding;

use unitsmith_review::Action;
use unitsmith_review::text::{escape_html as escape, shorten};

use crate::shown::UnitChange;

const WIDTH: usize = 250;
const HEIGHT: usize = 44;
const COLUMN: usize = WIDTH + 36;
const ROW: usize = HEIGHT + 12;

/// `units` are in dependency order.
pub(crate) fn svg(units: &[UnitChange], findings: &[Finding]) -> String {
    if units.len() < 2 {
        return String::new();
    }
    let mut places = FxHashMap::<&str, (usize, usize)>::default();
    let mut heights = Vec::new();
    let (mut edges, mut boxes) = (String::new(), String::new());
    let mut ancestors = FxHashMap::<&str, FxHashSet<&str>>::default();
    for unit in units {
        let direct = || unit.depends_on.iter().map(String::as_str);
        // An edge to a unit that another dependency already waits for would only add clutter.
        let implied: FxHashSet<_> =
            direct().filter_map(|name| ancestors.get(name)).flatten().copied().collect();
        let drawn = direct().filter(|name| !implied.contains(name));
        let parents: Vec<_> = drawn.filter_map(|name| places.get(name).copied()).collect();
        ancestors.insert(&unit.name, implied.into_iter().chain(direct()).collect());
        let wave = parents.iter().map(|(wave, _)| wave + 1).max().unwrap_or(0);
        heights.resize(heights.len().max(wave + 1), 0);
        let row = heights[wave];
        heights[wave] += 1;
        places.insert(&unit.name, (wave, row));
        let (x, y) = (wave * COLUMN, row * ROW);
        for (wave, row) in parents {
            let (from_x, from_y, to_y) =
                (wave * COLUMN + WIDTH, row * ROW + HEIGHT / 2, y + HEIGHT / 2);
            edges += &format!(
                r#"<path d="M{from_x} {from_y}C{} {from_y} {} {to_y} {x} {to_y}"/>"#,
                from_x + 30,
                x - 30
            );
        }
        boxes += &node(unit, findings, x, y);
    }
    let (width, height) =
        (heights.len() * COLUMN - (COLUMN - WIDTH) + 4, heights.iter().max().unwrap_or(&0) * ROW);
    format!(
        "<h3>Units, in the order that Flux applies them</h3>\n<div class=graph>\
         <svg width={width} height={height} viewBox=\"-2 -2 {width} {height}\">{edges}{boxes}</svg></div>\n"
    )
}

fn node(unit: &UnitChange, findings: &[Finding], x: usize, y: usize) -> String {
    let own = findings
        .iter()
        .filter(|finding| finding.blocks(true) && finding.unit.as_ref() == Some(&unit.name));
    let class = own
        .map(|finding| finding.severity)
        .max()
        .map_or(unit.action.as_str(), |severity| severity.as_str());
    let caption = match (&unit.before, &unit.after) {
        (Some(was), Some(now)) if was != now => format!("{was} → {now}"),
        (_, Some(version)) if unit.action == Action::Unchanged => version.clone(),
        _ => unit.action.as_str().into(),
    };
    format!(
        "<g class=\"unit {class}\" data-unit=\"{name}\" tabindex=0 role=button transform=\"translate({x} {y})\">\
         <title>{name}: {} ({class})</title><rect width={WIDTH} height={HEIGHT} rx=6 />\
         <text x=10 y=18 class=name>{}</text><text x=10 y=35>{}</text></g>\n",
        escape(&caption),
        escape(&shorten(&unit.name, 28)),
        escape(&shorten(&caption, 36)),
        name = escape(&unit.name),
    )
}
