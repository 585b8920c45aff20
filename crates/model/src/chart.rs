//! What the Helm engine knows of a unit's chart, and the way to render that chart as an upgrade.
//!
//! A chart may print other objects on an upgrade than on an install, because it reads
//! `.Release.IsUpgrade` or calls `lookup`. A unit therefore carries an [`Upgrader`], so that a diff
//! can render it again against the old release without this crate depending on the engine.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ChartMetadata, Digest, Error, Object};

/// What one render has shown of a chart and its values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChartFacts {
    /// Of the chart and its values. Helm upgrades a release when these change.
    pub inputs: Digest,
    /// The user's values that a template reads, by path, with the text of a number or a boolean.
    pub read_values: BTreeMap<String, Option<String>>,
    /// The version of the program that it installs, or nothing.
    pub app_version: String,
    /// An upgrade may render otherwise than an install: the chart asks which it is, or looks at
    /// the cluster.
    pub tells_upgrades: bool,
    /// What its `Chart.yaml` says.
    pub metadata: ChartMetadata,
}

/// A unit's chart, rendered as the upgrade of a running release.
#[derive(Debug, Clone)]
pub struct Upgraded {
    /// As they reach the cluster.
    pub objects: Result<Vec<Object>, Error>,
    /// What it has made from Secrets.
    pub secrets: Vec<String>,
}

/// The objects that `lookup` finds in a cluster.
pub trait LiveObjects: Send + Sync {
    /// Those of a kind that a query names. An empty namespace or name stands for any.
    fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Vec<Object>;
}

type Render = dyn Fn(Arc<dyn LiveObjects>) -> Upgraded + Send + Sync;

/// Renders a unit's chart again, as Helm will when it upgrades the release in a given cluster.
/// Which cluster that is depends on what the unit is compared with.
#[derive(Clone)]
pub struct Upgrader(Arc<Render>);

impl Upgrader {
    /// Wraps a function that renders the chart, and answers `lookup` from its argument.
    pub fn new(render: impl Fn(Arc<dyn LiveObjects>) -> Upgraded + Send + Sync + 'static) -> Self {
        Self(Arc::new(render))
    }

    /// Renders the upgrade, with `lookup` answered from `cluster`.
    pub fn render(&self, cluster: Arc<dyn LiveObjects>) -> Upgraded {
        self.0(cluster)
    }
}

impl fmt::Debug for Upgrader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Upgrader")
    }
}

impl LiveObjects for Vec<Object> {
    fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Vec<Object> {
        let is_named = |object: &&Object| {
            let id = object.id();
            object.is(group, kind)
                && (name.is_empty() || id.name == name)
                && (namespace.is_empty() || id.namespace.is_empty() || id.namespace == namespace)
        };
        self.iter().filter(is_named).cloned().collect()
    }
}
