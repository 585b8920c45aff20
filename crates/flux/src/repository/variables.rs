//! A Kustomization's variables, from the ConfigMaps and Secrets that the repository has.
//!
//! As in kustomize-controller, a later `substituteFrom` entry overrides an earlier one, and
//! `substitute` overrides them all. A value that SOPS or the cluster holds stays a placeholder. If
//! a whole ConfigMap or Secret is missing, any variable may be in it, so none counts as unset.

use std::collections::BTreeSet;

use unitsmith_model::{Code, Finding, Result};
use unitsmith_yaml::Node;

use super::cluster::data;
use super::reconciler::Reconciler;
use super::scope::{Scope, absent};
use crate::post_build::Variables;
use crate::spec::{Name, is_set};
use crate::substitute::Unset;

/// The `substituteFrom` entries whose values are not all known.
#[derive(Default)]
pub(super) struct Gaps {
    /// Those with a value that SOPS holds, by the variable.
    encrypted: Vec<(String, Node)>,
    /// Those that are not in the repository.
    missing: Vec<(Name, Node)>,
    /// Those that Flux shares with another writer, so that the cluster's may have more keys.
    shared: Vec<(Name, Node)>,
}

pub(super) fn read(scope: &Scope, reconciler: &Reconciler) -> Result<(Variables, Gaps)> {
    let (mut variables, mut gaps) = (Variables::new(&reconciler.spec), Gaps::default());
    for reference in reconciler.spec.items_at(&["postBuild", "substituteFrom"]) {
        let name = reconciler.refers(reference);
        let Some(object) = scope.cluster.get(&name) else {
            gaps.missing.push((name, reference.clone()));
            continue;
        };
        if ["Merge", "IfNotPresent", "Ignore"]
            .iter()
            .any(|policy| object.has_flux_setting("ssa", policy))
        {
            gaps.shared.push((name.clone(), reference.clone()));
        }
        for (key, value) in data(&object) {
            let value = value.as_ref().or(scope.options.variables.get(&key));
            variables.set(&key, value.map(String::as_str), name.kind == "Secret", reference)?;
            gaps.encrypted.extend(value.is_none().then(|| (key, reference.clone())));
        }
    }
    if let Some((name, reference)) = gaps.missing.last().or(gaps.shared.last()) {
        variables.unset = Unset::Keep;
        for (key, value) in &scope.options.variables {
            if !variables.values.contains_key(key) {
                variables.set(key, Some(value), name.kind == "Secret", reference)?;
            }
        }
    }
    variables.add_inline(&reconciler.spec)?;
    gaps.encrypted.retain(|(key, _)| variables.encrypted.contains(key));
    Ok((variables, gaps))
}

impl Gaps {
    /// Says which values are not known. `unknown` are the variables that stay as placeholders.
    pub(super) fn findings(&self, scope: &Scope, unknown: &BTreeSet<String>) -> Vec<Finding> {
        let holder = |name: &str| {
            self.encrypted.iter().rfind(|(key, _)| key == name).map(|(_, entry)| entry)
        };
        let (encrypted, absent_names): (Vec<_>, Vec<_>) =
            unknown.iter().partition(|name| holder(name).is_some());
        let stay = |names: &[&String]| {
            let shown: Vec<_> = names.iter().map(|name| format!("`${{{name}}}`")).collect();
            let what = if names.len() == 1 { "is a placeholder" } else { "are placeholders" };
            format!("{} {what}", shown.join(", "))
        };
        let give_one = format!("give one with {} NAME=VALUE", scope.options.names.variables);
        let mut findings =
            Vec::from_iter(encrypted.first().and_then(|first| holder(first)).map(|entry| {
                let message = format!("SOPS holds the values, so {}", stay(&encrypted));
                let finding = Finding::note(Code::UnknownValue, message);
                finding.about(stay(&encrypted)).at(entry.pos()).hint(&give_one)
            }));
        for (name, reference) in
            self.shared.iter().filter(|_| self.missing.is_empty() && !absent_names.is_empty())
        {
            let message =
                format!("{name} may have more keys in the cluster, so {}", stay(&absent_names));
            let finding =
                Finding::note(Code::UnknownValue, message).about(name).at(reference.pos());
            findings.push(finding.hint(&give_one));
        }
        for (name, reference) in &self.missing {
            let is_optional = is_set(reference, &["optional"]);
            let effect = match (absent_names.is_empty(), is_optional) {
                (true, true) if scope.cluster.near(name).is_none() => continue,
                (true, _) => "variables have their defaults".into(),
                (false, true) => {
                    format!("{}, and empty if the cluster lacks it too", stay(&absent_names))
                }
                (false, false) => stay(&absent_names),
            };
            findings.push(absent(scope, name, reference, &effect));
        }
        findings
    }
}
