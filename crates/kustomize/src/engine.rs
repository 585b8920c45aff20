//! The entry points.
//!
//! An [`Engine`] holds the options, and each build gets a fresh [`Run`]. Bases are built in
//! parallel. In kustomize a base's `openapi` counts only for what is read after it, so a build that
//! meets one is run again in order.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use unitsmith_model::{Finding, Fs, Object, Result};
use unitsmith_yaml::{Node, Pos};

use crate::finish::Finished;
use crate::folder::Folder;
use crate::level::{self, Level};
use crate::options::{LoadRestrictor, Options, Reorder};
use crate::run::{Run, Schedule};
use crate::{Charts, ParsedFiles, Remotes, file_names, finish};

/// A kustomization in a stack of them.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    /// Its paths are relative to this.
    pub folder: &'a Path,
    /// The content of a `kustomization.yaml`; `None` for the one that the folder has.
    pub kustomization: Option<&'a Node>,
}

/// The objects that a kustomization builds, and what was noticed on the way.
#[derive(Debug, Clone)]
pub struct Build {
    /// In the order in which `kustomize build` prints them.
    pub objects: Vec<Object>,
    /// What kustomize keeps quiet about: warnings, or notes where the file is upstream's.
    pub findings: Vec<Finding>,
    /// Entries in the `resources` of a layer, or of a local base, that gave no object.
    pub empty_entries: Vec<(String, Pos)>,
}

/// A build as text, which costs less than [`Build`] does.
#[derive(Debug, Clone)]
pub struct Printed {
    /// Each object as YAML. `kustomize build` prints them with `---` lines between.
    pub documents: Vec<String>,
    /// For each document, the file that `kustomize build -o FOLDER` writes it to. It is made of
    /// the object's name, and so may hold any character.
    pub file_names: Vec<String>,
    /// The same as [`Build::findings`].
    pub findings: Vec<Finding>,
}

/// Builds kustomizations from one file system. It is cheap to clone.
#[derive(Clone)]
pub struct Engine<'a>(pub(crate) Options<'a>);

impl<'a> Engine<'a> {
    /// An engine with the defaults of `kustomize build`. It reads only from `fs`, until it is given
    /// a way to remote bases and charts.
    pub fn new(fs: Arc<dyn Fs>) -> Self {
        Self(Options {
            fs,
            remotes: None,
            charts: None,
            files: None,
            restrictor: LoadRestrictor::default(),
            reorder: Reorder::default(),
            managed_by_label: false,
            ignores_unknown_fields: false,
            kube_version: None,
            api_versions: &[],
        })
    }

    /// Without this, a URL in a kustomization is an error.
    pub fn remotes(self, remotes: &'a dyn Remotes) -> Self {
        Self(Options { remotes: Some(remotes), ..self.0 })
    }

    /// Without this, `helmCharts` is an error.
    pub fn charts(self, charts: &'a dyn Charts) -> Self {
        Self(Options { charts: Some(charts), ..self.0 })
    }

    /// Shares parsed files with other builds.
    pub fn files(self, files: &'a ParsedFiles) -> Self {
        Self(Options { files: Some(files), ..self.0 })
    }

    /// Sets which files a kustomization may name, as kustomize's `--load-restrictor` does.
    pub fn load_restrictor(self, restrictor: LoadRestrictor) -> Self {
        Self(Options { restrictor, ..self.0 })
    }

    /// Sets the order of the output, as kustomize's `--reorder` does.
    pub fn reorder(self, reorder: Reorder) -> Self {
        Self(Options { reorder, ..self.0 })
    }

    /// As if the top kustomization had `buildMetadata: [managedByLabel]`.
    pub fn managed_by_label(self, managed_by_label: bool) -> Self {
        Self(Options { managed_by_label, ..self.0 })
    }

    /// In a kustomization that is given inline, as Flux does in the one that it rewrites.
    pub fn ignoring_unknown_fields(self, ignores_unknown_fields: bool) -> Self {
        Self(Options { ignores_unknown_fields, ..self.0 })
    }

    /// For the charts that have no `kubeVersion`, or no `apiVersions`, of their own.
    pub fn capabilities(self, kube_version: Option<&'a str>, api_versions: &'a [String]) -> Self {
        Self(Options { kube_version, api_versions, ..self.0 })
    }

    /// Builds a folder's kustomization file. `folder` is absolute, or a git URL.
    pub fn build(&self, folder: &Path) -> Result<Build> {
        self.build_layers(&[Layer { folder, kustomization: None }], Vec::new())
    }

    /// Builds `kustomization` as if it were a file in `folder`. The `seed` objects come before its
    /// resources.
    pub fn build_inline(
        &self,
        folder: &Path,
        kustomization: &Node,
        seed: Vec<Node>,
    ) -> Result<Build> {
        self.build_layers(&[Layer { folder, kustomization: Some(kustomization) }], seed)
    }

    /// Builds a stack in which each layer is the first resource of the next, as a base is of an
    /// overlay. The `seed` objects are the first resource of the first.
    pub fn build_layers(&self, layers: &[Layer], seed: Vec<Node>) -> Result<Build> {
        self.run(layers, &seed, |run, nodes| {
            let (findings, empty_entries) = run.into_reports();
            Ok(Build { objects: in_order(nodes, marked_object)?, findings, empty_entries })
        })
    }

    /// [`build`](Self::build), for a caller that needs only the text.
    pub fn print(&self, folder: &Path) -> Result<Printed> {
        self.run(&[Layer { folder, kustomization: None }], &[], |run, finished| {
            let nodes: Vec<_> = finished.into_iter().map(|object| object.node).collect();
            let file_names = file_names::of(&run.schema, &nodes);
            let documents = in_order(nodes, |node| Ok(unitsmith_yaml::emit(node)?))?;
            Ok(Printed { documents, file_names, findings: run.into_reports().0 })
        })
    }

    fn run<T>(
        &self,
        layers: &[Layer],
        seed: &[Node],
        present: impl FnOnce(Run, Vec<Finished>) -> Result<T>,
    ) -> Result<T> {
        let own_files = ParsedFiles::default();
        let attempt = |schedule| {
            let run = Run::new(&self.0, self.0.files.unwrap_or(&own_files), schedule);
            let nodes = stack(&run, layers, seed);
            (run, nodes)
        };
        let (run, nodes) = match attempt(Schedule::Parallel) {
            (run, _) if run.depends_on_order() => attempt(Schedule::InOrder),
            done => done,
        };
        present(run, nodes?)
    }
}

fn stack(run: &Run, layers: &[Layer], seed: &[Node]) -> Result<Vec<Finished>> {
    let open =
        |layer: &Layer| Level::open(run, Folder::top(run, layer.folder)?, layer.kustomization);
    let levels = layers.iter().map(open).collect::<Result<Vec<_>>>()?;
    let Some(top) = levels.last() else { return Ok(Vec::new()) };
    top.begin(run)?;
    let mut gathered = level::seeded(run, seed)?;
    for level in &levels {
        level.adopt_schema(run)?;
        level.build(run, &mut gathered)?;
    }
    finish::finish(run, &top.kustomization, gathered)
}

fn marked_object(Finished { node, base_flags }: &Finished) -> Result<Object> {
    let (mut object, overridden) = (Object::new(node)?, base_flags.overridden_in(node));
    if !overridden.is_empty() {
        object.marks_mut().base_flags = overridden;
    }
    Ok(object)
}

/// Maps in parallel, and fails with the first error by position, not by time.
fn in_order<N: Send, T: Send>(
    nodes: Vec<N>,
    map: impl Fn(&N) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let results: Vec<_> = nodes.into_par_iter().with_max_len(4).map(|node| map(&node)).collect();
    results.into_iter().collect()
}
