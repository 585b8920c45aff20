//! The waiver that accepts one cause, as a line that a reviewer pastes under `allow`.
//!
//! A waiver for an upgrade is tied to the unit's new version where that is known, so that it stops
//! applying at the next bump.

use unitsmith_model::ObjectId;
use unitsmith_review::text::printable;
use unitsmith_review::{Cause, needs_decision};

use crate::report::{NO_REASON, Report};

impl Report {
    /// Where the waivers go, if the report offers any.
    pub(crate) fn waiver_advice(&self) -> Option<&'static str> {
        let advice = match self.uses_allow_file {
            true => {
                "To accept a finding, put its waiver in `.unitsmith-allow`, below the lines `format: 1` and `allow:`."
            }
            false => "To accept a finding, put its waiver under `allow:` in the overlay.",
        };
        self.causes().any(|cause| self.waiver(&cause).is_some()).then_some(advice)
    }

    /// It covers every place of `cause` and as little else as it can. None if no waiver can cover
    /// it, or none is needed.
    pub(crate) fn waiver(&self, cause: &Cause) -> Option<String> {
        let (first, code) = (cause.first, cause.first.code);
        if !code.invites_waiver() || !needs_decision(first) {
            return None;
        }
        // With neither a unit nor an object, it would cover every finding of the code.
        let is_of_one = cause.other_units().is_empty();
        if !is_of_one && cause.all().any(|finding| finding.object.is_none()) {
            return None;
        }
        let needs_object = code.is_upgrade() || code.needs_server();
        let mut objects: Vec<_> =
            cause.all().filter_map(|finding| finding.object.as_ref().map(named)).collect();
        objects.sort();
        objects.dedup();
        if objects.is_empty() && needs_object {
            objects.push(first.unit.clone()?);
        }
        let objects: Vec<_> = objects.iter().map(|object| scalar(object)).collect();
        let object = match &objects[..] {
            [] => None,
            [one] => Some(one.clone()),
            several => Some(format!("[{}]", several.join(", "))),
        };
        let field = first
            .field
            .as_ref()
            .filter(|_| cause.all().all(|finding| finding.field == first.field));
        let version = first.unit.as_ref().and_then(|unit| self.versions.get(unit)?.as_deref());
        let version = version.filter(|_| needs_object);
        let topic = first.topic().filter(|_| {
            version.is_none() && cause.all().all(|finding| finding.topic() == first.topic())
        });
        let keys = [
            ("finding", Some(code.to_string())),
            ("unit", first.unit.as_deref().filter(|_| is_of_one).map(scalar)),
            ("object", object),
            ("field", field.map(|field| scalar(&field.to_string()))),
            ("about", topic.map(scalar)),
            ("toVersion", version.map(scalar)),
            ("because", Some(NO_REASON.into())),
        ];
        let entries =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?)));
        Some(format!("- {{{}}}", Vec::from_iter(entries).join(", ")))
    }
}

/// A CRD's long name says what it is.
fn named(id: &ObjectId) -> String {
    if id.kind == "CustomResourceDefinition" { id.name.clone() } else { id.to_string() }
}

/// `text` as YAML that stays one string in a flow map.
fn scalar(text: &str) -> String {
    // YAML 1.1, which go-yaml follows here, reads words such as `on` and `y` as booleans.
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+".contains(letter))
        && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&&*text.to_lowercase());
    if is_plain { text.into() } else { serde_json::json!(printable(text)).to_string() }
}
