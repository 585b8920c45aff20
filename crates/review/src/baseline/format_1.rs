//! Matches a baseline of format 1, whose fingerprints cover a finding's message and field.
//!
//! That format spelled a field in several ways, and each is tried. Some messages held a line, or
//! have been reworded since: an entry of those that matches nothing stands for one finding with
//! its code, unit and object.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Digest, Finding};

use super::entry::Entry;

const REWORDED: [Code; 5] = [
    Code::DuplicateKey,
    Code::DuplicateObject,
    Code::SubstitutionRetyped,
    Code::DestructivePrune,
    Code::OwnershipMoved,
];

/// For each of `findings`, whether one of `entries` accepts it.
pub(super) fn listed(entries: &[Entry], findings: &[&Finding]) -> Vec<bool> {
    let mut unused: FxHashMap<_, _> =
        entries.iter().map(|entry| (entry.fingerprint.as_str(), Some(entry))).collect();
    let mut matches = |finding: &&Finding| {
        let mut known = fingerprints(finding).into_iter();
        known.any(|fingerprint| unused.get_mut(fingerprint.as_str()).map(Option::take).is_some())
    };
    let mut are_listed: Vec<_> = findings.iter().map(&mut matches).collect();
    let mut spare = FxHashMap::<_, usize>::default();
    for entry in unused.into_values().flatten() {
        *spare.entry((entry.code.as_str(), &entry.unit, entry.object.clone())).or_default() += 1;
    }
    for (finding, is_listed) in findings.iter().zip(&mut are_listed) {
        let place = (
            finding.code.as_str(),
            &finding.unit,
            finding.object.as_ref().map(ToString::to_string),
        );
        let count = spare.get_mut(&place).filter(|count| **count > 0);
        if let Some(count) = count.filter(|_| !*is_listed && REWORDED.contains(&finding.code)) {
            (*count, *is_listed) = (*count - 1, true);
        }
    }
    are_listed
}

/// Each fingerprint that format 1 may have given the finding.
fn fingerprints(finding: &Finding) -> Vec<String> {
    let Finding { code, unit, object, field, message, .. } = finding;
    let fingerprint = |field: Option<&str>, message: &str| {
        Digest::of(serde_json::json!([code.as_str(), unit, object, field, message]).to_string())
            .hex()[..32]
            .to_string()
    };
    // A message named its field as the finding did.
    let quoted = message.split('`').nth(1);
    let mut all = vec![
        fingerprint(None, message),
        fingerprint(quoted, message),
        fingerprint(Some("valuesFrom"), message),
    ];
    let Some(field) = field else { return all };
    for tail in field.tails() {
        let by_index =
            tail.spelled(|label, index| index.map_or(label.into(), |index| index.to_string()));
        let as_key = by_index.replace('[', ".").replace(']', "");
        for spelling in [tail.to_string(), tail.spelled(|_, _| String::new()), by_index, as_key] {
            all.push(fingerprint(
                Some(&spelling),
                &message.replace(&format!("`{field}`"), &format!("`{spelling}`")),
            ));
        }
    }
    all
}
