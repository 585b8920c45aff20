//! A `${VARIABLE}` in an object of a Kustomization that does not substitute.
//!
//! Flux then applies the text as it is. That is often meant, as in a script, so the rule looks for
//! signs that it is not.

use std::collections::BTreeSet;

use unitsmith_delivery::Owner;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};

/// Substitution itself reports what it cannot expand. This is for a unit that has none.
pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::UnresolvedVariable,
        summary: "A `${VARIABLE}` has no value, or nothing will expand it.",
        reason: "Flux replaces an unset variable with nothing, or fails, depending on its version. \
            Where no substitution runs, `${X:=default}` reaches the cluster as it is written.",
        fix: "Give the variable a value under `substitute`; an empty `substitute: {}` expands the \
            defaults. Write `$${X}` for a variable that belongs to a script.",
    },
    run: Run::Release(run),
};

fn run(index: &Index) -> Vec<Finding> {
    let settings = index.release.units.iter().filter_map(|unit| unit.applier.kustomization());
    let known = settings
        .flat_map(|settings| settings.variables.iter().flatten())
        .map(String::as_str)
        .collect();
    let of_render =
        index.release.findings.iter().filter(|finding| finding.code == Code::UnresolvedVariable);
    let reported: BTreeSet<_> = of_render.flat_map(|finding| &finding.object).collect();
    let takes_part = |placed: &&Placed| {
        matches!(placed.owner, Owner::Kustomization(settings) if settings.variables.is_none())
            && !reported.contains(placed.id())
            // A child Kustomization's patch may be meant for the child's own variables.
            && !placed.object.is("kustomize.toolkit.fluxcd.io", "Kustomization")
            && !placed.object.is_crd()
            && !placed.object.has_flux_setting("substitute", "disabled")
    };
    index.all.iter().filter(takes_part).filter_map(|placed| check(placed, &known)).collect()
}

/// No image or name can hold `${`. Elsewhere it may be for a program, unless the release has a
/// variable of that name.
fn check(placed: &Placed, known: &BTreeSet<&str>) -> Option<Finding> {
    let names =
        ["name", "namespace"].into_iter().filter_map(|key| placed.node().at(&["metadata", key]));
    let mut names = names.chain(placed.object.images());
    let sure = names.find_map(|node| Some((node, variable(node, |_| true)?, Severity::Error)));
    let likely =
        || search(placed.node(), known).map(|(node, name)| (node, name, Severity::Warning));
    let (node, name, severity) = sure.or_else(|| if known.is_empty() { None } else { likely() })?;
    let message = format!("nothing will expand `${{{name}}}` in {}", placed.id());
    let finding = placed.finding_on(node, Code::UnresolvedVariable, severity, message).about(name);
    Some(
        finding.hint("Flux substitutes only if the Kustomization's own `postBuild` has a variable"),
    )
}

fn variable(node: &Node, counts: impl Fn(&str) -> bool) -> Option<&str> {
    let mut names =
        node.text()?.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    names.find(|name| !name.contains(":=") && counts(name))
}

fn search<'a>(node: &'a Node, known: &BTreeSet<&str>) -> Option<(&'a Node, &'a str)> {
    let is_script = || node.text().is_some_and(|text| text.trim().contains('\n'));
    let own = variable(node, |name| known.contains(name) && !is_script()).map(|name| (node, name));
    let mut below = node.items().iter().chain(node.entries().map(|(_, value)| value));
    own.or_else(|| below.find_map(|inner| search(inner, known)))
}
