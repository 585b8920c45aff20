//! The versions of several sides as one table: a row for each unit, and a column for each set of sides
//! that agree. Where even those are too many for a table, each unit lists its versions.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_review::text::{count, list, printable};

use crate::markdown::{grid, inline};

const MOST_COLUMNS: usize = 6;
const ABSENT: &str = "–";

/// Each unit's version, as it is spelt.
type Versions = BTreeMap<String, String>;

/// Sides, grouped by their versions.
pub struct VersionTable {
    /// In the order in which the first side of each was given.
    groups: Vec<(Versions, Vec<String>)>,
}

impl VersionTable {
    /// Each side is its name, and its versions.
    pub fn new(sides: impl IntoIterator<Item = (String, Versions)>) -> Self {
        let (mut groups, mut places) = (Vec::<(Versions, Vec<String>)>::new(), BTreeMap::new());
        for (side, versions) in sides {
            let at = *places.entry(versions.clone()).or_insert(groups.len());
            match groups.get_mut(at) {
                Some((_, sides)) => sides.push(side),
                None => groups.push((versions, vec![side])),
            }
        }
        Self { groups }
    }

    /// The sides that agree on every version.
    pub fn groups(&self) -> impl Iterator<Item = &[String]> {
        self.groups.iter().map(|(_, sides)| &sides[..])
    }

    /// The units that do not have one version on every side.
    pub fn differing(&self) -> impl Iterator<Item = &str> {
        self.units().filter(|unit| self.by_version(unit).len() > 1)
    }

    fn units(&self) -> impl Iterator<Item = &str> {
        BTreeSet::from_iter(
            self.groups.iter().flat_map(|(versions, _)| versions.keys().map(String::as_str)),
        )
        .into_iter()
    }

    fn by_version(&self, unit: &str) -> BTreeMap<&str, Vec<&String>> {
        let mut sides = BTreeMap::<_, Vec<_>>::new();
        for (versions, names) in &self.groups {
            sides
                .entry(versions.get(unit).map_or(ABSENT, String::as_str))
                .or_default()
                .extend(names);
        }
        sides
    }

    /// The head and the rows, and a line for each column that stands for more sides than it names.
    fn cells(&self) -> (Vec<Vec<String>>, Vec<String>) {
        let mark = |unit: &str| {
            if self.by_version(unit).len() > 1 { "≠".to_string() } else { String::new() }
        };
        if self.groups.len() > MOST_COLUMNS {
            let mut rows = vec![["", "Unit", "Version", "Sides"].map(String::from).to_vec()];
            for unit in self.units() {
                let versions = self.by_version(unit);
                let sides = |names: &[&String]| {
                    if versions.len() == 1 {
                        format!("all {}", names.len())
                    } else {
                        list(names, 3)
                    }
                };
                rows.extend(versions.iter().map(|(version, names)| {
                    vec![mark(unit), unit.into(), version.to_string(), sides(names)]
                }));
            }
            return (rows, Vec::new());
        }
        let title = |sides: &[String]| {
            if sides.len() > 2 {
                format!("{} +{}", sides[0], sides.len() - 1)
            } else {
                sides.join(", ")
            }
        };
        let head =
            [String::new(), "Unit".into()].into_iter().chain(self.groups().map(title)).collect();
        let row = |unit: &str| {
            let versions = self
                .groups
                .iter()
                .map(|(versions, _)| versions.get(unit).map_or(ABSENT, String::as_str).into());
            [mark(unit), unit.into()].into_iter().chain(versions).collect()
        };
        let crowded = self.groups().filter(|sides| sides.len() > 2);
        let legend = crowded.map(|sides| format!("{}: {}", title(sides), list(sides, 8))).collect();
        ([head].into_iter().chain(self.units().map(row)).collect(), legend)
    }

    fn summary(&self) -> String {
        let sides = count(self.groups().map(<[_]>::len).sum(), "side");
        match self.differing().count() {
            0 => format!("No version differs ({sides})."),
            units => format!("≠ marks what differs: {}, in {sides}.", count(units, "unit")),
        }
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let (rows, legend) = self.cells();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            String::from_iter(
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")),
            )
        };
        let lines =
            rows.iter().map(line).chain([String::new()]).chain(legend).chain([self.summary()]);
        lines.map(|line| printable(line.trim_end()) + "\n").collect()
    }

    /// For an issue or a wiki.
    pub fn markdown(&self) -> String {
        let (rows, legend) = self.cells();
        let below =
            legend.into_iter().chain([self.summary()]).map(|line| format!("\n{}\n", inline(&line)));
        grid(&rows[0], &rows[1..]).trim_start().to_string() + &String::from_iter(below)
    }
}
