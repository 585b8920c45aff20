//! Follows one kustomization's URLs, copying what they lead to and rewriting them as paths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use unitsmith_model::{EntryKind, Error, Fs, Obstacle, Result, normalize};
use unitsmith_yaml::{Node, Origin, Pos, parse};

use super::references::{self, Reference, Role, values};
use super::{Files, names};
use crate::git_url::{is_http, shown};
use crate::{Engine, GitUrl, Remote, Remotes, kustomization_file};

const MAX_NESTING: usize = 100;

#[derive(Default)]
pub(super) struct Localized {
    pub(super) is_component: bool,
    /// The user's files, with their URLs rewritten.
    pub(super) edited: Files,
    pub(super) added: Files,
    pub(super) sources: Vec<String>,
}

/// The user's tree, or a repository, and where its files go in the copy.
struct Tree {
    fs: Arc<dyn Fs>,
    root: PathBuf,
    destination: PathBuf,
    /// The user's tree is copied whole. Of a repository, only what is named.
    is_remote: bool,
}

impl Tree {
    fn copy_of(&self, path: &Path) -> Result<PathBuf> {
        let path = normalize(path);
        let inside = path.strip_prefix(&self.root);
        let inside = inside.map_err(|_| Error::input("this leads out of the tree"))?;
        Ok(self.destination.join(inside))
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let name = || Pos::new(&self.fs.origin(path), 0, 0);
        self.fs.read(path).map_err(|why| Error::input(format!("cannot read `{}`: {why}", name())))
    }
}

pub(super) struct Localizer<'a> {
    engine: &'a Engine<'a>,
    done: Localized,
    visited: FxHashSet<PathBuf>,
    depth: usize,
}

impl<'a> Localizer<'a> {
    /// `file` is a kustomization file, from `root`.
    pub(super) fn run(engine: &'a Engine<'a>, root: &Path, file: &Path) -> Result<Localized> {
        let (fs, file) = (engine.0.fs.clone(), root.join(file));
        let tree = Tree { fs, root: root.into(), destination: PathBuf::new(), is_remote: false };
        let mut this =
            Self { engine, done: Localized::default(), visited: FxHashSet::default(), depth: 0 };
        let kustomization = this.kustomization(&tree, &file)?;
        this.done.is_component = text(&kustomization, "kind") == Some("Component");
        Ok(this.done)
    }

    fn remotes(&self) -> Result<&'a dyn Remotes> {
        self.engine.0.remotes.ok_or_else(|| Error::input("a remote resource cannot be used here"))
    }

    fn kustomization(&mut self, tree: &Tree, file: &Path) -> Result<Node> {
        let folder = file.parent().unwrap_or(file);
        let documents = self.rewrite(tree, folder, file, references::of_kustomization)?;
        let kustomization = documents.into_iter().next().unwrap_or_default();
        let home = text(&kustomization, "helmGlobals.chartHome").unwrap_or("charts");
        for chart in values(&kustomization, "helmCharts") {
            self.chart(tree, &folder.join(home), chart).map_err(|error| error.at(chart.pos()))?;
        }
        Ok(kustomization)
    }

    /// Copies `file` with each URL in it replaced. Its paths start in `folder`.
    fn rewrite(
        &mut self,
        tree: &Tree,
        folder: &Path,
        file: &Path,
        references: fn(&Node) -> Vec<Reference<'_>>,
    ) -> Result<Vec<Node>> {
        let bytes = tree.read(file)?;
        let documents = parse(&bytes, &tree.fs.origin(file))?;
        let mut edits = Vec::new();
        for reference in documents.iter().flat_map(references) {
            let local =
                self.follow(tree, folder, &reference).map_err(|error| error.at(reference.pos))?;
            edits.extend(local.map(|path| (reference, path)));
        }
        if tree.is_remote {
            self.done.added.insert(tree.copy_of(file)?, replace(bytes, edits)?);
        } else if !edits.is_empty() {
            self.done.edited.insert(tree.copy_of(file)?, replace(bytes, edits)?);
        }
        Ok(documents)
    }

    /// The path that takes the place of a URL; `None` for a path.
    fn follow(&mut self, tree: &Tree, folder: &Path, to: &Reference) -> Result<Option<PathBuf>> {
        let remote = match to.role {
            Role::File => is_http(to.text).then_some(Remote::File),
            _ => Remote::of(to.text),
        };
        let Some(remote) = remote else {
            return self.local(tree, folder, &folder.join(to.text), to.role).map(|()| None);
        };
        self.done.sources.push(shown(to.text));
        let home = tree.copy_of(folder)?;
        Ok(Some(match remote {
            Remote::File => self.download(&home, to.text, |_| true)?,
            Remote::Git(url) => self.repository(&home, &url)?,
            Remote::FileOrGit(url) => {
                self.download(&home, to.text, has_objects).or_else(|as_file| {
                    let both = |as_git| as_file.hint(format!("nor could git fetch it: {as_git}"));
                    self.repository(&home, &url).map_err(both)
                })?
            }
        }))
    }

    fn local(&mut self, tree: &Tree, folder: &Path, path: &Path, role: Role) -> Result<()> {
        match tree.fs.kind(path) {
            Some(EntryKind::File) if role == Role::Plugin => {
                self.rewrite(tree, folder, path, references::of_plugin).map(drop)
            }
            // The user's other kustomizations have their own turn.
            _ if !tree.is_remote => Ok(()),
            Some(EntryKind::Folder) => self.folder(tree, &normalize(path)),
            _ => {
                self.done.added.insert(tree.copy_of(path)?, tree.read(path)?);
                Ok(())
            }
        }
    }

    fn folder(&mut self, tree: &Tree, folder: &Path) -> Result<()> {
        if !self.visited.insert(tree.copy_of(folder)?) {
            return Ok(());
        } else if self.depth >= MAX_NESTING {
            return Err(Error::input(format!("bases nest deeper than {MAX_NESTING} levels")));
        }
        let file = kustomization_file(&*tree.fs, folder)?.ok_or_else(|| {
            let name = Pos::new(&tree.fs.origin(folder), 0, 0);
            Error::input(format!("the folder `{name}` has no kustomization.yaml"))
        })?;
        self.depth += 1;
        let copied = self.kustomization(tree, &file);
        self.depth -= 1;
        copied.map(drop)
    }

    fn download(&mut self, home: &Path, url: &str, fits: fn(&[u8]) -> bool) -> Result<PathBuf> {
        let (bytes, path) = (self.remotes()?.file(url)?, names::of_file(url));
        if !fits(&bytes) {
            return Err(Error::input(format!("`{}` holds no Kubernetes objects", shown(url))));
        }
        self.done.added.insert(home.join(&path), bytes.to_vec());
        Ok(path)
    }

    fn repository(&mut self, home: &Path, url: &GitUrl) -> Result<PathBuf> {
        let (fs, top) = (self.remotes()?.repository(url)?, names::of_repository(url));
        let tree = Tree { fs, root: "/".into(), destination: home.join(&top), is_remote: true };
        self.folder(&tree, &normalize(&tree.root.join(&url.path)))?;
        Ok(normalize(&top.join(&url.path)))
    }

    /// kustomize looks for a chart under `home` before it fetches one, so the entry stays as it is.
    fn chart(&mut self, tree: &Tree, home: &Path, entry: &Node) -> Result<()> {
        let [name, repo, version] = ["name", "repo", "version"].map(|key| text(entry, key));
        let name = name.unwrap_or_default();
        let path = match (repo, version) {
            (Some(_), Some(version)) => home.join(format!("{name}-{version}")).join(name),
            _ => home.join(name),
        };
        let (fs, from) = match (tree.fs.kind(&path), repo) {
            (Some(_), _) if tree.is_remote => (tree.fs.clone(), normalize(&path)),
            (None, Some(repo)) => {
                let charts = self.engine.0.charts.ok_or_else(|| {
                    Error::input("this kustomization has a Helm chart, and Helm is not enabled")
                        .obstacle(Obstacle::HelmDisabled)
                })?;
                self.done.sources.push(format!("{} {name}", shown(repo)));
                charts.fetch(repo, name, version).map(|chart| (chart.fs, chart.path))?
            }
            _ => return Ok(()),
        };
        let destination = tree.copy_of(&path)?;
        let files = super::tree::read(&*fs, &from, Path::new(""))?.0.into_iter();
        self.done.added.extend(files.map(|(path, bytes)| (destination.join(path), bytes)));
        Ok(())
    }
}

fn text<'n>(node: &'n Node, path: &str) -> Option<&'n str> {
    values(node, path).pop()?.as_str().filter(|text| !text.is_empty())
}

fn has_objects(bytes: &[u8]) -> bool {
    parse(bytes, &Origin::upstream("")).is_ok_and(|documents| {
        documents.iter().all(|node| node.is_null() || node.get("kind").is_some())
    })
}

/// Changes nothing but the URLs, so that comments and layout stay.
fn replace(mut bytes: Vec<u8>, edits: Vec<(Reference, PathBuf)>) -> Result<Vec<u8>> {
    let newlines = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1);
    let starts: Vec<_> = [0].into_iter().chain(newlines).collect();
    let locate = |(url, path): (Reference, PathBuf)| {
        let line = starts.get(url.pos.line().unwrap_or(1) as usize - 1);
        let from = line.map(|line| line + url.pos.column().unwrap_or(1) as usize - 1);
        let at = from.and_then(|from| {
            Some(from + memchr::memmem::find(bytes.get(from..)?, url.text.as_bytes())?)
        });
        let error = || Error::input("write this URL on one line, with no escapes").at(url.pos);
        Ok((at.ok_or_else(error)?, url.text.len(), path))
    };
    let mut spans = edits.into_iter().map(locate).collect::<Result<Vec<_>>>()?;
    spans.sort();
    spans.dedup_by_key(|(at, ..)| *at);
    for (at, length, path) in spans.into_iter().rev() {
        bytes.splice(at..(at + length).min(bytes.len()), path.to_string_lossy().bytes());
    }
    Ok(bytes)
}
