//! The commit of a bump: all of it, also what an earlier run or a bot has written, and no more.
//!
//! The working tree cannot tell which of its changes are the bump's. So the same bump is worked out
//! on `HEAD`, and only files that are on disk as it leaves them are committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Fault, Result, Version};
use unitsmith_source::WorkingTree;
use unitsmith_workspace::Move;

use crate::commit_waivers::{WaiverEdit, waiver_edit};
use crate::{PlannedBump, Project, VersionScope};

/// A commit that [`BumpCommit::make`] has made.
#[derive(Debug)]
pub struct Committed {
    /// The commit's full id.
    pub id: String,
    /// How many files the bump writes or deletes.
    pub files: usize,
}

/// What a bump does to `HEAD`.
pub struct BumpCommit {
    tree: WorkingTree,
    /// By their real paths. No text means that the file goes.
    files: Vec<(PathBuf, Option<String>)>,
    head: Project,
    /// The reasons of the waivers that let the bump through.
    waived: BTreeSet<String>,
    moves: Vec<Move>,
    message: String,
}

impl Project {
    /// Works out the same bump as `reviewed` on `HEAD`, to learn what its commit must hold. Fails if the bump
    /// depends on uncommitted changes. Nothing is written.
    pub fn bump_commit(
        &self,
        reviewed: &PlannedBump,
        requests: &[(String, Option<Version>)],
        scope: &VersionScope,
    ) -> Result<BumpCommit> {
        let tree = WorkingTree::open(self.folder())?;
        let depends = |error: Error| match error.finding().fault {
            Fault::Input => cannot_commit_alone(format!("it needs uncommitted changes: {error}")),
            _ => error,
        };
        let head = self.at("HEAD").map_err(depends)?;
        let (bump, _) = head.bump_files(requests, scope).map_err(depends)?;
        if let Some(failure) = bump.failures.first() {
            return Err(depends(failure.clone().into()));
        }
        let real = |(path, text): (PathBuf, _)| {
            let unusable = |cause| Error::environment(format!("{}: {cause}", path.display()));
            Ok((self.real(&path).map_err(unusable)?, text))
        };
        let files = bump.files.into_iter().map(real).collect::<Result<_>>()?;
        let findings = reviewed.reviews.iter().flat_map(|review| &review.findings);
        let waived = findings.filter_map(|finding| finding.waived.clone()).collect();
        Ok(BumpCommit {
            tree,
            files,
            head,
            waived,
            message: message(&bump.moves),
            moves: bump.moves,
        })
    }
}

impl BumpCommit {
    /// Fails if `HEAD` is further behind than the working tree from which `reviewed` were worked out.
    /// The commit would then make a longer move than the one that was reviewed.
    pub fn reviewed_as(self, reviewed: &[Move]) -> Result<Self> {
        let is_longer = |own: &&Move| {
            reviewed.iter().any(|step| step.unit == own.unit && step.from != own.from)
        };
        match self.moves.iter().find(is_longer) {
            Some(longer) => Err(cannot_commit_alone(format!(
                "an earlier move of `{}` is not committed",
                longer.unit
            ))),
            None => Ok(self),
        }
    }

    /// Replaces the first line of its message.
    pub fn titled(self, subject: &str) -> Self {
        let body = self.message.split_once('\n').unwrap_or_default().1;
        Self { message: format!("{subject}\n{body}"), ..self }
    }

    /// Adds a paragraph to its message.
    pub fn explained(self, paragraph: &str) -> Self {
        Self { message: format!("{}\n{}\n", self.message, paragraph.trim_end()), ..self }
    }

    /// Commits the bump, once it is on disk in the files that were `written` or by an earlier hand.
    /// Fails if other changes are mixed up with it. None if `HEAD` has it already.
    pub fn make(&self, workspace: &Path, written: &[PathBuf]) -> Result<Option<Committed>> {
        let name = |path: &Path| path.strip_prefix(workspace).unwrap_or(path).display().to_string();
        // git may convert line ends at the checkout.
        let lines = |text: &String| text.replace("\r\n", "\n");
        let differs = |(path, text): &&(PathBuf, Option<String>)| {
            std::fs::read_to_string(path).ok().as_ref().map(lines) != text.as_ref().map(lines)
        };
        let uncommitted = self.tree.uncommitted()?;
        let waiving = self.waiving_files(workspace, &uncommitted)?;
        let bumped = || self.files.iter().filter(|(path, _)| !waiving.contains(path));
        let own: Vec<_> = bumped().map(|(path, _)| path).chain(&waiving).cloned().collect();
        let is_foreign = |path: &&PathBuf| !own.contains(path) && uncommitted.contains(path);
        let changed = bumped().find(differs).map(|(path, _)| path);
        if let Some(path) = changed.or(written.iter().find(is_foreign)) {
            let is_hidden = |path: &&PathBuf| name(path).contains(".unitsmith-");
            let others = uncommitted.iter().filter(is_foreign).filter(|path| !is_hidden(path));
            let others: Vec<_> = others.take(5).map(|path| name(path)).collect();
            let among = match others.is_empty() {
                true => String::new(),
                false => format!(", or follows from some among: {}", others.join(", ")),
            };
            return Err(cannot_commit_alone(format!(
                "{} has other uncommitted changes{among}",
                name(path)
            )));
        }
        let id = self.tree.commit(&own, &self.message)?;
        Ok(id.map(|id| Committed { id, files: own.len() }))
    }

    /// Those of `uncommitted` that have gained a waiver which the bump needs.
    fn waiving_files(&self, workspace: &Path, uncommitted: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in uncommitted {
            let Ok(name) = path.strip_prefix(workspace) else { continue };
            if !name.file_stem().is_some_and(|stem| stem == "unit" || stem == "overlay") {
                continue;
            }
            let head = &self.head.workspace;
            let at_head = || String::from_utf8(head.fs().read(&head.root().join(name)).ok()?).ok();
            let bumped = self.files.iter().find(|(own, _)| own == path);
            let committed = bumped.map_or_else(at_head, |(_, text)| text.clone());
            let on_disk = std::fs::read_to_string(path).unwrap_or_default();
            match waiver_edit(&committed.unwrap_or_default(), &on_disk, &self.waived) {
                WaiverEdit::Unneeded => {}
                WaiverEdit::Alone => files.push(path.clone()),
                WaiverEdit::Mixed => {
                    return Err(cannot_commit_alone(format!(
                        "it needs a waiver in {}, which has other uncommitted changes",
                        name.display()
                    )));
                }
            }
        }
        Ok(files)
    }
}

fn cannot_commit_alone(why: String) -> Error {
    Error::environment(format!("cannot commit the bump alone: {why}"))
        .hint("commit or stash your changes first")
}

/// The commit message. Its subject names only the requested moves, and its body all of them.
fn message(moves: &[Move]) -> String {
    let led = moves.iter().filter(|step| step.because.is_none());
    let led: Vec<_> = led.map(|step| format!("{} to {}", step.unit, step.to)).collect();
    let subject = match led.is_empty() {
        true => "Bring the versions, the lock and the snapshots into line".into(),
        false => format!("Bump {}", led.join(", ")),
    };
    let line = |Move { unit, from, to, because, .. }: &Move| match because {
        Some(because) => format!("- {unit}: {from} to {to}, as {because}\n"),
        None => format!("- {unit}: {from} to {to}\n"),
    };
    let body: String = moves.iter().map(line).collect();
    format!("{subject}\n\n{body}").trim_end().to_string() + "\n"
}
