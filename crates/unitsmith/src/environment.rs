//! All that is read from the environment.
//!
//! The libraries read no variables, and are handed settings made here. An empty variable counts as
//! one that is not set. `HELP` is also the list against which misspelt names are found, so a new
//! variable belongs in it.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use unitsmith_model::{Error, Result};
use unitsmith_source::{Forge, MergeRequest, Settings};

pub(crate) const HELP: &str = "\
Environment:
  UNITSMITH_CACHE            The cache's folder [default: ~/.cache/unitsmith]
  UNITSMITH_MIRROR           PREFIX=REPLACEMENT[,…] rewrites source URLs
  UNITSMITH_CREDENTIALS      HOST=USER:PASSWORD[,…] or HOST=TOKEN, for sources over HTTPS
  UNITSMITH_SSH_KEY          A private key for sources over SSH
  UNITSMITH_ALLOWED_SOURCES  PREFIX[,…] refuses any other source URL, and opens file:// folders
  UNITSMITH_TIMEOUT          Seconds that a server may stay silent [default: 20]
  UNITSMITH_PLAIN_HTTP       HOST[:PORT][,…] are registries without TLS
  UNITSMITH_VERIFY_KEY       A cosign key that every oci:// side must be signed with
  UNITSMITH_COMMENT_TOKEN    For `comment` [default: GITHUB_TOKEN, on GitHub]
  UNITSMITH_HELM             A helm program that renders charts in the place of the built-in engine
  KUBECONFIG                 The cluster of status, timeline and drift
  KUBEBUILDER_ASSETS         A folder with etcd and kube-apiserver, for rehearse

Exit codes: 0 fine, 1 the input is at fault, 2 it could not run.";

fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .and_then(|value| std::path::absolute(value).ok())
}

fn text(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn parsed<T: FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Option<T>> {
    text(name)
        .map(|text| text.parse().map_err(|cause| Error::environment(format!("{name}: {cause}"))))
        .transpose()
}

pub(crate) fn settings() -> Result<Settings> {
    let home = env::home_dir();
    let caches = path("XDG_CACHE_HOME").or(home.as_ref().map(|home| home.join(".cache")));
    let cache = path("UNITSMITH_CACHE").or(caches.map(|folder| folder.join("unitsmith")));
    let mut settings = Settings::new(cache.ok_or_else(|| {
        Error::environment("there is no home folder for the cache").hint("set UNITSMITH_CACHE")
    })?);
    settings.mirrors = parsed("UNITSMITH_MIRROR")?.unwrap_or_default();
    settings.credentials = parsed("UNITSMITH_CREDENTIALS")?.unwrap_or_default();
    settings.allowed = text("UNITSMITH_ALLOWED_SOURCES")
        .map(|list| list.split(',').map(|prefix| prefix.trim().into()).collect());
    settings.timeout = parsed::<u32>("UNITSMITH_TIMEOUT")
        .map_err(|error| error.hint("give whole seconds, such as 20"))?
        .map_or(settings.timeout, |seconds| Duration::from_secs(seconds.into()));
    let usual = home.iter().flat_map(|home| {
        ["id_ed25519", "id_ecdsa", "id_rsa"].map(|key| home.join(".ssh").join(key))
    });
    settings.ssh_keys = path("UNITSMITH_SSH_KEY").into_iter().chain(usual).collect();
    let docker = path("DOCKER_CONFIG").or(home.map(|home| home.join(".docker")));
    settings.docker_config = docker.map(|folder| folder.join("config.json"));
    let plain = text("UNITSMITH_PLAIN_HTTP").unwrap_or_default();
    settings.plain_hosts = plain.split(',').map(|host| host.trim().into()).collect();
    Ok(settings)
}

/// Fails for a variable that is nearly one of ours. Such a one may leave a guard off.
pub(crate) fn check_names() -> Result<()> {
    let known = || HELP.split_whitespace().filter(|word| word.starts_with("UNITSMITH_"));
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_near =
            |known_name: &&str| *known_name != name && strsim::osa_distance(known_name, &name) <= 2;
        if let Some(own) =
            known().find(is_near).filter(|_| known().all(|known_name| known_name != name))
        {
            let error = Error::environment(format!("{name} is not read"));
            return Err(error.hint(format!("did you mean {own}?")));
        }
    }
    Ok(())
}

/// The real helm that the user has asked for, if any.
pub(crate) fn helm() -> Option<PathBuf> {
    text("UNITSMITH_HELM").map(|name| named_helm(&name))
}

/// One that is not found stays a bare name, which is an error once a chart needs it.
pub(crate) fn named_helm(name: &str) -> PathBuf {
    program(name).unwrap_or_else(|| name.into())
}

/// By its path, or on `PATH`.
pub(crate) fn program(name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return std::path::absolute(name).ok();
    }
    // A relative entry would let the workspace supply its own program.
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|file| file.is_absolute() && file.is_file())
}

/// etcd or kube-apiserver, where controller-runtime's tests look for them, or on `PATH`.
pub(crate) fn server_program(name: &str) -> Option<PathBuf> {
    match server_folder() {
        Some(folder) => Some(folder.join(name)).filter(|file| file.is_file()),
        None => program(name),
    }
}

/// Once it is set, `PATH` is not searched: that may have another version of Kubernetes.
pub(crate) fn server_folder() -> Option<PathBuf> {
    path("KUBEBUILDER_ASSETS")
}

/// Those that exist. That none does is an error only if `KUBECONFIG` names some.
pub(crate) fn kubeconfigs() -> Result<Vec<PathBuf>> {
    let Some(named) = text("KUBECONFIG") else {
        let usual = env::home_dir().map(|home| home.join(".kube/config"));
        return Ok(usual.into_iter().filter(|file| file.exists()).collect());
    };
    let files: Vec<_> = env::split_paths(&named).filter(|file| file.exists()).collect();
    (Some(files).filter(|files| !files.is_empty()))
        .ok_or_else(|| Error::environment(format!("KUBECONFIG names no file that exists: {named}")))
}

/// The host and port of the API server, inside a pod.
pub(crate) fn own_cluster() -> Option<(String, String)> {
    text("KUBERNETES_SERVICE_HOST").zip(text("KUBERNETES_SERVICE_PORT"))
}

pub(crate) fn forbids_color() -> bool {
    text("NO_COLOR").is_some() || text("TERM").is_some_and(|term| term == "dumb")
}

pub(crate) fn verify_key() -> Option<String> {
    text("UNITSMITH_VERIFY_KEY")
}

/// The one that this CI job runs for. None if the job was given no token to comment with, as for
/// a fork.
pub(crate) fn merge_request() -> Result<Option<MergeRequest>> {
    let needed = |name: &str| {
        text(name).ok_or_else(|| {
            Error::environment(format!("{name} is not set")).hint(
                "run this in a GitLab merge request pipeline, or a GitHub pull request workflow",
            )
        })
    };
    let own_token = text("UNITSMITH_COMMENT_TOKEN");
    let (forge, api, project, number, token) = if text("GITHUB_ACTIONS").is_some() {
        let number = needed("GITHUB_REF")?
            .strip_prefix("refs/pull/")
            .and_then(|rest| rest.split('/').next()?.parse().ok());
        (
            Forge::GitHub,
            "GITHUB_API_URL",
            "GITHUB_REPOSITORY",
            number,
            own_token.or(text("GITHUB_TOKEN")),
        )
    } else {
        let number = needed("CI_MERGE_REQUEST_IID")?.parse().ok();
        (Forge::GitLab, "CI_API_V4_URL", "CI_MERGE_REQUEST_PROJECT_ID", number, own_token)
    };
    let number = number
        .ok_or_else(|| Error::environment("this job does not run for a merge or pull request"))?;
    let (api, project) = (needed(api)?.parse().map_err(Error::of_usage)?, needed(project)?);
    Ok(token.map(|token| MergeRequest { forge, api, project, number, token }))
}

/// kustomize's own variable.
pub(crate) fn wants_managed_by_label() -> bool {
    text("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|value| value == "on")
}
