//! A report for a terminal. What matters most comes last, where the screen stops.

use unitsmith_review::Action;
use unitsmith_review::text::{count, printable, shorten};

use crate::mask::Mask;
use crate::phrases::{Table, overview, remarks, tables};
use crate::report::Report;
use crate::shown::{Changes, FieldChange};
use crate::terminal::Terminal;

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";
const YELLOW: &str = "33";

/// How much of an object is shown, unless all is asked for.
const MOST_FIELDS: usize = 12;
const MOST_LINES: usize = 12;
const MOST_COLUMNS: usize = 160;

impl Terminal<'_> {
    pub fn report(&self, report: &Report) -> String {
        let mut text = String::new();
        let mask = Mask::new(&report.secrets);
        for section in &report.sections {
            let review = &section.review;
            if review.changes.is_some() || report.sections.len() > 1 {
                text += &self.line(BOLD, &format!("== {}", section.title()));
                text.extend(section.all_titles().map(|all| self.line(DIM, &all)));
                text += "\n";
            }
            if let Some(changes) = &review.changes {
                text += &self.objects(changes);
                tables(changes)
                    .iter()
                    .filter(|it| !it.rows.is_empty())
                    .for_each(|table| text += &self.table(table));
            }
            text += &self.masked_findings(&review.findings, &mask);
            match &review.changes {
                Some(changes) => text += &format!("{}\n\n", overview(changes)),
                None if review.findings.is_empty() && report.sections.len() > 1 => {
                    text += "No findings.\n\n"
                }
                None => {}
            }
            text.extend(review.remarks.iter().map(|remark| self.line("", remark)));
            text += if review.remarks.is_empty() { "" } else { "\n" };
        }
        text + &self.line(if report.blocks() { RED } else { BOLD }, &report.verdict())
    }

    fn line(&self, style: &str, text: &str) -> String {
        let text = printable(text).replace('\n', " ");
        let text = text.trim_end();
        if self.color && !style.is_empty() {
            format!("\x1b[{style}m{text}\x1b[0m\n")
        } else {
            format!("{text}\n")
        }
    }

    fn table(&self, table: &Table) -> String {
        let head = table.head.iter().map(|it| it.to_string()).collect();
        let rows: Vec<Vec<_>> = [&head]
            .into_iter()
            .chain(&table.rows)
            .map(|row| row.iter().map(|it| it.replace('`', "")).collect())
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
        text + "\n"
    }

    fn objects(&self, changes: &Changes) -> String {
        let mut text = String::new();
        for unit in changes.units.iter().filter(|unit| !unit.settings.is_empty()) {
            text += &self.line(YELLOW, &format!("~ unit {}", unit.name));
            text += &self.fields(&unit.settings);
        }
        for change in changes.objects.iter().filter(|it| self.full || !it.is_noise()) {
            let (sign, style) = match change.action {
                Action::Added => ('+', GREEN),
                Action::Changed => ('~', YELLOW),
                _ => ('-', RED),
            };
            let mut about = vec![change.unit.clone(), remarks(change)];
            // A schema's fields are many and deep; the table of CRDs and the findings sum them up.
            let is_summed_up = !self.full && change.object.kind == "CustomResourceDefinition";
            let is_schema =
                |field: &FieldChange| is_summed_up && field.path.starts_with("spec.versions");
            let (schema, fields): (Vec<_>, Vec<_>) =
                change.fields.iter().cloned().partition(is_schema);
            about.extend((!schema.is_empty()).then(|| count(schema.len(), "schema change")));
            about.retain(|it| !it.is_empty());
            text += &self.line(style, &format!("{sign} {} ({})", change.object, about.join("; ")));
            if self.full || change.action == Action::Changed {
                text += &self.fields(&fields);
            }
        }
        if text.is_empty() { text } else { text + "\n" }
    }

    fn fields(&self, fields: &[FieldChange]) -> String {
        let [most_fields, most_lines, most_columns] =
            if self.full { [usize::MAX; 3] } else { [MOST_FIELDS, MOST_LINES, MOST_COLUMNS] };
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
