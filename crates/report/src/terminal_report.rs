//! A report for a terminal: the verdict, the versions, what restarts or is deleted, and the decisions.
//!
//! By default it fills one screen. It is written in ever shorter [`Layout`]s until one fits, and none of
//! them leaves out an error or a warning.

use unitsmith_model::Finding;
use unitsmith_review::text::{count, shorten};
use unitsmith_review::{Cause, Verdict, causes, needs_decision};

use crate::mask::Mask;
use crate::phrases::{Tables, overview, restarts, weight};
use crate::report::Report;
use crate::section::Section;
use crate::terminal::{Detail, Terminal};
use crate::terminal_changes::{BOLD, DIM, GREEN, RED, YELLOW};

const SCREEN: usize = 60;

#[derive(Clone, Copy, PartialEq)]
enum Objects {
    WithFields,
    Named,
    Counted,
}

#[derive(Clone, Copy)]
struct Layout {
    objects: Objects,
    /// The most rows of a table, and the most gaps and waived findings.
    rows: usize,
    /// Whether images and CRDs get their tables.
    has_side_tables: bool,
    /// Whether a finding shows its line of source.
    has_excerpts: bool,
}

const WHOLE: Layout = Layout {
    objects: Objects::WithFields,
    rows: usize::MAX,
    has_side_tables: true,
    has_excerpts: true,
};

const LAYOUTS: [Layout; 6] = [
    WHOLE,
    Layout { objects: Objects::Named, ..WHOLE },
    Layout { objects: Objects::Counted, rows: 12, ..WHOLE },
    Layout { objects: Objects::Counted, rows: 6, has_side_tables: true, has_excerpts: false },
    Layout { objects: Objects::Counted, rows: 6, has_side_tables: false, has_excerpts: false },
    Layout { objects: Objects::Counted, rows: 3, has_side_tables: false, has_excerpts: false },
];

impl Terminal<'_> {
    /// The report as text. If that leaves something out, it ends with `more`, which says how to see it.
    pub fn report(&self, report: &Report, more: &str) -> String {
        let mask = Mask::new(&report.secrets);
        if self.detail > Detail::Screen {
            // The first line has scrolled away by the time that the last one shows.
            return self.laid_out(report, WHOLE, &mask) + &self.headline(report);
        }
        let mut text = String::new();
        for (at, layout) in LAYOUTS.into_iter().enumerate() {
            text = self.laid_out(report, layout, &mask);
            let notes = report.causes().filter(|cause| is_note(cause.first)).count();
            let left_out = [
                (notes > 0).then(|| count(notes, "note")),
                (at > 0).then(|| "the details of the change".into()),
            ];
            let left_out = Vec::from_iter(left_out.into_iter().flatten()).join(", and ");
            if !left_out.is_empty() {
                text += &self.line(DIM, &format!("Not shown: {left_out}. {more}"));
            }
            text.truncate(text.trim_end().len() + 1);
            if text.lines().count() <= SCREEN {
                break;
            }
        }
        text
    }

    fn headline(&self, report: &Report) -> String {
        let style = match report.verdict() {
            Verdict::Routine => GREEN,
            Verdict::Review => YELLOW,
            Verdict::Blocked => RED,
        };
        self.line(&format!("{BOLD};{style}"), &report.headline())
    }

    fn laid_out(&self, report: &Report, layout: Layout, mask: &Mask) -> String {
        let mut text = self.headline(report);
        text += &self.first_lines(
            report.gaps.iter().map(|gap| format!("  ? {gap}")).collect(),
            layout.rows.min(self.most_gaps()),
        );
        text += "\n";
        for section in &report.sections {
            text += &self.section(report, section, layout, mask);
        }
        text.extend(report.waiver_advice().map(|advice| self.line(DIM, advice)));
        text
    }

    fn most_gaps(&self) -> usize {
        if self.detail == Detail::Screen { 6 } else { usize::MAX }
    }

    fn section(&self, report: &Report, section: &Section, layout: Layout, mask: &Mask) -> String {
        let (review, mut text) = (&section.review, String::new());
        if review.changes.is_some() || report.sections.len() > 1 {
            text += &self.line(BOLD, &format!("== {}", section.title()));
            text.extend(
                section
                    .all_titles()
                    .filter(|_| layout.has_excerpts)
                    .map(|all| self.line(DIM, &all)),
            );
            text.extend(review.changes.iter().map(|changes| self.line("", &overview(changes))));
            if review.changes.is_none() && review.findings.iter().all(is_note) {
                text += "Nothing to decide.\n";
            }
            text += "\n";
        }
        if let Some(changes) = &review.changes {
            let tables = Tables::of(changes);
            text += &self.table(&tables.versions, layout.rows);
            if layout.has_side_tables {
                text += &self.table(&tables.images, layout.rows);
                text += &self.table(&tables.crds, layout.rows);
            }
            text.extend(
                restarts(changes, layout.rows)
                    .map(|line| self.line("", &line.replace('`', "")) + "\n"),
            );
            text += &self.table(&tables.deletions, layout.rows);
            text += &self.table(&tables.skipped, layout.rows);
        }
        text += &self.causes(report, &review.findings, layout, mask);
        if let Some(changes) =
            review.changes.as_ref().filter(|_| layout.objects != Objects::Counted)
        {
            text += &self.objects(changes, layout.objects == Objects::Named);
        }
        text.extend(review.remarks.iter().map(|remark| self.line("", remark)));
        text + if review.remarks.is_empty() { "" } else { "\n" }
    }

    fn causes(&self, report: &Report, findings: &[Finding], layout: Layout, mask: &Mask) -> String {
        let with_waiver = |cause: &Cause| (cause.summary(), report.waiver(cause));
        if self.detail > Detail::Screen {
            let each = causes(findings).into_iter().flat_map(|cause| {
                let others = cause.likewise.iter().map(|other| (Finding::clone(other), None));
                Vec::from_iter(
                    [(cause.first.clone(), report.waiver(&cause))].into_iter().chain(others),
                )
            });
            return self.masked_findings(&Vec::from_iter(each), mask);
        }
        let shown = causes(findings.iter().filter(|finding| !is_note(finding)));
        let (waived, open): (Vec<_>, Vec<_>) =
            shown.iter().map(with_waiver).partition(|(finding, _)| finding.waived.is_some());
        let mut text = match layout.has_excerpts {
            true => self.masked_findings(&open, mask),
            false if open.is_empty() => String::new(),
            false => {
                String::from_iter(
                    open.iter().map(|(finding, waiver)| self.brief(finding, waiver.as_deref())),
                ) + "\n"
            }
        };
        let waived = waived.iter().map(|(finding, _)| {
            let reason = finding.waived.as_deref().unwrap_or_default();
            format!(
                "waived[{}]: {}, because {reason}",
                finding.code,
                shorten(&finding.message, 160)
            )
        });
        let waived = self.first_lines(waived.collect(), layout.rows);
        text += &waived;
        text + if waived.is_empty() { "" } else { "\n" }
    }

    /// A finding in three lines at most.
    fn brief(&self, finding: &Finding, waiver: Option<&str>) -> String {
        let style = if finding.blocks(false) { RED } else { YELLOW };
        let place =
            finding.pos.file().filter(|file| !file.is_empty() && !finding.pos.is_upstream());
        let unit = finding.unit.as_ref().map(|unit| format!("in `{unit}`"));
        let about = [unit, place.map(|_| finding.pos.to_string()), finding.hint.clone()];
        let about = Vec::from_iter(about.into_iter().flatten()).join(": ");
        let mut text = self
            .line(style, &format!("{}[{}]: {}", weight(finding), finding.code, finding.message));
        text.extend((!about.is_empty()).then(|| self.line("", &format!("  {about}"))));
        text.extend(waiver.map(|waiver| self.line(DIM, &format!("  waiver: {waiver}"))));
        text
    }

    /// The first `most` of `lines`, and how many more there are.
    fn first_lines(&self, lines: Vec<String>, most: usize) -> String {
        let more = (lines.len() > most).then(|| format!("  … {} more", lines.len() - most));
        lines.into_iter().take(most).chain(more).map(|line| self.line("", &line)).collect()
    }
}

/// It needs no decision, and no person has made one.
fn is_note(finding: &Finding) -> bool {
    finding.waived.is_none() && !needs_decision(finding)
}
