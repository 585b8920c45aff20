//! `when` on the entries of a kustomization's `resources`, `components`, `patches` and `images`.
//!
//! An entry is chosen before the rest of it is rendered, so one that does not apply may name a
//! value that is not defined.

use std::sync::Arc;

use unitsmith_model::fields::flag;
use unitsmith_model::{Finding, Result, typed};
use unitsmith_yaml::Node;

use crate::files::ConditionalPath;
use crate::scope::Scope;

/// Each list, with whether its entries are plain paths to kustomize.
const LISTS: [(&str, bool); 4] =
    [("resources", true), ("components", true), ("patches", false), ("images", false)];

/// `kustomization` with its templates rendered, and without the entries whose `when` is false.
pub(crate) fn render(
    scope: &Arc<Scope>,
    unit: &str,
    kustomization: &Node,
    findings: &mut Vec<Finding>,
) -> Result<Node> {
    let chosen = choose(kustomization.clone(), |when| scope.render(Some(unit), when, findings))?;
    // An expression may give a whole list, whose entries have conditions too.
    choose(scope.render(Some(unit), &chosen, findings)?, |when| Ok(when.clone()))
}

fn choose(mut kustomization: Node, mut value: impl FnMut(&Node) -> Result<Node>) -> Result<Node> {
    for (key, has_paths) in LISTS {
        let Some(list) = kustomization.get_mut(key).filter(|list| list.is_seq()) else { continue };
        let mut kept = Vec::new();
        for entry in list.items() {
            let Some(when) = entry.get("when") else {
                kept.push(entry.clone());
                continue;
            };
            let mut bare = entry.clone();
            bare.remove("when");
            if has_paths {
                bare = typed::read::<ConditionalPath>(entry, key)?.path.node;
            }
            kept.extend(flag(&value(when)?, "when")?.then_some(bare));
        }
        list.edit_items(|items| *items = kept);
    }
    Ok(kustomization)
}
