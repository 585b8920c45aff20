//! One kustomization: gathers its resources, then generates, then transforms.
//!
//! A base is a level of its own, which is built alone and hands up its objects, field specs and
//! vars. A component is handed all that its parent has so far, and so can change it. As in
//! kustomize, components run after the parent's generators and before its transformers.

use std::sync::Arc;

use unitsmith_model::{Entry, EntryKind, Error, Result};
use unitsmith_yaml::{Node, Pos};

use crate::config::{Strictness, Text};
use crate::documents::first_document;
use crate::folder::{self, Folder, KUSTOMIZATION_FILES};
use crate::kustomization::Kustomization;
use crate::parsed::{self, File};
use crate::provenance::{self, Recorded};
use crate::resource::Resource;
use crate::run::Run;
use crate::scope::Scope;
use crate::set::ResourceSet;
use crate::specs::Tables;
use crate::vars::Var;
use crate::{Remote, documents, kustomization_file, plugin, steps};

/// What a level hands to the one above it.
#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) set: ResourceSet,
    /// `None` until a kustomization has added the defaults.
    pub(crate) tables: Option<Tables>,
    pub(crate) vars: Vec<Var>,
}

impl Gathered {
    fn of(resources: Vec<Resource>) -> Self {
        let mut gathered = Self::default();
        gathered.set.extend(resources);
        gathered
    }

    fn absorb(&mut self, other: Gathered) -> Result<()> {
        self.set.extend(other.set.into_resources());
        if let Some(tables) = other.tables {
            self.add_tables(&tables)?;
        }
        self.vars.extend(other.vars);
        Ok(())
    }

    fn add_tables(&mut self, more: &Tables) -> Result<Tables> {
        let merged = Tables::merge(self.tables.as_ref(), more)?;
        Ok(self.tables.insert(merged).clone())
    }
}

/// Objects that a caller puts in front of the first level's resources.
pub(crate) fn seeded(run: &Run, seed: &[Node]) -> Result<Gathered> {
    let objects = parsed::expand_lists(seed.to_vec())?.into_iter();
    Ok(Gathered::of(objects.map(|node| Resource::new(node, &run.schema)).collect()))
}

pub(crate) struct Level {
    scope: Scope,
    pub(crate) kustomization: Kustomization,
}

impl Level {
    /// Reads the folder's kustomization file, unless its content is `given`.
    pub(crate) fn open(run: &Run, folder: Arc<Folder>, given: Option<&Node>) -> Result<Self> {
        run.count_kustomization()?;
        if let Some(node) = given {
            let strictness = match run.options.ignores_unknown_fields {
                true => Strictness::Rewritten,
                false => Strictness::Kustomization,
            };
            let kustomization = Kustomization::new(&node.as_yaml_1_1(), strictness)?;
            return Ok(Self::new(folder, KUSTOMIZATION_FILES[0].into(), kustomization));
        }
        let Some(path) = kustomization_file(&*folder.fs, &folder.path)? else {
            let name = Pos::new(&folder.fs.origin(&folder.path), 0, 0).to_string();
            let name = if name.is_empty() { "." } else { &name };
            return Err(Error::input(match folder.fs.list(&folder.path) {
                Err(cause) => format!("cannot open the folder `{name}`: {cause}"),
                Ok(_) => format!("the folder `{name}` has no kustomization.yaml"),
            }));
        };
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = folder.read(run, &Text::new(&file_name, &Pos::default()))?;
        let kustomization =
            Kustomization::new(&first_document(run, &file)?, Strictness::Kustomization)?;
        Ok(Self::new(folder, file_name, kustomization))
    }

    fn new(folder: Arc<Folder>, file_name: String, kustomization: Kustomization) -> Self {
        let namespace = kustomization.namespace.clone().or_else(|| folder.outer_namespace.clone());
        Self { scope: Scope { folder, file_name, namespace }, kustomization }
    }

    /// Takes the settings that count only in the top kustomization.
    pub(crate) fn begin(&self, run: &Run) -> Result<()> {
        run.record(Recorded::new(&self.kustomization.build_metadata));
        self.offer_schema(run).map(drop)
    }

    pub(crate) fn adopt_schema(&self, run: &Run) -> Result<()> {
        if self.offer_schema(run)? {
            run.note_late_schema();
        }
        Ok(())
    }

    /// Says whether the build has taken this level's `openapi`.
    fn offer_schema(&self, run: &Run) -> Result<bool> {
        let setting = |name: &str| {
            self.kustomization.openapi.iter().find(|(key, _)| **key == *name).map(|(_, text)| text)
        };
        let file = setting("path").map(|path| self.scope.folder.read(run, path)).transpose()?;
        run.schema.adopt(file.as_ref().map(|file| (&*file.bytes, &file.origin)), setting("version"))
    }

    /// Adds to `gathered`, which for a component holds all that its parent has so far.
    pub(crate) fn build(&self, run: &Run, gathered: &mut Gathered) -> Result<()> {
        let k = &self.kustomization;
        for (entry, part) in
            k.resources.iter().zip(run.map(&k.resources, |entry| self.load(run, entry)))
        {
            let part = part?;
            if part.set.is_empty() && !self.scope.folder.place.is_remote() {
                run.empty_entry(entry, &entry.pos);
            }
            gathered.absorb(part).map_err(|error| error.at(&entry.pos))?;
        }
        gathered.set.refuse_duplicates()?;
        for tables in Tables::of_level(run, &self.scope.folder, &k.configurations, &k.crds)? {
            gathered.add_tables(&tables).map_err(|error| error.at(&k.pos))?;
        }
        let load = |entry: &Text| Ok(self.load(run, entry)?.set.into_resources());
        steps::generate(run, &self.scope, k, &load, &mut gathered.set)?;
        for entry in &k.components {
            let component = self.enter(run, entry, self.scope.folder.enter(run, entry), true)?;
            component.build(run, gathered)?;
            gathered.set.refuse_new_duplicates()?;
            // The tables are handed up, as a base's are, and may lose specs on the way.
            gathered.tables.take().map(|tables| gathered.add_tables(&tables)).transpose()?;
        }
        let tables = gathered.tables.clone().unwrap_or_else(Tables::defaults);
        steps::transform(run, &self.scope, k, &load, &tables, &mut gathered.set)?;
        let validators = plugin::configs(run, &self.scope, &k.validators, &load)?;
        plugin::validate(run, &self.scope, validators, &mut gathered.set)?;
        for var in &k.vars {
            var.bind(run, &mut gathered.set)?;
            gathered.vars.push(var.clone());
        }
        Ok(())
    }

    /// The objects of a file, or of a base, named by path or by URL.
    fn load(&self, run: &Run, entry: &Text) -> Result<Gathered> {
        let base = |folder| {
            let mut gathered = Gathered::default();
            self.enter(run, entry, folder, false)?.build(run, &mut gathered)?;
            Ok(gathered)
        };
        let file = |file: Result<File>| self.load_file(run, entry, &file?);
        let loaded = match Remote::of(entry) {
            None => self.scope.folder.resolve(entry).and_then(|found| match found {
                Entry { path, kind: EntryKind::Folder } => {
                    base(self.scope.folder.enter_resolved(entry, path))
                }
                found => file(self.scope.folder.read_resolved(run, entry, &found)),
            }),
            Some(Remote::File) => file(folder::download(run, entry)),
            Some(Remote::Git(_)) => base(self.scope.folder.enter(run, entry)),
            Some(Remote::FileOrGit(_)) => file(folder::download(run, entry)).or_else(|as_file| {
                match self.scope.folder.enter(run, entry) {
                    Err(as_git) => Err(as_file.hint(format!("nor could git fetch it: {as_git}"))),
                    folder => base(folder),
                }
            }),
        };
        loaded.map_err(|error| error.at(&entry.pos))
    }

    fn load_file(&self, run: &Run, entry: &str, file: &File) -> Result<Gathered> {
        let objects = documents::objects(run, file)?;
        run.count_objects(objects.len())?;
        let mut resources: Vec<_> =
            objects.into_iter().map(|node| Resource::new(node, &run.schema)).collect();
        if run.recorded().while_building {
            let record = self.scope.folder.place.join(entry).record();
            let text = Node::from(unitsmith_yaml::emit_in_order(&record)?);
            for each in &mut resources {
                if let Some(annotations) = each.node.at(&["metadata", "annotations"]) {
                    crate::edit::expect(annotations, Node::is_map, "a map of annotations")?;
                }
                each.node.set_at(&["metadata", "annotations", provenance::ORIGIN], text.clone());
            }
        }
        Ok(Gathered::of(resources))
    }

    fn enter(
        &self,
        run: &Run,
        entry: &Text,
        folder: Result<Folder>,
        component: bool,
    ) -> Result<Self> {
        let open = || {
            let mut folder = folder?;
            folder.outer_namespace = self.scope.namespace.clone();
            let level = Self::open(run, Arc::new(folder), None)?;
            match (level.kustomization.is_component, component) {
                (true, false) => {
                    Err(Error::input("this is a Component; list it under `components`"))
                }
                (false, true) => {
                    Err(Error::input("this is no Component; list it under `resources`"))
                }
                _ => level.adopt_schema(run).map(|()| level),
            }
        };
        open().map_err(|error| error.at(&entry.pos))
    }
}
