//! What source-controller would serve for a source: this repository, a folder that the user names,
//! a fetched one, or one that is put together from others.

mod compose;
mod ignore;
mod remote;
mod tree;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use unitsmith_engines::Package;
use unitsmith_model::{Error, Object, Result, normalize};
use unitsmith_source::{DiskFs, Memo, Sources, Url};
use unitsmith_yaml::Node;

use super::cluster::Cluster;
use super::options::{FluxOptions, FluxRepository, KINDS, SourceMapping};
use crate::spec::{FLUX_SYSTEM, Name, text};
pub(super) use remote::best;
pub(super) use tree::{Provenance, ROOT, Tree};

/// Sources that include or copy one another may go this deep.
const MAX_NESTING: usize = 8;

pub(super) struct Trees<'a> {
    sources: &'a Sources,
    repository: &'a FluxRepository,
    mappings: &'a [SourceMapping],
    /// The source that the entry point is applied from.
    own: Option<Name>,
    /// This repository's addresses.
    addresses: Vec<String>,
    opened: Mutex<HashMap<NameAndDefinition, Result<Arc<Tree>>>>,
    /// The charts that have been read from these trees, or from Helm repositories.
    pub(super) charts: Memo<String, Result<Arc<Package>>>,
}

type NameAndDefinition = (Name, String);

impl<'a> Trees<'a> {
    pub(super) fn new(
        sources: &'a Sources,
        repository: &'a FluxRepository,
        options: &'a FluxOptions,
    ) -> Self {
        let addresses = repository.url.iter().map(address).collect();
        let (mappings, opened) = (&options.sources, Mutex::default());
        Self {
            sources,
            repository,
            mappings,
            own: None,
            addresses,
            opened,
            charts: Memo::default(),
        }
    }

    /// Takes `source` for this repository.
    pub(super) fn adopt(&mut self, source: Name, definition: Option<&Object>) {
        let url = definition.and_then(|it| text(it.node(), &["spec", "url"]).parse().ok());
        self.addresses.extend(url.as_ref().map(address));
        self.own = Some(source);
    }

    fn mapping(&self, name: &Name) -> Option<&SourceMapping> {
        self.mappings.iter().rfind(|it| {
            (it.kind, &it.name) == (&name.kind, &name.name)
                && it.namespace.as_ref().is_none_or(|namespace| *namespace == name.namespace)
        })
    }

    pub(super) fn is_mapped(&self, name: &Name) -> bool {
        self.mapping(name).is_some()
    }

    /// It needs no definition.
    pub(super) fn is_local(&self, name: &Name) -> bool {
        let is_bootstrap = name.name == FLUX_SYSTEM && KINDS[..2].contains(&name.kind.as_str());
        is_bootstrap || self.is_mapped(name) || self.own.as_ref() == Some(name)
    }

    pub(super) fn own(&self, cluster: &Cluster) -> Result<Arc<Tree>> {
        match &self.own {
            Some(name) if cluster.peek(name).is_some() => self.get(cluster, name),
            _ => self.folder(Path::new("."), &Node::null()).map(Arc::new),
        }
    }

    pub(super) fn get(&self, cluster: &Cluster, name: &Name) -> Result<Arc<Tree>> {
        self.nested(cluster, name, 0)
    }

    fn nested(&self, cluster: &Cluster, name: &Name, depth: usize) -> Result<Arc<Tree>> {
        if depth > MAX_NESTING {
            return Err(Error::input(format!("{name} is part of itself")));
        }
        let object = cluster.get(name);
        let spec =
            object.as_ref().and_then(|it| it.node().get("spec")).cloned().unwrap_or_default();
        let is_generated = object.as_ref().is_some_and(|it| it.id().kind == "ArtifactGenerator");
        let (list, key) =
            if is_generated { ("sources", &[][..]) } else { ("include", &["repository"][..]) };
        let references = spec.items_at(&[list]).iter().filter(|_| !self.is_mapped(name));
        let part = |entry: &Node| {
            let part =
                Name::referred(entry.at(key).unwrap_or(entry), "GitRepository", &name.namespace);
            self.nested(cluster, &part, depth + 1)
        };
        // An artifact may not use the part that cannot be fetched.
        let parts: Vec<_> = references.map(part).collect();
        let places: Vec<_> = parts.iter().map(|part| part.as_ref().ok().map(Arc::as_ptr)).collect();
        let key =
            (name.clone(), format!("{places:?} {}", object.as_ref().map_or("", Object::yaml)));
        if let Some(opened) = self.opened.lock().unwrap().get(&key) {
            return opened.clone();
        }
        let tree = match self.mapping(name) {
            Some(mapping) => self.folder(&mapping.folder, &spec),
            None if object.is_some_and(|it| it.id().kind == "FluxInstance") => {
                self.folder(Path::new("."), &Node::null())
            }
            None if is_generated => compose::artifact(&spec, &name.name, &parts),
            None => {
                self.open(cluster, name, &spec).and_then(|it| compose::include(it, &spec, &parts))
            }
        };
        let tree = tree.map(|tree| Arc::new(tree.named(&name.name)));
        self.opened.lock().unwrap().entry(key).or_insert(tree).clone()
    }

    fn open(&self, cluster: &Cluster, name: &Name, spec: &Node) -> Result<Tree> {
        let url = text(spec, &["url"]).parse::<Url>();
        let follows_branch =
            spec.get("ref").into_iter().flat_map(Node::entries).all(|it| it.0 == "branch");
        let is_here =
            url.as_ref().is_ok_and(|it| follows_branch && self.addresses.contains(&address(it)));
        let mapped = format!("--source {}/{}=DIR", name.kind, name.name);
        let fetched = match name.kind.as_str() {
            _ if is_here
                || self.own.as_ref() == Some(name)
                || spec.is_null() && self.is_local(name) =>
            {
                return self.folder(Path::new("."), spec);
            }
            _ if spec.is_null() => return Err(undefined(cluster, name)),
            "GitRepository" => url.and_then(|url| remote::git(self.sources, url, spec)),
            "OCIRepository" => url.and_then(|url| remote::oci(self.sources, url, spec)),
            _ => Err(Error::environment("this kind of source cannot be fetched")),
        };
        fetched.map_err(|error| {
            let hint = error.finding().hint.clone();
            error.context(name).hint(hint.unwrap_or(format!("{mapped} reads it from a folder")))
        })
    }

    /// A folder outside the repository is the user's own choice, and the same for every revision.
    fn folder(&self, folder: &Path, spec: &Node) -> Result<Tree> {
        let FluxRepository { fs, root, on_disk, .. } = self.repository;
        let outside = on_disk.as_ref().filter(|_| {
            !normalize(&root.join(folder)).starts_with(root) || folder.starts_with("..")
        });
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

pub(super) fn undefined(cluster: &Cluster, name: &Name) -> Error {
    let error = Error::input(format!("{name} is not in the repository"));
    error.hint(match cluster.near(name) {
        Some(near) => format!("did you mean {near}?"),
        None => format!("map it to a folder with --source {}/{}=DIR", name.kind, name.name),
    })
}

/// Host and path, which are the same over HTTPS and SSH.
fn address(url: &Url) -> String {
    let text = url.to_string().to_lowercase();
    let rest = text.split_once("://").map_or(text.as_str(), |(_, rest)| rest);
    let rest = rest.rsplit('@').next().unwrap_or(rest).trim_end_matches('/');
    rest.trim_end_matches(".git").replace(':', "/")
}
