//! Requests to an API server.
//!
//! Every request goes through [`Client::send`], which is where a user's cluster is kept from
//! changing: unless the server is a rehearsal's own, all but a GET is marked as a dry run. It also
//! retries, and sorts failures into the three kinds of [`Failure`], because a refused object is a
//! finding and an unreachable server is not.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use unitsmith_model::{Error, Result};
use ureq::http::{Method, Request, Response};
use ureq::{Agent, AsSendBody, Body, Timeout};

use crate::paths::Resource;
use crate::{Access, tls};

const TRIES: u32 = 4;

/// Longer than the server lets a request or one of our watches last.
const LONGEST: Duration = Duration::from_secs(70);

/// What a request is given even when the deadline has passed.
const SHORTEST: Duration = Duration::from_secs(5);

/// Clones share connections, credentials and what is known of the server's kinds.
#[derive(Clone)]
pub struct Client {
    access: Arc<Access>,
    /// The server is a rehearsal's own. To any other, every write is sent as a dry run.
    throwaway: bool,
    session: Arc<Mutex<Option<Arc<Session>>>>,
    deadline: Option<Arc<Deadline>>,
    /// By `apiVersion`.
    pub(crate) resources: Arc<Mutex<HashMap<String, Vec<Resource>>>>,
}

struct Deadline {
    at: Instant,
    /// Set once a request has run past it without an answer. No other is then sent.
    missed: OnceLock<()>,
}

struct Session {
    agent: Agent,
    url: String,
    token: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) enum Failure {
    /// The server has understood, and says no.
    Refused(Refusal),
    /// We may not ask this, or not of this server.
    Denied(Error),
    Unreachable(Error),
}

#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub code: u16,
    pub message: String,
    /// Each field that is at fault, and why.
    pub causes: Vec<(String, String)>,
}

/// Unlike an `Error`, its failure lets a caller tell a refused object from a broken connection.
pub(crate) type Answer<T> = Result<T, Failure>;

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => Error::environment(format!(
                "the API server answered {}: {}",
                refusal.code, refusal.message
            )),
            Failure::Denied(error) | Failure::Unreachable(error) => error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unreachable(error)
    }
}

impl Refusal {
    pub(crate) fn new(code: u16, status: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_string();
        let causes = status["details"]["causes"].as_array().into_iter().flatten();
        let causes = causes.map(|cause| (text(&cause["field"]), text(&cause["message"]))).collect();
        Self { code, message: text(&status["message"]), causes }
    }
}

/// `None` in the place of a 404.
pub(crate) fn found<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(Failure::Refused(Refusal { code: 404, .. })) => Ok(None),
        answer => answer.map(Some),
    }
}

impl Client {
    /// Nothing is sent yet.
    pub fn new(access: Access) -> Self {
        Self {
            access: Arc::new(access),
            throwaway: false,
            session: Arc::default(),
            deadline: None,
            resources: Arc::default(),
        }
    }

    pub(crate) fn of_throwaway(server: &unitsmith_apiserver::Server) -> Result<Self> {
        Ok(Self {
            throwaway: true,
            ..Self::new(Access::from_kubeconfig(&[server.kubeconfig()], None)?)
        })
    }

    /// The same client, but one that does not wait for a server that hangs much longer than `at`.
    pub(crate) fn with_deadline(&self, at: Option<Instant>) -> Self {
        let deadline = at.map(|at| Arc::new(Deadline { at, missed: OnceLock::new() }));
        Self { deadline, ..self.clone() }
    }

    pub(crate) fn get(&self, path: &str) -> Answer<Value> {
        self.json(Method::GET, path, "", &[])
    }

    pub(crate) fn create(&self, collection: &str, object: &Value) -> Answer<Value> {
        self.json(Method::POST, collection, "application/json", object.to_string().as_bytes())
    }

    pub(crate) fn merge(&self, path: &str, patch: &Value) -> Answer<Value> {
        self.json(Method::PATCH, path, "application/merge-patch+json", patch.to_string().as_bytes())
    }

    pub(crate) fn json(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &[u8],
    ) -> Answer<Value> {
        let mut bytes = Vec::new();
        let read = self.send(method, path, content_type, body)?.read_to_end(&mut bytes);
        read.map_err(|cause| self.unreachable(cause))?;
        serde_json::from_slice(&bytes).map_err(|_| self.unreachable("its answer is not JSON"))
    }

    /// The body of a successful answer.
    pub(crate) fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &[u8],
    ) -> Answer<BufReader<impl Read + use<>>> {
        let dry_run = match (self.throwaway || method == Method::GET, path.contains('?')) {
            (true, _) => "",
            (false, true) => "&dryRun=All",
            (false, false) => "?dryRun=All",
        };
        let mut tried = 0;
        loop {
            tried += 1;
            let session = self.session()?;
            let mut request =
                Request::builder().method(&method).uri(format!("{}{path}{dry_run}", session.url));
            let bearer =
                session.token.iter().map(|token| ("authorization", format!("Bearer {token}")));
            for (name, value) in bearer.chain(self.access.user.impersonation.iter().cloned()) {
                request = request.header(name, value);
            }
            request = request.header("accept", "application/json");
            let malformed = |_| self.unreachable("the kubeconfig makes no valid request");
            let response = match body {
                [] => self.run(&session.agent, request.body(()).map_err(malformed)?),
                _ => self.run(
                    &session.agent,
                    request.header("content-type", content_type).body(body).map_err(malformed)?,
                ),
            };
            let mut response = match response {
                // The server may have closed a connection that was kept for reuse.
                Err(ureq::Error::Io(_)) if tried == 1 => continue,
                Err(ureq::Error::Timeout(_)) => return Err(self.unreachable("it does not answer")),
                response => response.map_err(|cause| self.unreachable(cause))?,
            };
            let code = response.status().as_u16();
            if response.status().is_success() {
                return Ok(BufReader::new(response.into_body().into_reader()));
            }
            let status = response.body_mut().read_to_vec().unwrap_or_default();
            let refusal = Refusal::new(code, &serde_json::from_slice(&status).unwrap_or_default());
            match code {
                // The token may have expired. A new session reads its file, or runs the plugin,
                // again.
                401 if tried == 1 => *self.session.lock().unwrap() = None,
                429 | 502..=504 if tried < TRIES => sleep(Duration::from_millis(250 << tried)),
                _ => return Err(self.failure(&method, refusal)),
            }
        }
    }

    fn run(
        &self,
        agent: &Agent,
        request: Request<impl AsSendBody>,
    ) -> Result<Response<Body>, ureq::Error> {
        let deadline = self.deadline.as_deref();
        if deadline.is_some_and(|deadline| deadline.missed.get().is_some()) {
            return Err(ureq::Error::Timeout(Timeout::Global));
        }
        let left = deadline
            .map_or(LONGEST, |deadline| deadline.at.saturating_duration_since(Instant::now()));
        let request = agent.configure_request(request);
        let response =
            agent.run(request.timeout_global(Some(left.clamp(SHORTEST, LONGEST))).build());
        if let (Some(deadline), Err(ureq::Error::Timeout(_))) = (deadline, &response)
            && deadline.at <= Instant::now()
        {
            deadline.missed.set(()).ok();
        }
        response
    }

    fn session(&self) -> Answer<Arc<Session>> {
        let mut slot = self.session.lock().unwrap();
        if let Some(session) = &*slot {
            return Ok(session.clone());
        }
        let credentials = self.access.user.credentials().map_err(Failure::Denied)?;
        let (agent, url) =
            tls::agent(&self.access, credentials.certificate.as_ref()).map_err(Failure::Denied)?;
        // As in kubectl, a token is never sent in the clear.
        let token = credentials.token.filter(|_| url.starts_with("https://"));
        Ok(slot.insert(Arc::new(Session { agent, url, token })).clone())
    }

    fn failure(&self, method: &Method, refusal: Refusal) -> Failure {
        let words =
            refusal.message.split_once("forbidden: ").map_or(&*refusal.message, |parts| parts.1);
        // Admission refuses with 403 too, but only authorisation names the user first.
        let is_about_us = *method == Method::GET || words.to_lowercase().starts_with("user \"");
        match refusal.code {
            401 => Failure::Denied(Error::environment(
                "the API server does not accept the credentials",
            )),
            403 if is_about_us => {
                Failure::Denied(Error::environment(format!("a permission is missing: {words}")))
            }
            429 | 502..=504 => self.unreachable(format!("it answered {}", refusal.code)),
            _ => Failure::Refused(refusal),
        }
    }

    pub(crate) fn unreachable(&self, cause: impl std::fmt::Display) -> Failure {
        let host = self.access.server.split_once("://").unwrap_or_default().1;
        let host = host.rsplit('@').next().unwrap_or_default();
        Error::environment(format!("cannot reach the API server at {host}: {cause}")).into()
    }
}
