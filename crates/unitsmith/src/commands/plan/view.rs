//! A route as text, as JSON, and as Markdown with a diagram.
//!
//! Each step's findings and verdict come from its [`Report`], so they are masked and decided as in
//! any review.

use std::fmt::Write;

use serde_json::{Map, Value, json};
use unitsmith_model::{Code, Finding};
use unitsmith_ops::RouteStep;
use unitsmith_report::{Masked, Report, findings_json, markdown_text as inline};
use unitsmith_review::text::{printable, quoted, shorten};
use unitsmith_review::{causes, tally};
use unitsmith_workspace::Move;

use crate::output::count;

/// How many of a step's findings text and Markdown show, and how much of each.
const MOST_FINDINGS: usize = 5;
const LONGEST_FINDING: usize = 200;

pub(super) struct View<'a> {
    overlay: &'a str,
    steps: Vec<Reviewed<'a>>,
    conflicts: &'a [Finding],
}

struct Reviewed<'a> {
    step: &'a RouteStep,
    report: Report,
    verdict: String,
}

impl Reviewed<'_> {
    fn summary(&self) -> String {
        format!("{} ({})", self.verdict, tally(causes(self.report.findings())))
    }

    /// The errors and the warnings, and how many more there are.
    fn findings(&self) -> Vec<String> {
        let mut open: Vec<_> =
            self.report.findings().filter(|finding| finding.blocks(true)).collect();
        open.sort_by_key(|finding| {
            (!finding.blocks(false), finding.code != Code::KnownBreakingChange)
        });
        let line = |finding: &&Finding| {
            let message = shorten(&finding.message.replace('\n', " "), LONGEST_FINDING);
            format!("{}[{}]: {message}", finding.severity, finding.code)
        };
        let rest = open.len().checked_sub(MOST_FINDINGS).filter(|rest| *rest > 0);
        open.iter()
            .take(MOST_FINDINGS)
            .map(line)
            .chain(rest.map(|rest| format!("and {rest} more")))
            .collect()
    }

    fn migrations(&self) -> Option<String> {
        let names = &self.step.migrations;
        (!names.is_empty()).then(|| quoted(names, names.len()))
    }
}

fn moved(Move { unit, from, to, .. }: &Move) -> String {
    format!("{unit} {from} → {to}")
}

impl<'a> View<'a> {
    pub(super) fn new(
        overlay: &'a str,
        steps: &'a [RouteStep],
        conflicts: &'a [Finding],
        strict: bool,
    ) -> Self {
        let reviewed = |step: &'a RouteStep| {
            let report = Report::new(Masked::new([step.review.clone()]), strict);
            Reviewed { step, verdict: report.verdict().as_str().into(), report }
        };
        Self { overlay, steps: steps.iter().map(reviewed).collect(), conflicts }
    }

    fn title(&self) -> String {
        match self.steps.len() {
            _ if !self.conflicts.is_empty() => format!("There is no path for `{}`", self.overlay),
            0 => format!("`{}` is there already", self.overlay),
            steps => format!("`{}` gets there in {}", self.overlay, count(steps, "step")),
        }
    }

    pub(super) fn text(&self) -> String {
        let mut lines = vec![self.title()];
        for (own, number) in self.steps.iter().zip(1..) {
            let moves: Vec<_> = own.step.moves.iter().map(moved).collect();
            lines.push(format!("\n{number}. {}", moves.join(", ")));
            lines.extend(own.step.because.iter().map(|reason| format!("   because {reason}")));
            lines.extend(own.migrations().map(|names| format!("   runs {names}")));
            lines.push(format!("   verdict: {}", own.summary()));
            lines.extend(own.findings().iter().map(|finding| format!("     {finding}")));
        }
        printable(&(lines.join("\n") + "\n"))
    }

    pub(super) fn json(&self) -> Value {
        let step = |reviewed: &Reviewed| {
            let entry = |Move { unit, from, to, .. }: &Move| {
                (unit.clone(), json!({"from": from, "to": to}))
            };
            json!({
                "moves": reviewed.step.moves.iter().map(entry).collect::<Map<_, _>>(),
                "because": reviewed.step.because,
                "migrations": reviewed.step.migrations,
                "verdict": reviewed.verdict,
                "findings": findings_json(reviewed.report.findings()),
            })
        };
        let steps: Vec<_> = self.steps.iter().map(step).collect();
        json!({"format": 1, "overlay": self.overlay, "steps": steps, "findings": findings_json(self.conflicts)})
    }

    pub(super) fn markdown(&self) -> String {
        let mut text = format!("## {}\n\n", inline(&self.title()));
        for conflict in findings_json(self.conflicts) {
            writeln!(text, "- {}", inline(conflict["message"].as_str().unwrap_or_default())).ok();
        }
        text += &self.diagram();
        for (own, number) in self.steps.iter().zip(1..) {
            let moves: Vec<_> = own.step.moves.iter().map(moved).collect();
            writeln!(text, "\n### {number}. {}\n", inline(&moves.join(", "))).ok();
            for reason in &own.step.because {
                writeln!(text, "- Because {}", inline(reason)).ok();
            }
            text.extend(own.migrations().map(|names| format!("- Runs {}\n", inline(&names))));
            writeln!(text, "- Verdict: {}", own.summary()).ok();
            text.extend(own.findings().iter().map(|finding| format!("  - {}\n", inline(finding))));
        }
        text
    }

    fn diagram(&self) -> String {
        if self.steps.is_empty() {
            return String::new();
        }
        // In a label, Mermaid takes any character by its number.
        let label = |text: &str| -> String {
            let is_safe = |letter: char| letter.is_alphanumeric() || " .+-→".contains(letter);
            let spell = |letter| {
                if is_safe(letter) {
                    String::from(letter)
                } else {
                    format!("#{};", u32::from(letter))
                }
            };
            text.chars().map(spell).collect()
        };
        let mut text =
            format!("```mermaid\nflowchart TD\n  step0([\"{}\"])\n", label(self.overlay));
        for (own, number) in self.steps.iter().zip(1..) {
            let moves: Vec<_> = own.step.moves.iter().map(|step| label(&moved(step))).collect();
            let (before, moves) = (number - 1, moves.join("<br>"));
            writeln!(
                text,
                "  step{before} -->|{number}: {}| step{number}[\"{moves}\"]",
                own.verdict
            )
            .ok();
        }
        text + "```\n"
    }
}
