//! Wording that the terminal, Markdown and HTML reports share. Backticks mark code.
//!
//! Tables and sentences are made here once, as plain text, and each format only lays them out. That
//! keeps the formats from disagreeing on what a change does.

use std::collections::BTreeMap;

use unitsmith_model::{Finding, Image, ObjectId};

use unitsmith_review::text::{count, list, quoted};
use unitsmith_review::{Action, CrdChange, ImageChange, Noise, Outcome};

use crate::shown::{Changes, ObjectChange, UnitChange};

const NONE: &str = "–";

pub(crate) struct Table {
    pub title: &'static str,
    pub head: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

/// The tables of one diff. Any of them may have no rows.
pub(crate) struct Tables {
    pub versions: Table,
    pub images: Table,
    pub deletions: Table,
    pub skipped: Table,
    pub crds: Table,
}

impl Tables {
    pub(crate) fn of(changes: &Changes) -> Self {
        let table = |title, head, rows| Table { title, head, rows };
        let deleted = |fate: &str| match fate {
            "prune" => Some("pruned"),
            "uninstall" => Some("uninstalled"),
            "recreate" => Some("deleted and created anew"),
            "keep" => Some("left in the cluster"),
            _ => None,
        };
        let skipped = |fate: &str| (fate == "skip").then_some("skipped");
        let images = changes.images.iter().map(image_row).collect();
        const FATES: &[&str] = &["Unit", "Object", "Fate", "Why"];
        Self {
            versions: table(
                "Versions",
                &["Unit", "Before", "After", "Objects"],
                unit_rows(changes),
            ),
            images: table("Images", &["Unit", "Image", "Before", "After"], images),
            deletions: table("Deletions", FATES, fate_rows(changes, deleted)),
            skipped: table("Not applied", FATES, fate_rows(changes, skipped)),
            crds: table("CRDs", &["CRD", "Change"], crd_rows(&changes.crds)),
        }
    }
}

/// CRDs that change alike share a row.
fn crd_rows(crds: &[CrdChange]) -> Vec<Vec<String>> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    crds.iter().for_each(|crd| alike.entry(api_change(crd)).or_default().push(&crd.name));
    let row = |(change, names): (String, Vec<&String>)| match names.len() {
        1 => vec![format!("`{}`", names[0]), change],
        number => vec![format!("`{}` and {} more", names[0], number - 1), change],
    };
    let mut rows: Vec<_> = alike.into_iter().map(row).collect();
    rows.sort();
    rows
}

/// The workloads whose pods are replaced, by name if they are no more than `most`.
pub(crate) fn restarts(changes: &Changes, most: usize) -> Option<String> {
    let restarted: Vec<_> = changes.objects.iter().filter(|change| change.restarts).collect();
    let names = restarted.iter().map(|change| &change.object);
    (!restarted.is_empty())
        .then(|| format!("Restarts: {}", quoted(names, most.min(restarted.len()))))
}

/// A row for each object, and each unit's own Flux object, for whose fate `word` has a word.
fn fate_rows(changes: &Changes, word: fn(&str) -> Option<&'static str>) -> Vec<Vec<String>> {
    let own = changes
        .units
        .iter()
        .flat_map(|unit| unit.flux_objects.iter().map(|(id, outcome)| (&unit.name, id, outcome)));
    let objects =
        changes.objects.iter().map(|change| (&change.unit, &change.object, &change.outcome));
    let row = |(unit, id, outcome): (&String, &ObjectId, &Outcome)| {
        Some(vec![
            unit.clone(),
            format!("`{id}`"),
            word(&outcome.fate)?.into(),
            outcome.because.clone()?,
        ])
    };
    own.chain(objects).filter_map(row).collect()
}

fn unit_rows(changes: &Changes) -> Vec<Vec<String>> {
    let mut objects = BTreeMap::<_, Vec<_>>::new();
    changes.objects.iter().for_each(|change| objects.entry(&change.unit).or_default().push(change));
    let mut rows = Vec::from_iter(
        changes
            .kubernetes
            .clone()
            .map(|(was, now)| vec!["Kubernetes".into(), was, now, String::new()]),
    );
    for unit in changes.units.iter().filter(|unit| unit.action != Action::Unchanged) {
        let counts = match (objects.get(&unit.name), unit.has_more_objects) {
            (None, true) => "listed by overlay".into(),
            (Some(own), true) => by_action(own.iter().copied()) + ", and more by overlay",
            (own, false) => by_action(own.into_iter().flatten().copied()),
        };
        let what = match unit.action {
            Action::Unknown => "unknown: it was not rendered".into(),
            Action::Added => format!("new unit; {counts}"),
            Action::Removed => format!("unit removed; {counts}"),
            _ if !unit.settings.is_empty() => format!("{counts}; its Flux settings change"),
            _ => counts,
        };
        let [before, after] =
            [&unit.before, &unit.after].map(|version| version.as_deref().unwrap_or(NONE).into());
        rows.push(vec![unit.name.clone(), before, after, what]);
    }
    rows
}

fn by_action<'a>(objects: impl Iterator<Item = &'a ObjectChange>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    objects.for_each(|change| *counts.entry(change.action).or_default() += 1);
    let parts: Vec<_> =
        counts.iter().map(|(action, number)| format!("{number} {}", action.as_str())).collect();
    if parts.is_empty() { "none changed".into() } else { parts.join(", ") }
}

fn image_row(change: &ImageChange) -> Vec<String> {
    let all = || change.before.iter().chain(&change.after);
    let name = all().next_back().map_or("", |image| Image::parse(image).name);
    // Only the tag is repeated, unless the name differs too.
    let version = |image: &String| match image
        .strip_prefix(name)
        .filter(|_| Image::parse(image).name == name)
    {
        Some("") => "no tag".into(),
        Some(rest) => format!("`{}`", rest.trim_start_matches(':')),
        None => format!("`{image}`"),
    };
    let [before, after] = [&change.before, &change.after]
        .map(|side| if side.is_empty() { NONE.into() } else { list(side.iter().map(version), 3) });
    vec![change.unit.clone(), format!("`{name}`"), before, after]
}

fn api_change(crd: &CrdChange) -> String {
    let mut parts = Vec::new();
    for (verb, versions) in
        [("serves", &crd.versions_added), ("stops serving", &crd.versions_removed)]
    {
        parts.extend((!versions.is_empty()).then(|| format!("{verb} {}", list(versions, 3))));
    }
    parts.extend(crd.storage.iter().map(|(was, now)| format!("storage moves from {was} to {now}")));
    for (verb, fields) in [("removes", &crd.fields_removed), ("adds", &crd.fields_added)] {
        parts.extend((!fields.is_empty()).then(|| format!("{verb} {}", quoted(fields, 1))));
    }
    parts.join("; ")
}

/// The size of the change, in a few sentences.
pub(crate) fn overview(changes: &Changes) -> String {
    let is_unknown = |unit: &UnitChange| unit.action == Action::Unknown;
    let is_part =
        !changes.images.is_empty() || changes.units.iter().any(|unit| unit.has_more_objects);
    let mut text = match changes.is_empty() {
        true => "No change.".into(),
        false if changes.objects.is_empty() && changes.units.iter().any(is_unknown) => {
            "Not compared in full.".into()
        }
        false if changes.objects.is_empty() && is_part => {
            "The objects are listed by overlay.".into()
        }
        false => format!("Objects: {}.", by_action(changes.objects.iter())),
    };
    let mut noise = BTreeMap::new();
    for (kind, number) in changes.objects.iter().flat_map(|change| &change.folded) {
        *noise.entry(*kind).or_default() += number;
    }
    if !noise.is_empty() {
        text += &format!(" Hidden as noise: {}.", folded(&noise));
    }
    if changes.standing_findings > 0 {
        text += &format!(
            " Not shown: {} that both sides have.",
            count(changes.standing_findings, "finding")
        );
    }
    text
}

fn folded(noise: &BTreeMap<Noise, usize>) -> String {
    list(noise.iter().map(|(kind, number)| count(*number, kind.noun())), 5)
}

/// What there is to say of an object besides its fields; may be empty.
pub(crate) fn remarks(change: &ObjectChange) -> String {
    let remarks = [
        change.renamed_from.as_ref().map(|name| format!("was {name}")),
        change.moved_from.as_ref().map(|unit| format!("moved from {unit}")),
        (!change.folded.is_empty()).then(|| format!("{} folded", folded(&change.folded))),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// The severity, or "waived".
pub(crate) fn weight(finding: &Finding) -> &'static str {
    if finding.waived.is_some() { "waived" } else { finding.severity.as_str() }
}

/// The pieces of `text`, each with whether it was in backticks.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let last = text.matches('`').count();
    text.split('`')
        .enumerate()
        .map(move |(at, piece)| (piece, at % 2 == 1 && at < last))
        .filter(|(piece, _)| !piece.is_empty())
}
