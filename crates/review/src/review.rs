//! A review: the findings for one release or one upgrade, and what the upgrade changes.
//!
//! This is the crate's entry point for a diff. It runs the rules, applies the new release's
//! waivers, and leaves out the findings that the old release had too, so that a change answers only
//! for what it brings.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use unitsmith_model::{Code, Error, Finding, Release, Secrets, Severity, Waiver};
use unitsmith_yaml::{Origin, Pos};

use crate::diff::{self, Action, CrdChange, FieldChange, ImageChange, ObjectChange, UnitChange};
use crate::escalation::escalate;
use crate::findings::{check, settle, sorted, unused_waiver, unwaived};
use crate::identity::identity;
use crate::index::Index;
use crate::indirect::not_followed;
use crate::left_over::left_over;
use crate::upgrade::Upgrade;
use crate::verdict::gaps;
use crate::waiving::waive;
use crate::{reversal, rules};

/// `Field` is a changed field with its real values, until a report masks them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Review<Field = FieldChange> {
    /// What was reviewed: a release's name, or `OLD → NEW`.
    pub title: String,
    /// With waivers applied, the gravest first.
    pub findings: Vec<Finding>,
    /// `None` if it is not a diff.
    pub changes: Option<Changes<Field>>,
    /// Sentences on how it was made, and on what it leaves out.
    pub remarks: Vec<String>,
    /// It is one overlay's, among those of others that may share its changes.
    pub is_of_many: bool,
    /// Its release is of no workspace, so waivers go in `.unitsmith-allow` and not in an overlay.
    #[serde(default)]
    pub uses_allow_file: bool,
    /// What was not rendered, or is not known, in a sentence each. With any, no change is routine.
    pub gaps: Vec<String>,
    /// The secret values of its releases, which its changes may hold.
    #[serde(skip)]
    pub secrets: Secrets,
}

/// What differs between two releases.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes<Field = FieldChange> {
    /// The old and the new Kubernetes version, if they differ.
    pub kubernetes: Option<(String, String)>,
    /// Every unit, changed or not.
    pub units: Vec<UnitChange<Field>>,
    /// The images that come or go, by unit and program.
    pub images: Vec<ImageChange>,
    /// The CRDs whose versions or fields change.
    pub crds: Vec<CrdChange>,
    /// Each object that is added, removed or changed, sorted by unit.
    pub objects: Vec<ObjectChange<Field>>,
    /// How many one-release findings both sides have. They are not among the review's findings.
    pub standing_findings: usize,
}

impl<Field> Default for Changes<Field> {
    fn default() -> Self {
        let (units, images, crds, objects) = Default::default();
        Self { kubernetes: None, units, images, crds, objects, standing_findings: 0 }
    }
}

impl<Field> Changes<Field> {
    /// Nothing changes. Standing findings do not count.
    pub fn is_empty(&self) -> bool {
        self.kubernetes.is_none()
            && self.units.iter().all(|unit| unit.action == Action::Unchanged)
            && self.images.len() + self.crds.len() + self.objects.len() == 0
    }
}

impl<Field> Review<Field> {
    /// A review with no findings, that is no diff.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            findings: Vec::new(),
            changes: None,
            remarks: Vec::new(),
            is_of_many: false,
            uses_allow_file: false,
            gaps: Vec::new(),
            secrets: Secrets::default(),
        }
    }

    /// It has neither a finding nor a change.
    pub fn is_quiet(&self) -> bool {
        self.findings.is_empty() && self.changes.as_ref().is_none_or(Changes::is_empty)
    }
}

impl Review {
    /// Stands for an overlay that the new side lacks. Nothing is pruned: its clusters keep the last
    /// artifact that was published.
    pub fn of_removed(overlay: &str) -> Self {
        let message =
            format!("the overlay `{overlay}` is gone, so its clusters get no further release");
        let finding = Finding::warning(Code::OutputShrunk, message).about(overlay);
        Self { findings: vec![finding], ..Self::new(format!("{overlay} (overlay removed)")) }
    }

    /// Adds findings that were made elsewhere, under the waivers of `release`.
    pub fn with_findings(mut self, release: &Release, mut findings: Vec<Finding>) -> Self {
        waive(release, &mut findings);
        findings.append(&mut self.findings);
        let uses_allow_file = self.uses_allow_file || uses_allow_file(release);
        Self { findings: sorted(findings), uses_allow_file, ..self }.knowing_secrets_of(release)
    }

    /// No report of it shows the secrets of `release`.
    pub fn knowing_secrets_of(self, release: &Release) -> Self {
        Self { secrets: Secrets::union([&self.secrets, &release.secrets()]), ..self }
    }

    /// Replaces its [`remarks`](Self::remarks).
    pub fn with_remarks(self, remarks: impl IntoIterator<Item = String>) -> Self {
        Self { remarks: remarks.into_iter().collect(), ..self }
    }

    /// The errors of planning and rendering `release`, if it has any, and so would not be built.
    pub fn of_broken(release: &Release) -> Option<Self> {
        let mut review = Self::new(&release.name).with_findings(release, release.findings.clone());
        review.findings.retain(|finding| finding.blocks(false));
        (!review.findings.is_empty()).then_some(review)
    }

    /// The one-release findings.
    pub fn of(release: &Release) -> Self {
        let mut review =
            Self { findings: check(release), gaps: gaps(&[release]), ..Self::new(&release.name) };
        review.gaps.extend(not_followed(None, release));
        review.uses_allow_file = uses_allow_file(release);
        // A gap may quote a finding, and then needs that finding's secrets.
        if !review.gaps.is_empty() {
            review = review.knowing_secrets_of(release);
        }
        review
    }

    /// What changes, the upgrade findings, and the one-release findings that `before` did not have.
    /// What kept a unit from building, on either side, is always reported.
    pub fn between(before: &Release, after: &Release) -> Self {
        let upgrade = Upgrade::new(before, after);
        let (mut findings, standing_findings, unused) = compare(&upgrade, before);
        let olds: FxHashSet<_> = before.waivers.iter().map(subject).collect();
        findings.extend(left_over(&upgrade, &unused));
        let new = unused.into_iter().filter(|waiver| !olds.contains(&subject(waiver)));
        findings.extend(new.map(|waiver| unused_waiver(waiver, Severity::Note)));
        let objects = diff::objects(&upgrade);
        let kubernetes = before
            .kubernetes
            .as_ref()
            .zip(after.kubernetes.as_ref())
            .filter(|(was, now)| was != now);
        let changes = Changes {
            kubernetes: kubernetes.map(|(was, now)| (was.to_string(), now.to_string())),
            units: diff::units(&upgrade, &objects),
            images: diff::images(&upgrade),
            crds: diff::crds(&upgrade),
            objects,
            standing_findings,
        };
        let remarks = Vec::from_iter(reversal::remark(
            &upgrade,
            &changes.units,
            &changes.images,
            &changes.crds,
            &findings,
        ));
        Self {
            findings: sorted(findings),
            changes: Some(changes),
            remarks,
            ..Self::of_sides(before, after)
        }
    }

    /// The review of `release`, then the findings of each way to reach it. A path is an older
    /// release, and `release` as it is built to upgrade from that one.
    pub fn of_paths(release: &Release, paths: &[(Release, Release)]) -> Vec<Self> {
        let mut reviews = vec![Self::of(release)];
        let mut idle: Vec<_> = release.waivers.iter().filter(|_| !paths.is_empty()).collect();
        for (before, after) in paths {
            let (findings, _, unused) = compare(&Upgrade::new(before, after), release);
            let unused: FxHashSet<_> = unused.into_iter().map(subject).collect();
            idle.retain(|waiver| unused.contains(&subject(waiver)));
            reviews.push(Self { findings: sorted(findings), ..Self::of_sides(before, after) });
        }
        let own = &mut reviews[0].findings;
        own.extend(idle.into_iter().map(|waiver| unused_waiver(waiver, Severity::Note)));
        *own = sorted(std::mem::take(own));
        reviews
    }

    fn of_sides(before: &Release, after: &Release) -> Self {
        let mut review = Self::new(format!("{} → {}", before.name, after.name));
        review.gaps = gaps(&[before, after]);
        review.gaps.extend(not_followed(Some(before), after));
        review.uses_allow_file = uses_allow_file(after);
        review.knowing_secrets_of(before).knowing_secrets_of(after)
    }

    /// What stands for a review that could not be made.
    pub fn failed(title: impl Into<String>, error: Error) -> Self {
        Self { findings: vec![error.into_finding()], ..Self::new(title) }
    }

    /// Replaces its title. It then stands by itself, even after [`among_many`](Self::among_many).
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), is_of_many: false, ..self }
    }

    /// Lets a report show what this shares with other overlays' reviews once.
    pub fn among_many(self) -> Self {
        Self { is_of_many: true, ..self }
    }
}

fn uses_allow_file(release: &Release) -> bool {
    release.plain || release.follows_flux
}

/// What a waiver is for, whatever its reason and its place.
fn subject(waiver: &Waiver) -> (Code, [&Option<String>; 4]) {
    (waiver.code, [&waiver.unit, &waiver.object, &waiver.field, &waiver.about])
}

/// The findings of an upgrade, less those that `known` has; how many those are; and the waivers
/// for upgrade findings that covered none.
fn compare<'a>(upgrade: &Upgrade<'a>, known: &Release) -> (Vec<Finding>, usize, Vec<&'a Waiver>) {
    let (before, after) = (upgrade.before.release, upgrade.after.release);
    let mut findings = rules::of_upgrade(upgrade);
    let mut unused = waive(after, &mut findings);
    let idle: FxHashSet<_> = unused.iter().map(|waiver| &waiver.pos).collect();
    let used = after.waivers.iter().filter(|waiver| !idle.contains(&waiver.pos));
    let used: FxHashSet<_> =
        used.map(|waiver| identity(&unused_waiver(waiver, Severity::Note))).collect();
    unused.retain(|waiver| waiver.code.is_upgrade());

    let mut own = unwaived(&upgrade.after);
    escalate(upgrade, &mut own);
    let (mut news, mut standing) = new_and_standing(settle(after, own), &check(known));
    // Some codes are found in one release and in two, and only the second may need the waiver.
    news.retain(|finding| !used.contains(&identity(finding)));
    // A rule that knows both sides has said more of the same value.
    let is_loss = |finding: &&Finding| finding.code == Code::UnusedValue;
    let losses: FxHashSet<_> = findings.iter().filter(is_loss).map(identity).collect();
    news.retain(|finding| !losses.contains(&identity(finding)));
    news.extend(standing.extract_if(.., |finding| is_failure(&upgrade.after, finding)));

    let reported: FxHashSet<_> =
        news.iter().map(|finding| (&finding.unit, &finding.message)).collect();
    let failures = before.findings.iter().filter(|finding| {
        is_failure(&upgrade.before, finding)
            && !reported.contains(&(&finding.unit, &finding.message))
    });
    findings.extend(failures.map(|failure| of_old_side(before, failure.clone())));
    findings.extend(news);
    (findings, standing.iter().filter(|finding| finding.waived.is_none()).count(), unused)
}

/// Splits `findings` by whether `known` has them. Each known one stands for one only.
fn new_and_standing(findings: Vec<Finding>, known: &[Finding]) -> (Vec<Finding>, Vec<Finding>) {
    // A finding whose waiver goes, or whose weight grows, is news.
    let key = |finding: &Finding| (identity(finding), finding.severity, finding.waived.is_some());
    let mut left = FxHashMap::<_, usize>::default();
    known.iter().for_each(|finding| *left.entry(key(finding)).or_default() += 1);
    // Where two share an identity, the one that reads as before is the old one.
    let wordings: FxHashSet<_> = known.iter().map(|finding| &finding.message).collect();
    let (alike, reworded): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| wordings.contains(&finding.message));
    alike.into_iter().chain(reworded).partition(|finding| {
        let count = left.get_mut(&key(finding)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_none()
    })
}

/// It is why objects are missing from the side.
fn is_failure(side: &Index, finding: &Finding) -> bool {
    finding.code == Code::BuildFailed
        || finding.blocks(false) && side.is_unknown(finding.unit.as_deref().unwrap_or_default())
}

fn of_old_side(before: &Release, mut finding: Finding) -> Finding {
    finding.message = format!("`{}` cannot be compared: {}", before.name, finding.message);
    // Reports read source lines from the new side, and leave upstream files alone.
    if let Some(file) = finding.pos.file() {
        finding.pos = Pos::new(&Origin::upstream(file), finding.pos.line().unwrap_or(0), 0);
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn allowing(mut release: Release, code: Code, object: &str) -> Release {
        let mut waiver = Waiver::new(code, "planned", &Pos::default());
        waiver.object = Some(object.into());
        release.waivers.push(waiver);
        release
    }

    #[test]
    fn a_diff_reports_only_the_one_release_findings_that_are_new() {
        let old = deployment("a", "", "a:latest");
        let review = Review::between(
            &release(&old),
            &release(&(old.clone() + &object("v1", "Secret", "s", "stringData: {a: b}"))),
        );
        expect(review.findings, &["warning: unencrypted"]);
        assert_eq!(review.changes.unwrap().standing_findings, 1);
        let same = Review::between(&release(&old.repeat(2)), &release(&old.repeat(2)));
        assert!(same.findings.is_empty() && same.changes.unwrap().is_empty());
    }

    #[test]
    fn a_side_that_does_not_build_deletes_and_adds_nothing() {
        let (good, mut broken) =
            (release(&(crd("") + &deployment("a", "", "a:1"))), Release::new("broken"));
        broken.findings.push(Finding::error(Code::BuildFailed, "no such file"));
        for (review, wanted) in [
            (Review::between(&good, &broken), "error: no such file"),
            (Review::between(&broken, &good), "error: `broken` cannot be compared"),
        ] {
            expect(review.findings, &[wanted]);
            let changes = review.changes.unwrap();
            assert!(changes.objects.is_empty() && changes.units[0].action == Action::Unknown);
        }
    }

    #[test]
    fn a_waiver_covers_its_object_or_is_reported() {
        let before =
            release(&(object("v1", "Namespace", "a", "") + &object("v1", "Namespace", "b", "")));
        let after = allowing(
            allowing(units(&[("other", "")]), Code::DestructivePrune, "Namespace/a"),
            Code::DestructivePrune,
            "c",
        );
        let findings = Review::between(&before, &after).findings;
        assert_eq!(findings[2].waived.as_deref(), Some("planned"));
        expect(
            findings,
            &["error: Namespace/b", "note: on `c` covers no finding", "error: Namespace/a"],
        );
        expect(Review::between(&after, &after).findings, &[]);
        expect(Review::of_paths(&after, &[]).remove(0).findings, &[]);
        expect(
            Review::of_paths(&after, &[(before, after.clone())]).remove(0).findings,
            &["note: on `c`"],
        );
        expect(
            check(&allowing(release(""), Code::FloatingImage, "a")),
            &["warning: covers no finding"],
        );
    }
}
