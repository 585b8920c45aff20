//! The state of one build, which all of its levels share.
//!
//! Levels may be built on several threads, so the counters and the findings here are safe to share.
//! Findings are sorted at the end, which keeps the result the same however the threads ran.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Error, Finding, Result, Severity};
use unitsmith_yaml::Pos;

use crate::ParsedFiles;
use crate::options::Options;
use crate::provenance::Recorded;
use crate::schema::Schema;

/// Bases that include one another twice over multiply, so a few files can ask for billions.
const MAX_KUSTOMIZATIONS: usize = 100_000;
const MAX_OBJECTS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schedule {
    Parallel,
    /// A base's `openapi` counts for all that is read after it, so the order of reading matters.
    InOrder,
}

pub(crate) struct Run<'a> {
    pub(crate) options: &'a Options<'a>,
    pub(crate) files: &'a ParsedFiles,
    pub(crate) schema: Schema,
    recorded: OnceLock<Recorded>,
    schedule: Schedule,
    depends_on_order: AtomicBool,
    kustomizations: AtomicUsize,
    objects: AtomicUsize,
    reports: Mutex<Reports>,
}

#[derive(Default)]
struct Reports {
    findings: Vec<Finding>,
    /// Entries that matched something. One in a shared component need not do so everywhere.
    matched: FxHashSet<Pos>,
    unmatched: Vec<(Pos, Finding)>,
    empty_entries: Vec<(String, Pos)>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        options: &'a Options<'a>,
        files: &'a ParsedFiles,
        schedule: Schedule,
    ) -> Self {
        Self {
            options,
            files,
            schema: Schema::default(),
            recorded: OnceLock::new(),
            schedule,
            depends_on_order: AtomicBool::new(false),
            kustomizations: AtomicUsize::new(0),
            objects: AtomicUsize::new(0),
            reports: Mutex::default(),
        }
    }

    pub(crate) fn record(&self, recorded: Recorded) {
        self.recorded.get_or_init(|| recorded);
    }

    /// A base has brought the schema, which counts only for what is read after it.
    pub(crate) fn note_late_schema(&self) {
        if self.schedule == Schedule::Parallel {
            self.depends_on_order.store(true, Relaxed);
        }
    }

    pub(crate) fn depends_on_order(&self) -> bool {
        self.depends_on_order.load(Relaxed)
    }

    pub(crate) fn recorded(&self) -> Recorded {
        self.recorded.get().copied().unwrap_or_default()
    }

    pub(crate) fn map<T: Sync, U: Send>(&self, all: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
        if self.schedule == Schedule::Parallel && all.len() > 1 {
            all.par_iter().with_max_len(1).map(&map).collect()
        } else {
            all.iter().map(map).collect()
        }
    }

    pub(crate) fn count_kustomization(&self) -> Result<()> {
        self.count_objects(0)?;
        count(&self.kustomizations, 1, MAX_KUSTOMIZATIONS, "kustomizations")
    }

    pub(crate) fn count_objects(&self, more: usize) -> Result<()> {
        count(&self.objects, more, MAX_OBJECTS, "objects")
    }

    fn reports(&self) -> MutexGuard<'_, Reports> {
        self.reports.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn report(&self, finding: Finding) {
        self.reports().findings.push(finding);
    }

    pub(crate) fn ignored_document(&self, pos: &Pos) {
        let message = "only the first document counts here, so this one is ignored";
        let finding = Finding::warning(Code::PatchEntryDropped, message).at(pos);
        self.report(finding.hint("remove the `---` above it"));
    }

    pub(crate) fn matched(&self, entry: &Pos) {
        self.reports().matched.insert(entry.clone());
    }

    /// Reports `finding` unless `entry` matches at some other point of the build.
    pub(crate) fn unmatched(&self, entry: &Pos, finding: Finding) {
        self.reports().unmatched.push((entry.clone(), finding));
    }

    pub(crate) fn empty_entry(&self, entry: &str, pos: &Pos) {
        self.reports().empty_entries.push((entry.into(), pos.clone()));
    }

    /// The findings and the empty entries, each once, in the order of their places.
    pub(crate) fn into_reports(self) -> (Vec<Finding>, Vec<(String, Pos)>) {
        let Reports { mut findings, matched, unmatched, mut empty_entries } =
            std::mem::take(&mut *self.reports());
        let never_matched = unmatched.into_iter().filter(|(entry, _)| !matched.contains(entry));
        findings.extend(never_matched.map(|(_, finding)| finding));
        for finding in findings.iter_mut().filter(|finding| finding.pos.is_upstream()) {
            finding.severity = Severity::Note;
        }
        findings.sort_by(|a, b| {
            (place(&a.pos), &a.message, &a.hint).cmp(&(place(&b.pos), &b.message, &b.hint))
        });
        findings.dedup_by(|a, b| a.pos == b.pos && a.message == b.message);
        empty_entries.sort_by(|a, b| place(&a.1).cmp(&place(&b.1)));
        empty_entries.dedup();
        (findings, empty_entries)
    }
}

fn place(pos: &Pos) -> impl Ord {
    (pos.file(), pos.line(), pos.column())
}

fn count(counter: &AtomicUsize, more: usize, limit: usize, what: &str) -> Result<()> {
    if counter.fetch_add(more, Relaxed) + more > limit {
        return Err(Error::input(format!("the build reads more than {limit} {what}"))
            .hint("look for bases that are included many times over"));
    }
    Ok(())
}
