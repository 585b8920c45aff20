//! What source-controller would serve for a source: this repository, a folder that the user names,
//! a fetched one, or one that is put together from others.

mod compose;
mod contents;
mod ignore;
pub(super) mod pattern;
mod remote;
mod tree;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use unitsmith_engines::Package;
use unitsmith_model::{Code, Digest, Error, Finding, Object, Result, normalize};
use unitsmith_source::{DiskFs, Memo, Sources, Url};
use unitsmith_yaml::Node;

use super::cluster::Cluster;
use super::options::{FluxOptions, FluxRepository, KINDS, MappedSource, SourceMapping};
use crate::OptionNames;
use crate::spec::{FLUX_SYSTEM, Name, SOURCE_GROUP, relative, spec_of, text};
pub(super) use remote::best;
pub(super) use tree::{Provenance, ROOT, Tree};

/// Sources that include or copy one another may go this deep.
const MAX_NESTING: usize = 8;

pub(super) struct Trees<'a> {
    sources: &'a Sources,
    repository: &'a FluxRepository,
    options: &'a FluxOptions,
    /// The folder of the repository at which its own artifact starts.
    pub(super) top: PathBuf,
    /// The source that the entry point is applied from.
    own: Option<Name>,
    /// The branch that it follows, if that is known.
    branch: Option<String>,
    /// This repository's addresses.
    addresses: Vec<String>,
    opened: Mutex<HashMap<NameAndDefinition, Result<Arc<Tree>>>>,
    digests: Memo<(usize, PathBuf), Digest>,
    /// The charts that have been read from these trees, or from Helm repositories.
    pub(super) charts: Memo<String, Result<Arc<Package>>>,
}

type NameAndDefinition = (Name, String);

/// A source that another is put together from, and the paths that are taken from it.
type Part = (Name, Vec<PathBuf>);

impl<'a> Trees<'a> {
    pub(super) fn new(
        sources: &'a Sources,
        repository: &'a FluxRepository,
        options: &'a FluxOptions,
    ) -> Self {
        let addresses = repository.url.iter().map(address).collect();
        let (own, branch, opened, digests, charts) = Default::default();
        let top = ".".into();
        Self { sources, repository, options, top, own, branch, addresses, opened, digests, charts }
    }

    /// Takes `source` for this repository.
    pub(super) fn adopt(&mut self, source: Name, definition: Option<&Object>) {
        let spec = definition.map(spec_of).unwrap_or_default();
        self.addresses.extend(text(&spec, &["url"]).parse().ok().as_ref().map(address));
        self.branch = branch(&spec).filter(|name| !name.is_empty()).map(String::from);
        self.own = Some(source);
    }

    /// A bootstrap in the repository says which source this is.
    pub(super) fn has_own(&self) -> bool {
        self.own.is_some()
    }

    fn mapping(&self, cluster: &Cluster, name: &Name) -> Option<&SourceMapping> {
        self.options.sources.iter().rfind(|mapping| match &mapping.source {
            MappedSource::Named { kind, namespace, name: own } => {
                (*kind, own) == (&name.kind, &name.name)
                    && namespace.as_ref().is_none_or(|namespace| *namespace == name.namespace)
            }
            MappedSource::At(url) => cluster.get(name).is_some_and(|source| {
                let own = text(source.node(), &["spec", "url"]).parse();
                own.is_ok_and(|own| address(&own) == address(url))
            }),
        })
    }

    pub(super) fn is_mapped(&self, cluster: &Cluster, name: &Name) -> bool {
        self.mapping(cluster, name).is_some()
    }

    /// It is in the cluster, or needs no definition.
    pub(super) fn is_known(&self, cluster: &Cluster, name: &Name) -> bool {
        let is_named =
            |mapping: &SourceMapping| matches!(mapping.source, MappedSource::Named { .. });
        cluster.peek(name).is_some()
            || self.is_bootstrap(name)
            || self.options.sources.iter().any(is_named) && self.is_mapped(cluster, name)
    }

    fn is_bootstrap(&self, name: &Name) -> bool {
        name.name == FLUX_SYSTEM && KINDS[..2].contains(&name.kind.as_str())
            || self.own.as_ref() == Some(name)
    }

    /// The source itself, apart from what it includes, is this repository.
    fn is_here(&self, name: &Name, definition: Option<&Object>) -> bool {
        let Some(source) = definition else { return self.is_bootstrap(name) };
        let spec = spec_of(source);
        let has_address = || {
            let url = text(&spec, &["url"]).parse();
            url.is_ok_and(|url| self.addresses.contains(&address(&url)))
        };
        // A team that has a namespace and a branch of its own is a tenant, whatever the URL.
        let is_tenant = |branch: &str| {
            let home = self.own.as_ref().map_or(FLUX_SYSTEM, |own| &own.namespace);
            let is_usual = ["", "main", "master"].contains(&branch);
            name.namespace != home && !is_usual && self.branch.as_deref() != Some(branch)
        };
        // A FluxInstance, or the HelmRelease of one, stands for the source of its `sync`.
        let is_sync = source.id().group != SOURCE_GROUP && !is_generator(source);
        is_sync
            || self.own.as_ref() == Some(name)
            || branch(&spec).is_some_and(|branch| !is_tenant(branch)) && has_address()
    }

    pub(super) fn own(&self, cluster: &Cluster) -> Result<Arc<Tree>> {
        match &self.own {
            Some(name) if cluster.peek(name).is_some() => self.get(cluster, name),
            _ => {
                let key = (Name::referred(&Node::null(), "", ""), self.top.display().to_string());
                let open = || self.folder(&self.top, &Node::null()).map(Arc::new);
                self.opened.lock().unwrap().entry(key).or_insert_with(open).clone()
            }
        }
    }

    pub(super) fn get(&self, cluster: &Cluster, name: &Name) -> Result<Arc<Tree>> {
        self.nested(cluster, name, 0)
    }

    /// The digest of all that a build of `path` could read in `tree`, which is one of these.
    pub(super) fn contents(&self, tree: &Arc<Tree>, path: &Path) -> Digest {
        let key = (Arc::as_ptr(tree).addr(), path.into());
        self.digests.get(key, || contents::digest(tree, path))
    }

    /// `None` if all of the source is at hand. Else a digest of what decides its content, for
    /// which nothing is fetched.
    pub(super) fn remote_digest(&self, cluster: &Cluster, name: &Name) -> Option<Digest> {
        self.described(cluster, name, 0)
    }

    fn described(&self, cluster: &Cluster, name: &Name, depth: usize) -> Option<Digest> {
        if depth > MAX_NESTING || self.is_mapped(cluster, name) {
            return None;
        }
        let source = cluster.get(name);
        let is_here = self.is_here(name, source.as_ref());
        let parts = source.as_ref().map(|source| parts(name, source)).unwrap_or_default();
        let used = parts.iter().filter(|(_, paths)| !paths.is_empty());
        let used: Vec<_> =
            used.map(|part| (part, self.described(cluster, &part.0, depth + 1))).collect();
        let is_fetched = !is_here && !source.as_ref().is_some_and(is_generator);
        if !is_fetched && used.iter().all(|(_, remote)| remote.is_none()) {
            return None;
        }
        let mut texts = vec![source.as_ref().map_or("", Object::yaml).to_string()];
        let mut add_files = |tree: Result<Arc<Tree>>, paths: &[PathBuf]| {
            let digest =
                |path| Some(self.contents(tree.as_ref().ok()?, &Path::new(ROOT).join(path)));
            texts.extend(paths.iter().filter_map(digest).map(|digest| digest.hex()));
        };
        if is_here {
            add_files(self.own(&Cluster::default()), &[PathBuf::new()]);
        }
        for ((part, paths), _) in used.iter().filter(|(_, remote)| remote.is_none()) {
            add_files(self.get(cluster, part), paths);
        }
        texts.extend(used.iter().filter_map(|(_, remote)| Some(remote.as_ref()?.hex())));
        Some(Digest::of_parts(texts))
    }

    fn nested(&self, cluster: &Cluster, name: &Name, depth: usize) -> Result<Arc<Tree>> {
        if depth > MAX_NESTING {
            return Err(Error::input(format!("{name} is part of itself")));
        }
        let (object, mapping) = (cluster.get(name), self.mapping(cluster, name));
        let is_own_spec =
            |source: &&Object| source.id().group == SOURCE_GROUP || is_generator(source);
        let spec = object.as_ref().filter(is_own_spec).map(spec_of).unwrap_or_default();
        let open = |(part, paths): Part| match paths.is_empty() {
            true => Err(Error::input(format!("{part} is not used"))),
            false => self.nested(cluster, &part, depth + 1),
        };
        let whole = object.iter().filter(|_| mapping.is_none());
        let parts: Vec<_> = whole.flat_map(|source| parts(name, source)).map(open).collect();
        let places: Vec<_> = parts.iter().map(|part| part.as_ref().ok().map(Arc::as_ptr)).collect();
        let key =
            (name.clone(), format!("{places:?} {}", object.as_ref().map_or("", Object::yaml)));
        if let Some(opened) = self.opened.lock().unwrap().get(&key) {
            return opened.clone();
        }
        let tree = match mapping {
            Some(mapping) => self.folder(&mapping.folder, &spec),
            None if object.as_ref().is_some_and(is_generator) => {
                compose::artifact(&spec, &name.name, &parts)
            }
            None => match &object {
                _ if self.is_here(name, object.as_ref()) => self.folder(&self.top, &spec),
                Some(source) => self.fetch(name, source),
                None => Err(undefined(self.options.names, cluster, name)),
            }
            .and_then(|own| compose::include(own, &spec, &parts)),
        };
        let tree = tree.map(|tree| Arc::new(tree.named(&name.name)));
        self.opened.lock().unwrap().entry(key).or_insert(tree).clone()
    }

    fn fetch(&self, name: &Name, source: &Object) -> Result<Tree> {
        require_known(self.options.names, name, source)?;
        let spec = spec_of(source);
        let url = text(&spec, &["url"]).parse::<Url>();
        let fetched = match name.kind.as_str() {
            "GitRepository" => url.and_then(|url| remote::git(self.sources, url, &spec)),
            "OCIRepository" => url.and_then(|url| remote::oci(self.sources, url, &spec)),
            _ => Err(Error::environment("this kind of source cannot be fetched")),
        };
        fetched.map_err(|error| {
            let mapped = format!("--source {}/{}=DIR reads it from a folder", name.kind, name.name);
            let hint = error.finding().hint.clone();
            error.context(name).hint(hint.unwrap_or(mapped))
        })
    }

    /// A folder outside the repository is the user's own choice, and the same for every revision.
    fn folder(&self, folder: &Path, spec: &Node) -> Result<Tree> {
        let FluxRepository { fs, root, on_disk, .. } = self.repository;
        let inside = on_disk.as_ref().and_then(|top| folder.strip_prefix(top).ok());
        let folder = inside.unwrap_or(folder);
        let outside = on_disk
            .as_ref()
            .filter(|_| folder.is_absolute() || normalize(folder).starts_with(".."));
        let (fs, path) = match outside {
            Some(here) => (Arc::new(DiskFs::new(here)) as _, here.join(folder)),
            None => (fs.clone(), root.join(folder)),
        };
        let found = fs.resolve(&path).map_err(|cause| {
            Error::environment(format!("cannot open the folder {}: {cause}", folder.display()))
        })?;
        Ok(Tree::new(fs, found.path, spec, Provenance::Local))
    }
}

fn is_generator(source: &Object) -> bool {
    source.id().kind == "ArtifactGenerator"
}

/// The sources that the definition of `name` lists, in their order.
fn parts(name: &Name, source: &Object) -> Vec<Part> {
    let spec = spec_of(source);
    let named = |reference: &Node| Name::referred(reference, "GitRepository", &name.namespace);
    let copied = |entry: &Node| {
        (named(entry), compose::used_paths(&spec, &name.name, text(entry, &["alias"])))
    };
    let included = |entry: &Node| {
        let from = relative(text(entry, &["fromPath"]));
        (named(entry.get("repository").unwrap_or(entry)), vec![from.into()])
    };
    match is_generator(source) {
        true => spec.items_at(&["sources"]).iter().map(copied).collect(),
        false => spec.items_at(&["include"]).iter().map(included).collect(),
    }
}

/// The branch that a source follows, which is empty if it names none; or `None` if it is pinned.
fn branch(spec: &Node) -> Option<&str> {
    match spec.get("ref").map(Node::pairs).unwrap_or_default() {
        [] => Some(""),
        [(key, name)] if text(key, &[]) == "branch" => Some(text(name, &[])),
        [(key, name)] if text(key, &[]) == "name" => text(name, &[]).strip_prefix("refs/heads/"),
        _ => None,
    }
}

/// Fails with a note if the URL or the version of `source` has a variable that is not known.
pub(super) fn require_known(names: OptionNames, name: &Name, source: &Object) -> Result<()> {
    let spec = spec_of(source);
    let mut fields = spec.get("ref").into_iter().flat_map(Node::entries).map(|(_, value)| value);
    let is_open = |value: &Node| text(value, &[]).contains("${");
    if source.marks().unknown.is_empty()
        || !fields.any(is_open) && !spec.get("url").is_some_and(is_open)
    {
        return Ok(());
    }
    let message = format!("only the cluster knows where {name} leads, so the unit is not rendered");
    let finding = Finding::note(Code::UnknownValue, message).about(name);
    Err(finding.hint(format!("give its variables with {} NAME=VALUE", names.variables)).into())
}

pub(super) fn undefined(names: OptionNames, cluster: &Cluster, name: &Name) -> Error {
    let error = Error::input(format!("{name} is not in the repository"));
    error.hint(match cluster.near(name) {
        Some(near) => format!("did you mean {near}?"),
        None => {
            format!("map it to a folder with {} {}/{}=DIR", names.sources, name.kind, name.name)
        }
    })
}

/// Host and path, which are the same over HTTPS and SSH.
fn address(url: &Url) -> String {
    let text = url.to_string().to_lowercase();
    let rest = text.split_once("://").map_or(text.as_str(), |(_, rest)| rest);
    let rest = rest.rsplit('@').next().unwrap_or(rest).trim_end_matches('/');
    rest.trim_end_matches(".git").replace(':', "/")
}
