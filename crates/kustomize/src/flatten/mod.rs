//! Copies a tree of kustomizations with all that is remote made local, and proves the copy.
//!
//! Nothing is rendered: each kustomization keeps its text, apart from its URLs, so that whoever
//! builds the copy can still add patches and variables.

mod localize;
mod names;
mod references;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use unitsmith_model::{Code, Error, Fs, Result};
use unitsmith_yaml::Pos;

use crate::git_url::shown;
use crate::{
    Chart, ChartOutput, ChartRequest, Charts, Engine, KUSTOMIZATION_FILES, LoadRestrictor, Remote,
};
use localize::Localizer;
use tree::{Copy, Links};

/// Contents by their path from the top of the tree.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A copy of a tree of kustomizations that builds without a network.
#[derive(Debug, Clone)]
pub struct Flattened {
    /// Contents by their path from the top of the tree.
    pub files: Files,
    /// Each link to a folder of the tree, and that folder. Both are from the top.
    pub links: Links,
    /// How many kustomizations the tree has.
    pub folders: usize,
    /// What was fetched, without credentials, sorted.
    pub sources: Vec<String>,
}

impl Engine<'_> {
    /// The tree at `root`, less the folder `except`. Fails with an error for each folder at fault.
    pub fn flatten(&self, root: &Path, except: &Path) -> Result<Flattened, Vec<Error>> {
        let (mut files, links) =
            tree::read(&*self.0.fs, root, except).map_err(|error| vec![error])?;
        let is_kustomization =
            |path: &&PathBuf| KUSTOMIZATION_FILES.iter().any(|name| path.ends_with(name));
        let kustomizations: Vec<_> = files.keys().filter(is_kustomization).cloned().collect();
        if kustomizations.is_empty() {
            let error = Error::input("there is no kustomization in or below this folder");
            return Err(vec![error.at(&Pos::new(&self.0.fs.origin(root), 0, 0))]);
        }
        let localized: Vec<_> =
            kustomizations.par_iter().map(|file| Localizer::run(self, root, file)).collect();
        let (mut sources, mut outcomes) = (Vec::new(), Vec::new());
        for localized in localized {
            outcomes.push(localized.and_then(|localized| {
                sources.extend(localized.sources);
                localized.added.iter().try_for_each(|(path, new)| match files.get(path) {
                    Some(old) if old != new => {
                        Err(Error::input("this file is in the way of a local copy of a remote one")
                            .at(&Pos::new(&self.0.fs.origin(&root.join(path)), 0, 0)))
                    }
                    _ => Ok(()),
                })?;
                files.extend(localized.added.into_iter().chain(localized.edited));
                Ok(localized.is_component)
            }));
        }
        let copy: Arc<dyn Fs> = Arc::new(Copy::new(root, &files, &links));
        let failure = |(file, outcome): (&PathBuf, Result<bool>)| {
            let file = root.join(file);
            let folder = file.parent().unwrap_or(root);
            let proven = outcome.and_then(|is_component| self.prove(&copy, folder, is_component));
            let doing = format!("cannot flatten `{}`", Pos::new(&self.0.fs.origin(folder), 0, 0));
            Some(proven.err()?.context(doing).at(&Pos::new(&self.0.fs.origin(&file), 0, 0)))
        };
        let failures: Vec<_> =
            kustomizations.par_iter().zip(outcomes).filter_map(failure).collect();
        if !failures.is_empty() {
            return Err(failures);
        }
        sources.sort();
        sources.dedup();
        Ok(Flattened { files, links, folders: kustomizations.len(), sources })
    }

    /// The copy is built by an engine that cannot fetch. Both build as Flux does, unrestricted.
    fn prove(&self, copy: &Arc<dyn Fs>, folder: &Path, is_component: bool) -> Result<()> {
        let before = match self.clone().load_restrictor(LoadRestrictor::None).build(folder) {
            // It may need the objects of whoever uses it.
            Err(_) if is_component => return Ok(()),
            before => before?,
        };
        if let Some((entry, pos)) =
            before.empty_entries.iter().find(|(entry, _)| Remote::of(entry).is_some())
        {
            let error = Error::input(format!("`{}` contributes no objects", shown(entry)));
            return Err(error.code(Code::EmptyOutput).at(pos));
        }
        let local_charts = self.0.charts.map(LocalCharts);
        let mut engine = Engine::new(copy.clone()).load_restrictor(LoadRestrictor::None);
        engine.0.charts = local_charts.as_ref().map(|charts| charts as &dyn Charts);
        let after = engine.build(folder).map_err(|error| {
            Error::input(format!("its copy does not build: {}", error.finding().message))
                .hint("flatten a folder that holds all the files that this one uses")
        })?;
        let mut pairs = before.objects.iter().zip(&after.objects);
        match pairs.find(|(old, new)| old.yaml() != new.yaml()) {
            Some((old, new)) => {
                let mut lines = old.yaml().lines().zip(new.yaml().lines());
                let line = lines.find(|(old, new)| old != new).map_or("", |(old, _)| old);
                let key = line.split_once(": ").map(|(key, _)| format!(", at `{}`", key.trim()));
                let message =
                    format!("its copy builds {} differently{}", old.id(), key.unwrap_or_default());
                Err(Error::input(message).hint(
                    "a URL that reaches the output, as through `buildMetadata` or an alias, \
                     cannot be made local",
                ))
            }
            None if before.objects.len() == after.objects.len() => Ok(()),
            None => Err(Error::input("its copy builds another number of objects")),
        }
    }
}

struct LocalCharts<'a>(&'a dyn Charts);

impl Charts for LocalCharts<'_> {
    fn fetch(&self, _: &str, name: &str, _: Option<&str>) -> Result<Chart> {
        Err(Error::input(format!("the chart `{name}` is still remote")))
    }

    fn template(&self, request: &ChartRequest) -> Result<ChartOutput> {
        self.0.template(request)
    }
}
