//! A unit that goes back below the version at which a migration has run.

use unitsmith_model::{Code, Finding};

use super::rule::{Explanation, Rule, Run};
use crate::reversal::crossed;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::MigrationUndone,
        summary: "A unit goes back across the version of a migration.",
        reason: "The migration has changed the cluster for the newer version, and nothing changes it back. \
            The older version then meets a state that it does not know.",
        fix: "Undo the migration's work by hand and waive the finding, or go forward to a fixed version.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let (before, after) = (upgrade.before.release, upgrade.after.release);
    let finding = |migration: &unitsmith_model::Migration| {
        let (name, unit, crossing) = (&migration.name, &migration.unit, &migration.crossing);
        let message =
            format!("`{unit}` goes back below {crossing}, and the migration `{name}` has run");
        let finding = Finding::error(Code::MigrationUndone, message).in_unit(unit).about(name);
        finding
            .at(&after.unit(unit).map(|unit| unit.pos.clone()).unwrap_or_default())
            .hint("undo its work first, or go forward")
    };
    crossed(after, before).map(finding).collect()
}
