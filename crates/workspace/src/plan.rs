//! Resolves an overlay into a [`Plan`].
//!
//! Each enabled unit is resolved on its own, so that one run reports every broken unit. Then the
//! units are linked by their dependencies and migrations, held against each other's requirements, and
//! sorted into waves.

use std::collections::BTreeMap;
use std::sync::Arc;

use unitsmith_model::typed::{self, Spanned};
use unitsmith_model::{
    Code, Dependency, Error, Finding, FluxSettings, Graph, Migration, Reason, Release, Result,
    Unit, Version, Waiver, read_waivers,
};
use unitsmith_yaml::{Node, Pos};

use crate::chart_mirror::ChartMirror;
use crate::files::{FluxSection, SOURCE_KINDS};
use crate::overlay::Overlay;
use crate::recipe::read_registries;
use crate::scope::Scope;
use crate::unit::{Remarks, Shared, is_flux_name};
use crate::{PlannedUnit, Previous, Workspace, migrations};

/// The units of one overlay, resolved and in order.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The overlay's name, which becomes the release's.
    pub overlay: String,
    /// The name of the release that it upgrades from.
    pub from: Option<String>,
    /// The cluster's version, if the overlay states it.
    pub kubernetes: Option<Version>,
    /// How the Flux objects are named, and where they read from.
    pub flux: FluxSettings,
    /// The sides that this overlay promises an upgrade from, and where.
    pub upgrades_from: Vec<(String, Pos)>,
    /// By wave, then by name.
    pub units: Vec<PlannedUnit>,
    /// Those that the overlay enables, whether they are among its units or not.
    pub migrations: Vec<Migration>,
    /// What is wrong with its units, before any waiver applies.
    pub findings: Vec<Finding>,
    /// Those of the overlay, and of each of its units.
    pub waivers: Vec<Waiver>,
}

impl From<&Plan> for Previous {
    fn from(plan: &Plan) -> Self {
        Self::from(&plan.outline())
    }
}

impl Plan {
    /// The release as far as it is known without rendering: its units have no objects.
    pub fn outline(&self) -> Release {
        let outline = |planned: &PlannedUnit| {
            let mut unit = Unit::new(&planned.name);
            (unit.version, unit.migration) = (planned.version.clone(), planned.migration);
            unit.depends_on = planned.depends_on.iter().map(|edge| edge.unit.clone()).collect();
            unit
        };
        let mut release = Release::new(&self.overlay);
        (release.flux, release.migrations) = (self.flux.clone(), self.migrations.clone());
        release.units = self.units.iter().map(outline).collect();
        release
    }

    /// The unit of this name, if the overlay enables it.
    pub fn unit(&self, name: &str) -> Option<&PlannedUnit> {
        self.units.iter().find(|unit| unit.name == name)
    }

    /// Which unit waits for which.
    pub fn graph(&self) -> Graph {
        self.units.iter().map(|unit| (unit.name.clone(), unit.depends_on.clone())).collect()
    }
}

type Units = BTreeMap<String, PlannedUnit>;

impl Workspace {
    /// Fails if the overlay itself is broken. What is wrong with its units is in the findings.
    pub fn plan(&self, overlay: &str, previous: Option<&Previous>) -> Result<Plan> {
        let scope = Scope::new(self, Overlay::load(self, overlay)?, previous.cloned());
        let mut remarks = Remarks::default();
        let mut render = |node: &Node| scope.render(None, node, &mut remarks.findings);
        let (flux, flux_defaults) = read_flux(&render(&scope.overlay.flux)?, self.name())?;
        let shared = Shared {
            flux_defaults,
            chart_mirror: ChartMirror::read(&render(&scope.overlay.chart_mirror)?)?,
            registries: read_registries(&render(&scope.overlay.registries)?)?,
        };
        let sides = render(&scope.overlay.upgrades_from)?;
        let sides: Vec<Spanned<String>> = typed::read(&sides, "upgradesFrom")?;
        let mut upgrades_from: Vec<_> =
            sides.into_iter().map(|side| (side.value, side.node.pos().clone())).collect();
        // An overlay that extends its successor inherits a mention of itself.
        upgrades_from.retain(|(side, _)| side != overlay);
        remarks.waivers = read_waivers(&render(&Node::seq(scope.overlay.allow.clone()))?, None)?;
        let kubernetes = scope.kubernetes()?;

        let mut units = resolve_units(&scope, &shared, &mut remarks);
        let mut findings = remarks.findings;
        if units.is_empty() && findings.is_empty() {
            let finding =
                Finding::error(Code::EmptyOutput, format!("the overlay `{overlay}` has no units"));
            findings.push(finding.at(&scope.overlay.pos).hint("name them under `units`"));
        }
        findings.extend(check_flux_names(&flux, &units));
        link_through_flux(&flux, &mut units);
        findings.extend(link(&scope, &mut units));
        let migrations = migrations::declared(&scope);
        findings.extend(migrations::order(&scope, &migrations, &mut units));
        for unit in units.values() {
            let required =
                |name| units.get(name).filter(|unit: &&PlannedUnit| unit.recipe.is_some());
            findings.extend(
                unit.requires.iter().filter_map(|need| unit.unmet(need, required(&need.unit)?)),
            );
        }

        let graph: Graph =
            units.values().map(|unit| (unit.name.clone(), unit.depends_on.clone())).collect();
        findings.extend(graph.cycles());
        let ordered = graph.waves().into_iter().flatten().filter_map(|name| units.remove(name));
        let ordered = ordered
            .map(|unit| PlannedUnit { depends_on: graph.dependencies(&unit.name).into(), ..unit });
        Ok(Plan {
            overlay: overlay.into(),
            from: previous.map(|previous| previous.name_beside(overlay)),
            kubernetes,
            flux,
            upgrades_from,
            units: ordered.collect(),
            migrations,
            findings,
            waivers: remarks.waivers,
        })
    }
}

fn resolve_units(scope: &Arc<Scope>, shared: &Shared, remarks: &mut Remarks) -> Units {
    let mut units = Units::new();
    for (name, choice) in &scope.overlay.units {
        if !scope.workspace.has_unit(name) {
            remarks
                .findings
                .push(scope.workspace.unknown_unit(name).at(&choice.pos).into_finding());
            continue;
        }
        let mut unit =
            PlannedUnit { name: name.clone(), pos: choice.pos.clone(), ..PlannedUnit::default() };
        let first = remarks.findings.len();
        let resolved = match scope.is_enabled(name) {
            Ok(false) => continue,
            enabled => enabled.and_then(|_| unit.resolve(scope, shared, remarks)),
        };
        remarks.findings.extend(resolved.err().map(|error| error.at(&unit.pos).into_finding()));
        remarks.findings[first..].iter_mut().for_each(|finding| finding.unit = Some(name.clone()));
        units.insert(name.clone(), unit);
    }
    units
}

/// An entry of `flux.dependsOn` that names a unit of this release is an edge like any other.
fn link_through_flux(flux: &FluxSettings, units: &mut Units) {
    let names: Vec<_> = units.keys().cloned().collect();
    let edge = |entry: &Node| {
        let unit = entry.str_at(&["name"])?.strip_prefix(&flux.prefix)?.to_string();
        let is_own =
            entry.str_at(&["namespace"]).is_none_or(|namespace| namespace == flux.namespace);
        let edge = Dependency { unit, reason: Reason::Declared, pos: entry.pos().clone() };
        (is_own && names.contains(&edge.unit)).then_some(edge)
    };
    for unit in units.values_mut() {
        unit.depends_on.extend(unit.flux.items_at(&["dependsOn"]).iter().filter_map(edge));
    }
}

/// Adds the edges that migrations bring, and reports those that lead nowhere.
fn link(scope: &Arc<Scope>, units: &mut Units) -> Vec<Finding> {
    let (mut findings, mut guards) = (Vec::new(), Vec::new());
    for unit in units.values() {
        if let Ok(Some(migration)) = scope.migration(&unit.name)
            && !unit.depends_on.iter().any(|edge| edge.unit == migration.unit)
        {
            let pos = migration.node.pos().clone();
            guards.push((
                migration.unit,
                Dependency { unit: unit.name.clone(), reason: Reason::Migration, pos },
            ));
        }
        for edge in unit.depends_on.iter().filter(|edge| !units.contains_key(&edge.unit)) {
            let error = if !scope.workspace.has_unit(&edge.unit) {
                scope
                    .workspace
                    .unknown_unit(&edge.unit)
                    .context(format!("`{}` has an unknown dependency", unit.name))
            } else if scope.is_chosen(&edge.unit) == Ok(true) {
                // A migration that this release does not call for leaves nothing to wait for.
                continue;
            } else {
                let (name, other) = (&unit.name, &edge.unit);
                Error::input(format!("`{name}` depends on `{other}`, which this overlay does not enable")).hint(format!(
                    "enable it, or write {{unit: {other}, when: \"{{{{ units['{other}'].enabled }}}}\"}}"
                ))
            };
            findings.push(
                error
                    .code(Code::MissingDependency)
                    .at(&edge.pos)
                    .into_finding()
                    .in_unit(&unit.name),
            );
        }
    }
    for (guarded, edge) in guards {
        units.entry(guarded).and_modify(|unit| unit.depends_on.push(edge));
    }
    findings
}

fn check_flux_names<'a>(
    flux: &'a FluxSettings,
    units: &'a Units,
) -> impl Iterator<Item = Finding> + 'a {
    units.values().filter_map(|unit| {
        let name = format!("{}{}", flux.prefix, unit.name);
        let why = match flux.root.as_ref() == Some(&name) {
            true => "is also that of the root",
            false if name.len() > 63 && unit.recipe.is_some() => "is longer than 63 characters",
            false => return None,
        };
        let message = format!("the name of its Flux Kustomization, `{name}`, {why}");
        Some(Finding::error(Code::BuildFailed, message).in_unit(&unit.name).at(&unit.pos))
    })
}

/// The settings, and the defaults for each unit's Kustomization.
fn read_flux(node: &Node, workspace: Option<&str>) -> Result<(FluxSettings, Node)> {
    let section: FluxSection = typed::read(node, "flux")?;
    let source = &section.source.value;
    let has_password = |url: &String| {
        let login = url.split('/').nth(2).and_then(|authority| authority.split_once('@'));
        login.is_some_and(|(login, _)| login.contains(':'))
    };
    if source.url.as_ref().is_some_and(has_password) {
        return Err(Error::input(
            "`flux.source.url` goes into the artifact, and may hold no password",
        ));
    }
    let mut flux = FluxSettings::default();
    flux.namespace = read_name("namespace", &section.namespace)?.unwrap_or(flux.namespace);
    flux.root = read_name("root", &section.root)?;
    flux.prefix = read_name("prefix", &section.prefix)?.unwrap_or_default();
    flux.sops_secret = read_name("sopsSecret", &section.sops_secret)?;
    flux.source_name = read_name("source.name", &source.name)?
        .or(workspace.map(String::from))
        .unwrap_or(flux.source_name);
    flux.source_kind = source.kind.clone().unwrap_or(flux.source_kind);
    flux.source_url = source.url.clone();
    flux.protect = section.protect.unwrap_or(true);
    if !SOURCE_KINDS.contains(&flux.source_kind.as_str()) {
        let message = format!("`flux.source.kind` must be one of {}", SOURCE_KINDS.join(", "));
        let error = Error::input(message).at(section.source.pos());
        return Err(error.suggest(&flux.source_kind, SOURCE_KINDS));
    }
    Ok((flux, section.defaults.0))
}

/// The value of `flux.KEY`, which becomes the name of an object, or the start of one.
fn read_name(key: &str, given: &Option<Spanned<String>>) -> Result<Option<String>> {
    let Some(given) = given else { return Ok(None) };
    // A prefix may be empty or end in a dash, since a name follows it.
    let name = format!("{}{}", given.value, if key == "prefix" { "x" } else { "" });
    if !is_flux_name(&name) || key == "namespace" && name.contains('.') {
        return Err(Error::input(format!("`flux.{key}` is not a name that Kubernetes takes"))
            .at(given.pos())
            .hint("use up to 63 lower-case letters, digits and inner dashes"));
    }
    Ok(Some(given.value.clone()))
}
