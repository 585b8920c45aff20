//! kustomize's syntax for a remote base.

use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(27);

/// A folder in a git repository.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct GitUrl {
    /// What `git clone` would be given. It may hold credentials.
    pub repo: String,
    /// A tag, branch or commit; `None` for the default branch.
    pub reference: Option<String>,
    /// The folder, with no slash at either end; empty for the root.
    pub path: String,
    /// Whether submodules are fetched too. As in kustomize they are, unless the URL's `submodules`
    /// parameter says no.
    pub submodules: bool,
    /// The URL's `timeout` parameter, or kustomize's default if that is missing or malformed.
    pub timeout: Duration,
}

/// What a `resources` entry that is a URL stands for.
#[derive(Clone, PartialEq, Eq)]
pub enum Remote {
    /// A single file of objects, fetched over HTTP.
    File,
    /// A folder of a git repository, which is built as a kustomization.
    Git(GitUrl),
    /// The text does not tell. As in kustomize, it is a file if that reads as objects.
    FileOrGit(GitUrl),
}

impl Remote {
    /// `None` for a local path.
    ///
    /// kustomize downloads every `http(s)` entry before it tries git. Where the URL shows that this
    /// would fetch a web page, the download is left out, so that a build can run from its lock.
    pub fn of(entry: &str) -> Option<Self> {
        let git = GitUrl::parse(entry);
        if !is_http(entry) {
            return git.map(Self::Git);
        }
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let rest = address.split_once("://").unwrap_or_default().1;
        let named_as_file = [".yaml", ".yml", ".json"].iter().any(|end| rest.ends_with(end));
        let Some(git) = git.filter(|_| !named_as_file) else { return Some(Self::File) };
        let download = rest.split('/').any(|part| part == "raw" || part == "releases");
        let marked = ["//", ".git/", "/_git/"].iter().any(|mark| rest.contains(mark))
            || rest.ends_with(".git");
        let likely = rest.starts_with("github.com/") || parameter(query, "ref").is_some();
        Some(if marked || (likely && !download) { Self::Git(git) } else { Self::FileOrGit(git) })
    }
}

pub(crate) fn is_http(entry: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| strip_any_case(entry, scheme).is_some())
}

/// The URL as messages may show it: without a user, a password or a query, other than `ref`.
pub(crate) fn shown(url: &str) -> String {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let address = match address.split_once("://") {
        Some((scheme, rest)) => {
            let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            format!("{scheme}://{}{path}", host.rsplit('@').next().unwrap_or(host))
        }
        None => address.to_string(),
    };
    parameter(query, "ref").map_or(address.clone(), |name| format!("{address}?ref={name}"))
}

impl GitUrl {
    /// `None` if kustomize would take `text` for a local path.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, rest) = split_host(strip_any_case(address, "git::").unwrap_or(address))?;
        let (repo, path) = split_path(rest, host == "file://");
        let escapes = unitsmith_model::normalize(path.trim_start_matches('/').as_ref());
        if repo.is_empty() || escapes.starts_with("..") {
            return None;
        }
        let flag = |text: String| !matches!(&*text, "0" | "f" | "F" | "false" | "False" | "FALSE");
        Some(Self {
            repo: host + repo,
            reference: parameter(query, "ref").or_else(|| parameter(query, "version")),
            path: path.trim_matches('/').to_string(),
            submodules: parameter(query, "submodules").is_none_or(flag),
            timeout: parameter(query, "timeout")
                .and_then(|text| duration(&text))
                .unwrap_or(DEFAULT_TIMEOUT),
        })
    }
}

impl std::fmt::Debug for GitUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}//{}", shown(&self.repo), self.path)?;
        self.reference.as_ref().map_or(Ok(()), |name| write!(f, "?ref={name}"))
    }
}

fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Everything up to the repository's path, in the spelling that git is given, and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let schemes = ["ssh://", "https://", "http://", "file://"];
    let (scheme, rest) = schemes
        .into_iter()
        .find_map(|scheme| Some((scheme, strip_any_case(address, scheme)?)))
        .unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.into(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, rest) = match rest.find('@') {
        Some(at) if is_user(&rest[..at]) => rest.split_at(at + 1),
        _ => ("", rest),
    };
    let on_github = ["github.com/", "github.com:"].iter().find_map(|h| strip_any_case(rest, h));
    match on_github {
        Some(rest) if scheme == "ssh://" || !user.is_empty() => {
            Some((format!("{user}github.com:"), rest))
        }
        Some(rest) => Some(("https://github.com/".into(), rest)),
        None if scheme.is_empty() && user.is_empty() => None,
        None => {
            let end = rest.find(|c| c == '/' || (c == ':' && scheme.is_empty()))?;
            Some((format!("{scheme}{user}{}", &rest[..=end]), &rest[end + 1..]))
        }
    }
}

/// The repository's path, and the folder in it.
fn split_path(path: &str, all_is_repo: bool) -> (&str, &str) {
    let after_slashes = |from: usize, count: usize| {
        let slash = path[from..].match_indices('/').nth(count - 1);
        path.split_at(slash.map_or(path.len(), |(at, _)| from + at))
    };
    if let Some(at) = path.find("_git/") {
        after_slashes(at, 2)
    } else if let Some(at) = path.find("//").or_else(|| Some(path.find(".git")? + 4)) {
        path.split_at(at)
    } else if all_is_repo {
        (path, "")
    } else {
        after_slashes(0, 2)
    }
}

/// The first value of `key`, percent-decoded, unless it is empty.
fn parameter(query: &str, key: &str) -> Option<String> {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))?;
    let value = value.replace('+', " ");
    let decoded = percent_encoding::percent_decode_str(&value).decode_utf8_lossy();
    (!decoded.is_empty()).then(|| decoded.into_owned())
}

/// Whole seconds, or Go's `1m30s`.
fn duration(text: &str) -> Option<Duration> {
    let mut seconds = text.parse::<u32>().map_or(0.0, f64::from);
    let mut rest = if seconds > 0.0 { "" } else { text };
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(char::is_alphabetic)?);
        let (unit, tail) = tail.split_at(tail.find(char::is_numeric).unwrap_or(tail.len()));
        let units = [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 1e-3)];
        seconds += number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        rest = tail;
    }
    Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_repository_folder_and_ref() {
        for (text, repo, path, reference) in [
            ("github.com/a/b/c/d?ref=v1", "https://github.com/a/b", "c/d", Some("v1")),
            ("git@github.com:a/b.git/c", "git@github.com:a/b.git", "c", None),
            ("ssh://git@GitHub.com/a/b//c/", "git@github.com:a/b", "c", None),
            (
                "git::https://h.example/a/b/c//d?version=2",
                "https://h.example/a/b/c",
                "d",
                Some("2"),
            ),
            ("https://h.example/o/p/_git/r/d/e", "https://h.example/o/p/_git/r", "d/e", None),
            ("me@h.example:a/b?ref=x%2Fy", "me@h.example:a/b", "", Some("x/y")),
            ("file:///srv/a/b/c", "file:///srv/a/b/c", "", None),
        ] {
            let url = GitUrl::parse(text).unwrap();
            assert_eq!((&*url.repo, &*url.path, url.reference.as_deref()), (repo, path, reference));
        }
        for local in ["../base", "/srv/base", "h.example/a/b", "https://h.example/a/b//../c"] {
            assert_eq!(GitUrl::parse(local), None, "{local}");
        }
    }

    #[test]
    fn reads_timeout_and_submodules() {
        let url = |query: &str| GitUrl::parse(&format!("github.com/a/b?{query}")).unwrap();
        assert_eq!(url("timeout=1m30s").timeout.as_secs(), 90);
        assert_eq!(url("timeout=5").timeout.as_secs(), 5);
        assert_eq!(url("timeout=soon").timeout, DEFAULT_TIMEOUT);
        assert!(!url("submodules=false").submodules && url("submodules=maybe").submodules);
    }

    #[test]
    fn tells_a_download_from_a_repository() {
        let kind = |text| match Remote::of(text) {
            None => "local",
            Some(Remote::File) => "file",
            Some(Remote::Git(_)) => "git",
            Some(Remote::FileOrGit(_)) => "either",
        };
        assert_eq!(kind("https://github.com/a/b/releases/download/v1/all.yaml"), "file");
        assert_eq!(kind("https://github.com/a/b/config?ref=v1"), "git");
        assert_eq!(kind("https://h.example/api/files/a/raw?ref=main"), "either");
        assert_eq!(kind("base"), "local");
    }

    #[test]
    fn credentials_are_not_shown() {
        assert_eq!(shown("https://me:pw@h.example/a?token=t&ref=v1"), "https://h.example/a?ref=v1");
    }
}
