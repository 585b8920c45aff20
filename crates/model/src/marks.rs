//! What a render knows of an object, and its YAML does not say.
//!
//! Whoever renders an object records these facts, so that nothing later has to guess them from a
//! file's name or from the object's shape.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Applier, Varying};

/// What an object is to the Helm release of its unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A template's output, which Helm creates, updates and deletes.
    #[default]
    Plain,
    /// Helm runs it at the events that it names, and does not track it.
    Hook,
    /// It is from the chart's `crds/` folder, which Helm installs apart from the templates.
    CrdFolder,
    /// It asks Helm never to delete it.
    Kept,
    /// It is no part of the chart: the unit's Kustomization applies it beside the HelmRelease.
    Beside,
}

/// See [`Object::marks`](crate::Object::marks). A path is a list of keys and list indices.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    /// A role that no annotation shows. Read it through [`Object::role`](crate::Object::role).
    pub recorded_role: Role,
    /// The overlay's `protect` keeps it from deletion. It does not ask for that itself.
    pub protected: bool,
    /// The fields that differ between two renders of the same input.
    pub varying: Vec<Varying>,
    /// The variables that stay in it as `${NAME}`, because only the cluster has their values.
    pub unknown: BTreeSet<String>,
    /// The fields that its Kustomization's `ignore` leaves as they are on an existing object.
    pub ignored: Vec<Vec<String>>,
    /// For each container whose arguments a kustomization has changed: the names of the flags that
    /// it had before that.
    pub base_flags: BTreeMap<String, BTreeSet<String>>,
    /// For a Kustomization or a HelmRelease: how it applies objects of its own.
    #[serde(skip)]
    pub defines: Option<Applier>,
}

impl Marks {
    /// The marks of an object of which nothing special is known.
    pub const NONE: &'static Self = &Self {
        recorded_role: Role::Plain,
        protected: false,
        varying: Vec::new(),
        unknown: BTreeSet::new(),
        ignored: Vec::new(),
        base_flags: BTreeMap::new(),
        defines: None,
    };
}
