//! Whether one release may follow another: the review of the upgrade, and what it takes for each
//! migration to run exactly once.

use unitsmith_flux::{is_created_once, is_run};
use unitsmith_model::{Code, Finding, Migration, Object, Release, Unit, Version};
use unitsmith_review::Review;

use crate::align::align;
use crate::upgrades;

/// What stands against giving `after` to the clusters that run `before`.
pub(crate) fn objections(before: &Release, after: &Release) -> Vec<Finding> {
    let migrations = after.migrations.iter().filter_map(|migration| {
        let (message, hint) = migration_problem(migration, before, after)?;
        Some(Finding::error(Code::BuildFailed, message).in_unit(&migration.name).hint(hint))
    });
    let mut findings: Vec<_> = migrations.collect();
    let (before, after) = upgrades::render(align(before.clone(), after.clone()), &[]);
    findings.extend(Review::between(&before, &after).findings);
    findings
}

fn version<'a>(release: &'a Release, unit: &str) -> Option<&'a Version> {
    release.unit(unit)?.version.as_ref()
}

/// The message and the hint, if `migration` would be skipped or run twice between the two releases.
fn migration_problem(
    migration: &Migration,
    before: &Release,
    after: &Release,
) -> Option<(String, String)> {
    let Migration { name, unit, crossing } = migration;
    let (was, now, place) = (version(before, unit), version(after, unit), &before.name);
    let rebuild = || format!("publish the overlay itself, or build it as an upgrade from {place}");
    let anew = || format!("leave `{name}` as it was, and give new work a migration of its own");
    let old = before.unit(name).filter(|unit| unit.migration);
    match (old, after.unit(name)) {
        (None, None) if migration.is_ahead_of(was) && migration.is_passed_at(now) => Some((
            format!("`{unit}` crosses {crossing}, and the artifact lacks the migration `{name}`"),
            rebuild(),
        )),
        (Some(_), None) if !migration.is_ahead_of(now) => Some((
            format!(
                "the artifact drops the migration `{name}`, which a cluster may have yet to run"
            ),
            rebuild(),
        )),
        (None, None) if let Some(old) = renamed(migration, before, after) => Some((
            format!("`{name}` takes the place of the migration `{old}`, and would never run"),
            format!("keep the name `{old}` until every cluster has run it, and then retire it"),
        )),
        (None, Some(_)) if before.built && migration.is_passed_at(was) => Some((
            format!(
                "the migration `{name}` would run on clusters that are past `{unit}` {crossing}"
            ),
            rebuild(),
        )),
        (Some(_), Some(_)) if before.migrations.iter().any(|old| is_moved(old, migration)) => Some(
            (format!("the migration `{name}` was published for another unit or crossing"), anew()),
        ),
        (Some(old), Some(new)) if !old.failed && !new.failed => {
            let id = rerun(old, new)?.id();
            Some((
                format!("the migration `{name}` has changed so that {id} would run again"),
                anew(),
            ))
        }
        _ => None,
    }
}

/// The migration for the same crossing that `before` holds and `after` drops, if `new` is new.
fn renamed<'a>(new: &Migration, before: &'a Release, after: &Release) -> Option<&'a str> {
    let lacks = |release: &Release, name: &str| {
        release.migrations.iter().all(|migration| migration.name != name)
    };
    let mut held = before.migrations.iter().filter(|old| before.unit(&old.name).is_some());
    let old = held.find(|old| {
        (&old.unit, &old.crossing) == (&new.unit, &new.crossing) && lacks(after, &old.name)
    })?;
    lacks(before, &new.name).then_some(&old.name)
}

fn is_moved(old: &Migration, new: &Migration) -> bool {
    old.name == new.name && old != new
}

/// What would run on a cluster that has run `old`.
fn rerun<'a>(old: &Unit, new: &'a Unit) -> Option<&'a Object> {
    let is_chart = new.applier.helm_release().is_some();
    let is_upgraded = is_chart && Object::stream(&old.delivered) != Object::stream(&new.delivered);
    new.objects.iter().filter(|object| is_run(object)).find(|run| {
        let Some(known) = old.objects.iter().find(|known| known.id() == run.id()) else {
            return true;
        };
        // Helm runs a chart's hooks at each upgrade, whatever has changed.
        let template = |run: &'_ Object| {
            let spec = run.node().get("spec");
            spec.map(|spec| spec.get("template").unwrap_or(spec).clone())
        };
        is_upgraded || !is_created_once(run) && template(known) != template(run)
    })
}
