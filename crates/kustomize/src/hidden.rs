//! A label that is aimed at a null is, in kustomize, stored inside that null, where nothing prints
//! it. It shows once a later label turns the null into a map. A JSON patch reads the object anew,
//! and so loses it.

use unitsmith_yaml::{Node, Pos};

use crate::edit;

/// Each label with the place of its null, which the map that replaces it keeps.
#[derive(Debug, Clone, Default)]
pub(crate) struct HiddenLabels(Vec<(Pos, String, Node)>);

impl HiddenLabels {
    pub(crate) fn add(&mut self, null: &Node, key: &str, value: &Node) {
        self.0.retain(|(place, name, _)| place != null.pos() || name != key);
        self.0.push((null.pos().clone(), key.into(), value.clone()));
    }

    /// Moves labels into the maps that their nulls have become.
    pub(crate) fn reveal(&mut self, node: &mut Node) {
        if self.0.is_empty() {
            return;
        }
        if node.is_map() {
            let own = node.pos().clone();
            for (_, key, value) in self.0.extract_if(.., |(place, ..)| *place == own) {
                if node.get(&key).is_none() {
                    edit::append(node, &key, value);
                }
            }
        }
        node.items_mut().iter_mut().for_each(|item| self.reveal(item));
        node.pairs_mut().iter_mut().for_each(|(_, value)| self.reveal(value));
    }
}
