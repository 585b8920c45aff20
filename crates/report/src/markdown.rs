//! A report for a merge request: one screen of summary, and as much detail as fits behind a click.
//!
//! Code hosts limit a comment's size, so the summary is written with ever less detail until it
//! fits, and diffs fill the room that is left. Text from manifests is escaped, so that it cannot
//! add markup, links or mentions.

use std::cmp::Reverse;

use unitsmith_review::text::{count, printable, shorten};
use unitsmith_review::{Action, Cause, causes, needs_decision, tally};

use crate::phrases::{Table, Tables, overview, remarks, restarts, spans, weight};
use crate::report::Report;
use crate::section::Section;
use crate::shown::FieldChange;

/// Just under the 65,536 characters of a GitHub comment.
pub const MARKDOWN_LIMIT: usize = 65_000;

const MOST_LINES: usize = 40;

/// The rows of a table, or the items of a list, that are in view. The rest are a click away.
const ROWS_IN_VIEW: usize = 10;

/// How much of the summary is written. Each has every finding.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Full,
    /// Short tables, and no hints or waivers.
    Short,
    /// No tables, and of a finding only what it is about.
    Names,
}

impl Report {
    /// At most `limit` bytes.
    pub fn markdown(&self, limit: usize) -> String {
        let mut text = String::new();
        for detail in [Detail::Full, Detail::Short, Detail::Names] {
            text = format!("## {}\n", self.headline()) + &self.gap_list(detail);
            let summaries: Vec<_> =
                self.sections.iter().map(|section| self.summary(section, detail)).collect();
            text += &summaries.join("\n---\n");
            let advice = self.waiver_advice().filter(|_| detail == Detail::Full);
            text.extend(advice.map(|advice| format!("\n{advice}\n")));
            if text.len() <= limit {
                break;
            }
        }
        if text.len() > limit {
            return self.gravest_findings(limit);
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
            folded(
                &format!("Changes to {}", count(blocks.len(), "object")),
                &format!("{body}{rest}"),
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

    fn gap_list(&self, detail: Detail) -> String {
        let items = |gaps: &[String]| {
            String::from_iter(gaps.iter().map(|gap| format!("- {}\n", inline(gap))))
        };
        match self.gaps.split_at(self.gaps.len().min(ROWS_IN_VIEW)) {
            ([], _) => String::new(),
            (first, []) => format!("\nNot known:\n\n{}", items(first)),
            (first, rest) if detail == Detail::Full => {
                format!(
                    "\nNot known:\n\n{}{}",
                    items(first),
                    folded(&format!("{} more", rest.len()), &format!("\n{}", items(rest)))
                )
            }
            (first, rest) => format!("\nNot known:\n\n{}- and {} more\n", items(first), rest.len()),
        }
    }

    /// The verdict and as many findings as fit, for a report whose bare names are too many.
    fn gravest_findings(&self, limit: usize) -> String {
        let mut all: Vec<_> = (self.sections.iter())
            .flat_map(|section| {
                causes(&section.review.findings)
                    .into_iter()
                    .map(move |cause| (section, cause.summary()))
            })
            .collect();
        all.sort_by_key(|(_, finding)| (finding.waived.is_some(), Reverse(finding.severity)));
        let rest = |left_out: usize| {
            format!(
                "\n{} left out; the HTML report has all the details.\n",
                count(left_out, "finding")
            )
        };
        let mut text = format!("## {}\n\n", self.headline());
        let (room, mut left_out) = (limit.saturating_sub(rest(all.len()).len()), all.len());
        for (section, finding) in all {
            let title = shorten(&section.title(), 60);
            let title = if self.sections.len() > 1 { format!(" ({title})") } else { String::new() };
            let about = inline(&(shorten(&finding.message, 160) + &title));
            let line = format!("- **{}** `{}`: {about}\n", weight(&finding), finding.code);
            if text.len() + line.len() > room {
                break;
            }
            text += &line;
            left_out -= 1;
        }
        text += &rest(left_out);
        // Only a limit that is too small for the verdict cuts a line.
        text.truncate(text.floor_char_boundary(limit));
        text
    }

    fn summary(&self, section: &Section, detail: Detail) -> String {
        let review = &section.review;
        let mut text = format!("\n**{}**", inline(&section.title()));
        let mut behind_a_click = String::new();
        if let Some(changes) = &review.changes {
            let Tables { versions, images, deletions, skipped, crds } = Tables::of(changes);
            text += &format!(": {}\n", overview(changes));
            text += &table_in_view(&versions, detail);
            text.extend(
                restarts(changes, ROWS_IN_VIEW).map(|line| format!("\n{}\n", inline(&line))),
            );
            text += &[table_in_view(&deletions, detail), table_in_view(&skipped, detail)].concat();
            behind_a_click = [folded_table(&images, detail), folded_table(&crds, detail)].concat();
        } else {
            text += if review.findings.is_empty() { ": no findings.\n" } else { "\n" };
        }
        if let Some(all) =
            section.all_titles().filter(|_| detail != Detail::Names && !review.is_quiet())
        {
            text +=
                &folded(&format!("All {}", section.titles.len()), &format!("\n{}\n", inline(&all)));
        }
        let (decisions, notes): (Vec<_>, Vec<_>) =
            causes(&review.findings).into_iter().partition(|cause| needs_decision(cause.first));
        if !decisions.is_empty() {
            text += &format!("\n### To decide\n\n{}", self.list(&decisions, detail));
        }
        text.extend(review.remarks.iter().map(|remark| format!("\n{}\n", inline(remark))));
        if !notes.is_empty() {
            text += &folded(&tally(notes.clone()), &format!("\n{}", self.list(&notes, detail)));
        }
        text + &behind_a_click
    }

    fn list(&self, causes: &[Cause], detail: Detail) -> String {
        let kind =
            |cause: &Cause| (cause.first.code, weight(cause.first), cause.first.unit.clone());
        let head = |cause: &Cause| {
            let unit = cause.first.unit.as_deref().map(|unit| format!(" in {}", inline(unit)));
            format!(
                "- **{}** `{}`{}: ",
                weight(cause.first),
                cause.first.code,
                unit.unwrap_or_default()
            )
        };
        if detail != Detail::Names {
            return causes.iter().map(|cause| head(cause) + &self.item(cause, detail)).collect();
        }
        let line = |alike: &[Cause]| {
            let names = alike.iter().flat_map(Cause::all).map(|finding| {
                finding
                    .object
                    .as_ref()
                    .map_or_else(|| shorten(&finding.message, 40), |id| id.name.clone())
            });
            format!("{}{}\n", head(&alike[0]), inline(&Vec::from_iter(names).join(", ")))
        };
        causes.chunk_by(|a, b| kind(a) == kind(b)).map(line).collect()
    }

    fn item(&self, cause: &Cause, detail: Detail) -> String {
        let finding = cause.summary();
        let mut text = inline(&finding.message);
        if finding.pos.file().is_some() && !finding.pos.is_upstream() {
            text += &inline(&format!(" (`{}`)", finding.pos));
        }
        match (&finding.waived, &finding.hint) {
            (Some(reason), _) => text += &format!(". *Because:* {}", inline(reason)),
            (_, Some(hint)) if detail == Detail::Full && needs_decision(&finding) => {
                text += &format!(". *Fix:* {}", inline(hint))
            }
            _ => {}
        }
        // A waiver is one line that starts with a dash, so nothing in it can close the fence.
        let waiver = self.waiver(cause).filter(|_| detail == Detail::Full);
        text.extend(waiver.map(|waiver| format!("\n  ```yaml\n  {waiver}\n  ```")));
        text + "\n"
    }
}

/// `body` behind a click. `summary` holds no user's text.
fn folded(summary: &str, body: &str) -> String {
    format!("\n<details><summary>{summary}</summary>\n{body}\n</details>\n")
}

fn table_in_view(table: &Table, detail: Detail) -> String {
    let (first, rest) = table.rows.split_at(table.rows.len().min(ROWS_IN_VIEW));
    let more = match detail {
        _ if first.is_empty() => return String::new(),
        Detail::Names => return format!("\n{}: {} (not shown).\n", table.title, table.rows.len()),
        _ if rest.is_empty() => String::new(),
        Detail::Full => folded(&format!("{} more", rest.len()), &grid(table.head, rest)),
        Detail::Short => format!("\nAnd {} more.\n", rest.len()),
    };
    format!("\n### {}\n{}{more}", table.title, grid(table.head, first))
}

fn folded_table(table: &Table, detail: Detail) -> String {
    match detail {
        _ if table.rows.is_empty() => String::new(),
        Detail::Full => folded(table.title, &grid(table.head, &table.rows)),
        _ => format!("\n{}: {} (not shown).\n", table.title, table.rows.len()),
    }
}

pub(crate) fn grid(head: &[impl AsRef<str>], rows: &[Vec<String>]) -> String {
    fn line(cells: &[impl AsRef<str>]) -> String {
        let cells: Vec<_> =
            cells.iter().map(|cell| inline(cell.as_ref()).replace('|', "\\|")).collect();
        format!("| {} |\n", cells.join(" | "))
    }
    let rows: String = rows.iter().map(|row| line(row)).collect();
    format!("\n{}|{}\n{rows}", line(head), "---|".repeat(head.len()))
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
        .filter(|change| {
            matches!(change.action, Action::Added | Action::Changed) && !change.is_noise()
        })
        .collect();
    objects.sort_by_key(|change| {
        (change.object.kind == "CustomResourceDefinition", change.action == Action::Added)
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
    // In CommonMark, only a run of backticks as long as the fence can close it.
    let fence = "`".repeat(longest.max(2) + 1);
    let diff =
        if lines.is_empty() { String::new() } else { format!("\n{fence}diff\n{body}\n{fence}\n") };
    format!("\n{}\n{diff}", inline(heading))
}

/// One line in which backticks mark code and all else is text: no markup, link or mention.
pub fn inline(text: &str) -> String {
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
                // A zero-width space keeps a code host from notifying the user of that name.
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
