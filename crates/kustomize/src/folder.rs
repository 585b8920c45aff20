//! A kustomization's folder, and what may be reached from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Entry, EntryKind, Error, Fs, Result, normalize};
use unitsmith_yaml::{Origin, Pos};

use crate::config::Text;
use crate::git_url::{is_http, shown};
use crate::parsed::File;
use crate::provenance::Place;
use crate::run::Run;
use crate::{GitUrl, LoadRestrictor, Remotes};

/// The names that a kustomization file may have.
pub const KUSTOMIZATION_FILES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// How many bases may stand one inside the other.
const MAX_NESTING: usize = 100;

/// The folder's kustomization file, if it has one. To have several is an error.
pub fn kustomization_file(fs: &dyn Fs, folder: &Path) -> Result<Option<PathBuf>> {
    let paths = KUSTOMIZATION_FILES.iter().map(|name| folder.join(name));
    let mut found = paths.filter(|path| fs.kind(path) == Some(EntryKind::File));
    match (found.next(), found.next()) {
        (_, Some(second)) => Err(Error::input("the folder has more than one kustomization file")
            .at(&Pos::new(&fs.origin(&second), 0, 0))
            .hint("keep one of kustomization.yaml, kustomization.yml and Kustomization")),
        (first, None) => Ok(first),
    }
}

#[derive(Clone)]
pub(crate) struct Folder {
    pub(crate) fs: Arc<dyn Fs>,
    pub(crate) path: PathBuf,
    pub(crate) place: Place,
    /// The namespace of the nearest kustomization above this one, which charts default to.
    pub(crate) outer_namespace: Option<Text>,
    /// The folder that included this one.
    parent: Option<Arc<Folder>>,
}

impl Folder {
    pub(crate) fn top(run: &Run, path: &Path) -> Result<Arc<Self>> {
        let fs = run.options.fs.clone();
        let mut top = Self {
            fs,
            path: PathBuf::new(),
            place: Place::default(),
            outer_namespace: None,
            parent: None,
        };
        if let Some(url) = path.to_str().and_then(GitUrl::parse) {
            return top.in_repository(run, &url, None).map(Arc::new);
        }
        top.path = resolve_folder(&*top.fs, path)?;
        Ok(Arc::new(top))
    }

    /// The folder that a `resources` or `components` entry names.
    pub(crate) fn enter(self: &Arc<Self>, run: &Run, entry: &str) -> Result<Self> {
        match GitUrl::parse(entry) {
            Some(url) => self.in_repository(run, &url, Some(self.clone())),
            None => self.enter_resolved(
                entry,
                resolve_folder(&*self.fs, &normalize(&self.path.join(entry)))?,
            ),
        }
    }

    /// [`enter`](Self::enter), for a local entry that is known to be the folder `path`.
    pub(crate) fn enter_resolved(self: &Arc<Self>, entry: &str, path: PathBuf) -> Result<Self> {
        if Path::new(entry).is_absolute() {
            return Err(Error::input(format!("the folder `{entry}` must be a relative path")));
        }
        let (fs, place) = (self.fs.clone(), self.place.join(entry));
        Self { fs, path, place, outer_namespace: None, parent: Some(self.clone()) }.checked()
    }

    fn in_repository(&self, run: &Run, url: &GitUrl, parent: Option<Arc<Self>>) -> Result<Self> {
        let fs = remotes(run)?.repository(url)?;
        let path = resolve_folder(&*fs, &Path::new("/").join(&url.path))?;
        Self { fs, path, place: Place::in_repository(url), outer_namespace: None, parent }.checked()
    }

    fn checked(self) -> Result<Self> {
        let chain = std::iter::successors(self.parent.as_deref(), |up| up.parent.as_deref());
        for (depth, above) in chain.enumerate() {
            if above.place.same_tree(&self.place) && above.path.starts_with(&self.path) {
                return Err(Error::input(
                    "this is a cycle: the folder is, or holds, one that is being built",
                ));
            }
            if depth >= MAX_NESTING {
                return Err(Error::input(format!("bases nest deeper than {MAX_NESTING} levels")));
            }
        }
        Ok(self)
    }

    /// The file that `entry` names, by path or by URL.
    pub(crate) fn read(&self, run: &Run, entry: &Text) -> Result<File> {
        let read = || match is_http(entry) {
            true => download(run, entry),
            false => self.read_resolved(run, entry, &self.resolve(entry)?),
        };
        read().map_err(|error| error.at(&entry.pos))
    }

    pub(crate) fn resolve(&self, entry: &str) -> Result<Entry> {
        // As in Go, `..` is taken out before any link is followed.
        let path = normalize(&self.path.join(entry));
        self.fs.resolve(&path).map_err(|cause| {
            let error = Error::input(format!("cannot read `{entry}`: {cause}"));
            let siblings = path.parent().and_then(|parent| self.fs.list(parent).ok());
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            error.suggest(&name, siblings.iter().flatten().map(String::as_str))
        })
    }

    pub(crate) fn read_resolved(&self, run: &Run, entry: &str, found: &Entry) -> Result<File> {
        if found.kind != EntryKind::File {
            return Err(Error::input(format!("`{entry}` is a folder, where a file is needed")));
        }
        let restricted =
            run.options.restrictor == LoadRestrictor::RootOnly || self.place.is_remote();
        if restricted && !found.path.starts_with(&self.path) {
            return Err(Error::input(format!("`{entry}` is outside the kustomization's folder"))
                .hint(
                    "move it into the folder, or give its own folder a kustomization and name that",
                ));
        }
        let bytes = self.fs.read(&found.path);
        let bytes =
            bytes.map_err(|cause| Error::input(format!("cannot read `{entry}`: {cause}")))?;
        Ok(File { bytes: bytes.into(), origin: self.fs.origin(&found.path) })
    }
}

pub(crate) fn download(run: &Run, url: &str) -> Result<File> {
    Ok(File { bytes: remotes(run)?.file(url)?, origin: Origin::upstream(shown(url)) })
}

fn remotes<'a>(run: &Run<'a>) -> Result<&'a dyn Remotes> {
    run.options.remotes.ok_or_else(|| Error::input("a remote resource cannot be used here"))
}

fn resolve_folder(fs: &dyn Fs, path: &Path) -> Result<PathBuf> {
    let why = match fs.resolve(path) {
        Ok(Entry { path, kind: EntryKind::Folder }) => return Ok(path),
        Ok(_) => "it is a file".to_string(),
        Err(cause) => cause.to_string(),
    };
    let name = Pos::new(&fs.origin(path), 0, 0);
    Err(Error::input(format!("cannot open the folder `{name}`: {why}")))
}
