//! An object, or the record of a Helm release, that exceeds the API server's limits of size.
//!
//! Helm stores a release gzipped and in base64. The rule does the same to the manifest alone, so
//! its figure is a lower bound.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use unitsmith_model::{Code, Finding, Object, Role, Severity, Unit};
use unitsmith_yaml::Node;

use super::rule::{Explanation, Rule, Run};
use crate::index::{Findings, Placed};
use crate::upgrade::Upgrade;

pub(super) const RULE: Rule = Rule {
    text: Explanation {
        code: Code::ObjectTooLarge,
        summary: "An object, or the record of a Helm release, is larger than the API server takes.",
        reason: "A ConfigMap or a Secret holds 1 MiB, and the annotations of an object 256 KiB. Helm keeps each \
            revision of a release in one Secret, compressed and in base64. That has the objects, which are \
            counted here, and the files of the chart, which are not; so a release that is near the limit \
            may pass here and still be refused.",
        fix: "Split the object or the chart, or fetch the large content at run time.",
    },
    run: Run::Upgrade(run),
};

const MOST_DATA: usize = 1 << 20;
const MOST_ANNOTATIONS: usize = 256 << 10;

fn run(upgrade: &Upgrade) -> Vec<Finding> {
    let changed = || {
        upgrade.updated().map(|pair| &pair.new).chain(upgrade.added.iter().map(|new| &new.placed))
    };
    let mut units: Vec<_> =
        changed().filter(|placed| placed.owner.is_helm()).map(|placed| placed.unit).collect();
    units.sort_by_key(|unit| &unit.name);
    units.dedup_by_key(|unit| &unit.name);
    changed().filter_map(of_object).chain(units.into_iter().filter_map(of_release)).collect()
}

fn kibibytes(bytes: usize) -> usize {
    bytes.div_ceil(1024)
}

fn of_object(placed: &Placed) -> Option<Finding> {
    let entries = |path: &[&str]| placed.node().at(path).into_iter().flat_map(Node::entries);
    let size = |field| {
        entries(&[field]).map(|(_, value)| value.text().unwrap_or_default().len()).sum::<usize>()
    };
    let decoded = |field| size(field) / 4 * 3;
    let data = match (placed.key.group, placed.key.kind) {
        ("", "ConfigMap") => size("data") + decoded("binaryData"),
        ("", "Secret") if placed.node().get("sops").is_none() => {
            size("stringData") + decoded("data")
        }
        _ => 0,
    };
    let annotations = entries(&["metadata", "annotations"]);
    let annotations =
        annotations.map(|(key, value)| key.len() + value.text().unwrap_or_default().len()).sum();
    let sizes = [("data", data, MOST_DATA), ("annotations", annotations, MOST_ANNOTATIONS)];
    let (what, size, most) = sizes.into_iter().find(|(_, size, most)| size > most)?;
    let message = format!(
        "{} has {} KiB of {what}, and the API server takes {}",
        placed.id(),
        kibibytes(size),
        kibibytes(most)
    );
    Some(placed.finding(Code::ObjectTooLarge, Severity::Error, message).about(what))
}

fn of_release(unit: &Unit) -> Option<Finding> {
    let is_stored = |object: &&Object| !matches!(object.role(), Role::CrdFolder | Role::Beside);
    let manifest = Object::stream(unit.objects.iter().filter(is_stored));
    let in_base64 = |bytes: usize| bytes / 3 * 4;
    if in_base64(manifest.len()) <= MOST_DATA {
        return None;
    }
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(manifest.as_bytes()).ok()?;
    let size = in_base64(packer.finish().ok()?.len());
    let message = format!(
        "Helm would store the release `{}` in a Secret of at least {} KiB, and the API server takes {}",
        unit.applier.helm_release()?.name,
        kibibytes(size),
        kibibytes(MOST_DATA)
    );
    (size > MOST_DATA)
        .then(|| Finding::error(Code::ObjectTooLarge, message).in_unit(&unit.name).at(&unit.pos))
}

#[cfg(test)]
mod tests {
    use super::{MOST_DATA, RULE};
    use crate::testing::*;

    #[test]
    fn data_may_fill_one_mebibyte() {
        let side = |size| {
            object("v1", "ConfigMap", "shop/a", &format!("data: {{a: {}}}", "a".repeat(size)))
        };
        expect(RULE.between_yaml("", &side(MOST_DATA)), &[]);
        expect(RULE.between_yaml("", &side(MOST_DATA + 1)), &["error: 1025 KiB of data"]);
    }
}
