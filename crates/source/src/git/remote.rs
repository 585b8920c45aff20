//! Gets one ref of a remote repository into a local one.
//!
//! A shallow fetch of that ref is tried first, and a full one if the server cannot do that, or the
//! ref may be a commit id. A repository on disk is opened where it is.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};

use git2::{AutotagOption, ErrorClass, ErrorCode, FetchOptions, ObjectFormat, Oid, ProxyOptions};
use git2::{RemoteCallbacks, RemoteRedirect, RemoteUpdateFlags, Repository, RepositoryInitOptions};
use unitsmith_model::{Error, Result};

use super::{auth, failed};
use crate::retry::{Failure, retry};
use crate::{Cache, Settings, Url};

const FETCHED_HEAD: &str = "refs/unitsmith/head";

/// How a ref names its commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// It is expected to move.
    Branch,
    /// A tag, or the whole id.
    Fixed,
    Abbreviation,
}

pub(super) struct Found {
    pub(super) repository: Repository,
    pub(super) commit: Oid,
    pub(super) naming: Naming,
    _scratch: Option<tempfile::TempDir>,
}

/// `url` is the address after mirrors. No `reference` means the default branch.
pub(super) fn find(settings: &Settings, url: &Url, reference: Option<&str>) -> Result<Found> {
    let reference = reference.filter(|name| *name != "HEAD");
    if let Some(name) = reference
        && !git2::Reference::is_valid_name(&format!("refs/tags/{name}"))
    {
        return Err(Error::input(format!("{name:?} is not a valid git ref")));
    }
    if let Some(path) = url.local_path() {
        let repository = open_local(&path)?;
        let found = resolve(&repository, reference, "HEAD");
        let (commit, naming) = found.ok_or_else(|| missing(&repository, reference))?;
        return Ok(Found { repository, commit, naming, _scratch: None });
    }
    retry(settings, || {
        let mut error = None;
        for (refspecs, shallow) in attempts(reference) {
            let scratch = Cache::new(&settings.cache).scratch()?;
            let repository = match fetch(settings, url, scratch.path(), &refspecs, shallow) {
                Ok(repository) => repository,
                // Not every server can send one commit alone.
                Err(Failure::Final(cause)) if shallow => {
                    error = Some(cause);
                    continue;
                }
                Err(failure) => return Err(failure),
            };
            if let Some((commit, naming)) = resolve(&repository, reference, FETCHED_HEAD) {
                return Ok(Found { repository, commit, naming, _scratch: Some(scratch) });
            }
            error = Some(missing(&repository, reference));
            if !reference.is_some_and(may_be_commit) {
                break;
            }
        }
        Err(error.expect("there is always an attempt").into())
    })
}

fn open_local(path: &Path) -> Result<Repository> {
    // Servers take a name with or without `.git`, so a mirror on disk does too.
    let other = match path.extension() {
        Some(extension) if extension == "git" => path.with_extension(""),
        _ => path.with_added_extension("git"),
    };
    Repository::open(path).or_else(|cause| {
        Repository::open(other).map_err(|_| match cause.code() {
            ErrorCode::NotFound => Error::environment("there is no such repository"),
            _ => failed(cause),
        })
    })
}

fn may_be_commit(name: &str) -> bool {
    (7..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn candidates(name: &str) -> Vec<String> {
    match name.starts_with("refs/") {
        true => vec![name.into()],
        false => vec![format!("refs/tags/{name}"), format!("refs/heads/{name}")],
    }
}

/// The refspecs of a shallow fetch, then of the full one to fall back on.
fn attempts(reference: Option<&str>) -> [(Vec<String>, bool); 2] {
    let specs = |name| candidates(name).iter().map(|name| format!("+{name}:{name}")).collect();
    let exact: Vec<_> = match reference {
        None => vec![format!("+HEAD:{FETCHED_HEAD}")],
        Some(name) if matches!(name.len(), 40 | 64) && may_be_commit(name) => vec![name.into()],
        Some(name) => specs(name),
    };
    let full = if reference.is_some_and(may_be_commit) { specs("*") } else { exact.clone() };
    [(exact, true), (full, false)]
}

fn resolve(repository: &Repository, reference: Option<&str>, head: &str) -> Option<(Oid, Naming)> {
    let names = reference.map_or_else(|| vec![head.into()], candidates);
    let named = names.iter().find_map(|name| {
        let commit = repository.find_reference(name).ok()?.peel_to_commit().ok()?;
        Some((
            commit.id(),
            if name.starts_with("refs/tags/") { Naming::Fixed } else { Naming::Branch },
        ))
    });
    named.or_else(|| {
        let id = reference.filter(|name| may_be_commit(name))?;
        let commit = repository.find_commit_by_prefix(id).ok()?.id();
        let is_whole = id.len() == 2 * commit.as_bytes().len();
        Some((commit, if is_whole { Naming::Fixed } else { Naming::Abbreviation }))
    })
}

fn missing(repository: &Repository, reference: Option<&str>) -> Error {
    let name = reference.unwrap_or("HEAD");
    let error = Error::input(format!("the repository has no tag, branch or commit `{name}`"));
    let Ok(tags) = repository.tag_names(None) else { return error };
    error.suggest(name, tags.iter_bytes().filter_map(|tag| str::from_utf8(tag).ok()))
}

/// The names of a repository's tags. `url` is the address after mirrors.
pub(crate) fn tags(settings: &Settings, url: &Url) -> Result<Vec<String>> {
    if let Some(path) = url.local_path() {
        let names = open_local(&path)?.tag_names(None).map_err(failed)?;
        return Ok(names.iter_bytes().map(|name| String::from_utf8_lossy(name).into()).collect());
    }
    let refs = retry(settings, || advertised(settings, url))?;
    let names = refs.iter().filter_map(|(name, _)| name.strip_prefix("refs/tags/"));
    Ok(names.filter(|name| !name.ends_with("^{}")).map(String::from).collect())
}

/// The commit that the tag `name` points to now. It asks once, and fetches no content.
pub(crate) fn tag(settings: &Settings, url: &Url, name: &str) -> Result<Option<Oid>> {
    if let Some(path) = url.local_path() {
        let found = resolve(&open_local(&path)?, Some(name), "HEAD");
        return Ok(found.filter(|(_, naming)| *naming != Naming::Branch).map(|(commit, _)| commit));
    }
    let refs = advertised(settings, url).map_err(Failure::into_error)?;
    let full = &candidates(name)[0];
    // An annotated tag is listed twice: as itself, and with `^{}` as its commit.
    let find = |wanted: &str| refs.iter().find(|(name, _)| name == wanted).map(|(_, id)| *id);
    Ok(find(&format!("{full}^{{}}")).or_else(|| find(full)))
}

/// Every ref that the server has.
fn advertised(settings: &Settings, url: &Url) -> Result<Vec<(String, Oid)>, Failure> {
    let scratch = Cache::new(&settings.cache).scratch()?;
    let repository = Repository::init_bare(scratch.path()).map_err(failed)?;
    watched(settings, url, move |address, callbacks| {
        let mut remote = repository.remote_anonymous(address)?;
        // Fetching a ref that no repository has connects with the options of a fetch.
        let connected = remote.download(&["refs/unitsmith/none"], Some(&mut options(callbacks)));
        if !remote.object_format().is_ok_and(|format| format != ObjectFormat::Sha1) {
            connected?;
        }
        Ok(remote.list()?.iter().map(|head| (head.name().into(), head.oid())).collect())
    })
}

/// Fetches into a new repository below `folder`. That must hash as the server's does, which shows
/// only once it has answered, so the rarer SHA-256 takes a second try.
pub(crate) fn fetch(
    settings: &Settings,
    url: &Url,
    folder: &Path,
    refspecs: &[String],
    shallow: bool,
) -> Result<Repository, Failure> {
    let attempt = |format: ObjectFormat| {
        let mut init = RepositoryInitOptions::new();
        init.bare(true).external_template(false).object_format(format);
        let repository = Repository::init_opts(folder.join(format.str()), &init).map_err(failed)?;
        let refspecs = refspecs.to_vec();
        watched(settings, url, move |address, callbacks| {
            let mut options = options(callbacks);
            options.depth(shallow.into());
            let mut remote = repository.remote_anonymous(address)?;
            // `fetch` would hang up, and forget the format.
            let fetched = remote.download(&refspecs, Some(&mut options));
            if remote.object_format().is_ok_and(|theirs| theirs != format) {
                return Ok(None);
            }
            fetched?;
            remote.update_tips(None, RemoteUpdateFlags::empty(), AutotagOption::None, None)?;
            drop(remote);
            Ok(Some(repository))
        })
    };
    match attempt(ObjectFormat::Sha1)? {
        Some(repository) => Ok(repository),
        None => attempt(ObjectFormat::Sha256)?.ok_or_else(|| {
            Error::environment("the repository uses neither SHA-1 nor SHA-256").into()
        }),
    }
}

fn options(callbacks: RemoteCallbacks<'_>) -> FetchOptions<'_> {
    let mut proxy = ProxyOptions::new();
    proxy.auto();
    let mut options = FetchOptions::new();
    // A redirect to another host would be offered this host's credentials.
    options.follow_redirects(RemoteRedirect::None);
    options.remote_callbacks(callbacks).proxy_options(proxy).download_tags(AutotagOption::None);
    options
}

/// libgit2's timeouts are process-wide and unsafe to set, so `work` runs on a thread that is
/// abandoned if the server falls silent.
pub(crate) fn watched<T: Send + 'static>(
    settings: &Settings,
    url: &Url,
    work: impl FnOnce(&str, RemoteCallbacks<'_>) -> Result<T, git2::Error> + Send + 'static,
) -> Result<T, Failure> {
    let (sender, events) = mpsc::channel();
    let (own_settings, url) = (settings.clone(), url.clone());
    std::thread::spawn(move || {
        let alive = || sender.send(None).is_ok();
        let mut callbacks = RemoteCallbacks::new();
        callbacks.credentials(auth::credentials(&own_settings, &url));
        callbacks.transfer_progress(|_| alive()).sideband_progress(|_| alive());
        callbacks.push_transfer_progress(|_, _, _| drop(sender.send(None)));
        // Nobody listens any more after a timeout.
        sender.send(Some(work(&url.request(), callbacks))).ok();
    });
    loop {
        match events.recv_timeout(settings.timeout) {
            Ok(None) => {}
            Ok(Some(result)) => return result.map_err(classify),
            Err(RecvTimeoutError::Timeout) => {
                let message = format!("the server was silent for {:?}", settings.timeout);
                return Err(Failure::Transient(Error::environment(message), None));
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::environment("the fetch stopped unexpectedly").into());
            }
        }
    }
}

fn classify(cause: git2::Error) -> Failure {
    let message = cause.message();
    let is_transient = match cause.class() {
        ErrorClass::Http => ["code: 5", "code: 429"].iter().any(|status| message.contains(status)),
        ErrorClass::Net => {
            !["resolve", "shallow", "specific object"].iter().any(|word| message.contains(word))
        }
        ErrorClass::Os | ErrorClass::Indexer => true,
        _ => false,
    };
    if cause.code() == ErrorCode::Auth {
        Failure::Denied(failed(cause))
    } else if is_transient {
        Failure::Transient(failed(cause), None)
    } else {
        Failure::Final(failed(cause))
    }
}
