//! What makes a finding the same one in two runs.
//!
//! A diff uses this to leave out the findings that both sides have. Baselines and code hosts store
//! the fingerprints, so a change to what is hashed makes every known finding new.

use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Digest, Finding};

/// Names a finding across runs: by its code, unit, object, field and subject, and never by its
/// wording or its line.
pub(crate) fn identity(finding: &Finding) -> Digest {
    let Finding { code, unit, object, field, subject, .. } = finding;
    // This one stands for every place that its variable reaches, and names only the first.
    let place = (*code != Code::SubstitutionRetyped)
        .then(|| (object, field.as_ref().map(ToString::to_string)));
    Digest::of(serde_json::json!([code.as_str(), unit, place, subject]).to_string())
}

/// A fingerprint for each of `findings`. The second finding with one identity gets another than
/// the first, so that no baseline or code host takes it for known.
pub fn fingerprints<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<String> {
    let mut seen = FxHashMap::<_, usize>::default();
    let fingerprint = |finding| {
        let identity = identity(finding);
        let count = seen.entry(identity).and_modify(|count| *count += 1).or_default();
        Digest::of_parts([identity.hex(), count.to_string()]).hex()[..32].into()
    };
    findings.into_iter().map(fingerprint).collect()
}
