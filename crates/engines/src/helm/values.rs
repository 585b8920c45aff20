//! A request's values as the engine's layers, each value at the place where the user wrote it.

use unitsmith_helm::Layer;
use unitsmith_kustomize::ValuesFile;
use unitsmith_model::Result;
use unitsmith_model::secrecy::named_secrets;
use unitsmith_yaml::{Node, Pos};

use super::findings::chart_error;

/// The text decides what a value is, as it does for helm and for Flux. A tree only lends its places.
pub(super) fn layer(file: &ValuesFile) -> Result<Layer> {
    let Some(written) = &file.written else {
        return Layer::parse(&file.text, &file.origin).map_err(chart_error);
    };
    let mut tree = unitsmith_yaml::parse(&file.text, &file.origin)?.pop().unwrap_or_default();
    place_like(&mut tree, written);
    Layer::tree(tree).map_err(chart_error)
}

fn place_like(node: &mut Node, written: &Node) {
    *node = std::mem::take(node).placed(written.pos());
    for (item, model) in node.items_mut().iter_mut().zip(written.items()) {
        place_like(item, model);
    }
    let models = written.pairs().iter().map(|(key, value)| (key.text(), (key.pos(), value)));
    let models: std::collections::HashMap<_, _> = models.collect();
    for (key, value) in node.pairs_mut() {
        let Some(&(key_pos, model)) = models.get(&key.text()) else { continue };
        // A merge keeps the first key, and the last value.
        let line = |pos: &Pos| (pos.origin().cloned(), pos.line());
        let is_overridden = model.scalar().is_some() && line(model.pos()) != line(key_pos);
        let is_placed = model.pos().file().is_some();
        let by_value = is_placed && (is_overridden || key_pos.file().is_none());
        *key = std::mem::take(key).placed(if by_value { model.pos() } else { key_pos });
        place_like(value, model);
    }
}

/// The values that are secret by their names.
pub(super) fn named(files: &[ValuesFile]) -> Vec<String> {
    let trees = files.iter().flat_map(|file| unitsmith_yaml::parse(&file.text, &file.origin));
    trees.flatten().flat_map(|tree| named_secrets(&tree)).collect()
}
