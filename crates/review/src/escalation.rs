//! Findings of one release that weigh more, given the release before it.
//!
//! A check of one release cannot tell an old fault, which the cluster evidently survives, from a
//! new one. A diff can, and raises the severity of the new one.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use unitsmith_model::kube::without_hash;
use unitsmith_model::{Code, Finding, Obstacle, Severity};

use crate::findings::unwaived;
use crate::index::Index;
use crate::upgrade::Upgrade;

/// What stays the same of a fault that a cluster lives with, while the files around it change.
fn fault(finding: &Finding) -> String {
    // A deadlock is between two units, and its finding names only the first object that has it.
    let object = finding.object.as_ref().filter(|_| finding.code != Code::MissingDependency);
    let object = object.map(|id| {
        (&id.kind, &id.namespace, without_hash(&id.group, &id.kind, &id.name).unwrap_or(&id.name))
    });
    let field = finding.field.as_ref().map(ToString::to_string);
    format!("{:?}", (finding.code, &finding.unit, &finding.subject, object, field))
}

/// Raises those of the new release's `findings` that this very change makes grave.
pub(crate) fn escalate(upgrade: &Upgrade, findings: &mut [Finding]) {
    let pruned: FxHashSet<_> = upgrade.pruned().map(|old| old.id()).collect();
    let olds = LazyCell::new(|| FxHashSet::from_iter(unwaived(&upgrade.before).iter().map(fault)));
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
            // A running cluster shows that it can live with its faults, but not with a new one.
            _ if finding.obstacle == Some(Obstacle::Tolerated)
                && !olds.contains(&fault(finding)) =>
            {
                finding.severity = Severity::Error;
            }
            _ => {}
        }
    }
}
