//! What is wrong with an upgrade though the server has not refused it.
//!
//! The server accepts a deletion however much it destroys. So the steps of the rehearsal are
//! matched with what the review's rules predict, and checked for objects whose namespace or CRD was
//! pruned.

use unitsmith_model::kube::is_flux_toolkit;
use unitsmith_model::{Code, Finding, Object, Release};
use unitsmith_review::text::list;
use unitsmith_review::{Review, loss};

use super::applier::{Outcome, Step, defines, kind};

pub(super) fn find(before: Option<&Release>, after: &Release, steps: &[Step]) -> Vec<Finding> {
    let review = before.map_or_else(|| Review::of(after), |before| Review::between(before, after));
    let of_rule = |code| review.findings.iter().filter(move |finding| finding.code == code);
    let mut findings = Vec::new();
    for step in
        steps.iter().filter(|step| matches!(step.outcome, Outcome::Pruned | Outcome::Recreated))
    {
        let is_about = |finding: &&Finding| finding.object.as_ref() == Some(step.object.id());
        let predicted: Vec<_> = of_rule(Code::DestructivePrune).filter(is_about).cloned().collect();
        match step.outcome {
            Outcome::Pruned => findings.extend(stranded(step.object, steps)),
            _ if predicted.is_empty() => findings.extend(recreation(step)),
            _ => {}
        }
        findings.extend(predicted);
    }
    // One finding speaks for all that a move or a reinstall deletes.
    let is_played = |predicted: &&Finding| {
        let mut own = steps.iter().filter(|step| predicted.unit.as_ref() == Some(&step.unit.name));
        let is_of_flux = predicted.object.as_ref().is_none_or(|id| is_flux_toolkit(&id.group));
        own.any(|step| match step.outcome {
            Outcome::Replaced => is_of_flux || predicted.object.as_ref() == Some(step.object.id()),
            Outcome::Pruned => is_of_flux,
            _ => false,
        })
    };
    findings.extend(
        of_rule(Code::DestructivePrune)
            .chain(of_rule(Code::OwnershipMoved))
            .filter(is_played)
            .cloned(),
    );
    // The rehearsal takes one of the orders that `dependsOn` allows, and Flux may take another.
    let is_shown = |predicted: &Finding| {
        let mut found = steps.iter().filter_map(Step::finding);
        found
            .any(|finding| (&finding.unit, &finding.object) == (&predicted.unit, &predicted.object))
    };
    findings.extend(of_rule(Code::MissingDependency).filter(|finding| !is_shown(finding)).cloned());
    findings
}

/// For a refusal that the rules do not foresee.
fn recreation(step: &Step) -> Option<Finding> {
    let (id, lost) = (step.object.id(), loss(step.object)?);
    let message = format!(
        "the API server refuses the change to {id}, so with `force` Flux will delete it and {lost}"
    );
    let finding = Finding::error(Code::DestructivePrune, message).in_unit(&step.unit.name).on(id);
    Some(finding.at(step.object.pos()).hint("rehearse without `force` to see the refusal"))
}

/// The objects that were applied before their namespace or CRD was pruned.
fn stranded(pruned: &Object, steps: &[Step]) -> Option<Finding> {
    let needs_it = |step: &&Step| match pruned.is("", "Namespace") {
        true => step.target.as_ref().is_some_and(|target| target.namespace == pruned.id().name),
        false => pruned.is_crd() && kind(step.object) == defines(pruned),
    };
    let applied = steps.iter().filter(|step| step.outcome.is_accepted());
    let stranded: Vec<_> = applied.filter(needs_it).collect();
    let first = stranded.first()?;
    let ids = list(stranded.iter().map(|step| step.object.id()), 3);
    let message = format!("once {} is pruned, Flux can no longer apply {ids}", pruned.id());
    let finding = Finding::error(Code::MissingDependency, message).in_unit(&first.unit.name);
    Some(finding.on(first.object.id()).at(first.object.pos()).hint("keep it, or remove them too"))
}
