//! The versions that a workspace's files spell out, as opposed to those that follow from them.
//!
//! A backport reads them on both sides of a commit, and writes what differs into another branch.

use std::collections::BTreeMap;
use std::path::PathBuf;

use unitsmith_model::{Result, Version};
use unitsmith_upstream::KUBERNETES;
use unitsmith_yaml::Node;

use super::draft::Draft;
use crate::Workspace;
use crate::template::is_template;

/// A place where a version can be written.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pin {
    /// None for the unit's own file.
    pub overlay: Option<String>,
    /// A unit, or an overlay's `kubernetes`.
    pub unit: String,
}

impl Workspace {
    /// Each version that is written as it is, and not as an expression. A broken file has none.
    pub fn pins(&self) -> BTreeMap<Pin, Version> {
        let mut pins = BTreeMap::new();
        let mut add = |overlay: Option<&str>, unit: &str, node: Option<&Node>| {
            let version = node
                .filter(|node| !node.is_null() && !is_template(node))
                .and_then(|node| node.text()?.parse().ok());
            pins.extend(version.map(|version| {
                (Pin { overlay: overlay.map(String::from), unit: unit.into() }, version)
            }));
        };
        for unit in self.units().filter(|unit| self.definition(unit) == *unit) {
            add(None, unit, self.unit_document(unit).unwrap_or_default().get("version"));
        }
        for overlay in self.overlay_names() {
            let document = self.overlay_document(overlay).unwrap_or_default();
            add(Some(overlay), KUBERNETES, document.get(KUBERNETES));
            for (unit, choice) in document.get("units").into_iter().flat_map(Node::entries) {
                add(Some(overlay), unit, choice.get("version"));
            }
        }
        pins
    }

    /// The new text of each file, once these versions are written into it.
    pub fn with_pins<'p>(
        &self,
        pins: impl IntoIterator<Item = (&'p Pin, &'p Version)>,
    ) -> Result<BTreeMap<PathBuf, String>> {
        let mut draft = Draft::new(self);
        for (pin, version) in pins {
            draft = draft.with(&pin.unit, version, pin.overlay.as_deref())?;
        }
        Ok(draft.files)
    }
}
