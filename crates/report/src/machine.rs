//! Reports for programs: JSON, SARIF and GitLab Code Quality.
//!
//! JSON groups findings by cause, as the reports for people do. SARIF and Code Quality list every
//! place, each with a fingerprint by which a code host recognises it in the next run.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use unitsmith_model::{Finding, Severity};

use unitsmith_review::{Cause, Verdict, causes, explain, fingerprints};

use crate::mask::Mask;
use crate::report::Report;
use crate::section::Section;
use crate::shown::Review;

/// Gives a finding's path from the top of the repository. It is handed the finding's file if that
/// is one of the user's. Code hosts drop a result that is in no such file, so it always names one.
type Locate<'a> = &'a dyn Fn(&Finding, Option<&str>) -> String;

impl Report {
    /// Each cause is one of `findings`, and is again under the review that has it.
    pub fn json(&self) -> Value {
        let cause_json = |cause: &Cause| {
            let mut json = finding_json(&cause.summary());
            json["likewise"] = cause.likewise.iter().copied().map(finding_json).collect();
            json["waiver"] = self.waiver(cause).into();
            json
        };
        let review = |Section { titles, review }: &Section| {
            let Review { findings, changes, remarks, .. } = review;
            let findings = Value::from_iter(causes(findings).iter().map(cause_json));
            json!({"titles": titles, "findings": findings, "changes": changes, "remarks": remarks})
        };
        json!({
            "format": 1,
            "blocked": self.verdict() == Verdict::Blocked,
            "verdict": self.verdict().as_str(),
            "unknown": self.gaps,
            "findings": Value::from_iter(self.causes().map(|cause| cause_json(&cause))),
            "reviews": self.sections.iter().map(review).collect::<Vec<_>>(),
        })
    }

    /// SARIF 2.1.0.
    pub fn sarif(&self, locate: Locate) -> Value {
        let codes: BTreeSet<_> = self.findings().map(|finding| finding.code).collect();
        let rule = |code| {
            let text = explain(code);
            json!({
                "id": code.as_str(),
                "shortDescription": {"text": text.summary},
                "fullDescription": {"text": text.reason},
                "help": {"text": text.fix},
            })
        };
        let result = |(finding, print): (&Finding, String)| {
            let (file, line) = place(finding, locate);
            let suppression = |reason| json!({"kind": "external", "justification": reason});
            json!({
                "ruleId": finding.code.as_str(),
                "level": finding.severity.as_str(),
                "message": {"text": description(finding)},
                "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&file)}, "region": {"startLine": line}}}],
                "partialFingerprints": {"unitsmith/v1": print},
                "suppressions": finding.waived.iter().map(suppression).collect::<Vec<_>>(),
            })
        };
        let rules: Vec<_> = codes.into_iter().map(rule).collect();
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "unitsmith", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "results": self.distinct().map(result).collect::<Vec<_>>(),
            }],
        })
    }

    /// GitLab's Code Quality report.
    pub fn code_quality(&self, locate: Locate) -> Value {
        let issue = |(finding, print): (&Finding, String)| {
            let (file, line) = place(finding, locate);
            let severity = match finding.severity {
                Severity::Error if finding.waived.is_none() => "critical",
                Severity::Warning if finding.waived.is_none() => "major",
                _ => "info",
            };
            json!({
                "check_name": finding.code.as_str(),
                "description": description(finding),
                "fingerprint": print,
                "severity": severity,
                "location": {"path": file, "lines": {"begin": line}},
            })
        };
        self.distinct().map(issue).collect()
    }

    /// Each finding once, with its fingerprint, however many overlays have it.
    fn distinct(&self) -> impl Iterator<Item = (&Finding, String)> {
        let lists = self.sections.iter().map(|section| &section.review.findings);
        let mut findings: Vec<_> =
            lists.flat_map(|list| list.iter().zip(fingerprints(list))).collect();
        // One overlay may waive what another does not, and the copy that blocks must win.
        findings.sort_by_key(|(finding, _)| !finding.blocks(false));
        let mut seen = FxHashSet::default();
        findings.into_iter().filter(move |(_, print)| seen.insert(print.clone()))
    }
}

/// Findings as the JSON of the contract has them, for a command that has no [`Report`].
pub fn findings_json<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Value> {
    let findings = Vec::from_iter(findings);
    let mask = Mask::of_findings(findings.iter().copied());
    findings.into_iter().map(|finding| finding_json(&mask.finding(finding))).collect()
}

/// Its fields are always there, as null where they do not apply.
fn finding_json(finding: &Finding) -> Value {
    let mut json = json!({
        "code": finding.code.as_str(),
        "severity": finding.severity.as_str(),
        "unit": finding.unit,
        "object": finding.object,
        "field": finding.field.as_ref().map(ToString::to_string),
        "file": finding.pos.file(),
        "line": finding.pos.line(),
        "message": finding.message,
        "hint": finding.hint,
    });
    if let Some(reason) = &finding.waived {
        json["waived"] = reason.as_str().into();
    }
    json
}

fn place(finding: &Finding, locate: Locate) -> (String, u32) {
    match finding.pos.file() {
        Some(file) if !finding.pos.is_upstream() => {
            (locate(finding, Some(file)), finding.pos.line().unwrap_or(1))
        }
        _ => (locate(finding, None), 1),
    }
}

fn description(finding: &Finding) -> String {
    match (&finding.waived, &finding.hint) {
        (Some(reason), _) => format!("{}. Waived: {reason}", finding.message),
        (_, Some(hint)) => format!("{}. Fix: {hint}", finding.message),
        _ => finding.message.clone(),
    }
}

fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
        .collect()
}
