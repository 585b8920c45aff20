//! A component's rules as they are written: in the built-in `rules.yaml`, or in a unit's `upstream`.
//!
//! These types also give that section's JSON Schema, where a field's doc comment is what an editor
//! shows. [`Component`](crate::Component) holds the same rules once they are checked and merged.

use schemars::JsonSchema;
use serde::Deserialize;
use unitsmith_model::Severity;
use unitsmith_model::typed::{Numbered, OneOrMany, Spanned};

/// The keys by which the table recognises a component. A unit cannot set them.
pub(crate) const TABLE_ONLY: [&str; 3] = ["images", "charts", "providers"];

/// An entry of the built-in table, or a unit's `upstream`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "`upstream`")]
pub struct Rules {
    /// The built-in component that it is, if its images do not tell.
    pub(crate) component: Option<Spanned<String>>,
    /// Where the rules are stated. Findings link to it.
    pub(crate) source: Option<String>,
    /// The git repository in which it is released.
    pub(crate) repository: Option<String>,
    /// The folder there that has a TAG.md for each release.
    pub(crate) notes: Option<String>,
    /// The first minor that the rules were written for.
    pub(crate) checked_from: Option<Numbered>,
    /// The last minor that the rules were written for.
    pub(crate) checked_to: Option<Numbered>,
    /// How far one upgrade may go.
    pub(crate) step: Option<StepSection>,
    /// False if it cannot go down a minor.
    pub(crate) downgrades: Option<bool>,
    /// Spans that no upgrade may pass over.
    pub(crate) stops: Option<Vec<Spanned<StopEntry>>>,
    /// Versions that others must have.
    pub(crate) needs: Vec<NeedEntry>,
    /// A component that is released with it.
    pub(crate) same_minor_as: Option<String>,
    /// Its Cluster API contract, where it has no metadata.yaml.
    pub(crate) contracts: Vec<ContractEntry>,
    /// For Cluster API itself: the contracts that it accepts.
    pub(crate) accepts: Vec<ContractEntry>,
    #[schemars(skip)]
    pub(crate) images: Vec<String>,
    #[schemars(skip)]
    pub(crate) charts: Vec<String>,
    #[schemars(skip)]
    pub(crate) providers: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "`step`")]
pub(crate) struct StepSection {
    /// How many minors one upgrade may go up.
    pub(crate) minors: Spanned<i64>,
    /// A plan leaves a minor only from its newest patch.
    #[serde(default)]
    pub(crate) from_newest_patch: bool,
    /// Default: error.
    #[serde(default)]
    pub(crate) level: Level,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a stop")]
pub(crate) struct StopEntry {
    /// From this version of the unit on.
    pub(crate) since: Option<Numbered>,
    /// Below this version of the unit.
    pub(crate) until: Option<Numbered>,
    /// Shown in the finding.
    pub(crate) because: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an entry of `needs`")]
pub(crate) struct NeedEntry {
    /// A component, a unit or `kubernetes`, or a list of them.
    pub(crate) of: OneOrMany,
    /// A range, such as ">=1.31, <=1.35".
    pub(crate) version: Spanned<String>,
    /// From this version of the unit on.
    pub(crate) since: Option<Numbered>,
    /// Below this version of the unit.
    pub(crate) until: Option<Numbered>,
    /// Default: error.
    #[serde(default)]
    pub(crate) level: Level,
    /// Shown in the finding.
    pub(crate) because: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a contract")]
pub(crate) struct ContractEntry {
    /// Such as v1beta2.
    pub(crate) contract: String,
    /// From this version of the unit on.
    pub(crate) since: Option<Numbered>,
    /// Below this version of the unit.
    pub(crate) until: Option<Numbered>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Level {
    #[default]
    Error,
    Warning,
}

impl From<Level> for Severity {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
        }
    }
}
