//! Sources that are put together from others: by an ArtifactGenerator's `copy`, or by a
//! GitRepository's `include`. Each file keeps the name that it has in its own source.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use unitsmith_model::{Entry, EntryKind, Error, Fs, MemoryFs, Result, normalize};
use unitsmith_yaml::{Node, Origin};

use super::{Provenance, ROOT, Tree, pattern};
use crate::spec::relative;
use crate::spec::text;
use unitsmith_model::fields::merge as merge_values;

enum File {
    Copy(Arc<Tree>, PathBuf),
    Made(Vec<u8>, Arc<Origin>),
}

#[derive(Default)]
pub(super) struct ComposedArtifact {
    files: BTreeMap<PathBuf, File>,
    /// The same paths, with no content.
    outline: MemoryFs,
}

fn rooted(path: &Path) -> PathBuf {
    normalize(&Path::new("/").join(path))
}

impl ComposedArtifact {
    pub(super) fn into_fs(mut self) -> Arc<dyn Fs> {
        self.outline = self.files.keys().map(|path| (path, "")).collect();
        Arc::new(self)
    }

    pub(super) fn extract(
        &mut self,
        archive: &[u8],
        into: &Path,
        origin: impl Fn(&str) -> Arc<Origin>,
    ) -> Result<()> {
        let files = unitsmith_source::archive::unpack(archive);
        for (path, bytes) in
            files.map_err(|why| Error::input(format!("cannot unpack it: {why}")))?
        {
            self.files.insert(rooted(&into.join(&path)), File::Made(bytes, origin(&path)));
        }
        Ok(())
    }

    /// `from` is a file, from the top of its tree.
    fn copy(&mut self, tree: &Arc<Tree>, from: &Path, to: &Path) {
        self.files.insert(rooted(to), File::Copy(tree.clone(), Path::new(ROOT).join(from)));
    }

    fn merge(&mut self, tree: &Arc<Tree>, from: &Path, to: &Path) -> Result<()> {
        if !self.files.contains_key(&rooted(to)) {
            self.copy(tree, from, to);
            return Ok(());
        }
        let from = Path::new(ROOT).join(from);
        let mut values = self.read_yaml(to)?.pop().unwrap_or_default();
        tree.read_yaml(&from)?.iter().for_each(|over| merge_values(&mut values, over));
        let merged = File::Made(unitsmith_yaml::emit(&values)?.into(), tree.origin(&from));
        self.files.insert(rooted(to), merged);
        Ok(())
    }

    /// As `cp -r` would: a folder goes into the destination, and `folder/**` is its content.
    fn operate(&mut self, operation: &Node, tree: &Arc<Tree>, from: &str, to: &str) -> Result<()> {
        let to = to.strip_prefix("@artifact/");
        let to = to.ok_or_else(|| Error::input("`to` must start with `@artifact/`"))?;
        let fixed = fixed_part(from);
        let pattern = is_pattern(from).then(|| glob(from)).transpose()?;
        let excluded =
            operation.items_at(&["exclude"]).iter().map(|excluded| glob(text(excluded, &[])));
        let excluded = excluded.collect::<Result<Vec<_>>>()?;
        let mut files = files_below(tree, &fixed)?;
        let is_match = |file: &PathBuf| {
            pattern
                .as_ref()
                .is_none_or(|pattern| file.ancestors().any(|ancestor| pattern.is_match(ancestor)))
        };
        files.retain(is_match);
        if files.is_empty() {
            return Err(Error::input(format!("`{from}` matches no file of its source")));
        }
        let is_one_file = files == [fixed.clone()];
        let base = if pattern.is_some() { &fixed } else { fixed.parent().unwrap_or(&fixed) };
        for file in &files {
            let below = file.strip_prefix(base).unwrap_or(file);
            let names = [file.as_path(), below, Path::new(file.file_name().unwrap_or_default())];
            if excluded.iter().any(|pattern| names.iter().any(|name| pattern.is_match(name))) {
                continue;
            }
            let is_renamed = is_one_file && !to.is_empty() && !to.ends_with('/');
            let target = if is_renamed { to.into() } else { Path::new(to).join(below) };
            let is_archive =
                [".tgz", ".tar.gz"].iter().any(|suffix| file.to_string_lossy().ends_with(suffix));
            match text(operation, &["strategy"]) {
                "Merge" => self.merge(tree, file, &target)?,
                "Extract" if is_archive => {
                    let path = Path::new(ROOT).join(file);
                    let bytes = tree.read(&path).map_err(|why| Error::input(why.to_string()))?;
                    let origin =
                        |name: &str| Origin::upstream(format!("{}//{name}", file.display()));
                    self.extract(&bytes, Path::new(to), origin)?;
                }
                "Extract" if pattern.is_some() => {}
                "Extract" => return Err(Error::input(format!("`{from}` is no tarball"))),
                _ => self.copy(tree, file, &target),
            }
        }
        Ok(())
    }
}

fn glob(pattern: &str) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
    Ok(built.map_err(|cause| Error::input(cause.to_string()))?.compile_matcher())
}

/// The files at or below `start`, each from the top of the tree.
fn files_below(tree: &Tree, start: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![start.to_path_buf()]);
    while let Some(path) = pending.pop() {
        let full = Path::new(ROOT).join(&path);
        match tree.kind(&full) {
            Some(EntryKind::File) => files.push(path),
            Some(_) => {
                let unreadable =
                    |cause| Error::input(format!("cannot read `{}`: {cause}", path.display()));
                pending.extend(
                    tree.list(&full).map_err(unreadable)?.iter().rev().map(|name| path.join(name)),
                );
            }
            None => {}
        }
    }
    Ok(files)
}

/// An `@ALIAS/PATH`.
fn aliased(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('@')?.split_once('/')
}

/// The part of a path before its first wildcard or capture.
fn fixed_part(path: &str) -> PathBuf {
    let fixed: PathBuf = path.split('/').take_while(|part| !is_pattern(part)).collect();
    relative(&fixed.to_string_lossy()).into()
}

fn is_pattern(part: &str) -> bool {
    part.contains(['*', '?', '[', '{'])
}

/// The files and folders of the source `alias` that a generator's artifact `name` may be made of.
pub(super) fn used_paths(spec: &Node, name: &str, alias: &str) -> Vec<PathBuf> {
    let artifacts = spec.items_at(&["artifacts"]).iter();
    let named = artifacts.filter(|own| pattern::captures(text(own, &["name"]), name).is_some());
    let copied = named.flat_map(|own| own.items_at(&["copy"])).map(|copy| text(copy, &["from"]));
    let paths = copied.chain([text(spec, &["pathPattern"])]).filter_map(aliased);
    paths.filter(|(own, _)| *own == alias).map(|(_, path)| fixed_part(path)).collect()
}

/// The artifact `name` of a generator. `sources` are the trees of its `sources`, in order.
pub(super) fn artifact(spec: &Node, name: &str, sources: &[Result<Arc<Tree>>]) -> Result<Tree> {
    let source = |reference: &str| {
        let wrong = || Error::input(format!("`{reference}` must be `@ALIAS/PATH`"));
        let (alias, path) = aliased(reference).ok_or_else(wrong)?;
        let aliases = || spec.items_at(&["sources"]).iter().map(|own| text(own, &["alias"]));
        let unknown = || Error::input(format!("no source is `{alias}`")).suggest(alias, aliases());
        let tree = aliases().zip(sources).find(|(own, _)| *own == alias).ok_or_else(unknown)?.1;
        Ok::<_, Error>((tree.clone()?, path.to_string()))
    };
    let folders = match spec.get("pathPattern").filter(|given| !text(given, &[]).is_empty()) {
        Some(given) => {
            let (tree, path) = source(text(given, &[])).map_err(|error| error.at(given.pos()))?;
            pattern::folders(&tree, &path)
        }
        None => vec![Vec::new()],
    };
    let mut made = folders.iter().flat_map(|captures| {
        spec.items_at(&["artifacts"]).iter().map(move |artifact| (artifact, captures))
    });
    let (artifact, captures) = made
        .find(|(own, captures)| {
            pattern::filled(text(own, &["name"]), captures).eq_ignore_ascii_case(name)
        })
        .ok_or_else(|| Error::input(format!("no folder that fits `pathPattern` gives `{name}`")))?;
    let (mut composed, mut is_local) = (ComposedArtifact::default(), true);
    for written in artifact.items_at(&["copy"]) {
        let mut operate = || {
            let [from, to] =
                ["from", "to"].map(|key| pattern::filled(text(written, &[key]), captures));
            let (tree, path) = source(&from)?;
            is_local &= tree.is_local();
            composed.operate(written, &tree, &path, &to)
        };
        operate().map_err(|error| error.at(written.pos()))?;
    }
    Ok(Tree::whole(composed.into_fs(), "/".into(), Provenance::ComposedArtifact { is_local }))
}

/// `own` with the trees of its `include` copied into it.
pub(super) fn include(own: Tree, spec: &Node, included: &[Result<Arc<Tree>>]) -> Result<Tree> {
    if included.is_empty() {
        return Ok(own);
    }
    let (own, mut composed) = (Arc::new(own), ComposedArtifact::default());
    let mut is_local = own.is_local();
    files_below(&own, Path::new(""))?.iter().for_each(|file| composed.copy(&own, file, file));
    for (entry, tree) in spec.items_at(&["include"]).iter().zip(included) {
        let (tree, from) = (tree.clone()?, PathBuf::from(relative(text(entry, &["fromPath"]))));
        let to = entry.str_at(&["toPath"]).unwrap_or(text(entry, &["repository", "name"]));
        is_local &= tree.is_local();
        for file in files_below(&tree, &from)? {
            composed.copy(
                &tree,
                &file,
                &Path::new(to).join(file.strip_prefix(&from).unwrap_or(&file)),
            );
        }
    }
    Ok(Tree::whole(composed.into_fs(), "/".into(), Provenance::ComposedArtifact { is_local }))
}

impl Fs for ComposedArtifact {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.files.get(&rooted(path)).ok_or(io::ErrorKind::NotFound)? {
            File::Copy(tree, path) => tree.read(path),
            File::Made(bytes, _) => Ok(bytes.clone()),
        }
    }

    fn resolve(&self, path: &Path) -> io::Result<Entry> {
        self.outline.resolve(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.outline.list(folder)
    }

    fn origin(&self, path: &Path) -> Arc<Origin> {
        match self.files.get(&rooted(path)) {
            Some(File::Copy(tree, path)) => tree.origin(path),
            Some(File::Made(_, origin)) => origin.clone(),
            None => self.outline.origin(path),
        }
    }
}
