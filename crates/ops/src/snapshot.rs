//! Compares the files in `snapshots/` with what the workspace builds now.
//!
//! There is one snapshot for each overlay, and one for each upgrade that it promises. The result is
//! a list of changes, which the caller either writes or reports as stale.

use std::collections::HashSet;

use rayon::prelude::*;
use unitsmith_artifact::{folder_name, is_snapshot, snapshot};
use unitsmith_model::{Finding, Result};
use unitsmith_render::Outline;
use unitsmith_yaml::{Origin, parse};

use crate::Project;
use crate::inventories::Inventories;

/// Where snapshots are kept, from the workspace's root.
pub(crate) const FOLDER: &str = "snapshots";

/// The state of a workspace's snapshots, as [`Project::snapshots`] has found it.
#[derive(Debug)]
pub struct Snapshots {
    /// How `snapshots/` differs from the workspace. It is whole only if no finding is an error.
    pub changes: Vec<SnapshotChange>,
    /// How many snapshots the workspace has.
    pub count: usize,
    /// Of planning and rendering, with waivers applied. The rules are not run.
    pub findings: Vec<Finding>,
}

/// A snapshot that is missing, stale or left over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SnapshotChange {
    /// From the workspace's root.
    pub path: String,
    /// None if the file is missing.
    pub old: Option<String>,
    /// None if its overlay or upgrade is gone.
    pub new: Option<String>,
}

impl Project {
    /// Compares the stored snapshots with those of each overlay and each upgrade that it promises.
    pub fn snapshots(&self) -> Result<Snapshots> {
        let (plans, mut findings) = self.plans();
        let mut outlines = self.renderer()?.outlines(&plans);
        let inventories = Inventories::new(self.renderer()?, &outlines);
        let (fs, root) = (self.workspace.fs(), self.workspace.root());
        let stored = |path: &str| {
            Some(String::from_utf8(fs.read(&root.join(path)).ok()?).unwrap_or_default())
        };
        let path = |outline: &Outline| format!("{FOLDER}/{}.yaml", folder_name(&outline.release));
        let compare = |(plan, outline): (_, &mut Outline)| {
            let lists = inventories.of(plan, outline)?;
            let (path, new) = (path(outline), snapshot(&outline.release, &lists)?);
            let old = stored(&path);
            let is_fresh = old.as_ref().is_some_and(|old| says_the_same(old, &new));
            let old = || old.map(|old| old.replace("\r\n", "\n"));
            Ok((!is_fresh).then(|| SnapshotChange { old: old(), new: Some(new), path }))
        };
        let fresh = plans.par_iter().zip(&mut outlines).map(compare).collect::<Result<Vec<_>>>()?;
        findings.extend(
            outlines.iter().flat_map(|outline| unitsmith_review::render_findings(&outline.release)),
        );

        let wanted: HashSet<_> = outlines.iter().map(path).collect();
        let is_own = |name: &&String| {
            let stem = name.trim_end_matches(".yaml");
            let upgraded = stem.split_once(".from-").filter(|_| !self.workspace.has_overlay(stem));
            self.shard.has(upgraded.map_or(stem, |(overlay, _)| overlay))
        };
        let names = fs.list(&root.join(FOLDER)).unwrap_or_default();
        // What an interrupted run has staged is no snapshot.
        let names = names.iter().filter(|name| !name.starts_with('.'));
        let left_over = names.filter(is_own).map(|name| format!("{FOLDER}/{name}"));
        let left_over = left_over
            .filter(|path| !wanted.contains(path))
            .map(|path| SnapshotChange { old: stored(&path), new: None, path })
            .filter(|change| change.old.as_deref().is_some_and(is_snapshot));
        let changes = left_over.chain(fresh.into_iter().flatten()).collect();
        let count = wanted.len();
        Ok(Snapshots { changes, count, findings })
    }
}

/// git may have changed the line ends of a stored snapshot, and a formatter its quotes.
fn says_the_same(old: &str, new: &str) -> bool {
    let read = |text: &str| parse(text.as_bytes(), &Origin::local(FOLDER));
    old == new || matches!((read(old), read(new)), (Ok(old), Ok(new)) if old == new)
}
