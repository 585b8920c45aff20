//! Flux's post-build substitution, over objects.
//!
//! Flux works on the YAML text. Here each value is expanded on its own and read as Flux would read
//! it, which gives the same objects, keeps their places, and lets no value add fields.

mod expand;
mod glob;
mod place;
mod retype;
mod unexpanded;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{Code, Error, Finding, Object, Result, Severity};
use unitsmith_yaml::Node;

pub use expand::{Expansion, Unset, expand};
use place::{Place, visit};
pub use unexpanded::unexpanded;

/// Substitutes in all objects but those that opt out, and leaves CRDs' descriptions alone. A
/// variable with no value is reported, and stays as it was written.
pub fn substitute(
    objects: &mut [Object],
    variables: &BTreeMap<String, String>,
) -> Result<Vec<Finding>> {
    substitute_with(objects, variables, Unset::Keep)
}

pub(crate) fn substitute_with(
    objects: &mut [Object],
    variables: &BTreeMap<String, String>,
    unset: Unset,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for object in objects {
        let mut edit = |path: &[&str], node: &Node, is_key: bool| {
            substitute_one(&Place { object, path, node }, is_key, variables, unset, &mut findings)
        };
        if let Some(changed) = visit(object, &mut edit) {
            *object = object.with_node(&changed)?;
        }
    }
    Ok(findings)
}

/// The first value of `object` that Flux could not expand, whatever the variables are.
pub(crate) fn malformed(object: &Object) -> Option<Finding> {
    let mut found = None;
    visit(object, &mut |path, node, _| {
        if let Err(error) = expand(node.text()?, &|_| None, Unset::Blank) {
            found.get_or_insert_with(|| refusal(&Place { object, path, node }, error));
        }
        None
    });
    found
}

fn refusal(place: &Place, error: Error) -> Finding {
    let cause = error.into_finding();
    let mut finding = place.finding(Code::UnresolvedVariable, Severity::Error, &cause.message);
    finding.hint = cause.hint;
    finding
}

fn substitute_one(
    place: &Place,
    is_key: bool,
    variables: &BTreeMap<String, String>,
    unset: Unset,
    findings: &mut Vec<Finding>,
) -> Option<Node> {
    let written = place.node.text()?;
    let used = RefCell::new(BTreeSet::new());
    let lookup = |name: &str| {
        used.borrow_mut().insert(name.to_string());
        variables.get(name).map(String::as_str)
    };
    let mut expansion = match expand(written, &lookup, unset) {
        Ok(expansion) => expansion,
        Err(error) => {
            findings.push(refusal(place, error));
            return None;
        }
    };
    for names in [&mut expansion.unset, &mut expansion.empty] {
        names.sort();
        names.dedup();
    }
    for name in &expansion.unset {
        let finding = place.finding(
            Code::UnresolvedVariable,
            Severity::Error,
            &format!("`${{{name}}}` has no value"),
        );
        findings.push(
            finding
                .about(name)
                .hint(format!("give it one, or write `$${{{name}}}` if it is meant for a shell")),
        );
    }
    for name in &expansion.empty {
        let finding =
            place.finding(Code::EmptyValue, Severity::Warning, &format!("`${{{name}}}` is empty"));
        findings.push(
            finding
                .about(name)
                .hint(format!("give it a value, or write `${{{name}:=}}` if it may be empty")),
        );
    }
    if expansion.text == written {
        return None;
    }
    let mut node = if is_key {
        expansion.text.as_str().into()
    } else {
        retype::read(written, &expansion.text)
    };
    let credit = place.node.pos().through("substitute");
    node.relocate(&mut |_| credit.clone());
    findings.extend(retype::check(place, &used.into_inner(), &expansion.text, &node));
    Some(node)
}
