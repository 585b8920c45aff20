//! How this machine reaches sources: mirrors, credentials, allowed prefixes and limits.
//!
//! The caller fills these in from its arguments and its environment. A URL is checked against the
//! allowed prefixes as it is written, and only then sent to its mirror.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use unitsmith_model::{Error, Result};

use crate::{Url, consent};

/// How this machine reaches sources. None of it changes what a build produces.
#[derive(Clone)]
pub struct Settings {
    /// The folder of the [`Cache`](crate::Cache).
    pub cache: PathBuf,
    /// Addresses that are asked in the place of upstream's. The lock still names upstream.
    pub mirrors: Mirrors,
    /// Only the cache and `file://` URLs may be read.
    pub offline: bool,
    /// If given, a source's URL must lie under one of these prefixes.
    pub allowed: Option<Vec<String>>,
    /// The real path of the user's repository. A `file://` source elsewhere needs a `file://`
    /// prefix in `allowed`, or has to be in `consented`.
    pub repository: Option<PathBuf>,
    /// The real paths of folders that the user has named as sources.
    pub consented: Vec<PathBuf>,
    /// The logins that are offered to servers.
    pub credentials: Credentials,
    /// Private keys to try after the SSH agent.
    pub ssh_keys: Vec<PathBuf>,
    /// Docker's `config.json`, for logins to registries.
    pub docker_config: Option<PathBuf>,
    /// Certificate authorities to trust besides the system's.
    pub ca_file: Option<PathBuf>,
    /// Registries, with their ports, that are reached without TLS.
    pub plain_hosts: Vec<String>,
    /// So are those of published artifacts, and those on this machine.
    pub plain_http: bool,
    /// How long a server may stay silent.
    pub timeout: Duration,
    /// How often a fetch that may yet succeed is tried again.
    pub retries: u32,
    /// The pause before the first retry. It doubles each time.
    pub backoff: Duration,
    /// Called before and after a fetch, from the thread that does it.
    pub progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

/// A step of a fetch, which is named by its URL and ref.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// The fetch is about to begin.
    Started(&'a str),
    /// The fetch has ended, whether or not it succeeded.
    Finished(&'a str),
}

impl Settings {
    /// Settings with no mirror, no credentials and no limit on sources. A fetch is retried twice.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        Self {
            cache: cache.into(),
            mirrors: Mirrors::default(),
            offline: false,
            allowed: None,
            repository: None,
            consented: Vec::new(),
            credentials: Credentials::default(),
            ssh_keys: Vec::new(),
            docker_config: None,
            ca_file: None,
            plain_hosts: Vec::new(),
            plain_http: false,
            timeout: Duration::from_secs(20),
            retries: 2,
            backoff: Duration::from_millis(500),
            progress: Arc::new(|_| {}),
        }
    }

    pub(crate) fn permit(&self, url: &Url) -> Result<()> {
        if url.climbs() && url.local_path().is_none() {
            return Err(Error::input(format!("{url} has `..` in its path")));
        }
        self.allowed.as_deref().map_or(Ok(()), |allowed| check_allowed(url, allowed))?;
        self.check_consent(url)
    }

    /// A mirror is the operator's own, so this goes by the URL as it is written.
    fn check_consent(&self, url: &Url) -> Result<()> {
        let named = self.allowed.iter().flatten().filter_map(|prefix| {
            let folder = prefix.strip_prefix("file:")?.trim_start_matches('/');
            Path::new("/").join(folder).canonicalize().ok()
        });
        consent::check(url, named.chain(self.consented.iter().cloned()), self.repository.as_deref())
    }

    /// Nothing can be fetched from `url`, though the cache may have it.
    pub(crate) fn is_cut_off(&self, url: &Url) -> bool {
        self.offline && self.mirrors.apply(url).is_ok_and(|url| url.local_path().is_none())
    }

    /// The address to fetch `url` from.
    pub(crate) fn route(&self, url: &Url) -> Result<Url> {
        // A link in a Helm repository's index gets here without being a source of its own.
        self.check_consent(url)?;
        if self.is_cut_off(url) {
            return Err(Error::environment(format!(
                "{url} is not in the cache, and this run is offline"
            ))
            .hint("run once with the network, or with a mirror on disk"));
        }
        self.mirrors.apply(url)
    }

    /// Fails unless `url`, which no mirror or cache can stand in for, may be reached.
    pub(crate) fn require_network(&self, url: &Url) -> Result<()> {
        match self.offline && url.local_path().is_none() {
            true => {
                Err(Error::environment(format!("{url} cannot be reached: this run is offline")))
            }
            false => Ok(()),
        }
    }

    pub(crate) fn login(&self, url: &Url) -> Option<(String, String)> {
        url.login().or_else(|| self.credentials.find(url))
    }

    pub(crate) fn reporting<T>(&self, what: &str, fetch: impl FnOnce() -> T) -> T {
        (self.progress)(Progress::Started(what));
        let result = fetch();
        (self.progress)(Progress::Finished(what));
        result
    }
}

pub(crate) fn check_allowed(url: &Url, allowed: &[String]) -> Result<()> {
    let shown = url.to_string();
    // A prefix ends at a border, so that `example.com` does not admit `example.com.evil`.
    let admits = |prefix: &String| {
        shown.strip_prefix(prefix).is_some_and(|rest| {
            prefix.ends_with(['/', ':']) || matches!(rest, "" | ".git") || rest.starts_with('/')
        })
    };
    if !url.climbs() && allowed.iter().any(admits) {
        return Ok(());
    }
    Err(Error::input(format!("{url} is not among the allowed sources"))
        .hint(format!("allowed: {}", allowed.join(", "))))
}

fn pairs<'a>(text: &'a str, form: &str) -> Result<Vec<(&'a str, &'a str)>> {
    let pair = |entry: &'a str| {
        let pair =
            entry.split_once('=').filter(|(key, value)| !key.is_empty() && !value.is_empty());
        pair.ok_or_else(|| Error::environment(format!("each entry must have the form {form}")))
    };
    text.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(pair).collect()
}

/// `PREFIX=REPLACEMENT[,…]`. The longest prefix that fits a URL is replaced.
#[derive(Clone, Default)]
pub struct Mirrors(Vec<(String, String)>);

impl Mirrors {
    /// A login in `url` is not passed on to the mirror.
    pub(crate) fn apply(&self, url: &Url) -> Result<Url> {
        let request = url.request();
        let fitting = self.0.iter().filter(|(prefix, _)| request.starts_with(prefix));
        let Some((prefix, replacement)) = fitting.max_by_key(|(prefix, _)| prefix.len()) else {
            return Ok(url.clone());
        };
        let mirrored = format!("{replacement}{}", &request[prefix.len()..]).parse();
        mirrored.map_err(|error| Error::environment(format!("the mirror of {url}: {error}")))
    }
}

impl FromStr for Mirrors {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mirror = |(prefix, replacement): (&str, &str)| {
            let scheme = if replacement.starts_with('/') { "file://" } else { "" };
            (prefix.to_string(), format!("{scheme}{replacement}"))
        };
        Ok(Self(pairs(text, "PREFIX=REPLACEMENT")?.into_iter().map(mirror).collect()))
    }
}

/// `HOST=USER:PASSWORD[,…]`, or `HOST=TOKEN`. They are sent over HTTPS only, unless the host is
/// written `http://HOST`.
#[derive(Clone, Default)]
pub struct Credentials(Vec<(String, (String, String))>);

impl Credentials {
    fn find(&self, url: &Url) -> Option<(String, String)> {
        let is_its = |origin: &str| {
            origin
                .parse()
                .is_ok_and(|origin: Url| origin.path().is_empty() && url.shares_origin(&origin))
        };
        let entry = self.0.iter().find(|(origin, _)| is_its(origin));
        entry.map(|(_, login)| login.clone())
    }
}

impl FromStr for Credentials {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let entry = |(host, secret): (&str, &str)| {
            let scheme = if host.contains("://") { "" } else { "https://" };
            // GitHub and GitLab take a token as the password of any user.
            let (user, password) = secret.split_once(':').unwrap_or(("oauth2", secret));
            (format!("{scheme}{}", host.trim_end_matches('/')), (user.into(), password.into()))
        };
        Ok(Self(pairs(text, "HOST=USER:PASSWORD or HOST=TOKEN")?.into_iter().map(entry).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::Credentials;

    #[test]
    fn credentials_go_to_their_origin_however_its_port_is_written() {
        let credentials: Credentials = "a.test=me:pw,b.test:443=t,http://c.test=t".parse().unwrap();
        let is_sent = |url: &str| credentials.find(&url.parse().unwrap()).is_some();
        for url in ["https://a.test:443/x", "https://b.test/x", "http://c.test:80/x"] {
            assert!(is_sent(url), "{url}");
        }
        for url in ["https://a.test:8443/x", "http://a.test:443/x", "http://b.test/x"] {
            assert!(!is_sent(url), "{url}");
        }
    }
}
