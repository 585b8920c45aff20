//! The findings that a team had when it adopted the checks. They are waived, so that only new ones
//! fail.

mod entry;
mod format_1;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::json;
use unitsmith_model::{Code, Error, Finding, Result, Severity};

use self::entry::Entry;
use crate::findings::sorted;
use crate::identity::fingerprints;

const FORMAT: u64 = 2;

/// A baseline file.
#[derive(Debug, Clone, Deserialize)]
pub struct Baseline {
    format: u64,
    findings: Vec<Entry>,
}

/// Nothing is known of a unit that did not build, so nothing can accept it.
fn can_stand(finding: &Finding) -> bool {
    finding.waived.is_none()
        && finding.severity > Severity::Note
        && finding.code != Code::BuildFailed
}

impl Baseline {
    /// Reads what [`record`](Self::record) wrote, in this or an earlier format.
    pub fn parse(text: &str) -> Result<Self> {
        let baseline = serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::input(format!("it is no baseline: {cause}")))?;
        match baseline.format {
            1..=FORMAT => Ok(baseline),
            other => Err(Error::input(format!(
                "it has format {other}, and this unitsmith reads {FORMAT}"
            ))),
        }
    }

    /// The text of a baseline that holds the errors and warnings in each review's findings. Only `fingerprint`
    /// is read back; the rest is for whoever reviews the file.
    pub fn record<'a>(reviews: impl IntoIterator<Item = &'a [Finding]>) -> String {
        let mut entries = Vec::new();
        for review in reviews {
            let findings = || review.iter().filter(|finding| can_stand(finding));
            let entry = |(finding, fingerprint): (&Finding, _)| Entry {
                code: finding.code.to_string(),
                unit: finding.unit.clone(),
                object: finding.object.as_ref().map(ToString::to_string),
                fingerprint,
            };
            entries.extend(findings().zip(fingerprints(findings())).map(entry));
        }
        entries.sort();
        entries.dedup();
        format!("{:#}\n", json!({"format": FORMAT, "findings": entries}))
    }

    /// Waives the findings that it lists.
    pub fn apply(&self, findings: &mut Vec<Finding>) {
        let open: Vec<_> = findings.iter().filter(|finding| can_stand(finding)).collect();
        let are_listed = match self.format {
            1 => format_1::listed(&self.findings, &open),
            _ => {
                let known: FxHashSet<_> =
                    self.findings.iter().map(|entry| &entry.fingerprint).collect();
                fingerprints(open).iter().map(|fingerprint| known.contains(fingerprint)).collect()
            }
        };
        let open = findings.iter_mut().filter(|finding| can_stand(finding));
        for (finding, _) in open.zip(are_listed).filter(|(_, is_listed)| *is_listed) {
            finding.waived = Some("in the baseline".into());
        }
        *findings = sorted(std::mem::take(findings));
    }
}
