//! What a published artifact says of the working tree that it was built from.

use std::path::Path;

use git2::Repository;

use crate::Url;

/// Where the files of a working tree come from, as far as git knows.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The URL of `origin`, without credentials.
    pub source: Option<String>,
    /// `sha1:COMMIT` or `sha256:COMMIT`, as Flux writes a revision.
    pub revision: Option<String>,
    /// A tracked file differs from that commit.
    pub modified: bool,
    /// The name and the address that git would commit with.
    pub author: Option<(String, String)>,
}

impl Provenance {
    /// Reads the repository that `folder` is in. Outside a repository, all fields are empty.
    pub fn of(folder: &Path) -> Self {
        let Ok(repository) = Repository::discover(folder) else { return Self::default() };
        let head = repository.head().and_then(|head| head.peel_to_commit()).ok();
        let changes = repository.statuses(Some(&mut super::status_options()));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            source: remote_url(folder, "origin").map(|url| url.to_string()),
            revision: head.map(|commit| format!("{}:{}", repository.object_format(), commit.id())),
            modified: changes.is_ok_and(|changes| !changes.is_empty()),
            author: repository
                .author_from_env()
                .ok()
                .map(|author| (text(author.name_bytes()), text(author.email_bytes()))),
        }
    }
}

/// The URL of a remote of the repository that `folder` is in.
pub fn remote_url(folder: &Path, name: &str) -> Option<Url> {
    let repository = Repository::discover(folder).ok()?;
    let url = String::from_utf8_lossy(repository.find_remote(name).ok()?.url_bytes()).into_owned();
    if url.starts_with('/') { format!("file://{url}") } else { url }.parse().ok()
}
