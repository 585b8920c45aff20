//! A source's address. It keeps credentials out of everything that is shown, and decides which
//! other addresses may have them.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use unitsmith_model::{Error, Result};

/// A query parameter whose name holds one of these carries a credential.
const SECRET_PARAMETERS: [&str; 6] = ["token", "secret", "password", "sig", "credential", "key"];

/// A source's address: `SCHEME://…`, or git's `user@host:path`. It is shown, and locked, without
/// its credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    /// Empty for `user@host:path`.
    scheme: String,
    userinfo: Option<String>,
    /// With its port.
    host: String,
    /// From the `/` or `:` that ends the host.
    rest: String,
}

impl Url {
    pub(crate) fn scheme(&self) -> &str {
        if self.scheme.is_empty() { "ssh" } else { &self.scheme }
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn is_http(&self) -> bool {
        matches!(self.scheme(), "http" | "https")
    }

    /// Where a `file://` URL points.
    pub(crate) fn local_path(&self) -> Option<PathBuf> {
        let path = self.rest.split('?').next().unwrap_or_default();
        (self.scheme == "file").then(|| decode(&format!("{}{path}", self.host)).into())
    }

    /// The user and password that are written in an HTTP URL.
    pub(crate) fn login(&self) -> Option<(String, String)> {
        let userinfo =
            self.userinfo.as_deref().filter(|_| self.is_http() || self.scheme == "oci")?;
        let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
        Some((decode(user), decode(password)))
    }

    /// What to ask the server for: the query is whole, and the login is left to a header.
    pub(crate) fn request(&self) -> String {
        let scheme = if self.scheme.is_empty() { "" } else { "://" };
        let user = match self.userinfo.as_deref().filter(|_| self.scheme() == "ssh") {
            Some(userinfo) => format!("{}@", userinfo.split(':').next().unwrap_or_default()),
            None => String::new(),
        };
        format!("{}{scheme}{user}{}{}", self.scheme, self.host, self.rest)
    }

    /// It has a `..` segment, with which it could leave a mirror or an allowed prefix.
    pub(crate) fn climbs(&self) -> bool {
        let path = self.rest.split('?').next().unwrap_or_default();
        decode(path).split(['/', '\\', ':']).any(|segment| segment == "..")
    }

    /// `target`, read as a link in a page of this folder. The login stays on its own host.
    pub(crate) fn join(&self, target: &str) -> Result<Self> {
        if let Ok(mut absolute) = target.parse::<Self>() {
            if absolute.shares_origin(self) {
                absolute.userinfo = absolute.userinfo.or(self.userinfo.clone());
            }
            return Ok(absolute);
        }
        if target.starts_with("//") {
            return self.join(&format!("{}:{target}", self.scheme()));
        }
        let (path, query) = self.rest.split_at(self.rest.find('?').unwrap_or(self.rest.len()));
        let (start, path) = path.split_at(path.len().min(1));
        let mut segments: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        if target.starts_with('/') {
            segments.clear();
        }
        for segment in target.trim_start_matches('/').split('/') {
            match segment {
                "." => {}
                ".." => drop(segments.pop()),
                _ => segments.push(segment),
            }
        }
        let start = if start.is_empty() { "/" } else { start };
        let query = if target.contains('?') { "" } else { query };
        Ok(Self { rest: format!("{start}{}{query}", segments.join("/")), ..self.clone() })
    }

    /// Where a `Location` header leads from here. It may not give up TLS.
    pub(crate) fn redirect(&self, location: &str) -> Result<Self> {
        let path = self.rest.split('?').next().unwrap_or_default();
        let folder = path.rsplit_once('/').unwrap_or_default().0;
        let next = Self { rest: folder.into(), ..self.clone() }.join(location)?;
        if !next.is_http() || (self.scheme(), next.scheme()) == ("https", "http") {
            let message = format!("the server redirects to {next}, which is not HTTPS");
            return Err(Error::environment(message));
        }
        Ok(next)
    }

    /// The scheme, host and port are the same, so that one may have the other's credentials.
    pub(crate) fn shares_origin(&self, other: &Self) -> bool {
        self.scheme == other.scheme && self.authority().eq_ignore_ascii_case(other.authority())
    }

    /// The host, with its port unless that is the scheme's own. A server behind a proxy often
    /// spells that one out in a `Location`.
    fn authority(&self) -> &str {
        let usual = match self.scheme() {
            "https" => 443,
            "http" => 80,
            _ => return &self.host,
        };
        match self.host.rsplit_once(':') {
            Some((name, port)) if port.is_empty() || port.parse() == Ok(usual) => name,
            _ => &self.host,
        }
    }

    /// Without credentials, and with git's `user@host:path` spelled as the URL that Flux needs.
    pub fn for_flux(&self) -> String {
        let shown = self.to_string();
        match shown.split_once(':').filter(|_| self.scheme.is_empty()) {
            Some((host, path)) => format!("ssh://{host}/{}", path.trim_start_matches('/')),
            None => shown,
        }
    }

    /// Both name one repository, though perhaps by other protocols.
    pub fn is_same_repository(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|url| {
            let host = if url.scheme == "oci" {
                url.host.as_str()
            } else {
                url.host.split(':').next().unwrap_or_default()
            };
            (host.to_ascii_lowercase(), url.path().trim_end_matches(".git"))
        });
        a == b
    }

    /// Without its query, and the marks at its ends.
    pub(crate) fn path(&self) -> &str {
        self.rest.split('?').next().unwrap_or_default().trim_start_matches(':').trim_matches('/')
    }

    pub(crate) fn with_parameter(&self, name: &str, value: &str) -> Self {
        let mark = if self.rest.contains('?') { '&' } else { '?' };
        Self { rest: format!("{}{mark}{name}={}", self.rest, encode(value)), ..self.clone() }
    }
}

pub(crate) fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text is never quoted here: what does not parse cannot be redacted.
        let wrong = |why: &str| Error::input(format!("this is not a source URL: {why}"));
        if text.contains(char::is_control) {
            return Err(wrong("it holds a control character"));
        }
        let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (scheme, tail, end) = match text.split_once("://").filter(|(s, _)| is_scheme(s)) {
            Some((scheme, tail)) => (scheme.to_ascii_lowercase(), tail, tail.find(['/', '?'])),
            None => {
                let end = text
                    .find([':', '/'])
                    .filter(|&end| text[..end].contains('@') || text[end..].starts_with(':'));
                (String::new(), text, Some(end.ok_or_else(|| wrong("it has no scheme"))?))
            }
        };
        if !matches!(scheme.as_str(), "" | "https" | "http" | "ssh" | "git" | "file" | "oci") {
            return Err(wrong(&format!("`{scheme}://` is not supported")));
        }
        let (authority, rest) = tail.split_at(end.unwrap_or(tail.len()));
        let (userinfo, host) = match authority.rsplit_once('@') {
            Some((userinfo, host)) => (Some(userinfo.to_string()), host),
            None => (None, authority),
        };
        if scheme != "file" && (host.is_empty() || host.starts_with('-')) {
            return Err(wrong("it has no host"));
        }
        Ok(Self { scheme, userinfo, host: host.into(), rest: rest.into() })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let request = self.request();
        let Some((address, query)) = request.split_once('?') else { return f.write_str(&request) };
        let is_secret = |name: &str| {
            SECRET_PARAMETERS.iter().any(|word| name.to_ascii_lowercase().contains(word))
        };
        let shown = query.split('&').map(|parameter| match parameter.split_once('=') {
            Some((name, _)) if is_secret(name) => format!("{name}=***"),
            _ => parameter.into(),
        });
        write!(f, "{address}?{}", shown.collect::<Vec<_>>().join("&"))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn is_shown_without_credentials() {
        for (written, shown) in [
            ("https://me:p%40ss@example.com/a", "https://example.com/a"),
            ("https://tok3n@example.com:8443/a@b", "https://example.com:8443/a@b"),
            (
                "https://example.com/a?ref=1&private_token=x",
                "https://example.com/a?ref=1&private_token=***",
            ),
            ("ssh://git:pw@example.com/a.git", "ssh://git@example.com/a.git"),
            ("git@example.com:a/b.git", "git@example.com:a/b.git"),
        ] {
            assert_eq!(format!("{:?}", url(written)), shown);
        }
        assert_eq!(
            url("https://me:p%40ss@example.com").login(),
            Some(("me".into(), "p@ss".into()))
        );
    }

    #[test]
    fn the_usual_port_is_the_same_origin() {
        for (from, location, is_same) in [
            ("https://example.com/v2/", "https://example.com:443/up", true),
            ("https://example.com:443/v2/", "//EXAMPLE.com/up", true),
            ("http://example.com/v2/", "http://example.com:80/up", true),
            ("https://[::1]/v2/", "https://[::1]:443/up", true),
            ("https://example.com/v2/", "https://example.com:80/up", false),
            ("https://example.com/v2/", "https://example.com:8443/up", false),
            ("http://example.com:443/v2/", "https://example.com/up", false),
        ] {
            let from = url(&from.replace("://", "://me:pw@"));
            let next = from.redirect(location).unwrap();
            assert_eq!(next.shares_origin(&from), is_same, "{location}");
            assert_eq!(next.login().is_some(), is_same, "{location}");
        }
    }

    #[test]
    fn a_link_keeps_the_login_only_on_its_host() {
        let base = url("https://me:pw@example.com/charts/");
        for (link, target, has_login) in [
            ("a/b.tgz", "https://example.com/charts/a/b.tgz", true),
            ("../b.tgz", "https://example.com/b.tgz", true),
            ("/b.tgz", "https://example.com/b.tgz", true),
            ("https://example.com/b.tgz", "https://example.com/b.tgz", true),
            ("http://example.com/b.tgz", "http://example.com/b.tgz", false),
            ("//example.org/b.tgz", "https://example.org/b.tgz", false),
        ] {
            let joined = base.join(link).unwrap();
            assert_eq!(
                (joined.to_string().as_str(), joined.login().is_some()),
                (target, has_login)
            );
        }
    }
}
