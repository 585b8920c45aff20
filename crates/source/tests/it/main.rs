//! Sources against real git, a real registry and local servers.

mod cache;
mod charts;
mod clones;
mod files;
mod git;
mod transports;

use std::path::Path;
use std::time::Duration;

use unitsmith_model::{Fs, Result, UnitSource};
use unitsmith_source::{Fetcher, GitRequest, Lock, LockMode, Settings, Sources};

/// Settings with the cache in `home/cache`, and `https://` served from `home`.
fn settings(home: &Path) -> Settings {
    let mut settings = Settings::new(home.join("cache"));
    settings.mirrors = format!("https://={}/", home.display()).parse().unwrap();
    settings.backoff = Duration::from_millis(1);
    settings
}

fn offline(home: &Path) -> Settings {
    let mut settings = Settings::new(home.join("cache"));
    settings.offline = true;
    settings
}

/// A new run.
fn run(settings: Settings, lock: &Lock, mode: LockMode) -> Sources {
    Sources::new(&Fetcher::new(settings), lock.clone(), mode)
}

fn update(settings: Settings) -> Sources {
    run(settings, &Lock::default(), LockMode::Update)
}

/// Reads one file of a repository.
fn read(sources: &Sources, url: &str, at: &str, file: &str) -> Result<(String, UnitSource)> {
    let checkout = sources.checkout(GitRequest::new(url.parse()?, Some(at.into()), "base"))?;
    let bytes = checkout.read(&Path::new("/").join(file)).unwrap();
    Ok((String::from_utf8(bytes).unwrap(), checkout.finish()?.source))
}
