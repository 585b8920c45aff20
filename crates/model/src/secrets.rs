//! Which values are secret. Hiding them is the job of the `report` crate alone.
//!
//! A render collects them from Secrets, and they travel with each finding and review that may quote
//! one. `Debug` shows only their number, so that no log or failed test prints them.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_yaml::Node;

use crate::secrecy::is_setting;

/// Values that no report may show, wherever they turn up. It is cheap to clone.
///
/// It travels with the findings and reviews that may quote them, and is no part of what those
/// say: any two are equal.
#[derive(Clone, Default)]
pub struct Secrets(Option<Arc<BTreeSet<String>>>);

impl Secrets {
    /// The values of `object`, if it is a Secret, less its plain settings. What is not text stays in base64.
    pub fn of_object(object: &Node) -> impl Iterator<Item = String> {
        let is_secret = object.str_at(&["kind"]) == Some("Secret");
        let values = move |field| {
            let entries =
                object.get(field).filter(|_| is_secret).into_iter().flat_map(Node::entries);
            entries.filter_map(|(key, value)| Some((key, value.text()?)))
        };
        let decoded = |stored: &str| {
            let bytes = BASE64_STANDARD.decode(stored.replace('\n', "")).ok();
            bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_else(|| stored.into())
        };
        let stored = values("data").map(move |(key, value)| (key, decoded(value)));
        let all = stored.chain(values("stringData").map(|(key, value)| (key, value.into())));
        all.filter(|(key, value)| !is_setting(key, value)).map(|(_, value)| value)
    }

    /// The values in the clear, sorted.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|values| values.iter()).map(String::as_str)
    }

    /// `value` is exactly one of the secrets. Parts and encodings do not count.
    pub fn contains(&self, value: &str) -> bool {
        self.0.as_ref().is_some_and(|values| values.contains(value))
    }

    /// All the values of `sets`.
    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut distinct: Vec<_> = sets.into_iter().filter_map(|set| set.0.as_ref()).collect();
        // Findings mostly share their release's one set, which is then reused and not copied.
        distinct.sort_by_key(|values| Arc::as_ptr(values));
        distinct.dedup_by_key(|values| Arc::as_ptr(values));
        match distinct[..] {
            [only] => Self(Some(only.clone())),
            _ => distinct.into_iter().flat_map(|values| values.iter().cloned()).collect(),
        }
    }
}

impl FromIterator<String> for Secrets {
    fn from_iter<I: IntoIterator<Item = String>>(values: I) -> Self {
        let values = BTreeSet::from_iter(values);
        Self((!values.is_empty()).then(|| values.into()))
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({})", self.iter().count())
    }
}

impl PartialEq for Secrets {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Secrets {}

impl Hash for Secrets {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
