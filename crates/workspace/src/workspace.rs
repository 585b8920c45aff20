//! The workspace's folders: which units and overlays there are, and the document of each.
//!
//! Everything is read through an [`Fs`], so a git revision, or a bump that is not yet written, loads
//! as a folder on disk does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use unitsmith_model::fields::read_document;
use unitsmith_model::typed::{self, Spanned};
use unitsmith_model::{Code, EntryKind, Error, Finding, Fs, Result, Version, nearest};
use unitsmith_yaml::{Node, Pos};

use crate::files::WorkspaceFile;

/// The names of the file that marks a workspace.
pub const WORKSPACE_FILES: [&str; 2] = ["unitsmith.yaml", "unitsmith.yml"];
const FORMAT: i64 = 1;

/// A folder with `unitsmith.yaml`, `units/` and `overlays/`. Each file is read once, when it is
/// first needed, so a broken one stops only what uses it. Clones share what was read.
#[derive(Clone)]
pub struct Workspace {
    files: Arc<Files>,
    /// In the place of each overlay's own.
    pub(crate) kubernetes: Option<Version>,
    /// While an overlay is planned: its units that use another's definition, each with that one.
    instances: Arc<BTreeMap<String, String>>,
}

struct Files {
    fs: Arc<dyn Fs>,
    root: PathBuf,
    name: Option<String>,
    default: Option<Spanned<String>>,
    allowed_sources: Option<Vec<String>>,
    units: Folders,
    overlays: Folders,
}

/// The folders of `units/` or of `overlays/`.
struct Folders {
    noun: &'static str,
    folder: PathBuf,
    documents: BTreeMap<String, OnceLock<Result<Node>>>,
}

impl Folders {
    fn list(fs: &dyn Fs, root: &Path, noun: &'static str) -> Result<Self> {
        let folder = root.join(format!("{noun}s"));
        let names = match fs.list(&folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            names => {
                names.map_err(|cause| Error::input(format!("cannot read {noun}s/: {cause}")))?
            }
        };
        let is_one = |name: &String| {
            let has =
                |extension| fs.exists(&folder.join(name).join(noun).with_extension(extension));
            let is_barred =
                || fs.exists(&folder.join(name)) && fs.kind(&folder.join(name)).is_none();
            // One whose file is misnamed must fail, and not drop out of a run over them all.
            has("yaml")
                || has("yml")
                || is_barred()
                || misnamed(fs, &folder.join(name), noun).is_some()
        };
        let documents =
            names.into_iter().filter(is_one).map(|name| (name, OnceLock::new())).collect();
        Ok(Self { noun, folder, documents })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.documents.keys().map(String::as_str)
    }

    fn unknown(&self, fs: &dyn Fs, name: &str) -> Error {
        let noun = self.noun;
        let error = Error::input(format!("there is no {noun} `{name}`"));
        if !name.contains(['/', '.']) && fs.kind(&self.folder.join(name)) == Some(EntryKind::Folder)
        {
            return error.hint(format!("{noun}s/{name} has no {noun}.yaml"));
        }
        let some: Vec<_> = self.names().take(20).collect();
        let listed = if some.is_empty() {
            error
        } else {
            error.hint(format!("there are: {}", some.join(", ")))
        };
        listed.suggest(name, self.names())
    }

    fn document(&self, fs: &dyn Fs, name: &str) -> Result<Node> {
        let cell = self.documents.get(name).ok_or_else(|| self.unknown(fs, name))?;
        cell.get_or_init(|| read_either(fs, &self.folder.join(name), self.noun)).clone()
    }
}

/// `STEM.yaml` or `STEM.yml`.
fn read_either(fs: &dyn Fs, folder: &Path, stem: &str) -> Result<Node> {
    if let Err(cause) = fs.resolve(folder) {
        let place = Pos::new(&fs.origin(folder), 0, 0);
        return Err(Error::input(format!("cannot read the folder: {cause}")).at(&place));
    }
    let [long, short] =
        ["yaml", "yml"].map(|extension| folder.join(stem).with_extension(extension));
    match (fs.exists(&long), fs.exists(&short)) {
        (true, true) => Err(Error::input(format!("there is both a {stem}.yaml and a {stem}.yml"))
            .at(&Pos::new(&fs.origin(&short), 0, 0))),
        (false, true) => read_document(fs, &short),
        (false, false) if let Some(other) = misnamed(fs, folder, stem) => {
            let place = Pos::new(&fs.origin(&folder.join(&other)), 0, 0);
            Err(Error::input(format!("`{other}` is not read"))
                .at(&place)
                .hint(format!("name it {stem}.yaml")))
        }
        _ => read_document(fs, &long),
    }
}

/// A file in `folder` whose name looks like a slip for `STEM.yaml`.
fn misnamed(fs: &dyn Fs, folder: &Path, stem: &str) -> Option<String> {
    let is_near = |name: &String| {
        nearest(name.split('.').next().unwrap_or_default(), [stem]).is_some()
            && name.len() <= stem.len() + 10
    };
    fs.list(folder).ok()?.into_iter().find(|name| name.contains('.') && is_near(name))
}

impl Workspace {
    /// Reads the `unitsmith.yaml` in `root`, and lists the units and overlays without reading them.
    pub fn load(fs: Arc<dyn Fs>, root: &Path) -> Result<Self> {
        let document = read_either(&*fs, root, "unitsmith")?;
        // A newer format may have keys that this one lacks, so it is tested first.
        let format = document.get("format").unwrap_or(&document);
        match format.as_i64() {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                let message =
                    format!("the workspace has format {newer}, and this unitsmith reads {FORMAT}");
                return Err(Error::input(message).at(format.pos()).hint("upgrade unitsmith"));
            }
            _ => return Err(Error::input("the workspace needs `format: 1`").at(format.pos())),
        }
        let file: WorkspaceFile = typed::read(&document, "unitsmith")?;
        Ok(Self {
            files: Arc::new(Files {
                name: file.name,
                default: file.default,
                allowed_sources: file.allowed_sources,
                units: Folders::list(&*fs, root, "unit")?,
                overlays: Folders::list(&*fs, root, "overlay")?,
                root: root.into(),
                fs,
            }),
            kubernetes: None,
            instances: Arc::default(),
        })
    }

    /// The same workspace, with `version` in the place of each overlay's `kubernetes`.
    pub fn on_kubernetes(&self, version: Option<Version>) -> Self {
        Self { kubernetes: version, ..self.clone() }
    }

    pub(crate) fn with_instances(&self, instances: BTreeMap<String, String>) -> Self {
        Self { instances: instances.into(), ..self.clone() }
    }

    /// The folder under `units/` that defines the unit `name`.
    pub(crate) fn definition<'a>(&'a self, name: &'a str) -> &'a str {
        self.instances.get(name).map_or(name, String::as_str)
    }

    /// The file system that it was loaded from.
    pub fn fs(&self) -> &Arc<dyn Fs> {
        &self.files.fs
    }

    /// The folder of `unitsmith.yaml`, as a path in [`fs`](Self::fs).
    pub fn root(&self) -> &Path {
        &self.files.root
    }

    /// The `name` in `unitsmith.yaml`, which is the default name of the Flux source.
    pub fn name(&self) -> Option<&str> {
        self.files.name.as_deref()
    }

    /// The prefixes that source URLs are limited to, if they are.
    pub fn allowed_sources(&self) -> Option<&[String]> {
        self.files.allowed_sources.as_deref()
    }

    /// The names of the units, whether an overlay enables them or not.
    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.files.units.names().chain(self.instances.keys().map(String::as_str))
    }

    /// Whether `units/` defines the unit. Its file may still be broken.
    pub fn has_unit(&self, name: &str) -> bool {
        self.files.units.documents.contains_key(self.definition(name))
    }

    /// Whether `overlays/` has the overlay, be it one that exists only to be extended.
    pub fn has_overlay(&self, name: &str) -> bool {
        self.files.overlays.documents.contains_key(name)
    }

    /// Those that exist only to be extended too.
    pub(crate) fn overlay_names(&self) -> Vec<&str> {
        self.files.overlays.names().collect()
    }

    /// A note for each unit that no overlay names, and that nothing therefore builds or checks.
    pub fn idle_units(&self) -> Vec<Finding> {
        let documents = self.files.overlays.names().map(|name| self.overlay_document(name));
        let Ok(documents) = documents.collect::<Result<Vec<_>>>() else { return Vec::new() };
        let note = |unit: &str| {
            let place = Pos::new(&self.fs().origin(&self.unit_folder(unit)), 0, 0);
            Finding::note(Code::IgnoredFile, format!("no overlay names the unit `{unit}`"))
                .about(unit)
                .at(&place)
                .hint(format!("add `{unit}: {{}}` under an overlay's `units`"))
        };
        let choices =
            documents.iter().filter_map(|overlay| overlay.get("units")).flat_map(Node::entries);
        let named = choices.map(|(name, choice)| choice.str_at(&["from"]).unwrap_or(name));
        let named: BTreeSet<_> = named.collect();
        self.units().filter(|unit| !named.contains(unit)).map(note).collect()
    }

    /// The `default` overlay, or the only one.
    pub fn default_overlay(&self) -> Result<&str> {
        if let Some(default) = &self.files.default {
            let name = default.value.as_str();
            return self
                .has_overlay(name)
                .then_some(name)
                .ok_or_else(|| self.unknown_overlay(name).at(default.pos()));
        }
        match self.overlays()[..] {
            [only] => Ok(only),
            _ => Err(Error::environment("no overlay is named, and the workspace has no `default`")),
        }
    }

    /// The error for a name that no overlay has, with the nearest that one has.
    pub fn unknown_overlay(&self, name: &str) -> Error {
        self.files.overlays.unknown(&*self.files.fs, name)
    }

    pub(crate) fn unknown_unit(&self, name: &str) -> Error {
        self.files.units.unknown(&*self.files.fs, name)
    }

    pub(crate) fn unit_document(&self, name: &str) -> Result<Node> {
        self.files.units.document(&*self.files.fs, self.definition(name))
    }

    pub(crate) fn overlay_document(&self, name: &str) -> Result<Node> {
        self.files.overlays.document(&*self.files.fs, name)
    }

    pub(crate) fn unit_folder(&self, name: &str) -> PathBuf {
        self.files.units.folder.join(self.definition(name))
    }

    pub(crate) fn overlay_folder(&self, name: &str) -> PathBuf {
        self.files.overlays.folder.join(name)
    }
}
