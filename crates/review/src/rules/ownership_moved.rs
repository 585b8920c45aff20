//! An object that changes its owner or its cluster, and may be deleted on the way.
//!
//! The `delivery` crate decides whether a move is safe. This rule groups the unsafe ones by their
//! two owners, and gives each object whose deletion loses data a finding of its own.

use std::collections::BTreeMap;

use unitsmith_delivery::{Cause, Fate, OwnerFate, OwnerOutcome};
use unitsmith_model::{Code, Finding, Severity};

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::loss::{loss, losses};
use crate::text::{count, list};
use crate::upgrade::{Pair, Upgrade, is_moved, is_redelivered};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::OwnershipMoved,
        summary: "An object moves to another Kustomization, Helm release or cluster.",
        reason: "If the old owner reconciles first, it prunes the object before the new one adopts \
            it. That is an error for an object that takes data or machines with it, and a warning for \
            the rest, which are only gone for a while. A Kustomization that is renamed, as by another \
            `flux.prefix`, is a new owner. The move is safe when the old owner does not prune the \
            object; or when both are Kustomizations of one source, the old one depends on the new one, \
            and the object lacks `ssa: IfNotPresent`. Another `kubeConfig` is a warning: the objects \
            are created where it leads, and the old ones stay behind with no owner.",
        fix: "First ship the object with `kustomize.toolkit.fluxcd.io/prune: disabled`. Or make the old \
            unit depend on the new one: in an earlier release, unless it already waits for the \
            Kustomization that applies it, as every unit of an overlay with `flux.root` does.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let mut moves = BTreeMap::<_, Vec<&Pair>>::new();
    for pair in upgrade.kept.iter().filter(|pair| !is_redelivered(pair)) {
        if let Some(Cause::Race | Cause::OldLabelsStay | Cause::LeftRelease) = pair.fate.cause() {
            let names = [pair.old, pair.new].map(|side| owner_name(&side, is_moved(pair)));
            // One unit may have two owners: a chart's release, and the Kustomization beside it.
            let by_helm = [pair.old, pair.new].map(|side| side.owner.is_helm());
            moves.entry((names, by_helm)).or_default().push(pair);
        }
    }
    let moved =
        moves.into_iter().flat_map(|(([from, to], _), pairs)| between(upgrade, &from, &to, &pairs));
    moved.chain(upgrade.owners.iter().filter_map(|owner| retargeted(upgrade, owner))).collect()
}

/// The unit's name, unless both owners are of one unit.
fn owner_name(placed: &Placed, by_unit: bool) -> String {
    match placed.owner.id().filter(|_| !by_unit) {
        Some(id) if placed.owner.is_helm() => id.to_string(),
        Some(id) => format!("{}/{}", id.namespace, id.name),
        None => placed.unit.name.clone(),
    }
}

fn between(upgrade: &Upgrade, from: &str, to: &str, pairs: &[&Pair]) -> Vec<Finding> {
    let first = pairs[0].old;
    let hint = format!(
        "first ship the annotation `{}` in `{}`",
        first.owner.keeping_annotation(),
        first.unit.name
    );
    let (mut findings, mut rest) = (Vec::new(), Vec::new());
    for pair in pairs {
        let Some(loss) = loss(pair.old.object).or_else(|| loss_under(upgrade, &pair.old)) else {
            rest.push(pair.new);
            continue;
        };
        let how = match pair.fate.cause() {
            Some(Cause::Race) => format!("if `{from}` reconciles first, Flux deletes it"),
            Some(Cause::OldLabelsStay) => {
                format!("it keeps the labels of `{from}`, so in any order Flux deletes it")
            }
            _ => "in any order, Helm deletes it".into(),
        };
        let message = format!("{} moves from `{from}` to `{to}`; {how} and {loss}", pair.new.id());
        findings.push(pair.new.finding(Code::OwnershipMoved, Severity::Error, message).hint(&hint));
    }
    if let Some(first) = rest.first() {
        let message = format!(
            "`{from}` may prune {} before `{to}` takes over",
            list(rest.iter().map(Placed::id), 5)
        );
        let mut finding =
            first.finding(Code::OwnershipMoved, Severity::Warning, message).about(from).hint(&hint);
        finding.object.take_if(|_| rest.len() > 1);
        findings.push(finding);
    }
    findings
}

/// What is lost if `old` is a Kustomization or a HelmRelease, and is deleted on its way.
fn loss_under(upgrade: &Upgrade, old: &Placed) -> Option<String> {
    let owner = upgrade
        .owners
        .iter()
        .find(|owner| owner.before.definition.is_some_and(|own| own.key == old.key))?;
    let goes = |fate: Fate| fate.cause() == Some(Cause::OwnerMoves);
    let under = upgrade.olds().filter(|outcome| {
        goes(outcome.fate) && outcome.placed.owner.id() == owner.before.owner.id()
    });
    let under: Vec<_> = under.map(|outcome| outcome.placed).collect();
    let mut nested = under.iter().filter(|placed| placed.key != old.key);
    losses(under.iter().copied()).or_else(|| nested.find_map(|placed| loss_under(upgrade, placed)))
}

fn retargeted(upgrade: &Upgrade, owner: &OwnerOutcome) -> Option<Finding> {
    let new = owner.after.filter(|_| owner.fate == OwnerFate::Retargeted)?;
    // A HelmRelease that only follows its Kustomization has no `kubeConfig` of its own that changes.
    let definition = new
        .definition
        .filter(|own| owner.before.definition.is_none_or(|old| old.key == own.key))?;
    let unit = &owner.before.unit.name;
    let left = upgrade
        .removed
        .iter()
        .filter(|old| old.placed.unit.name == *unit && matches!(old.fate, Fate::Keep(_)));
    let left: Vec<_> = left.map(|old| old.placed).collect();
    let what = losses(left.iter().copied())
        .map_or_else(|| count(left.len(), "object"), |lost| format!("all, among it {lost},"));
    let mut message = format!(
        "`kubeConfig` of {} now leads to {}, where Flux applies it anew; it leaves {what} behind in {}",
        definition.id(),
        new.cluster,
        owner.before.cluster
    );
    // Two Secrets may well lead to one cluster.
    let is_dropped = |old: &&Placed| new.unit.objects.iter().all(|object| object.id() != old.id());
    let dropped = losses(left.iter().filter(is_dropped).copied()).filter(|_| !new.unit.failed);
    message.extend(
        dropped.iter().map(|lost| format!(". If the two are one cluster, it deletes {lost}")),
    );
    let severity = if dropped.is_some() { Severity::Error } else { Severity::Warning };
    let finding = definition.finding_at("spec.kubeConfig", Code::OwnershipMoved, severity, message);
    Some(finding.hint("if both lead to one cluster, or the move is meant, waive this"))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_move_races_unless_the_new_owner_goes_first() {
        let objects = object("v1", "PersistentVolumeClaim", "x/data", "")
            + &object("v1", "Service", "x/a", "");
        let before = units(&[("old", &objects), ("new", "")]);
        let wanted = ["error: x/data moves from `old` to `new`", "warning: may prune Service/x/a"];
        expect(RULE.between(&before, &units(&[("old", ""), ("new old", &objects)])), &wanted);
        expect(RULE.between(&before, &units(&[("new", &objects)])), &wanted);
        expect(RULE.between(&before, &units(&[("new", &objects), ("old new", "")])), &[]);
        expect(RULE.between(&before, &units(&[("old", &objects), ("new", &objects)])), &[]);
    }
}
