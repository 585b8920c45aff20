//! What a caller sets before a build, which every part of it may read.

use std::sync::Arc;

use unitsmith_model::Fs;

use crate::{Charts, ParsedFiles, Remotes};

/// Which files a kustomization may name. Folders may always be anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum LoadRestrictor {
    /// Those in or below its own folder.
    #[default]
    RootOnly,
    /// Any. Inside a remote base the restriction still holds.
    None,
}

/// The order of the output, for a kustomization without `sortOptions`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Reorder {
    /// Namespaces first, webhooks last.
    #[default]
    Legacy,
    /// The order in which the objects were read.
    None,
}

#[derive(Clone)]
pub(crate) struct Options<'a> {
    pub(crate) fs: Arc<dyn Fs>,
    pub(crate) remotes: Option<&'a dyn Remotes>,
    pub(crate) charts: Option<&'a dyn Charts>,
    pub(crate) files: Option<&'a ParsedFiles>,
    pub(crate) restrictor: LoadRestrictor,
    pub(crate) reorder: Reorder,
    pub(crate) managed_by_label: bool,
    pub(crate) ignores_unknown_fields: bool,
    pub(crate) kube_version: Option<&'a str>,
    pub(crate) api_versions: &'a [String],
}
