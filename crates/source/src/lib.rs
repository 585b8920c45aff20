//! Where files come from: the disk, a git revision, and remote git repositories, HTTP files,
//! Helm repositories and OCI registries behind one content-addressed [`Cache`], pinned by a [`Lock`].
//!
//! A [`Fetcher`] lives as long as the process, and fetches each thing once. [`Sources`] is a
//! fetcher under one lock.
//!
//! ```
//! use unitsmith_source::{Fetcher, Lock, LockMode, Settings, Sources};
//!
//! let upstream = unitsmith_testkit::folder([("example.com/a.yaml", "kind: A")]);
//! let mut settings = Settings::new(upstream.path().join("cache"));
//! settings.mirrors = format!("https://=file://{}/", upstream.path().display()).parse()?;
//! let sources = Sources::new(&Fetcher::new(settings), Lock::default(), LockMode::Update);
//!
//! let file = sources.file(&"https://example.com/a.yaml".parse()?)?;
//! assert_eq!(&*file.bytes, b"kind: A");
//! assert!(sources.used().to_yaml().contains("url: https://example.com/a.yaml"));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

pub mod archive;
mod branch;
mod cache;
mod cache_upkeep;
mod chart;
mod checkout;
mod consent;
mod disk;
mod fetcher;
mod forge;
mod git;
mod helm_index;
mod http;
mod lock;
mod memo;
mod oci;
mod output;
mod private;
mod retry;
mod settings;
mod sources;
mod tags;
mod tree;
mod url;
mod vendor;

pub use branch::Branch;
pub use cache::Cache;
pub use cache_upkeep::{Amount, CacheEntry};
pub use checkout::{Checkout, GitRequest};
pub use disk::{DiskFs, write_atomically};
pub use fetcher::Fetcher;
pub use forge::{Commented, Forge, MergeRequest};
pub use git::branches::{BranchHead, BranchUpdate, Branches};
pub use git::commit::{WorkingTree, is_checked_out};
pub use git::default_branch::default_branch;
pub use git::history::{Commit, commits_between};
pub use git::provenance::{Provenance, remote_url};
pub use git::revision::{Revision, repository_root};
pub use lock::{LOCK_FILE, Lock, LockChange, LockEntry};
pub use memo::Memo;
pub use oci::{Manifest, Reference, Registry};
pub use output::write_through;
pub use settings::{Credentials, Mirrors, Progress, Settings};
pub use sources::{Download, LockMode, Sources};
pub use url::Url;

/// The largest file that is read or downloaded.
const MAX_FILE_BYTES: u64 = unitsmith_yaml::MAX_BYTES as u64;
