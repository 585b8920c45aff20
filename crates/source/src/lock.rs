//! The lock file: a digest for the content of each remote source, read and written in one order.
//!
//! This module has only the format, and the difference between two locks.
//! [`Sources`](crate::Sources) is what holds fetched content against it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use unitsmith_model::typed::{self, Spanned};
use unitsmith_model::{Digest, Error, Fs, Obstacle, Result, SourceKind, UnitSource};
use unitsmith_yaml::Node;

/// The name of the lock file, which is at the top of a workspace.
pub const LOCK_FILE: &str = "unitsmith.lock";
const FORMAT: i64 = 1;

/// What names a source, in the order that the lock is sorted by.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) url: String,
    pub(crate) reference: Option<String>,
    pub(crate) path: Option<String>,
    pub(crate) kind: SourceKind,
}

impl Key {
    pub(crate) fn of(source: &UnitSource) -> Self {
        let UnitSource { url, reference, path, kind, .. } = source.clone();
        Self { url, reference, path, kind }
    }

    pub(crate) fn with(&self, digest: Digest) -> UnitSource {
        let mut source = UnitSource::new(self.kind, &self.url, digest);
        (source.reference, source.path) = (self.reference.clone(), self.path.clone());
        source
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.kind) {
            (Some(name), SourceKind::Chart) => write!(f, "the chart {name} of {}", self.url)?,
            (Some(path), _) => write!(f, "{}//{path}", self.url)?,
            (None, _) => f.write_str(&self.url)?,
        }
        self.reference.iter().try_for_each(|reference| write!(f, " at {reference}"))
    }
}

/// One remote source, pinned to its content.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LockEntry {
    /// What names the source, and the digest of its content.
    pub source: UnitSource,
    /// Only a branch pins its commit. A mirror need not have upstream's commit ids otherwise.
    pub commit: Option<String>,
    /// For a chart in a registry: the digest by which Flux can be told to pull it.
    pub manifest: Option<Digest>,
}

impl fmt::Display for LockEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Key::of(&self.source).fmt(f)
    }
}

/// How one source differs between two locks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockChange<'a> {
    /// Only the new lock has it.
    Added(&'a LockEntry),
    /// Only the old lock has it.
    Removed(&'a LockEntry),
    /// The same name has other content. This is the new entry.
    Changed(&'a LockEntry),
}

/// The content of every remote source of a workspace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lock(BTreeMap<Key, LockEntry>);

impl Lock {
    /// The lock of the workspace in `folder`; empty if it has none.
    pub fn read(fs: &dyn Fs, folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK_FILE);
        if fs.exists(&path) { Self::of(fs.read_yaml(&path)?) } else { Ok(Self::default()) }
    }

    /// The entries on both sides of the conflicts that a merge has left in the lock.
    pub fn salvage(fs: &dyn Fs, folder: &Path) -> Option<Self> {
        let path = folder.join(LOCK_FILE);
        let (mut sides, mut takers) = ([String::new(), String::new()], 0..2);
        for line in String::from_utf8(fs.read(&path).ok()?).ok()?.split_inclusive('\n') {
            match line.get(..7) {
                Some("<<<<<<<") => takers = 0..1,
                Some("|||||||") => takers = 0..0,
                Some("=======") => takers = 1..2,
                Some(">>>>>>>") => takers = 0..2,
                _ => sides[takers.clone()].iter_mut().for_each(|side| *side += line),
            }
        }
        let [ours, theirs] =
            sides.map(|side| unitsmith_yaml::parse(side.as_bytes(), &fs.origin(&path)));
        Self::of([theirs.ok()?, ours.ok()?].concat()).ok()
    }

    fn of(documents: Vec<Node>) -> Result<Self> {
        let mut lock = Self::default();
        for document in documents {
            let format = document.get("format").unwrap_or(&document);
            match format.as_i64() {
                Some(FORMAT) => {}
                Some(newer) if newer > FORMAT => {
                    let message =
                        format!("the lock has format {newer}, and this unitsmith reads {FORMAT}");
                    return Err(Error::input(message)
                        .at(format.pos())
                        .obstacle(Obstacle::NewerFormat)
                        .hint("upgrade unitsmith"));
                }
                _ => return Err(Error::input("the lock needs `format: 1`").at(format.pos())),
            }
            for node in document.items_at(&["sources"]) {
                lock.insert(read_entry(node)?);
            }
        }
        Ok(lock)
    }

    /// Every entry in the order of the file, which is by URL first.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &LockEntry> {
        self.0.values()
    }

    /// Adds an entry, in the place of any that names the same source.
    pub fn insert(&mut self, entry: LockEntry) {
        self.0.insert(Key::of(&entry.source), entry);
    }

    pub(crate) fn get(&self, key: &Key) -> Option<&LockEntry> {
        self.0.get(key)
    }

    /// What turns this lock into `new`.
    pub fn changes<'a>(&'a self, new: &'a Lock) -> Vec<LockChange<'a>> {
        let gone = self.0.iter().filter(|(key, _)| new.get(key).is_none());
        let come = new.0.iter().filter_map(|(key, entry)| match self.get(key) {
            None => Some(LockChange::Added(entry)),
            Some(old) => (old != entry).then_some(LockChange::Changed(entry)),
        });
        gone.map(|(_, entry)| LockChange::Removed(entry)).chain(come).collect()
    }

    /// The text of the lock file. Equal locks give equal text.
    pub fn to_yaml(&self) -> String {
        let entry = |LockEntry { source, commit, manifest }: &LockEntry| {
            let kind = serde_json::json!(source.kind);
            let fields = [
                ("url", Some(source.url.clone())),
                ("ref", source.reference.clone()),
                ("path", source.path.clone()),
                ("kind", kind.as_str().map(String::from)),
                ("commit", commit.clone()),
                ("manifest", manifest.map(|digest| digest.to_string())),
                ("digest", Some(source.digest.to_string())),
            ];
            Node::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?.into()))))
        };
        let lock = Node::map([
            ("format", FORMAT.into()),
            ("sources", Node::seq(self.entries().map(entry))),
        ]);
        unitsmith_yaml::emit_in_order(&lock).expect("strings can always be written")
    }
}

/// An entry as it is written. Keys that this version does not know are passed over.
#[derive(serde::Deserialize)]
#[serde(expecting = "this entry of the lock")]
struct WrittenEntry {
    kind: SourceKind,
    url: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    path: Option<String>,
    commit: Option<String>,
    manifest: Option<Spanned<String>>,
    digest: Spanned<String>,
}

fn read_entry(node: &Node) -> Result<LockEntry> {
    let WrittenEntry { kind, url, reference, path, commit, manifest, digest } =
        typed::read(node, "sources")?;
    let manifest = manifest.map(|digest| digest.parse()).transpose()?;
    Ok(LockEntry {
        source: Key { url, reference, path, kind }.with(digest.parse()?),
        commit,
        manifest,
    })
}
