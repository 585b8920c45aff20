//! Which subcharts a render has, under which names, and what their parents import from them.

use super::coalesce::{Nulls, coalesce, fill};
use super::instance::Instance;
use super::sources::{Reading, Sources};
use crate::chart::{Dependency, Import, Package};
use crate::error::Result;
use crate::semver::is_compatible;
use crate::value::{Data, Map, Value, deep_copy};

/// Which subcharts to keep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subcharts {
    /// Those that their conditions and tags switch on.
    Enabled,
    All,
}

impl<'a> Instance<'a> {
    /// The package with all that is under its `charts/`, before any alias or condition.
    pub(crate) fn new(package: &'a Package, sources: &mut Sources) -> Result<Self> {
        let defaults = Map::default();
        sources.merge(&defaults, &package.values, Reading::default())?;
        let children = package.children.iter().map(|child| Self::new(child, sources));
        Ok(Self {
            package,
            name: package.metadata.text("name"),
            defaults: defaults.into(),
            dependencies: package.metadata.dependencies.iter().flatten().collect(),
            children: children.collect::<Result<_>>()?,
        })
    }

    fn fulfils(&self, dependency: &Dependency) -> bool {
        self.name == dependency.name
            && is_compatible(&dependency.version, self.package.metadata.text("version"))
    }

    fn has_switches(&self) -> bool {
        let is_switched = |own: &&Dependency| !own.condition.is_empty() || !own.tags.is_empty();
        self.dependencies.iter().any(is_switched) || self.children.iter().any(Self::has_switches)
    }
}

/// The tree of charts that `given` values leave.
pub(crate) fn select<'a>(
    mut root: Instance<'a>,
    given: &Value,
    keep: Subcharts,
) -> Result<Instance<'a>> {
    prune(&mut root, given, "", keep)?;
    import(&mut root)?;
    Ok(root)
}

/// `path` leads from the top of `given` to this chart's values, and ends with a dot.
fn prune(chart: &mut Instance, given: &Value, path: &str, keep: Subcharts) -> Result<()> {
    if chart.package.metadata.dependencies.is_none() {
        return Ok(());
    }
    // Helm keeps a subchart that no dependency fits, under its own name.
    let (listed, unlisted) = std::mem::take(&mut chart.children)
        .into_iter()
        .partition::<Vec<_>, _>(|child| chart.dependencies.iter().any(|own| child.fulfils(own)));
    chart.children = unlisted;
    for dependency in &chart.dependencies {
        let found = listed.iter().find(|child| child.fulfils(dependency));
        chart
            .children
            .extend(found.map(|child| Instance { name: dependency.key(), ..child.clone() }));
    }
    let mut values = given.clone();
    if keep == Subcharts::Enabled && chart.has_switches() {
        // Helm fills in a subchart's defaults at the top here, and not at `path`.
        values = coalesce(chart, given, Nulls::Delete)?;
        for off in chart.dependencies.extract_if(.., |own| !is_enabled(own, &values, path)) {
            chart.children.retain(|child| child.name != off.key());
        }
    }
    chart
        .children
        .iter_mut()
        .try_for_each(|child| prune(child, &values, &format!("{path}{}.", child.name), keep))
}

/// A condition outranks the tags, of which one that is true is enough.
fn is_enabled(dependency: &Dependency, values: &Value, path: &str) -> bool {
    let truth = |value: Value| if let Data::Bool(truth) = value.data { Some(truth) } else { None };
    let by_condition =
        dependency.conditions().find_map(|own| truth(values.at_path(&format!("{path}{own}"))?));
    let tags = values.at_path("tags").unwrap_or_default();
    let by_tags =
        dependency.tags.iter().filter_map(|tag| truth(tags.as_map()?.get(tag.as_bytes())?));
    by_condition.or(by_tags.max()).unwrap_or(true)
}

/// Imports see only defaults, and lose to the parent's own.
fn import(chart: &mut Instance) -> Result<()> {
    chart.children.iter_mut().try_for_each(import)?;
    if chart.dependencies.is_empty() {
        return Ok(());
    }
    let defaults = coalesce(chart, &Map::default().into(), Nulls::Keep)?;
    let imported = Value::from(Map::default());
    for dependency in &chart.dependencies {
        for Import { child, parent } in &dependency.imports {
            let found = defaults.at_path(&format!("{}.{child}", dependency.key()));
            let Some(table) = found.filter(|found| found.as_map().is_some()) else { continue };
            let keys = parent.rsplit('.').filter(|_| parent != ".");
            let placed = keys.fold(table, |inner, key| Map::of([(key, inner)]).into());
            fill(&imported, &deep_copy(&placed)?, Nulls::Keep);
        }
    }
    chart.defaults = defaults;
    fill(&chart.defaults, &imported, Nulls::Keep);
    Ok(())
}
