//! One unit of one plan, reduced to what its render depends on, so that overlays can share it.
//!
//! A job's digest is the key of its render, in memory and in the cache. Whatever can change the
//! objects has to be in the digest, or be checked by the cache, as files and sources are. Anything
//! more in it only keeps overlays from sharing.

use std::path::Path;

use unitsmith_engines::Inputs;
use unitsmith_flux::{
    check_unit_fields, install_chart, reaching_cluster, reaching_cluster_with_chart, unexpanded,
};
use unitsmith_model::secrecy::is_plain;
use unitsmith_model::{Digest, FluxSettings, Object, Result, Secrets, Upgraded, Upgrader};
use unitsmith_workspace::{PlannedUnit, Recipe};
use unitsmith_yaml::Node;

use crate::rendered::Rendered;
use crate::unit::{self, Placement, Upgrading};

/// Fields of a Flux Kustomization that have no bearing on its objects.
const OPERATIONAL: &str = "decryption deletionPolicy dependsOn force healthCheckExprs healthChecks \
    interval kubeConfig prune retryInterval serviceAccountName suspend timeout wait";

/// The inputs of one render.
pub(crate) struct Job<'a> {
    recipe: &'a Recipe,
    /// The unit's Flux fields, less the operational ones.
    flux: Node,
    placement: Placement<'a>,
    pub(crate) digest: Digest,
}

impl<'a> Job<'a> {
    /// None if the plan has found the unit's definition broken.
    pub(crate) fn new(
        root: &Path,
        settings: &'a FluxSettings,
        unit: &'a PlannedUnit,
    ) -> Result<Option<Self>> {
        let Some(recipe) = &unit.recipe else { return Ok(None) };
        check_unit_fields(&unit.flux).map_err(|error| error.at(&unit.pos))?;
        let affects_objects = |(key, _): &(Node, Node)| {
            !OPERATIONAL.split_ascii_whitespace().any(|field| key.text() == Some(field))
        };
        let flux =
            Node::map(unit.flux.pairs().iter().filter(|pair| affects_objects(pair)).cloned());
        let is_release = recipe.chart.as_ref().is_some_and(|chart| chart.helm_release.is_some());
        let placement = (settings, unit.name.as_str());
        // Only a HelmRelease and its source are named after the unit and the overlay's settings.
        let placed = is_release.then_some(placement).map(|(flux, name)| {
            format!("{} {}{name} {}", flux.namespace, flux.prefix, flux.protect)
        });
        let digest =
            recipe.digest(root, &Node::seq([flux.clone(), placed.unwrap_or_default().into()]));
        Ok(Some(Self { recipe, flux, placement, digest }))
    }

    /// The text in which it can name files.
    pub(crate) fn written(&self) -> String {
        let layers: Vec<_> = self.recipe.layers.iter().map(|layer| &layer.kustomization).collect();
        format!("{:?}", (&self.recipe.kustomize, &self.recipe.chart, layers, &self.flux))
    }

    /// It keeps a copy of the job, as it is run only once the other side of a diff is known.
    pub(crate) fn upgrader(&self, inputs: &Inputs) -> Upgrader {
        let (inputs, recipe, flux, digest) =
            (inputs.clone(), self.recipe.clone(), self.flux.clone(), self.digest);
        let (settings, name) = (self.placement.0.clone(), self.placement.1.to_string());
        Upgrader::new(move |running| {
            let job =
                Job { recipe: &recipe, flux: flux.clone(), placement: (&settings, &name), digest };
            let Rendered { objects, findings, failed, secrets, .. } =
                job.render_in(&inputs, Some(&running));
            let failure = findings.into_iter().next().filter(|_| failed);
            Upgraded {
                objects: failure.map_or(Ok(objects), |finding| Err(finding.into())),
                secrets,
            }
        })
    }

    pub(crate) fn render(&self, inputs: &Inputs) -> Rendered {
        self.render_in(inputs, None)
    }

    fn render_in(&self, inputs: &Inputs, running: Upgrading) -> Rendered {
        let mut rendered = unit::render(inputs, self.recipe, self.placement, running);
        if rendered.failed {
            return rendered;
        }
        match self.finish(&mut rendered) {
            Ok(()) => rendered,
            Err(error) => Rendered { secrets: rendered.secrets, ..error.into() },
        }
    }

    /// Makes `objects` what reaches the cluster, so that the rules see that. What is shipped stays
    /// as it is, in `delivered`.
    fn finish(&self, rendered: &mut Rendered) -> Result<()> {
        let Rendered { objects, delivered, installers, findings, .. } = rendered;
        if delivered.is_empty() {
            let applied = reaching_cluster(&self.flux, objects, findings)?;
            let shipped = std::mem::replace(objects, applied);
            if !objects.iter().map(Object::node).eq(shipped.iter().map(Object::node)) {
                *delivered = shipped;
            }
        } else {
            *installers = reaching_cluster_with_chart(&self.flux, delivered, objects, findings)?;
            install_chart(&self.flux, [&delivered[1], &installers[1]], objects, findings)?;
        }
        let held = Secrets::of_objects(objects.iter());
        let inline = self.flux.at(&["postBuild", "substitute"]).into_iter().flat_map(Node::entries);
        let variables = self.recipe.substitute.iter().flatten().map(|(_, value)| value.as_str());
        let variables = variables.chain(inline.filter_map(|(_, value)| value.text()));
        let flows_in =
            |value: &&str| !is_plain(value) && held.iter().any(|secret| secret.contains(value));
        let substituted: Vec<_> = variables.filter(flows_in).map(String::from).collect();
        if self.recipe.substitute.is_none() && !unitsmith_flux::substitutes(&self.flux) {
            findings.extend(unexpanded(objects, |_| true));
        }
        rendered.wanted = unitsmith_upstream::wanted(objects);
        rendered.content =
            Some(Digest::of_parts(objects.iter().chain(&*delivered).map(Object::yaml)));
        rendered.secrets.extend(held.iter().map(String::from).chain(substituted));
        Ok(())
    }
}
