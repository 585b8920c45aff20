//! Publishing: to a registry, or to a git branch.
//!
//! The registry's part is in `oci`. On a branch, a release is one commit whose message lists the
//! units that changed. Either way, a target that holds another overlay is refused.

use unitsmith_model::{Error, Result, Version};
use unitsmith_source::{Provenance, Url};

use crate::folder::TOP_LEVEL;
use crate::manifest::{MANIFEST, Manifest};
use crate::{Artifact, Publication, Published, Target, oci};

impl Artifact {
    /// If this fails before its last step, the tag or the branch is as it was.
    pub fn publish(&self, target: &Target, how: &Publication) -> Result<Published> {
        target.check_fits(&Manifest::parse(self.files()[MANIFEST].as_bytes())?.flux)?;
        let published = match target {
            Target::Registry(reference) => oci::publish(self, reference, how),
            Target::Branch { .. } if how.signing.is_some() => {
                Err(Error::environment("cosign signs only in a registry"))
            }
            Target::Branch { url, name } => self.commit(url, name, how),
        };
        published.map_err(|error| error.context(format!("cannot publish to {target}")))
    }

    /// Returns both manifests. Flux would prune all that another overlay's clusters run.
    pub(crate) fn check_succeeds(&self, old: &[u8]) -> Result<[Manifest; 2]> {
        let [old, new] =
            [Manifest::parse(old)?, Manifest::parse(self.files()[MANIFEST].as_bytes())?];
        if old.overlay != new.overlay {
            let message =
                format!("it holds the overlay `{}`, and this is `{}`", old.overlay, new.overlay);
            return Err(Error::input(message).hint("give each overlay a target of its own"));
        }
        Ok([old, new])
    }

    fn commit(&self, url: &Url, name: &str, how: &Publication) -> Result<Published> {
        let branch = how.fetcher.branch(url, name)?;
        let (old, new) = match branch.read(MANIFEST) {
            Some(old) => self.check_succeeds(&old).map(|[old, new]| (Some(old), new))?,
            None if branch.is_empty() => {
                (None, Manifest::parse(self.files()[MANIFEST].as_bytes())?)
            }
            None => {
                return Err(Error::input("the branch holds something other than an artifact")
                    .hint("name a new branch"));
            }
        };
        how.check_unmoved(branch.tip())?;
        if how.dry_run {
            return Ok(Published { id: String::new(), changed: true });
        }
        let author =
            how.provenance.author.as_ref().map(|(name, email)| (name.as_str(), email.as_str()));
        let message = message(old.as_ref(), &new, &how.provenance);
        let pushed = branch.push(
            &TOP_LEVEL,
            self.files(),
            &message,
            author.unwrap_or(("unitsmith", "unitsmith@localhost")),
        )?;
        Ok(Published { changed: pushed.is_some(), id: pushed.or(branch.tip()).unwrap_or_default() })
    }
}

fn message(old: Option<&Manifest>, new: &Manifest, provenance: &Provenance) -> String {
    let shown = |version: &Option<Version>| {
        version.as_ref().map(|version| format!(" {version}")).unwrap_or_default()
    };
    let olds = old.map_or(&[][..], |old| &old.units);
    let mut changes = Vec::new();
    for unit in &new.units {
        let (name, version) = (&unit.name, shown(&unit.version));
        match olds.iter().find(|old| old.name == *name) {
            None => changes.push(format!("add {name}{version}")),
            Some(old) if old.version != unit.version => {
                changes.push(format!("bump {name}{} ->{version}", shown(&old.version)))
            }
            Some(old) if old.digest != unit.digest => changes.push(format!("change {name}")),
            Some(_) => {}
        }
    }
    let gone = olds.iter().filter(|old| new.units.iter().all(|unit| unit.name != old.name));
    changes.extend(gone.map(|old| format!("remove {}", old.name)));
    let subject = match &changes[..] {
        [only] => format!("Release {}: {only}", new.overlay),
        _ => format!("Release {}", new.overlay),
    };
    let list: String = changes.iter().map(|change| format!("- {change}\n")).collect();
    let modified = if provenance.modified { " (with uncommitted changes)" } else { "" };
    let source = provenance.source.iter().map(|source| format!("Source: {source}\n"));
    let trailers = source.chain(
        provenance.revision.iter().map(|revision| format!("Revision: {revision}{modified}\n")),
    );
    let parts = [subject + "\n", list, trailers.collect()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
