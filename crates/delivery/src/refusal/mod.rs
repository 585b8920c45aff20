//! The updates that an API server refuses.
//!
//! A refusal decides a fate: with `force` Flux deletes the object and creates it anew, and
//! without it the unit stops.

mod builtin;
mod transition;
mod validation;

use unitsmith_model::kube::{
    at, crd_schema, crd_version, crd_versions, is_cluster_api, is_true, text,
};
use unitsmith_yaml::Node;

pub use self::validation::SchemaRules;
use crate::fate::Refusal;
use crate::index::Placed;
use crate::owner::Owner;

/// Why the server will not turn `was` into the object `new`. `crd` defines its kind.
pub(crate) fn of_update(was: &Node, new: &Placed, crd: Option<&Placed>) -> Vec<Refusal> {
    let (key, now) = (new.key, new.node());
    let mut found: Vec<_> =
        builtin::refused(key, was, now).into_iter().map(Refusal::Immutable).collect();
    let differs = |path: &&&str| !builtin::same("", at(was, path), at(now, path));
    match key.kind {
        _ if !is_cluster_api(key.group) => {}
        // Unlike other providers' webhooks, Metal3's never compares the old template with the new.
        "Metal3MachineTemplate" => {}
        "Metal3DataTemplate" => {
            let frozen = ["spec.metaData", "spec.networkData"].iter().filter(differs);
            found.extend(frozen.map(|path| Refusal::Immutable(path.to_string())));
        }
        kind if kind.ends_with("MachineTemplate") && differs(&&"spec.template.spec") => {
            return vec![Refusal::MachineTemplate];
        }
        _ => {}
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
