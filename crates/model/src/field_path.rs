//! The one spelling of a field's place in an object.
//!
//! A path starts at the object's root and joins keys with dots. A list's item is `[NAME]` if the
//! list's items have distinct names, and `[INDEX]` otherwise, so that a finding keeps its path
//! when a container is added in front of its own. Findings, waivers and baselines all use this.

use std::collections::HashMap;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use unitsmith_yaml::Node;

/// Such as `spec.template.spec.containers[web].image`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldPath(Vec<Step>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Step {
    Key(String),
    /// `index` is `None` for an item that the object does not have.
    Item {
        label: String,
        index: Option<usize>,
    },
}

impl Step {
    /// One for each item of the list.
    fn items(list: &Node) -> Vec<Self> {
        let name = |item| Node::str_at(item, &["name"]).filter(|name| !name.is_empty());
        let mut counts = HashMap::<_, usize>::new();
        list.items().iter().for_each(|item| *counts.entry(name(item)).or_default() += 1);
        let step = |(index, item): (usize, _)| {
            let is_distinct = |own: &&str| counts[&Some(*own)] == 1 && !counts.contains_key(&None);
            let label =
                name(item).filter(is_distinct).map_or_else(|| index.to_string(), String::from);
            Self::Item { label, index: Some(index) }
        };
        list.items().iter().enumerate().map(step).collect()
    }

    /// What is left of `text`, if it starts by naming this step.
    fn strip<'t>(&self, text: &'t str) -> Option<&'t str> {
        let bracketed = |name: &str| text.strip_prefix('[')?.strip_prefix(name)?.strip_prefix(']');
        match self {
            Self::Key(key) => {
                let dotted = text.strip_prefix('.').unwrap_or(text).strip_prefix(key);
                let ends = |rest: &&str| rest.is_empty() || rest.starts_with(['.', '[']);
                dotted.filter(ends).or_else(|| bracketed(key))
            }
            Self::Item { label, index } => [label, "*", ""]
                .into_iter()
                .find_map(bracketed)
                .or_else(|| bracketed(&(*index)?.to_string())),
        }
    }
}

impl FieldPath {
    /// The path of `node`, which is a key or a value borrowed from the tree `root`.
    pub fn of(root: &Node, node: &Node) -> Option<Self> {
        fn search(here: &Node, wanted: &Node) -> Option<Vec<Step>> {
            if std::ptr::eq(here, wanted) {
                return Some(Vec::new());
            }
            let in_pair = |(key, value): &(Node, Node)| {
                let steps = search(key, wanted).or_else(|| search(value, wanted))?;
                Some((steps, Step::Key(key.text().unwrap_or_default().into())))
            };
            let in_item =
                |(index, item)| Some((search(item, wanted)?, Step::items(here).swap_remove(index)));
            let in_list = || here.items().iter().enumerate().find_map(in_item);
            let (mut steps, own) = here.pairs().iter().find_map(in_pair).or_else(in_list)?;
            steps.push(own);
            Some(steps)
        }
        Some(Self(search(root, node)?.into_iter().rev().collect()))
    }

    /// Reads `text` against the tree `root`, which says what an item is called and which dots are
    /// part of a key. What the tree lacks is taken as it is written.
    pub fn within(root: &Node, text: &str) -> Self {
        Locator::new(root).path(text)
    }

    /// This path is the field that a user calls `text`, or one below it. There an item may be
    /// `[NAME]`, `[INDEX]` or `[*]`, and a key may be in brackets.
    pub fn is_under(&self, text: &str) -> bool {
        let mut rest = text;
        for step in &self.0 {
            match step.strip(rest) {
                Some(shorter) => rest = shorter,
                None => break,
            }
        }
        // The user may name the part of a key before one of its dots.
        rest.is_empty()
            || self.to_string().strip_prefix(text).is_some_and(|suffix| suffix.starts_with('.'))
    }

    /// The path itself, and then each shorter one that ends where it does.
    pub fn tails(&self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).map(|start| Self(self.0[start..].to_vec()))
    }

    /// The path as text, with what `item` makes of each item's label and index.
    pub fn spelled(&self, item: impl Fn(&str, Option<usize>) -> String) -> String {
        let mut text = String::new();
        for step in &self.0 {
            let written = match step {
                Step::Key(key) if text.is_empty() => text.write_str(key),
                Step::Key(key) => write!(text, ".{key}"),
                Step::Item { label, index } => write!(text, "[{}]", item(label, *index)),
            };
            written.expect("a string takes any text");
        }
        text
    }
}

/// [`FieldPath::within`] for many paths in one tree. It looks through each map and list only once.
pub struct Locator<'n> {
    root: &'n Node,
    // Both are keyed by a node's address, which is stable while the tree is borrowed.
    maps: HashMap<*const Node, HashMap<&'n str, &'n Node>>,
    lists: HashMap<*const Node, Vec<Step>>,
}

impl<'n> Locator<'n> {
    /// A locator for the tree `root`. Maps and lists are indexed when a path first reaches them.
    pub fn new(root: &'n Node) -> Self {
        Self { root, maps: HashMap::new(), lists: HashMap::new() }
    }

    /// Reads `text` as [`FieldPath::within`] does.
    pub fn path(&mut self, text: &str) -> FieldPath {
        let (mut steps, mut node, mut rest) = (Vec::new(), Some(self.root), text);
        while !rest.is_empty() {
            let step;
            (step, node, rest) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                Some((label, rest)) => {
                    let (step, inner) = self.bracketed(node, label);
                    (step, inner, rest)
                }
                None => self.dotted(node, rest.strip_prefix('.').unwrap_or(rest)),
            };
            steps.push(step);
        }
        FieldPath(steps)
    }

    fn get(&mut self, map: &'n Node, key: &str) -> Option<&'n Node> {
        self.maps.entry(map).or_insert_with(|| map.entries().collect()).get(key).copied()
    }

    fn bracketed(&mut self, node: Option<&'n Node>, label: &str) -> (Step, Option<&'n Node>) {
        if let Some(map) = node.filter(|node| node.is_map()) {
            return (Step::Key(label.into()), self.get(map, label));
        }
        let items = node.map_or(&[][..], Node::items);
        let named = || items.iter().position(|item| item.str_at(&["name"]) == Some(label));
        match node.zip(label.parse().ok().filter(|index| *index < items.len()).or_else(named)) {
            Some((list, index)) => {
                let steps = self.lists.entry(list).or_insert_with(|| Step::items(list));
                (steps[index].clone(), items.get(index))
            }
            None => (Step::Item { label: label.into(), index: label.parse().ok() }, None),
        }
    }

    /// The first key of `text`: the shortest start of it that the map has, or else its first word.
    fn dotted<'t>(
        &mut self,
        node: Option<&'n Node>,
        text: &'t str,
    ) -> (Step, Option<&'n Node>, &'t str) {
        let borders = text.match_indices(['.', '[']).map(|(at, _)| at).filter(|at| *at > 0);
        let mut ends = borders.chain([text.len()]);
        let first = ends.clone().next().unwrap_or(text.len());
        let found = ends.find_map(|end| Some((end, Some(self.get(node?, &text[..end])?))));
        let (end, inner) = found.unwrap_or((first, None));
        (Step::Key(text[..end].into()), inner, &text[end..])
    }
}

/// A path in no particular object, such as that of a value.
impl From<&str> for FieldPath {
    fn from(text: &str) -> Self {
        Self::within(&Node::null(), text)
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(|label, _| label.into()))
    }
}

#[cfg(test)]
mod tests {
    use unitsmith_yaml::{Origin, parse};

    use super::*;

    fn pod() -> Node {
        let text = "{labels: {a.b/c: x}, containers: [{name: web, args: [p, q]}, {name: log}], \
            env: [{name: A}, {name: A}]}";
        parse(text.as_bytes(), &Origin::local("")).unwrap().remove(0)
    }

    #[test]
    fn every_way_to_reach_a_field_gives_one_path() {
        let pod = pod();
        let argument = &pod.items_at(&["containers"])[0].items_at(&["args"])[1];
        let path = FieldPath::of(&pod, argument).unwrap();
        assert_eq!(path.to_string(), "containers[web].args[1]");
        assert_eq!(FieldPath::within(&pod, "containers[0].args[1]"), path);
        assert_eq!(FieldPath::within(&pod, "containers[web].args[1]"), path);
        assert_eq!(
            FieldPath::within(&pod, "labels[a.b/c]"),
            FieldPath::within(&pod, "labels.a.b/c")
        );
        assert_eq!(FieldPath::within(&pod, "env[1].value").to_string(), "env[1].value");
        assert_eq!(FieldPath::of(&pod, &argument.clone()), None);
    }

    #[test]
    fn a_user_may_name_an_item_in_any_way() {
        let path = FieldPath::within(&pod(), "containers[1].image");
        for text in ["containers", "containers[log]", "containers[1].image", "containers[*].image"]
        {
            assert!(path.is_under(text), "{text}");
        }
        for text in
            ["container", "containers[web]", "containers[0]", "image", "containers[1].image.x"]
        {
            assert!(!path.is_under(text), "{text}");
        }
    }
}
