//! HTTP requests, and GET from a `file://` mirror.
//!
//! Redirects are followed here, and not by the agent, so that each host gets only its own
//! credentials. Failures are sorted into those that another try may mend and those that are final.

use std::io;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Error, Obstacle, Result};
use ureq::Agent;
use ureq::http::{HeaderMap, StatusCode};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};

use crate::retry::{Failure, retry};
use crate::{MAX_FILE_BYTES, Settings, Url, disk};

const MAX_REDIRECTS: usize = 10;

/// Bounds a server that sends just often enough not to count as silent.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(600);

pub(crate) fn agent(settings: &Settings) -> Result<Agent> {
    let timeout = Some(settings.timeout);
    let roots = settings.ca_file.as_deref().map_or(Ok(RootCerts::PlatformVerifier), roots_with)?;
    Ok(Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(roots).build())
        .user_agent(concat!("unitsmith/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        // Each hop is followed here, so that it gets its own host's credentials and no others.
        .max_redirects(0)
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout)
        .timeout_global(Some(LONGEST_DOWNLOAD))
        .build()
        .new_agent())
}

/// The system's authorities, and those in `file`.
fn roots_with(file: &Path) -> Result<RootCerts> {
    let unusable =
        |why: String| Error::environment(format!("cannot use {}: {why}", file.display()));
    let pem = disk::read_file(file).map_err(|cause| unusable(cause.to_string()))?;
    let certificate =
        |item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None };
    let mut roots: Vec<_> = parse_pem(&pem).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(unusable("it holds no PEM certificate".into()));
    }
    let system = rustls_native_certs::load_native_certs().certs;
    roots.extend(system.iter().map(|der| Certificate::from_der(der).to_owned()));
    Ok(RootCerts::new_with_certs(&roots))
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub(crate) method: &'static str,
    pub(crate) url: Url,
    pub(crate) headers: Vec<(&'static str, &'a str)>,
    pub(crate) body: &'a [u8],
}

pub(crate) struct Response {
    pub(crate) status: StatusCode,
    headers: HeaderMap,
    pub(crate) body: Vec<u8>,
    /// Who answered, after redirects.
    pub(crate) url: Url,
}

pub(crate) fn basic((user, password): &(String, String)) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl<'a> Request<'a> {
    pub(crate) fn new(method: &'static str, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), body: &[] }
    }

    pub(crate) fn accepting(mut self, media_types: &'a str) -> Self {
        self.headers.push(("accept", media_types));
        self
    }

    pub(crate) fn carrying(mut self, media_type: &'a str, body: &'a [u8]) -> Self {
        self.headers.push(("content-type", media_type));
        Self { body, ..self }
    }

    /// Follows redirects. `authorize` gives each address its `Authorization` header, if any. An
    /// answer that asks for another try is a failure; any other is returned.
    pub(crate) fn send(
        &self,
        agent: &Agent,
        authorize: impl Fn(&Url) -> Option<String>,
    ) -> Result<Response, Failure> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(agent, authorize(&url), url.clone())?;
            let reads = matches!(self.method, "GET" | "HEAD");
            match (response.status.as_u16(), response.header("location")) {
                // Only 307 and 308 ask for the same method and body again.
                (status @ (301..=303 | 307 | 308), Some(location)) if reads || status >= 307 => {
                    url = url.redirect(location)?;
                    if !self.body.is_empty() && !url.shares_origin(&self.url) {
                        return Err(Error::environment(format!(
                            "the server sends an upload on to {}",
                            url.host()
                        ))
                        .into());
                    }
                }
                (408 | 429 | 500..=599, _) => {
                    let pause =
                        response.header("retry-after").and_then(|seconds| seconds.parse().ok());
                    return Err(Failure::Transient(
                        response.refusal(),
                        pause.map(Duration::from_secs),
                    ));
                }
                _ => return Ok(response),
            }
        }
        Err(Error::environment(format!("more than {MAX_REDIRECTS} redirects")).into())
    }

    fn exchange(
        &self,
        agent: &Agent,
        login: Option<String>,
        url: Url,
    ) -> Result<Response, Failure> {
        let address = url.request().replace(' ', "%20");
        let mut request = ureq::http::Request::builder().method(self.method).uri(address);
        for (name, value) in self
            .headers
            .iter()
            .copied()
            .chain(login.as_deref().map(|login| ("authorization", login)))
        {
            request = request.header(name, value);
        }
        let sent = match self.method {
            "GET" | "HEAD" => request.body(()).map(|request| agent.run(request)),
            _ => request.body(self.body).map(|request| agent.run(request)),
        };
        let (head, mut body) =
            sent.unwrap_or_else(|cause| Err(cause.into())).map_err(classify)?.into_parts();
        let body = body.with_config().limit(MAX_FILE_BYTES).read_to_vec().map_err(classify)?;
        Ok(Response { status: head.status, headers: head.headers, body, url })
    }
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).and_then(|value| value.to_str().ok())
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The address of the next page of a listing.
    pub(crate) fn next_page(&self) -> Result<Option<Url>> {
        let link =
            self.header("link").unwrap_or_default().split(',').find(|link| link.contains("next\""));
        let target = link.and_then(|link| Some(link.split_once('<')?.1.split_once('>')?.0));
        target.map(|target| self.url.redirect(target)).transpose()
    }

    /// This answer as an error. A server's own words are left out: they may quote the request.
    pub(crate) fn refusal(&self) -> Error {
        let answer = format!("the server answered {}", self.status);
        match self.status.as_u16() {
            401 | 403 => Error::environment(answer)
                .hint(format!("check the credentials for {}", self.url.host())),
            _ => Error::environment(answer),
        }
    }
}

/// A file that is not there is the input's fault; a server that does not answer is not.
pub(crate) fn get(agent: &Agent, settings: &Settings, url: &Url) -> Result<Vec<u8>> {
    let route = settings.route(url)?;
    let download = || {
        let login = |url: &Url| settings.login(url).as_ref().map(basic);
        let response = Request::new("GET", route.clone()).send(agent, login)?;
        match response.status.as_u16() {
            200 => Ok(response.body),
            404 | 410 => Err(Error::input(response.refusal().to_string()).into()),
            _ => Err(response.refusal().into()),
        }
    };
    let result = settings.reporting(&url.to_string(), || match route.local_path() {
        Some(path) => read_local(&path),
        None if route.is_http() => retry(settings, download),
        None => Err(Error::input("a file needs an http, https or file URL")),
    });
    let mirror = if route == *url { String::new() } else { format!(" from its mirror {route}") };
    result.map_err(|error| error.context(format!("cannot fetch {url}{mirror}")))
}

fn read_local(path: &Path) -> Result<Vec<u8>> {
    disk::read_file(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::IsADirectory | io::ErrorKind::NotADirectory => {
            Error::input("there is no such file")
        }
        _ => Error::environment(cause.to_string()),
    })
}

fn classify(cause: ureq::Error) -> Failure {
    use ureq::Error::*;
    let message = cause.to_string();
    match cause {
        // These two would quote the URL, with its query.
        BadUri(_) | Http(_) => Error::input("the URL is malformed").into(),
        BodyExceedsLimit(_) => Error::input(disk::too_large().to_string()).into(),
        _ if message.contains("InvalidContentType") => {
            Error::environment("the server does not speak TLS").obstacle(Obstacle::NoTls).into()
        }
        _ if message.contains("UnknownIssuer") => {
            Error::environment(message).obstacle(Obstacle::UnknownAuthority).into()
        }
        _ if message.contains("certificate") => Error::environment(message).into(),
        Io(_) | Timeout(_) | ConnectionFailed | Protocol(_) | BodyStalled => {
            Failure::Transient(Error::environment(message), None)
        }
        _ => Error::environment(message).into(),
    }
}
