//! Reviews of many overlays, cut up so that each change appears once, with the overlays that have it.
//!
//! Each review is split into pieces as small as one changed field. Pieces that the same set of
//! overlays has are then joined into one section, and the sections with most overlays come first.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::Finding;

use unitsmith_review::{Action, CrdChange, ImageChange, sorted};

use crate::section::Section;
use crate::shown::{Changes, ObjectChange, Review, UnitChange};

/// The smallest part of a review that overlays can share.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Piece {
    Kubernetes((String, String)),
    Unit(UnitChange),
    Image(ImageChange),
    Crd(CrdChange),
    /// With one field, or with what is folded.
    Object(ObjectChange),
    Finding(Finding),
    Remark(String),
}

/// Indices of sections.
type Owners = Vec<usize>;

/// `sections` are distinct reviews of whole overlays. They stay whole unless two share a piece.
pub(crate) fn regroup(sections: Vec<Section>) -> Vec<Section> {
    let (mut pieces, mut places) = (Vec::<(Piece, Owners)>::new(), FxHashMap::default());
    let mut quiet = Owners::new();
    for (at, section) in sections.iter().enumerate() {
        let own = split(&section.review);
        quiet.extend(own.is_empty().then_some(at));
        for piece in own {
            let place = *places.entry(piece.clone()).or_insert(pieces.len());
            match pieces.get_mut(place) {
                Some((_, owners)) => owners.extend((owners.last() != Some(&at)).then_some(at)),
                None => pieces.push((piece, vec![at])),
            }
        }
    }
    if quiet.len() < 2 && pieces.iter().all(|(_, owners)| owners.len() == 1) {
        return sections;
    }
    let mut joined = BTreeMap::<Owners, Review>::new();
    for (piece, owners) in pieces {
        join(joined.entry(owners).or_insert_with(|| Review::new("")), piece);
    }
    let section = |owners: Owners, mut review: Review| {
        let whole = || owners.iter().map(|at| &sections[*at]);
        let mut titles: Vec<_> = whole().flat_map(|section| section.titles.clone()).collect();
        titles.sort();
        review.findings = sorted(review.findings);
        if let Some(changes) = &mut review.changes {
            mark_partial(changes, whole().flat_map(|section| &section.review.changes));
        } else if review.is_quiet() {
            review.changes =
                whole().find_map(|section| section.review.changes.as_ref()).map(|_| <_>::default());
        }
        Section { titles, review }
    };
    let mut grouped: Vec<_> =
        joined.into_iter().map(|(owners, review)| section(owners, review)).collect();
    grouped.sort_by_key(|section| std::cmp::Reverse(section.titles.len()));
    grouped.extend((!quiet.is_empty()).then(|| section(quiet, Review::new(""))));
    grouped
}

fn split(review: &Review) -> Vec<Piece> {
    let mut pieces = Vec::new();
    if let Some(all) = &review.changes {
        pieces.extend(all.kubernetes.clone().map(Piece::Kubernetes));
        let changed = all.units.iter().filter(|unit| unit.action != Action::Unchanged);
        pieces.extend(changed.cloned().map(Piece::Unit));
        pieces.extend(all.images.iter().cloned().map(Piece::Image));
        pieces.extend(all.crds.iter().cloned().map(Piece::Crd));
        for mut bare in all.objects.iter().cloned() {
            let (fields, folded) =
                (std::mem::take(&mut bare.fields), std::mem::take(&mut bare.folded));
            let rest = (fields.is_empty() || !folded.is_empty())
                .then(|| ObjectChange { folded, ..bare.clone() });
            let each = fields
                .into_iter()
                .map(|field| ObjectChange { fields: vec![field], ..bare.clone() });
            pieces.extend(each.chain(rest).map(Piece::Object));
        }
    }
    pieces.extend(review.findings.iter().cloned().map(Piece::Finding));
    pieces.extend(review.remarks.iter().cloned().map(Piece::Remark));
    pieces
}

/// The pieces of one section come in the order of [`split`], so those of an object are adjacent.
fn join(whole: &mut Review, piece: Piece) {
    let changes = &mut whole.changes;
    match piece {
        Piece::Kubernetes(versions) => changes.get_or_insert_default().kubernetes = Some(versions),
        Piece::Unit(unit) => changes.get_or_insert_default().units.push(unit),
        Piece::Image(image) => changes.get_or_insert_default().images.push(image),
        Piece::Crd(crd) => changes.get_or_insert_default().crds.push(crd),
        Piece::Object(part) => {
            let objects = &mut changes.get_or_insert_default().objects;
            match objects
                .last_mut()
                .filter(|last| (&last.unit, &last.object) == (&part.unit, &part.object))
            {
                Some(object) => {
                    object.fields.extend(part.fields);
                    object.folded.extend(part.folded);
                }
                None => objects.push(part),
            }
        }
        Piece::Finding(finding) => whole.findings.push(finding),
        Piece::Remark(remark) => whole.remarks.push(remark),
    }
}

/// Marks each unit of `part` of which an overlay changes more objects than `part` has.
fn mark_partial<'a>(part: &mut Changes, wholes: impl Iterator<Item = &'a Changes>) {
    let here: FxHashSet<_> =
        part.objects.iter().map(|change| (&change.unit, &change.object)).collect();
    let objects = wholes.filter(|_| !part.units.is_empty()).flat_map(|whole| &whole.objects);
    let partial: FxHashSet<_> = objects
        .filter(|change| !here.contains(&(&change.unit, &change.object)))
        .map(|change| &change.unit)
        .collect();
    part.units.iter_mut().for_each(|unit| unit.has_more_objects = partial.contains(&unit.name));
}
