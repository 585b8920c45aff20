//! Repeats a commit's version changes on other branches, with no checkout.
//!
//! A cherry-pick of a bump conflicts in the lock and the snapshots, and often on the version's own line.
//! So the versions are written into the branch as they are, the commit's other changes are merged, and
//! the lock and the snapshots are made anew from the result.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use unitsmith_model::{Code, Error, Fault, Finding, Result, Version};
use unitsmith_review::Review;
use unitsmith_source::{BranchHead, BranchUpdate, Branches, LOCK_FILE, Revision};
use unitsmith_upstream::KUBERNETES;
use unitsmith_workspace::Pin;

use crate::adoption::changed_sources;
use crate::{Project, VersionScope, snapshot};

/// The backport of one commit, worked out for each branch. No ref has moved.
pub struct Backport {
    repository: Branches,
    commit: String,
    /// In the order in which the branches were named.
    pub ports: Vec<BranchPort>,
}

/// What a backport comes to on one branch.
pub struct BranchPort {
    /// Its name.
    pub branch: String,
    /// A line for each version that moves, or stays though the commit moved it.
    pub lines: Vec<String>,
    /// One for each overlay that changes, and one for what concerns the whole branch.
    pub reviews: Vec<Review>,
    /// False if the result does not build, so that nothing can make it be written.
    pub builds: bool,
    /// None if there is nothing to commit.
    advance: Option<BranchUpdate>,
}

impl Backport {
    /// Makes one commit on each branch that changes, on all of them or on none. Returns each such
    /// branch with its new commit.
    pub fn commit(self) -> Result<Vec<(String, String)>> {
        let advances: Vec<_> = self.ports.into_iter().filter_map(|port| port.advance).collect();
        let ids = self.repository.advance(&advances, &self.commit)?;
        Ok(advances.into_iter().map(|advance| advance.head.name).zip(ids).collect())
    }
}

/// The commit that is repeated.
struct Original<'a> {
    repository: &'a Branches,
    id: String,
    project: Project,
    /// Each version that it writes, with the one that stood there before.
    pins: BTreeMap<Pin, (Option<Version>, Version)>,
    /// Its parent with those versions written, so that only its other changes are left to merge.
    base: String,
}

impl Project {
    /// Works out `revision` on each of `branches`. A merge commit counts against its first parent.
    pub fn backport(&self, revision: &str, branches: &[String]) -> Result<Backport> {
        let repository = Branches::open(self.folder())?;
        let heads =
            branches.iter().map(|name| repository.head(name)).collect::<Result<Vec<_>>>()?;
        if let Some(twice) = (1..branches.len()).find(|at| branches[..*at].contains(&branches[*at]))
        {
            return Err(Error::environment(format!("`{}` is named twice", branches[twice])));
        }
        let id = Revision::open(self.folder(), revision)?.commit().to_string();
        let parent = Revision::open(self.folder(), &format!("{id}^"))?.commit().to_string();
        let (before, project) = (self.at(&parent)?, self.at(&id)?);
        let olds = before.workspace.pins();
        let is_changed = |(pin, version): &(Pin, Version)| {
            before.has_place(pin) && olds.get(pin).map(Version::as_str) != Some(version.as_str())
        };
        let changed = project.workspace.pins().into_iter().filter(is_changed);
        let pins: BTreeMap<_, _> = changed
            .map(|(pin, version)| (pin.clone(), (olds.get(&pin).cloned(), version)))
            .collect();
        if pins.is_empty() {
            return Err(Error::environment(format!("`{revision}` writes no new version"))
                .hint("use `git cherry-pick` for it"));
        }
        let base = before.amended(
            &repository,
            &parent,
            pins.iter().map(|(pin, (_, version))| (pin, version)),
        )?;
        let original = Original { repository: &repository, id, project, pins, base };
        let port = |head: BranchHead| {
            original.onto(&head).or_else(|error| match error.finding().fault {
                Fault::Input => {
                    Ok(BranchPort::failed(&head, Vec::new(), vec![error.into_finding()]))
                }
                Fault::Environment => Err(error.context(format!("on `{}`", head.name))),
            })
        };
        let ports = heads.into_iter().map(port).collect::<Result<_>>()?;
        Ok(Backport { commit: original.id, repository, ports })
    }

    /// The version that `pin` would replace.
    fn version_at(&self, pin: &Pin) -> Option<Version> {
        let Some(overlay) = &pin.overlay else { return self.workspace.pins().remove(pin) };
        let plan = self.workspace.plan(overlay, None).ok();
        let in_effect = plan.and_then(|plan| plan.unit(&pin.unit)?.version.clone());
        self.workspace.pins().remove(pin).or(in_effect)
    }

    /// To write a version there changes one, and enables no unit.
    fn has_place(&self, pin: &Pin) -> bool {
        self.version_at(pin).is_some()
    }

    /// A draft of `commit`, which this project is read from, with these versions.
    fn amended<'p>(
        &self,
        repository: &Branches,
        commit: &str,
        pins: impl Iterator<Item = (&'p Pin, &'p Version)>,
    ) -> Result<String> {
        let files = self.workspace.with_pins(pins)?.into_iter();
        repository.amend(commit, files.map(|(path, text)| (self.unlinked(path), Some(text))))
    }

    /// The file that `path` leads to, so that writing it does not replace a link.
    fn unlinked(&self, path: PathBuf) -> PathBuf {
        self.workspace.fs().resolve(&path).map_or(path, |entry| entry.path)
    }
}

impl Original<'_> {
    /// Works out the backport on one branch: writes the versions, merges the commit's other
    /// changes, makes the lock and the snapshots anew, and reviews the result.
    fn onto(&self, head: &BranchHead) -> Result<BranchPort> {
        let old = self.project.at(&head.commit)?;
        let (moves, lines) = self.moves(&old);
        let ours = old.amended(
            self.repository,
            &head.commit,
            moves.iter().map(|(pin, _, to)| (*pin, *to)),
        )?;
        let root = old.workspace.root();
        let is_generated = |path: &Path| {
            path == root.join(LOCK_FILE) || path.starts_with(root.join(snapshot::FOLDER))
        };
        let (merged, conflicts) =
            self.repository.merge([&self.base, &ours, &self.id], is_generated)?;

        let draft = old.at(&merged)?;
        let (bump, changed) = draft.bump_files(&[], &VersionScope::default())?;
        let Some((new, _)) = changed else {
            return Ok(BranchPort::failed(head, lines, bump.failures));
        };
        let in_tree = |(path, text): (PathBuf, _)| {
            (draft.unlinked(root.join(path.strip_prefix(draft.folder()).unwrap_or(&path))), text)
        };
        let made = self.repository.amend(&merged, bump.files.into_iter().map(in_tree))?;
        let (locked, original) = (old.at(&made)?, self.project.lock()?);
        // What the branch has locked already stays, whatever the commit's own branch has.
        let is_new = |entry: &&unitsmith_source::LockEntry| {
            !old.lock().is_ok_and(|lock| lock.entries().any(|known| known.source == entry.source))
        };
        let fetched = locked.lock()?.entries().filter(is_new).map(|entry| &entry.source);
        let failures =
            changed_sources(&self.id[..7], original.entries().map(|entry| &entry.source), fetched);
        if !failures.is_empty() {
            return Ok(BranchPort::failed(head, lines, failures));
        }

        let overlays: Vec<_> = new.overlays()?.into_iter().map(String::from).collect();
        let reviews =
            old.bump_reviews(&new, &overlays)?.into_iter().filter(|review| !review.is_quiet());
        let mut reviews: Vec<_> = reviews
            .map(|review| Review { title: format!("{} on {}", review.title, head.name), ..review })
            .collect();
        let mut whole = Review::new(&head.name);
        let left_out: Vec<_> = conflicts
            .iter()
            .map(|path| format!("the change to {} conflicts, and is left out", path.display()))
            .collect();
        whole.gaps = left_out.iter().map(|line| format!("on `{}`, {line}", head.name)).collect();
        if reviews.iter().flat_map(|review| &review.findings).any(is_constraint) {
            whole.remarks =
                moves.iter().filter_map(|(pin, from, _)| suggestion(&old, pin, from)).collect();
        }
        let reaches = |unit: &str| {
            let mut units = reviews
                .iter()
                .flat_map(|review| &review.changes)
                .flat_map(|changes| &changes.units);
            unit == KUBERNETES
                || units.any(|change| change.name == unit && change.before != change.after)
        };
        let held = moves.iter().filter(|(pin, ..)| !reaches(&pin.unit));
        whole.gaps.extend(held.map(|(pin, ..)| {
            format!(
                "on `{}`, no overlay gets the new `{}`: each pins it, or does not enable it",
                head.name, pin.unit
            )
        }));
        if reviews.is_empty() || !whole.gaps.is_empty() || !whole.remarks.is_empty() {
            reviews.push(whole);
        }
        let notes: String =
            lines.iter().chain(&left_out).map(|line| format!("- {line}\n")).collect();
        let message = format!(
            "{}\n\nBackported from {}:\n\n{notes}",
            self.repository.message(&self.id)?.trim_end(),
            self.id
        );
        let advance = (!self.repository.are_alike(&head.commit, &made)?).then(|| BranchUpdate {
            head: head.clone(),
            draft: made,
            message,
        });
        Ok(BranchPort { branch: head.name.clone(), lines, reviews, builds: true, advance })
    }

    /// Each pin that moves on the branch, from and to; and a line for every pin of the commit.
    fn moves(&self, branch: &Project) -> (Vec<(&Pin, Version, &Version)>, Vec<String>) {
        let (mut moves, mut lines) = (Vec::new(), Vec::new());
        for (pin, (was, to)) in &self.pins {
            let place =
                pin.overlay.as_ref().map(|overlay| format!(" in {overlay}")).unwrap_or_default();
            // A branch moves only the commit's way, and back only from what the commit has left.
            let follows = |current: &Version| match was {
                Some(was) if was > to => current > to && current <= was,
                _ => {
                    current.as_str() != to.as_str()
                        && current.partial_cmp(to) != Some(Ordering::Greater)
                }
            };
            let outcome = match branch.version_at(pin) {
                None => "not on this branch".into(),
                Some(own) if !follows(&own) => {
                    format!("stays at {own}")
                }
                Some(own) => {
                    moves.push((pin, own.clone(), to));
                    format!("{own} → {to}")
                }
            };
            lines.push(format!("{}{place}: {outcome}", pin.unit));
        }
        (moves, lines)
    }
}

impl BranchPort {
    fn failed(head: &BranchHead, lines: Vec<String>, findings: Vec<Finding>) -> Self {
        let reviews = vec![Review { findings, ..Review::new(&head.name) }];
        Self { branch: head.name.clone(), lines, reviews, builds: false, advance: None }
    }
}

/// A rule about versions stops the backport, be it the workspace's or upstream's.
fn is_constraint(finding: &Finding) -> bool {
    let codes =
        [Code::VersionRequirement, Code::VersionSkipped, Code::VersionSkew, Code::ProviderContract];
    finding.blocks(false) && codes.contains(&finding.code)
}

/// A remark on what the branch could take within its own minor, in the place of a refused version.
fn suggestion(branch: &Project, pin: &Pin, own: &Version) -> Option<String> {
    let scope = VersionScope { overlay: pin.overlay.clone(), ..VersionScope::default() };
    let newer = branch.outdated(std::slice::from_ref(&pin.unit), &scope).ok()?.pop()?.ok()?;
    Some(match newer.patch {
        // Where its releases cannot be listed, no patch is known.
        None if pin.unit == KUBERNETES => return None,
        Some(patch) => {
            format!("Within its own minor, this branch can take `{}@{patch}`.", pin.unit)
        }
        None => format!("`{}` {own} is the newest patch of its minor.", pin.unit),
    })
}
