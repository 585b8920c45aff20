//! The inventories that snapshots list, with no trace of a secret.
//!
//! An overlay's secret may turn up in any of its units. Most units have none, or the same few in
//! every overlay, so an inventory is cached by the objects and by the secrets that are in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use unitsmith_model::{Digest, Object, Result, Secrets};
use unitsmith_render::{Outline, Renderer};
use unitsmith_report::{Mask, inventory};
use unitsmith_source::Memo;
use unitsmith_workspace::Plan;

/// Makes the inventories of a set of overlays, and each distinct one only once.
pub(crate) struct Inventories<'a> {
    renderer: &'a Renderer,
    /// The secrets of all the overlays, in the order in which `mask` counts them.
    secrets: Vec<String>,
    digest: Digest,
    mask: Mask,
    found: Memo<Digest, Result<BTreeSet<usize>>>,
    lists: Memo<Digest, Result<Arc<str>>>,
}

impl<'a> Inventories<'a> {
    pub(crate) fn new(renderer: &'a Renderer, outlines: &[Outline]) -> Self {
        let each: Vec<_> = outlines.par_iter().map(|outline| outline.release.secrets()).collect();
        let all = Secrets::union(&each);
        Self {
            renderer,
            secrets: all.iter().map(String::from).collect(),
            digest: Digest::of_parts(all.iter()),
            mask: Mask::new(&all),
            found: Memo::default(),
            lists: Memo::default(),
        }
    }

    /// One for each unit of the plan. The units get the digests of their Flux fields too.
    pub(crate) fn of(&self, plan: &Plan, outline: &mut Outline) -> Result<Vec<Arc<str>>> {
        // Only its own count, or a snapshot would depend on which overlays share its run.
        let own = outline.release.secrets();
        let own_among = |found: &BTreeSet<usize>| -> Secrets {
            let found = found.iter().filter_map(|at| self.secrets.get(*at));
            found.filter(|secret| own.contains(secret)).cloned().collect()
        };
        let mut lists = Vec::new();
        let units = plan.units.iter().zip(&mut outline.release.units).zip(&outline.contents);
        for ((planned, unit), content) in units {
            if planned.flux.is_map() {
                let found = self.mask.secrets_in(&planned.flux);
                let shown = Mask::new(&own_among(&found)).tree(&planned.flux);
                unit.settings_digest = Some(Digest::of(unitsmith_yaml::emit(&shown)?));
            }
            let objects = || self.renderer.listed(plan, planned);
            lists.push(match content {
                Some(content) => {
                    self.list(content, &own_among(&self.found(content, objects)?), objects)?
                }
                None => "".into(),
            });
        }
        Ok(lists)
    }

    /// Which of the secrets are in the objects that `content` stands for.
    fn found(
        &self,
        content: &Digest,
        objects: impl Fn() -> Result<Vec<Object>>,
    ) -> Result<BTreeSet<usize>> {
        if self.secrets.is_empty() {
            return Ok(BTreeSet::new());
        }
        let key = Digest::of_parts(["secrets in".into(), content.hex(), self.digest.hex()]);
        let search = || {
            let objects = objects()?;
            Ok(objects.iter().flat_map(|object| self.mask.secrets_in(object.node())).collect())
        };
        self.found.get(key, || self.renderer.remembered(&key, search))
    }

    /// The inventory of the objects that `content` stands for, with `secrets` masked.
    fn list(
        &self,
        content: &Digest,
        secrets: &Secrets,
        objects: impl Fn() -> Result<Vec<Object>>,
    ) -> Result<Arc<str>> {
        let key = Digest::of_parts(["inventory", &content.hex()].into_iter().chain(secrets.iter()));
        let list = || Ok(inventory(&objects()?, &Mask::new(secrets))?.into());
        self.lists.get(key, || self.renderer.remembered(&key, list))
    }
}
