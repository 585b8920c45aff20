//! A real helm, with its results cached. It cannot say what is random, so a chart that may have
//! anything random is run twice.

mod process;
mod volatility;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use unitsmith_model::{Digest, Error, Result};
use unitsmith_source::Cache;

use super::output::Output;
use super::request::HelmRequest;
use super::schemas;
use volatility::Volatility;

pub(super) struct Program {
    /// It is not absolute if it was looked for and not found.
    path: PathBuf,
    version: OnceLock<Result<String>>,
}

impl Program {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, version: OnceLock::new() }
    }

    pub(super) fn version(&self, cache: &Cache) -> Result<String> {
        self.version.get_or_init(|| version(cache, &self.path)).clone()
    }

    pub(super) fn template(&self, cache: &Cache, request: &HelmRequest) -> Result<Output> {
        let (version, mut arguments) = (self.version(cache)?, arguments(request));
        let key = ["helm template".into(), version, request.inputs().hex()];
        let key = Digest::of_parts(key.iter().chain(&arguments));
        let recalled = cache.recall::<[Digest; 2]>(&key);
        if let Some([Some(first), Some(second)]) =
            recalled.map(|both| both.map(|own| cache.get(&own)))
        {
            return Ok(Output::of_two_runs(first, second));
        }
        if schemas::refer_outside(request.chart.files()) {
            arguments.insert(1, "--skip-schema-validation".into());
        }
        let scratch = cache.scratch()?;
        let chart = write(request, scratch.path())
            .map_err(|cause| Error::environment(format!("cannot copy the chart: {cause}")))?;
        arguments.push(chart.into());
        let run = || process::run(&self.path, &arguments, scratch.path());
        let first = run()?;
        let second = match volatility::of(request) {
            Volatility::None => first.clone(),
            Volatility::Random => run()?,
            Volatility::Clock => {
                std::thread::sleep(std::time::Duration::from_secs(1));
                run()?
            }
        };
        cache.remember(&key, &[cache.put(&first)?, cache.put(&second)?])?;
        Ok(Output::of_two_runs(first, second))
    }
}

/// All but the chart. Each value is joined to its flag, or follows `--`, so none can be taken for
/// a flag.
fn arguments(request: &HelmRequest) -> Vec<String> {
    let switches = [
        ("--include-crds", request.include_crds),
        ("--skip-tests", request.skip_tests),
        ("--no-hooks", request.skip_hooks),
        ("--generate-name", request.release_name.is_none() && request.name_template.is_none()),
    ];
    let mut arguments = vec!["template".to_string()];
    arguments.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()));
    arguments.push(format!("--namespace={}", request.namespace.as_deref().unwrap_or("default")));
    arguments.extend(request.name_template.iter().map(|text| format!("--name-template={text}")));
    arguments
        .extend(request.kube_version.iter().map(|version| format!("--kube-version={version}")));
    arguments.extend(request.api_versions.iter().map(|api| format!("--api-versions={api}")));
    arguments
        .extend((0..request.values.len()).map(|index| format!("--values={}", values_file(index))));
    arguments.push("--".into());
    arguments.extend(request.release_name.clone());
    arguments
}

/// Returns the name that the chart has in `folder`.
fn write(request: &HelmRequest, folder: &Path) -> io::Result<&'static str> {
    for (index, values) in request.values.iter().enumerate() {
        std::fs::write(folder.join(values_file(index)), &values.text)?;
    }
    request.chart.files().write(folder)
}

fn values_file(index: usize) -> String {
    format!("values-{}.yaml", index + 1)
}

/// Starting helm takes longer than a warm build, so the answer is kept until the program changes.
fn version(cache: &Cache, program: &Path) -> Result<String> {
    if !program.is_absolute() {
        let error = Error::environment(format!("`{}` was not found", program.display()));
        return Err(error.hint("install it, or name no helm, and unitsmith renders charts itself"));
    }
    // A small file is a version manager's shim, which stays the same when helm does not.
    let metadata = program.metadata().ok().filter(|metadata| metadata.len() > 1 << 20);
    let key = metadata.map(|metadata| {
        Digest::of(format!(
            "helm version {program:?} {} {:?}",
            metadata.len(),
            metadata.modified().ok()
        ))
    });
    if let Some(version) = key.and_then(|key| cache.recall(&key)) {
        return Ok(version);
    }
    let printed =
        process::run(program, &["version".into(), "--short".into()], cache.scratch()?.path());
    let printed = printed.map_err(|error| Error::environment(error.to_string()))?;
    let version = String::from_utf8_lossy(&printed).trim().to_string();
    if !version.starts_with("v3") && !version.starts_with("v4") {
        return Err(Error::environment(format!(
            "charts need helm 3 or 4, and {} is `{version}`",
            program.display()
        )));
    }
    key.map_or(Ok(()), |key| cache.remember(&key, &version))?;
    Ok(version)
}
