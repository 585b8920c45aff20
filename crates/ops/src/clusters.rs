//! The reviews of a Flux repository: of the cluster that the user names, or of each that is found.
//!
//! A cluster is known by its entry point, the folder that Flux is bootstrapped from. A diff pairs
//! the entry points of its two sides, and tells those that are new, gone or moved.

use std::collections::BTreeSet;
use std::path::Path;

use unitsmith_flux::mark_repeats;
use unitsmith_kustomize::KUSTOMIZATION_FILES;
use unitsmith_model::{Code, Fault, Finding, Release, Result};
use unitsmith_review::Review;
use unitsmith_source::repository_root;
use unitsmith_workspace::WORKSPACE_FILES;

use crate::diff::{BuildMode, Compared};
use crate::flux::no_one_cluster;
use crate::{Loader, Shard, Side};

/// A remark names this many of the units that a diff has not looked at.
const MOST_NAMED: usize = 5;

impl Loader {
    /// `text` names a Flux repository in which a cluster is found, and no overlay or kustomization.
    pub fn is_flux_repository(&self, text: &str) -> bool {
        let name = text.split('@').next().unwrap_or(text);
        let Some(side @ Side::Flux { folder, .. }) = &self.flux_side(text) else { return false };
        let has_any = |names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        let is_overlay = match self.project(None) {
            Ok(project) => name.is_empty() || project.workspace.has_overlay(name),
            Err(_) => name.is_empty() && self.folders.iter().any(|start| is_in_workspace(start)),
        };
        // The top of a repository is Flux's even if it is a kustomization too.
        let is_kustomization =
            has_any(&KUSTOMIZATION_FILES) && repository_root(folder) != Some(folder);
        !is_overlay
            && !is_kustomization
            && !has_any(&WORKSPACE_FILES)
            && self.entry_points(side).is_ok_and(|found| !found.is_empty())
    }

    /// How the Flux repository is written that `folder` is, or lies in. `name` is how that folder
    /// is written. There is none in a workspace.
    pub fn flux_repository_around(&self, folder: &Path, name: &str) -> Option<String> {
        let is_top = name == "." && repository_root(folder) == Some(folder);
        let names = [(!is_top).then_some(name), Some("@.")].into_iter().flatten();
        let mut names = names.filter(|_| !is_in_workspace(folder));
        names.find(|name| self.is_flux_repository(name)).map(String::from)
    }

    /// The share of the clusters that is to be found in `side`, unless one is named.
    fn shard_of(&self, side: &Side) -> Option<Shard> {
        self.flux.as_ref()?.clusters.filter(|_| matches!(side, Side::Flux { .. }))
    }

    /// One review for each cluster of `side` that falls to this shard.
    pub(crate) fn check_clusters(&self, side: &Side) -> Result<Vec<Review>> {
        let review = |side: &Side| {
            Ok(with_repeats_marked(Review::of(&self.verified(None, self.load(side, None)?))))
        };
        let Some(shard) = self.shard_of(side) else {
            return Ok(vec![review(side)?.titled(side.to_string())]);
        };
        let found = self.entry_points(side)?;
        if found.is_empty() {
            return Err(no_one_cluster(side, &found));
        }
        let one = |entry: &String| {
            let review = review(&at(side, entry)).unwrap_or_else(|error| Review::failed("", error));
            titled(review, entry, found.len())
        };
        Ok(found.iter().filter(|entry| shard.has(entry)).map(one).collect())
    }

    /// One review for each cluster that either side has, and that falls to this shard.
    pub(crate) fn diff_clusters(&self, before: &Side, after: &Side) -> Result<Compared> {
        let Some(shard) = self.shard_of(after).or(self.shard_of(before)) else {
            return self.diff_cluster(before, after);
        };
        let found = |side: &Side| match side {
            Side::Flux { .. } => self.entry_points(side),
            _ => Ok(Vec::new()),
        };
        let entries = BTreeSet::from_iter([found(before)?, found(after)?].concat());
        if entries.is_empty() {
            return Err(no_one_cluster(after, &[]));
        }
        let lacking = |side| {
            Vec::from_iter(entries.iter().filter(|entry| self.lacks_entry_point(&at(side, entry))))
        };
        let (added, gone) = (lacking(before), lacking(after));
        // One folder that goes as another comes has most likely moved, with its cluster.
        let moved =
            if let ([from], [to]) = (&gone[..], &added[..]) { Some((*from, *to)) } else { None };
        let entries: Vec<_> =
            entries.iter().filter(|entry| moved.is_none_or(|(from, _)| from != *entry)).collect();
        let mut all = Compared { reviews: Vec::new(), builds: true };
        for &entry in entries.iter().filter(|entry| shard.has(entry)) {
            let old = moved.filter(|(_, to)| *to == entry).map_or(entry, |(from, _)| from);
            if gone.contains(&entry) {
                all.reviews.push(of_removed(entry));
                continue;
            }
            let compared = self.diff_cluster(&at(before, old), &at(after, entry))?;
            all.builds &= compared.builds;
            let title = match (old == entry, added.contains(&entry)) {
                (false, _) => format!("{old} → {entry}"),
                (true, true) => format!("{entry} (new entry point)"),
                (true, false) => entry.clone(),
            };
            all.reviews.extend(
                compared.reviews.into_iter().map(|review| titled(review, &title, entries.len())),
            );
        }
        Ok(all)
    }

    fn diff_cluster(&self, before: &Side, after: &Side) -> Result<Compared> {
        let (review, new) = if self.lacks_entry_point(before) && !self.lacks_entry_point(after) {
            let new = self.verified(None, self.release(after, None)?);
            (Review::of(&new).titled(format!("{after} (new entry point)")), new)
        } else {
            let (old, new) = match self.load_change(before, after) {
                Some(sides) => self.comparable(self.with_components(after, sides)),
                None => self.pair(before, after, BuildMode::Alone)?,
            };
            let (old, new) = self.with_notes(after, (old, new));
            let mut review = Review::between(&old, &new);
            review.remarks.extend(unexamined(&new));
            (review, new)
        };
        // A source that cannot be reached from here is no fault of the change.
        let is_broken =
            |finding: &Finding| finding.code == Code::BuildFailed && finding.fault == Fault::Input;
        Ok(Compared {
            builds: !new.findings.iter().any(is_broken),
            reviews: vec![with_repeats_marked(review)],
        })
    }
}

fn is_in_workspace(folder: &Path) -> bool {
    folder.ancestors().any(|top| WORKSPACE_FILES.iter().any(|name| top.join(name).is_file()))
}

/// One cluster of `side`.
fn at(side: &Side, cluster: &str) -> Side {
    let mut side = side.clone();
    if let Side::Flux { entry, .. } = &mut side {
        *entry = Some(cluster.into());
    }
    side
}

fn titled(review: Review, title: &str, clusters: usize) -> Review {
    let review = review.titled(title);
    if clusters > 1 { review.among_many() } else { review }
}

fn with_repeats_marked(mut review: Review) -> Review {
    mark_repeats(&mut review.findings);
    review
}

/// Flux fails on a path that is missing, and so deletes nothing.
fn of_removed(entry: &str) -> Review {
    let message =
        format!("the entry point `{entry}` is gone, so its cluster's root stops reconciling");
    let mut review = Review::new(format!("{entry} (entry point removed)"));
    review.findings.push(Finding::warning(Code::OutputShrunk, message).about(entry));
    review
}

/// Says which units were left unrendered because the change does not reach them.
fn unexamined(release: &Release) -> Option<String> {
    let units = release.units.iter().filter(|unit| unit.failed && unit.is_untouched);
    let names: Vec<_> = units.map(|unit| unit.name.as_str()).collect();
    let shown = names.iter().take(MOST_NAMED).copied().collect::<Vec<_>>().join(", ");
    let more = match names.len().saturating_sub(MOST_NAMED) {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!names.is_empty())
        .then(|| format!("Not looked at, as the change does not reach them: {shown}{more}."))
}
