//! The waivers that a bump's commit has to carry.
//!
//! A user pastes a waiver and runs the bump again. A commit without that waiver would be blocked
//! where the run was not, so a file that has only gained waivers goes into the commit.

use std::collections::BTreeSet;

use unitsmith_yaml::{Node, Origin};

/// How a unit's or an overlay's file on disk differs from what the commit would have.
#[derive(Debug, PartialEq)]
pub(crate) enum WaiverEdit {
    /// It has no new waiver that the review has used.
    Unneeded,
    /// It has one, and differs in nothing but waivers.
    Alone,
    /// It has one, among other changes.
    Mixed,
}

/// Compares the two texts of a file. `reasons` are those of the review's waived findings.
pub(crate) fn waiver_edit(
    committed: &str,
    on_disk: &str,
    reasons: &BTreeSet<String>,
) -> WaiverEdit {
    let [(old_rest, olds), (new_rest, news)] = [committed, on_disk].map(split);
    let is_used = |waiver: &Node| {
        waiver.get("because").and_then(Node::text).is_some_and(|why| reasons.contains(why.trim()))
    };
    if !news.iter().any(|waiver| is_used(waiver) && !olds.contains(waiver)) {
        WaiverEdit::Unneeded
    } else if old_rest == new_rest {
        WaiverEdit::Alone
    } else {
        WaiverEdit::Mixed
    }
}

/// The file without its waivers, and those.
fn split(text: &str) -> (Node, Vec<Node>) {
    let documents = unitsmith_yaml::parse(text.as_bytes(), &Origin::local(""));
    let mut file = documents.ok().and_then(|mut documents| documents.pop()).unwrap_or_default();
    let mut lists = Vec::from_iter(file.remove("allow"));
    for (_, entry) in file.get_mut("units").into_iter().flat_map(Node::pairs_mut) {
        lists.extend(entry.remove("allow"));
    }
    (file, lists.iter().flat_map(Node::items).cloned().collect())
}
