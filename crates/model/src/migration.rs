//! What a release knows of its overlay's migrations, whether it runs them or not.
//!
//! The review needs those that do not run too, to tell when a unit goes back across one.

use serde::{Deserialize, Serialize};

use crate::Version;

/// A unit that a cluster runs once, when another unit crosses a version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Migration {
    /// The migration's own unit.
    pub name: String,
    /// The unit that it guards.
    pub unit: String,
    /// The first version of the guarded unit that needs the migration to have run.
    pub crossing: Version,
}

impl Migration {
    /// A cluster whose guarded unit has `version` is on the far side of the crossing.
    pub fn is_passed_at(&self, version: Option<&Version>) -> bool {
        version.is_some_and(|version| self.crossing <= *version)
    }

    /// A cluster whose guarded unit has `version` has the crossing yet to come. A branch or a
    /// commit is on neither side.
    pub fn is_ahead_of(&self, version: Option<&Version>) -> bool {
        version.is_some_and(|version| *version < self.crossing)
    }
}
