//! An overlay merged with those that it extends.
//!
//! Parents apply first, in the order of `extends`, and one that is reached twice applies once. Maps
//! merge key by key, while waivers and patches add up. Templates are rendered only afterwards, so a
//! parent's template sees the values of its child.

use std::collections::BTreeMap;

use rayon::prelude::*;
use unitsmith_model::fields::{merge, text};
use unitsmith_model::{Error, Result, typed};
use unitsmith_yaml::{Node, Pos};

use crate::files::{OverlayFile, OverlayUnit};
use crate::{Layer, Workspace};

const MAX_EXTENDS: usize = 64;

#[derive(Default)]
pub(crate) struct Overlay {
    /// Every overlay that went into this one, furthest first.
    pub(crate) ancestors: Vec<String>,
    pub(crate) is_abstract: bool,
    pub(crate) kubernetes: Option<Node>,
    pub(crate) upgrades_from: Node,
    pub(crate) flux: Node,
    pub(crate) values: Node,
    pub(crate) registries: Node,
    pub(crate) chart_mirror: Node,
    pub(crate) allow: Vec<Node>,
    pub(crate) units: BTreeMap<String, Choice>,
    pub(crate) pos: Pos,
}

/// What the overlay says about one unit.
#[derive(Default)]
pub(crate) struct Choice {
    /// The unit whose definition it uses, if it has none of its own.
    pub(crate) from: Option<String>,
    pub(crate) enabled: Option<Node>,
    /// With the overlay that pins it.
    pub(crate) version: Option<(Node, String)>,
    pub(crate) values: Node,
    pub(crate) flux: Node,
    pub(crate) allow: Vec<Node>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) pos: Pos,
}

impl Workspace {
    /// The overlays that can be built and that extend `overlay`, directly or not.
    pub fn descendants(&self, overlay: &str) -> Vec<&str> {
        let extends = |name: &&str| {
            Overlay::load(self, name)
                .is_ok_and(|loaded| loaded.ancestors.iter().any(|ancestor| ancestor == overlay))
        };
        self.overlays().into_iter().filter(extends).collect()
    }

    /// The overlays that can be built: all but those that exist only to be extended.
    pub fn overlays(&self) -> Vec<&str> {
        let loaded: Vec<_> = self
            .overlay_names()
            .into_par_iter()
            .map(|name| (name, Overlay::load(self, name).ok()))
            .collect();
        let is_parent = |name: &str| {
            let all = loaded.iter().filter_map(|(_, overlay)| overlay.as_ref());
            all.flat_map(|overlay| &overlay.ancestors).any(|ancestor| ancestor == name)
        };
        let is_base = |name, overlay: &Overlay| {
            overlay.is_abstract || (overlay.units.is_empty() && is_parent(name))
        };
        let built = loaded.iter().filter(|(name, overlay)| {
            !overlay.as_ref().is_some_and(|overlay| is_base(name, overlay))
        });
        built.map(|(name, _)| *name).collect()
    }
}

impl Overlay {
    pub(crate) fn load(workspace: &Workspace, name: &str) -> Result<Self> {
        let mut overlay = Self::default();
        overlay.add(workspace, name, &mut Vec::new())?;
        overlay.ancestors.pop();
        overlay.kubernetes = workspace
            .kubernetes
            .as_ref()
            .map(|version| version.as_str().into())
            .or(overlay.kubernetes);
        Ok(overlay)
    }

    fn add(&mut self, workspace: &Workspace, name: &str, children: &mut Vec<String>) -> Result<()> {
        if children.iter().any(|child| child == name) {
            let path = children.join(" -> ");
            return Err(Error::input(format!("overlays extend each other: {path} -> {name}")));
        } else if children.len() > MAX_EXTENDS {
            return Err(Error::input(format!(
                "`extends` goes more than {MAX_EXTENDS} overlays deep"
            )));
        } else if self.ancestors.iter().any(|ancestor| ancestor == name) {
            return Ok(());
        }
        let document = workspace.overlay_document(name)?;
        let file: OverlayFile = typed::read(&document, "overlay")?;
        children.push(name.into());
        let parents = match &file.extends.0 {
            many if many.is_seq() || many.is_null() => many.items(),
            one => std::slice::from_ref(one),
        };
        for parent in parents {
            self.add(workspace, &text(parent, "extends")?, children)
                .map_err(|error| error.at(parent.pos()))?;
        }
        children.pop();

        self.ancestors.push(name.into());
        self.pos = document.pos().clone();
        self.is_abstract = file.is_abstract;
        self.kubernetes = file.kubernetes.map(|version| version.0).or(self.kubernetes.take());
        merge_over(&mut self.upgrades_from, &file.upgrades_from.0);
        merge_over(&mut self.flux, &file.flux.0);
        merge_over(&mut self.registries, &file.registries.0);
        merge_over(&mut self.chart_mirror, &file.chart_mirror.0);
        merge_over(&mut self.values, &file.values.0);
        self.allow.extend(file.allow.into_iter().map(|waiver| waiver.0));
        for (key, node) in file.units.0.pairs() {
            let choice = self.units.entry(text(key, "units")?).or_default();
            choice.pos = key.pos().clone();
            choice.add(workspace, name, node)?;
            if choice.from.is_some() && workspace.has_unit(key.text().unwrap_or_default()) {
                let error = Error::input("this name is that of a unit, so it cannot take `from`");
                return Err(error.at(key.pos()).hint("give each use of a definition a new name"));
            }
        }
        Ok(())
    }
}

impl Choice {
    fn add(&mut self, workspace: &Workspace, overlay: &str, node: &Node) -> Result<()> {
        let unit: OverlayUnit = typed::read(node, "units")?;
        if let Some(definition) = unit.from {
            if !workspace.has_unit(&definition.value) {
                return Err(workspace.unknown_unit(&definition.value).at(definition.pos()));
            }
            self.from = Some(definition.value);
        }
        self.enabled = unit.enabled.map(|enabled| enabled.0).or(self.enabled.take());
        self.version = unit.version.map(|pin| (pin.0, overlay.into())).or(self.version.take());
        merge_over(&mut self.values, &unit.values.0);
        merge_over(&mut self.flux, &unit.flux.0);
        self.allow.extend(unit.allow.into_iter().map(|waiver| waiver.0));

        let mut kustomization = node.clone();
        let is_edit = |key: &Node, value: &Node| {
            matches!(key.text(), Some("patches" | "images"))
                && !value.is_null()
                && *value != Node::seq([])
        };
        kustomization.edit_pairs(|pairs| pairs.retain(|(key, value)| is_edit(key, value)));
        if !kustomization.pairs().is_empty() {
            self.layers.push(Layer { folder: workspace.overlay_folder(overlay), kustomization });
        }
        Ok(())
    }
}

/// Merges `over` into `base`, unless it is null, which stands for a key that is left out.
pub(crate) fn merge_over(base: &mut Node, over: &Node) {
    if !over.is_null() {
        merge(base, over);
    }
}
