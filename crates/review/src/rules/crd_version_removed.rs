//! A CRD that drops a version, or stops serving one.
//!
//! Only a cluster knows its `status.storedVersions`. From files, the old storage version is known
//! to be among them, and any other version may be.

use unitsmith_delivery::{Cause, Fate, Refusal};
use unitsmith_model::{Code, Finding, Severity};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, placed_at};
use crate::kube::{is_true, text};
use crate::schema::{crd_version, crd_versions};
use crate::upgrade::{Pair, Upgrade};

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::CrdVersionRemoved,
        summary: "A CRD drops a version, or stops serving it.",
        reason: "The API server refuses a CRD that lacks a version in its `status.storedVersions`, \
            and with `force` Flux then deletes the CRD and all its objects. Dropping the storage \
            version is therefore an error. Dropping or no longer serving a served version is a \
            warning, as its clients break. Dropping one that was not served is a note: an old cluster \
            may still list it as stored.",
        fix: "Upgrade through a release that has both versions and stores the new one. Rewrite every \
            object, remove the old version from `status.storedVersions`, and only then drop it.",
    },
    run: Run::Upgrade(run),
};

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let crds = upgrade.updated().filter(|pair| pair.new.object.is_crd());
    crds.flat_map(|pair| crd_versions(&pair.was).iter().filter_map(|old| check(pair, old)))
        .collect()
}

fn check(pair: &Pair, old: &Node) -> Option<Finding> {
    let (crd, name) = (pair.new.key.name, text(old, "name"));
    // A CRD that was read from a cluster says what is really stored.
    let stored = pair.was.items_at(&["status", "storedVersions"]);
    let is_stored = pair.refusals.contains(&Refusal::StoredVersion(name.into()));
    let clients = "move its clients and manifests to a served version first";
    let (severity, message, hint) = match crd_version(pair.new.node(), name) {
        None if is_stored => {
            let forced = if pair.fate == Fate::Recreate(Cause::Force) {
                "; with `force`, Flux will delete the CRD and every object of it"
            } else {
                ""
            };
            let message = format!("{crd} drops `{name}`, in which its objects are stored{forced}");
            (
                Severity::Error,
                message,
                "keep the version until the objects are migrated and `status.storedVersions` no longer lists it",
            )
        }
        None if is_true(old, "served") => {
            (Severity::Warning, format!("{crd} drops the served version `{name}`"), clients)
        }
        None if stored.is_empty() => {
            let message = format!("{crd} drops `{name}`, which was not served");
            (
                Severity::Note,
                message,
                "check that no cluster lists it in the CRD's `status.storedVersions`",
            )
        }
        Some(new) if is_true(old, "served") && !is_true(new, "served") => {
            (Severity::Warning, format!("{crd} stops serving `{name}`"), clients)
        }
        _ => return None,
    };
    let finding = pair.new.finding_at(
        &format!("spec.versions[{name}]"),
        Code::CrdVersionRemoved,
        severity,
        message,
    );
    Some(placed_at(finding, pair.new.node().at(&["spec", "versions"])).hint(hint).caused_by(name))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::*;

    #[test]
    fn weighs_a_version_by_its_use() {
        let before = crd_with(
            "{name: v0}, {name: v1, served: true}, {name: v2, served: true, storage: true}",
        );
        let with = |versions| RULE.between_yaml(&before, &crd_with(versions));
        expect(
            with("{name: v3, served: true, storage: true}"),
            &["note: `v0`", "warning: `v1`", "error: `v2`"],
        );
        expect(
            with("{name: v0}, {name: v1}, {name: v2, served: true}"),
            &["warning: stops serving `v1`"],
        );
        expect(
            with(
                "{name: v3, storage: true}, {name: v2, served: true}, {name: v1, served: true}, {name: v0}",
            ),
            &[],
        );
    }

    #[test]
    fn believes_a_cluster_about_what_is_stored() {
        let live = crd_with("{name: v0}, {name: v1}, {name: v2, storage: true}")
            .replace("spec:", "status: {storedVersions: [v1, v2]}, spec:");
        expect(RULE.between_yaml(&live, &crd_with("{name: v2, storage: true}")), &["error: `v1`"]);
    }
}
