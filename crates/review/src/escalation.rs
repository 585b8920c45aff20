//! Findings of one release that weigh more, given the release before it.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};

use crate::index::Index;
use crate::upgrade::Upgrade;

/// Raises those of the new release's `findings` that this very change makes grave.
pub(crate) fn escalate(upgrade: &Upgrade, findings: &mut [Finding]) {
    let pruned: FxHashSet<_> = upgrade.pruned().map(|old| old.id()).collect();
    for finding in findings {
        let objects = |side: &Index| {
            finding
                .unit
                .as_deref()
                .and_then(|name| side.unit(name))
                .map_or(0, |unit| unit.objects.len())
        };
        match finding.code {
            // `resources: []` is only a note in a Flux repository, unless the unit had objects.
            Code::EmptyOutput
                if finding.severity == Severity::Note
                    && objects(&upgrade.before) > 0
                    && objects(&upgrade.after) == 0 =>
            {
                finding.severity = Severity::Error;
                finding.message += ", and had objects before";
                finding.hint =
                    Some("Flux deletes all that it owned; if that is meant, waive this".into());
            }
            // The cluster may have a ConfigMap or a Secret that the repository lacks, but not one
            // that this change deletes.
            Code::UnknownValue | Code::DanglingReference
                if let Some(id) = finding
                    .object
                    .as_ref()
                    .filter(|id| id.group.is_empty() && pruned.contains(id)) =>
            {
                finding.message =
                    format!("{id} leaves the repository, and the unit stops without it");
                (finding.code, finding.severity) = (Code::DanglingReference, Severity::Error);
                finding.hint = Some("keep it, or make the reference `optional`".into());
            }
            _ => {}
        }
    }
}
