//! What a generator or a transformer may know of the kustomization that names it.

use std::sync::Arc;

use crate::config::Text;
use crate::folder::Folder;
use crate::provenance::Place;

pub(crate) struct Scope {
    pub(crate) folder: Arc<Folder>,
    pub(crate) file_name: String,
    /// What its charts get if they name none.
    pub(crate) namespace: Option<Text>,
}

impl Scope {
    /// Where its own generators and transformers are configured.
    pub(crate) fn place(&self) -> Place {
        self.folder.place.join(&self.file_name)
    }
}
