//! A change to a chart's `crds/` folder that never reaches the cluster.
//!
//! Helm does not upgrade those CRDs, and helm-controller does so only with `CreateReplace`. The
//! `delivery` crate gives them a fate that says so, and this rule reports it once for each unit.

use std::collections::BTreeMap;

use unitsmith_delivery::{Cause, Fate};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::text::list;
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::CrdNotUpgraded,
        summary: "A CRD in a chart's `crds/` folder changes, and Helm will not apply that.",
        reason: "By default helm-controller only creates the CRDs that are missing. The cluster \
            keeps the old schema, and drops each new field from the objects that the new version \
            writes. It is not reported for a change to descriptions or metadata alone, or if another \
            unit applies the CRD.",
        fix: "Give the HelmRelease `upgrade: {crds: CreateReplace}`, or apply the CRDs from a unit \
            of their own.",
    },
    run: Run::Upgrade(run),
};

const SKIPPED: Fate = Fate::Skip(Cause::CrdPolicy);

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let schema = |crd: &Node| crd.get("spec").map(without_descriptions);
    let changed = upgrade
        .kept
        .iter()
        .filter(|pair| pair.fate == SKIPPED && schema(&pair.was) != schema(pair.new.node()));
    let added = upgrade.added.iter().filter(|new| new.fate == SKIPPED).map(|new| new.placed);
    let mut by_unit = BTreeMap::<_, Vec<Placed>>::new();
    for crd in changed.map(|pair| pair.new).chain(added) {
        if upgrade.after.get(crd.key).iter().all(Placed::is_only_created) {
            by_unit.entry(&crd.unit.name).or_default().push(crd);
        }
    }
    let finding = |(unit, crds): (&String, Vec<Placed>)| {
        let names = list(crds.iter().map(|crd| crd.key.name), 20);
        let message =
            format!("`{unit}` changes {names} in its chart's `crds/`, which Helm will not apply");
        let mut finding =
            crds[0].finding(Code::CrdNotUpgraded, Severity::Warning, message).at(&crds[0].unit.pos);
        finding.object.take_if(|_| crds.len() > 1);
        finding.hint("give the HelmRelease `upgrade: {crds: CreateReplace}`")
    };
    by_unit.into_iter().map(finding).collect()
}

fn without_descriptions(schema: &Node) -> Node {
    let mut schema = schema.clone();
    // A field that is called `description` has a map for its schema.
    schema.edit_pairs(|pairs| {
        pairs.retain(|(key, value)| key.text() != Some("description") || value.is_map())
    });
    schema.items_mut().iter_mut().for_each(|item| *item = without_descriptions(item));
    schema.pairs_mut().iter_mut().for_each(|(_, inner)| *inner = without_descriptions(inner));
    schema
}
