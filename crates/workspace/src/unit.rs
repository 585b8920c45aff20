//! One `unit.yaml`, resolved for one overlay.
//!
//! The file's keys are checked as it is written. Its values are read only once their templates are
//! rendered, since a template may stand for a list or a map.

use std::collections::BTreeMap;
use std::sync::Arc;

use unitsmith_model::fields::{flag, text};
use unitsmith_model::{
    Dependency, Error, Finding, Reason, Result, Version, Waiver, read_waivers, typed,
};
use unitsmith_upstream::Component;
use unitsmith_yaml::{Node, Pos};

use crate::files::{DependencyEntry, TrackSection, UnitFile};
use crate::overlay::merge_over;
use crate::recipe::read_variables;
use crate::requirement::Requirement;
use crate::scope::Scope;
use crate::template::is_template;
use crate::{Chart, ChartLocation, Layer, Recipe, Workspace, conditions};

/// A unit of one overlay, with its version and its templates settled.
#[derive(Debug, Clone, Default)]
pub struct PlannedUnit {
    /// Its name in the overlay, and that of its Flux Kustomization after the prefix.
    pub name: String,
    /// The folder under `units/` that defines it: its name, unless the overlay gives it `from`.
    pub definition: String,
    /// The overlay's pin, or else the unit's own.
    pub version: Option<Version>,
    /// Where `version` is written, which is what a bump edits.
    pub version_origin: Option<VersionOrigin>,
    /// Its version in the release that the plan upgrades from.
    pub previous_version: Option<Version>,
    /// Its `track`, or else the repository of a chart that has the unit's version.
    pub track: Option<Track>,
    /// The units that must be ready first, those that migrations bring included.
    pub depends_on: Vec<Dependency>,
    pub(crate) requires: Vec<Requirement>,
    /// Its `upstream`, which extends the built-in version rules; or null.
    pub rules: Node,
    /// It has a `migration`, so it is part of a release only if an upgrade calls for it.
    pub migration: bool,
    /// None if its definition is broken, which the plan's findings then explain.
    pub recipe: Option<Recipe>,
    /// Fields for its Flux Kustomization, over the overlay's defaults; or null.
    pub flux: Node,
    /// Its `unit.yaml`, or its entry in the overlay if that file cannot be read.
    pub pos: Pos,
}

/// Where a unit's version is written.
#[derive(Debug, Clone)]
pub struct VersionOrigin {
    /// The value of the `version` key.
    pub pos: Pos,
    /// The overlay that pins it; none for the unit's own.
    pub overlay: Option<String>,
    /// It is a template, and so follows something else.
    pub derived: bool,
}

/// Where newer versions of a unit appear. A URL here may hold credentials.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Track {
    /// The tags of the git repository at this URL.
    Git(String),
    /// The index of a Helm repository.
    Helm {
        /// The repository's URL.
        repo: String,
        /// The chart in its index.
        chart: String,
    },
    /// The tags of the repository at this `oci://` address.
    Oci(String),
}

/// What an overlay sets for all its units.
pub(crate) struct Shared {
    pub(crate) chart_mirror: Option<crate::ChartMirror>,
    pub(crate) flux_defaults: Node,
    pub(crate) registries: BTreeMap<String, String>,
}

/// What resolving units has brought up so far.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) findings: Vec<Finding>,
    pub(crate) waivers: Vec<Waiver>,
}

impl PlannedUnit {
    /// What is wrong, if `required` does not meet this unit's `requirement`.
    pub(crate) fn unmet(&self, requirement: &Requirement, required: &Self) -> Option<Finding> {
        let set = required.version_origin.as_ref().map(|origin| &origin.pos);
        requirement.check((&self.name, self.version.as_ref()), (required.version.as_ref(), set))
    }

    /// Fills in the unit as far as its files allow.
    pub(crate) fn resolve(
        &mut self,
        scope: &Arc<Scope>,
        shared: &Shared,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let name = &self.name.clone();
        let (workspace, choice) = (&scope.workspace, &scope.overlay.units[name]);
        self.definition = workspace.definition(name).into();
        let mut document = workspace.unit_document(name)?;
        self.pos = document.pos().clone();
        check_name(name).map_err(|error| error.at(&self.pos))?;
        check_keys(&document)?;

        self.version = scope.version(name)?;
        self.version_origin = scope.written_version(name)?.map(|(node, overlay)| VersionOrigin {
            pos: node.pos().clone(),
            overlay,
            derived: is_template(&node),
        });
        self.previous_version =
            scope.previous.as_ref().and_then(|previous| previous.versions.get(name)?.clone());
        self.migration = scope.migration(name)?.is_some();

        for settled in ["description", "version", "values", "migration"] {
            document.remove(settled);
        }
        let mut chosen = |node: &Node| conditions::render(scope, name, node, &mut remarks.findings);
        let kustomize = document.remove("kustomize").as_ref().map(&mut chosen).transpose()?;
        let layer = |layer: &Layer| {
            Ok(Layer { kustomization: chosen(&layer.kustomization)?, ..layer.clone() })
        };
        let mut layers = choice.layers.iter().map(layer).collect::<Result<Vec<_>>>()?;
        // kustomize refuses a kustomization that has nothing to do.
        layers
            .retain(|layer| layer.kustomization.entries().any(|(_, list)| *list != Node::seq([])));
        let mut render = |node: &Node| scope.render(Some(name), node, &mut remarks.findings);
        let mut document = render(&document)?;
        kustomize.into_iter().for_each(|node| document.set("kustomize", node));
        let file: UnitFile = typed::read(&document, "unit")?;
        for entry in &file.depends_on {
            self.depends_on.extend(read_dependency(&entry.0, workspace)?);
        }
        let requires = file.requires.iter().map(|entry| Requirement::read(&entry.0, workspace));
        self.requires = requires.collect::<Result<_>>()?;
        self.rules = file.upstream.0;
        Component::validate(&self.rules, &|name| workspace.has_unit(name))?;
        let from_overlay = render(&Node::seq(choice.allow.clone()))?;
        let allow =
            file.allow.into_iter().map(|entry| entry.0).chain(from_overlay.items().to_vec());
        remarks.waivers.extend(read_waivers(&Node::seq(allow), Some(name))?);

        for flux in [&shared.flux_defaults, &file.flux.0, &render(&choice.flux)?] {
            check_flux(flux)?;
            merge_over(&mut self.flux, flux);
        }
        let chart = file
            .chart
            .map(|chart| Chart::read(&chart.0, name, self.version.as_ref(), scope.kubernetes()?));
        let recipe = Recipe {
            folder: workspace.unit_folder(name),
            chart: chart
                .transpose()?
                .map(|chart: Chart| chart.mirrored(shared.chart_mirror.as_ref())),
            // An emptied `kustomize:` must not turn the unit into its folder's files.
            kustomize: file.kustomize.map(|kustomization| kustomization.0).or_else(|| {
                document.get("kustomize").map(|node| Node::empty_map().placed(node.pos()))
            }),
            layers,
            hashes_templates: file.hash_templates,
            // An emptied `substitute:` still expands the variables that have defaults.
            substitute: document
                .get("substitute")
                .map(|_| read_variables(&file.substitute.0))
                .transpose()?,
            extra_images: file.extra_images,
            registries: shared.registries.clone(),
        };
        if let Some(post_build) =
            self.flux.get("postBuild").filter(|node| !node.is_null() && recipe.substitute.is_some())
        {
            return Err(Error::input("the unit has both `substitute` and `flux.postBuild`")
                .at(post_build.pos())
                .hint("substitute once: a second pass would expand what the first one unescaped"));
        }
        // The Kustomization waits for the HelmRelease, and must not give up before it does.
        let release_timeout = recipe
            .chart
            .as_ref()
            .and_then(|chart| chart.helm_release.as_ref()?.release.get("timeout"));
        if let Some(timeout) = release_timeout.filter(|_| self.flux.get("timeout").is_none()) {
            self.flux.set("timeout", timeout.clone());
        }
        self.track = match file.track {
            Some(track) => Some(read_track(&track.0, recipe.chart.as_ref())?),
            None => {
                recipe.chart.as_ref().and_then(|chart| own_track(chart, self.version.as_ref()?))
            }
        };
        let written = workspace.unit_document(name)?;
        remarks.findings.extend(crate::unread::find(
            &written,
            &scope.overlay.values,
            choice,
            &recipe,
        ));
        self.recipe = Some(recipe);
        Ok(())
    }
}

/// Checks what no template can change: the keys of the file, and that `values` is a map.
fn check_keys(written: &Node) -> Result<()> {
    let mut keys = written.clone();
    for (_, value) in keys.pairs_mut().iter_mut().filter(|(key, _)| key.text() != Some("values")) {
        *value = Node::null();
    }
    typed::read::<UnitFile>(&keys, "unit").map(drop)
}

/// The name becomes that of a Flux Kustomization, and so a label value.
pub(crate) fn is_flux_name(name: &str) -> bool {
    let is_edge = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    name.len() <= 63
        && name.split('.').all(|label| label.starts_with(is_edge) && label.ends_with(is_edge))
        && name.chars().all(|letter| is_edge(letter) || matches!(letter, '-' | '.'))
}

fn check_name(name: &str) -> Result<()> {
    is_flux_name(name).then_some(()).ok_or_else(|| {
        Error::input(format!("`{name}` cannot name a Flux Kustomization"))
            .hint("rename the folder: up to 63 lower-case letters, digits and inner dashes")
    })
}

/// Its fields are held against Flux's schema when the unit is rendered.
fn check_flux(flux: &Node) -> Result<()> {
    for key in ["path", "sourceRef"] {
        if let Some(node) = flux.get(key) {
            return Err(Error::input(format!(
                "`flux.{key}` cannot be set: it points into the artifact"
            ))
            .at(node.pos()));
        }
    }
    match flux.is_map() || flux.is_null() {
        true => Ok(()),
        false => Err(Error::input("`flux` must be a map").at(flux.pos())),
    }
}

fn read_dependency(node: &Node, workspace: &Workspace) -> Result<Option<Dependency>> {
    let pos = node.pos().clone();
    if !node.is_map() {
        return Ok(Some(Dependency {
            unit: text(node, "dependsOn")?,
            reason: Reason::Declared,
            pos,
        }));
    }
    let DependencyEntry { unit, .. } = typed::read(node, "dependsOn")?;
    Ok(match node.get("when") {
        None => Some(Dependency { unit, reason: Reason::Declared, pos }),
        Some(when) => {
            // A misspelt name must not wait for the day on which the condition holds.
            (flag(when, "when")? || !workspace.has_unit(&unit)).then_some(Dependency {
                unit,
                reason: Reason::Conditional,
                pos,
            })
        }
    })
}

/// The repository of a chart whose version is the unit's.
fn own_track(chart: &Chart, own: &Version) -> Option<Track> {
    let ChartLocation::Repository { repo, name, version } = &chart.location else { return None };
    (version == own.as_str()).then(|| match repo.starts_with("oci://") {
        true => Track::Oci(format!("{}/{name}", repo.trim_end_matches('/'))),
        false => Track::Helm { repo: repo.clone(), chart: name.clone() },
    })
}

fn read_track(node: &Node, chart: Option<&Chart>) -> Result<Track> {
    let track: TrackSection = typed::read(node, "track")?;
    let wrong = |message: &str| Error::input(message).at(node.pos());
    match (track.git, track.helm, track.oci) {
        (Some(url), None, None) => Ok(Track::Git(url)),
        (None, None, Some(url)) => Ok(Track::Oci(url)),
        (None, Some(repo), None) => match (track.chart, chart.map(|chart| &chart.location)) {
            (Some(chart), _) => Ok(Track::Helm { repo, chart }),
            (None, Some(ChartLocation::Repository { name, .. })) => {
                Ok(Track::Helm { repo, chart: name.clone() })
            }
            _ => Err(wrong(
                "`track.helm` needs `track.chart` in a unit with no chart of that repository",
            )),
        },
        _ => Err(wrong("`track` needs one of `git`, `helm` and `oci`")),
    }
}
