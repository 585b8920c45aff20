//! `helm template`, with its results cached.

mod chance;
mod files;
mod process;
mod request;
mod schemas;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use unitsmith_model::{Digest, Error, Result};
use unitsmith_source::{Cache, Memo};

use chance::Chance;
pub use files::ChartFiles;
pub(crate) use files::{MAX_BYTES, MAX_FILES, unpack};
pub use request::HelmRequest;

/// The helm program, and what it has printed.
pub struct Helm {
    program: Option<PathBuf>,
    version: OnceLock<Result<String>>,
    outputs: Memo<Digest, Result<[Vec<u8>; 2]>>,
}

impl Helm {
    pub(crate) fn new(program: Option<PathBuf>) -> Self {
        Self { program, version: OnceLock::new(), outputs: Memo::default() }
    }

    fn program(&self) -> Result<&Path> {
        self.program.as_deref().ok_or_else(|| {
            Error::environment("charts need helm, which was not found").hint("install helm 3 or 4")
        })
    }

    pub fn version(&self, cache: &Cache) -> Result<String> {
        self.version.get_or_init(|| version(cache, self.program()?)).clone()
    }

    /// What two runs print. They differ if the chart uses randomness.
    pub fn template(&self, cache: &Cache, request: &HelmRequest) -> Result<[Vec<u8>; 2]> {
        let (program, version) = (self.program()?, self.version(cache)?);
        let mut arguments = request.arguments();
        let values = Digest::of_parts(&request.values).hex();
        let key = ["helm template".into(), version, request.chart.digest().hex(), values];
        let key = Digest::of_parts(key.iter().chain(&arguments));
        self.outputs.get(key, || {
            let recalled = cache.recall::<[Digest; 2]>(&key);
            if let Some([Some(first), Some(second)]) =
                recalled.map(|both| both.map(|it| cache.get(&it)))
            {
                return Ok([first, second]);
            }
            if schemas::refer_outside(&request.chart) {
                arguments.insert(1, "--skip-schema-validation".into());
            }
            let scratch = cache.scratch()?;
            let chart = request.write(scratch.path());
            arguments.push(
                chart
                    .map_err(|cause| Error::environment(format!("cannot copy the chart: {cause}")))?
                    .into(),
            );
            let run = || process::run(program, &arguments, scratch.path());
            let first = run()?;
            let second = match chance::of(request) {
                Chance::None => first.clone(),
                Chance::Random => run()?,
                Chance::Clock => {
                    std::thread::sleep(std::time::Duration::from_secs(1));
                    run()?
                }
            };
            cache.remember(&key, &[cache.put(&first)?, cache.put(&second)?])?;
            Ok([first, second])
        })
    }
}

/// Starting helm takes longer than a warm build, so the answer is kept until the program changes.
fn version(cache: &Cache, program: &Path) -> Result<String> {
    // A small file is a version manager's shim, which stays the same when helm does not.
    let metadata = program.metadata().ok().filter(|metadata| metadata.len() > 1 << 20);
    let key = metadata.map(|it| {
        Digest::of(format!("helm version {program:?} {} {:?}", it.len(), it.modified().ok()))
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
