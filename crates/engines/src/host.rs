//! What one build reaches outside its file system, and the record of it.
//!
//! The kustomize engine asks its host for remote files, git repositories and charts. The host
//! fetches those through the sources, and notes each for the lock. A build with random values runs
//! twice, and its second host reuses the renders of the first.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use unitsmith_kustomize::{Chart, ChartOutput, ChartRequest, Charts, Engine, GitUrl, Remotes};
use unitsmith_model::{Digest, Error, Fs, Result};
use unitsmith_source::{Checkout, Download, GitRequest, LockEntry};
use unitsmith_yaml::Pos;

use crate::helm::{self, ChartFiles, HelmRequest, Output, Package, Pass};
use crate::tools::Inputs;

/// Serves the engines during one build.
pub struct Host<'a> {
    /// The files, the sources and the tools that this build may use.
    pub inputs: &'a Inputs,
    /// Which of its two outputs a chart with random values gives to kustomize.
    pub pass: Pass,
    /// Each with its repository's URL.
    checkouts: Mutex<Vec<(String, Arc<Checkout>)>>,
    downloads: Mutex<Vec<LockEntry>>,
    /// By the digests of their requests.
    charts: Mutex<BTreeMap<Digest, Arc<Output>>>,
}

/// What a build has read from outside its file system.
pub struct Reached {
    /// What the lock needs for each download and checkout, sorted by source.
    pub entries: Vec<LockEntry>,
    charts: BTreeMap<Digest, Arc<Output>>,
}

impl Reached {
    /// What each of its charts has printed.
    pub fn charts(&self) -> impl Iterator<Item = &Output> {
        self.charts.values().map(|output| &**output)
    }
}

impl<'a> Host<'a> {
    /// For the first pass of a build. End the build with [`Self::finish`].
    pub fn new(inputs: &'a Inputs) -> Self {
        let (checkouts, downloads, charts) = Default::default();
        Self { inputs, pass: Pass::First, checkouts, downloads, charts }
    }

    /// For the second pass of the build that has `reached` these charts.
    pub fn again(inputs: &'a Inputs, reached: &Reached) -> Self {
        Self { pass: Pass::Second, charts: reached.charts.clone().into(), ..Self::new(inputs) }
    }

    /// A kustomize engine that fetches through this host. With `charts` it also inflates
    /// `helmCharts`, which kustomize does only when it is asked to.
    pub fn engine(&self, charts: bool) -> Engine<'_> {
        let engine =
            Engine::new(self.inputs.fs.clone()).remotes(self).files(&self.inputs.tools.parsed);
        if charts { engine.charts(self) } else { engine }
    }

    fn keep(&self, download: Download) -> Arc<[u8]> {
        self.downloads.lock().unwrap().push(download.entry);
        download.bytes
    }

    /// Downloads a published chart, and records it for the lock.
    pub fn chart_archive(&self, repo: &str, name: &str, version: &str) -> Result<Arc<[u8]>> {
        Ok(self.keep(self.inputs.sources.chart(&repo.parse()?, name, version)?))
    }

    /// Opens a git revision. What is read of it is verified only in [`Self::finish`].
    pub fn checkout(&self, request: GitRequest) -> Result<Arc<Checkout>> {
        let url = request.url.to_string();
        let checkout = Arc::new(self.inputs.sources.checkout(request)?);
        self.checkouts.lock().unwrap().push((url, checkout.clone()));
        Ok(checkout)
    }

    /// Renders a chart. Equal requests share one output, so both passes see the same render.
    pub fn run_helm(&self, request: &HelmRequest) -> Result<Arc<Output>> {
        let key = request.digest();
        if let Some(output) = self.charts.lock().unwrap().get(&key) {
            return Ok(output.clone());
        }
        let output =
            self.inputs.tools.helm.template(self.inputs.sources.fetcher().cache(), request)?;
        Ok(self.charts.lock().unwrap().entry(key).or_insert(output).clone())
    }

    /// Lets `built` stand only if all that it read matches the lock. An error about a
    /// repository has its URL as the subject.
    pub fn finish<T>(self, built: Result<T>) -> Result<(T, Reached)> {
        let checkouts = self.checkouts.into_inner().unwrap();
        let about = |url: &str, error: Error| Error::from(error.into_finding().about(url));
        if let Some(failure) = checkouts
            .iter()
            .find_map(|(url, checkout)| Some(about(url, checkout.failure()?.clone())))
        {
            return Err(failure);
        }
        let built = built?;
        let mut entries = self.downloads.into_inner().unwrap();
        for (url, checkout) in &checkouts {
            entries.push(checkout.finish().map_err(|error| about(url, error))?);
        }
        entries.sort_by(|a, b| a.source.cmp(&b.source));
        entries.dedup();
        Ok((built, Reached { entries, charts: self.charts.into_inner().unwrap() }))
    }
}

impl Remotes for Host<'_> {
    fn file(&self, url: &str) -> Result<Arc<[u8]>> {
        Ok(self.keep(self.inputs.sources.file(&url.parse()?)?))
    }

    fn repository(&self, url: &GitUrl) -> Result<Arc<dyn Fs>> {
        let mut request = GitRequest::new(url.repo.parse()?, url.reference.clone(), &url.path);
        request.submodules = url.submodules;
        // kustomize fetches the ref by name, and no server takes a shortened commit id.
        request.abbreviations = false;
        Ok(self.checkout(request)?)
    }
}

impl Charts for Host<'_> {
    fn fetch(&self, repo: &str, name: &str, version: Option<&str>) -> Result<Chart> {
        let archive = self.chart_archive(repo, name, version.unwrap_or("*"))?;
        Ok(Chart {
            fs: Arc::new(helm::unpack(&archive, name)?),
            path: std::path::Path::new("/").join(name),
        })
    }

    fn template(&self, request: &ChartRequest) -> Result<ChartOutput> {
        let Chart { fs, path } = &request.chart;
        let (files, home) = (ChartFiles::read(&**fs, path)?, fs.origin(path));
        let mut own = HelmRequest::new(match Arc::ptr_eq(fs, &self.inputs.fs) {
            true => Package::new(files, &home),
            false => Package::published(files, &Pos::new(&home, 0, 0).to_string()),
        });
        own.release_name = request.release_name.clone();
        own.namespace = request.namespace.clone();
        own.name_template = request.name_template.clone();
        own.values = request.values.clone();
        own.api_versions = request.api_versions.clone();
        own.kube_version = request.kube_version.clone();
        own.include_crds = request.include_crds;
        own.skip_tests = request.skip_tests;
        own.skip_hooks = request.skip_hooks;
        Ok(self.run_helm(&own)?.for_kustomize(self.pass))
    }
}
