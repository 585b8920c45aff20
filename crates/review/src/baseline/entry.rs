//! One accepted finding, as a baseline file lists it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(default)]
    pub(super) code: String,
    pub(super) unit: Option<String>,
    pub(super) object: Option<String>,
    pub(super) fingerprint: String,
}
