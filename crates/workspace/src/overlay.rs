//! An overlay merged with those that it extends. Its templates are not yet rendered.

use std::collections::BTreeMap;

use rayon::prelude::*;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos};

use crate::{Layer, Workspace};
use unitsmith_model::fields::{Fields, flag, merge, text};

const KEYS: &[&str] = &[
    "description",
    "extends",
    "abstract",
    "kubernetes",
    "upgradesFrom",
    "flux",
    "values",
    "registries",
    "chartMirror",
    "units",
    "allow",
];
const UNIT_KEYS: &[&str] =
    &["from", "enabled", "version", "values", "patches", "images", "flux", "allow"];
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
        overlay.kubernetes =
            workspace.kubernetes.as_ref().map(|it| it.as_str().into()).or(overlay.kubernetes);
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
        let fields = Fields::new(&document, "an overlay", KEYS)?;
        children.push(name.into());
        let parents = match fields.get("extends") {
            Some(one) if !one.is_seq() => std::slice::from_ref(one),
            _ => fields.list("extends")?,
        };
        for parent in parents {
            self.add(workspace, &text(parent, "extends")?, children)
                .map_err(|error| error.at(parent.pos()))?;
        }
        children.pop();

        self.ancestors.push(name.into());
        self.pos = document.pos().clone();
        self.is_abstract =
            fields.get("abstract").map_or(Ok(false), |node| flag(node, "abstract"))?;
        self.kubernetes = fields.get("kubernetes").cloned().or(self.kubernetes.take());
        lay(&mut self.upgrades_from, fields.get("upgradesFrom"));
        lay(&mut self.flux, fields.map("flux")?);
        lay(&mut self.registries, fields.map("registries")?);
        lay(&mut self.chart_mirror, fields.map("chartMirror")?);
        lay(&mut self.values, fields.map("values")?);
        self.allow.extend_from_slice(fields.list("allow")?);
        for (key, node) in fields.map("units")?.map_or(&[][..], Node::pairs) {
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
        let fields = Fields::new(node, "an overlay's unit", UNIT_KEYS)?;
        if let Some(node) = fields.get("from") {
            let definition = text(node, "from")?;
            if !workspace.has_unit(&definition) {
                return Err(workspace.unknown_unit(&definition).at(node.pos()));
            }
            self.from = Some(definition);
        }
        self.enabled = fields.get("enabled").cloned().or(self.enabled.take());
        self.version = fields
            .get("version")
            .map(|node| (node.clone(), overlay.into()))
            .or(self.version.take());
        lay(&mut self.values, fields.map("values")?);
        lay(&mut self.flux, fields.get("flux"));
        self.allow.extend_from_slice(fields.list("allow")?);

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

pub(crate) fn lay(base: &mut Node, over: Option<&Node>) {
    if let Some(over) = over.filter(|over| !over.is_null()) {
        merge(base, over);
    }
}
