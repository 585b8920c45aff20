//! A volume that stays in the cluster, while its pods stop seeing what is in it.

use rustc_hash::FxHashSet;
use unitsmith_delivery::Fate;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Key, Placed};
use crate::kube::{is_true, text};
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, claim_of, workloads};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::DataUnmounted,
        summary: "A workload stops mounting the volume, or the folder of it, that holds its data.",
        reason: "Nothing is deleted, but the program starts with an empty folder, and a database then \
            makes itself anew. What it writes without a volume is lost at the next restart. It is not \
            reported if another workload takes the claim over.",
        fix: "Keep the claim and its `subPath`, or copy the data first.",
    },
    run: Run::Upgrade(run),
};

/// A claim, and a mount of it.
type Mount<'a> = (Key<'a>, &'a Node);

fn mounts<'a>(workload: &Placed<'a>, template: &'a Node) -> Vec<Mount<'a>> {
    let containers = template.items_at(&["spec", "containers"]).iter();
    let claim = |name| Key { group: "", kind: "PersistentVolumeClaim", name, ..workload.key };
    let all = containers.flat_map(|container| container.items_at(&["volumeMounts"]));
    all.filter_map(|mount| Some((claim(claim_of(workload, mount)?), mount))).collect()
}

/// Each claim with each workload that mounts it.
fn users<'a>(index: &Index<'a>) -> FxHashSet<(Key<'a>, Key<'a>)> {
    let of = |(placed, template): (&Placed<'a>, _)| {
        let user = placed.key;
        mounts(placed, template).into_iter().map(move |(claim, _)| (claim, user))
    };
    workloads(index).flat_map(of).collect()
}

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    // The deletion of a claim is reported as that.
    let mut settled: FxHashSet<_> = upgrade.pruned().map(|old| old.key).collect();
    settled
        .extend(users(&upgrade.after).difference(&users(&upgrade.before)).map(|(claim, _)| *claim));
    let mut findings = Vec::new();
    for Rollout { pair, old, new } in
        Rollout::all(upgrade).filter(|rollout| rollout.pair.fate != Fate::Refuse)
    {
        let now = mounts(&pair.new, new);
        for (claim, mount) in
            mounts(&pair.old, old).into_iter().filter(|(_, mount)| !is_true(mount, "readOnly"))
        {
            let same_claim =
                || now.iter().filter(|(other, _)| *other == claim).map(|(_, mount)| *mount);
            let is_alike = |other: &Node, field| text(other, field) == text(mount, field);
            let (name, path) = (claim.name, text(mount, "mountPath"));
            let what = match same_claim().find(|other| is_alike(other, "mountPath")) {
                None if same_claim().next().is_none() && !settled.contains(&claim) => {
                    format!("no longer mounts the claim `{name}`, which holds its `{path}`")
                }
                Some(other) if !same_claim().any(|other| is_alike(other, "subPath")) => {
                    let [was, now] = [mount, other].map(|mount| text(mount, "subPath"));
                    format!(
                        "mounts `/{now}` of the claim `{name}` at `{path}`, and its data is in `/{was}`"
                    )
                }
                _ => continue,
            };
            let finding = pair.new.finding(
                Code::DataUnmounted,
                Severity::Warning,
                format!("{} {what}", pair.new.id()),
            );
            findings
                .push(finding.about(name).hint("keep the mount as it was, or copy the data first"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn the_data_must_stay_in_sight_of_some_workload() {
        let old = pods(CLAIMED, MOUNTED);
        let bare = pods("volumes: [{name: v, emptyDir: {}}],", MOUNTED);
        expect(RULE.between_yaml(&old, &bare), &["warning: no longer mounts the claim `data`"]);
        expect(
            RULE.between_yaml(&old, &old.replace("/data", "/data, subPath: db")),
            &["warning: mounts `/db`"],
        );
        expect(RULE.between_yaml(&old, &old.replace("name: v,", "name: other,")), &[]);
        expect(RULE.between_yaml(&old, &(bare + &old.replace("name: app", "name: heir"))), &[]);
    }
}
