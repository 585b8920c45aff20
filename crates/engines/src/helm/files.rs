//! A chart's content, from an archive or a folder.
//!
//! The content is copied into memory through the caller's file system, so that a chart in a git
//! revision needs no checkout, and neither engine can read beyond what that file system allows.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use unitsmith_model::{Digest, EntryKind, Error, Fs, MemoryFs, Result};
use unitsmith_yaml::{Origin, Pos};

/// Helm's own limit for an unpacked chart.
pub(crate) const MAX_BYTES: usize = 100 << 20;
pub(crate) const MAX_FILES: usize = 50_000;
/// How the path of a dependency starts that is not in the chart's own `charts/`.
pub(crate) const FETCHED: &str = "charts/dependency-";

/// The files of one chart, with its dependencies, in either form that `helm template` takes.
#[derive(Debug, Clone)]
pub enum ChartFiles {
    /// The bytes of a `.tgz`, as `helm package` writes it.
    Archive(Arc<[u8]>),
    /// Files by their path in the chart.
    Folder(Vec<(PathBuf, Vec<u8>)>),
}

/// A chart's content, with its digest and the name that messages give it.
pub struct Package {
    files: ChartFiles,
    digest: Digest,
    home: Pos,
}

impl Package {
    /// A published chart.
    pub fn published(files: ChartFiles, name: &str) -> Arc<Self> {
        Self::new(files, &Origin::upstream(name))
    }

    /// `home` is its folder or its archive.
    pub fn new(files: ChartFiles, home: &Arc<Origin>) -> Arc<Self> {
        Arc::new(Self { digest: files.digest(), files, home: Pos::new(home, 0, 0) })
    }

    /// The content as it was given. An archive is still packed.
    pub fn files(&self) -> &ChartFiles {
        &self.files
    }

    pub(super) fn digest(&self) -> Digest {
        self.digest
    }

    pub(super) fn home(&self) -> &Pos {
        &self.home
    }

    /// Names the file at `path` in the chart. One in an archive is not the user's to edit.
    pub(super) fn origin(&self, path: &str) -> Arc<Origin> {
        let home = self.home.file().unwrap_or_default().trim_end_matches('/');
        let name = if matches!(home, "" | ".") { path.into() } else { format!("{home}/{path}") };
        let is_packed = matches!(self.files, ChartFiles::Archive(_)) || name.contains(".tgz/");
        match self.home.is_upstream() || is_packed || path.contains(FETCHED) {
            true => Origin::upstream(name),
            false => Origin::local(name),
        }
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it has more than {MAX_FILES} files or {} MiB", MAX_BYTES >> 20))
}

impl ChartFiles {
    /// Helm gets a copy, so it sees what `fs` allows and no more, also in a git revision.
    pub(crate) fn read(fs: &dyn Fs, path: &Path) -> Result<Self> {
        let read = match fs.resolve(path) {
            Ok(entry) if entry.kind == EntryKind::File => {
                fs.read(path).map(|bytes| Self::Archive(bytes.into()))
            }
            entry => entry.and_then(|_| read_folder(fs, path)).map(Self::Folder),
        };
        let name = Pos::new(&fs.origin(path), 0, 0);
        read.map_err(|cause| Error::input(format!("cannot read the chart `{name}`: {cause}")))
    }

    fn digest(&self) -> Digest {
        match self {
            Self::Archive(bytes) => Digest::of(bytes),
            Self::Folder(files) => Digest::of_parts(
                files.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]),
            ),
        }
    }

    /// The name in the chart's `Chart.yaml`.
    pub fn name(&self) -> Option<String> {
        let metadata = match self {
            Self::Archive(bytes) => {
                unpack(bytes, "chart").ok()?.read("/chart/Chart.yaml".as_ref()).ok()?
            }
            Self::Folder(files) => files.iter().find(|(path, _)| path == "Chart.yaml")?.1.clone(),
        };
        let mut documents =
            unitsmith_yaml::parse(&metadata, &Origin::upstream("Chart.yaml")).ok()?;
        documents.pop()?.get("name")?.text().map(String::from)
    }

    /// Returns the name that the chart has in `folder`.
    pub(super) fn write(&self, folder: &Path) -> io::Result<&'static str> {
        match self {
            Self::Archive(bytes) => {
                std::fs::write(folder.join("chart.tgz"), bytes).map(|()| "./chart.tgz")
            }
            Self::Folder(files) => {
                std::fs::create_dir(folder.join("chart"))?;
                for (path, bytes) in files {
                    let path = folder.join("chart").join(path);
                    std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
                    std::fs::write(path, bytes)?;
                }
                Ok("./chart")
            }
        }
    }
}

fn is_plain(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

fn read_folder(fs: &dyn Fs, root: &Path) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let (mut files, mut pending, mut bytes, mut entries) = (Vec::new(), vec![PathBuf::new()], 0, 0);
    while let Some(folder) = pending.pop() {
        for name in fs.list(&root.join(&folder))? {
            let path = folder.join(&name);
            // A git tree can hold any name, `..` included.
            if name == ".git" || !is_plain(&path) {
                continue;
            } else if fs.resolve(&root.join(&path))?.kind == EntryKind::Folder {
                pending.push(path);
            } else {
                let content = fs.read(&root.join(&path))?;
                bytes += content.len();
                files.push((path, content));
            }
            entries += 1;
            if entries > MAX_FILES || bytes > MAX_BYTES {
                return Err(too_large());
            }
        }
    }
    Ok(files)
}

/// The regular files of a chart's archive, under `/NAME`.
pub(crate) fn unpack(archive: &[u8], name: &str) -> Result<MemoryFs> {
    let files = unitsmith_source::archive::unpack(archive)
        .map_err(|cause| Error::input(format!("cannot unpack the chart `{name}`: {cause}")))?;
    let moved =
        |(path, bytes): (String, _)| Some((Path::new(name).join(path.split_once('/')?.1), bytes));
    Ok(files.into_iter().filter_map(moved).collect())
}
