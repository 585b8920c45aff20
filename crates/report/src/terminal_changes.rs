//! The parts of a terminal's report that show changes: tables, objects and their fields.
//!
//! `terminal_report` decides which of them fit the screen. Each line goes through `Terminal::line`,
//! which escapes control characters, so that a manifest cannot move the cursor.

use unitsmith_review::Action;
use unitsmith_review::text::{count, printable, shorten};

use crate::phrases::{Table, remarks};
use crate::shown::{Changes, FieldChange};
use crate::terminal::{Detail, Terminal};

pub(crate) const BOLD: &str = "1";
pub(crate) const DIM: &str = "2";
pub(crate) const RED: &str = "31";
pub(crate) const GREEN: &str = "32";
pub(crate) const YELLOW: &str = "33";

/// How much of an object is shown, unless all is asked for.
const MOST_FIELDS: usize = 12;
const MOST_LINES: usize = 12;
const MOST_COLUMNS: usize = 160;

impl Terminal<'_> {
    pub(crate) fn line(&self, style: &str, text: &str) -> String {
        let text = printable(text).replace('\n', " ");
        let text = text.trim_end();
        if self.color && !style.is_empty() {
            format!("\x1b[{style}m{text}\x1b[0m\n")
        } else {
            format!("{text}\n")
        }
    }

    /// The first `most` rows.
    pub(crate) fn table(&self, table: &Table, most: usize) -> String {
        if table.rows.is_empty() {
            return String::new();
        }
        // A line that says "1 more" could have shown that row.
        let most = if table.rows.len() - 1 <= most { table.rows.len() } else { most };
        let head = table.head.iter().map(|heading| heading.to_string()).collect();
        let rows: Vec<Vec<_>> = [&head]
            .into_iter()
            .chain(&table.rows[..most])
            .map(|row| row.iter().map(|cell| cell.replace('`', "")).collect())
            .collect();
        let width = |column: usize| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MOST_COLUMNS)
        };
        let widths: Vec<_> = (0..head.len()).map(width).collect();
        let mut text = self.line(BOLD, table.title);
        for (at, row) in rows.iter().enumerate() {
            let cells: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
            text += &self.line(if at == 0 { DIM } else { "" }, &cells);
        }
        text + &self.more("  ", table.rows.len() - most, "more row") + "\n"
    }

    /// A line for each object, and below it its fields unless `only_names`.
    pub(crate) fn objects(&self, changes: &Changes, only_names: bool) -> String {
        let is_full = self.detail == Detail::Fields;
        let fields_of =
            |fields: &[FieldChange]| if only_names { String::new() } else { self.fields(fields) };
        let mut text = String::new();
        for unit in changes.units.iter().filter(|unit| !unit.settings.is_empty()) {
            text += &self.line(YELLOW, &format!("~ unit {}", unit.name));
            text += &fields_of(&unit.settings);
        }
        for change in changes.objects.iter().filter(|change| is_full || !change.is_noise()) {
            let (sign, style) = match change.action {
                Action::Added => ('+', GREEN),
                Action::Changed => ('~', YELLOW),
                _ => ('-', RED),
            };
            let mut about = vec![change.unit.clone(), remarks(change)];
            // A schema's fields are many and deep; the table of CRDs and the findings sum them up.
            let is_summed_up = !is_full && change.object.kind == "CustomResourceDefinition";
            let is_schema =
                |field: &FieldChange| is_summed_up && field.path.starts_with("spec.versions");
            let (schema, fields): (Vec<_>, Vec<_>) =
                change.fields.iter().cloned().partition(is_schema);
            about.extend((!schema.is_empty()).then(|| count(schema.len(), "schema change")));
            about.retain(|remark| !remark.is_empty());
            text += &self.line(style, &format!("{sign} {} ({})", change.object, about.join("; ")));
            if is_full || change.action == Action::Changed {
                text += &fields_of(&fields);
            }
        }
        if text.is_empty() { text } else { text + "\n" }
    }

    fn fields(&self, fields: &[FieldChange]) -> String {
        let [most_fields, most_lines, most_columns] = if self.detail == Detail::Fields {
            [usize::MAX; 3]
        } else {
            [MOST_FIELDS, MOST_LINES, MOST_COLUMNS]
        };
        let mut text = String::new();
        for field in fields.iter().take(most_fields) {
            if !field.path.is_empty() {
                text += &self.line("", &format!("    {}", field.path));
            }
            for (sign, line) in field.signed_lines().take(most_lines) {
                let style = match sign {
                    '-' => RED,
                    '+' => GREEN,
                    _ => DIM,
                };
                text += &self.line(style, &format!("      {sign} {}", shorten(line, most_columns)));
            }
            text += &self.more(
                "      ",
                field.signed_lines().count().saturating_sub(most_lines),
                "more line",
            );
        }
        text + &self.more("    ", fields.len().saturating_sub(most_fields), "more field")
    }

    fn more(&self, indent: &str, number: usize, noun: &str) -> String {
        if number == 0 {
            String::new()
        } else {
            self.line(DIM, &format!("{indent}… {}", count(number, noun)))
        }
    }
}
