//! The claims that a StatefulSet makes. They are in no release, so no fate speaks of them.
//! These findings are part of `destructive-prune`.

use rustc_hash::FxHashMap;
use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Severity};

use crate::index::{Findings, Placed};
use crate::kube::text;
use crate::upgrade::{Pair, Upgrade};

pub(super) fn findings(upgrade: &Upgrade) -> Vec<Finding> {
    let updated = upgrade.updated().filter(|pair| templates(&pair.old).next().is_some());
    let mut findings: Vec<_> =
        updated.flat_map(|pair| [scaled_down(pair), template_renamed(pair)]).flatten().collect();
    let with_claims = |placed: &&Placed| templates(placed).next().is_some();
    let added = upgrade.added.iter().map(|new| &new.placed).filter(with_claims);
    let mut successors = FxHashMap::default();
    for new in added {
        successors.entry((new.unit.name.as_str(), new.key.cluster)).or_insert(new);
    }
    // One that deletes its claims is an error by itself.
    for old in upgrade.pruned().filter(with_claims).filter(|old| !deletes(old, "whenDeleted")) {
        if let Some(new) = successors.get(&(old.unit.name.as_str(), old.key.cluster)) {
            let what = format!("{} takes the place of {}", new.id(), old.id());
            findings.push(stranded(new, "metadata.name", &what));
        }
    }
    findings
}

/// The names of its claim templates.
fn templates<'a>(placed: &Placed<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let all = placed.node().items_at(&["spec", "volumeClaimTemplates"]);
    let all = if placed.object.is("apps", "StatefulSet") { all } else { &[] };
    all.iter().map(|template| text(template, "metadata.name"))
}

fn deletes(placed: &Placed, when: &str) -> bool {
    placed.node().str_at(&["spec", "persistentVolumeClaimRetentionPolicy", when]) == Some("Delete")
}

fn scaled_down(pair: &Pair) -> Option<Finding> {
    let was: u64 = Some(text(&pair.was, "spec.replicas"))
        .filter(|replicas| !replicas.is_empty())?
        .parse()
        .ok()?;
    // Without the field, an apply sets it back to its default.
    let now: u64 = match text(pair.new.node(), "spec.replicas") {
        "" => 1,
        given => given.parse().ok()?,
    };
    let message = format!(
        "{} goes from {was} replicas to {now} with `whenScaled: Delete`, so Kubernetes will delete \
         the claims of the others and the data in their volumes",
        pair.new.id()
    );
    let finding =
        pair.new.finding_at("spec.replicas", Code::DestructivePrune, Severity::Error, message);
    (now < was && deletes(&pair.new, "whenScaled"))
        .then(|| finding.hint("set `whenScaled: Retain`; or if the loss is meant, waive this"))
}

fn template_renamed(pair: &Pair) -> Option<Finding> {
    let is_recreated = matches!(pair.fate, Fate::Recreate(_));
    let gone = templates(&pair.old).find(|old| templates(&pair.new).all(|new| new != *old))?;
    let what = format!("{} no longer has the claim template `{gone}`", pair.new.id());
    (is_recreated && !deletes(&pair.old, "whenDeleted"))
        .then(|| stranded(&pair.new, "spec.volumeClaimTemplates", &what))
}

fn stranded(new: &Placed, path: &str, what: &str) -> Finding {
    let message =
        format!("{what}, so its pods start without the old data, whose claims stay behind");
    let finding = new.finding_at(path, Code::DestructivePrune, Severity::Warning, message);
    finding.hint("keep the old name, as claims are found by it; or move the data, and waive this")
}
