//! An artifact in a registry, as `flux push artifact` would put it there.
//!
//! The tag is what clusters follow, so it moves last, once the content is pushed, read back and
//! signed. Publishing the same files again changes nothing, and a tag with other content is refused
//! unless the caller lets it move.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use unitsmith_model::{Digest, Error, Fault, Obstacle, Result};
use unitsmith_source::{Fetcher, Manifest as OciManifest, Provenance, Reference, Registry};

use crate::manifest::{MANIFEST, Manifest};
use crate::read::unpack;
use crate::{Artifact, Cosign, Original, Publication, Published, Signer};

const CONFIG: &str = "application/vnd.cncf.flux.config.v1+json";
pub(crate) const CONTENT: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";

/// The files of any Flux artifact, with the digest of its manifest.
pub struct Pulled {
    /// The digest of the OCI manifest, which is what a signature covers.
    pub digest: Digest,
    /// The content of each file in the artifact's layer, by its path.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Where it was pulled from, for a publication that copies it unchanged.
    pub original: Original,
}

impl Pulled {
    /// With a `signer`, the files are read only after its signature was found on their digest.
    pub fn new(
        fetcher: &Fetcher,
        reference: &Reference,
        signer: Option<(&Cosign, &Signer)>,
    ) -> Result<Self> {
        let pull = || {
            let registry = fetcher.registry(reference)?;
            let manifest = registry
                .manifest(reference)?
                .ok_or_else(|| Error::input("there is no such artifact"))?;
            if let Some((cosign, signer)) = signer {
                if fetcher.settings().offline {
                    return Err(Error::environment("a signature cannot be verified offline"));
                }
                cosign.verify(&registry, manifest.digest(), signer)?;
            }
            let (digest, files) = (manifest.digest(), files(&registry, &manifest)?);
            Ok(Self {
                digest,
                files,
                original: Original {
                    registry: Arc::new(registry),
                    reference: reference.clone(),
                    manifest,
                },
            })
        };
        pull().map_err(|error: Error| error.context(format!("cannot read {reference}")))
    }

    /// unitsmith built it.
    pub fn is_artifact(&self) -> bool {
        self.files.contains_key(MANIFEST)
    }

    /// Takes the files for an artifact of unitsmith. Fails if `release.json` is missing, or if a
    /// file is not text.
    pub fn into_artifact(self) -> Result<Artifact> {
        Artifact::from_files(self.files)
    }
}

pub(crate) fn files(
    registry: &Registry,
    manifest: &OciManifest,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let layer = manifest
        .layer(|media_type| media_type == CONTENT)
        .or_else(|| manifest.layer(|media_type| media_type.ends_with("gzip")));
    unpack(
        &registry
            .blob(&layer.ok_or_else(|| Error::input("it has no layer that Flux could read"))?)?,
    )
}

pub(crate) fn publish(
    artifact: &Artifact,
    reference: &Reference,
    how: &Publication,
) -> Result<Published> {
    let tag = reference.tag.as_deref().filter(|_| reference.digest.is_none());
    let tag = tag.ok_or_else(|| Error::environment("the target needs a tag, and no digest"))?;
    let registry = how.fetcher.registry_to_push(reference)?;
    let sign = |digest| {
        how.signing
            .as_ref()
            .filter(|_| !how.dry_run)
            .map_or(Ok(()), |(cosign, key)| cosign.sign(&registry, digest, key.as_deref()))
    };
    let found = registry.manifest(reference)?;
    if let Some(old) = &found {
        let refuse = |why: String| Error::input(why).hint("publish under a new tag");
        // Content is compared, since the same files may come from a later commit.
        let held = match files(&registry, old) {
            Err(error) if error.finding().fault == Fault::Environment => return Err(error),
            held => held.and_then(Artifact::from_files),
        };
        match held {
            Ok(same) if same == *artifact => {
                return sign(old.digest())
                    .map(|()| Published { id: old.digest().to_string(), changed: false });
            }
            Ok(other) if how.moving => {
                artifact.check_succeeds(other.files()[MANIFEST].as_bytes()).map(drop)?
            }
            Ok(other) => {
                let differences = artifact.differences(&other).join(", ");
                return Err(refuse(format!(
                    "the tag holds other content, which differs in: {differences}"
                ))
                .obstacle(Obstacle::TagTaken));
            }
            Err(_) => {
                return Err(Error::input("the tag holds something that unitsmith did not build"));
            }
        }
    }

    how.check_unmoved(found.as_ref().map(|old| old.digest().to_string()))?;
    if how.dry_run {
        return Ok(Published { id: String::new(), changed: true });
    }
    // The tag moves last, so that a cluster never sees it on something partial or unsigned.
    let manifest = match &how.original {
        Some(original) => original.copy_to(&registry).map(|()| original.manifest.clone())?,
        None => {
            let (config, layer) = (
                registry.push_blob(CONFIG, b"{}")?,
                registry.push_blob(CONTENT, &artifact.to_tarball()?)?,
            );
            let manifest =
                OciManifest::new(config, vec![layer], annotations(artifact, &how.provenance)?);
            registry.push_manifest(&manifest, None).map(|()| manifest)?
        }
    };
    manifest.layers(|_| true).iter().try_for_each(|layer| registry.download(layer).map(drop))?;
    sign(manifest.digest())?;
    // Registries cannot compare and swap, so this only narrows the race with another publisher.
    let tagged =
        || registry.manifest(reference).map(|manifest| manifest.as_ref().map(OciManifest::digest));
    if ![found.as_ref().map(OciManifest::digest), Some(manifest.digest())].contains(&tagged()?) {
        return Err(Error::environment("the tag was moved by someone else in the meantime"));
    }
    registry.push_manifest(&manifest, Some(tag))?;
    if tagged()? != Some(manifest.digest()) {
        return Err(Error::environment("the tag does not read back as what was pushed"));
    }
    Ok(Published { id: manifest.digest().to_string(), changed: true })
}

fn annotations(artifact: &Artifact, provenance: &Provenance) -> Result<serde_json::Value> {
    let listing = &artifact.files()[MANIFEST];
    let overlay = Manifest::parse(listing.as_bytes())?.overlay;
    Ok(json!({
        // The time of the push would give each one another digest.
        "org.opencontainers.image.created": "1970-01-01T00:00:00Z",
        "org.opencontainers.image.source": provenance.source.clone().unwrap_or(format!("unitsmith:{overlay}")),
        "org.opencontainers.image.revision": provenance.revision.clone().unwrap_or(Digest::of(listing).to_string()),
    }))
}
