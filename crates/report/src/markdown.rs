//! A report for a merge request: a summary, then as much detail as fits.

use unitsmith_model::{Finding, Severity};

use unitsmith_review::Action;
use unitsmith_review::text::{count, printable, shorten};

use crate::phrases::{Table, overview, remarks, spans, tables, weight};
use crate::report::Report;
use crate::section::Section;
use crate::shown::FieldChange;

/// Just under the 65,536 characters of a GitHub comment.
pub const MARKDOWN_LIMIT: usize = 65_000;

const MOST_LINES: usize = 40;

/// How much of the summary is written. Each has every finding.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Full,
    /// Short tables, and no hints.
    Short,
    /// No tables, and of a finding only what it is about.
    Names,
}

impl Report {
    /// At most `limit` bytes, unless the bare names of the findings take more.
    pub fn markdown(&self, limit: usize) -> String {
        let mut text = String::new();
        for detail in [Detail::Full, Detail::Short, Detail::Names] {
            text = format!("## {}\n", self.verdict());
            let summaries: Vec<_> = self.sections.iter().map(|it| summary(it, detail)).collect();
            text += &summaries.join("\n---\n");
            if text.len() <= limit {
                break;
            }
        }
        let blocks: Vec<_> = self
            .sections
            .iter()
            .flat_map(|section| diffs(section, self.sections.len() > 1))
            .collect();
        let wrap = |body: &str, left_out: usize| {
            let rest = if left_out == 0 {
                String::new()
            } else {
                format!("\n{left_out} more did not fit; the HTML report has them all.\n")
            };
            format!(
                "\n<details><summary>Changes to {}</summary>\n{body}{rest}\n</details>\n",
                count(blocks.len(), "object")
            )
        };
        let Some(room) = limit
            .checked_sub(text.len() + wrap("", blocks.len()).len())
            .filter(|_| !blocks.is_empty())
        else {
            return text;
        };
        let (mut body, mut left_out) = (String::new(), 0);
        for block in &blocks {
            if body.len() + block.len() <= room { body += block } else { left_out += 1 }
        }
        text + &wrap(&body, left_out)
    }
}

fn summary(section: &Section, detail: Detail) -> String {
    let review = &section.review;
    let mut text = format!("\n**{}**", inline(&section.title()));
    let mut crds = String::new();
    if let Some(changes) = &review.changes {
        text += &format!(": {}\n", overview(changes));
        let [versions, images, deletions, skipped, rest] =
            tables(changes).map(|it| table(&it, detail));
        text += &[versions, images, deletions, skipped].concat();
        crds = rest;
    } else {
        text += if review.findings.is_empty() { ": no findings.\n" } else { "\n" };
    }
    if let Some(all) =
        section.all_titles().filter(|_| detail != Detail::Names && !review.is_quiet())
    {
        text += &format!(
            "\n<details><summary>All {}</summary>\n\n{}\n\n</details>\n",
            section.titles.len(),
            inline(&all)
        );
    }
    let (hazards, notes): (Vec<_>, Vec<_>) = review.findings.iter().partition(|it| it.blocks(true));
    text +=
        &[findings("Hazards", &hazards, detail), crds, findings("Notes", &notes, detail)].concat();
    text.extend(review.remarks.iter().map(|remark| format!("\n{}\n", inline(remark))));
    text
}

fn table(table: &Table, detail: Detail) -> String {
    let most = match detail {
        _ if table.rows.is_empty() => return String::new(),
        Detail::Full => usize::MAX,
        Detail::Short => 10,
        Detail::Names => return format!("\n{}: {} (not shown).\n", table.title, table.rows.len()),
    };
    let mut text = format!(
        "\n### {}\n\n| {} |\n|{}\n",
        table.title,
        table.head.join(" | "),
        "---|".repeat(table.head.len())
    );
    for row in table.rows.iter().take(most) {
        let cells: Vec<_> = row.iter().map(|cell| inline(cell).replace('|', "\\|")).collect();
        text += &format!("| {} |\n", cells.join(" | "));
    }
    if table.rows.len() > most {
        text += &format!("\nAnd {} more.\n", table.rows.len() - most);
    }
    text
}

fn findings(title: &str, findings: &[&Finding], detail: Detail) -> String {
    let mut text = if findings.is_empty() { String::new() } else { format!("\n### {title}\n\n") };
    for alike in
        findings.chunk_by(|a, b| (a.code, weight(a), &a.unit) == (b.code, weight(b), &b.unit))
    {
        let unit = alike[0]
            .unit
            .as_deref()
            .map(|unit| format!(" in {}", inline(unit)))
            .unwrap_or_default();
        text += &format!("- **{}** `{}`{unit}:", weight(alike[0]), alike[0].code);
        for (at, finding) in alike.iter().enumerate() {
            if detail == Detail::Names {
                let name = finding
                    .object
                    .as_ref()
                    .map_or_else(|| shorten(&finding.message, 40), |id| id.name.clone());
                text += &format!("{} {}", if at == 0 { "" } else { "," }, inline(&name));
                continue;
            }
            text += if alike.len() == 1 { " " } else { "\n  - " };
            text += &inline(&finding.message);
            if finding.pos.file().is_some() && !finding.pos.is_upstream() {
                text += &inline(&format!(" (`{}`)", finding.pos));
            }
            let is_repeated = alike.get(at + 1).is_some_and(|next| next.hint == finding.hint);
            match (&finding.waived, &finding.hint) {
                (Some(reason), _) => text += &format!(". *Because:* {}", inline(reason)),
                (_, Some(hint))
                    if detail == Detail::Full
                        && finding.severity > Severity::Note
                        && !is_repeated =>
                {
                    text += &format!(". *Fix:* {}", inline(hint))
                }
                _ => {}
            }
        }
        text += "\n";
    }
    text
}

/// One block for each object, those of CRDs last, since they are the first that can be spared.
fn diffs(section: &Section, titled: bool) -> Vec<String> {
    let Some(changes) = &section.review.changes else { return Vec::new() };
    let title = if titled { format!("; {}", section.title()) } else { String::new() };
    let units = changes.units.iter().filter(|unit| !unit.settings.is_empty());
    let mut blocks: Vec<_> = units
        .map(|unit| block(&format!("`{}` (Flux settings{title})", unit.name), &unit.settings))
        .collect();
    let mut objects: Vec<_> = changes
        .objects
        .iter()
        .filter(|it| matches!(it.action, Action::Added | Action::Changed) && !it.is_noise())
        .collect();
    objects.sort_by_key(|it| {
        (it.object.kind == "CustomResourceDefinition", it.action == Action::Added)
    });
    for change in objects {
        let about = format!("{} in {}; {}", change.action.as_str(), change.unit, remarks(change));
        blocks.push(block(
            &format!("`{}` ({}{title})", change.object, about.trim_end_matches("; ")),
            &change.fields,
        ));
    }
    blocks
}

fn block(heading: &str, fields: &[FieldChange]) -> String {
    let mut lines = Vec::new();
    for field in fields {
        lines.extend(
            (!field.path.is_empty()).then(|| format!("@@ {} @@", field.path.replace('\n', " "))),
        );
        lines.extend(
            field.signed_lines().map(|(sign, line)| format!("{sign} {}", shorten(line, 200))),
        );
    }
    if lines.len() > MOST_LINES {
        let more = format!("@@ {} @@", count(lines.len() - MOST_LINES, "more line"));
        lines.splice(MOST_LINES.., [more]);
    }
    let body = printable(&lines.join("\n"));
    let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let diff =
        if lines.is_empty() { String::new() } else { format!("\n{fence}diff\n{body}\n{fence}\n") };
    format!("\n{}\n{diff}", inline(heading))
}

/// One line in which backticks mark code and all else is text: no markup, link or mention.
fn inline(text: &str) -> String {
    let mut safe = String::new();
    for (piece, is_code) in spans(&printable(text).replace('\n', " ")) {
        if is_code {
            // Two spans that touch would be read as one with doubled backticks.
            safe += &format!("{}`{piece}`", if safe.ends_with('`') { " " } else { "" });
            continue;
        }
        for c in piece.chars() {
            match c {
                '\\' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' | '#' | '!' => {
                    safe.extend(['\\', c])
                }
                '@' if !safe.ends_with(|c: char| c.is_ascii_alphanumeric()) => safe += "@&#8203;",
                _ => safe.push(c),
            }
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            inline("<b>\n/merge [a](b) `<i>` @all `"),
            r"\<b\> /merge \[a\](b) `<i>` @&#8203;all "
        );
        let field = FieldChange { after: Some("```\n# a".into()), ..FieldChange::default() };
        assert_eq!(block("a", &[field]), "\na\n\n````diff\n+ ```\n+ # a\n````\n");
    }
}
