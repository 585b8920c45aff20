//! Makes the units of two sides comparable. A kustomization or a file of manifests has none of its
//! own, so its objects must not seem to change owners; and in a Flux repository, a unit that fails
//! must not seem to delete those that it applies.

use std::collections::HashMap;

use unitsmith_model::{Finding, Release, Secrets, Unit};

/// The two releases, with their objects regrouped so that their units correspond.
pub(crate) fn align(before: Release, after: Release) -> (Release, Release) {
    if after.plain {
        (merged(before, &after.units[0].name), after)
    } else if before.plain && !after.units.is_empty() {
        (split(before, &after), after)
    } else {
        let (mut before, mut after) = (before, after);
        hide_below_failures(&mut after, &before);
        hide_below_failures(&mut before, &after);
        (before, after)
    }
}

/// A Kustomization that was not rendered may still apply the units that it does in `other`.
fn hide_below_failures(release: &mut Release, other: &Release) {
    // A unit comes after the one that applies it.
    for unit in &other.units {
        let parent = unit.parent.as_ref().and_then(|parent| release.unit(&parent.unit));
        if parent.is_some_and(|parent| parent.failed) && release.unit(&unit.name).is_none() {
            let mut unknown = empty_copy(unit);
            (unknown.failed, unknown.parent) = (true, unit.parent.clone());
            release.units.push(unknown);
        }
    }
}

/// A unit without objects, which is applied as `unit` is.
fn empty_copy(unit: &Unit) -> Unit {
    let mut copy = Unit::new(&unit.name);
    (copy.depends_on, copy.definitions) = (unit.depends_on.clone(), unit.definitions.clone());
    (copy.cluster, copy.applier) = (unit.cluster.clone(), unit.applier.clone());
    copy
}

/// All of `release` as the one unit `name`.
fn merged(mut release: Release, name: &str) -> Release {
    let mut whole = Unit::new(name);
    let mut secrets = Vec::new();
    whole.failed = release.units.is_empty();
    for unit in release.units.drain(..) {
        whole.failed |= unit.failed;
        whole.objects.extend(unit.objects);
        secrets.push(unit.secrets);
    }
    whole.secrets = Secrets::union(&secrets);
    release.units.push(whole);
    release.findings.iter_mut().for_each(|finding| finding.unit = Some(name.into()));
    release.waivers.iter_mut().for_each(|waiver| waiver.unit = None);
    release
}

/// Each object of `plain` in the unit that has it in `other`. The rest stay where they are.
fn split(mut plain: Release, other: &Release) -> Release {
    let mut rest = plain.units.remove(0);
    let owners: HashMap<_, _> = (other.units.iter().enumerate())
        .flat_map(|(at, unit)| {
            unit.objects.iter().map(move |object| (object.id(), (at, object.marks())))
        })
        .collect();
    plain.flux = other.flux.clone();
    plain.units = other.units.iter().map(empty_copy).collect();
    plain.units.iter_mut().for_each(|unit| unit.failed = rest.failed);
    let only = (other.units.len() == 1).then_some(0);
    let fallback = only.or(other.units.iter().position(|unit| unit.name == rest.name));
    for mut object in std::mem::take(&mut rest.objects) {
        let owner = owners.get(object.id());
        // Its counterpart says what it is to a chart, and whether the overlay protects it.
        if let Some((_, marks)) = owner {
            (object.marks_mut().recorded_role, object.marks_mut().protected) =
                (marks.recorded_role, marks.protected);
        }
        let owner = owner.map(|(at, _)| *at).or(fallback);
        owner.map_or(&mut rest, |at| &mut plain.units[at]).objects.push(object);
    }
    for Finding { unit, object, .. } in &mut plain.findings {
        let owner = object.as_ref().and_then(|id| Some(owners.get(id)?.0)).or(fallback);
        *unit = Some(other.units[owner.unwrap_or(0)].name.clone());
    }
    plain.units.push(rest);
    let is_failed = plain.units[0].failed;
    plain.units.retain(|unit| is_failed || !unit.objects.is_empty());
    plain
}
