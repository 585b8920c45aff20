//! Finds and renders every unit that the entry point leads to.
//!
//! For a diff, a walk puts off each chart, and each Kustomization that has to be fetched. It takes
//! those up when it is told that they are needed, and goes on to the units that they apply.

use std::collections::HashSet;

use rayon::prelude::*;
use unitsmith_model::{Error, Object, Result};

use super::builds::Builds;
use super::cluster::Cluster;
use super::found::WalkedUnit;
use super::options::{FluxOptions, FluxRepository};
use super::reconciler::Reconciler;
use super::root::Root;
use super::scope::Scope;
use super::source::Trees;
use super::unit;
use crate::spec::{
    Name, is_helm_release, is_instance, is_kustomization, is_resource_set, relative, text,
};

/// A Kustomization that renames and applies itself would go on for ever.
const MAX_UNITS: usize = 10_000;
const MAX_WALKS: usize = 6;

/// How far a walk goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// To what Kustomizations and HelmReleases apply now. That is nothing for a suspended one.
    Applied,
    /// Also to what the Flux Operator makes, and to the units that a suspended one has applied
    /// before, as those run on.
    LiveObjects,
    /// The same, but what is costly waits until it is [included](Walk::include).
    Needed,
}

pub(super) struct Walk<'a> {
    builds: &'a Builds,
    pub(super) repository: &'a FluxRepository,
    pub(super) options: &'a FluxOptions,
    reach: Reach,
    trees: Trees<'a>,
    root: Root,
    cluster: Cluster,
    included: HashSet<Name>,
    seen: HashSet<Name>,
    /// Each comes after the one that applies it.
    pub(super) found: Vec<WalkedUnit>,
}

impl<'a> Walk<'a> {
    pub(super) fn run(
        builds: &'a Builds,
        repository: &'a FluxRepository,
        options: &'a FluxOptions,
        reach: Reach,
    ) -> Result<Self> {
        let mut trees = Trees::new(&builds.sources, repository, options);
        let root = Root::find(builds, repository, options, &mut trees)?;
        let (cluster, included, seen, found) = Default::default();
        let mut walk = Self {
            builds,
            repository,
            options,
            reach,
            trees,
            root,
            cluster,
            included,
            seen,
            found,
        };
        walk.start()?;
        walk.settle()?;
        Ok(walk)
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        Scope {
            builds: self.builds,
            options: self.options,
            cluster: &self.cluster,
            trees: &self.trees,
        }
    }

    /// Renders those of the units `names` that were put off.
    pub(super) fn include(&mut self, names: &HashSet<Name>) -> Result<()> {
        self.included.extend(names.iter().cloned());
        let due = self.found.par_iter().enumerate().with_max_len(1);
        let due =
            due.filter(|(_, walked)| walked.is_deferred && names.contains(&walked.reconciler.name));
        let done: Vec<_> =
            due.map(|(at, walked)| (at, self.render(walked.reconciler.clone()))).collect();
        let mut pending = Vec::new();
        for (at, walked) in done {
            pending.extend(self.take_in(&walked, at));
            self.found[at] = walked;
        }
        self.drain(pending)?;
        self.settle()
    }

    /// Walks again until all that the units have read of each other holds.
    fn settle(&mut self) -> Result<()> {
        for _ in 0..MAX_WALKS {
            if self.cluster.is_settled() {
                return Ok(());
            }
            self.cluster.start_over();
            self.start()?;
        }
        Err(Error::input("the repository's ConfigMaps and Secrets keep changing each other")
            .hint("look for one that is substituted into itself"))
    }

    fn start(&mut self) -> Result<()> {
        let root = self.root.reconciler.clone();
        let home = root.name.namespace.clone();
        self.options.assumed.iter().for_each(|object| self.cluster.add(object, &home));
        self.seen = HashSet::from([root.name.clone()]);
        let first = self.render(root);
        let mut pending = self.take_in(&first, 0);
        self.found = vec![first];
        let orphans = self.options.orphans.iter().map(|own| Reconciler::new(own, &home, None));
        pending.extend(orphans.filter(|orphan| self.seen.insert(orphan.name.clone())));
        self.drain(pending)
    }

    fn drain(&mut self, mut pending: Vec<Reconciler>) -> Result<()> {
        while !pending.is_empty() {
            let batch = self.next_batch(&mut pending).into_par_iter().with_max_len(1);
            let batch: Vec<_> = batch.map(|reconciler| self.render(reconciler)).collect();
            for done in batch {
                pending.extend(self.take_in(&done, self.found.len()));
                self.found.push(done);
            }
            if self.seen.len() > MAX_UNITS {
                let message = format!("there are more than {MAX_UNITS} units");
                return Err(Error::input(message).hint("a Kustomization may be applying itself"));
            }
        }
        Ok(())
    }

    /// Those whose inputs are there. Charts come last, since they cost the most to render again.
    fn next_batch(&self, pending: &mut Vec<Reconciler>) -> Vec<Reconciler> {
        let turn = |walked: &Reconciler| {
            let is_ready = walked.holders().all(|name| self.cluster.peek(&name).is_some())
                && walked.source().is_none_or(|name| self.trees.is_known(&self.cluster, &name));
            (walked.is_helm(), !is_ready)
        };
        let first = pending.iter().map(turn).min();
        pending.extract_if(.., |walked| Some(turn(walked)) == first).collect()
    }

    fn render(&self, reconciler: Reconciler) -> WalkedUnit {
        let (root, Name { namespace, name, .. }) = (&self.root.reconciler.name, &reconciler.name);
        let unit = match reconciler.is_kustomization() {
            _ if reconciler.name == *root => self.root.unit.clone(),
            true if *namespace == root.namespace => name.clone(),
            true => format!("{namespace}/{name}"),
            false => reconciler.name.to_string(),
        };
        let may_wait = self.reach == Reach::Needed && !self.included.contains(&reconciler.name);
        unit::render(&self.scope(), unit, reconciler, may_wait)
    }

    /// Puts the objects of the unit at `at` into the cluster, and returns the units among them.
    fn take_in(&mut self, done: &WalkedUnit, at: usize) -> Vec<Reconciler> {
        let (parent, mut children) = (&done.reconciler, Vec::new());
        let held_back = done.held_back.iter().filter(|_| self.reach != Reach::Applied);
        let objects = done.objects().iter().chain(held_back.flat_map(|built| &built.objects));
        for object in objects.filter(|_| !parent.is_remote()) {
            self.cluster.add(object, &parent.name.namespace);
            // A chart may make an object only because it believes that the kind is served.
            if !parent.is_helm() {
                self.cluster.add_kind(object);
            }
            if self.is_unit(object, parent) {
                let mut child = Reconciler::new(object, &parent.name.namespace, Some(at));
                if !child.is_kustomization() {
                    child.secrets = done.notes.secrets.clone();
                }
                children.extend(self.seen.insert(child.name.clone()).then_some(child));
            }
        }
        children
    }

    fn is_unit(&self, object: &Object, parent: &Reconciler) -> bool {
        if is_instance(&parent.object) {
            // Its Kustomization is the root, unless the entry point itself leads Flux elsewhere.
            let path = |spec| relative(text(spec, &["path"]));
            let own = object.node().get("spec").map(path).unwrap_or_default();
            let leads_away = own != path(&self.root.reconciler.spec) && !own.contains("${");
            return is_kustomization(object) && parent.parent == Some(0) && leads_away;
        }
        // Beside a bootstrap, a FluxInstance only takes over the objects that are written there.
        let is_operated = is_resource_set(object) || is_instance(object) && !self.root.is_written;
        is_kustomization(object)
            || is_helm_release(object)
            || is_operated && self.reach != Reach::Applied
    }
}
