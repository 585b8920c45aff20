//! Renders plans: each distinct unit once, in parallel, and then one release for each plan.
//!
//! Each unit of each plan becomes a job, and jobs with the same digest are one. A fleet of overlays
//! that differ in a few units therefore costs little more than one overlay.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use unitsmith_engines::{Host, Inputs};
use unitsmith_kustomize::Engine;
use unitsmith_model::{Digest, Finding, Fs, Object, Release, Result, Unit};
use unitsmith_source::{LockMode, Sources};
use unitsmith_workspace::{Plan, PlannedUnit};

use crate::cache::{RenderCache, Store};
use crate::job::Job;
use crate::published::PublishedFiles;
use crate::rendered::Rendered;

/// What the renderers of one run share.
#[derive(Clone)]
pub struct Tools {
    /// The tools of the kustomize and Helm engines, which the reader of Flux repositories takes
    /// too.
    pub engines: unitsmith_engines::Tools,
    store: Option<Arc<Store>>,
}

impl Tools {
    /// `helm` is a program that renders charts in the place of the built-in engine.
    pub fn new(helm: Option<PathBuf>) -> Self {
        Self { engines: unitsmith_engines::Tools::new(helm), store: None }
    }

    /// The same tools, with no render in memory.
    pub fn afresh(&self) -> Self {
        let store = self.store.as_ref().map(|store| Arc::new(Store::new(store.program.clone())));
        Self { engines: self.engines.clone(), store }
    }

    /// Tools that follow each field of a chart to its template's line and its values. The cache
    /// has no room for those, so they render afresh.
    pub fn tracing(&self) -> Self {
        Self { engines: self.engines.tracing(), store: None }
    }

    /// Keeps renders between runs of `program`, which is the running binary.
    pub fn caching(self, program: PathBuf) -> Self {
        Self { store: Some(Arc::new(Store::new(program))), ..self }
    }
}

/// Renders from one file system under one lock. A unit is rendered once, however many overlays
/// have the same recipe for it.
pub struct Renderer {
    pub(crate) inputs: Inputs,
    cached: RenderCache,
    published: PublishedFiles,
    /// With whether its objects were loaded.
    rendered: RwLock<HashMap<Digest, (Arc<Rendered>, bool)>>,
}

/// A release whose units lack their objects, and what stands for those. It costs far less, as
/// the objects of a cached render are not loaded.
pub struct Outline {
    /// The release, with its findings but without objects.
    pub release: Release,
    /// For each unit that rendered, a digest of its objects.
    pub contents: Vec<Option<Digest>>,
}

impl Renderer {
    /// A renderer that reads local files from `fs`, and remote ones through `sources`.
    pub fn new(fs: Arc<dyn Fs>, sources: Sources, tools: &Tools) -> Self {
        let inputs = Inputs { fs, sources, tools: tools.engines.clone() };
        let (published, rendered) = Default::default();
        Self { inputs, cached: RenderCache::new(tools.store.clone()), published, rendered }
    }

    /// Lets a copy of the workspace at another path, or in git, share cached renders with this one.
    pub fn in_workspace(mut self, root: &Path) -> Self {
        self.cached.root = root.into();
        self
    }

    /// Its remote sources, which know what the renders so far have used.
    pub fn sources(&self) -> &Sources {
        &self.inputs.sources
    }

    /// The files that were read beside the units' sources.
    pub fn published(&self) -> &PublishedFiles {
        &self.published
    }

    /// Runs `build` with an engine that can reach remote sources and, if `charts`, helm.
    pub fn with_engine<T>(
        &self,
        charts: bool,
        build: impl FnOnce(Engine<'_>) -> Result<T>,
    ) -> Result<T> {
        let host = Host::new(&self.inputs);
        let built = build(host.engine(charts));
        Ok(host.finish(built)?.0)
    }

    /// Renders one plan. A unit that fails is marked so, and the release's findings say why.
    pub fn release(&self, plan: &Plan) -> Release {
        self.releases(std::slice::from_ref(plan)).remove(0)
    }

    /// One release for each plan. All their units render in parallel.
    pub fn releases(&self, plans: &[Plan]) -> Vec<Release> {
        self.run(plans, true).into_iter().map(|outline| outline.release).collect()
    }

    /// One outline for each plan, for a caller that needs findings and digests but no objects.
    pub fn outlines(&self, plans: &[Plan]) -> Vec<Outline> {
        self.run(plans, false)
    }

    /// The objects that a snapshot lists for a unit that has rendered: its own, and the Flux objects
    /// that install its chart.
    pub fn listed(&self, plan: &Plan, unit: &PlannedUnit) -> Result<Vec<Object>> {
        let Some(job) = Job::new(&self.cached.root, &plan.flux, unit)? else {
            return Ok(Vec::new());
        };
        let known = self.rendered.read().unwrap().get(&job.digest).cloned();
        let rendered = match known {
            Some((rendered, true)) => rendered,
            _ => Arc::new(self.cached.render(&self.inputs, &job, true)),
        };
        if let Some(failure) = rendered.findings.first().filter(|_| rendered.failed) {
            return Err(failure.clone().into());
        }
        Ok([&rendered.objects[..], &rendered.delivered[..rendered.installers.len()]].concat())
    }

    /// What `derive` gives for `key`. It is kept between runs, as renders are.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        key: &Digest,
        derive: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let cache = self.inputs.sources.fetcher().cache();
        let Some(key) = self.cached.store.as_ref().and_then(|store| store.key(cache, key)) else {
            return derive();
        };
        let keep = |value: &T| drop(cache.remember(&key, value));
        cache.recall(&key).map_or_else(|| derive().inspect(keep), Ok)
    }

    fn run<'a>(&self, plans: &'a [Plan], with_objects: bool) -> Vec<Outline> {
        let jobs = |plan: &'a Plan| {
            Vec::from_iter(
                plan.units.iter().map(|unit| Job::new(&self.cached.root, &plan.flux, unit)),
            )
        };
        let jobs: Vec<_> = plans.par_iter().map(jobs).collect();
        let mut missing: BTreeMap<_, _> =
            // A unit whose definition is broken or refused has no job.
            jobs.iter().flatten().flatten().flatten().map(|job| (job.digest, job)).collect();
        let known = self.rendered.read().unwrap();
        missing.retain(|digest, _| {
            known.get(digest).is_none_or(|(_, loaded)| with_objects && !loaded)
        });
        drop(known);
        Vec::from_iter(missing).into_par_iter().with_max_len(1).for_each(|(digest, job)| {
            let mut rendered = self.cached.render(&self.inputs, job, with_objects);
            if !with_objects && self.cached.store.is_some() {
                rendered.set_lists(Default::default());
            }
            let loaded = with_objects || self.cached.store.is_none();
            let mut known = self.rendered.write().unwrap();
            // Another call may have loaded the objects meanwhile, and relies on finding them.
            if known.get(&digest).is_none_or(|(_, was_loaded)| !was_loaded) {
                known.insert(digest, (Arc::new(rendered), loaded));
            }
        });
        plans
            .par_iter()
            .zip(&jobs)
            .map(|(plan, jobs)| self.assemble(plan, jobs, with_objects))
            .collect()
    }

    fn assemble(&self, plan: &Plan, jobs: &[Result<Option<Job>>], with_objects: bool) -> Outline {
        let mut release = Release::new(&plan.overlay);
        release.from = plan.from.clone();
        release.kubernetes = plan.kubernetes.clone();
        release.flux = plan.flux.clone();
        release.migrations = plan.migrations.clone();
        release.waivers = plan.waivers.clone();
        release.findings = plan.findings.clone();
        let (mut contents, mut unknown) = (Vec::new(), Vec::new());
        let (known, broken) =
            (self.rendered.read().unwrap(), Rendered { failed: true, ..Rendered::default() });
        for (planned, job) in plan.units.iter().zip(jobs) {
            let refused;
            let rendered = match job {
                Ok(Some(job)) => &known[&job.digest].0,
                Ok(None) => &broken,
                Err(error) => {
                    refused = Rendered::from(error.clone());
                    &refused
                }
            };
            let unit = add_unit(&mut release, describe(planned), rendered);
            // An outline has no use for them, unless it is made to learn what the lock must hold.
            if with_objects || self.sources().mode() != LockMode::Enforce {
                unknown.extend(self.published.fill(self.sources(), &rendered.wanted, unit));
            }
            let tells_upgrades = rendered.facts.as_ref().is_some_and(|facts| facts.tells_upgrades);
            if let Ok(Some(job)) = job
                && tells_upgrades
                && !rendered.installers.is_empty()
            {
                unit.upgrader = Some(job.upgrader(&self.inputs));
            }
            if with_objects && !unit.failed {
                let migration =
                    plan.migrations.iter().find(|migration| migration.name == planned.name);
                let defined = unitsmith_flux::unit_kustomization(&plan.flux, unit, &planned.flux)
                    .and_then(|kustomization| {
                        unit.definitions = [&[kustomization], &rendered.installers[..]].concat();
                        migration
                            .map_or(Ok(()), |migration| unitsmith_flux::run_once(unit, migration))
                    });
                match defined {
                    Ok(()) => unitsmith_flux::describe(unit, rendered.chart.clone()),
                    Err(error) => {
                        unit.failed = true;
                        release.findings.push(error.into_finding().in_unit(&planned.name));
                    }
                }
            }
            contents.push(rendered.content);
        }
        for unit in release.units.iter_mut().filter(|_| !with_objects) {
            (unit.objects, unit.delivered) = Default::default();
        }
        release.findings.extend(unknown);
        release.guard_findings();
        Outline { release, contents }
    }
}

fn describe(planned: &PlannedUnit) -> Unit {
    let mut unit = Unit::new(&planned.name);
    unit.version = planned.version.clone();
    unit.previous_version = planned.previous_version.clone();
    unit.depends_on = planned.depends_on.iter().map(|edge| edge.unit.clone()).collect();
    unit.migration = planned.migration;
    unit.rules = planned.rules.clone();
    unit.pos = planned.pos.clone();
    unit
}

/// Adds `unit` to `release` with what was rendered. A finding without a place gets the unit's.
pub(crate) fn add_unit<'a>(
    release: &'a mut Release,
    mut unit: Unit,
    rendered: &Rendered,
) -> &'a mut Unit {
    rendered.fill(&mut unit);
    let placed = |finding: Finding| {
        if finding.pos.file().is_some() { finding } else { finding.at(&unit.pos) }
    };
    release.findings.extend(
        rendered.findings.iter().cloned().map(|finding| placed(finding).in_unit(&unit.name)),
    );
    release.units.push_mut(unit)
}
