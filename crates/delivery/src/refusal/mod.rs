//! The updates that an API server refuses.
//!
//! A refusal decides a fate: with `force` Flux deletes the object and creates it anew, and
//! without it the unit stops.

mod builtin;
mod cluster_api;
mod transition;
mod validation;

use unitsmith_model::kube::{crd_schema, crd_version, crd_versions, is_cluster_api, is_true, text};
use unitsmith_yaml::Node;

pub use self::cluster_api::is_frozen_template;
pub use self::validation::SchemaRules;
use crate::fate::Refusal;
use crate::index::Placed;
use crate::owner::Owner;

/// Why the server will not turn `was` into the object `new`. `crd` defines its kind.
pub(crate) fn of_update(was: &Node, new: &Placed, crd: Option<&Placed>) -> Vec<Refusal> {
    let (key, now) = (new.key, new.node());
    let mut found: Vec<_> =
        builtin::refused(key, was, now).into_iter().map(Refusal::Immutable).collect();
    if is_cluster_api(key.group) {
        found.extend(cluster_api::refused(was, new));
    }
    // A CRD's own rule would only say the same of a field below the template.
    if found.contains(&Refusal::MachineTemplate) {
        return found;
    }
    let api = new.object.api_version();
    // Across versions, only the conversion webhook knows which fields correspond.
    if let Some(schema) = crd.and_then(|crd| crd_schema(crd_version(crd.node(), api)?))
        && text(was, "apiVersion") == api
    {
        transition::refused(schema, was, now, &mut found);
    }
    // Helm's patch on the client replaces a strategy as a whole.
    if !matches!(new.owner, Owner::Helm(release) if !release.server_side) {
        found.extend(builtin::stranded_strategy(key, was, now).map(Refusal::StrandedStrategy));
    }
    if new.object.is_crd() {
        found.extend(dropped_stored_versions(was, now));
    }
    found
}

fn dropped_stored_versions<'a>(was: &'a Node, now: &'a Node) -> impl Iterator<Item = Refusal> {
    // A CRD that was read from a cluster says what is really stored.
    let stored = was.items_at(&["status", "storedVersions"]);
    let is_stored = |version: &&Node| {
        is_true(version, "storage") || version.get("name").is_some_and(|name| stored.contains(name))
    };
    let names = crd_versions(was).iter().filter(is_stored).map(|version| text(version, "name"));
    names
        .filter(|name| crd_version(now, name).is_none())
        .map(|name| Refusal::StoredVersion(name.into()))
}
