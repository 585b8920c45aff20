//! What one build reaches outside its file system, and the record of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use unitsmith_kustomize::{Chart, ChartRequest, Charts, Engine, GitUrl, Remotes};
use unitsmith_model::{Error, Fs, Result};
use unitsmith_source::{Checkout, Download, GitRequest, LockEntry};

use crate::helm::{self, ChartFiles, HelmRequest};
use crate::tools::Inputs;

/// Which of a chart's two renders a build is given.
#[derive(Clone, Copy)]
pub enum Pass {
    First,
    Second,
}

/// Serves the engines during one build.
pub struct Host<'a> {
    pub inputs: &'a Inputs,
    pass: Pass,
    /// Each with its repository's URL.
    checkouts: Mutex<Vec<(String, Arc<Checkout>)>>,
    downloads: Mutex<Vec<LockEntry>>,
    ran_helm: AtomicBool,
    varies: AtomicBool,
}

/// What a build has read from outside its file system.
pub struct Reached {
    pub entries: Vec<LockEntry>,
    pub ran_helm: bool,
    /// A chart's two renders differ.
    pub varies: bool,
}

impl<'a> Host<'a> {
    pub fn new(inputs: &'a Inputs, pass: Pass) -> Self {
        let (checkouts, downloads, ran_helm, varies) = Default::default();
        Self { inputs, pass, checkouts, downloads, ran_helm, varies }
    }

    pub fn engine(&self, charts: bool) -> Engine<'_> {
        let engine =
            Engine::new(self.inputs.fs.clone()).remotes(self).files(&self.inputs.tools.parsed);
        if charts { engine.charts(self) } else { engine }
    }

    fn keep(&self, download: Download) -> Arc<[u8]> {
        self.downloads.lock().unwrap().push(download.entry);
        download.bytes
    }

    pub fn chart_archive(&self, repo: &str, name: &str, version: &str) -> Result<Arc<[u8]>> {
        Ok(self.keep(self.inputs.sources.chart(&repo.parse()?, name, version)?))
    }

    pub fn checkout(&self, request: GitRequest) -> Result<Arc<Checkout>> {
        let url = request.url.to_string();
        let checkout = Arc::new(self.inputs.sources.checkout(request)?);
        self.checkouts.lock().unwrap().push((url, checkout.clone()));
        Ok(checkout)
    }

    pub fn run_helm(&self, request: &HelmRequest) -> Result<Vec<u8>> {
        let cache = self.inputs.sources.fetcher().cache();
        let [first, second] = self.inputs.tools.helm.template(cache, request)?;
        self.ran_helm.store(true, Ordering::Relaxed);
        self.varies.fetch_or(first != second, Ordering::Relaxed);
        Ok(match self.pass {
            Pass::First => first,
            Pass::Second => second,
        })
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
        let (ran_helm, varies) = (self.ran_helm.into_inner(), self.varies.into_inner());
        Ok((built, Reached { entries, ran_helm, varies }))
    }
}

impl Remotes for Host<'_> {
    fn file(&self, url: &str) -> Result<Arc<[u8]>> {
        Ok(self.keep(self.inputs.sources.file(&url.parse()?)?))
    }

    fn repository(&self, url: &GitUrl) -> Result<Arc<dyn Fs>> {
        let mut request = GitRequest::new(url.repo.parse()?, url.reference.clone(), &url.path);
        request.submodules = url.submodules;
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

    fn template(&self, request: &ChartRequest) -> Result<Vec<u8>> {
        let mut own = HelmRequest::new(ChartFiles::read(&*request.chart.fs, &request.chart.path)?);
        own.release_name = request.release_name.clone();
        own.namespace = request.namespace.clone();
        own.name_template = request.name_template.clone();
        own.values = request.values.clone();
        own.api_versions = request.api_versions.clone();
        own.kube_version = request.kube_version.clone();
        own.include_crds = request.include_crds;
        own.skip_tests = request.skip_tests;
        own.skip_hooks = request.skip_hooks;
        self.run_helm(&own)
    }
}
