//! A review with every value masked and turned into text. All formats are written from this.
//!
//! The `review` crate's types are generic over a changed field, and the aliases here fill in the
//! masked one. A format that takes these types cannot reach a field's real value.

use serde::{Deserialize, Serialize};
use unitsmith_model::{Finding, ObjectId, Secrets};
use unitsmith_review::{self as real, Values};

use crate::mask::Mask;

pub(crate) type Review = real::Review<FieldChange>;
pub(crate) type Changes = real::Changes<FieldChange>;
pub(crate) type UnitChange = real::UnitChange<FieldChange>;
pub(crate) type ObjectChange = real::ObjectChange<FieldChange>;

/// One changed field. No secret value is in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FieldChange {
    pub(crate) path: String,
    /// The old value as YAML, unless the field is new or `lines` is set.
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// For a text of several lines: each with `-`, `+` or a space in front, and `@` for a gap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) lines: Vec<String>,
}

impl FieldChange {
    /// Each line with its sign, as in `lines`.
    pub(crate) fn signed_lines(&self) -> impl Iterator<Item = (char, &str)> {
        let whole = [('-', &self.before), ('+', &self.after)].into_iter();
        let whole = whole.flat_map(|(sign, text)| {
            text.iter().flat_map(|text| text.split('\n')).map(move |line| (sign, line))
        });
        whole.chain(
            self.lines.iter().filter_map(|line| Some((line.chars().next()?, line.get(1..)?))),
        )
    }
}

/// Reviews that are safe to show or to store.
#[derive(Clone)]
pub struct Masked(pub(crate) Vec<Review>);

impl Masked {
    /// Masks each review with the secrets of all of them.
    pub fn new(reviews: impl IntoIterator<Item = real::Review>) -> Self {
        Self(masked(Vec::from_iter(reviews)))
    }

    /// The findings of each review.
    pub fn findings(&mut self) -> impl Iterator<Item = &mut Vec<Finding>> {
        self.0.iter_mut().map(|review| &mut review.findings)
    }
}

/// Masks each review with the secrets of all of them, as they are shown together.
fn masked(reviews: Vec<real::Review>) -> Vec<Review> {
    let of_findings =
        reviews.iter().flat_map(|review| &review.findings).map(|finding| &finding.secrets);
    let secrets = Secrets::union(reviews.iter().map(|review| &review.secrets).chain(of_findings));
    let mask = Mask::new(&secrets);
    let review = |review: real::Review| Review {
        title: review.title,
        findings: review.findings.iter().map(|finding| mask.finding(finding)).collect(),
        changes: review.changes.map(|all| changes(&mask, all)),
        remarks: review.remarks.iter().map(|remark| mask.sentence(remark).into()).collect(),
        is_of_many: review.is_of_many,
        uses_allow_file: review.uses_allow_file,
        gaps: review.gaps.iter().map(|gap| mask.sentence(gap).into()).collect(),
        // An excerpt is read only when it is shown.
        secrets: secrets.clone(),
    };
    reviews.into_iter().map(review).collect()
}

fn changes(mask: &Mask, all: real::Changes) -> Changes {
    let fields = |fields: Vec<_>| fields.into_iter().map(|change| field(mask, change)).collect();
    let text = |text: String| mask.text(&text).into_owned();
    let flux_object = |(id, outcome): (ObjectId, _)| (mask.id(&id), outcome);
    let unit = |unit: real::UnitChange| UnitChange {
        name: text(unit.name),
        action: unit.action,
        before: unit.before,
        after: unit.after,
        depends_on: unit.depends_on.into_iter().map(text).collect(),
        settings: fields(unit.settings),
        flux_objects: unit.flux_objects.into_iter().map(flux_object).collect(),
        has_more_objects: unit.has_more_objects,
    };
    let object = |object: real::ObjectChange| ObjectChange {
        unit: text(object.unit),
        object: mask.id(&object.object),
        action: object.action,
        outcome: object.outcome,
        restarts: object.restarts,
        renamed_from: object.renamed_from.map(text),
        moved_from: object.moved_from.map(text),
        fields: fields(object.fields),
        folded: object.folded,
    };
    let image = |image: real::ImageChange| real::ImageChange {
        unit: text(image.unit),
        before: image.before.into_iter().map(text).collect(),
        after: image.after.into_iter().map(text).collect(),
    };
    Changes {
        kubernetes: all.kubernetes,
        units: all.units.into_iter().map(unit).collect(),
        images: all.images.into_iter().map(image).collect(),
        crds: all.crds,
        objects: all.objects.into_iter().map(object).collect(),
        standing_findings: all.standing_findings,
    }
}

fn field(
    mask: &Mask,
    real::FieldChange { path, values, secret }: real::FieldChange,
) -> FieldChange {
    let mut shown = FieldChange { path: mask.line(&path).into(), ..FieldChange::default() };
    match values {
        Values::Whole(both) => {
            [shown.before, shown.after] = both.map(|value| Some(mask.value(&value?, secret)))
        }
        Values::Lines(lines) => {
            let signed = |line: &String| {
                line.split_at_checked(1).map(|(sign, rest)| format!("{sign}{}", mask.line(rest)))
            };
            shown.lines = lines.iter().filter_map(signed).collect();
        }
    }
    shown
}
