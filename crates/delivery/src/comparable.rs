//! The old tree of an object, less the differences that say nothing.

use unitsmith_model::Object;
use unitsmith_yaml::Node;

/// Gives `was` the value that `now` has at each of `paths`, and says how many differed.
pub(crate) fn take_over<'a>(
    was: &mut Node,
    now: &Node,
    paths: impl IntoIterator<Item = &'a Vec<String>>,
) -> usize {
    let mut taken = 0;
    for path in paths {
        let value = path.iter().try_fold(now, |node, step| match step.parse::<usize>() {
            Ok(index) if node.is_seq() => node.items().get(index),
            _ => node.get(step),
        });
        if let Some((slot, value)) =
            slot(was, path).zip(value).filter(|(slot, value)| *slot != *value)
        {
            *slot = value.clone();
            taken += 1;
        }
    }
    taken
}

fn slot<'a>(root: &'a mut Node, path: &[String]) -> Option<&'a mut Node> {
    path.iter().try_fold(root, |node, step| match step.parse::<usize>() {
        Ok(index) if node.is_seq() => node.items_mut().get_mut(index),
        _ => node.get_mut(step),
    })
}

/// `was`, with the new value in each field that Flux ignores, and wherever an unknown variable
/// comes or goes, as that may stand for the same text. What still differs is sure to change.
pub(crate) fn for_sure(was: &Node, old: &Object, new: &Object) -> Node {
    let names = old.marks().unknown.union(&new.marks().unknown);
    let marks: Vec<_> = names.map(|name| format!("${{{name}")).collect();
    let mut was = was.clone();
    take_over(&mut was, new.node(), &new.marks().ignored);
    if !marks.is_empty() {
        agree(&mut was, new.node(), &marks);
    }
    was
}

fn agree(was: &mut Node, now: &Node, marks: &[String]) {
    let has = |node: &Node, mark: &str| node.as_str().is_some_and(|text| text.contains(mark));
    if marks.iter().any(|mark| has(was, mark) != has(now, mark)) {
        *was = now.clone();
    } else if was != now {
        for (key, value) in was.pairs_mut() {
            if let Some(now) = key.text().and_then(|key| now.get(key)) {
                agree(value, now, marks);
            }
        }
        was.items_mut().iter_mut().zip(now.items()).for_each(|(was, now)| agree(was, now, marks));
    }
}
