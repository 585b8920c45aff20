//! How an artifact is to be published, and what came of it.
//!
//! Both kinds of target take the same options. These include what the target pointed to when the
//! release was reviewed, so that a release which someone else has published since then is not
//! replaced unseen.

use std::sync::Arc;

use unitsmith_model::{Error, Result};
use unitsmith_source::{Fetcher, Manifest as OciManifest, Provenance, Reference, Registry};

use crate::Cosign;

/// The options of [`Artifact::publish`](crate::Artifact::publish).
pub struct Publication {
    /// Reaches the registry or the git server, with the user's credentials.
    pub fetcher: Fetcher,
    /// What the release was built from. It goes into the manifest's annotations, or the commit's
    /// message.
    pub provenance: Provenance,
    /// A tag that holds other content may be moved.
    pub moving: bool,
    /// Only find out whether the target would be refused.
    pub dry_run: bool,
    /// The digest or the commit that the target had when the release was reviewed against it.
    pub reviewed: Option<String>,
    /// Where the artifact was pulled from, if it is copied between registries. Its digest then
    /// stays the same.
    pub original: Option<Original>,
    /// With the private key, or none for a keyless signature.
    pub signing: Option<(Cosign, Option<String>)>,
}

impl Publication {
    /// An unsigned publication to a tag or a branch that does not exist yet. To publish to one that
    /// does, set [`reviewed`](Self::reviewed).
    pub fn new(fetcher: &Fetcher, provenance: Provenance) -> Self {
        Self {
            fetcher: fetcher.clone(),
            provenance,
            moving: false,
            dry_run: false,
            reviewed: None,
            original: None,
            signing: None,
        }
    }

    /// Fails unless the target, which points to `found`, is as it was reviewed.
    pub(crate) fn check_unmoved(&self, found: Option<String>) -> Result<()> {
        (found == self.reviewed).then_some(()).ok_or_else(|| {
            Error::environment("someone else has published there in the meantime")
                .hint("run this again, to review the upgrade from their release")
        })
    }
}

/// The outcome of a publication that was not refused.
#[derive(Debug, Clone)]
pub struct Published {
    /// The manifest's digest, or the commit's id.
    pub id: String,
    /// False if the target had this content already.
    pub changed: bool,
}

/// Where an artifact was read. Publishing it elsewhere keeps its manifest and its signature.
#[derive(Clone)]
pub struct Original {
    pub(crate) registry: Arc<Registry>,
    pub(crate) reference: Reference,
    pub(crate) manifest: OciManifest,
}

impl Original {
    pub(crate) fn copy_to(&self, target: &Registry) -> Result<()> {
        target.copy(&self.registry, &self.manifest, None)?;
        // Where cosign keeps the signatures of a digest.
        let (mut signed, tag) =
            (self.reference.clone(), format!("sha256-{}.sig", self.manifest.digest().hex()));
        (signed.tag, signed.digest) = (Some(tag.clone()), None);
        match (self.registry.manifest(&signed)?, target.manifest(&signed)?) {
            (Some(signatures), None) => target.copy(&self.registry, &signatures, Some(&tag)),
            _ => Ok(()),
        }
    }
}
