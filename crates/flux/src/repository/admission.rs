//! Webhooks and policies that give Kustomizations a `postBuild` as they enter the cluster.
//!
//! Some teams hand their variables to every Kustomization in that way, so the files show none.
//! What such a mutation adds is not evaluated. It only means that a variable without a value in the
//! repository is no longer known to be a fault.

use unitsmith_model::{Applier, Code, Finding, Object, Release, Severity};
use unitsmith_yaml::Node;

use crate::spec::{KUSTOMIZE_GROUP, is_helm_release, text};

/// If the cluster mutates Kustomizations, this says so in one note, and makes a note of each
/// variable that seemed to have no value.
pub(super) fn allow_for_injected_variables(release: &mut Release) {
    let note = release.units.iter().find_map(|unit| {
        let mutator = unit.objects.iter().find(|object| mutates_kustomizations(object))?;
        let message = format!(
            "{} may give any Kustomization variables, so none is reported as unset",
            mutator.id()
        );
        Some(Finding::note(Code::UnresolvedVariable, message).at(mutator.pos()).in_unit(&unit.name))
    });
    let Some(note) = note else { return };
    for unit in &mut release.units {
        if let Applier::Kustomization(settings) = &mut unit.applier {
            settings.variables.get_or_insert_default();
        }
    }
    let unset = release.findings.iter_mut().filter(|own| own.code == Code::UnresolvedVariable);
    unset.for_each(|finding| (finding.severity, finding.obstacle) = (Severity::Note, None));
    release.findings.push(note);
}

fn mutates_kustomizations(object: &Object) -> bool {
    let (id, node) = (object.id(), object.node());
    match id.kind.as_str() {
        // A webhook for every group, as a policy engine has, says nothing of what it changes.
        "MutatingWebhookConfiguration" => {
            let webhooks = node.items_at(&["webhooks"]).iter();
            let rules = webhooks.flat_map(|webhook| webhook.items_at(&["rules"]));
            let mut groups = rules.flat_map(|rule| rule.items_at(&["apiGroups"]));
            groups.any(|group| text(group, &[]) == KUSTOMIZE_GROUP)
        }
        "MutatingAdmissionPolicy" | "MutatingPolicy" => {
            node.items_at(&["spec", "mutations"]).iter().any(mentions_post_build)
        }
        "ClusterPolicy" | "Policy" if id.group == "kyverno.io" => {
            let rules = node.items_at(&["spec", "rules"]).iter();
            rules.filter_map(|rule| rule.get("mutate")).any(mentions_post_build)
        }
        "Assign" | "ModifySet" => node.at(&["spec", "location"]).is_some_and(mentions_post_build),
        // The chart that holds the webhook may be out of reach, or left out of a diff.
        _ if is_helm_release(object) => {
            let chart = text(node, &["spec", "chart", "spec", "chart"]);
            let names = [chart, text(node, &["spec", "chartRef", "name"])];
            names.iter().any(|name| name.contains("kustomiz") && name.contains("mutat"))
        }
        _ => false,
    }
}

fn mentions_post_build(node: &Node) -> bool {
    text(node, &[]).contains("postBuild")
        || node.items().iter().any(mentions_post_build)
        || node
            .entries()
            .any(|(key, value)| key.contains("postBuild") || mentions_post_build(value))
}
