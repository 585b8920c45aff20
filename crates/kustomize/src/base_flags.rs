//! Remembers which flags a container had before a kustomization changed its arguments.
//!
//! A patch that replaces `args` pins them. When upstream later drops one of those flags, the built
//! objects look the same as before, and only this record shows that the base has moved.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::kube::{flags, text};
use unitsmith_yaml::Node;

const POD_SPECS: [&[&str]; 3] = [
    &["spec", "template", "spec"],
    &["spec", "jobTemplate", "spec", "template", "spec"],
    &["spec"],
];

fn containers(object: &Node) -> impl Iterator<Item = &Node> {
    let spec = POD_SPECS.iter().find_map(|path| object.at(path));
    ["initContainers", "containers"]
        .into_iter()
        .flat_map(move |list| spec.map_or(&[][..], |spec| spec.items_at(&[list])))
}

/// The containers of an object that have flags, as it was read.
#[derive(Debug, Clone, Default)]
pub(crate) struct BaseFlags(Vec<(String, Vec<Node>)>);

impl BaseFlags {
    pub(crate) fn of(object: &Node) -> Self {
        let words = |container: &Node| flags(container).map(|(_, word)| word.clone()).collect();
        let each =
            containers(object).map(|container| (text(container, "name").into(), words(container)));
        Self(each.collect())
    }

    /// The base's flags, for each container of the `built` object whose flags come from elsewhere.
    pub(crate) fn overridden_in(&self, built: &Node) -> BTreeMap<String, BTreeSet<String>> {
        let overridden = |(name, words): &(String, Vec<Node>)| {
            let now = containers(built).find(|container| text(container, "name") == name)?;
            let is_kept = flags(now).map(|(_, word)| word.pos()).eq(words.iter().map(Node::pos));
            let base = Node::map([("args", Node::seq(words.iter().cloned()))]);
            (!is_kept).then(|| (name.clone(), flags(&base).map(|(flag, _)| flag.into()).collect()))
        };
        self.0.iter().filter_map(overridden).collect()
    }
}
