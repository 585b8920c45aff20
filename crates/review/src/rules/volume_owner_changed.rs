//! A container that runs as a new user over files which the old one wrote.
//!
//! An image's own user is not known, so the rule speaks only if the new pod states `runAsUser`.

use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Index, Placed};
use crate::kube::{at, text};
use crate::upgrade::Upgrade;
use crate::workloads::{Rollout, security, written_claims};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::VolumeOwnerChanged,
        summary: "A container runs as another user, over a volume whose files belong to the old one.",
        reason: "The new pod cannot write what the old one left. It is not reported if the new user is root, if \
            the pod has an `fsGroup`, by which the kubelet opens the files to it, or if an init container \
            mounts the volume as root, and so may hand it over. The kubelet ignores `fsGroup` on a \
            `hostPath` or NFS volume, which is known if the release has the PersistentVolume.",
        fix: "Set `fsGroup`, or change the owner of the files first.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let unmanaged = unmanaged_claims(&upgrade.after);
    Rollout::over_volumes(upgrade)
        .filter_map(|rollout| {
            rollout.containers().find_map(|both| locked_out(&rollout, both, &unmanaged))
        })
        .collect()
}

/// By namespace and name, the claims on whose volumes the kubelet does not apply an `fsGroup`.
fn unmanaged_claims<'a>(index: &Index<'a>) -> FxHashSet<(&'a str, &'a str)> {
    let of_kind = |kind| index.all.iter().filter(move |placed| placed.object.is("", kind));
    let is_unmanaged = |volume: &&Placed| {
        ["spec.hostPath", "spec.nfs"].iter().any(|source| at(volume.node(), source).is_some())
    };
    let volumes: Vec<_> = of_kind("PersistentVolume").filter(is_unmanaged).collect();
    let names: FxHashSet<_> = volumes.iter().map(|volume| volume.key.name).collect();
    let reserved = volumes.iter().map(|volume| {
        (text(volume.node(), "spec.claimRef.namespace"), text(volume.node(), "spec.claimRef.name"))
    });
    of_kind("PersistentVolumeClaim")
        .filter(|claim| names.contains(text(claim.node(), "spec.volumeName")))
        .map(|claim| (claim.key.namespace, claim.key.name))
        .chain(reserved)
        .collect()
}

fn locked_out<'a>(
    rollout: &Rollout<'a, '_>,
    (old, new): (&'a Node, &'a Node),
    unmanaged: &FxHashSet<(&str, &str)>,
) -> Option<Finding> {
    let user = |template, container| security(template, container, "runAsUser");
    let (was, now, placed) = (user(rollout.old, old), user(rollout.new, new)?, &rollout.pair.new);
    let id = now.as_i64().filter(|id| *id != 0 && was != Some(now))?;
    // Such an image had a user of its own, which this most likely only spells out.
    let was_not_root =
        security(rollout.old, old, "runAsNonRoot").and_then(Node::as_bool) == Some(true);
    let is_handed_over = |claim: &&str| {
        rollout.new.items_at(&["spec", "initContainers"]).iter().any(|first| {
            user(rollout.new, first).is_none_or(|user| user.as_i64() == Some(0))
                && written_claims(placed, first).any(|own| own == *claim)
        })
    };
    let has_group = at(rollout.new, "spec.securityContext.fsGroup").is_some();
    let is_opened = |claim| has_group && !unmanaged.contains(&(placed.key.namespace, claim));
    let mut kept = rollout.kept_claims((old, new)).into_iter();
    let claim = kept.find(|claim| !is_opened(*claim) && !is_handed_over(claim))?;
    let group = if has_group { "an `fsGroup` that its volume ignores" } else { "no `fsGroup`" };
    let message = format!(
        "`{}` of {} now runs as user {id} with {group}, and the files in `{claim}` belong to {}",
        text(new, "name"),
        placed.id(),
        was.and_then(Node::text).map_or("the image's user".into(), |was| format!("user {was}"))
    );
    (was.is_some() || !was_not_root)
        .then(|| placed.finding_on(now, Code::VolumeOwnerChanged, Severity::Warning, message))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn a_group_does_not_open_a_folder_of_the_host() {
        let side = |source: &str, user: u32| {
            let context = format!("securityContext: {{runAsUser: {user}, fsGroup: {user}}},");
            object("v1", "PersistentVolume", "disk", &format!("spec: {{{source}: {{}}}}"))
                + &object("v1", "PersistentVolumeClaim", "shop/data", "spec: {volumeName: disk}")
                + &pods(&format!("{CLAIMED} {context}"), MOUNTED)
        };
        let over = |source| RULE.between_yaml(&side(source, 999), &side(source, 1000));
        expect(over("hostPath"), &["warning: an `fsGroup` that its volume ignores"]);
        expect(over("csi"), &[]);
    }

    #[test]
    fn a_new_user_needs_a_group_or_a_handover() {
        let side = |more: &str| pods(&format!("{CLAIMED} {more},"), MOUNTED);
        let old = side("securityContext: {runAsUser: 999}");
        let first = format!(
            "initContainers: [{{name: own, securityContext: {{runAsUser: 0}}, {MOUNTED}}}]"
        );
        let new = "securityContext: {runAsUser: 1000}";
        expect(RULE.between_yaml(&old, &side(new)), &["warning: belong to user 999"]);
        for safe in [
            "securityContext: {runAsUser: 1000, fsGroup: 1000}",
            "securityContext: {runAsUser: 0}",
            &format!("{new}, {first}"),
        ] {
            expect(RULE.between_yaml(&old, &side(safe)), &[]);
        }
    }
}
