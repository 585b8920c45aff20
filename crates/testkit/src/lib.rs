//! Finds the outside tools and data that tests compare against.
//!
//! A test that lacks one says that it was skipped, and passes. With `UNITSMITH_TEST_NO_SKIP` set,
//! as in CI, it fails.
//!
//! ```
//! let folder = unitsmith_testkit::folder([("base/a.yaml", "kind: A")]);
//! assert!(folder.path().join("base/a.yaml").is_file());
//! ```

mod api_server;
mod browser;
mod git;
mod process;
mod registry;
mod rng;
mod server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub use api_server::ApiServer;
pub use browser::browse;
pub use git::{commit, git};
pub use process::Process;
pub use registry::Registry;
pub use rng::{Rng, seeds};
pub use server::{Request, Server, reply};
pub use tempfile::TempDir;

/// The root of this repository.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// A program on `PATH`. `helm` is Helm 4 there, and `helm3` is Helm 3.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.or_else(|| skip(&format!("`{name}` is not on PATH")))
}

/// A path in the outside test data: `UNITSMITH_TEST_DATA`, or `shared` beside the repository.
pub fn shared(path: &str) -> Option<PathBuf> {
    let root = env::var_os("UNITSMITH_TEST_DATA");
    let root = root.map_or_else(|| repository().join("../shared"), PathBuf::from);
    root.join(path).canonicalize().ok().or_else(|| skip(&format!("the test data lacks {path}")))
}

fn skip(why: &str) -> Option<PathBuf> {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(env::var_os("UNITSMITH_TEST_NO_SKIP").is_none(), "{test} may not be skipped: {why}");
    // `eprintln!` would be captured, and a passing test's output is never shown.
    std::io::stderr().write_all(format!("skipped {test}: {why}\n").as_bytes()).unwrap();
    None
}

/// A temporary folder that holds `files`.
pub fn folder(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.into_iter().for_each(|(path, content)| write(folder.path().join(path), content));
    folder
}

/// Writes a file, and makes the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Fails unless the file at `path` in this repository holds `text`. With
/// `UNITSMITH_TEST_REGENERATE` set, it writes the file.
#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    let file = repository().join(path);
    if env::var_os("UNITSMITH_TEST_REGENERATE").is_some() {
        write(&file, text);
    }
    let stored = fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(
        stored == text,
        "{path} is stale: run `UNITSMITH_TEST_REGENERATE=1 cargo test -p unitsmith generated`"
    );
}
