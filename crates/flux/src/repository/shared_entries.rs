//! Patches and image overrides that are written once, and that many units get.
//!
//! A parent may hand one patch to all its Kustomizations, and many may take one component. Such an
//! entry is doing its job if it matches in any of them.

use std::collections::{HashMap, HashSet};

use unitsmith_model::{Code, Finding, Fs, Severity};
use unitsmith_yaml::{Node, Pos};

use super::found::{Inputs, WalkedUnit};
use crate::spec::text;

/// A line of a file. Which step has put it there does not matter.
type Place = (String, Option<u32>);

fn place(pos: &Pos) -> Place {
    (pos.file().unwrap_or_default().into(), pos.line())
}

fn is_unmatched(finding: &Finding) -> bool {
    matches!(finding.code, Code::UnmatchedPatch | Code::UnmatchedImage)
        && finding.severity == Severity::Warning
}

/// Drops the findings of an entry that matches in another unit.
pub(super) fn settle(found: &mut [WalkedUnit]) {
    let mut misses = HashMap::<_, HashSet<usize>>::new();
    for (at, each) in found.iter().enumerate() {
        for finding in each.notes.findings.iter().filter(|finding| is_unmatched(finding)) {
            misses.entry((place(&finding.pos), finding.subject.clone())).or_default().insert(at);
        }
    }
    if misses.is_empty() {
        return;
    }
    let mut users = HashMap::<Place, Vec<usize>>::new();
    for (at, each) in found.iter().enumerate() {
        places(each).into_iter().for_each(|place| users.entry(place).or_default().push(at));
    }
    // A patch inside a parent's patch has the same line as that one.
    for list in users.iter_mut().filter(|(place, _)| place.1.is_some()).map(|(_, list)| list) {
        let parent = |at: &usize| found[*at].reconciler.parent;
        let above = list.iter().flat_map(|at| std::iter::successors(parent(at), parent));
        let above: HashSet<_> = above.collect();
        list.retain(|at| !above.contains(at));
    }
    // A unit that was not rendered may be the one that it matches in.
    let matches_elsewhere = |finding: &Finding| {
        let line = place(&finding.pos);
        let missed = &misses[&(line.clone(), finding.subject.clone())];
        let is_in_spec = users.contains_key(&line);
        let key = if is_in_spec { line } else { (line.0, None) };
        users.get(&key).into_iter().flatten().any(|user| !missed.contains(user))
    };
    for each in found {
        let findings = &mut each.notes.findings;
        findings.retain(|finding| !is_unmatched(finding) || !matches_elsewhere(finding));
        // A patch that goes by a label is a switch, which no object need have turned on.
        let patches = each.reconciler.spec.items_at(&["patches"]).iter();
        for target in patches.filter_map(|patch| patch.get("target")).filter(|own| is_switch(own)) {
            let is_its =
                |finding: &&mut Finding| is_unmatched(finding) && finding.pos == *target.pos();
            findings
                .iter_mut()
                .filter(is_its)
                .for_each(|finding| finding.severity = Severity::Note);
        }
    }
}

fn is_switch(target: &Node) -> bool {
    ["labelSelector", "annotationSelector"].iter().any(|key| !text(target, &[key]).is_empty())
}

/// The lines of the entries in its spec, and the files that its build has read, with no line.
fn places(each: &WalkedUnit) -> HashSet<Place> {
    fn add(node: &Node, places: &mut HashSet<Place>) {
        places.extend(node.pos().line().map(|_| place(node.pos())));
        let below = node.items().iter().chain(node.entries().map(|(_, value)| value));
        below.for_each(|inner| add(inner, places));
    }
    let mut places = HashSet::new();
    let lists = ["patches", "images", "postRenderers"].map(|key| each.reconciler.spec.get(key));
    lists.into_iter().flatten().for_each(|list| add(list, &mut places));
    places.extend(files_read(each).map(|file| (file, None)));
    places
}

/// The files that a Kustomization's build has read, as messages name them.
pub(super) fn files_read(each: &WalkedUnit) -> impl Iterator<Item = String> {
    let builds = each.rendered.iter().filter_map(|rendered| match &rendered.inputs {
        Inputs::Kustomization(inputs) => Some((&rendered.built.reads, &inputs.tree)),
        _ => None,
    });
    builds.flat_map(|(reads, tree)| {
        reads.files().map(|file| place(&Pos::new(&tree.origin(file), 0, 0)).0)
    })
}
